//! Tells a new measurement from a setting, among the fields of vLLM and SGLang that have no known name.
//!
//! Both write their settings first, then their results from `duration` on. `--metadata` is text that follows
//! `num_prompts`, and a sweep appends `run_number` and then the values that it set. A table keeps that order and loses
//! the types, and sorting the keys does the reverse. What neither shows to be measured stays a label.

use std::cell::LazyCell;
use std::ops::Range;

use crate::normalize::bind::{Dialect, EXTRA, Meaning, Unknown, is_latency};
use crate::normalize::convert::{Reader, Record};
use crate::normalize::syntax::{Place, Value};

const MEASURED: Dialect =
    Dialect { name: "unlisted", rename: |_| Some(EXTRA.to_owned()), latency_scale: None, unknown: Unknown::Extra };

/// The ranges hold the ids of fields, and are empty unless the fields are in the harness's order.
#[derive(Default)]
struct Layout {
    settings: Range<u32>,
    metadata: Range<u32>,
    results: Range<u32>,
    swept: Range<u32>,
    has_types: bool,
    is_sweep: bool,
}

/// [`Reader::absorb`], with each unknown field in `labels` or `extra` by who wrote it.
pub(super) fn absorb(reader: &mut Reader, record: &mut Record, result: Value, dialect: &'static Dialect) {
    let plan = reader.scope(dialect).plan(result);
    let layout = LazyCell::new(|| Layout::of(result));
    let (mut measured, mut chosen) = (Vec::new(), Vec::new());
    for (value, slot) in result.children().zip(plan.iter()) {
        let field = &slot.field;
        let Some(guess) = field.guess.filter(|_| !value.is_missing()) else { continue };
        if guess == Meaning::Extra {
            // `power_limit=400` has the words of a result.
            let can_be_a_label = !value.is_container() && (!field.is_prose || value.number().is_some());
            if can_be_a_label && layout.is_the_users(value) {
                reader.take_label(record, &field.name, value);
                chosen.push(value.id());
            }
        } else if layout.is_measured(value, guess) {
            measured.push(value.id());
        }
    }
    reader.absorb_except(record, result, dialect, |_, value| {
        measured.contains(&value.id()) || chosen.contains(&value.id())
    });
    if !measured.is_empty() {
        let others: Vec<u32> = result.children().map(Value::id).filter(|id| !measured.contains(id)).collect();
        reader.absorb_except(record, result, &MEASURED, |_, value| others.contains(&value.id()));
    }
}

impl Layout {
    fn of(result: Value) -> Self {
        // A field that is absent has the id 0.
        let [prompts, rate, duration, completed, run] =
            ["num_prompts", "request_rate", "duration", "completed", "run_number"].map(|name| result.get(name).id());
        let is_row = matches!(result.place(), Some(Place::Row(_) | Place::Column(_) | Place::Cell(..)));
        let unordered =
            Self { has_types: !is_row && result.get("completed").is_number(), is_sweep: run > 0, ..Self::default() };
        if duration == 0 || completed != duration + 1 {
            return unordered;
        }
        // People append columns of their own, so only what lies before a latency is sure to be the harness's.
        let last_latency = result.children().filter(|field| is_latency(field.folded_key())).last().map_or(0, Value::id);
        Self {
            settings: 0..duration,
            metadata: if prompts > 0 && rate < duration { prompts..rate } else { 0..0 },
            results: duration..if run > duration { run } else { last_latency },
            swept: if run > duration { run..u32::MAX } else { 0..0 },
            ..unordered
        }
    }

    fn is_the_users(&self, value: Value) -> bool {
        self.has_types && !value.text().is_empty()
            || self.metadata.contains(&value.id())
            || self.swept.contains(&value.id())
    }

    fn is_measured(&self, value: Value, guess: Meaning) -> bool {
        let is_written_out = !self.has_types && (value.number().is_some() || value.text().starts_with('['));
        if self.results.contains(&value.id()) {
            return value.is_number() || value.is_container() || is_written_out;
        }
        let may_be_chosen = self.is_sweep || guess == Meaning::Label || self.settings.contains(&value.id());
        self.has_types && !may_be_chosen && (value.is_number() || value.is_array())
    }
}
