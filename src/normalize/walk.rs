//! Finds the records in a document. A known format reads its own; any other object with metrics is a
//! home-made record, and inherits the dimensions of the objects around it.

use super::bind::{HOME_MADE, Meaning, Scope, VOCABULARY};
use super::convert::{Kind, Reader, Record, Repeats, SHOWN_APART};
use super::formats::{self, Format, home_made};
use super::shape::{Frame, trees};
use super::syntax::{Place, Value};
use super::{request_log, tables};
use crate::schema::Col;

/// `last` is the format of the previous sibling, which is nearly always this one's too.
pub fn visit(reader: &mut Reader, value: Value, mut record: Record, last: &mut Option<&'static Format>) {
    *last = last.filter(|format| (format.recognises)(value)).or_else(|| formats::recognise(value));
    if let Some(format) = last {
        reader.format.get_or_insert(format.name);
        record.set_text(Col::Format, format.name);
        (format.read)(reader, value, record);
    } else if request_log::recognises(reader, value) {
        request_log::read_list(reader, value, record, false);
    } else if is_table(reader, value) {
        reader.fate(value, || SHOWN_APART.to_owned());
        tables::frames(reader, trees::list_grid(value))
            .iter()
            .for_each(|frame| tables::read(reader, frame, record.clone()));
    } else if value.is_array() {
        let mut last = None;
        if record.location().is_empty() {
            reader.with_repeats(value, &record, |reader, repeats| {
                formats::located(value).for_each(|row| visit_row(reader, row, &record, &mut last, repeats));
            });
        } else {
            for (index, item) in value.children().enumerate().filter(|(_, item)| item.is_container()) {
                visit(reader, item, record.inside(format_args!("[{index}]")), &mut last);
            }
        }
    } else if value.is_object() {
        read_object(reader, value, record);
    }
}

fn visit_row(
    reader: &mut Reader,
    (place, row): (Place, Value),
    top: &Record,
    last: &mut Option<&'static Format>,
    repeats: &mut Repeats,
) {
    match last.and_then(|format| format.repeats) {
        Some(dialect) => repeats.read(reader, (place, row), (top, dialect), |reader, record| {
            visit(reader, row, record, last);
            last.is_some_and(|format| format.name == dialect.name)
        }),
        None => visit(reader, row, top.inside(place), last),
    }
}

/// Reads the rows of a table. One that is all of its table lies where the table does.
pub fn rows(reader: &mut Reader, list: Value, top: &Record, is_one_record: bool, has_a_harness: bool) {
    let (mut last, scope) = (None, reader.scope(&HOME_MADE));
    reader.with_repeats(list, top, |reader, repeats| {
        for row in list.children() {
            let read = |reader: &mut Reader, record| match measures(reader, row, &scope) {
                true => read_record(reader, row, record, true, &[], &[]),
                false => unclear_fields(reader, row, &scope, &record),
            };
            match (row.place().filter(|_| !is_one_record), has_a_harness) {
                (Some(place), true) => visit_row(reader, (place, row), top, &mut last, repeats),
                (Some(place), false) => repeats.read(reader, (place, row), (top, &HOME_MADE), |reader, record| {
                    read(reader, record);
                    true
                }),
                (None, true) => visit(reader, row, top.clone(), &mut last),
                (None, false) => read(reader, top.clone()),
            }
        }
    });
}

fn is_table(reader: &Reader, list: Value) -> bool {
    list.first().is_container() && trees::is_table(list, &|name| reader.meaning(name))
}

