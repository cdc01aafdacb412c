//! `frontier_targets`, `latency_frontier` and `plan`.

use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::{Outcome, Scratch, assert_close, vllm};

/// Per GPU, the B200 passes through (20, 1000), (40, 600) and (80, 100), and its point at 25 is dominated.
const SWEEPS: &str = "\
model,hardware,workload,concurrency,num_gpus,tp,interactivity,total_tps_per_gpu,ttft_p50_ms,tpot_p90_ms
Model-1,b200,8192/1024,256,8,8,20,1000,2000,100
Model-1,b200,8192/1024,128,8,8,25,500,3000,50
Model-1,b200,8192/1024,64,8,8,40,600,900,200
Model-1,b200,8192/1024,4,8,8,80,100,100,20
Model-1,h100,8192/1024,64,4,4,20,400,450,
Model-1,h100,8192/1024,8,4,4,60,200,300,
Model-1,mi300x,8192/1024,8,8,8,45,900,600,
Model-1,h200,8192/1024,8,,,70,50,700,
Model-1,a100,8192/1024,8,2,2,100,2000,800,
Model-1,acme-x1,8192/1024,8,2,2,100,3000,800,
Steep,b200,8192/1024,512,8,8,10,5000,,
Steep,b200,8192/1024,256,8,8,28,4950,,
Steep,b200,8192/1024,128,8,8,33,2000,,
Steep,b200,8192/1024,64,8,8,58,1900,,
Steep,b200,8192/1024,32,8,8,120,300,,
";

fn lake(frontier: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("sweeps.csv", SWEEPS);
    scratch.write("inferlake.toml", format!("[[source]]\nurl = 'sweeps.csv'\n[frontier]\n{frontier}"));
    scratch.run(&["run"]).success();
    scratch
}

static LAKE: LazyLock<Scratch> = LazyLock::new(|| lake("targets = [10, 30, 50, 60, 80, 100]"));

fn plan(options: &[&str]) -> Outcome {
    LAKE.run(&[&["plan", "--model", "model 1", "--workload", "8k1k", "--interactivity", "50"], options].concat())
}

fn targets(model: &str, hardware: &str) -> Vec<Value> {
    LAKE.sql(&format!(
        "select * from frontier_targets where model = '{model}' and hardware = '{hardware}' order by target_tps"
    ))
}

fn column(rows: &[Value], name: &str) -> Value {
    rows.iter().map(|row| row[name].clone()).collect()
}

#[test]
fn targets_are_interpolated_and_never_extrapolated() {
    let rows = targets("Model-1", "b200");
    for (row, expected) in rows.iter().zip([1000.0, 790.625, 442.1875, 312.5, 100.0]) {
        assert_close(&row["total_tps_per_gpu"], expected, 1e-9);
    }
    assert_eq!(
        column(&rows, "basis"),
        json!(["slowest", "interpolated", "interpolated", "interpolated", "interpolated", "unreachable"])
    );
    for name in ["total_tps_per_gpu", "total_tps_per_mw", "usd_per_mtok_owned", "rank"] {
        assert_eq!(rows[5][name], Value::Null, "{name}");
    }
    assert_close(&rows[2]["usd_per_mtok_owned"], 1.086769, 1e-6);
    assert_close(&rows[2]["joules_per_token"], 3.867138, 1e-6);
}

/// The values are read off the path that `curveMonotoneX` of d3-shape 3.2 draws.
#[test]
fn a_curve_with_a_cliff_is_the_one_that_d3_draws() {
    let rows = targets("Steep", "b200");
    assert_eq!(rows.len(), 6);
    for (row, expected) in rows.iter().zip([5000.0, 3911.44, 1939.8336, 1882.29532, 1540.15441, 975.66446]) {
        assert_close(&row["total_tps_per_gpu"], expected, 1e-5);
    }
}

#[test]
fn two_points_are_joined_by_a_line() {
    assert_close(&targets("Model-1", "h100")[2]["total_tps_per_gpu"], 250.0, 1e-9);
}

#[test]
fn only_priced_series_that_reach_the_target_have_a_rank() {
    let rows = LAKE.sql(
        "select hardware, rank from frontier_targets \
         where model = 'Model-1' and target_tps = 50 and rank is not null order by rank",
    );
    assert_eq!(column(&rows, "hardware"), json!(["b200", "h100", "h200"]));
    assert_eq!(column(&rows, "rank"), json!([1, 2, 3]));
}

