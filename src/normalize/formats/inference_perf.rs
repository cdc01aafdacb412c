//! inference-perf's lifecycle reports, one for each load stage, and its list of requests. Times are in seconds.

use super::{Format, corrections, split_path};
use crate::normalize::convert::{Kind, Reader, Record, Request};
use crate::normalize::syntax::{Document, Value};
use crate::schema::{Col, Latency};

pub const FORMAT: Format = Format { beside, ..Format::new("inference-perf", recognises, read) };
pub const REQUESTS: Format = Format::new("inference-perf-requests", is_request_list, read_requests);

pub(super) const LATENCIES: [(Latency, &str); 4] = [
    (Latency::Ttft, "time_to_first_token"),
    (Latency::Tpot, "time_per_output_token"),
    (Latency::Itl, "inter_token_latency"),
    (Latency::E2e, "request_latency"),
];
pub(super) const THROUGHPUTS: [(Col, &str); 4] = [
    (Col::RequestRps, "requests_per_sec"),
    (Col::InputTps, "input_tokens_per_sec"),
    (Col::OutputTps, "output_tokens_per_sec"),
    (Col::TotalTps, "total_tokens_per_sec"),
];
const REPORT: &str = "_lifecycle_metrics";
const CONFIG: &str = "config.yaml";
/// It alone says when a stage ran.
const PARTIAL: &str = "inference-perf.partial.stage_";

fn recognises(report: Value) -> bool {
    report.has("load_summary") && report.has("successes")
}

fn beside(path: &str) -> Vec<String> {
    let (folder, name) = split_path(path);
    // Few names have it, and `contains` tells that sooner.
    let Some((stem, ending)) = name.contains(REPORT).then(|| name.split_once(REPORT)).flatten() else {
        return Vec::new();
    };
    let (prefix, mut paths) = match (stem.rsplit_once("stage_"), pool_prefix(stem)) {
        (_, Some(prefix)) => {
            (prefix, Vec::from_iter((0..8).map(|stage| format!("{folder}{prefix}stage_{stage}{REPORT}{ending}"))))
        }
        (Some((prefix, stage)), None) => (prefix, vec![format!("{folder}{prefix}{PARTIAL}{stage}.yaml")]),
        (None, None) => ("", Vec::new()),
    };
    paths.extend([format!("{folder}{prefix}{CONFIG}"), format!("{folder}{CONFIG}")]);
    paths.dedup();
    paths
}

/// What the user put before the name of a report on all stages.
fn pool_prefix(stem: &str) -> Option<&str> {
    stem.strip_suffix("summary").or(stem.strip_suffix("per_request"))
}

/// The file's name up to the words that all reports have.
fn stem(path: &str) -> &str {
    split_path(path).1.split_once(REPORT).unwrap_or_default().0
}

fn is_report(path: &str) -> bool {
    split_path(path).1.contains(REPORT)
}

fn config(reader: &Reader) -> Document {
    reader.document_beside(|path| path.ends_with(CONFIG)).unwrap_or_default()
}

fn has_several_stages(config: Value) -> bool {
    config.at("load/stages").children().nth(1).is_some()
}

