//! MLPerf Inference: LoadGen's summary log, which takes its model and system from the path, and the results table.

use std::collections::HashSet;

use super::{Format, split_path};
use crate::normalize::convert::{Kind, Reader, Record};
use crate::normalize::syntax::{Value, console};
use crate::pipeline::DateOrder;
use crate::schema::{Col, Latency};

pub const LOG: Format =
    Format { beside, ..Format::new("mlperf", |log| log.get(console::TITLE).text().starts_with("MLPerf"), read_log) };
pub const TABLE: Format = Format::new(
    "mlperf-table",
    |rows| rows.first().has("performance_result") && rows.first().has("scenario"),
    read_table,
);

const DETAIL: &str = "mlperf_log_detail.txt";
const LLMS: [&str; 7] = ["llama", "mixtral", "deepseek", "gptj", "gpt-j", "gpt-oss", "qwen"];
/// These are scored in tokens per second, also where the table's unit says queries or samples.
const SCORED_IN_TOKENS: [&str; 5] = ["llama2-70b", "llama3", "mixtral-8x7b", "deepseek-r1", "gpt-oss"];
/// Prose, addresses, and names that may be a host's.
const NOT_KEPT: [&str; 8] =
    [console::TITLE, "sut_name", "system", "location", "details", "code", "notes", "unique_id_e_g_for_audit"];
const NANOSECONDS: Option<f64> = Some(1e-6);

/// The parts of `<submitter>/results/<system>/<benchmark>/<scenario>/performance/run_1/…`.
struct Place<'a> {
    submitter: &'a str,
    system: &'a str,
    benchmark: &'a str,
    scenario: &'a str,
}

fn place(path: &str) -> Option<Place<'_>> {
    let before = &path[..path.rfind("/performance/")?];
    let mut parts = before.rsplitn(4, '/');
    let (scenario, benchmark, system) = (parts.next()?, parts.next()?, parts.next().unwrap_or_default());
    Some(Place { submitter: parts.next().unwrap_or_default().trim_end_matches("results"), system, benchmark, scenario })
}

fn beside(path: &str) -> Vec<String> {
    let (folder, name) = split_path(path);
    if !name.starts_with("mlperf_log_summary") {
        return Vec::new();
    }
    let system = place(path).map(|Place { submitter, system, .. }| format!("{submitter}systems/{system}.json"));
    system.into_iter().chain([format!("{folder}{DETAIL}")]).collect()
}

fn read_log(reader: &mut Reader, log: Value, mut record: Record) {
    let is_check = |folder: &str| folder == "ranging" || folder == "compliance" || folder.starts_with("TEST0");
    if reader.artifact.split('/').any(is_check) {
        return reader.not_a_result(&record, "ranging and compliance logs are not results");
    }
    reader.track();
    let place = place(reader.artifact);
    let inferred = log.any(&["completed_tokens_per_second_inferred", "tokens_per_second_inferred"]);
    let counted = log.any(&["completed_tokens_per_second", "tokens_per_second"]);
    let is_of_an_llm =
        log.has("mean_first_token_latency_ns") || place.as_ref().is_some_and(|place| is_llm(place.benchmark));
    if inferred.is_missing() && counted.is_missing() && !is_of_an_llm {
        return reader.not_a_result(&record, "this MLPerf benchmark counts no tokens");
    }
    reader.take(&mut record, Col::OutputTps, if counted.is_missing() { inferred } else { counted });
    if counted.is_missing() && !inferred.is_missing() {
        reader.warn("inferred_tokens", inferred.key(), &record, || {
            "the token rate is samples per second times a constant, not a count".to_owned()
        });
    }
    reader.take(&mut record, Col::RequestRps, log.any(&["completed_samples_per_second", "samples_per_second"]));
    reader.take(&mut record, Col::Valid, log.get("result_is"));

    // Only its folder tells an Interactive run from a Server run.
    let is_interactive = place.as_ref().is_some_and(|place| place.scenario.eq_ignore_ascii_case("interactive"));
    let scenario = scenario(&mut record, if is_interactive { "interactive" } else { log.get("scenario").text() });
    if scenario == "offline" {
        // Its latencies are time in one long queue, and the longest is the length of the run.
        reader.take_scaled(&mut record, Col::DurationS, log.get("max_latency_ns"), Some(1e-9));
        let requests = record
            .number(Col::DurationS)
            .zip(record.number(Col::RequestRps))
            .map(|(seconds, rate)| (seconds * rate).round());
        record.set_checked(Col::RequestsCompleted, requests);
    } else {
        latencies(reader, log, &mut record);
    }
    if scenario == "server" || is_interactive {
        reader.take(&mut record, Col::RequestRate, log.get("target_qps"));
    }
    if let Some(place) = place {
        reader.name(&mut record, Col::Model, model(place.benchmark));
    }
    files_beside(reader, &mut record);
    reader.keep_rest(&mut record, log, &NOT_KEPT);
    record.kind = Kind::Single;
    reader.emit_run(record);
}

