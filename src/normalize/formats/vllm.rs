//! `vllm bench serve` and `benchmark_serving.py`: result files, sweep summaries and the console block.

use super::{Format, unlisted};
use crate::normalize::bind::{Dialect, EXTRA, LABEL, SKIP, Unknown};
use crate::normalize::convert::{Kind, Reader, Record, Request};
use crate::normalize::syntax::{Value, console};
use crate::schema::{Col, Latency};
use crate::statistics::percentiles;

pub const FORMAT: Format = Format::new("vllm", recognises, read);

const FILE: Dialect = Dialect { name: "vllm", rename: names, latency_scale: None, unknown: Unknown::Label };
const CONSOLE: Dialect = Dialect { name: "vllm-console", rename: console_names, unknown: Unknown::Extra, ..FILE };
/// One modified client writes seconds, under names without a unit.
const SECONDS: Dialect = Dialect { name: "vllm-seconds", latency_scale: Some(1e3), ..FILE };

fn recognises(result: Value) -> bool {
    let is_file = || {
        result.has("completed")
            && (result.has("model_id") && result.has_any(&["num_prompts", "output_throughput"])
                || result.has("num_prompts") && result.has("total_token_throughput"))
    };
    is_file() && !result.has("total_output_tokens_retokenized")
        || is_console(result) && !super::sglang::recognises(result)
}

pub(super) fn is_console(result: Value) -> bool {
    result.get(console::TITLE).text().starts_with("Serving")
}

pub(super) fn names(name: &str) -> Option<String> {
    let renamed = match name {
        "input_lens" | "output_lens" | "ttfts" | "itls" | "latencies" | "start_times" | "errors"
        | "generated_texts" | "cached_tokens" => SKIP,
        "queue_times" | "server_queue_times" | "server_ttfts" | "cached_tokens_details" => SKIP,
        "random_input_len" | "random_output_len" | "random_prefix_len" | "random_range_ratio" | console::TITLE => SKIP,
        "benchmark_start_time_unix" | "benchmark_end_time_unix" => SKIP,
        "backend" | "endpoint_type" | "label" | "burstiness" | "best_of" => LABEL,
        _ if name.starts_with("ramp_up_") => LABEL,
        "request_goodput" | "max_output_tokens_per_s" | "max_concurrent_requests" | "rtfx" => EXTRA,
        "probe_completed" | "probe_failed" | "rps_change_events" => EXTRA,
        _ if name.starts_with("spec_decode_") || name.starts_with("diffusion_") => EXTRA,
        _ => return None,
    };
    Some(renamed.to_owned())
}

pub(super) fn console_names(name: &str) -> Option<String> {
    match name {
        "backend" | "input_len" | "output_len" | "burstiness_factor" | "run_number" => Some(SKIP.to_owned()),
        "first_model_id" => Some("model".to_owned()),
        _ => names(name),
    }
}

fn read(reader: &mut Reader, result: Value, mut record: Record) {
    if result.get("run_number").number() == Some(-1.0) {
        return reader.not_a_result(&record, "the warm-up of a sweep is not a measurement");
    }
    let dialect = if is_console(result) {
        &CONSOLE
    } else if result.has("good_completed") {
        &SECONDS
    } else {
        &FILE
    };
    unlisted::absorb(reader, &mut record, result, dialect);
    reader.take(&mut record, Col::EndedAt, result.any(&["benchmark_end_time_unix", "date"]));
    reader.take(&mut record, Col::StartedAt, result.get("benchmark_start_time_unix"));
    if is_random(&record) {
        // `--input-len` replaces `--random-input-len`, after the client has printed both.
        reader.take(&mut record, Col::Isl, result.any(&["input_len", "random_input_len"]));
        reader.take(&mut record, Col::Osl, result.any(&["output_len", "random_output_len"]));
        let prefix = result.get("random_prefix_len");
        if let Some(tokens) = prefix.number().filter(|tokens| *tokens > 0.0) {
            record.set_checked(Col::Isl, record.number(Col::Isl).map(|isl| isl + tokens));
            reader.take_label(&mut record, "random_prefix_len", prefix);
        }
    }
    finish(reader, result, record);
}

/// The lengths are written for every data set, and mean something only for a random one.
pub(super) fn is_random(record: &Record) -> bool {
    record.text(Col::Dataset).is_none_or(|dataset| dataset.starts_with("random"))
}

pub(super) const ACCEPTED_PER_STEP: [&str; 3] = ["spec_decode_acceptance_length", "acceptance_length", "accept_length"];

/// Tokens were accepted from drafts, so the run is no round of one without speculation.
pub(super) fn note_speculation(record: &mut Record, accepted_per_step: Value) {
    if accepted_per_step.number() > Some(0.0) && !record.has(Col::SpecDecoding) {
        record.set_text(Col::SpecDecoding, "on");
    }
}

