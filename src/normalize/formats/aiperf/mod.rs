//! AIPerf and GenAI-Perf: the summary as JSON or CSV, and AIPerf's per-request lines.

mod lines;
mod phases;
mod settings;
mod telemetry;

pub use lines::{REQUESTS, Signs, describe_requests, requests};

use super::{Format, corrections, split_path, vllm};
use crate::normalize::convert::{Kind, Reader, Record};
use crate::normalize::syntax::Value;
use crate::normalize::values::time_unit;
use crate::schema::{Col, Latency};
use crate::text::words;

pub const FORMAT: Format =
    Format { beside: phases::beside, ..Format::new("aiperf", |root| is_summary(root) && is_aiperf(root), read) };
pub const GENAI_PERF: Format = Format::new("genai-perf", is_summary, read);

const NEWEST_SCHEMA: &str = "1.4";
/// `inter_token_latency` is one value for each request, which is TPOT.
const LATENCIES: [(Latency, &[&str]); 4] = [
    (Latency::Ttft, &["time_to_first_token", "ttft"]),
    (Latency::Tpot, &["inter_token_latency"]),
    (Latency::Itl, &["inter_chunk_latency"]),
    (Latency::E2e, &["request_latency"]),
];
/// By JSON key, then by CSV row. `total_output_tokens` leaves out reasoning tokens, so it is not here.
const FIGURES: [(Col, &[&str]); 10] = [
    (Col::RequestsCompleted, &["request_count"]),
    (Col::RequestsFailed, &["error_request_count"]),
    (Col::RequestRps, &["request_throughput"]),
    (Col::OutputTps, &["output_token_throughput"]),
    (Col::TotalTps, &["total_token_throughput"]),
    (Col::IslMean, &["input_sequence_length"]),
    (Col::OslMean, &["output_sequence_length"]),
    (Col::InputTokens, &["total_isl", "total_input_sequence_length"]),
    (Col::OutputTokens, &["total_osl", "total_output_sequence_length"]),
    (Col::CacheHitPct, &["overall_usage_prompt_cache_read_pct"]),
];
/// It is there only if the server told of its drafts.
const ACCEPTANCE: [&str; 2] = ["spec_decode_acceptance_length", "acceptance_length"];
/// These hold addresses, commands and the server's errors, or are not of the measured window.
const NOT_KEPT: [&str; 7] = [
    "input_config",
    "run_info/cli_command",
    "run_info/variation_label",
    "run_info/variation_values",
    "telemetry_data",
    "error_summary",
    "warmup_metrics",
];

/// A metric by its JSON key, or by its CSV row with the unit in brackets.
fn metric<'a>(root: Value<'a>, names: &[&str]) -> Value<'a> {
    let metrics = if root.get("records").is_object() { root.get("records") } else { root };
    let is_named = |field: &Value| match field.key().split_once('(') {
        Some((name, _)) => names.contains(&&*words(name).join("_")),
        None => names.contains(&field.folded_key()),
    };
    // In the CSV, a figure of the whole run stands by itself.
    let is_metric = |field: &Value| field.is_object() || metrics.place().is_some() && !field.is_missing();
    metrics.fields().filter(is_metric).find(is_named).unwrap_or(root.absent())
}

fn scale(metric: Value) -> Option<f64> {
    time_unit(metric.get("unit").text()).or_else(|| time_unit(metric.key().split_once('(')?.1.trim_end_matches(')')))
}

fn scalar(metric: Value) -> Value {
    if metric.is_object() { metric.any(&["avg", "value"]) } else { metric }
}

fn is_summary(root: Value) -> bool {
    let latency = metric(root, &["request_latency"]);
    root.is_object()
        && (latency.has("avg") && scale(latency).is_some() && !metric(root, &["request_throughput"]).is_missing()
            || metric(root, &["error_request_count"]).is_object()
                && (root.has("input_config") || root.has("was_cancelled")))
}

fn is_aiperf(root: Value) -> bool {
    root.has("was_cancelled") || !metric(root, &["benchmark_duration"]).is_missing()
}

