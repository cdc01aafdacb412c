//! genai-bench's file for each scenario and concurrency, with the experiment's metadata beside it.

use std::sync::LazyLock;

use regex::Regex;

use super::{Format, corrections, split_path};
use crate::normalize::convert::{Json, Kind, Reader, Record, Request};
use crate::normalize::syntax::{Content, Value};
use crate::schema::{Col, Latency};

pub const FORMAT: Format = Format { beside, ..Format::new("genai-bench", recognises, read) };

const LATENCIES: [(Latency, &str); 3] =
    [(Latency::Ttft, "ttft"), (Latency::Tpot, "tpot"), (Latency::E2e, "e2e_latency")];
const FIGURES: [(Col, &str); 6] = [
    (Col::DurationS, "run_duration"),
    (Col::RequestsCompleted, "num_completed_requests"),
    (Col::RequestsFailed, "num_error_requests"),
    (Col::RequestRps, "requests_per_second"),
    (Col::IslMean, "stats/num_input_tokens/mean"),
    (Col::OslMean, "stats/num_output_tokens/mean"),
];
const TOKENS: [(Col, &str); 5] = [
    (Col::InputTokens, "stats/num_input_tokens/sum"),
    (Col::OutputTokens, "stats/num_output_tokens/sum"),
    (Col::InputTps, "mean_input_throughput_tokens_per_s"),
    (Col::OutputTps, "mean_output_throughput_tokens_per_s"),
    (Col::TotalTps, "mean_total_tokens_throughput_tokens_per_s"),
];
const METADATA: [(Col, &str); 5] = [
    (Col::Model, "model"),
    (Col::Framework, "server_engine"),
    (Col::FrameworkVersion, "server_version"),
    (Col::Hardware, "server_gpu_type"),
    (Col::NumGpus, "server_gpu_count"),
];

fn recognises(run: Value) -> bool {
    run.get("aggregated_metrics").has("mean_output_throughput_tokens_per_s")
}

fn beside(path: &str) -> Vec<String> {
    let (folder, name) = split_path(path);
    let is_run = name.contains("_num_concurrency_") || name.starts_with("debug_for_run_");
    Vec::from_iter(is_run.then(|| format!("{folder}experiment_metadata.json")))
}

fn read(reader: &mut Reader, run: Value, mut record: Record) {
    let metrics = run.get("aggregated_metrics");
    let output_tokens = metrics.at("stats/num_output_tokens/sum").number();
    if output_tokens == Some(0.0) && metrics.at("stats/tpot/max").number() == Some(0.0) {
        return reader.not_a_result(&record, "embeddings, images and speech generate no tokens");
    }
    reader.track();
    workload(reader, metrics.get("scenario"), &mut record);
    if let Some(metadata) = reader.document_beside(|path| path.ends_with("experiment_metadata.json")) {
        describe(reader, metadata.root(), &mut record);
    }
    reader.take(&mut record, Col::Concurrency, metrics.get("num_concurrency"));

    let scale = if run.get("time_unit").text() == "ms" { 1.0 } else { 1e3 };
    let listed = run.get("individual_request_metrics").children();
    let requests: Vec<Request> = listed.map(|item| request(item, scale)).collect();
    if metrics.get("run_duration").number() == Some(0.0) {
        corrections::mark_incomplete(reader, &mut record, "genai-bench gave up on the run");
        record.set(Col::RequestsFailed, requests.iter().filter(|own| own.succeeded == Some(false)).count() as f64);
    } else {
        reader.take_all(&mut record, metrics, &FIGURES);
        for (latency, name) in LATENCIES {
            reader.take_statistics(&mut record, latency, metrics.get("stats").get(name), Some(scale));
        }
        let served: f64 = requests.iter().filter_map(|request| request.output_tokens).sum();
        if output_tokens.is_some_and(|counted| counted < served) {
            reader.note("recomputed", "mean_output_throughput_tokens_per_s", &record, || {
                "the stated throughputs leave out the tokens of the warm-up and cool-down, but not their time, so they \
                 are recomputed from the requests"
                    .to_owned()
            });
        } else {
            reader.take_all(&mut record, metrics, &TOKENS);
        }
    }
    reader.keep_rest(&mut record, metrics, &[]);
    reader.keep_rest(&mut record, run, &["aggregated_metrics", "individual_request_metrics", "time_unit"]);
    record.kind = Kind::Round;
    reader.emit_with_requests(record, &requests);
}

fn request(item: Value, scale: f64) -> Request {
    if !item.get("error_code").is_missing() {
        return Request { succeeded: Some(false), ..Request::default() };
    }
    let [input_tokens, output_tokens] = ["num_input_tokens", "num_output_tokens"].map(|name| item.get(name).number());
    let [ttft_ms, e2e_ms] = ["ttft", "e2e_latency"].map(|name| Some(item.get(name).number()? * scale));
    Request { succeeded: Some(true), input_tokens, output_tokens, ttft_ms, e2e_ms, ..Request::default() }
}

/// Only `D(input,output)` has fixed lengths. A distribution such as `N(480,240)/(300,150)` keeps its name.
fn workload(reader: &mut Reader, scenario: Value, record: &mut Record) {
    static FIXED: LazyLock<Regex> = LazyLock::new(|| crate::text::regex(r"^D\(([0-9]+), ?([0-9]+)\)$"));
    reader.name(record, Col::Scenario, &FIXED.replace(scenario.text(), "${1}/${2}"));
    reader.fate(scenario, || Col::Workload.name().to_owned());
}

fn describe(reader: &mut Reader, metadata: Value, record: &mut Record) {
    for (col, name) in METADATA.into_iter().filter(|(_, name)| !metadata.get(name).is_missing()) {
        reader.name(record, col, &metadata.get(name).content().shown());
    }
    if record.text(Col::Scenario) == Some("dataset") {
        reader.name(record, Col::Scenario, split_path(metadata.get("dataset_path").text()).1);
    }
    for (label, name) in [("backend", "api_backend"), ("task", "task")] {
        if !["", "text-to-text"].contains(&metadata.get(name).text()) {
            record.label(label, metadata.get(name).text());
        }
    }
    // Its texts may be prompts.
    for parameter in metadata.get("additional_request_params").fields() {
        let value = match parameter.content() {
            Content::Number(number) if number.is_finite() => Json::number(number),
            Content::Bool(flag) => Json::Flag(flag),
            _ => continue,
        };
        record.labels.push((parameter.folded_key().into(), value));
    }
}
