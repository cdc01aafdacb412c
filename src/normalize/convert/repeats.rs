//! Most rows of a long table repeat another's setup, with other figures and at another load. Such a row is not read
//! again: it becomes the finished run of the first, with its own numbers and place.

use std::rc::Rc;

use foldhash::HashMap;

use super::record::Fields;
use super::{Json, Reader, Record};
use crate::normalize::bind::{Dialect, Plain, Plan, Target};
use crate::normalize::syntax::{Content, Place, Value};
use crate::normalize::values;
use crate::schema::Col;

const MOST_SETUPS: usize = 1024;

/// For the rows of one list, in a format that asks of a figure only whether it is there.
#[derive(Default)]
pub struct Repeats {
    /// By all that a row says but for its numbers.
    runs: HashMap<Vec<u8>, Finished>,
    setup: Vec<u8>,
    numbers: Vec<(Col, f64)>,
    /// Those without a column, each with its place in the row.
    extra: Vec<(usize, f64)>,
    hits: usize,
    is_in_vain: bool,
}

pub(super) struct Finished {
    pub record: Record,
    pub month: Rc<str>,
    pub filled: Vec<Col>,
    extra: Fields,
    /// Where the row's numbers lie in `extra`.
    places: Vec<usize>,
    plan: Rc<Plan>,
}

impl Repeats {
    /// Emits the run of `row`, if need be by calling `read`, which says whether it was of that dialect.
    /// `top` is what lies around the list.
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
            self.numbers.iter().for_each(|&(col, number)| run.record.set(col, number));
            let extra = || run.places.iter().zip(&self.extra).map(|(&at, &(_, number))| (at, Json::number(number)));
            if extra().any(|(at, number)| run.extra[at].1 != number) {
                extra().for_each(|(at, number)| run.extra[at].1 = number);
                reader.memo.extra.object(&run.extra).into_iter().for_each(|json| run.record.set_text(Col::Extra, json));
            }
            run.record.locate(top.location(), place);
            self.hits += 1;
            return reader.emit_again(run);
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
            *self = Self { is_in_vain: self.hits < MOST_SETUPS / 4, ..Self::default() };
        }
    }

    /// Parts a row into its numbers and the rest, and says whether it is flat.
    fn part(&mut self, reader: &mut Reader, row: Value, plan: &Plan) -> bool {
        self.setup.clear();
        self.numbers.clear();
        self.extra.clear();
        let (style, is_load_free) = (reader.rules.style(row.style()), !reader.outside.speaks_of(Col::Concurrency));
        for (at, (value, slot)) in row.children().zip(plan).enumerate() {
            let content = value.content();
            match slot.plain {
                Some(Plain::Column(Target { col, scale, .. })) if is_load_free || col != Col::Concurrency => {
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
        true
    }

    /// `None` unless each of the row's numbers went where it was expected.
    fn finish(&self, (mut record, month): (Record, Rc<str>), plan: Rc<Plan>) -> Option<Finished> {
        let extra = std::mem::take(&mut record.extra);
        let place = |&(at, number): &(usize, f64)| {
            extra.iter().position(|(name, own)| Rc::ptr_eq(name, &plan[at].field.name) && *own == Json::number(number))
        };
        let places: Vec<usize> = self.extra.iter().map(place).collect::<Option<_>>()?;
        let took_all =
            places.is_sorted_by(|a, b| a < b) && self.numbers.iter().all(|&(col, own)| record.number(col) == Some(own));
        // A window is worked out from a row's own times.
        let has_window = record.has(Col::StartedAt) || record.has(Col::EndedAt);
        (took_all && !has_window).then(|| Finished { filled: record.filled(), record, month, extra, places, plan })
    }
}
