//! Measured energy: power logs, cut to a run's own window and GPUs.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::{Scratch, assert_close, vllm};

/// 2026-10-01 12:00:00 UTC. Each run lasts from second 20 to second 40 after it.
const NOON: u32 = 1_790_856_000;

/// Four of eight GPUs serve at 600 W, after loading the model at 300 W.
fn draw(second: u32, gpu: u32) -> u32 {
    match (second, gpu) {
        (20..=40, 2..=5) => 600,
        (_, 2..=5) => 300,
        _ => 70,
    }
}

fn log(header: &str, seconds: RangeInclusive<u32>, line: impl Fn(u32, u32) -> String) -> String {
    let readings = seconds.flat_map(|second| (0..8).map(move |gpu| (second, gpu)));
    readings.fold(format!("{header}\n"), |text, (second, gpu)| text + &line(second, gpu) + "\n")
}

fn nvidia_smi(seconds: RangeInclusive<u32>, watts: impl Fn(u32, u32) -> Option<u32>) -> String {
    log("timestamp, index, power.draw [W]", seconds, |second, gpu| {
        let cell = watts(second, gpu).map_or("[N/A]".to_owned(), |watts| format!("{watts}.00 W"));
        format!("2026/10/01 12:00:{second:02}.000, {gpu}, {cell}")
    })
}

static LAKE: LazyLock<Scratch> = LazyLock::new(|| {
    let scratch = Scratch::new();
    let case = |name: &str, log: String, changes: Value| {
        let mut result = json!({
            "model_id": name, "date": "20261001-120040", "duration": 20.0, "num_gpus": 4,
            "total_input_tokens": 200_000, "total_output_tokens": 40_000,
            "output_throughput": 2000.0, "total_token_throughput": 12_000.0,
        });
        result.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        scratch.write(&format!("results/{name}/result.json"), vllm(result));
        scratch.write(&format!("results/{name}/gpu_metrics.csv"), log);
    };
    let steady = || nvidia_smi(0..=59, |second, gpu| Some(draw(second, gpu)));
    let blind = |seconds: RangeInclusive<u32>| {
        nvidia_smi(0..=59, |second, gpu| (!seconds.contains(&second)).then(|| draw(second, gpu)))
    };
    let amd_smi = |second, gpu| format!("{},{gpu},{}", NOON + second, draw(second, gpu));
    let ramp = nvidia_smi(0..=59, |second, gpu| Some(if gpu < 4 { 200 + 10 * second } else { 70 }));
    let window = json!({
        "benchmark_start_time_unix": f64::from(NOON) + 10.25, "benchmark_end_time_unix": f64::from(NOON) + 30.25,
    });
    case("nvidia", steady(), json!({}));
    case("amd", log("timestamp,gpu,socket_power", 0..=59, amd_smi), json!({}));
    case("blink", blind(30..=30), json!({}));
    case("garbled", steady().replace("2026/10/01 12:00:30.000", "soon"), json!({}));
    case("ramp", ramp, window);
    case("gap", blind(25..=35), json!({}));
    case("cut", nvidia_smi(0..=35, |second, gpu| Some(draw(second, gpu))), json!({}));
    case("shared", nvidia_smi(0..=59, |_, _| Some(600)), json!({}));
    case("zone", steady(), json!({ "date": "20261001-140040" }));
    case("uncounted", steady(), json!({ "num_gpus": null }));
    case("larger", steady(), json!({ "num_gpus": 16 }));
    scratch.run(&["run", "--source", "results", "--set", "hardware=h100"]).success();
    scratch
});

fn point(model: &str) -> Value {
    LAKE.sql(&format!("select * from points where model = '{model}'")).remove(0)
}

#[test]
fn only_the_serving_gpus_and_the_runs_window_count() {
    for model in ["nvidia", "amd", "blink", "garbled"] {
        let point = point(model);
        assert_close(&point["measured_w_per_gpu"], 600.0, 1e-6);
        assert_close(&point["measured_joules_per_token"], 0.2, 1e-9);
        assert_close(&point["measured_joules_per_output_token"], 1.2, 1e-9);
        // The provisioned figure stays what the catalog makes it.
        assert_close(&point["joules_per_token"], 1370.0 * 4.0 / 12_000.0, 1e-9);
    }
}

#[test]
fn readings_without_a_time_are_reported() {
    assert_eq!(
        LAKE.value(
            "select array_agg(distinct artifact) from findings where code = 'bad_value' and field = 'timestamp'"
        ),
        json!(["garbled/gpu_metrics.csv"])
    );
}

#[test]
fn readings_are_interpolated_at_the_edges_of_a_stated_window() {
    // The mean of a straight line is its value in the middle, at second 20.25.
    assert_close(&point("ramp")["measured_w_per_gpu"], 402.5, 1e-3);
}

#[test]
fn what_cannot_be_told_is_null_with_a_finding() {
    let unknown = ["cut", "gap", "larger", "shared", "uncounted", "zone"];
    assert_eq!(
        LAKE.value("select array_agg(model order by model) from points where measured_w_per_gpu is null"),
        json!(unknown)
    );
    assert_eq!(
        LAKE.value("select array_agg(artifact order by artifact) from findings where code = 'no_measured_power'"),
        json!(unknown.map(|name| format!("{name}/result.json")))
    );
}
