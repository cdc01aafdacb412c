//! `vllm bench throughput`, which hands all its prompts to an engine in its own process: its file and what it prints.

use super::Format;
use crate::normalize::bind::{Dialect, EXTRA, SKIP, Unknown};
use crate::normalize::convert::{Kind, Reader, Record};
use crate::normalize::syntax::{Value, console};
use crate::schema::Col;

pub const FORMAT: Format = Format::new("vllm-offline", recognises, read);
pub const OTHERS: Format = Format::new("vllm-other", is_other, |reader, _, record| {
    reader
        .not_a_result(&record, "a latency test counts no tokens, and a file for PyTorch's dashboard restates another");
});

const DIALECT: Dialect = Dialect { name: FORMAT.name, rename: names, latency_scale: None, unknown: Unknown::ByType };

fn recognises(result: Value) -> bool {
    result.has("elapsed_time") && result.has("total_num_tokens")
        || result.get(console::TITLE).text() == console::VLLM_OFFLINE
}

fn is_other(result: Value) -> bool {
    result.has("avg_latency") && result.has("percentiles") && result.has("latencies")
        || result.has("benchmark") && result.get("metric").has("benchmark_values")
}

fn names(name: &str) -> Option<String> {
    let renamed = match name {
        "elapsed_time" => "duration_s",
        "num_requests" | "num_prompts" => "requests_completed",
        "requests_per_second" => "request_rps",
        "tokens_per_second" => "total_tps",
        "total_num_prompt_tokens" => "total_input_tokens",
        "total_num_output_tokens" => "total_output_tokens",
        "total_num_tokens" => EXTRA,
        // Printed with their defaults, whichever data set was used.
        "dataset_name" | console::TITLE => SKIP,
        _ if name.starts_with("random_") => SKIP,
        _ => return None,
    };
    Some(renamed.to_owned())
}

fn read(reader: &mut Reader, result: Value, mut record: Record) {
    reader.absorb(&mut record, result, &DIALECT);
    record.set_flag(Col::Offline, true);
    record.set(Col::RequestsTotal, record.number(Col::RequestsCompleted));
    if !record.has(Col::RequestsCompleted) {
        record.set_checked(Col::IslMean, input_per_request(&record));
    }
    // The engine's settings are not recorded, so two that look alike may be different experiments.
    record.kind = Kind::Single;
    reader.emit_run(record);
}

/// The console does not give the number of requests.
fn input_per_request(record: &Record) -> Option<f64> {
    Some((record.number(Col::TotalTps)? - record.number(Col::OutputTps)?) / record.number(Col::RequestRps)?)
}
