//! Each harness, in the versions and variants that `tests/fixtures/harnesses` imitates.

use std::sync::LazyLock;

use crate::expected::{expect, fixture_lake};
use crate::support::{Outcome, Scratch, repo};

static LAKE: LazyLock<Scratch> = LazyLock::new(|| fixture_lake("harnesses"));

#[test]
fn every_result_is_recognised_by_its_content() {
    expect(
        &LAKE,
        "select format, count(*) from artifacts where status = 'loaded' group by format",
        &[
            "vllm | 5",
            "sglang | 4",
            "inferencex | 4",
            "aiperf | 2",
            "genai-perf | 3",
            "guidellm | 2",
            "inference-perf | 1",
            "llm-d | 2",
            "trtllm-bench | 1",
            "llmperf | 1",
            "mlperf | 1",
            "home-made | 1",
        ],
    );
    expect(
        &LAKE,
        "select artifact, code from findings where code in ('bad_value', 'no_unit', 'unclear_throughput',
         'conflicting_fields') or severity = 'error'",
        &[],
    );
}

#[test]
fn appended_vllm_results_are_each_a_run() {
    expect(
        &LAKE,
        "select concurrency, request_rate, output_tps, date from points where model = 'Appended'",
        &["8 | - | 1000 | 2026-10-01", "16 | - | 1500 | 2026-10-01"],
    );
}

#[test]
fn vllm_metadata_gives_dimensions_and_peaks_do_not() {
    expect(
        &LAKE,
        "select hardware, num_gpus, framework, precision, concurrency, output_tps_per_gpu, labels like
         '%prefix_ratio%' from points where model = 'Metadata'",
        &["h200 | 4 | vllm | fp8 | 8 | 250 | true"],
    );
}

#[test]
fn percentiles_that_a_file_lacks_come_from_its_successful_requests() {
    expect(
        &LAKE,
        "select requests_failed, ttft_p50_ms, ttft_p90_ms, tpot_p50_ms, e2e_p50_ms, itl_p50_ms from runs where model
         = 'Detailed'",
        &["1 | 200 | 280 | 20 | 240 | 20"],
    );
    expect(
        &LAKE,
        "select succeeded, output_tokens, ttft_ms, e2e_ms from requests where artifact = 'vllm/detailed.json'",
        &["true | 3 | 100 | 120", "true | 3 | 200 | 240", "true | 3 | 300 | 380", "false | 0 | - | -"],
    );
}

#[test]
fn one_run_as_json_csv_and_console_text_is_one_point() {
    expect(
        &LAKE,
        "select rounds, date, workload, hardware, num_gpus, output_tps, ttft_p50_ms from points where model = 'Twins'",
        &["1 | 2026-10-01 | 1024/1024 | h100 | 8 | 999.96387 | 100.25112"],
    );
    expect(&LAKE, "select count(*), count(distinct point_id) from runs where model = 'Twins'", &["3 | 1"]);
}

#[test]
fn look_alikes_of_results_are_skipped_with_a_reason() {
    expect(
        &LAKE,
        "select format, status from artifacts where artifact in (select artifact from findings where code =
         'not_a_result')",
        &["vllm-offline | skipped", "inference-perf | skipped", "mlperf | skipped"],
    );
}

#[test]
fn sglang_server_info_gives_the_deployment() {
    expect(
        &LAKE,
        "select model, framework_version, precision, spec_decoding, serving, num_gpus, concurrency, workload,
         total_tps from points where artifact = 'sglang/server.jsonl'",
        &[
            "Attention | 0.5.4 | fp8 | eagle | agg | 8 | 32 | 1024/512 | 3072",
            "Replicas | 0.5.4 | - | off | agg | 8 | 32 | 1024/512 | 3072",
            "Routed | 0.5.4 | - | off | disagg | - | 32 | 1024/512 | 3072",
        ],
    );
}

#[test]
fn sglang_lengths_count_only_for_random_data() {
    expect(
        &LAKE,
        "select workload, isl, concurrency, request_rate, output_tps, e2e_p50_ms from points where artifact =
         'sglang/details.jsonl'",
        &["sharegpt | - | - | 2 | 6 | 180"],
    );
}

#[test]
fn the_sglang_console_gives_the_set_concurrency_not_the_measured_one() {
    expect(
        &LAKE,
        "select concurrency, request_rate, output_tps, total_tps, ttft_p50_ms, itl_p50_ms, e2e_p50_ms from points
         where artifact = 'sglang/console.log'",
        &["64 | - | 2000 | 6000 | 410.25 | 29.5 | 15355.1"],
    );
}

#[test]
fn a_run_without_streaming_has_no_ttft_or_tpot() {
    expect(
        &LAKE,
        "select ttft_p50_ms, tpot_p50_ms, interactivity_tps, e2e_mean_ms from points where artifact =
         'sglang/unstreamed.jsonl' or model = 'Genai-old'",
        &["- | - | - | 3000.1", "- | - | - | 4000"],
    );
}

#[test]
fn keys_and_replies_stay_out_of_the_lake() {
    expect(
        &LAKE,
        "select count(*) from runs where concat(labels, extra) like '%hunter2%' or concat(labels, extra) like
         '%private reply%'",
        &["0"],
    );
}

#[test]
fn inferencex_api_rows_count_each_gpu_once() {
    expect(
        &LAKE,
        "select model, workload, num_gpus, total_tps_per_gpu, output_tps_per_gpu, ttft_p50_ms, interactivity_tps,
         variant from points where artifact in ('inferencex/api.json', 'inferencex/agg_nodes.json')",
        &[
            "Api-agg | 1024/1024 | 8 | 1000 | 500 | 250 | 50 | -",
            "Api-nodes | 1024/1024 | 16 | 1000 | 500 | 250 | 50 | -",
            "Api-disagg | 1024/1024 | 16 | 3375 | 375 | 500 | 40 | -",
            "Api-agentic | agentic | 8 | 2000 | - | 7500 | 25 | -",
            "Row | 8192/1024 | 16 | 3375 | 375 | 500 | 40 | -",
        ],
    );
}

