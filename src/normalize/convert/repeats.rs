//! Most rows of a long table repeat another's setup, with other figures, at another load or on another day. Such a row
//! is not read again: it becomes the finished run of the first, with its own numbers and place.

use std::rc::Rc;

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::record::{Fields, JsonWriter};
use super::{Json, Reader, Record};
use crate::normalize::bind::{Dialect, Plain, Plan, Target};
use crate::normalize::syntax::{Content, Place, Value};
use crate::normalize::values;
use crate::schema::Col;

const MOST_SETUPS: usize = 2048;

/// For rows in a format that asks of a figure only whether it is there.
#[derive(Default)]
pub struct Repeats {
    /// By all that a row says but for its numbers, and by what lies around it.
    runs: HashMap<Vec<u8>, Finished>,
    /// The number of the list that is being read.
    list: u64,
    /// Equal for lists whose dated rows come to the same runs, such as the files of two nights.
    surroundings: Option<u64>,
    /// Whether the path or the user has a say in the list's loads, and in its dates.
    is_spoken_of: (bool, bool),
    /// The last, as written and in days.
    day: (String, Option<f64>),
    setup: Vec<u8>,
    numbers: Vec<(Col, f64)>,
    /// Those without a column, each with its place in the row.
    extra: Vec<(usize, f64)>,
    hits: usize,
    is_in_vain: bool,
}

struct Finished {
    record: Record,
    filled: Vec<Col>,
    /// The last that had it.
    list: u64,
    extra: Fields,
    json: JsonWriter,
    /// Where the row's numbers lie in `extra`.
    places: Vec<usize>,
    plan: Rc<Plan>,
}

impl Reader<'_> {
    /// Has `read` go through the rows of `list`, around which lies `top`.
    pub fn with_repeats(&mut self, list: Value, top: &Record, read: impl FnOnce(&mut Self, &mut Repeats)) {
        let mut repeats = std::mem::take(&mut self.memo.repeats);
        let words = self.outside.mere_words().filter(|_| top.is_blank() && !self.is_named_as_warm_up);
        repeats.surroundings = words.map(|words| xxh3_64(format!("{words} {:?}", list.style()).as_bytes()));
        repeats.is_spoken_of = (self.outside.speaks_of(Col::Concurrency), self.outside.is_stated(Col::Date));
        (repeats.list, repeats.is_in_vain) = (repeats.list + 1, false);
        read(self, &mut repeats);
        self.memo.repeats = repeats;
    }

    /// Says that a figure's value has decided something else about the run that is being read.
    pub fn forbid_repeats(&mut self) {
        self.last_run = None;
    }
}

