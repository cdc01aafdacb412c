//! Working in pieces changes no row.

use std::fmt::Write;

use crate::support::Scratch;

const TABLES: &str = "runs points current_points frontier output_frontier latency_frontier frontier_targets \
                      frontier_history comparisons regressions findings evidence audit";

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
    let queries: Vec<String> = TABLES.split_whitespace().map(|table| format!("select * from {table}")).collect();
    let tables = |lake: &str| {
        let printed = scratch.run(&["sql", "--lake", lake, "--format", "csv", &queries.join(";")]).success().stdout;
        let mut lines: Vec<String> = printed.lines().map(str::to_owned).collect();
        lines.sort();
        lines
    };
    scratch.run(&["run", "--source", "in", "--lake", "roomy", "--memory-limit", "1000G"]).success();
    let whole = tables("whole");
    for limited in ["pieces", "roomy"].map(tables) {
        assert!(whole.len() > 500 && whole.len() == limited.len(), "{} and {} rows", whole.len(), limited.len());
        assert_eq!(whole.iter().zip(&limited).find(|(whole, limited)| !agree(whole, limited)), None);
    }
}

/// The last digits of a variance depend on the order of its rows, and so on which thread read which file.
fn agree(a: &str, b: &str) -> bool {
    let is_close = |(a, b): (&str, &str)| {
        let numbers = a.parse::<f64>().ok().zip(b.parse::<f64>().ok()).filter(|_| a.contains('.'));
        a == b || numbers.is_some_and(|(a, b)| (a - b).abs() <= 1e-10 * a.abs())
    };
    a.split(',').count() == b.split(',').count() && a.split(',').zip(b.split(',')).all(is_close)
}
