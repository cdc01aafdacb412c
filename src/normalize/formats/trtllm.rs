//! The report of `trtllm-bench`, as a file or as printed. It has no set concurrency, only the measured mean.
//!
//! The tool passes token ids to an engine in its own process, so its results are offline even when it streams.

use super::Format;
use crate::normalize::convert::{Json, Kind, Reader, Record};
use crate::normalize::syntax::{Value, console, trtllm_console};
use crate::schema::{Col, Latency};

pub const FORMAT: Format = Format::new("trtllm-bench", recognises, read);

/// Each with its path in the file, then its labels on the console. Of two for one column, the later wins.
const FIELDS: [(Col, &[&str]); 21] = [
    (Col::Date, &["date"]),
    (Col::Model, &["engine/model", "model"]),
    (Col::FrameworkVersion, &["engine/version", "tensorrt_llm_version"]),
    (Col::Precision, &["engine/dtype", "dtype"]),
    (Col::Precision, &["engine/quantization", "quantization"]),
    (Col::SpecDecoding, &["decoding_stats/mode", "decoding_mode"]),
    (Col::Hardware, &["machine/name", "gpu"]),
    (Col::NumGpus, &["world_info/world_size"]),
    (Col::Tp, &["world_info/tp_size", "tp_size"]),
    (Col::Pp, &["world_info/pp_size", "pp_size"]),
    (Col::Ep, &["world_info/ep_size", "ep_size"]),
    (Col::RequestsTotal, &["request_info/num_requests", "number_of_requests"]),
    (Col::RequestsCompleted, &["request_info/num_requests", "number_of_requests"]),
    (Col::IslMean, &["request_info/avg_input_length", "average_input_length_tokens"]),
    (Col::OslMean, &["request_info/avg_output_length", "average_output_length_tokens"]),
    (Col::RequestRps, &["performance/request_throughput_req_s", "request_throughput_req_sec"]),
    (Col::OutputTps, &["performance/system_output_throughput_tok_s", OUTPUT, "token_throughput_tokens_sec"]),
    (Col::TotalTps, &["performance/system_total_throughput_tok_s"]),
    (Col::E2eMean, &["average_request_latency_ms"]),
    (Col::TtftMean, &["average_time_to_first_token_ttft_ms", "average_time_to_first_token_ms"]),
    (Col::TpotMean, &["average_time_per_output_token_tpot_ms", "average_inter_token_latency_ms"]),
];
const OUTPUT: &str = "total_output_throughput_tokens_sec";
const LATENCIES: [(Latency, &str, &str); 3] = [
    (Latency::E2e, "performance/request_latency_percentiles_ms", "performance/avg_request_latency_ms"),
    (Latency::Ttft, "streaming_metrics/ttft_percentiles", "streaming_metrics/avg_ttft_ms"),
    (Latency::Tpot, "streaming_metrics/tpot_percentiles", "streaming_metrics/avg_tpot_ms"),
];
const LABELS: [(&str, &[&str]); 5] = [
    ("backend", &["engine/backend", "backend"]),
    ("kv_cache_dtype", &["engine/kv_cache_dtype", "kv_cache_dtype"]),
    ("max_batch_size", &["world_info/max_batch_size", "max_runtime_batch_size"]),
    ("max_num_tokens", &["world_info/max_num_tokens", "max_runtime_tokens"]),
    ("scheduling_policy", &["world_info/scheduling_policy", "scheduling_policy"]),
];
/// The machine's folders, and an issue rate that is wrongly scaled.
const LEFT_OUT: [&str; 8] = [
    "engine/model_path",
    "engine/engine_dir",
    "dataset/dataset_path",
    "world_info/issue_rate",
    "model_path",
    "engine_directory",
    "issue_rate_req_sec",
    console::TITLE,
];

fn recognises(report: Value) -> bool {
    report.get("performance").has("system_output_throughput_tok_s") || is_printed(report)
}

fn is_printed(report: Value) -> bool {
    report.get(console::TITLE).text() == trtllm_console::NAME
}

fn read(reader: &mut Reader, report: Value, mut record: Record) {
    reader.track();
    record.set_text(Col::Framework, "trtllm");
    record.set_flag(Col::Offline, true);
    for (col, paths) in FIELDS {
        reader.take(&mut record, col, report.any(paths));
    }
    // Despite its name, this is the length of the whole run.
    let duration = report.any(&["performance/total_latency_ms", "total_latency_ms"]);
    reader.take_scaled(&mut record, Col::DurationS, duration, Some(1e-3));
    match is_printed(report) {
        true => printed(reader, report, &mut record),
        false => saved(reader, report, &mut record),
    }
    for (name, paths) in LABELS {
        reader.take_label(&mut record, name, report.any(paths));
    }
    // Releases differ in whether it is a share or a percentage.
    let cache = report.any(&["world_info/kv_cache_percentage", "kv_memory_percentage"]);
    if let Some(stated) = cache.number() {
        let hundredths = if stated <= 1.0 { stated * 1e4 } else { stated * 1e2 };
        record.labels.push(("kv_cache_percentage".into(), Json::number(hundredths.round() / 1e2)));
        reader.fate(cache, || "labels".to_owned());
    }
    reader.keep_rest(&mut record, report, &LEFT_OUT);
    // The load is not recorded, so only a numbered repeat is known to have had the same.
    record.kind = Kind::Single;
    reader.emit_run(record);
}

fn saved(reader: &mut Reader, report: Value, record: &mut Record) {
    for (latency, block, mean) in LATENCIES {
        reader.take_statistics(record, latency, report.at(block), Some(1.0));
        reader.take(record, latency.mean(), report.at(mean));
    }
    for (col, stats) in [(Col::Isl, report.at("dataset/isl_stats")), (Col::Osl, report.at("dataset/osl_stats"))] {
        if stats.get("minimum").number() == stats.get("maximum").number() {
            reader.take(record, col, stats.get("maximum"));
        }
    }
    reader.take_extra(record, report.at("request_info/avg_num_concurrent_requests"));
}

fn printed(reader: &mut Reader, report: Value, record: &mut Record) {
    // Until the output had a row of its own, this row counted only the output.
    let total = if report.has(OUTPUT) { Col::TotalTps } else { Col::OutputTps };
    reader.take(record, total, report.get("total_token_throughput_tokens_sec"));
    for (latency, tag) in [(Latency::E2e, "latency"), (Latency::Ttft, "ttft"), (Latency::Tpot, "tpot")] {
        for (col, statistic) in latency.columns().into_iter().zip(["average", "p50", "p75", "p90", "p95", "p99"]) {
            reader.take(record, col, report.get(&format!("{tag}_{statistic}")));
        }
    }
    let per_gpu = report.any(&["per_gpu_output_throughput_tps_gpu", "per_gpu_output_throughput_tokens_sec_gpu"]);
    let divided = record.number(Col::OutputTps).zip(per_gpu.number()).map(|(all, one)| (all / one).round());
    let multiplied = record.number(Col::Tp).zip(record.number(Col::Pp)).map(|(tp, pp)| tp * pp);
    record.set_checked(Col::NumGpus, divided.or(multiplied));
    // Two means that are whole to four decimals are those of fixed lengths.
    let [isl, osl] = [Col::IslMean, Col::OslMean].map(|col| record.number(col).filter(|mean| mean.fract() == 0.0));
    if isl.is_some() && osl.is_some() {
        record.set_checked(Col::Isl, isl);
        record.set_checked(Col::Osl, osl);
    }
    if report.get("acceptance_rate_speculative").number() > Some(1.0) {
        record.set_text(Col::SpecDecoding, "on");
    }
}