impl Repeats {
    /// Emits the run of `row`, if need be by calling `read`, which says whether it was of that dialect.
    pub fn read(
        &mut self,
        reader: &mut Reader,
        (place, row): (Place, Value),
        (top, dialect): (&Record, &'static Dialect),
        read: impl FnOnce(&mut Reader, Record) -> bool,
    ) {
        let is_possible = !self.is_in_vain && reader.fates.is_none() && top.group.is_none() && row.is_object();
        let plan = is_possible.then(|| reader.scope(dialect).plan(row));
        let Some(plan) = plan.filter(|plan| self.part(reader, row, plan)) else {
            read(reader, top.inside(place));
            return;
        };
        if let Some(run) = self.runs.get_mut(&self.setup).filter(|run| Rc::ptr_eq(&run.plan, &plan)) {
            if std::mem::replace(&mut run.list, self.list) != self.list {
                reader.adopt(&mut run.record, top, dialect);
                run.filled = run.record.filled();
            }
            run.take(&self.numbers, &self.extra);
            run.record.locate(top.location(), place);
            self.hits += 1;
            reader.store_run(&run.record, &run.filled);
            return;
        }
        let state = |reader: &Reader| (reader.records, reader.findings.count(), reader.faults.len());
        let (records, findings, faults) = state(reader);
        reader.last_run = Some(None);
        let is_plain = read(reader, top.inside(place)) && state(reader) == (records + 1, findings, faults);
        if let Some(run) = reader.last_run.take().flatten().filter(|_| is_plain).and_then(|run| self.finish(run, plan))
        {
            self.runs.insert(self.setup.clone(), run);
        }
        if self.runs.len() == MOST_SETUPS {
            self.runs.clear();
            self.is_in_vain = std::mem::take(&mut self.hits) < MOST_SETUPS / 4;
        }
    }

    /// Parts a row into its numbers and the rest, and says whether it is flat.
    fn part(&mut self, reader: &Reader, row: Value, plan: &Plan) -> bool {
        self.setup.clear();
        self.numbers.clear();
        self.extra.clear();
        let (style, mut surroundings) = (reader.rules.style(row.style()), None);
        for (at, (value, slot)) in row.descendants().zip(plan).enumerate() {
            let content = value.content();
            match slot.plain {
                Some(Plain::Column(Target { col, scale, .. })) if col != Col::Concurrency || !self.is_spoken_of.0 => {
                    let number = match content {
                        Content::Number(number) => values::checked(col, number, scale),
                        Content::Text(text) => values::measure(col, text, scale, style),
                        _ => Ok(None),
                    };
                    if let Some(number) = number.ok().flatten().filter(|number| *number > 0.0) {
                        self.numbers.push((col, number));
                        continue;
                    }
                }
                Some(Plain::Date)
                    if !self.is_spoken_of.1
                        && let Some(day) = self.day(content.text()) =>
                {
                    self.numbers.push((Col::Date, day));
                    surroundings = self.surroundings;
                    continue;
                }
                Some(Plain::Extra) if let Some(number) = reader.json_number(value) => {
                    self.extra.push((at, number));
                    continue;
                }
                _ => {}
            }
            let mut start = |kind: u32| self.setup.extend_from_slice(&(at as u32 * 8 + kind).to_ne_bytes());
            match content {
                Content::Null => start(0),
                Content::Bool(flag) => start(1 + u32::from(flag)),
                Content::Number(number) => {
                    start(3);
                    self.setup.extend_from_slice(&number.to_ne_bytes());
                }
                Content::Text(text) => {
                    start(4);
                    self.setup.extend_from_slice(text.as_bytes());
                    // No text has this byte.
                    self.setup.push(0xff);
                }
                Content::Array | Content::Object => return false,
            }
        }
        self.setup.extend_from_slice(&surroundings.unwrap_or(self.list).to_ne_bytes());
        true
    }

    fn day(&mut self, text: &str) -> Option<f64> {
        if self.day.0 != text {
            self.day = (text.to_owned(), values::bare_day(text));
        }
        self.day.1
    }

    /// `None` unless each of the row's numbers went where it was expected.
    fn finish(&self, mut record: Record, plan: Rc<Plan>) -> Option<Finished> {
        let extra = std::mem::take(&mut record.extra);
        let place = |&(at, number): &(usize, f64)| {
            extra.iter().position(|(name, own)| Rc::ptr_eq(name, &plan[at].field.name) && *own == Json::number(number))
        };
        let places: Vec<usize> = self.extra.iter().map(place).collect::<Option<_>>()?;
        let took_all =
            places.is_sorted_by(|a, b| a < b) && self.numbers.iter().all(|&(col, own)| record.number(col) == Some(own));
        // A window is worked out from a row's own times.
        let has_window = record.has(Col::StartedAt) || record.has(Col::EndedAt);
        let (filled, list, json) = (record.filled(), self.list, JsonWriter::default());
        (took_all && !has_window).then_some(Finished { record, filled, list, extra, json, places, plan })
    }
}

impl Finished {
    fn take(&mut self, numbers: &[(Col, f64)], extra: &[(usize, f64)]) {
        numbers.iter().for_each(|&(col, number)| self.record.set(col, number));
        let mut has_changed = false;
        for (&at, &(_, number)) in self.places.iter().zip(extra) {
            has_changed |= std::mem::replace(&mut self.extra[at].1, Json::number(number)) != self.extra[at].1;
        }
        if has_changed && let Some(json) = self.json.object(&self.extra) {
            self.record.set_text(Col::Extra, json);
        }
    }
}