fn read_object(reader: &mut Reader, object: Value, record: Record) {
    let (scope, mut faults) = (reader.scope(&HOME_MADE), Vec::new());
    let table = trees::in_object(object, &|name| reader.meaning(name), &mut faults);
    faults.into_iter().for_each(|fault| fault.add_to(&mut reader.faults));
    if table.is_none() && !holds_records(reader, object) {
        return unclear_fields(reader, object, &scope, &record);
    }
    let (mut frames, mut parts) = table.map(|(grid, parts)| (tables::frames(reader, grid), parts)).unwrap_or_default();
    parts.extend(trees::shared_loads(object, &|name| reader.meaning(name)));
    let (has_figures, mut record) = (measures(reader, object, &scope), record);
    // Lists of percentiles beside the object's other figures are of the same run.
    if let Some(frame) = frames
        .pop_if(|frame| has_figures && frame.is_one_record() && frame.names.iter().any(|name| !name.group.is_empty()))
    {
        reader.with_rows(&frame, 0..1, |reader, list| reader.absorb(&mut record, list.first(), &HOME_MADE));
    }
    read_record(reader, object, record, has_figures, &frames, &parts);
}

/// `frames` are the table that some of the object's fields, its `parts`, make together.
fn read_record(
    reader: &mut Reader,
    object: Value,
    mut record: Record,
    has_figures: bool,
    frames: &[Frame],
    parts: &[Value],
) {
    let (mut children, mut misnamed) = (Vec::new(), Vec::new());
    reader.absorb_except(&mut record, object, &HOME_MADE, |reader, value| {
        if parts.iter().any(|part| part.id() == value.id()) {
            reader.fate(value, || SHOWN_APART.to_owned());
        } else if is_child(reader, value) {
            children.push(value);
        } else if home_made::is_misnamed(value) {
            misnamed.push(value);
        } else {
            return false;
        }
        true
    });
    misnamed.into_iter().for_each(|value| reader.take_extra(&mut record, value));
    home_made::count_nodes(reader, &mut record, object);
    let is_rounds =
        |child: &Value| VOCABULARY.is_list_of_rounds(child.folded_key()) || has_figures && child.folded_key() == "runs";
    let has_rounds = children.iter().any(is_rounds);
    let (requests, frames): (Vec<&Frame>, Vec<&Frame>) = frames
        .iter()
        .partition(|frame| has_figures && super::bind::requests::is_log(frame, &|name| reader.meaning(name)));
    let has_figures = absorb_lone_tables(reader, &mut record, &mut children) || has_figures;
    if has_figures && has_rounds {
        reader.note("recomputed", "", &record, || {
            "figures beside a list of rounds are recomputed from the rounds".to_owned()
        });
    } else if has_figures {
        reader.format.get_or_insert(HOME_MADE.name);
        let around = (!children.is_empty() || !frames.is_empty()).then(|| record.clone());
        home_made::complete(reader, &mut record, object);
        match (children.iter().position(|child| request_log::recognises(reader, *child)), requests.first()) {
            (Some(at), _) => request_log::read_list(reader, children.remove(at), record, true),
            (None, Some(frame)) => request_log::read(reader, frame, record, true),
            (None, None) => reader.emit_run(record),
        }
        let Some(around) = around else { return };
        record = around;
    }
    if has_figures || has_rounds {
        record = record.without_results();
    } else if !matches!(children[..], [only] if only.is_object()) {
        // A count or a duration above several records may be each one's or their sum.
        let (extra, kind) = (std::mem::take(&mut record.extra), record.kind);
        record = record.without_results();
        (record.extra, record.kind) = (extra, kind);
    }
    frames.into_iter().for_each(|frame| tables::read(reader, frame, record.clone()));
    let has_siblings = children.iter().filter(|child| !VOCABULARY.is_unmeasured(child.key())).nth(1).is_some();
    let mut names = std::collections::HashSet::new();
    for (index, child) in children.iter().enumerate() {
        // The location already ends in this object's key.
        let name = child.name();
        let step = name.strip_prefix(&format!("{}.", object.key())).unwrap_or(&name);
        let mut record = record.inside(step);
        if VOCABULARY.is_unmeasured(child.key()) {
            reader.not_a_result(&record, "warm-ups, targets and differences are not measurements");
            continue;
        }
        if !names.insert(step.to_owned()) {
            record = record.inside(index);
        }
        if is_rounds(child) {
            record.kind = Kind::Round;
        } else {
            home_made::name_by_key(reader, &mut record, *child, has_siblings);
        }
        visit(reader, *child, record, &mut None);
    }
}