fn latencies(reader: &mut Reader, log: Value, record: &mut Record) {
    let names = [
        (Latency::E2e, "latency"),
        (Latency::Ttft, "first_token_latency"),
        (Latency::Tpot, "time_to_output_token"),
        (Latency::Tpot, "time_per_output_token"),
    ];
    for (latency, name) in names {
        let statistics = [
            "mean",
            "50.00_percentile",
            "75.00_percentile",
            "90.00_percentile",
            "95.00_percentile",
            "99.00_percentile",
        ];
        for (col, statistic) in latency.columns().into_iter().zip(statistics) {
            reader.take_scaled(record, col, log.get(&format!("{statistic}_{name}_ns")), NANOSECONDS);
        }
    }
}

fn files_beside(reader: &mut Reader, record: &mut Record) {
    if let Some(system) = reader.document_beside(|path| path.ends_with(".json")) {
        let system = system.root();
        reader.name(record, Col::Hardware, system.get("accelerator_model_name").text());
        reader.name(record, Col::Framework, system.get("framework").text());
        gpus(record, system.get("accelerators_per_node"), system.get("number_of_nodes"));
    }
    let detail = reader.beside(|path| path.ends_with(DETAIL)).map(crate::text::decode).unwrap_or_default();
    let entry = |key: &str| {
        let line = detail.lines().find(|line| line.contains(&format!("\"{key}\"")))?;
        serde_json::from_str::<serde_json::Value>(line.strip_prefix(":::MLLOG")?).ok()?.get("value").cloned()
    };
    let date = entry("test_datetime")
        .and_then(|value| crate::normalize::values::moment(value.as_str()?, Some(DateOrder::Mdy)).ok());
    record.set(Col::Date, date.map(|moment| moment.days()).or(record.number(Col::Date)));
    if !record.has(Col::RequestsCompleted) && record.has(Col::RequestRate) {
        record.set_checked(Col::RequestsCompleted, entry("result_query_count").and_then(|count| count.as_f64()));
    }
}

fn read_table(reader: &mut Reader, rows: Value, top: Record) {
    let mut seen = HashSet::new();
    reader.track();
    for (location, row) in super::located(rows) {
        let mut record = top.inside(location);
        let [benchmark, unit] = ["model", "performance_units"].map(|field| row.get(field).text().to_lowercase());
        if !is_llm(&benchmark) || unit.contains("latency") {
            reader.not_a_result(&record, "rows of other benchmarks, and latency-only rows, hold no token rate");
            continue;
        }
        let name = model(row.any(&["usedmodel", "model"]).text());
        // The two accuracy targets of one benchmark usually repeat one run.
        let system = ["submitter", "platform", "system", "scenario"].map(|field| row.get(field).text());
        if !seen.insert((system, name, row.get("performance_result").number().map(f64::to_bits))) {
            reader.note("repeated_row", "", &record, || {
                "the same run is listed for another accuracy target; counted once".to_owned()
            });
            continue;
        }
        reader.name(&mut record, Col::Model, name);
        scenario(&mut record, row.get("scenario").text());
        let is_in_tokens = unit.contains("token") || SCORED_IN_TOKENS.iter().any(|name| benchmark.starts_with(name));
        let fields = [
            (Col::Hardware, "accelerator"),
            (Col::Framework, "software"),
            (Col::Precision, "weight_data_types"),
            (if is_in_tokens { Col::OutputTps } else { Col::RequestRps }, "performance_result"),
        ];
        reader.take_all(&mut record, row, &fields);
        gpus(&mut record, row.get("a"), row.get("nodes"));
        reader.take_label(&mut record, "submitter", row.get("submitter"));
        reader.take_label(&mut record, "system", row.get("platform"));
        reader.keep_rest(&mut record, row, &NOT_KEPT);
        reader.emit_run(record);
    }
}

fn is_llm(benchmark: &str) -> bool {
    let benchmark = benchmark.to_lowercase();
    LLMS.iter().any(|llm| benchmark.starts_with(llm))
}

/// `-99` and `-99.9` are accuracy targets, not part of the name.
fn model(benchmark: &str) -> &str {
    benchmark.trim_end_matches("-99.9").trim_end_matches("-99")
}

fn scenario(record: &mut Record, name: &str) -> String {
    let name = crate::text::words(name).concat();
    record.set_text(Col::Scenario, format!("mlperf-{name}"));
    record.set_flag(Col::Offline, (name == "offline").then_some(true));
    if name == "singlestream" {
        record.set(Col::Concurrency, 1.0);
    }
    name
}

fn gpus(record: &mut Record, per_node: Value, nodes: Value) {
    let count = per_node.number().zip(nodes.number()).map(|(per_node, nodes)| per_node * nodes);
    record.set_checked(Col::NumGpus, count);
}