/// What SGLang's client, which descends from vLLM's, does in the same way.
pub(super) fn finish(reader: &mut Reader, result: Value, mut record: Record) {
    if is_random(&record) {
        reader.take_label(&mut record, "random_range_ratio", result.get("random_range_ratio"));
    }
    if is_console(result) {
        reader.take_label(&mut record, "backend", result.get("backend"));
        let burstiness = result.get("burstiness_factor");
        if burstiness.number() != Some(1.0) {
            reader.take_label(&mut record, "burstiness", burstiness);
        }
    }
    // A diffusion model moves the server's counters of drafts too.
    if !result.has("diffusion_committed_tokens") {
        note_speculation(&mut record, result.any(&ACCEPTED_PER_STEP));
    }
    // Conversations of several turns are not counted, which leaves a total that is only the output.
    let counts_input = record.number(Col::InputTokens) != Some(0.0) || record.number(Col::OutputTokens) <= Some(0.0);
    if !counts_input {
        record.clear(&[Col::InputTokens, Col::InputTps, Col::TotalTps]);
    }
    // A bare block does not say what was asked for, so two that look alike may be different experiments.
    let is_bare = is_console(result) && !record.has_load() && !record.has(Col::Model);
    record.kind = if is_bare { Kind::Single } else { Kind::Round };
    let streams = !is_unstreamed(&record);
    if !streams {
        record.clear([Latency::Ttft, Latency::Tpot, Latency::Itl].map(Latency::columns).as_flattened());
        reader.warn_not_streamed(&record);
    }

    let lists = ["input_lens", "output_lens", "ttfts", "latencies", "itls", "errors", "start_times", "cached_tokens"]
        .map(|name| result.get(name));
    if !lists[..5].iter().any(|list| list.is_array()) {
        return reader.emit_run(record);
    }
    lists.iter().for_each(|&list| reader.fate(list, || "requests".to_owned()));
    let count = lists.iter().map(|list| list.children().count()).max().unwrap_or(0);
    // Without `--save-detailed` only the latencies are listed. They tell failures if just as many are 0.
    let answered = lists[3].children().filter(|latency| latency.number() > Some(0.0)).count();
    let latencies_tell = record.number(Col::RequestsCompleted) == Some(answered as f64);
    let mut items = lists.map(Value::children);
    let (mut requests, mut gaps) = (Vec::with_capacity(count), Vec::new());
    for _ in 0..count {
        let [input, output, ttft, latency, itls, error, start, cached] = items.each_mut().map(Iterator::next);
        let [input_tokens, output_tokens, ttft, latency, start_s, cached_tokens] =
            [input, output, ttft, latency, start, cached].map(|item| item?.number());
        let succeeded = error.map(|error| error.text().is_empty()).or(output_tokens.map(|tokens| tokens > 0.0));
        let succeeded = succeeded.or(latency.filter(|_| latencies_tell).map(|seconds| seconds > 0.0));
        // A request that was never sent starts at 0.
        let mut request = Request {
            succeeded,
            input_tokens: input_tokens.filter(|tokens| counts_input || *tokens > 0.0),
            output_tokens,
            cached_tokens,
            start_s: start_s.filter(|start| *start > 0.0 || succeeded != Some(false)),
            ..Request::default()
        };
        if succeeded != Some(false) {
            let own = gaps.len();
            gaps.extend(itls.into_iter().flat_map(Value::children).filter_map(Value::number).map(|gap| gap * 1e3));
            request.ttft_ms = ttft.map(|seconds| seconds * 1e3);
            request.e2e_ms = latency
                .map(|seconds| seconds * 1e3)
                .or(itls.and(request.ttft_ms).map(|ttft| ttft + gaps[own..].iter().sum::<f64>()));
        }
        requests.push(Request { ttft_ms: request.ttft_ms.filter(|_| streams), ..request });
    }
    if !counts_input {
        let served = requests.iter().filter(|request| request.succeeded != Some(false));
        let tokens: Option<f64> = served.map(|request| request.input_tokens).sum();
        record.set_checked(Col::InputTokens, tokens.filter(|tokens| *tokens > 0.0));
    }
    fill_itl(&mut record, &mut gaps);
    reader.emit_with_requests(record, &requests);
}

/// Without streaming the first token comes with the last, and TPOT is next to nothing.
fn is_unstreamed(record: &Record) -> bool {
    let ratio = |a: Col, b: Col| Some(record.number(a)? / record.number(b)?);
    ratio(Col::TtftMean, Col::E2eMean).or(ratio(Col::TtftP50, Col::E2eP50)).is_some_and(|share| share > 0.999)
        && ratio(Col::OutputTokens, Col::RequestsCompleted).is_some_and(|tokens| tokens > 2.0)
        && record.number(Col::TpotMean).is_none_or(|tpot| tpot < 0.05)
}

/// The gaps between chunks are too many to store, so their statistics cannot wait for SQL.
pub(super) fn fill_itl(record: &mut Record, gaps_ms: &mut [f64]) {
    let mean = gaps_ms.iter().sum::<f64>() / gaps_ms.len() as f64;
    for (col, figure) in Latency::Itl.columns().into_iter().zip([Some(mean)].into_iter().chain(percentiles(gaps_ms))) {
        if !record.has(col) {
            record.set_checked(col, figure);
        }
    }
}
