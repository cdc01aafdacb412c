//! GuideLLM's `benchmarks.json` or YAML, from release 0.2 on.

use std::sync::LazyLock;

use regex::Regex;

use super::{Format, corrections, guidellm_console};
use crate::normalize::bind::{Dialect, Unknown};
use crate::normalize::convert::{Kind, NOT_STORED, Reader, Record, Request};
use crate::normalize::syntax::Value;
use crate::schema::{Col, Latency};
use crate::statistics::percentiles;

pub const FORMAT: Format = Format::new("guidellm", recognises, read);

const NEWEST_SCHEMA: &str = "2";
const USERS_LABELS: Dialect =
    Dialect { name: FORMAT.name, rename: |_| None, latency_scale: None, unknown: Unknown::Label };
/// Its `time_per_output_token_ms` is not TPOT; its `inter_token_latency_ms` is.
const LATENCIES: [(Latency, &str, f64); 3] = [
    (Latency::Ttft, "time_to_first_token_ms", 1.0),
    (Latency::Tpot, "inter_token_latency_ms", 1.0),
    (Latency::E2e, "request_latency", 1e3),
];
const FIGURES: [(Col, &str); 3] = [
    (Col::RequestRps, "requests_per_second/successful/mean"),
    (Col::IslMean, "prompt_token_count/successful/mean"),
    (Col::OslMean, "output_token_count/successful/mean"),
];
const TOKEN_SUMS: [(Col, &str); 2] = [
    (Col::InputTokens, "prompt_token_count/successful/total_sum"),
    (Col::OutputTokens, "output_token_count/successful/total_sum"),
];
/// Addresses, prompts and replies, the scheduler's state, and thousands of figures by medium that are mostly 0.
const NOT_KEPT: [&str; 11] = [
    "config",
    "args",
    "worker",
    "request_loader",
    "requests",
    "scheduler_state",
    "metrics/text",
    "metrics/image",
    "metrics/video",
    "metrics/audio",
    "metrics/tool_call",
];

fn recognises(root: Value) -> bool {
    root.at("benchmarks/0/metrics/time_to_first_token_ms").has("successful")
}

fn read(reader: &mut Reader, root: Value, mut top: Record) {
    reader.track();
    reader.check_schema(&top, root.at("metadata/version"), NEWEST_SCHEMA);
    let labels = root.at("config/metadata/labels");
    if labels.fields().next().is_some() {
        reader.absorb(&mut top, labels, &USERS_LABELS);
    }
    for (index, benchmark) in root.get("benchmarks").children().enumerate() {
        let mut record = top.inside(format_args!("benchmarks[{index}]"));
        record.kind = Kind::Round;
        reader.take(&mut record, Col::Model, root.at("args/model"));
        reader.take(&mut record, Col::Model, benchmark.any(&["config/backend/model", "worker/backend_model"]));
        let data = [benchmark.at("request_loader/data"), root.any(&["args/data/0", "config/spec/data/0", "args/data"])];
        data.into_iter()
            .find(|data| !data.is_missing())
            .into_iter()
            .for_each(|data| workload(reader, data, &mut record));
        load(reader, benchmark.any(&["config/strategy", "args/strategy"]), &mut record);
        let window = [
            (Col::Date, "start_time"),
            (Col::StartedAt, "start_time"),
            (Col::EndedAt, "end_time"),
            (Col::DurationS, "duration"),
        ];
        reader.take_all(&mut record, benchmark, &window);

        let metrics = benchmark.get("metrics");
        reader.take_all(&mut record, metrics, &FIGURES);
        for (latency, name, scale) in LATENCIES {
            reader.take_statistics(&mut record, latency, metrics.get(name).get("successful"), Some(scale));
        }
        // Requests that the time limit cut off have not failed, and are in neither count.
        let totals = benchmark.any(&["metrics/request_totals", "request_totals"]);
        reader.take_all(
            &mut record,
            totals,
            &[(Col::RequestsCompleted, "successful"), (Col::RequestsFailed, "errored")],
        );
        throughput(reader, benchmark, totals.get("incomplete").number() > Some(0.0), &mut record);
        corrections::forget_uncounted_prompts(reader, &mut record);
        unweighted_tpot(reader, benchmark, &mut record);
        let ttft_median = metrics.at("time_to_first_token_ms/successful/median").number();
        guidellm_console::twin(&mut record, benchmark.get("start_time").number(), ttft_median);
        let mut stops = benchmark.at("scheduler_state/end_processing_constraints").fields();
        if stops.any(|stop| stop.get("request_processing").text() == "stop_all") {
            corrections::mark_incomplete(reader, &mut record, "GuideLLM stopped the run for errors or saturation");
        }

        let others = metrics.fields().flat_map(|metric| ["errored", "incomplete", "total"].map(|of| metric.get(of)));
        for block in others.filter(|block| block.is_object()) {
            reader.fate(block, || format!("{NOT_STORED}: not of the successful requests"));
        }
        reader.keep_rest(&mut record, benchmark, &NOT_KEPT);
        let lists = [("successful", Some(true)), ("errored", Some(false)), ("incomplete", None)];
        let requests = lists.iter().flat_map(|&(list, succeeded)| {
            measured(benchmark, list).into_iter().map(move |item| request(item, succeeded))
        });
        reader.emit_with_requests(record, &requests.collect::<Vec<_>>());
    }
}

