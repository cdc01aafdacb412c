//! Ordinary inputs that look like something else: lengths like a date, a failure like a header, a name like a count.

use std::sync::LazyLock;

use serde_json::json;

use crate::expected::expect;
use crate::support::{Scratch, vllm};

const FILES: [(&str, &str); 13] = [
    (
        "failed.csv",
        "model,engine,output_tps,ttft_p50_ms\nFailed,vllm,1000,50\nFailed,sglang,FAILED,FAILED\nFailed,trtllm,1200,40\n",
    ),
    ("titled.csv", "vLLM Serving Benchmark Results\nmodel,concurrency,output_tps\nTitled,8,1001\n"),
    (
        "footers.csv",
        "engine,model,output_tps\nMAX,Footers,1002\nvllm,Footers,1003\nmin,Footers,1002\nmax,Footers,1003\nstd,Footers,0.7\n",
    ),
    ("turned.csv", "Metric,vLLM,SGLang,Speedup\noutput_tps,1004,1255,1.25\ntpot_p50_ms,25,20,1.25\n"),
    (
        "cards.csv",
        "model,hardware,output_tps\nCards,AMD Radeon RX 7900 XTX,1005\nCards,2 x RX 9070 XT,1006\nCards,\"prefill 4 x H100, decode 8 x H100\",1007\n",
    ),
    ("unit.csv", "model,Total throughput (in tokens/s),output_tps\nUnit,2016,1008\n"),
    ("nodes.json", r#"{"model": "Nodes", "config": {"nodes": 2, "hardware": "8 x H100"}, "output_tps": 1009}"#),
    (
        "power.json",
        r#"[{"model": "Power", "timestamp": "2026-10-27T12:00:00", "power_w": 650, "metrics": {"output_tps": 1010}}]"#,
    ),
    (
        "pooled.csv",
        "request_id,model,workload,hardware,ttft_ms\n1,Pooled,1k1k,8 x H100,10\n2,Pooled,8k1k,8 x H100,80\n3,Pooled,8k1k,4 x H100,160\n",
    ),
    (
        "asked.jsonl",
        "{\"request_id\": 1, \"model\": \"Asked\", \"ttft_ms\": 10, \"output_tokens\": 57, \"output_len\": 256}\n\
                     {\"request_id\": 2, \"model\": \"Asked\", \"ttft_ms\": 10, \"output_len\": 256, \"output_tokens\": 57}\n",
    ),
    (
        "days.csv",
        "model,date,concurrency,output_tps\nDays,2026-10-01,8,990\nDays,2026-10-01,8,1000\nDays,2026-10-01,8,1010\nDays,2026-10-02,8,800\n",
    ),
    ("mlperf/mlperf_log_summary.txt", "MLPerf Results Summary\nScenario : Offline\nTokens per second: 1011.00\n"),
    ("mlperf/mlperf_log_detail.txt", ":::MLLOG [\"test_datetime\"]\n"),
];

static LAKE: LazyLock<Scratch> = LazyLock::new(|| {
    let scratch = Scratch::new();
    FILES.iter().for_each(|(name, text)| scratch.write(&format!("results/{name}"), text));
    scratch.write("results/llama_2048_1024.json", vllm(json!({ "model_id": "Lengths", "date": null })));
    for (at, folder) in ["dataset=sharegpt", "dataset=sonnet", "1k1k", "isl=8192/osl=1024"].into_iter().enumerate() {
        let mut result = json!({ "model": "Folders", "date": "2026-10-01", "round": 1, "output_tps": 2000 + at });
        if at > 1 {
            result["workload"] = json!("chat");
        }
        scratch.write(&format!("results/{folder}/result.json"), result.to_string());
    }
    let (mut workbook, date) =
        (rust_xlsxwriter::Workbook::new(), rust_xlsxwriter::Format::new().set_num_format("yyyy-mm-dd"));
    let sheet = workbook.add_worksheet().write_row(0, 0, ["model", "output_tps", "date"]).unwrap();
    sheet.write(1, 0, "Workbook").unwrap().write(1, 1, 1012).unwrap().write_with_format(1, 2, -1e12, &date).unwrap();
    scratch.write("results/book.xlsx", workbook.save_to_buffer().unwrap());
    scratch.run(&["run", "--source", "results"]).success();
    scratch
});

#[track_caller]
fn points(model: &str, columns: &str, expected: &[&str]) {
    expect(&LAKE, &format!("select {columns} from points where model = '{model}'"), expected);
}

#[test]
fn lengths_in_a_path_are_no_date() {
    points("Lengths", "date, setup", &["- | llama-2048-1024"]);
}

#[test]
fn what_a_path_says_of_the_workload_keeps_runs_apart() {
    points(
        "Folders",
        "workload, setup, output_tps",
        &["sharegpt | - | 2000", "sonnet | - | 2001", "chat | 1k1k | 2002", "chat | isl-8192/osl-1024 | 2003"],
    );
}

#[test]
fn a_failed_row_is_no_header_and_a_title_makes_no_console_log() {
    points("Failed", "framework, output_tps", &["vllm | 1000", "sglang | -", "trtllm | 1200"]);
    points("Titled", "output_tps", &["1001"]);
}

#[test]
fn statistics_and_differences_are_no_runs() {
    points("Footers", "framework, output_tps", &["max | 1002", "vllm | 1003"]);
    expect(&LAKE, "select output_tps from points where artifact = 'turned.csv'", &["1004", "1255"]);
    expect(
        &LAKE,
        "select artifact, count from findings where code = 'footer_row'",
        &["footers.csv | 3", "turned.csv | 1"],
    );
}

#[test]
fn only_a_count_of_the_whole_deployment_is_its_gpu_count() {
    points("Cards", "hardware, num_gpus", &["radeon-rx-7900-xtx | -", "rx-9070-xt | 2", "h100 | -"]);
    points("Nodes", "num_gpus", &["-"]);
}

#[test]
fn in_before_a_unit_is_not_the_input() {
    points("Unit", "total_tps, input_tps", &["2016 | 1008"]);
}

#[test]
fn a_result_that_states_its_power_is_no_power_log() {
    points("Power", "output_tps", &["1010"]);
}

#[test]
fn requests_of_different_workloads_or_deployments_are_different_runs() {
    points(
        "Pooled",
        "workload, num_gpus, ttft_p50_ms",
        &["1024/1024 | 8 | 10", "8192/1024 | 8 | 80", "8192/1024 | 4 | 160"],
    );
}

#[test]
fn the_tokens_that_came_win_over_those_asked_for() {
    expect(&LAKE, "select output_tokens from requests where artifact = 'asked.jsonl'", &["57", "57"]);
}

#[test]
fn three_points_of_one_day_are_not_three_days() {
    let query = "select days, verdict from regressions where model = 'Days' and metric = 'output_tps'";
    expect(&LAKE, query, &["1 | inconclusive"]);
}

#[test]
fn an_odd_date_costs_only_the_date() {
    expect(&LAKE, "select date from points where output_tps in (1011, 1012)", &["-", "-"]);
}
