//! LLMPerf's summary, and its list of individual responses.

use super::{Format, corrections};
use crate::normalize::bind::{Dialect, EXTRA, SKIP, Unknown};
use crate::normalize::convert::{Kind, Reader, Record, Request};
use crate::normalize::syntax::Value;
use crate::schema::Col;

pub const FORMAT: Format = Format::new("llmperf", recognises, read);
pub const REQUESTS: Format = Format::new("llmperf-requests", is_request_list, read_requests);

const DIALECT: Dialect = Dialect { name: FORMAT.name, rename: names, latency_scale: None, unknown: Unknown::Label };
const PER_MINUTE: &str = "results_num_completed_requests_per_min";
/// How the results start that have columns. Its inter-token latency includes the first token, so it is not TPOT or ITL.
const READ: [&str; 7] =
    ["ttft", "end_to_end_latency", "number_input", "number_output", "number_errors", "num_completed", "error_rate"];

fn recognises(summary: Value) -> bool {
    summary.has("num_concurrent_requests") && summary.has("results_num_completed_requests")
}

fn names(name: &str) -> Option<String> {
    let renamed = match name {
        PER_MINUTE => SKIP,
        "mean_input_tokens" => "isl",
        "mean_output_tokens" => "osl",
        "results_num_requests_started" => "requests_total",
        "results_mean_output_throughput_token_per_s" => "output_tps",
        "version" | "name" | "api" => EXTRA,
        _ if name.strip_prefix("results_").is_some_and(|rest| !READ.iter().any(|start| rest.starts_with(start))) => {
            EXTRA
        }
        _ if name.starts_with("results_number_") && name.contains("_quantiles_") => EXTRA,
        _ => return None,
    };
    Some(renamed.to_owned())
}

fn read(reader: &mut Reader, summary: Value, mut record: Record) {
    reader.absorb(&mut record, summary, &DIALECT);
    reader.take_scaled(&mut record, Col::RequestRps, summary.get(PER_MINUTE), Some(1.0 / 60.0));
    reader.take(&mut record, Col::EndedAt, summary.get("timestamp"));
    corrections::forget_uncounted_prompts(reader, &mut record);
    record.kind = Kind::Round;
    reader.emit_run(record);
}

fn is_request_list(list: Value) -> bool {
    list.first().has_all(&["ttft_s", "end_to_end_latency_s", "error_code"])
}

fn read_requests(reader: &mut Reader, list: Value, record: Record) {
    let request = |item: Value| {
        let fields = ["number_input_tokens", "number_output_tokens", "ttft_s", "end_to_end_latency_s"]
            .map(|name| item.get(name));
        fields.iter().for_each(|&field| reader.fate(field, || "requests".to_owned()));
        let [input_tokens, output_tokens, ttft, e2e] = fields.map(Value::number);
        let [ttft_ms, e2e_ms] = [ttft, e2e].map(|seconds| Some(seconds? * 1e3));
        let succeeded = Some(item.get("error_code").is_missing());
        Request { succeeded, input_tokens, output_tokens, ttft_ms, e2e_ms, ..Request::default() }
    };
    let requests: Vec<Request> = list.children().map(request).collect();
    reader.emit_with_requests(record, &requests);
}
