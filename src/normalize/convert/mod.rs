//! Convert: what a format reads an artifact with. It takes values into records, and emits the records as rows.

mod absorb;
mod doubts;
mod emit;
mod fork;
mod keep;
mod outside;
mod record;
mod repeats;
mod requests;
mod rest;
mod rows;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use bytes::Bytes;
use foldhash::HashMap;

pub use record::{Json, Kind, Record};
pub use repeats::Repeats;
pub use requests::{Request, Requests, Run, Span};
pub use rows::{Chunk, Rows, Sink};

use outside::{Outside, Said};
use record::JsonWriter;

use super::bind::{Dialect, Meaning, Scope, Scopes};
use super::findings::{Findings, Severity};
use super::inspect::Fates;
use super::path::Segments;
use super::rules::Rules;
use super::shape::{Frame, is_warm_up};
use super::syntax::{Content, Document, Fault, Value};
use super::values::{self, Cells, Problem};
use crate::schema::account::Account;
use crate::schema::{Col, Latency, Type, base};

/// How the fates start whose values `inspect` must not show in full.
pub const NEVER_STORED: &str = "never stored";
pub const NOT_STORED: &str = "not stored";
pub const EMPTY: &str = "empty";
/// The fate of a value that became part of a table, whose columns `inspect` lists instead.
pub const SHOWN_APART: &str = "table";
/// A longer cell is no name of a field.
const LONGEST_NAME: usize = 80;
/// Room for the keys of so many runs is kept from one artifact to the next.
const RUN_KEYS_KEPT: usize = 4096;

/// What each text that was given for one column came to.
type Spellings = HashMap<Box<str>, Result<Rc<Cells>, Problem>>;

/// What is worked out once and used for many artifacts of one source.
#[derive(Default)]
pub struct Memo {
    scopes: Scopes,
    /// The document that the rows of tables are written to, and the scopes of its keys.
    table: Option<(Document, Scopes)>,
    /// By column.
    names: Vec<Spellings>,
    texts: HashMap<Box<str>, Option<Json>>,
    meanings: RefCell<HashMap<Box<str>, Meaning>>,
    months: HashMap<i32, Rc<str>>,
    /// How many texts `names` holds.
    spellings: usize,
    segments: Segments,
    said: Said,
    /// Of the artifact that is being read.
    run_keys: foldhash::HashSet<i64>,
    repeats: Repeats,
    labels: JsonWriter,
    extra: JsonWriter,
}

impl Memo {
    pub fn is_bloated(&self) -> bool {
        self.table.as_ref().is_some_and(|(document, _)| document.is_bloated())
            || self.texts.len() + self.meanings.borrow().len() + self.spellings > 100_000
    }
}

pub struct Reader<'a> {
    pub rules: &'a Rules,
    memo: &'a mut Memo,
    rows: &'a mut Rows,
    pub artifact: &'a str,
    key: i64,
    /// A folder or the file is named as a warm-up.
    is_named_as_warm_up: bool,
    /// Files beside the artifact that a format asked for, by path.
    beside: &'a [(String, Bytes)],
    pub outside: Outside,
    first_variant: Option<values::Cell>,
    /// Set while the run that is emitted is wanted.
    last_run: Option<Option<Record>>,
    pub format: Option<&'static str>,
    pub findings: Findings,
    /// Of rows that were left out of its tables.
    pub faults: Vec<Fault>,
    pub records: u64,
    pub months: BTreeSet<Rc<str>>,
    /// Those that its records have. The empty name stands for none.
    pub models: foldhash::HashSet<Rc<str>>,
    pub fates: Option<Fates>,
    /// The addresses of the values that a format took, if it asked.
    taken: Option<foldhash::HashSet<usize>>,
}

impl<'a> Reader<'a> {
    pub fn new(
        rules: &'a Rules,
        memo: &'a mut Memo,
        rows: &'a mut Rows,
        artifact: &'a str,
        beside: &'a [(String, Bytes)],
    ) -> Self {
        let mut findings = Findings::default();
        let outside = Outside::new(rules, artifact, &mut memo.segments, &mut findings);
        memo.run_keys.clear();
        memo.run_keys.shrink_to(RUN_KEYS_KEPT);
        Self {
            key: base::key(&[&rules.source, artifact]),
            is_named_as_warm_up: artifact.split(['/', '.']).any(is_warm_up),
            rules,
            memo,
            rows,
            artifact,
            beside,
            outside,
            findings,
            first_variant: None,
            last_run: None,
            format: None,
            faults: Vec::new(),
            records: 0,
            months: BTreeSet::new(),
            models: Default::default(),
            fates: None,
            taken: None,
        }
    }

