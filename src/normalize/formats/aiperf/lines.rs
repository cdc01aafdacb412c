//! AIPerf's export of each request, one to a line.

use super::{Format, LATENCIES, corrections, scale, twin, vllm};
use crate::normalize::convert::{Reader, Record, Request};
use crate::normalize::request_log::{Block, Log};
use crate::normalize::syntax::Value;
use crate::schema::Col;

pub const REQUESTS: Format = Format::new("aiperf-requests", is_request_list, read_requests);

/// What some of the lines show of the whole run.
#[derive(Clone, Copy, Default)]
pub struct Signs {
    has_several_phases: bool,
    speculates: bool,
}

impl Signs {
    pub fn join(&mut self, other: Self) {
        self.has_several_phases |= other.has_several_phases;
        self.speculates |= other.speculates;
    }
}

fn is_request_list(lines: Value) -> bool {
    let metadata = lines.at("0/metadata");
    lines.first().has("metrics")
        && metadata.has_any(&["benchmark_phase", "credit_phase", "request_start_ns", "timestamp_ns"])
}

fn read_requests(reader: &mut Reader, lines: Value, record: Record) {
    lines.children().for_each(|line| reader.fate(line.get("metrics"), || "requests".to_owned()));
    let mut log = Log::default();
    log.hold(requests(lines));
    log.emit(reader, record, false);
}

/// The requests on some of the lines.
pub fn requests(lines: Value) -> Block {
    let is_profiled = |line: &Value| {
        ["", "profiling"].contains(&line.any(&["metadata/benchmark_phase", "metadata/credit_phase"]).text())
    };
    let lines = lines.children().filter(is_profiled);
    let succeeded = |line: &Value| line.get("error").is_missing();
    let gaps = lines.clone().filter(succeeded).map(|line| line.at("metrics/inter_chunk_latency"));
    let gaps = gaps.flat_map(|gaps| {
        let scale = scale(gaps);
        gaps.get("value").children().filter_map(move |gap| Some(gap.number()? * scale?))
    });
    let request = |line: Value| {
        let metrics = line.get("metrics");
        let count = |name| metrics.get(name).get("value").number();
        let latency = |names| Some(metrics.any(names).get("value").number()? * scale(metrics.any(names))?);
        Request {
            succeeded: Some(succeeded(&line)),
            input_tokens: count("input_sequence_length"),
            output_tokens: count("output_sequence_length"),
            cached_tokens: count("usage_prompt_cache_read_tokens"),
            ttft_ms: latency(LATENCIES[0].1),
            e2e_ms: latency(LATENCIES[3].1),
            start_s: line.any(&["metadata/request_start_ns", "metadata/timestamp_ns"]).number().map(|ns| ns / 1e9),
        }
    };
    let any_has = |path: &str| lines.clone().any(|line| line.at(path).number() > Some(0.0));
    let signs = Signs {
        has_several_phases: any_has("metadata/profiling_index"),
        speculates: any_has("metrics/spec_decode_acceptance_length/value"),
    };
    Block { signs, ..Block::of_requests(&lines.map(request).collect::<Vec<_>>(), gaps.collect()) }
}

/// Completes the run that all the lines make.
pub fn describe_requests(reader: &mut Reader, record: &mut Record, gaps_ms: &mut [f64], signs: Signs) {
    reader.format.get_or_insert(REQUESTS.name);
    record.set_text(Col::Format, REQUESTS.name);
    vllm::fill_itl(record, gaps_ms);
    if signs.speculates {
        record.set_text(Col::SpecDecoding, "on");
    }
    if signs.has_several_phases {
        corrections::mark_pooled(reader, record);
    } else {
        twin(reader, record);
    }
}
