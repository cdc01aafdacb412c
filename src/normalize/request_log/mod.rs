//! Lists with a request in each row. Blocks of rows are converted side by side, and wait until the last is read: only
//! then is it known which runs there are, and when each began.

mod block;
mod spool;
mod stream;

use std::collections::BTreeMap;

use anyhow::Result;
use foldhash::HashMap;
use rayon::prelude::*;

pub use block::Block;
pub use stream::Layout;

use block::{Group, Key};
use spool::Spool;

use super::bind::requests::{self, SAMPLE, Settings, Use};
use super::bind::{HOME_MADE, Meaning, Scope};
use super::convert::{Reader, Record, Run, SHOWN_APART};
use super::findings::Findings;
use super::formats::aiperf;
use super::shape::{Frame, trees};
use super::syntax::Value;
use crate::schema::{Col, Latency};

const NAME: &str = "request-log";
/// Requests on both sides of midnight are one run if the pause is below the first, and the whole below the second.
const SECONDS_AROUND_MIDNIGHT: (f64, f64) = (3600.0, 86_400.0);

#[derive(Default)]
pub struct Log {
    /// Of its text, if it was streamed.
    pub digest: crate::text::Digest,
    /// Its first row and what its columns are for, unless a harness wrote it.
    header: Option<(Frame, Settings)>,
    groups: Vec<Group>,
    known: HashMap<Key, u32>,
    /// For each block, the places of its groups in `groups`.
    places: Vec<Vec<u32>>,
    spool: Spool,
    findings: Findings,
    gaps_ms: Vec<f64>,
    signs: aiperf::Signs,
}

/// Whether the items of a list are requests. It is asked about every list, so the first item must show a sign.
pub fn recognises(reader: &mut Reader, list: Value) -> bool {
    fn is_timed(row: Value, scope: &Scope) -> bool {
        row.fields().any(|value| match scope.field(value) {
            field if value.is_object() => is_timed(value, &scope.inside(&field)),
            field => {
                !value.is_array()
                    && matches!(field.meaning, Meaning::BareLatency { latency: Latency::Ttft | Latency::E2e, .. })
            }
        })
    }
    let scope = list.first().is_object().then(|| reader.scope(&HOME_MADE));
    // A request that failed may have no timings.
    scope.is_some_and(|scope| list.children().take(8).any(|row| is_timed(row, &scope)))
        && requests::is_log(&trees::of_objects(list, SAMPLE), &|name| reader.meaning(name))
}

/// With `is_one_run`, they are all the requests of `record`, which is complete.
pub fn read_list(reader: &mut Reader, list: Value, record: Record, is_one_run: bool) {
    reader.fate(list, || SHOWN_APART.to_owned());
    read(reader, &Frame { style: list.style(), ..trees::of_objects(list, usize::MAX) }, record, is_one_run);
}

pub fn read(reader: &mut Reader, frame: &Frame, record: Record, is_one_run: bool) {
    let mut log = Log::starting_with(frame, Settings::learn(frame, &reader.rules.fields));
    let block = log.header.as_ref().map(|(_, settings)| Block::of_frame(frame, settings, reader.rules));
    // One block is in memory already.
    block.into_iter().for_each(|block| log.hold(block));
    log.emit(reader, record, is_one_run);
}

impl Log {
    fn starting_with(frame: &Frame, settings: Settings) -> Self {
        Self { header: Some((frame.select(0, &Vec::from_iter(0..frame.names.len())), settings)), ..Self::default() }
    }

    pub fn hold(&mut self, Block { groups, requests, findings, gaps_ms, signs }: Block) {
        let mut place = |(key, group): (Key, Group)| {
            let at = *self.known.entry(key).or_insert(self.groups.len() as u32);
            match self.groups.get_mut(at as usize) {
                Some(known) => known.join(&group),
                None => self.groups.push(group),
            }
            at
        };
        self.places.push(groups.into_iter().map(&mut place).collect());
        self.spool.push(requests);
        self.findings.extend(findings);
        self.gaps_ms.extend(gaps_ms);
        self.signs.join(signs);
    }