/// The tokens of requests that the time limit cut off were served too. Those of failed requests do not count.
fn throughput(reader: &mut Reader, benchmark: Value, is_cut_off: bool, record: &mut Record) {
    let metrics = benchmark.get("metrics");
    // The older layout may count each prompt twice, so there the total comes from the token sums.
    let is_old = !benchmark.has("config");
    let rates = [(Col::OutputTps, "output_tokens_per_second"), (Col::TotalTps, "tokens_per_second")];
    for (col, name) in rates.into_iter().filter(|(col, _)| !is_old || *col == Col::OutputTps) {
        let mean = |of: &str| metrics.get(name).get(of).get("mean");
        reader.take(record, col, mean("successful"));
        let served = mean("total").number().map(|total| total - mean("errored").number().unwrap_or(0.0));
        if is_cut_off && served > record.number(col) {
            record.set_checked(col, served);
        }
    }
    let is_trimmed = ["warmup_duration", "cooldown_duration"].iter().any(|end| benchmark.get(end).number() > Some(0.0));
    // The sums are of whole requests, so they fit the window only if none reaches over its ends.
    if !is_cut_off && !is_trimmed {
        reader.take_all(record, metrics, &TOKEN_SUMS);
    } else if is_old {
        let total = |path: &str| metrics.at(path).number();
        let tokens = || {
            let prompts = total("prompt_token_count/total/mean")? * total("time_to_first_token_ms/total/count")?;
            Some(prompts + total("output_token_count/total/total_sum")?)
        };
        let rate = tokens().zip(record.number(Col::DurationS)).map(|(tokens, seconds)| tokens / seconds);
        record.set_checked(Col::TotalTps, rate);
    }
}

/// It weights each request's TPOT by its tokens, where other harnesses count each request once.
fn unweighted_tpot(reader: &mut Reader, benchmark: Value, record: &mut Record) {
    let listed = measured(benchmark, "successful");
    let length = |item: &Value| item.get("output_tokens").number();
    let lengths_differ = listed.iter().any(|item| length(item) != length(&listed[0]))
        || benchmark.at("metrics/output_token_count/successful/std_dev").number() > Some(0.5);
    if !lengths_differ || !record.has(Col::TpotMean) {
        return;
    }
    let mut tpots: Vec<f64> = listed.iter().filter_map(|item| item.get("inter_token_latency_ms").number()).collect();
    if tpots.is_empty() || record.number(Col::RequestsCompleted) != Some(listed.len() as f64) {
        return reader.note("weighted_tpot", "inter_token_latency_ms", record, || {
            "not every request is listed, so long replies weigh more in the TPOT. Do not sample the requests".to_owned()
        });
    }
    let mean = tpots.iter().sum::<f64>() / tpots.len() as f64;
    for (col, figure) in
        Latency::Tpot.columns().into_iter().zip([Some(mean)].into_iter().chain(percentiles(&mut tpots)))
    {
        record.set_checked(col, figure);
    }
}

