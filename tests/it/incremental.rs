//! A run redoes only what changed, and ends with the rows of a run into an empty lake.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::lakes::{PIPELINE, assert_same, fresh_tables, project, refresh, result, status, tables};
use crate::memory::night;
use crate::support::{Scratch, files, vllm};

const FOLDERS: [&str; 5] = ["", "a/", "a/b/", "variant=base/", "variant=new/"];
const DAYS: [&str; 6] = ["20260405", "20260801", "20260901", "20260915", "20261001", "20261101"];

fn pick<T: Clone>(random: &mut Rng, items: &[T]) -> T {
    items[random.usize(..items.len())].clone()
}

fn measurement(random: &mut Rng) -> String {
    let (load, speed) = (pick(random, &[1, 8, 8, 64]), pick(random, &[0.8, 1.0, 1.0, 1.3]));
    vllm(json!({
        "date": format!("{}-120000", pick(random, &DAYS)), "max_concurrency": load,
        "median_tpot_ms": 10.25 + f64::from(load) / 4.0 * speed, "median_ttft_ms": 100.0 + random.f64(),
        "output_throughput": 100.37 * f64::from(load) * speed, "total_token_throughput": 200.74 * f64::from(load) * speed,
    }))
}

/// Makes one of eight kinds of change to the results, which are kept by path.
fn change(results: &mut BTreeMap<String, String>, kind: usize, random: &mut Rng) {
    let (path, text) = pick(random, &results.clone().into_iter().collect::<Vec<_>>());
    let name = format!("{}.json", random.u32(..));
    let elsewhere = format!("{}{name}", pick(random, &FOLDERS));
    let beside = format!("{}{name}", &path[..path.rfind('/').map_or(0, |slash| slash + 1)]);
    let dated = |date: Value| {
        let mut copy: Value = serde_json::from_str(&text).unwrap();
        copy["date"] = date;
        vllm(copy)
    };
    match kind {
        0 | 1 => results.insert(elsewhere, measurement(random)),
        2 => results.insert(path, measurement(random)),
        3 => results.remove(&path).and_then(|text| results.insert(elsewhere, text)),
        4 => results.remove(&path),
        5 => results.insert(elsewhere, text.clone()),
        // An undated twin, and a rerun.
        6 => results.insert(beside, dated(Value::Null)),
        _ => results.insert(beside, dated(json!("20261201-120000"))),
    };
}

fn follows_any_changes(seed: u64) {
    let (scratch, mut random) = (Scratch::new(), Rng::with_seed(seed));
    scratch.write("inferlake.toml", format!("{PIPELINE}baseline = 'base'"));
    let mut results = BTreeMap::from([("first.json".to_owned(), measurement(&mut random))]);
    let mut kinds: Vec<usize> = (0..8).chain(4..8).collect();
    random.shuffle(&mut kinds);
    let mut written: BTreeMap<String, String> = BTreeMap::new();
    for (step, kinds) in [[0; 14].as_slice()].into_iter().chain(kinds.chunks(3)).enumerate() {
        for kind in kinds {
            change(&mut results, *kind, &mut random);
        }
        for path in written.keys().filter(|path| !results.contains_key(*path)) {
            scratch.remove(&format!("results/{path}"));
        }
        for (path, text) in results.iter().filter(|(path, text)| written.get(*path) != Some(*text)) {
            scratch.write(&format!("results/{path}"), text);
        }
        written = results.clone();
        refresh(&scratch, &[]);
        if step == 2 || step == 4 {
            assert_same(&tables(&scratch, "lake"), &fresh_tables(&scratch));
        }
    }
}

/// `INFERLAKE_TEST_SEEDS=100` tries that many.
#[test]
fn after_any_changes_the_lake_equals_a_fresh_one() {
    for seed in 0..std::env::var("INFERLAKE_TEST_SEEDS").map_or(2, |seeds| seeds.parse().unwrap()) {
        println!("seed {seed}");
        follows_any_changes(seed);
    }
}

#[test]
fn only_what_changed_is_read_and_only_its_month_is_written() {
    let scratch = project();
    let september = || {
        let all = files(&scratch.path("lake")).into_iter();
        all.filter(|file| file.contains("month=2026-09")).collect::<Vec<_>>()
    };
    refresh(&scratch, &[]);
    let before = september();
    scratch.write("results/c.json", result("20261002", 3));
    assert_eq!(refresh(&scratch, &[])["objects_read"], 1);
    assert_eq!(september(), before);

    // The same bytes in a new file are read once, and make no version.
    scratch.write("copy.json", result("20260901", 1));
    std::fs::rename(scratch.path("copy.json"), scratch.path("results/a.json")).unwrap();
    for objects in [1, 0] {
        let summary = refresh(&scratch, &[]);
        assert_eq!((&summary["outcome"], &summary["objects_read"]), (&json!("unchanged"), &json!(objects)));
    }
}