#[test]
fn a_plan_lists_the_cheapest_first_and_names_what_falls_short() {
    let rows = plan(&["--format", "json"]).success().says("left out: mi300x reaches only 45.0").rows();
    assert_eq!(column(&rows, "hardware"), json!(["b200", "h100", "h200", "acme-x1", "a100"]));
    assert_close(&rows[0]["total_tps_per_gpu"], 442.1875, 1e-9);
    assert_close(&rows[0]["usd_per_mtok_owned"], 1.086769, 1e-6);
    assert_eq!(rows[0]["point_id"], LAKE.value("select point_id from points where concurrency = 4"));
    assert_eq!(rows[0]["measured_total_tps_per_gpu"], 100.0);
    assert_eq!(rows[0]["measured_ttft_p50_ms"], 100.0);
    assert_eq!(rows[0]["measured_tp"], 8);
    assert_eq!(rows[0]["measured_artifact"], "sweeps.csv");
    assert_eq!(rows[0]["replicas"], Value::Null);
}

#[test]
fn a_fleet_is_sized_from_the_measured_point_in_whole_replicas() {
    let rows = plan(&["--demand-tps", "8000", "--format", "json"]).success().says("on h200 has no GPU count").rows();
    assert_eq!(column(&rows, "replicas"), json!([10, 10, null, 2, 2]));
    assert_eq!(column(&rows, "gpus"), json!([80, 40, null, 4, 4]));
    assert_close(&rows[0]["power_mw"], 80.0 * 1.71 / 1000.0, 1e-12);
    assert_close(&rows[0]["usd_per_hour_owned"], 80.0 * 1.73, 1e-9);
}

#[test]
fn a_power_budget_buys_whole_replicas() {
    let rows = plan(&["--budget-mw", "1", "--format", "json"]).success().says("on acme-x1 has no power figure").rows();
    // A replica takes 8 × 1.71, 4 × 1.37 and, by its TDP, 2 × 0.68 kW.
    assert_eq!(column(&rows, "replicas"), json!([73, 182, null, null, 735]));
    assert_eq!(rows[0]["total_tps"], 73.0 * 800.0);
}

#[test]
fn a_filter_applies_before_the_frontier_is_drawn() {
    let filter = "concurrency in (4, 128)";
    let rows = plan(&["--where", filter, "--format", "json"]).success().says("h100 has no point that passes").rows();
    assert_eq!(rows.len(), 1);
    // On the line from the dominated (25, 500) to (80, 100).
    assert_close(&rows[0]["total_tps_per_gpu"], 500.0 - 400.0 * 25.0 / 55.0, 1e-9);
}

#[test]
fn mistakes_in_a_question_are_explained() {
    let ask = |model, workload| LAKE.run(&["plan", "--model", model, "--workload", workload, "--interactivity", "50"]);
    ask("Modle-1", "8k1k").fails(2).says("Did you mean `Model-1`?");
    ask("Model-1", "1k1k").fails(2).says("It has: 8192/1024");
    plan(&["--where", "date > 2026-10-01"]).fails(2).says("'2026-10-01'");
    let unknown = plan(&["--where", "hardware = \"b200\""]).fails(2).says("single quotes");
    assert!(unknown.stderr.len() < 300, "{}", unknown.stderr);
}

#[test]
fn each_latency_has_a_frontier_of_its_own() {
    let rows = LAKE.sql(
        "select latency_ms from latency_frontier where metric = 'ttft_p50_ms' and hardware = 'b200' order by latency_ms",
    );
    assert_eq!(column(&rows, "latency_ms"), json!([100.0, 900.0, 2000.0]));
}

#[test]
fn a_percentile_draws_the_frontier_on_the_slow_tail() {
    let rows = lake("percentile = 'p90'").sql("select * from frontier order by interactivity_tps");
    assert_eq!(column(&rows, "interactivity_tps"), json!([10.0, 20.0, 50.0]));
    assert_eq!(column(&rows, "concurrency"), json!([256, 128, 4]));
    assert_eq!(rows[0]["interactivity_basis"], "tpot_p90");
}

#[test]
fn a_slower_rerun_in_another_folder_and_mixed_backends_are_named() {
    let scratch = Scratch::new();
    let result = |day: &str, backend: &str, total: f64| {
        vllm(json!({"date": day, "backend": backend, "total_token_throughput": total}))
    };
    scratch.write("results/monday/c8.json", result("20261026-120000", "openai", 2000.0));
    scratch.write("results/tuesday/c8.json", result("20261027-120000", "tgi", 1400.0));
    scratch.run(&["run", "--source", "results", "--set", "hardware=h100", "--set", "num_gpus=8"]).success();
    let plan = ["plan", "--model", "Model-1", "--workload", "1k1k", "--interactivity", "20"];
    scratch
        .run(&plan)
        .success()
        .says("on h100 was 30% slower on 2026-10-27, in tuesday/c8.json")
        .says("the backends openai and tgi share a frontier on h100");
    assert_eq!(scratch.run(&[&plan[..], &["--where", "date >= '2026-10-27'"]].concat()).success().stderr, "");
}
