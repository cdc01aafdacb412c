//! EvalScope's `benchmark_summary.json`, with the arguments and percentiles beside it. Names run from new to old.

use std::ops::Range;

use super::{Format, split_path};
use crate::normalize::bind::HOME_MADE;
use crate::normalize::convert::{EMPTY, Json, Kind, Reader, Record};
use crate::normalize::syntax::Value;
use crate::schema::{Col, Latency};

pub const FORMAT: Format = Format { beside, ..Format::new("evalscope", recognises, read) };
pub const DETAILS: Format = Format::new("evalscope-details", is_detail, leave_out);

const ARGUMENTS: &str = "benchmark_args.json";
const PERCENTILES: &str = "benchmark_percentile.json";
const COUNTS: [(Col, &[&str]); 5] = [
    (Col::Concurrency, &["concurrency", "number_of_concurrency"]),
    (Col::RequestRate, &["request_rate_req_s"]),
    (Col::RequestsTotal, &["total_requests"]),
    (Col::RequestsCompleted, &["success_requests", "succeed_requests"]),
    (Col::RequestsFailed, &["failed_requests"]),
];
const FIGURES: [(Col, &[&str], f64); 14] = [
    (Col::DurationS, &["test_duration_s", "time_taken_for_tests_s"], 1.0),
    (Col::RequestRps, &["req_throughput_req_s", "request_throughput_req_s", "average_qps"], 1.0),
    (Col::OutputTps, &["output_throughput_tok_s", "output_token_throughput_tok_s", "throughput_average_tokens_s"], 1.0),
    (Col::TotalTps, &["total_throughput_tok_s", "total_token_throughput_tok_s"], 1.0),
    (Col::IslMean, &["avg_input_tokens", "average_input_tokens_per_request"], 1.0),
    (Col::OslMean, &["avg_output_tokens", "average_output_tokens_per_request"], 1.0),
    (Col::CacheHitPct, &["kv_cache_hit_rate", "cache_hit_rate"], 1.0),
    (Col::TtftMean, &["avg_ttft_ms", "ttft_ms"], 1.0),
    (Col::TpotMean, &["avg_tpot_ms", "tpot_ms"], 1.0),
    (Col::ItlMean, &["avg_itl_ms", "itl_ms"], 1.0),
    (Col::TtftMean, &["average_time_to_first_token_s"], 1e3),
    (Col::TpotMean, &["average_time_per_output_token_s"], 1e3),
    (Col::ItlMean, &["average_inter_token_latency_s", "average_package_latency_s"], 1e3),
    (Col::E2eMean, &["avg_latency_s", "average_latency_s"], 1e3),
];
/// Tokens in a chunk. A busy server joins a few chunks, and one that streams at intervals joins many.
const SPECULATIVE: Range<f64> = 1.5..8.0;

fn is_summary(summary: Value) -> bool {
    summary.has("success_requests") && summary.has("req_throughput_req_s")
        || summary.has("succeed_requests") && summary.has("number_of_concurrency")
}

/// Its tuner, and its function in Python, put a summary under `metrics`.
fn recognises(result: Value) -> bool {
    is_summary(result) || result.has("percentiles") && is_summary(result.get("metrics"))
}

fn beside(path: &str) -> Vec<String> {
    match split_path(path) {
        (folder, "benchmark_summary.json") => [ARGUMENTS, PERCENTILES].map(|name| format!("{folder}{name}")).into(),
        _ => Vec::new(),
    }
}

fn is_detail(value: Value) -> bool {
    let row = value.first();
    row.get("latency_s").key() == "Latency (s)"
        && row.has("input_tokens")
        && (row.has("percentiles") || row.has("percentile"))
        || row.has("speed_tokens_s") && row.has("gpu_memory_gb")
        || (value.has("warmup_frac") || value.has("n_traces")) && value.has("rows")
        || value.has("raw_artifact_dir") && value.has("aiperf_version")
}

fn leave_out(reader: &mut Reader, _: Value, record: Record) {
    reader.not_a_result(&record, "these are details of a run that EvalScope sums up in another file");
}