#[test]
fn inferencex_exports_hold_seconds_whatever_their_headers_say() {
    expect(
        &LAKE,
        "select model, hardware, framework, workload, num_gpus, output_tps_per_gpu, ttft_p50_ms, tpot_p50_ms,
         e2e_p50_ms from points where model like 'Export%'",
        &[
            "Export-agg | h200 | trtllm | 1024/1024 | 8 | 100 | 250 | 10 | 10480",
            "Export-disagg | gb200 | dynamo-trtllm | 8192/1024 | 16 | 375 | 500 | 25 | 26075",
            "Export-chip | mi355x | sglang | agentic | 4 | 50 | 2500 | 20 | 30000",
        ],
    );
}

#[test]
fn aiperf_and_genai_perf_call_tpot_inter_token_latency() {
    expect(
        &LAKE,
        "select model, framework, workload, concurrency, request_rate, output_tps, tpot_p50_ms, itl_p50_ms,
         e2e_p50_ms from points where artifact like 'genai/%' or model = 'Phases'",
        &[
            "Genai-new | - | 1000/600 | 8 | - | 1146.3125 | 7 | - | 3900",
            "Genai-old | - | 1024/512 | - | 2 | 1146.3125 | - | - | 3900",
            "Phases | - | 1000/600 | 8 | - | 1146.3125 | 7 | 21 | 3900",
        ],
    );
}

#[test]
fn a_ttft_that_is_left_out_for_want_of_streaming_is_reported() {
    expect(
        &LAKE,
        "select artifact from findings where code = 'not_streamed' and artifact like 'genai/%'",
        &["genai/old/profile_export_genai_perf.json"],
    );
}

#[test]
fn an_aiperf_run_in_which_all_failed_is_kept() {
    expect(
        &LAKE,
        "select requests_completed, requests_failed, used from runs where model = 'Failed'",
        &["0 | 20 | false"],
    );
}

#[test]
fn guidellm_takes_its_load_from_the_strategy() {
    expect(
        &LAKE,
        "select model, workload, concurrency, request_rate, output_tps, total_tps from points where model like
         'Guide%'",
        &[
            "Guide-5 | 256/128 | 16 | - | 128 | 384",
            "Guide-5 | 256/128 | - | 2.5 | 320 | 960",
            "Guide-5 | 256/128 | - | - | 900 | 2700",
            "Guide-7 | 256/128 | 1 | - | 97 | 291",
        ],
    );
    expect(
        &LAKE,
        "select distinct requests_completed, requests_failed, ttft_p99_ms, tpot_p50_ms, e2e_p50_ms from points where
         model like 'Guide%'",
        &["60 | 0 | 90 | 9.5 | 1250"],
    );
}

#[test]
fn inference_perf_counts_its_stages_and_not_their_summary() {
    expect(
        &LAKE,
        "select concurrency, request_rate, duration_s, output_tps, ttft_p50_ms, tpot_p50_ms from points where model =
         'Staged'",
        &["4 | - | 50 | 202 | 90 | 19"],
    );
}

#[test]
fn llm_d_reports_mean_what_their_harness_meant() {
    expect(
        &LAKE,
        "select model, hardware, num_gpus, prefill_gpus, concurrency, request_rate, requests_completed, ttft_p50_ms,
         tpot_mean_ms, itl_mean_ms, duration_s from points where artifact like 'llm-d/%'",
        &[
            "Roles | h100 | 6 | 2 | 16 | - | 96 | 150 | 10 | - | 24",
            "Unknowns | - | - | - | - | 4 | 96 | 150 | 12 | 10 | 24",
        ],
    );
}

#[test]
fn trtllm_bench_has_ttft_and_tpot_when_it_streams() {
    expect(
        &LAKE,
        "select hardware, precision, num_gpus, concurrency, request_rate, duration_s, total_tps, ttft_p50_ms,
         interactivity_tps from points where model = 'Streamed'",
        &["h100 | bf16 | 2 | - | - | 16 | 1600 | 120 | 125"],
    );
}

#[test]
fn llmperf_inter_token_latency_is_neither_tpot_nor_itl() {
    expect(
        &LAKE,
        "select workload, duration_s, total_tps, ttft_mean_ms, tpot_mean_ms, itl_mean_ms, coalesce(labels, '') like
         '%results%' from points where model = 'Ray'",
        &["550/150 | 60 | 1400 | 250 | - | - | false"],
    );
}

#[test]
fn mlperf_takes_its_system_and_date_from_the_files_beside_it() {
    expect(
        &LAKE,
        "select date, hardware, num_gpus, workload, request_rate, requests_completed, output_tps_per_gpu,
         ttft_mean_ms, tpot_mean_ms from points where model = 'llama2-70b'",
        &["2025-07-04 | gb200 | 72 | mlperf-interactive | 51 | 30000 | 200 | 200 | 30"],
    );
}

#[test]
fn inspect_finds_the_file_beside_a_log_in_the_working_folder() {
    let scratch = Scratch::new();
    scratch.copy(&repo("tests/fixtures/harnesses/mlperf"), "mlperf");
    let folder = scratch.path("mlperf/closed/Acme/results/Rack/llama2-70b-99/Interactive/performance/run_1");
    Outcome::of(scratch.command(&["inspect", "mlperf_log_summary.txt"]).current_dir(folder))
        .success()
        .says("2025-07-04");
}
