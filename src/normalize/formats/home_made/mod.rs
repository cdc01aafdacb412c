//! What a home-made record says beyond the names of its fields: by its key, its case name and its nodes.

mod failures;
mod window;

use std::sync::LazyLock;

use regex::Regex;

pub use failures::is_misnamed;

use super::vllm;
use crate::catalog::BUILT_IN_NAMES;
use crate::normalize::bind::{HOME_MADE, Meaning, Scope, VOCABULARY};
use crate::normalize::convert::{EMPTY, Json, Kind, Reader, Record};
use crate::normalize::syntax::Value;
use crate::normalize::{shape, values};
use crate::schema::Col;

/// Finishes a record whose fields have been read.
pub fn complete(reader: &mut Reader, record: &mut Record, object: Value) {
    record.set_text(Col::Format, HOME_MADE.name);
    split_case(reader, record);
    let scope = reader.scope(&HOME_MADE);
    if record.kind == Kind::Summary {
        drop_speeds(reader, record, object, &scope);
    }
    if !record.has(Col::Serving) && record.labels.iter().any(|(name, value)| names_roles(name, value)) {
        record.set_text(Col::Serving, "disagg");
    }
    // Only one execution has a duration and a count. A number of unknown meaning may be what tells two apart.
    let is_unknown = |field: Value| scope.field(field).meaning == Meaning::Other && field.number().is_some();
    if record.kind == Kind::Single
        && record.has(Col::DurationS)
        && (record.has(Col::RequestsTotal) || record.has(Col::RequestsCompleted))
        && !record.has(Col::Rounds)
        && !record.has(Col::RoundsUsed)
        && !record.has(Col::CacheHitPct)
        && !object.children().any(is_unknown)
    {
        record.kind = Kind::Round;
    }
    if object.children().any(|field| is_side_row(field, &scope)) {
        record.kind = Kind::Pooled;
        reader.not_a_result(record, "a warm-up or a statistic over other rounds is not a measurement");
    }
    // Without drafts, a step gives one token.
    let accepted = object.any(&vllm::ACCEPTED_PER_STEP);
    if accepted.number() > Some(1.0) {
        vllm::note_speculation(record, accepted);
    }
    window::take(reader, record, object, &scope);
    failures::judge(reader, record, object);
}

/// A bare `warmup = true` is not asked, since it mostly says that the run had one.
fn is_side_row(field: Value, scope: &Scope) -> bool {
    let is_round = || scope.field(field).meaning.col() == Some(Col::Round);
    match (field.folded_key(), field.text()) {
        ("is_warmup" | "is_warm_up" | "iswarmup", _) => field.flag() == Some(true),
        (key, text) if shape::is_warm_up(text) => {
            ["run", "label", "tag", "name"].contains(&key) || shape::is_phase(key) || is_round()
        }
        (_, text) => text.starts_with(char::is_alphabetic) && is_round() && shape::sums_up_rounds(text),
    }
}

/// The mean of a throughput that also has a tail is each request's speed, not a mean over rounds.
fn drop_speeds(reader: &mut Reader, record: &mut Record, block: Value, scope: &Scope) {
    let has_tail = block.any(&["p90", "p95", "p99"]).number().is_some();
    for value in block.children() {
        let field = scope.field(value);
        if value.is_object() {
            drop_speeds(reader, record, value, &scope.inside(&field));
        } else if let Meaning::Column(target) = field.meaning
            && has_tail
            && target.over_rounds
            && target.col.is_token_throughput()
            && record.number(target.col) == value.number()
        {
            record.clear(&[target.col]);
            let (name, col) = (value.name(), target.col.name());
            reader.fate(value, || format!("{EMPTY}: unclear_throughput"));
            reader.warn("unclear_throughput", &name, record, || {
                format!("{name} comes with percentiles, so it may be each request's speed; left empty. Map it on the source: fields = {{ {name:?} = \"{col}\" or \"interactivity_tps\" }}")
            });
        }
    }
}

/// `1P3D` or `prefill_workers = 1`: then the parallelism is one worker's, and gives no GPU count.
fn names_roles(label: &str, value: &Json) -> bool {
    static RATIO: LazyLock<Regex> = LazyLock::new(|| crate::text::regex("^[1-9][0-9]*[pP][-_:]?[1-9][0-9]*[dD]$"));
    match value {
        Json::Text(text) => RATIO.is_match(text),
        Json::Whole(1..) => {
            label.contains("prefill")
                && ["workers", "replicas", "instances", "nodes"].iter().any(|word| label.contains(word))
        }
        _ => false,
    }
}