fn read(reader: &mut Reader, result: Value, mut record: Record) {
    let summary = if is_summary(result) { result } else { result.get("metrics") };
    if split_path(reader.artifact).1 == "sla_summary.json" {
        return reader.not_a_result(&record, "these are means over the runs in sla_tuning/");
    }
    if summary.any(&["input_throughput_tok_s", "input_token_throughput_tok_s"]).number() > Some(0.0) {
        return reader.not_a_result(&record, "embedding and reranking generate no tokens");
    }
    reader.track();
    for (col, names) in COUNTS {
        reader.take(&mut record, col, summary.any(names));
    }
    for (col, names, scale) in FIGURES {
        match summary.any(names) {
            value if value.number().is_some_and(|number| number <= 0.0) => {
                reader.fate(value, || format!("{EMPTY}: not counted"))
            }
            value => reader.take_scaled(&mut record, col, value, Some(scale)),
        }
    }
    if let Some(rows) = reader.document_beside(|path| path.ends_with(PERCENTILES)) {
        percentiles(rows.root(), &mut record);
    }
    if let Some(arguments) = reader.document_beside(|path| path.ends_with(ARGUMENTS)) {
        describe(reader, arguments.root(), &mut record);
    }
    // Whoever gathers summaries adds the model or the hardware to them.
    reader.absorb_except(&mut record, summary, &HOME_MADE, |reader, field| {
        !reader.meaning(field.key()).col().is_some_and(Col::is_dimension)
    });
    mend_token_latencies(reader, summary, &mut record);
    let per_chunk = summary.any(&["avg_decoded_tok_iter", "decoded_tok_iter"]).number();
    if !record.has(Col::SpecDecoding) && per_chunk.is_some_and(|tokens| SPECULATIVE.contains(&tokens)) {
        record.set_text(Col::SpecDecoding, "on");
    }
    reader.keep_rest(&mut record, summary, &["result_db_path", "input_throughput_tok_s"]);
    record.kind = Kind::Round;
    reader.emit_run(record);
}

fn percentiles(rows: Value, record: &mut Record) {
    for row in rows.children() {
        let rank = row.any(&["percentiles", "percentile"]).text();
        let Some(at) = ["50%", "75%", "90%", "95%", "99%"].iter().position(|known| *known == rank) else { continue };
        for latency in Latency::ALL {
            let name = if matches!(latency, Latency::E2e) { "latency" } else { latency.name() };
            let number = |unit: &str| row.get(&format!("{name}_{unit}")).number();
            record.set_checked(latency.columns()[at + 1], number("ms").or_else(|| Some(number("s")? * 1e3)));
        }
    }
}

fn mend_token_latencies(reader: &mut Reader, summary: Value, record: &mut Record) {
    let [e2e, ttft, tokens] = [Col::E2eMean, Col::TtftMean, Col::OslMean].map(|col| record.number(col));
    let decoding = e2e.zip(ttft).map(|(e2e, ttft)| e2e - ttft).filter(|_| tokens > Some(1.0));
    // Without streaming, it states the whole latency as the TTFT, in another rounding.
    if decoding.is_some_and(|milliseconds| milliseconds < 0.1) {
        record.clear([Latency::Ttft, Latency::Tpot, Latency::Itl].map(Latency::columns).as_flattened());
        reader.warn_not_streamed(record);
    } else if summary.has("average_package_latency_s") {
        record.clear(&Latency::Tpot.columns());
        record.set_checked(Col::TpotMean, decoding.zip(tokens).map(|(decoding, tokens)| decoding / (tokens - 1.0)));
        reader.note("recomputed", "average_time_per_output_token_s", record, || {
            "EvalScope up to 0.16 means other things by TPOT, so its mean is recomputed from the latencies, and its \
             percentiles are left empty"
                .to_owned()
        });
    }
}

fn describe(reader: &mut Reader, arguments: Value, record: &mut Record) {
    let number = |name: &str| arguments.get(name).number();
    reader.name(record, Col::Model, arguments.get("model").text());
    if !record.has(Col::RequestRate) {
        record.set_checked(Col::RequestRate, number("rate"));
    }
    // One prompt for all requests replaces the data set.
    let dataset = if arguments.get("prompt").is_missing() { arguments.get("dataset").text() } else { "one prompt" };
    reader.name(record, Col::Dataset, dataset);
    // Other data sets only filter by these lengths.
    if ["random", "random_vl"].contains(&dataset) && number("min_prompt_length") == number("max_prompt_length") {
        let prefix = number("prefix_length").unwrap_or_default();
        record.set_checked(Col::Isl, number("max_prompt_length").map(|length| prefix + length));
    }
    let longest = number("max_tokens");
    let ignores_end = arguments.at("extra_args/ignore_eos").flag() == Some(true);
    if ignores_end || number("min_tokens") == longest || record.number(Col::OslMean) == longest {
        record.set_checked(Col::Osl, longest);
    } else {
        record.labels.extend(longest.map(|tokens| ("max_tokens".into(), Json::number(tokens))));
    }
    let prefix = number("prefix_length").filter(|tokens| *tokens > 0.0);
    record.labels.extend(prefix.map(|tokens| ("prefix_length".into(), Json::number(tokens))));
    if arguments.get("multi_turn").flag() == Some(true) {
        record.labels.push(("multi_turn".into(), Json::Flag(true)));
    }
    if !arguments.get("api").text().is_empty() {
        record.label("backend", arguments.get("api").text());
    }
}