    /// Emits its runs, each with what `top` says, and then their requests.
    pub fn emit(mut self, reader: &mut Reader, mut top: Record, is_one_run: bool) {
        reader.findings.extend(std::mem::take(&mut self.findings));
        match &self.header {
            Some((first, settings)) => explain(reader, first, settings, &top),
            None => aiperf::describe_requests(reader, &mut top, &mut self.gaps_ms, self.signs),
        }
        if !is_one_run && self.header.is_some() {
            reader.format.get_or_insert(NAME);
            top.set_text(Col::Format, NAME);
        }
        if is_one_run && self.groups.is_empty() {
            return reader.emit_run(top);
        }
        let leaders = if is_one_run || self.header.is_none() { vec![0; self.groups.len()] } else { self.leaders() };
        for (at, &leader) in leaders.iter().enumerate().filter(|(at, leader)| at != *leader) {
            let group = self.groups[at].clone();
            self.groups[leader].join(&group);
        }
        let mut runs: BTreeMap<usize, Run> = leaders.iter().map(|&leader| (leader, Run::default())).collect();
        for (&leader, run) in &mut runs {
            let group = &self.groups[leader];
            let mut record = match group.settings.as_ref().filter(|_| !is_one_run) {
                Some(settings) => with_settings(reader, settings, &top),
                None => top.clone(),
            };
            let day = group.day.or(block::day_of(group.starts.0, reader.rules.style).filter(|_| self.header.is_none()));
            record.set(Col::Date, record.number(Col::Date).filter(|_| is_one_run).or(day).or(record.number(Col::Date)));
            *run = reader.start_run(record, group.starts, group.count);
        }

        let (source, artifact, sink) = (&reader.rules.source, reader.artifact, reader.sink());
        let emit = |(at, places): (usize, &Vec<u32>)| {
            let runs: Vec<Run> = places.iter().map(|&place| runs[&leaders[place as usize]].clone()).collect();
            self.spool.take(at)?.into_chunks(source, artifact, &runs)?.into_iter().try_for_each(&*sink)
        };
        let outcome: Result<()> = match self.places.len() {
            1 => self.places.iter().enumerate().try_for_each(emit),
            _ => self.places.par_iter().enumerate().try_for_each(emit),
        };
        reader.check(outcome);
    }

    /// For each group, the one that stands for its run.
    fn leaders(&self) -> Vec<usize> {
        let (mut leaders, (longest_pause, longest_run)) = (vec![0; self.groups.len()], SECONDS_AROUND_MIDNIGHT);
        let mut keys: Vec<(&Key, usize)> = self.known.iter().map(|(key, &at)| (key, at as usize)).collect();
        keys.sort();
        for days in keys.chunk_by(|a, b| a.0.settings == b.0.settings) {
            // The undated sort last, and join the first day.
            let (mut leader, mut last) = (days[0].1, f64::NAN);
            for &(key, at) in days {
                let moments = self.groups[at].moments;
                let goes_on =
                    moments.0 - last < longest_pause && moments.1 - self.groups[leader].moments.0 < longest_run;
                leader = if key.day == Key::UNDATED {
                    days[0].1
                } else if goes_on {
                    leader
                } else {
                    at
                };
                (leaders[at], last) = (leader, moments.1);
            }
        }
        leaders
    }
}

fn with_settings(reader: &mut Reader, settings: &Frame, top: &Record) -> Record {
    let mut record = top.inside(settings.row(0).place);
    reader.with_rows(settings, 0..1, |reader, list| {
        let (scope, mut labels) = (reader.scope(&HOME_MADE), Vec::new());
        reader.absorb_except(&mut record, list.first(), &HOME_MADE, |_, value| {
            let is_label = scope.field(value).meaning.col().is_none();
            labels.extend(is_label.then_some(value));
            is_label
        });
        labels.into_iter().for_each(|value| reader.take_label(&mut record, value.folded_key(), value));
    });
    record
}

/// Tells `inspect` what each column is for, and the user of those that may be settings.
fn explain(reader: &mut Reader, first: &Frame, settings: &Settings, top: &Record) {
    for name in &settings.doubted {
        reader.warn("unclear_setting", name, top, || {
            format!("{name} changes from one request to the next, so its values are pooled in one run. If it is a setting, map it: fields = {{ {name:?} = \"label\" }}")
        });
    }
    if reader.fates.is_none() {
        return;
    }
    let uses = settings.uses(first, &reader.rules.fields);
    reader.with_rows(first, 0..1, |reader, list| {
        for (value, purpose) in list.first().children().zip(uses) {
            reader.fate(value, || match purpose {
                Use::Value(target) => format!("requests.{}", target.col.name()),
                Use::Date(..) => "date".to_owned(),
                Use::Error | Use::Status => "requests.succeeded".to_owned(),
                Use::Setting => SHOWN_APART.to_owned(),
                Use::Unused => format!("{}: no setting of the run", super::convert::NOT_STORED),
            });
        }
    });
}