#[test]
fn an_edit_that_keeps_size_and_modification_time_is_seen() {
    let scratch = project();
    refresh(&scratch, &[]);
    let path = scratch.path("results/b.json");
    let modified = path.metadata().unwrap().modified().unwrap();
    scratch.write("results/b.json", result("20261001", 4));
    std::fs::File::options().write(true).open(path).unwrap().set_modified(modified).unwrap();
    refresh(&scratch, &[]);
    assert_eq!(scratch.value("select max(concurrency) from runs"), 4);
}

#[test]
fn a_new_catalog_derives_again_and_a_new_way_to_read_reads_again() {
    let scratch = project();
    refresh(&scratch, &[]);
    scratch.write("ours.toml", "[hardware.h100]\nkw_per_gpu = 2.0");
    scratch.write("inferlake.toml", format!("catalog = 'ours.toml'\n{PIPELINE}"));
    assert_eq!(refresh(&scratch, &[])["objects_read"], 0);
    assert_eq!(scratch.sql("select distinct total_tps_per_mw from points"), [json!({ "total_tps_per_mw": 125_000.0 })]);
    assert_eq!(refresh(&scratch, &["--set", "num_gpus=4"])["objects_read"], 2);
    assert_eq!(scratch.value("select distinct total_tps_per_gpu from points"), 500.0);
}

#[test]
fn losing_most_of_a_source_needs_consent() {
    let scratch = project();
    refresh(&scratch, &[]);
    scratch.remove("results/a.json");
    scratch.remove("results/b.json");
    scratch.run(&["run"]).fails(1).says("source `results` would lose 2 of its 2 artifacts").says("--allow-shrink");
    assert_eq!(status(&scratch, "lake")["version"], 1);
    scratch.run(&["run", "--allow-shrink"]).success().says("warning: source `results` holds no file");
    assert_eq!(scratch.value("select count(*) from frontier"), 0);
}

#[test]
fn keep_missing_carries_the_rows_of_expired_objects_even_through_a_full_run() {
    let scratch = project();
    scratch.write("inferlake.toml", format!("{PIPELINE}keep_missing = true"));
    refresh(&scratch, &[]);
    let before = scratch.sql("select * from points order by date");
    scratch.remove("results/a.json");
    scratch.remove("results/b.json");
    scratch.write("results/c.json", result("20261101", 3));
    for options in [&[][..], &["--full"][..]] {
        assert_eq!(refresh(&scratch, options)["rows"]["points"], 3);
        assert_eq!(scratch.sql("select * from points order by date limit 2"), before);
    }
    assert_eq!(refresh(&scratch, &[])["outcome"], "unchanged");
}

#[test]
fn a_large_month_derives_only_its_new_days() {
    let (scratch, mut random) = (Scratch::new(), Rng::with_seed(2));
    scratch.write("inferlake.toml", PIPELINE);
    // Under this limit four nights make a large month, and fourteen are still one piece.
    let runs_derived = || {
        let log = scratch.run(&["run", "--memory-limit", "10M", "-v"]).success().stderr;
        let count = |line: &str| line.split_once(" stg_runs: ")?.1.split_once(" rows")?.0.parse::<u32>().ok();
        log.lines().filter_map(count).sum::<u32>()
    };
    let nights = Vec::from_iter((1..=7).map(|day| night(&format!("2026-03-{day:02}"), &mut random)));
    let add = |at: usize| scratch.write(&format!("results/{at}.csv"), &nights[at]);
    (1..5).for_each(add);
    assert_eq!(runs_derived(), 4 * 48);
    for at in [5, 0] {
        add(at);
        assert_eq!(runs_derived(), 48);
    }
    assert_same(&tables(&scratch, "lake"), &fresh_tables(&scratch));

    scratch.write("results/copy.csv", Vec::from_iter(nights[5].lines().take(11)).join("\n"));
    assert_eq!(runs_derived(), 6 * 48 + 10);
    add(6);
    scratch.remove("results/2.csv");
    assert_eq!(runs_derived(), 6 * 48 + 10);
    assert_same(&tables(&scratch, "lake"), &fresh_tables(&scratch));
}