/// A list with a metric or a percentile in each item holds figures of the object around it, if its key names a figure
/// or only groups, and it makes one record. Returns whether there was any.
fn absorb_lone_tables(reader: &mut Reader, record: &mut Record, children: &mut Vec<Value>) -> bool {
    let is_own = |child: Value| VOCABULARY.is_grouping(child.key()) || reader.meaning(child.key()).is_figure();
    let tables: Vec<Value> =
        children.iter().copied().filter(|&child| is_own(child) && is_table(reader, child)).collect();
    let count = children.len();
    for table in tables {
        let frames = super::shape::frames(trees::list_grid(table), &|name| reader.meaning(name), &mut Vec::new());
        if let [frame] = &frames[..]
            && frame.len() == 1
        {
            reader.fate(table, || SHOWN_APART.to_owned());
            reader.with_rows(frame, 0..1, |reader, list| reader.absorb(record, list.first(), &HOME_MADE));
            children.retain(|child| child.id() != table.id());
        }
    }
    children.len() < count
}

/// Whether a nested value holds records of its own, rather than more fields of its parent.
#[inline]
fn is_child(reader: &mut Reader, value: Value) -> bool {
    let only_groups = |reader: &Reader| {
        value.is_object()
            && VOCABULARY.is_grouping(value.key())
            && formats::recognise(value).is_none()
            && !has_a_table(reader, value)
    };
    value.is_container() && !only_groups(reader) && holds_records(reader, value)
}

/// A table in doubt counts, so that its finding is made.
fn has_a_table(reader: &Reader, object: Value) -> bool {
    let mut faults = Vec::new();
    trees::in_object(object, &|name| reader.meaning(name), &mut faults).is_some() || !faults.is_empty()
}

fn holds_records(reader: &mut Reader, value: Value) -> bool {
    if !value.is_container() {
        return false;
    }
    let scope = reader.scope(&HOME_MADE);
    value.is_object() && (says_inference(reader, value, &scope) || has_a_table(reader, value))
        || formats::recognise(value).is_some()
        || request_log::recognises(reader, value)
        || is_table(reader, value)
        || value.children().any(|child| holds_records(reader, child))
}

/// Whether the object's own fields, nested groups included, measure inference.
fn measures(reader: &mut Reader, object: Value, scope: &Scope) -> bool {
    any_field(reader, object, scope, true)
}

/// The same for a field at any depth, which is quicker to tell.
fn says_inference(reader: &mut Reader, object: Value, scope: &Scope) -> bool {
    any_field(reader, object, scope, false)
}

fn any_field(reader: &mut Reader, object: Value, scope: &Scope, is_own: bool) -> bool {
    let counts_tokens = || {
        object.children().any(|value| matches!(scope.field(value).meaning.col(), Some(Col::OutputTokens | Col::Osl)))
    };
    object.children().any(|value| {
        let field = scope.field(value);
        if value.is_object() && !value.has("value") {
            return any_field(reader, value, &scope.inside(&field), is_own) && !(is_own && is_child(reader, value));
        }
        // A plain latency or request rate could be any service's, so it takes a word about tokens.
        !value.is_missing()
            && !value.is_array()
            && match field.meaning {
                Meaning::UnclearThroughput => {
                    field.name.contains("tok") || field.name.contains("tps") || counts_tokens()
                }
                meaning => meaning.is_about_tokens(),
            }
    })
}

/// An object that is no record may be one for want of a mapping, and then the user should hear which.
fn unclear_fields(reader: &mut Reader, object: Value, scope: &Scope, record: &Record) {
    let names_a_latency = |value: Value| ["ttft", "tpot"].iter().any(|word| value.folded_key().contains(word));
    for value in object.children() {
        let (name, meaning) = (value.key(), scope.field(value).meaning);
        if (meaning.is_figure() && !meaning.is_bare_latency() || names_a_latency(value)) && value.number().is_some() {
            reader.note("not_a_result", name, record, || {
                format!("{name} comes with no known metric of tokens, so the record is left out. If it is an LLM result, map a field: fields = {{ \"…\" = \"output_tps\" }}")
            });
        }
    }
}
