//! `comparisons`, `compare` and its gate. Intervals are those of SciPy's `ttest_ind(equal_var=False)` on the logs.

use std::f64::consts::TAU;
use std::fmt::Write;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::{Outcome, Scratch, assert_close};

/// Each model is a case of its own.
const ROUNDS: &str = "\
model,variant,concurrency,round,requests_total,requests_failed,output_tps,ttft_p50_ms
Faster,old,8,1,100,0,1000,200
Faster,old,8,2,100,0,1020,204
Faster,old,8,3,100,0,990,197
Faster,new,8,1,100,0,1100,240
Faster,new,8,2,100,0,1150,236
Faster,new,8,3,100,0,1090,251
Faster,new,8,4,100,0,1120,243
Steady,old,8,1,100,0,1000,200
Steady,old,8,2,100,0,1001,260
Steady,old,8,3,100,0,999,170
Steady,new,8,1,100,0,1010,230
Steady,new,8,2,100,0,1011,180
Steady,new,8,3,100,0,1009,290
Once,old,8,1,100,0,1000,200
Once,new,8,1,100,0,950,200
Lossy,old,8,1,100,0,1000,200
Lossy,old,8,2,100,0,1010,201
Lossy,new,8,1,100,0,1200,200
Lossy,new,8,2,100,0,1210,201
Lossy,new,8,3,100,5,1500,100
Uncounted,old,8,1,,0,1000,200
Uncounted,old,16,1,,0,1500,200
Uncounted,new,8,1,,0,1000,200
Uncounted,new,8,2,,7,1000,200
Uncounted,new,16,1,,0,1500,200
Patchy,old,8,1,100,0,1000,200
Patchy,new,8,1,100,0,1000,
Patchy,new,8,2,100,1,1000,
Broken,old,8,1,100,0,1000,200
Broken,new,8,1,100,100,0,0
";

const DEPLOYMENTS: &str = "\
model,hardware,tp,date,concurrency,output_tps
Grid,h100,4,2026-10-01,8,400
Grid,h100,4,2026-10-02,8,500
Grid,h100,8,2026-10-02,8,800
Grid,h100,8,2026-10-02,16,1200
Grid,h100,8,2026-10-02,32,1600
Grid,h200,4,2026-10-03,8,550
Grid,h200,8,2026-10-03,8,1000
Grid,h200,8,2026-10-03,64,2500
Grid,b200,2,2026-10-03,8,900
Nightly,h100,8,2026-10-01,8,1000
Nightly,h100,8,2026-10-02,8,1040
Nightly,h100,8,2026-10-03,8,970
Nightly,h100,8,2026-10-04,8,1020
Nightly,h100,8,2026-10-05,8,980
Nightly,h100,8,2026-10-06,8,800
";

static LAKE: LazyLock<Scratch> = LazyLock::new(|| {
    let scratch = Scratch::new();
    scratch.write("results/rounds.csv", ROUNDS);
    scratch.write("results/deployments.csv", DEPLOYMENTS);
    scratch.run(&["run", "--source", "results"]).success();
    scratch
});

fn compare(lake: &Scratch, model: &str, [baseline, candidate]: [&str; 2], options: &[&str]) -> Outcome {
    let [baseline, candidate] = [baseline, candidate].map(|filter| format!("model = '{model}' and {filter}"));
    lake.run(&[&["compare", "--baseline", &baseline, "--candidate", &candidate], options].concat())
}

fn variants(model: &str, options: &[&str]) -> Outcome {
    compare(&LAKE, model, ["variant = 'old'", "variant = 'new'"], options)
}

fn published(model: &str, metric: &str) -> Value {
    LAKE.sql(&format!("select * from comparisons where model = '{model}' and metric = '{metric}'")).remove(0)
}

#[test]
fn the_interval_is_welchs_on_the_logs() {
    let printed = variants("Faster", &["--format", "json"]).success().says("they differ in variant").rows();
    for (at, (metric, change, low, high, verdict)) in
        [("output_tps", 11.0, 6.98232, 15.40694, "better"), ("ttft_p50_ms", 20.75, 16.00311, 26.27414, "worse")]
            .into_iter()
            .enumerate()
    {
        for row in [&printed[at], &published("Faster", metric)] {
            assert_close(&row["change_pct"], change, 1e-9);
            assert_close(&row["ci_low_pct"], low, 1e-4);
            assert_close(&row["ci_high_pct"], high, 1e-4);
            assert_eq!(row["verdict"], verdict);
        }
    }
}