/// The requests of a list that reach into the measured window. The lists hold the warm-up and the cool-down too.
fn measured<'a>(benchmark: Value<'a>, list: &str) -> Vec<Value<'a>> {
    let is_before = |one: Value, other: Value| one.number().zip(other.number()).is_some_and(|(one, other)| one < other);
    let (start, end) = (benchmark.get("start_time"), benchmark.get("end_time"));
    let mut items: Vec<Value> = benchmark.get("requests").get(list).children().collect();
    items.retain(|item| {
        !is_before(item.get("request_end_time"), start) && !is_before(end, item.get("request_start_time"))
    });
    items
}

fn request(item: Value, succeeded: Option<bool>) -> Request {
    let [input_tokens, output_tokens, cached_tokens, ttft_ms, seconds] =
        ["prompt_tokens", "output_tokens", "cached_tokens", "time_to_first_token_ms", "request_latency"]
            .map(|name| item.get(name).number());
    let (e2e_ms, start_s) =
        (seconds.map(|seconds| seconds * 1e3), item.any(&["request_start_time", "start_time"]).number());
    Request { succeeded, input_tokens, output_tokens, ttft_ms, e2e_ms, start_s, cached_tokens }
}

fn load(reader: &mut Reader, strategy: Value, record: &mut Record) {
    match strategy.get("type").text() {
        "synchronous" => record.set(Col::Concurrency, 1.0),
        "concurrent" => reader.take(record, Col::Concurrency, strategy.get("streams")),
        "throughput" => reader.take(record, Col::Concurrency, strategy.get("max_concurrency")),
        "constant" | "poisson" => reader.take(record, Col::RequestRate, strategy.get("rate")),
        _ => {}
    }
    if strategy.get("type").text() == "poisson" {
        reader.take_label(record, "arrivals", strategy.get("type"));
    }
}

/// The lengths are an object, or text in one of several syntaxes. Other text names a data set.
fn workload(reader: &mut Reader, data: Value, record: &mut Record) {
    static LENGTH: LazyLock<Regex> =
        LazyLock::new(|| crate::text::regex(r#"(?:^|[^_a-z])(prompt|output|prefix)_tokens["']? *[=:] *([0-9]+)"#));
    reader.take_all(record, data, &[(Col::Isl, "prompt_tokens"), (Col::Osl, "output_tokens")]);
    let mut prefix = mean_prefix(data.get("prefix_buckets"));
    for found in LENGTH.captures_iter(data.text()) {
        match &found[1] {
            "prompt" => reader.name(record, Col::Isl, &found[2]),
            "output" => reader.name(record, Col::Osl, &found[2]),
            _ => prefix = found[2].parse().unwrap_or(0.0),
        }
    }
    corrections::add_prefix(record, prefix);
    if data.get("turns").number() > Some(1.0) {
        reader.take_label(record, "turns", data.get("turns"));
    }
    let name = if data.is_object() { data.any(&["source", "path"]) } else { data };
    if !record.has(Col::Isl) && !name.text().is_empty() && !name.text().contains(char::is_whitespace) {
        reader.take(record, Col::Dataset, name);
    }
}

fn mean_prefix(buckets: Value) -> f64 {
    let weight = |bucket: Value| bucket.get("bucket_weight").number().unwrap_or(1.0);
    let tokens = buckets.children().filter_map(|bucket| Some(bucket.get("prefix_tokens").number()? * weight(bucket)));
    tokens.sum::<f64>() / buckets.children().map(weight).sum::<f64>().max(1.0)
}