fn read(reader: &mut Reader, report: Value, mut record: Record) {
    let (load, successes) = (report.get("load_summary"), report.get("successes"));
    if !successes.has("latency") && load.children().next().is_none() {
        return reader
            .not_a_result(&record, "these are the server's own figures for a run that its lifecycle report describes");
    }
    if reader.beside(is_report).is_some() || split_path(reader.artifact).1.contains("adapter_") {
        return reader.not_a_result(&record, "this report counts requests that the stage reports beside it count too");
    }
    let config = config(reader);
    if !load.has("requested_rate") && has_several_stages(config.root()) {
        return reader.not_a_result(&record, "this report pools several stages, which need reports of their own");
    }
    reader.track();
    settings(reader, config.root(), &mut record);
    // With a concurrency, the rate only says that all requests were queued at once.
    reader.take(&mut record, Col::Concurrency, load.get("concurrency"));
    if !record.has(Col::Concurrency) {
        reader.take(&mut record, Col::RequestRate, load.get("requested_rate"));
    }
    if let Some(partial) = reader.document_beside(|path| path.contains(PARTIAL)) {
        // A stage starts with a pause, so its window is counted back from its end.
        reader.name(&mut record, Col::Date, partial.root().at("run/time/start").text());
        reader.name(&mut record, Col::EndedAt, partial.root().at("run/time/end").text());
    }

    let figures = [
        (Col::RequestsCompleted, "successes/count"),
        (Col::RequestsFailed, "failures/count"),
        (Col::DurationS, "benchmark_time_seconds"),
        (Col::IslMean, "successes/prompt_tokens/mean"),
        (Col::IslMean, "successes/prompt_len/mean"),
    ];
    reader.take_all(&mut record, report, &figures);
    reader.take_all(&mut record, successes.get("throughput"), &THROUGHPUTS);
    output_length(reader, successes, &mut record);
    let [cached, uncached] = ["cached", "uncached"].map(|kind| successes.get("prompt_tokens").get(kind).number());
    record.set_checked(Col::CacheHitPct, cached.zip(uncached).map(|(cached, rest)| 100.0 * cached / (cached + rest)));
    corrections::forget_uncounted_prompts(reader, &mut record);
    for (latency, name) in LATENCIES {
        reader.take_statistics(&mut record, latency, successes.get("latency").get(name), Some(1e3));
    }
    // Releases that state their duration have the right TPOT, and send a known number of requests.
    if !report.has("benchmark_time_seconds") {
        mend_halved_tpot(reader, &mut record);
    } else if let Some((sent, planned)) = load.get("count").number().zip(planned(reader.artifact, config.root(), load))
        && sent < (0.9 * planned).floor()
    {
        corrections::mark_incomplete(
            reader,
            &mut record,
            &format!("only {sent} of {planned:.0} requests came to an end"),
        );
    }
    reader.keep_rest(&mut record, report, &["failures/by_label"]);
    twin(reader, &mut record);
    record.kind = Kind::Round;
    reader.emit_run(record);
}

fn settings(reader: &mut Reader, config: Value, record: &mut Record) {
    if !config.at("server/model_name").is_missing() {
        reader.name(record, Col::Model, config.at("server/model_name").text());
    }
    // For other data, the distributions only choose among the prompts.
    let data = config.get("data");
    if ["random", "synthetic"].contains(&data.get("type").text()) && data.get("trace").is_missing() {
        for (col, name) in [(Col::Isl, "input_distribution"), (Col::Osl, "output_distribution")] {
            let [least, mean, most] = ["min", "mean", "max"].map(|key| data.get(name).get(key).number());
            // Lengths are clipped, so a mean beyond a bound is not what was sent.
            let is_inside = |mean: &f64| (least.unwrap_or(0.0)..=most.unwrap_or(f64::MAX)).contains(mean);
            record.set_checked(col, mean.filter(is_inside).map(f64::round));
        }
    }
}

/// How many requests the settings give the stage. A concurrent stage has that number as its rate.
fn planned(path: &str, config: Value, load: Value) -> Option<f64> {
    let stage = config.at("load/stages").children().nth(stem(path).rsplit_once("stage_")?.1.parse().ok()?)?;
    let rate = stage.any(&["num_requests", "rate"]).number()?;
    let is_this_stage = load.get("requested_rate").number() == Some(rate) && config.at("data/trace").is_missing();
    let seconds = if stage.get("num_requests").is_missing() { stage.get("duration").number()? } else { 1.0 };
    is_this_stage.then_some(rate * seconds)
}

/// The report has the client's count and the server's. The rates and the TPOT rest on one of them.
fn output_length(reader: &mut Reader, successes: Value, record: &mut Record) {
    let (by_client, by_server) = (successes.at("output_len/mean"), successes.at("output_tokens/mean"));
    let Some((client, server)) = by_client.number().zip(by_server.number()) else {
        return reader.take(record, Col::OslMean, successes.any(&["output_len/mean", "output_tokens/mean"]));
    };
    let counted = record.number(Col::OutputTps).zip(record.number(Col::RequestRps)).map(|(tokens, rps)| tokens / rps);
    let is_servers = counted.is_some_and(|counted| (server - counted).abs() < (client - counted).abs());
    reader.take(record, Col::OslMean, if is_servers { by_server } else { by_client });
    if !is_servers && (client - server).abs() > 0.05 * server {
        reader.warn("token_counts_differ", "output_len", record, || {
            format!(
                "the throughput and the TPOT rest on the client's {client:.1} tokens a reply, and the server counted \
                 {server:.1}. Run it with use_server_output_tokens"
            )
        });
    }
}