    /// A record with nothing but its lineage.
    pub fn blank(&self) -> Record {
        let mut record = Record::default();
        record.set_text(Col::Source, &*self.rules.source);
        record.set_text(Col::Artifact, self.artifact);
        record.set_text(Col::Folder, crate::schema::manifest::folder(self.artifact));
        record
    }

    pub fn scope(&mut self, dialect: &'static Dialect) -> Rc<Scope> {
        self.memo.scopes.of(dialect, &self.rules.fields)
    }

    /// What a name means in a home-made file of this source. Shape asks about each cell several times.
    pub fn meaning(&self, name: &str) -> Meaning {
        if name.len() > LONGEST_NAME {
            return Meaning::Extra;
        }
        let known = self.memo.meanings.borrow().get(name).copied();
        known.unwrap_or_else(|| {
            *self.memo.meanings.borrow_mut().entry(name.into()).or_insert(self.rules.fields.meaning(name))
        })
    }

    /// Has `read` see some rows of a table as a list of objects.
    pub fn with_rows(&mut self, frame: &Frame, rows: Range<usize>, read: impl FnOnce(&mut Self, Value)) {
        let (mut document, scopes) = self.memo.table.take().unwrap_or_default();
        frame.write(rows, &mut document);
        let outer = (std::mem::replace(&mut self.memo.scopes, scopes), self.fates.as_mut().map(Fates::enter));
        read(self, document.root());
        self.fates.iter_mut().zip(outer.1).for_each(|(fates, outer)| fates.leave(document.root(), outer));
        self.memo.table = Some((document, std::mem::replace(&mut self.memo.scopes, outer.0)));
    }

    /// The same, for a question that reads nothing.
    pub fn peek<T>(&mut self, frame: &Frame, rows: Range<usize>, ask: impl FnOnce(Value) -> T) -> T {
        let (document, _) = self.memo.table.get_or_insert_default();
        frame.write(rows, document);
        ask(document.root())
    }

    /// What `set` and the path say about the artifact.
    pub fn accounts(&mut self) -> Arc<Vec<Account>> {
        self.outside.accounts(&mut self.memo.said)
    }

    pub fn sink(&self) -> Sink {
        self.rows.sink.clone()
    }

    /// Keeps a failure to store rows, which ends the run.
    pub fn check(&mut self, outcome: anyhow::Result<()>) {
        self.rows.check(outcome);
    }

