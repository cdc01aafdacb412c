//! Mistakes in a pipeline, and doubts about a file, that must not pass in silence.

use std::sync::LazyLock;

use serde_json::json;

use crate::expected::expect;
use crate::support::{Scratch, vllm};

static LAKE: LazyLock<Scratch> = LazyLock::new(|| {
    let scratch = Scratch::new();
    scratch.write(
        "inferlake.toml",
        r#"
        [[source]]
        url = "stated"
        set = { hardware = "h100", num_gpus = 8 }
        baseline = "basline"

        [[source]]
        url = "plain"
        fields = { outcome = "ignore" }
        "#,
    );
    let day = |day: u32| format!("202610{day:02}-120000");
    scratch
        .write("stated/other.json", vllm(json!({"date": day(1), "gpu": "B200", "num_gpus": 4, "variant": "baseline"})));
    scratch.write("stated/same.json", vllm(json!({"date": day(2), "gpu": "NVIDIA H100 80GB HBM3", "num_gpus": 8})));
    scratch.write("stated/fp4.json", vllm(json!({"date": day(3), "model_id": "acme/Model-1-FP4"})));
    scratch.write("plain/short.json", vllm(json!({"date": day(4), "isl": 1024, "osl": 4096})));
    scratch.write("plain/sums.csv", "requests,input_tokens,output_tokens,ttft_p50_ms\n100,102400,12800,31.5\n");
    let columns = [
        ("rate", "error_rate", "0.25"),
        ("percent", "Error rate", "40%"),
        ("unit", "Errors (%)", "2.5"),
        ("success", "Success rate", "60 %"),
        ("timeouts", "completed,Timeouts", "60,40"),
        ("flawless", "Error rate,Success rate,Timeouts,timeout", "0%,100%,0,600"),
        ("counted", "requests,failed,Error rate", "100,1,1%"),
        ("verdict", "Result", "FAIL"),
        ("judged", "Outcome", "FAIL"),
        ("tp-nodes", "TP,Nodes", "8,2"),
        ("gpus-nodes", "GPUs,Nodes", "8,2"),
        ("few", "TP,GPUs", "8,1"),
        ("total", "Total GPUs,Nodes", "8,2"),
        ("stages", "TP,PP,Nodes", "8,2,2"),
        ("trays", "GPUs,Nodes,GPUs per node", "8,2,4"),
        ("swapped", "Total tok/s", "350"),
        ("seconds", "TPOT p50 (ms)", "0.03"),
        ("millis", "TPOT p50 (s)", "30"),
    ];
    for (at, (name, header, cells)) in columns.into_iter().enumerate() {
        scratch.write(&format!("plain/{name}.csv"), format!("output_tps,{header}\n{},{cells}\n", 700 + at));
    }
    scratch
        .write("plain/turned.csv", "Metric,old,new\nConcurrency,8,8\nTTFT p50 (s),0.25,0.125\nOutput tok/s,610,920\n");
    let twice = r#"{"cases": [{"case": "a", "variants": {
        "x": {"rounds": [{"output_throughput": 11}]}, "x": {"rounds": [{"output_throughput": 12}]}}}]}"#;
    scratch.write("plain/twice.json", twice);
    scratch.run(&["run"]).success();
    scratch
});

fn found(code: &str, rows: &[&str]) {
    expect(&LAKE, &format!("select artifact, field from findings where code = '{code}' order by 1, 2"), rows);
}

#[test]
fn overriding_what_a_file_states_is_reported() {
    found("overridden", &["other.json | hardware", "other.json | num_gpus"]);
}

#[test]
fn a_baseline_that_no_run_has_is_reported() {
    found("no_baseline", &["other.json | variant"]);
}

#[test]
fn replies_far_shorter_than_asked_for_are_reported() {
    found("lengths_disagree", &["short.json | osl"]);
}

#[test]
fn token_sums_are_not_taken_for_lengths() {
    found("unclear_tokens", &["sums.csv | input_tokens", "sums.csv | output_tokens"]);
}

#[test]
fn failures_without_a_count_are_reported() {
    found(
        "uncounted_failures",
        &[
            "rate.csv | error_rate",
            "percent.csv | Error rate",
            "unit.csv | Errors (%)",
            "success.csv | Success rate",
            "timeouts.csv | Timeouts",
        ],
    );
}

#[test]
fn a_failed_result_is_left_out_unless_its_field_is_ignored() {
    let query = "select artifact, used from runs where artifact in ('verdict.csv', 'judged.csv')";
    expect(&LAKE, query, &["verdict.csv | false", "judged.csv | true"]);
}

#[test]
fn a_gpu_count_that_may_be_too_low_is_reported() {
    found("doubtful_gpu_count", &["tp-nodes.csv | num_gpus", "gpus-nodes.csv | num_gpus", "few.csv | tp"]);
}

#[test]
fn swapped_throughputs_and_a_tpot_in_the_wrong_unit_are_reported() {
    found("implausible_value", &["swapped.csv | total_tps", "seconds.csv | tpot_p50_ms", "millis.csv | tpot_p50_ms"]);
}

#[test]
fn a_date_in_the_future_is_reported_by_every_run() {
    let scratch = Scratch::new();
    scratch.write("results/a.json", vllm(json!({"date": "21261001-120000"})));
    for _ in 0..2 {
        scratch.run(&["run", "--source", "results"]).success().says("dated 2126-10-01, which is in the future");
    }
}

#[test]
fn a_table_may_have_a_run_in_each_column() {
    let query =
        "select variant, concurrency, ttft_p50_ms, output_tps from runs where artifact = 'turned.csv' order by 1";
    expect(&LAKE, query, &["new | 8 | 125 | 920", "old | 8 | 250 | 610"]);
}

#[test]
fn a_key_that_is_written_twice_loses_no_run() {
    expect(&LAKE, "select count(distinct run_id) from runs where artifact = 'twice.json'", &["2"]);
}

#[test]
fn plan_names_the_checkpoints_that_it_does_not_rank() {
    LAKE.run(&["plan", "--model", "Model-1", "--workload", "1k1k", "--interactivity", "20"])
        .success()
        .says("Model-1-FP4");
}

#[test]
fn a_source_that_a_run_leaves_out_is_not_dropped() {
    LAKE.run(&["run", "--source", "plain"]).fails(1).says("`stated`, which this run does not name");
}

#[test]
fn watts_are_not_taken_for_kilowatts() {
    let scratch = Scratch::new();
    scratch.write("inferlake.toml", "catalog = 'ours.toml'\n[[source]]\nurl = '.'\n");
    scratch.write("ours.toml", "[hardware.h100]\nkw_per_gpu = 1250\n");
    scratch.run(&["run"]).fails(2).says("kilowatts, not watts");
}