fn read(reader: &mut Reader, root: Value, mut record: Record) {
    let config = root.get("input_config");
    let manifest = reader.document_beside(|path| path.ends_with(phases::MANIFEST) && !config.has("phases"));
    let listed = manifest.as_ref().map_or(config, |manifest| manifest.root()).get("phases");
    let phase = match phases::own(reader.artifact, listed) {
        Ok(phase) => phase,
        Err(why) => return reader.not_a_result(&record, why),
    };
    reader.track();
    reader.check_schema(&record, root.get("schema_version"), NEWEST_SCHEMA);
    phases::join_run(reader, phase, listed, &mut record);
    settings::read(reader, root, phase, &mut record);
    figures(reader, root, &mut record);
    window(reader, root, &mut record);

    if [root, phase].iter().any(|part| part.get("was_cancelled").flag() == Some(true)) {
        corrections::mark_incomplete(reader, &mut record, "the run was cancelled");
    } else if root.get("is_complete").flag() == Some(false) {
        corrections::mark_incomplete(reader, &mut record, "AIPerf did not get the records of all its requests");
    }
    vllm::note_speculation(&mut record, scalar(metric(root, &ACCEPTANCE)));
    let of_phase = reader.document_beside(|path| path.ends_with(phases::TELEMETRY));
    let watched = of_phase.as_ref().map_or(root.get("telemetry_data"), |document| document.root().get("data"));
    telemetry::read(reader, watched, &mut record);

    reader.keep_rest(&mut record, root, &NOT_KEPT);
    record.kind = Kind::Round;
    twin(reader, &mut record);
    reader.emit_run(record);
}

fn figures(reader: &mut Reader, root: Value, record: &mut Record) {
    // Without streaming, GenAI-Perf copies the whole latency into TTFT.
    let mean = |names| scalar(metric(root, names)).number();
    let streams = root.get("input_config").any(&["endpoint/streaming", "streaming"]).flag() != Some(false)
        && mean(LATENCIES[0].1) != mean(LATENCIES[3].1);
    if !streams && mean(LATENCIES[0].1).is_some() {
        reader.warn_not_streamed(record);
    }
    for (latency, names) in LATENCIES.into_iter().filter(|(latency, _)| streams || *latency == Latency::E2e) {
        let block = metric(root, names);
        reader.take_statistics(record, latency, block, scale(block));
    }
    for (col, names) in FIGURES {
        reader.take(record, col, scalar(metric(root, names)));
    }
    if !record.has(Col::CacheHitPct) {
        reader.take(record, Col::CacheHitPct, scalar(metric(root, &["theoretical_prefix_cache_hit"])));
    }
    let duration = metric(root, &["benchmark_duration"]);
    reader.take_scaled(
        record,
        Col::DurationS,
        scalar(duration),
        Some(scale(duration).map_or(1.0, |milliseconds| milliseconds / 1e3)),
    );
    if is_aiperf(root) {
        // It leaves out a count of zero.
        let [completed, failed] =
            [Col::RequestsCompleted, Col::RequestsFailed].map(|col| record.number(col).unwrap_or(0.0));
        record.set(Col::RequestsCompleted, completed);
        record.set(Col::RequestsFailed, failed);
        record.set(Col::RequestsTotal, completed + failed);
    }
    corrections::forget_uncounted_prompts(reader, record);
}

/// `start_time` and `end_time` are on the client's clock and have no zone, so the first request's stamp comes first.
fn window(reader: &mut Reader, root: Value, record: &mut Record) {
    let stamp = scalar(metric(root, &["min_request_timestamp", "minimum_request_timestamp"]));
    let start = if stamp.is_missing() { root.get("start_time") } else { stamp };
    reader.take(record, Col::Date, start);
    reader.take(record, Col::StartedAt, start);
    if stamp.is_missing() {
        reader.take(record, Col::EndedAt, root.get("end_time"));
    }
}

/// The JSON, the CSV and the per-request lines of one run differ only in the ends of their names.
fn twin(reader: &Reader, record: &mut Record) {
    let (folder, name) = split_path(reader.artifact);
    let stem = name.rsplit_once(".json").or(name.rsplit_once(".csv")).map_or(name, |(stem, _)| stem);
    if record.location().is_empty() {
        record.set_text(
            Col::Twin,
            format!("{folder}{}", stem.trim_end_matches("_aiperf").trim_end_matches("_genai_perf")),
        );
    }
}
