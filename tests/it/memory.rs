//! Working in pieces changes no row.

use std::fmt::Write;

use crate::lakes::{assert_same, tables};
use crate::support::Scratch;

/// 48 runs, in variants and rounds.
pub fn night(day: &str, random: &mut fastrand::Rng) -> String {
    let mut sheet = "date,model,variant,round,concurrency,total_tps,tpot_p50_ms,ttft_p50_ms\n".to_owned();
    for row in 0..48 {
        let (model, variant, round, load) = (row % 3, ["main", "pr"][row / 3 % 2], row / 6 % 2, 1 << (row / 12));
        let [total, tpot, ttft] = [1000 * load, 10 + load, 50].map(|usual| f64::from(usual) * (1.0 + random.f64()));
        writeln!(sheet, "{day},Model-{model},{variant},{round},{load},{total:.2},{tpot:.2},{ttft:.2}").unwrap();
    }
    sheet
}

/// Two months, some of their runs copied, with a last file that lacks a dimension.
fn results() -> Scratch {
    let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(1));
    for day in ["2026-03-30", "2026-03-31", "2026-04-01"] {
        let sheet = night(day, &mut random);
        scratch.write(&format!("in/hardware=h100/num_gpus=2/{day}.csv"), &sheet);
        let copy: Vec<&str> = sheet.lines().take(20).collect();
        scratch.write(&format!("in/hardware=h100/num_gpus=2/{day}-again.csv"), copy.join("\n") + "\n");
    }
    scratch.write("in/unknown.csv", "date,model,total_tps,tpot_p50_ms\n2026-03-31,Model-1,900.5,20.5\n");
    scratch
}

#[test]
fn pieces_give_the_rows_of_one_pass() {
    let scratch = results();
    scratch.run(&["run", "--source", "in", "--lake", "whole"]).success();
    let log =
        scratch.run(&["run", "--source", "in", "--lake", "pieces", "--memory-limit", "200K", "-v"]).success().stderr;
    for (model, most_without_pieces) in [(" points: ", 2), (" still_current: ", 2), (" frontier: ", 1)] {
        assert!(log.matches(&format!("{model}planned")).count() > most_without_pieces, "{model}\n{log}");
    }
    scratch.run(&["run", "--source", "in", "--lake", "roomy", "--memory-limit", "1000G"]).success();
    let whole = tables(&scratch, "whole");
    assert!(whole["comparisons"].len() > 100);
    for lake in ["pieces", "roomy"] {
        assert_same(&tables(&scratch, lake), &whole);
    }
}
