//! `change_points`, on simulated histories of 60 days with 2% noise on each of five figures.

use std::f64::consts::TAU;
use std::process::Command;
use std::sync::LazyLock;

use chrono::{Days, NaiveDate};
use serde_json::json;

use crate::lakes::{PIPELINE, assert_same, fresh_tables, refresh, tables};
use crate::support::{Outcome, Scratch, repo, service};

const DAYS: usize = 60;
/// Of each kind: flat, and with a step of 10% in throughput.
const HISTORIES: usize = 200;

struct History {
    step: Option<usize>,
    throughput: Vec<f64>,
    rows: Vec<String>,
}

fn date(day: usize) -> NaiveDate {
    NaiveDate::from_ymd_opt(2026, 3, 17).unwrap() + Days::new(day as u64)
}

fn history(number: usize, step: Option<usize>, days: usize, random: &mut fastrand::Rng) -> History {
    let mut noise = || 1.0 + 0.02 * (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (TAU * random.f64()).cos();
    let is_after = |day: usize| step.is_some_and(|step| day >= step);
    let factor = if number.is_multiple_of(2) { 0.9 } else { 1.1 };
    let throughput: Vec<f64> =
        (0..days).map(|day| 1000.0 * if is_after(day) { factor } else { 1.0 } * noise()).collect();
    let row = |day: usize| {
        let row = json!({
            "date": date(day), "model": "M", "concurrency": number + 1, "output_tps": throughput[day],
            "framework_version": if is_after(day) { "new" } else { "old" }, "ttft_p50_ms": 100.0 * noise(),
            "ttft_p99_ms": 300.0 * noise(), "tpot_p50_ms": 10.0 * noise(), "tpot_p99_ms": 30.0 * noise(),
        });
        format!("{row}\n")
    };
    History { step, rows: (0..days).map(row).collect(), throughput }
}

/// The histories, and for each the days of its change points in any figure.
static SIMULATED: LazyLock<(Vec<History>, Vec<Vec<usize>>)> = LazyLock::new(|| {
    let mut random = fastrand::Rng::with_seed(1);
    let simulate =
        |number| history(number, (number >= HISTORIES).then(|| random.usize(5..=DAYS - 5)), DAYS, &mut random);
    let (histories, scratch) = ((0..2 * HISTORIES).map(simulate).collect::<Vec<_>>(), Scratch::new());
    scratch.write("days.jsonl", histories.iter().map(|history| history.rows.concat()).collect::<String>());
    scratch.run(&["run", "--source", "days.jsonl"]).success();
    let mut found = vec![Vec::new(); histories.len()];
    for row in scratch.sql("select concurrency, date from change_points") {
        let day = (0..DAYS).find(|day| row["date"] == date(*day).to_string()).unwrap();
        found[row["concurrency"].as_u64().unwrap() as usize - 1].push(day);
    }
    (histories, found)
});

#[test]
fn steps_are_dated_within_a_day_and_flat_histories_seldom_get_one() {
    let (histories, found) = &*SIMULATED;
    let is_dated = |(history, days): &(&History, &Vec<usize>)| {
        history.step.is_some_and(|step| days.iter().any(|day| day.abs_diff(step) <= 1))
    };
    let dated = histories.iter().zip(found).filter(is_dated).count();
    let alarmed = found[..HISTORIES].iter().filter(|days| !days.is_empty()).count();
    println!("of {HISTORIES}: {dated} steps dated, {alarmed} flat histories with one");
    assert!(100 * dated >= 90 * HISTORIES && 100 * alarmed <= 5 * HISTORIES);
}

#[test]
fn ruptures_finds_the_same_days() {
    let Some(python) = service("INFERLAKE_TEST_PYTHON") else { return };
    let ((histories, found), scratch) = (&*SIMULATED, Scratch::new());
    scratch
        .write("all.json", json!(histories.iter().map(|history| &history.throughput).collect::<Vec<_>>()).to_string());
    let script =
        Outcome::of(Command::new(python).arg(repo("tests/python/ruptures_steps.py")).arg(scratch.path("all.json")));
    let theirs: Vec<Vec<usize>> = serde_json::from_str(&script.success().stdout).unwrap();
    let same = found.iter().zip(&theirs).filter(|(ours, theirs)| ours == theirs).count();
    println!("the same days in {same} of {} histories", histories.len());
    assert!(100 * same >= 95 * histories.len());
}

#[test]
fn a_step_at_the_turn_of_a_month_is_found_as_in_a_fresh_lake() {
    // The step is on 30 April, and lasts only once May has days.
    let (History { rows, .. }, scratch) = (history(0, Some(44), 150, &mut fastrand::Rng::with_seed(2)), Scratch::new());
    scratch.write("inferlake.toml", PIPELINE);
    for (days, steps) in [(0..45, 0), (45..55, 1), (55..150, 1)] {
        scratch.write(&format!("results/{}.jsonl", date(days.start)), rows[days].concat());
        refresh(&scratch, &[]);
        assert_eq!(scratch.value("select count(*) from change_points"), steps);
    }
    let step = json!({ "date": "2026-04-30", "version_before": "old", "version_after": "new", "verdict": "worse" });
    assert_eq!(scratch.sql("select date, version_before, version_after, verdict from change_points"), [step]);
    scratch.remove("results/2026-05-01.jsonl");
    refresh(&scratch, &[]);
    assert_same(&tables(&scratch, "lake"), &fresh_tables(&scratch));
}