#[test]
fn a_change_must_be_both_certain_and_large() {
    assert_eq!(published("Steady", "output_tps")["verdict"], "same");
    assert_eq!(published("Steady", "ttft_p50_ms")["verdict"], "inconclusive");
    let rows = variants("Steady", &["--threshold", "0.5", "--metric", "output_tps", "--format", "json"]).rows();
    assert_eq!((rows.len(), &rows[0]["verdict"]), (1, &json!("better")));
}

#[test]
fn one_round_gives_no_interval_and_the_gate_says_that_the_threshold_decides() {
    let row = published("Once", "output_tps");
    assert_close(&row["change_pct"], -5.0, 1e-9);
    assert_eq!((&row["ci_low_pct"], &row["verdict"]), (&Value::Null, &json!("inconclusive")));
    variants("Once", &["--fail-on-regression"]).fails(3).says("threshold alone").says("output_tps -5.0%");
    variants("Once", &["--fail-on-regression", "--threshold", "6"]).success();
}

#[test]
fn no_change_is_no_regression_at_any_threshold() {
    variants("Once", &["--fail-on-regression", "--threshold", "0", "--metric", "ttft_p50_ms"]).success();
}

#[test]
fn new_failures_fail_the_gate_even_if_nothing_says_how_many_requests_were_sent() {
    variants("Uncounted", &["--fail-on-regression"]).fails(3).says("concurrency 8");
}

#[test]
fn a_pair_that_lacks_one_metric_is_not_said_to_have_no_figures() {
    assert!(!variants("Patchy", &["--allow-failures"]).success().stderr.contains("no figures"));
    variants("Broken", &["--allow-failures"]).success().says("1 pair: no figures");
}

#[test]
fn the_gate_fails_even_if_nobody_reads_its_output() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let [old, new] = ["old", "new"].map(|variant| format!("model = 'Once' and variant = '{variant}'"));
    let mut gate = LAKE.command(&["compare", "--baseline", &old, "--candidate", &new, "--fail-on-regression"]);
    Outcome::of(gate.stdout(writer)).fails(3);
}

#[test]
fn with_one_round_the_gate_takes_the_noise_from_earlier_days() {
    let gate = |filters| compare(&LAKE, "Nightly", filters, &["--fail-on-regression"]);
    // The days vary by 3%, so a drop of 4% is noise and one of 18% is not.
    gate(["date = '2026-10-04'", "date = '2026-10-05'"]).success().says("earlier days");
    let outcome = gate(["date < '2026-10-06'", "date = '2026-10-06'"]).fails(3).says("output_tps -18.4%");
    assert!(!outcome.stderr.contains("No partner"), "the days before the newest are not missing one");
}

#[test]
fn failed_requests_withhold_the_verdict_and_fail_the_gate() {
    let row = published("Lossy", "output_tps");
    assert_eq!((&row["change_pct"], &row["verdict"]), (&Value::Null, &json!("withheld")));
    variants("Lossy", &["--fail-on-regression"]).fails(3).says("share of requests failed").says("--allow-failures");
    let rows = variants("Lossy", &["--allow-failures", "--format", "json"]).success().rows();
    assert_close(&rows[0]["change_pct"], (1205.0 / 1005.0 - 1.0) * 100.0, 1e-9);
    assert_eq!(rows[0]["verdict"], "better");
}

#[test]
fn a_candidate_that_served_nothing_is_never_the_faster() {
    assert_eq!(published("Broken", "ttft_p50_ms")["candidate_value"], Value::Null);
    variants("Broken", &["--allow-failures", "--fail-on-regression"]).fails(3).says("max_failed_pct");
}

#[test]
fn the_gate_fails_when_it_could_judge_nothing() {
    variants("Absent", &["--fail-on-regression"]).fails(3).says("nothing could be judged");
    variants("Absent", &[]).fails(1).says("no point fits the baseline filter");
}

#[test]
fn points_pair_with_the_likest_and_then_the_newest() {
    let outcome = compare(&LAKE, "Grid", ["hardware = 'h100'", "hardware = 'h200'"], &["--format", "json"])
        .says("2 pairs: they differ in date, hardware.")
        .says("No partner for the baseline: Grid h100 concurrency 16")
        .says("No partner for the candidate: Grid h200 concurrency 64");
    let mut pairs: Vec<_> =
        outcome.rows().iter().map(|row| (row["tp"].as_i64(), row["baseline_value"].as_f64())).collect();
    pairs.sort_by_key(|pair| pair.0);
    assert_eq!(pairs, [(Some(4), Some(500.0)), (Some(8), Some(800.0))]);
}

