//! What was asked for, from `input_config` in the layouts of both tools.

use super::corrections;
use crate::normalize::bind::Meaning;
use crate::normalize::convert::{Reader, Record};
use crate::normalize::syntax::Value;
use crate::schema::Col;

const SETTINGS: [(Col, &[&str]); 4] = [
    (Col::Model, &["endpoint/model_names/0", "models/items/0/name", "model_names/0", "model/0", "model"]),
    (Col::Concurrency, &["loadgen/concurrency", "perf_analyzer/stimulus/concurrency", "concurrency"]),
    (Col::RequestRate, &["loadgen/request_rate", "perf_analyzer/stimulus/request_rate", "request_rate"]),
    (Col::Dataset, &["datasets/0/dataset", "input/public_dataset"]),
];
/// Each is a number or a distribution.
const LENGTHS: [(Col, &[&str]); 2] = [
    (
        Col::Isl,
        &[
            "input/prompt/input_tokens",
            "datasets/0/prompts/isl",
            "input/synthetic_tokens",
            "synthetic_input_tokens_mean",
        ],
    ),
    (Col::Osl, &["input/prompt/output_tokens", "datasets/0/prompts/osl", "input/output_tokens", "output_tokens_mean"]),
];
/// With one of these, the lengths are unused defaults.
const OTHER_PROMPTS: [&str; 6] = [
    "input/file",
    "input_file",
    "input/public_dataset",
    "input_dataset",
    "input/prompt/sequence_distribution",
    "datasets/0/prompts/sequence_distribution",
];

pub fn read(reader: &mut Reader, root: Value, phase: Value, record: &mut Record) {
    let config = root.get("input_config");
    for (col, paths) in SETTINGS {
        reader.take(record, col, config.any(paths));
    }
    reader.take_all(record, phase, &[(Col::Concurrency, "concurrency"), (Col::RequestRate, "rate")]);
    if ["constant", "gamma", "user_centric"].contains(&phase.get("type").text()) {
        reader.take_label(record, "arrivals", phase.get("type"));
    }
    if config.any(&OTHER_PROMPTS).is_missing() {
        for (col, paths) in LENGTHS {
            let length = config.any(paths);
            reader.take(record, col, if length.is_object() { length.any(&["mean", "value"]) } else { length });
        }
    }
    corrections::add_prefix(record, prefix(config.any(&["datasets/0/prefix_prompts", "input/prompt/prefix_prompt"])));
    for value in root.at("run_info/variation_values").fields() {
        if !has_a_column(value.key()) && reader.meaning(value.key()) != Meaning::Private {
            reader.take_label(record, value.folded_key(), value);
        }
    }
}

/// The tokens before each prompt. The plain `length` is that of prefixes from a pool, which may be empty.
fn prefix(prefixes: Value) -> f64 {
    let has_pool = prefixes.get("pool_size").number() > Some(0.0);
    let is_sent = |field: &Value| field.folded_key().ends_with("_length") || has_pool && field.folded_key() == "length";
    prefixes.fields().filter(is_sent).filter_map(Value::number).sum()
}

/// Whether a swept setting, such as `phases.profiling.concurrency`, is the load, its extent or a length.
fn has_a_column(path: &str) -> bool {
    let last = path.trim_end_matches(".mean").rsplit('.').next().unwrap_or_default();
    ["concurrency", "rate", "requests", "duration", "isl", "osl"].contains(&last)
}