/// On several nodes, the count is nodes × GPUs in each, and a count that fits in one node may be either.
pub fn count_nodes(reader: &mut Reader, record: &mut Record, object: Value) {
    if reader.outside.is_stated(Col::NumGpus) {
        return;
    }
    let is_nodes = |field: &Value| VOCABULARY.signals().nodes.contains(field.folded_key());
    let Some(nodes) = own_fields(object).find(is_nodes).and_then(Value::number).filter(|nodes| *nodes > 1.0) else {
        return;
    };
    let scope = reader.scope(&HOME_MADE);
    let is_count = |meaning: Meaning| matches!(meaning, Meaning::Column(target) if target.col == Col::NumGpus);
    let count = own_fields(object).find(|field| is_count(scope.field(*field).meaning));
    let each = own_fields(object).find(|field| field.folded_key() == "gpus_per_node").and_then(Value::number);
    if let Some(count) = count {
        let is_total = ["total", "world"].iter().any(|word| count.folded_key().contains(word));
        if !is_total && count.number() != each.map(|each| nodes * each) {
            warn_if_one_node(reader, record, count.number(), nodes);
        }
    } else if let Some(each) = each {
        reader.name(record, Col::NumGpus, &(nodes * each).to_string());
    } else if record.has(Col::NumGpus) {
        record.clear(&[Col::NumGpus, Col::Tp]);
        reader.warn("ambiguous_value", "num_gpus", record, || {
            format!("the GPU count may be that of one of the {nodes} nodes or of all; left empty. Set num_gpus")
        });
    } else if ![Col::Pp, Col::Dp, Col::Replicas].iter().any(|&col| record.number(col) > Some(1.0)) {
        warn_if_one_node(reader, record, record.number(Col::Tp), nodes);
    }
}

fn warn_if_one_node(reader: &mut Reader, record: &Record, gpus: Option<f64>, nodes: f64) {
    const LARGEST_NODE: f64 = 8.0;
    if let Some(gpus) = gpus.filter(|gpus| *gpus <= LARGEST_NODE) {
        reader.warn("doubtful_gpu_count", "num_gpus", record, || {
            format!("{gpus} is taken for the GPUs of all {nodes} nodes, but may be those of one. Name the count total_gpus, or set num_gpus")
        });
    }
}

/// An object's fields, with those that are only grouped under a key such as `config`.
fn own_fields(object: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    let groups = object.children().filter(|field| field.is_object() && VOCABULARY.is_grouping(field.key()));
    object.children().chain(groups.flat_map(Value::children))
}

/// `short-c32` is the workload `short` at concurrency 32, where the record does not say so itself.
fn split_case(reader: &mut Reader, record: &mut Record) {
    let Some(case) = record.text(Col::CaseName).map(str::to_owned) else { return };
    let Some((workload, load)) = loaded_case(&case) else { return };
    if !record.has_load() {
        reader.name(record, Col::Concurrency, load);
    }
    if ![Col::Isl, Col::Scenario, Col::Dataset].iter().any(|&col| record.has(col)) {
        reader.name(record, Col::Scenario, workload);
    }
}

/// The parts of a case name before and after its `-c`.
pub(super) fn loaded_case(name: &str) -> Option<(&str, &str)> {
    name.rsplit_once("-c").or_else(|| name.rsplit_once("_c")).filter(|(_, load)| load.parse::<u32>().is_ok())
}

/// Reads the key of `{"h100": {…}, "h200": {…}}` as the dimension that it stands for.
pub fn name_by_key(reader: &mut Reader, record: &mut Record, child: Value, has_siblings: bool) {
    let (key, name, numbered) = (child.key(), child.name(), VOCABULARY.numbered(child.key()));
    if let Some((setting, number)) =
        numbered.as_ref().filter(|(setting, _)| VOCABULARY.is_unmeasured(setting) && dimension(setting).is_none())
    {
        return record.labels.extend(number.parse().map(|number| (setting.as_str().into(), Json::number(number))));
    }
    let numbered = numbered
        .as_ref()
        .and_then(|(name, number)| Some((dimension(name).filter(|col| col.is_measure())?, number.as_str())));
    let named = numbered
        .or_else(|| Some((keyed_by(name.strip_suffix(key)?.trim_end_matches('.'))?, key)))
        .or_else(|| values::is_engine(key).then_some((Col::Framework, key)))
        .or_else(|| values::lengths(key).map(|_| (Col::Scenario, key)))
        .or_else(|| BUILT_IN_NAMES.known_hardware(key).map(|_| (Col::Hardware, key)))
        .or_else(|| loaded_case(key).map(|_| (Col::CaseName, key)));
    match named.filter(|(col, text)| values::cells(*col, text, Default::default()).is_ok()) {
        Some((col, text)) => reader.name(record, col, text),
        None if !has_siblings || VOCABULARY.is_grouping(key) => {}
        // Two lists stay apart, but `rows` is no variant.
        None if VOCABULARY.is_list_name(key) || keyed_by(key).is_some() => record.label("list", key),
        None => {
            record.group =
                Some(record.group.as_ref().map_or_else(|| key.into(), |outer| format!("{outer}/{key}").into()));
        }
    }
}

/// The dimension whose values are the keys inside `engines` or `results_by_gpu`.
fn keyed_by(holder: &str) -> Option<Col> {
    let holder = holder.to_lowercase();
    let holder = holder.rsplit_once("by_").map_or(&*holder, |(_, by)| by);
    dimension(holder.trim_end_matches('s')).or_else(|| dimension(holder))
}

fn dimension(name: &str) -> Option<Col> {
    VOCABULARY.target(name).map(|target| target.col).filter(|col| col.is_dimension())
}