#[test]
fn a_tie_is_listed_and_not_guessed() {
    let outcome = compare(&LAKE, "Grid", ["hardware = 'h100'", "hardware = 'b200'"], &["--format", "json"]);
    assert_eq!(outcome.success().says("Ambiguous").rows().len(), 0);
}

#[test]
fn filters_that_name_the_load_compare_loads() {
    let rows = compare(&LAKE, "Grid", ["concurrency = 16", "concurrency = 32"], &["--format", "json"]).rows();
    assert_eq!(
        (rows.len(), &rows[0]["baseline_value"], &rows[0]["candidate_value"]),
        (1, &json!(1200.0), &json!(1600.0))
    );
}

#[test]
fn markdown_holds_the_whole_story_and_tells_the_rows_apart() {
    let options = ["--format", "markdown", "--fail-on-regression"];
    let page = compare(&LAKE, "Grid", ["hardware = 'h100'", "hardware = 'h200'"], &options).success().stdout;
    assert!(page.starts_with("| model | hardware | num_gpus | tp | concurrency | metric"), "{page}");
    assert!(page.contains("\n- The gate passes") && page.contains("\n- No partner for the candidate"), "{page}");
}

#[test]
fn mistakes_in_a_comparison_are_explained() {
    variants("Faster", &["--metric", "ouput_tps"]).fails(2).says("Did you mean `output_tps`?");
    compare(&LAKE, "Nightly", ["date < 2026-10-06", "true"], &[]).fails(2).says("'2026-10-06'");
}

const SWEEPS: usize = 10;

/// Independent sweeps of 50 points in 3 rounds, with 2% noise on each of five figures.
static SIMULATED: LazyLock<Scratch> = LazyLock::new(|| {
    let mut random = fastrand::Rng::with_seed(1);
    let mut noise = || 1.0 + 0.02 * (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (TAU * random.f64()).cos();
    let mut lines = String::new();
    for sweep in 0..SWEEPS {
        for variant in ["base", "unchanged", "one_slower", "all_slower"] {
            for (concurrency, round) in (1..=50).flat_map(|concurrency| (1..=3).map(move |round| (concurrency, round)))
            {
                let is_slower = variant == "all_slower" || variant == "one_slower" && concurrency == 17;
                let row = json!({
                    "model": format!("Sweep-{sweep}"), "variant": variant, "concurrency": concurrency, "round": round,
                    "output_tps": f64::from(concurrency) * (if is_slower { 90.0 } else { 100.0 }) * noise(),
                    "ttft_p50_ms": 100.0 * noise(), "ttft_p99_ms": 300.0 * noise(),
                    "tpot_p50_ms": 10.0 * noise(), "tpot_p99_ms": 30.0 * noise(),
                });
                writeln!(lines, "{row}").unwrap();
            }
        }
    }
    let scratch = Scratch::new();
    scratch.write("sweeps.jsonl", lines);
    scratch.run(&["run", "--source", "sweeps.jsonl"]).success();
    scratch
});

fn gates_failed(variant: &str) -> usize {
    let fails = |sweep: &usize| {
        let filters = ["variant = 'base'", &format!("variant = '{variant}'")];
        let outcome = compare(&SIMULATED, &format!("Sweep-{sweep}"), filters, &["--fail-on-regression"]);
        assert!(outcome.stderr.contains("50 pairs"), "{}", outcome.stderr);
        outcome.status == 3
    };
    (0..SWEEPS).filter(fails).count()
}

#[test]
fn noise_is_seldom_called_a_change_and_a_tenth_is_seldom_missed() {
    let share = |verdicts: &str, rows: &str| {
        let query = format!("select avg(cast(verdict in ({verdicts}) as double)) from comparisons where {rows}");
        SIMULATED.value(&query).as_f64().unwrap()
    };
    let false_alarms = share("'better', 'worse'", "candidate = 'unchanged'");
    let found = share("'worse'", "candidate = 'all_slower' and metric = 'output_tps'");
    assert!(false_alarms <= 0.06 && found >= 0.9, "{false_alarms} false alarms, {found} found");
}

#[test]
fn an_unchanged_sweep_passes_the_gate_nine_times_in_ten() {
    assert!(gates_failed("unchanged") <= 1);
}

#[test]
fn one_point_a_tenth_slower_fails_the_gate_eight_times_in_ten() {
    assert!(gates_failed("one_slower") >= 8);
}