/// Early releases timed the blank line after each event as a token, which halves TPOT and ITL.
pub(super) fn mend_halved_tpot(reader: &mut Reader, record: &mut Record) {
    let [stated, e2e, ttft, tokens] =
        [Col::TpotMean, Col::E2eMean, Col::TtftMean, Col::OslMean].map(|col| record.number(col));
    let implied = || Some((e2e? - ttft?) / (tokens? - 1.0));
    if let Some((stated, implied)) =
        stated.zip(implied()).filter(|(stated, implied)| (1.7..2.4).contains(&(implied / stated)))
    {
        record.clear([Latency::Tpot, Latency::Itl].map(Latency::columns).as_flattened());
        record.set(Col::TpotMean, implied);
        reader.warn("halved_tpot", "time_per_output_token", record, || {
            format!(
                "the stated mean TPOT of {stated:.3} ms is half of the {implied:.3} ms that the latencies imply, \
                 a fault of inference-perf up to 0.2. The implied mean is used, and TPOT percentiles and ITL are \
                 left empty"
            )
        });
    }
}

/// llm-d names its reports after the file that it made them from.
pub(super) fn twin(reader: &Reader, record: &mut Record) {
    let (folder, name) = split_path(reader.artifact);
    let name = name
        .split_once(",_")
        .filter(|(prefix, _)| prefix.starts_with("benchmark_report"))
        .map_or(name, |(_, name)| name);
    if let Some((stem, _)) = name.split_once(REPORT).filter(|_| record.location().is_empty()) {
        record.set_text(Col::Twin, format!("{folder}{stem}"));
    }
}

/// The text of the requests, and `info` too, can be left out of the list.
fn is_request_list(list: Value) -> bool {
    let first = list.first();
    first.has("start_time")
        && first.has("end_time")
        && (first.has("info") && first.has("request")
            || first.get("info").has("request_metrics")
            || first.has("computed_metrics"))
}

fn read_requests(reader: &mut Reader, list: Value, mut record: Record) {
    let (config, requests) = (config(reader), Vec::from_iter(list.children().map(request)));
    settings(reader, config.root(), &mut record);
    let stage = reader.document_beside(is_report);
    let sent = stage.as_ref().map(|stage| stage.root().at("load_summary/count").number());
    if sent.map_or(has_several_stages(config.root()), |sent| sent != Some(requests.len() as f64)) {
        corrections::mark_pooled(reader, &mut record);
    } else if let Some(prefix) = pool_prefix(stem(reader.artifact)) {
        let report = if stage.is_some() { "stage_0" } else { "summary" };
        record.set_text(Col::Twin, format!("{}{prefix}{report}", split_path(reader.artifact).0));
    }
    reader.emit_with_requests(record, &requests);
}

fn request(item: Value) -> Request {
    let since_start = |moment: Value| Some((moment.number()? - item.get("start_time").number()?) * 1e3);
    let (reply, computed) =
        (item.any(&["info/response_metrics", "info/response_info", "info"]), item.get("computed_metrics"));
    let input_tokens =
        item.any(&["info/request_metrics/text/input_tokens", "info/input_tokens", "computed_metrics/input_tokens"]);
    let output_tokens = reply.any(&["server_usage/completion_tokens", "output_tokens"]).number();
    Request {
        succeeded: Some(item.get("error").is_missing()),
        input_tokens: input_tokens.number().filter(|count| *count > 0.0),
        output_tokens: output_tokens.or(computed.get("output_tokens").number()),
        cached_tokens: reply.at("server_usage/prompt_tokens_details/cached_tokens").number(),
        ttft_ms: since_start(reply.at("output_token_times/0"))
            .or(computed.get("time_to_first_token").number().map(|seconds| seconds * 1e3)),
        e2e_ms: since_start(item.get("end_time")),
        start_s: item.get("start_time").number(),
    }
}
