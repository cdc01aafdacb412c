//! Accuracy results: lm-evaluation-harness's `results*.json`, and the rows that InferenceX makes of them.

use super::{Format, inferencex, split_path};
use crate::normalize::convert::{Reader, Record};
use crate::normalize::syntax::Value;
use crate::schema::Col;
use crate::schema::base::Base;

pub const HARNESS: Format = Format { beside, ..Format::new("lm-eval", is_results, read_results) };
pub const INFERENCEX: Format = Format::new("inferencex-eval", is_row, read_row);

/// What InferenceX writes beside the harness's file.
const ENVIRONMENT: &str = "meta_env.json";
const STRICT: &str = "exact_match,strict-match";
const FLEXIBLE: &str = "exact_match,flexible-extract";
/// The harness marks no metric as a task's score, so the first that starts with one of these is taken.
const SCORES: [&str; 7] = [STRICT, "exact_match,", "acc,", "acc_norm,", "prompt_level_strict_acc,", "pass@1,", "f1,"];
/// InferenceX's names for a score and its error.
const ROW_SCORES: [(&str, &str); 3] = [("em_strict", STRICT), ("score", "acc,none"), ("em_flexible", FLEXIBLE)];

fn is_results(root: Value) -> bool {
    let is_metric = |field: Value| field.key().contains("_stderr");
    root.get("results").is_object()
        && root.has_any(&["n_shot", "versions", "lm_eval_version", "config"])
        && root.get("results").fields().any(|task| task.fields().any(is_metric) || task.has("alias"))
}

fn is_row(row: Value) -> bool {
    let has_score = |scores: Value| scores.has_any(&["em_strict", "em_flexible", "n_eff"]);
    row.has("task") && (has_score(row) || has_score(row.get("metrics")))
}

fn beside(path: &str) -> Vec<String> {
    let (folder, name) = split_path(path);
    Vec::from_iter((name.starts_with("results_") && name.ends_with(".json")).then(|| format!("{folder}{ENVIRONMENT}")))
}

fn read_results(reader: &mut Reader, root: Value, mut top: Record) {
    reader.take(&mut top, Col::Date, root.get("date"));
    engine(reader, root.get("config"), &mut top);
    if !top.has(Col::Model) {
        reader.take(&mut top, Col::Model, root.get("model_name"));
    }
    if let Some(environment) = reader.document_beside(|path| path.ends_with(ENVIRONMENT)) {
        deployment(reader, environment.root(), &mut top);
    }
    let results = root.get("results");
    // The parts of a task that has a score of its own are too small to judge.
    let scored_groups =
        root.get("group_subtasks").fields().filter(|group| score(exact(results, group.key())).is_some());
    let parts: foldhash::HashSet<&str> = scored_groups.flat_map(Value::children).map(Value::text).collect();
    for task in results.fields().filter(|task| !parts.contains(task.key())) {
        let mut record = top.inside(format_args!("results.{}", task.key()));
        let Some(score) = score(task) else {
            reader.not_a_result(&record, "the task has no share of right answers");
            continue;
        };
        reader.track();
        let (metric, filter) = score.key().split_once(',').unwrap_or((score.key(), ""));
        let error = exact(task, format!("{metric}_stderr,{filter}").trim_end_matches(','));
        let samples = exact(root.get("n_samples"), task.key()).get("effective").number();
        record.set_text(Col::Task, task.key().to_lowercase());
        record.set_text(Col::Metric, score.key());
        reader.take(&mut record, Col::Score, score);
        record.set_checked(Col::Stderr, error.number());
        record.set_checked(Col::Samples, samples.or(task.get("sample_len").number()));
        record.set_checked(Col::Shots, exact(root.get("n_shot"), task.key()).number());
        reader.keep_rest(&mut record, task, &["alias", "name"]);
        reader.emit(Base::Evaluations, record);
    }
}

/// The field with just this key, since tasks and metrics may differ in punctuation alone.
fn exact<'a>(object: Value<'a>, key: &str) -> Value<'a> {
    object.fields().find(|field| field.key() == key).unwrap_or(object.absent())
}

fn score(task: Value<'_>) -> Option<Value<'_>> {
    let shares = || task.fields().filter(|field| field.number().is_some_and(|share| (0.0..=1.0).contains(&share)));
    // GPQA's prompt does not ask for the form that the strict filter looks for.
    let first = task.key().starts_with("gpqa").then_some(FLEXIBLE);
    let is_named = |field: &Value, name: &str| format!("{},", field.key()).starts_with(name);
    first.into_iter().chain(SCORES).find_map(|name| shares().find(|field| is_named(field, name)))
}

/// `model_args` is an object, or text such as `pretrained=org/Model,dtype=auto`.
fn engine(reader: &mut Reader, config: Value, record: &mut Record) {
    let arguments = config.get("model_args");
    let argument = |name: &str| {
        let written = arguments.text().split(',').find_map(|pair| pair.trim().strip_prefix(name)?.strip_prefix('='));
        written.or(Some(arguments.get(name).text())).filter(|text| !["", "None"].contains(text))
    };
    let named = [
        (Col::Model, ["peft", "pretrained", "model", "path"].into_iter().find_map(argument)),
        (Col::Precision, argument("quantization")),
        (
            Col::Framework,
            Some(config.get("model").text()).filter(|name| ["vllm", "sglang", "trtllm", "hf"].contains(name)),
        ),
    ];
    for (col, text) in named {
        text.into_iter().for_each(|text| reader.name(record, col, text));
    }
    let is_set = |field: Value| field.key().starts_with("speculative") && !field.is_missing();
    if arguments.text().contains("speculative") || arguments.fields().any(is_set) {
        record.set_text(Col::SpecDecoding, "on");
    }
}

fn deployment(reader: &mut Reader, row: Value, record: &mut Record) {
    let texts = [
        (Col::Model, row.get("model").text()),
        (Col::Hardware, inferencex::gpu_of(row.any(&["hw", "hardware"]).text())),
        (Col::Framework, row.get("framework").text()),
        (Col::Precision, row.get("precision").text()),
        (Col::SpecDecoding, row.any(&["spec_decoding", "spec_method"]).text()),
    ];
    for (col, text) in texts.into_iter().filter(|(_, text)| !text.is_empty() && !text.eq_ignore_ascii_case("unknown")) {
        reader.name(record, col, text);
    }
}

fn read_row(reader: &mut Reader, row: Value, mut record: Record) {
    let scores = if row.get("metrics").is_object() { row.get("metrics") } else { row };
    let Some((name, metric)) = ROW_SCORES.into_iter().find(|(name, _)| scores.get(name).number().is_some()) else {
        return reader.not_a_result(&record, "the evaluation failed, and has no score");
    };
    reader.track();
    deployment(reader, row, &mut record);
    reader.take(&mut record, Col::Date, row.any(&["timestamp", "date"]));
    record.set_checked(Col::Concurrency, row.get("conc").number());
    record.set_text(Col::Task, row.get("task").text().to_lowercase());
    record.set_text(Col::Metric, metric);
    reader.take_all(
        &mut record,
        scores,
        &[(Col::Score, name), (Col::Stderr, &format!("{name}_se")), (Col::Samples, "n_eff")],
    );
    reader.keep_rest(
        &mut record,
        row,
        &["source", "run_url", "task", "conc", "model", "hw", "hardware", "framework", "precision"],
    );
    record.group = None;
    reader.emit(Base::Evaluations, record);
}
