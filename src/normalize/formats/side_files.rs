//! What load generators write beside their results. It has the words of a result, and would be read as home-made.

use memchr::memmem;

use super::Format;
use crate::normalize::convert::{Reader, Record};
use crate::normalize::syntax::{self, Grid, Value};

pub const AIPERF: Format = Format::new("aiperf", |root| of_aiperf(root).is_some(), skip);
pub const INFERENCE_PERF: Format = Format::new("inference-perf", |root| of_inference_perf(root).is_some(), skip);

const SLICES: &str = "these are time slices of a run that AIPerf's summary describes";
const AGGREGATE: &str = "this restates runs that are read from AIPerf's summary of each";
const WATCHED: &str = "this is what AIPerf watched during a run that its summary describes";

fn skip(reader: &mut Reader, root: Value, record: Record) {
    reader.not_a_result(&record, of_aiperf(root).or(of_inference_perf(root)).unwrap_or_default());
}

fn of_aiperf(root: Value) -> Option<&'static str> {
    let is_aggregate = |object: Value| object.has_all(&["aggregation_type", "num_profile_runs"]);
    if root.get("timeslices").is_array() && (root.has("input_config") || root.at("timeslices/0").has("request_count")) {
        Some(SLICES)
    } else if is_aggregate(root) || is_aggregate(root.get("metadata")) || root.has_all(&["best_trials", "iterations"]) {
        Some(AGGREGATE)
    } else if root.has_all(&["aiperf_version", "summary", "metrics"])
        || root.first().has_all(&["endpoint_latency_ns", "metrics"])
        || root.has("warnings") && root.get("phase").has("phase_kind")
    {
        Some(WATCHED)
    } else if root.has("schema_version") && root.at("data/0").has_all(&["session_num", "metrics"]) {
        Some("these are the replies of a run that AIPerf's summary describes")
    } else {
        root.has_all(&["benchmark_id", "cfg"]).then_some("these are settings that AIPerf's summary repeats")
    }
}

fn of_inference_perf(root: Value) -> Option<&'static str> {
    if root.has("run") && root.get("results").has("request_performance") && !root.has("scenario") {
        Some("this partial llm-d report restates a stage that inference-perf's lifecycle report describes")
    } else {
        let is_of_sessions = root.has("num_sessions_succeeded") || root.first().has("num_events_completed");
        is_of_sessions.then_some("this groups by session the requests that inference-perf's stage reports count")
    }
}

/// Whether the file is such a table, which it then says. Their shapes would mislead, so it is told from the bytes.
pub fn skip_table(reader: &mut Reader, bytes: &[u8]) -> bool {
    let starts = |texts: &[&str]| texts.iter().any(|text| bytes.starts_with(text.as_bytes()));
    let is_text = !syntax::is_tree(reader.artifact) && !syntax::is_table(reader.artifact);
    let prints = |text: &str| is_text && memmem::find(bytes, text.as_bytes()).is_some();
    let end = &bytes[bytes.len().saturating_sub(40)..];
    let (format, why) = if starts(&["Timeslice,Start_NS,End_NS,Metric,", "Timeslice,Metric,Unit,Stat,"]) {
        (AIPERF.name, SLICES)
    } else if starts(&["metric,mean,std,min,max,cv,se,ci_low,ci_high,t_critical,"])
        || memmem::find(end, b"\nNumber of Successful Runs,").is_some()
    {
        (AIPERF.name, AGGREGATE)
    } else if starts(&["# AIPerf Server Metrics Export"]) {
        (AIPERF.name, WATCHED)
    } else if starts(&["Run Info,Run Info,", "Type,Run Id,Id,Name,"]) {
        ("guidellm", "GuideLLM's CSV restates a part of its JSON or YAML report, which is the one to keep")
    } else if prints("Performance Test Summary Report")
        || prints("Benchmarking summary:")
            && ["Output Throughput (tok/s)", "Time taken for tests"].into_iter().any(prints)
    {
        ("evalscope", "EvalScope's tables restate its benchmark_summary.json, which is the one to keep")
    } else if prints("Throughput and Goodput Summary") && prints("Achieved Rate") {
        (INFERENCE_PERF.name, "inference-perf's tables restate its stage reports, and give a concurrency as a rate")
    } else {
        return false;
    };
    leave_out(reader, format, why);
    true
}

/// The same for a workbook.
pub fn skip_sheets(reader: &mut Reader, sheets: &[Grid]) -> bool {
    let is_genai_benchs = sheets.iter().any(|sheet| sheet.name == "Aggregated Metrics for Each Run");
    if is_genai_benchs {
        leave_out(reader, "genai-bench", "genai-bench's workbook restates the JSON file of each run");
    }
    is_genai_benchs
}

fn leave_out(reader: &mut Reader, format: &'static str, why: &str) {
    reader.format = Some(format);
    reader.not_a_result(&Record::default(), why);
}