    /// The bytes of the file beside this one whose path `is_wanted`.
    pub fn beside(&self, is_wanted: impl Fn(&str) -> bool) -> Option<&'a [u8]> {
        self.beside.iter().find(|(path, _)| is_wanted(path)).map(|(_, bytes)| &bytes[..])
    }

    /// The same file, parsed. If it is broken, its own row in `artifacts` says so.
    pub fn document_beside(&self, is_wanted: impl Fn(&str) -> bool) -> Option<Document> {
        let (path, bytes) = self.beside.iter().find(|(path, _)| is_wanted(path))?;
        let mut document = Document::default();
        super::syntax::parse(path, bytes, &|_| None, &mut document).ok().map(|_| document)
    }

    /// Sets `col` from `value`, unless that is missing. A bad value leaves the cell empty, with a finding.
    pub fn take(&mut self, record: &mut Record, col: Col, value: Value) {
        self.take_scaled(record, col, value, Some(1.0));
    }

    /// [`take`](Self::take) for each column and path below `object`.
    pub fn take_all(&mut self, record: &mut Record, object: Value, paths: &[(Col, &str)]) {
        paths.iter().for_each(|(col, path)| self.take(record, *col, object.at(path)));
    }

    /// `scale` turns the value's unit into the column's. `None` is a latency with no known unit.
    #[inline(always)]
    pub fn take_scaled(&mut self, record: &mut Record, col: Col, value: Value, scale: Option<f64>) {
        self.mark_taken(value);
        // Most values are sound numbers, and nobody asks what became of them.
        match value.content() {
            Content::Text(text)
                if col.is_measure()
                    && self.fates.is_none()
                    && let Ok(number @ Some(_)) =
                        values::measure(col, text, scale, self.rules.style(value.style())) =>
            {
                record.set_scaled(col, number, scale)
            }
            Content::Number(number)
                if col.is_measure()
                    && self.fates.is_none()
                    && let Ok(number @ Some(_)) = values::checked(col, number, scale) =>
            {
                record.set_scaled(col, number, scale)
            }
            _ => self.take_any(record, col, value, scale),
        }
    }

    fn take_any(&mut self, record: &mut Record, col: Col, value: Value, scale: Option<f64>) {
        if value.is_missing() {
            return;
        }
        let scale = scale.or(self.rules.latency_scale);
        let is_measure = col.is_measure();
        let outcome = match value.content() {
            Content::Number(number) if is_measure => {
                values::checked(col, number, scale).map(|number| record.set_scaled(col, number, scale))
            }
            Content::Text(text) if is_measure => values::measure(col, text, scale, self.rules.style(value.style()))
                .map(|number| record.set_scaled(col, number, scale)),
            Content::Text(text) => self.assign(record, col, text, value),
            Content::Number(number) => self.assign(record, col, &number.to_string(), value),
            Content::Bool(flag) if !is_measure => self.assign(record, col, &flag.to_string(), value),
            _ => Err(Problem::Bad(if is_measure { "is not a number" } else { "is not a single value" })),
        };
        if let Err(problem) = outcome {
            return self.refuse(record, col, value, problem);
        }
        self.fate(value, || match scale {
            Some(scale) if scale != 1.0 => format!("{} (× {scale})", col.name()),
            _ => col.name().to_owned(),
        });
    }

    /// Takes a block such as `{"mean": …, "p95": …}` into a latency's columns.
    pub fn take_statistics(&mut self, record: &mut Record, latency: Latency, block: Value, scale: Option<f64>) {
        let names: [&[&str]; 6] =
            [&["mean", "avg", "average"], &["p50", "median"], &["p75"], &["p90"], &["p95"], &["p99"]];
        for (col, names) in latency.columns().into_iter().zip(names) {
            let own = block.any(names);
            self.take_scaled(
                record,
                col,
                if own.is_missing() { block.get("percentiles").any(names) } else { own },
                scale,
            );
        }
    }

    /// Sets a dimension from text that is no value of the document, such as a key.
    pub fn name(&mut self, record: &mut Record, col: Col, text: &str) {
        record.set_cells(&values::cells(col, text, self.rules.style).unwrap_or_default());
    }

    pub fn warn(&mut self, code: &'static str, field: &str, record: &Record, message: impl FnOnce() -> String) {
        self.findings.add(Severity::Warning, code, field, record.location(), message);
    }

    pub fn note(&mut self, code: &'static str, field: &str, record: &Record, message: impl FnOnce() -> String) {
        self.findings.add(Severity::Info, code, field, record.location(), message);
    }

    pub fn warn_not_streamed(&mut self, record: &Record) {
        self.warn("not_streamed", "", record, || {
            "each reply came in one piece, so TTFT, TPOT and ITL are unknown; left empty. Run it with streaming"
                .to_owned()
        });
    }

    /// Says why something that looks like a result is not read as one.
    pub fn not_a_result(&mut self, record: &Record, why: &str) {
        self.note("not_a_result", "", record, || format!("{why}; left out"));
    }

    #[inline]
    pub fn fate(&mut self, value: Value, fate: impl FnOnce() -> String) {
        self.mark_taken(value);
        if let Some(fates) = &mut self.fates {
            fates.set(value, fate());
        }
    }

    #[inline]
    fn mark_taken(&mut self, value: Value) {
        if let Some(taken) = &mut self.taken {
            taken.insert(value.address());
        }
    }

    fn assign(&mut self, record: &mut Record, col: Col, text: &str, value: Value) -> Result<(), Problem> {
        let style = self.rules.style(value.style());
        // Times of day seldom repeat, and what `03/04/2026` means depends on the document.
        if col.kind() != Type::Text && !(text.len() == 10 && text.as_bytes()[4] == b'-') {
            if col == Col::Date {
                let instant = values::moment(text, style.date_order).and_then(|moment| moment.instant_in(style.zone));
                record.set(Col::StampedAt, instant.ok().flatten());
            }
            return values::cells(col, text, style).map(|cells| record.set_cells(&cells));
        }
        self.memo.names.resize_with(Col::COUNT, HashMap::default);
        let known = &mut self.memo.names[col as usize];
        let cells = match known.get(text) {
            Some(cells) => cells,
            None => {
                self.memo.spellings += 1;
                known.entry(text.into()).or_insert(values::cells(col, text, style).map(Rc::new))
            }
        };
        cells.as_ref().map(|cells| record.set_cells(cells)).map_err(|problem| *problem)
    }

    #[cold]
    fn refuse(&mut self, record: &mut Record, col: Col, value: Value, problem: Problem) {
        record.clear(&[col]);
        let code = self.findings.refuse(&value.name(), col, value.content(), problem, record.location());
        self.fate(value, || format!("{EMPTY}: {code}"));
    }
}
