//! Collects records into Arrow batches, one for each base table and month.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use arrow::array::{
    ArrayBuilder, ArrayRef, BooleanArray, Date32Array, Float64Array, Int64Array, RecordBatch, StringViewBuilder,
    UInt16Array, new_null_array,
};
use arrow::buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};
use arrow::compute::take;
use arrow::datatypes::DataType;

use super::Record;
use crate::schema::base::Base;
use crate::schema::{self, Col, Type};

/// Few enough that a batch is still in the processor's cache when it is encoded.
const BATCH_ROWS: usize = 4096;

/// Rows of one base table. `month` is set if the table is kept by month.
pub struct Chunk {
    pub base: Base,
    pub month: Option<String>,
    pub batch: RecordBatch,
}

/// The keys are 64-bit integers, which a record's floats cannot hold.
#[derive(Clone, Copy)]
pub struct Keys {
    pub artifact: i64,
    pub run: i64,
}

/// Takes the chunks as they fill up, from any thread.
pub type Sink = Arc<dyn Fn(Chunk) -> Result<()> + Send + Sync>;

pub struct Rows {
    pub sink: Sink,
    open: Vec<Builder>,
    /// The first failure to store a chunk.
    outcome: Result<()>,
}

/// Most columns of most formats are empty, so a column gets its room with its first value.
struct Builder {
    base: Base,
    month: Option<Rc<str>>,
    keys: Vec<Keys>,
    /// Both by column.
    texts: Vec<Option<Texts>>,
    numbers: Vec<Vec<f64>>,
}

/// A text that the row before has too is stored once. Equal views also tell later stages of the repeat at a glance.
struct Texts {
    distinct: StringViewBuilder,
    last: Option<Rc<str>>,
    /// For each row, its place in `distinct`, whose first text stands for NULL.
    places: Vec<u16>,
    lead: usize,
}

impl Rows {
    pub fn new(sink: Sink) -> Self {
        Self { sink, open: Vec::new(), outcome: Ok(()) }
    }

    pub fn push(&mut self, base: Base, month: &Rc<str>, keys: Keys, record: &Record) {
        self.push_some(base, month, keys, record, &record.filled());
    }

    /// `filled` are the columns in which `record` has a value.
    pub fn push_some(&mut self, base: Base, month: &Rc<str>, keys: Keys, record: &Record, filled: &[Col]) {
        let month = base.is_monthly().then_some(month);
        let at = self.open.iter().rposition(|builder| builder.base == base && builder.month.as_ref() == month);
        let at = at.unwrap_or_else(|| {
            self.open.push(Builder::new(base, month.cloned()));
            self.open.len() - 1
        });
        self.open[at].push(keys, record, filled);
        if self.open[at].keys.len() == BATCH_ROWS {
            let outcome = self.open.remove(at).finish().and_then(&*self.sink);
            self.check(outcome);
        }
    }

    pub fn check(&mut self, outcome: Result<()>) {
        self.outcome = self.outcome().and(outcome);
    }

    pub fn outcome(&mut self) -> Result<()> {
        std::mem::replace(&mut self.outcome, Ok(()))
    }

    pub fn finish(self) -> Result<()> {
        self.outcome?;
        self.open.into_iter().try_for_each(|builder| (self.sink)(builder.finish()?))
    }
}

impl Builder {
    fn new(base: Base, month: Option<Rc<str>>) -> Self {
        let texts = (0..Col::TEXTS).map(|_| None).collect();
        Self { base, month, keys: Vec::new(), texts, numbers: vec![Vec::new(); Col::COUNT] }
    }

    fn push(&mut self, keys: Keys, record: &Record, filled: &[Col]) {
        let row = self.keys.len();
        self.keys.push(keys);
        for &col in filled {
            if let Some(texts) = self.texts.get_mut(col as usize) {
                record.shared_text(col).inspect(|text| texts.get_or_insert_with(|| Texts::new(col)).set(row, text));
            } else {
                let numbers = &mut self.numbers[col as usize];
                if numbers.is_empty() {
                    numbers.resize(lead(col) + BATCH_ROWS, f64::NAN);
                }
                numbers[lead(col) + row] = record.number(col).unwrap_or(f64::NAN);
            }
        }
    }

    fn finish(self) -> Result<Chunk> {
        let rows = self.keys.len();
        let keys =
            |key: fn(&Keys) -> i64| Arc::new(Int64Array::from_iter_values(self.keys.iter().map(key))) as ArrayRef;
        let mut arrays =
            HashMap::from([(Col::ArtifactKey, keys(|keys| keys.artifact)), (Col::RunKey, keys(|keys| keys.run))]);
        for (col, texts) in Col::all().zip(self.texts).filter_map(|(col, texts)| Some((col, texts?))) {
            arrays.insert(col, texts.finish(rows)?);
        }
        for (col, mut numbers) in Col::all().zip(self.numbers).filter(|(_, numbers)| !numbers.is_empty()) {
            numbers.truncate(lead(col) + rows);
            arrays.insert(col, array(col.kind(), numbers).slice(lead(col), rows));
        }
        let mut empty: HashMap<DataType, ArrayRef> = HashMap::new();
        let mut nulls =
            |kind: Type| empty.entry(kind.arrow()).or_insert_with_key(|kind| new_null_array(kind, rows)).clone();
        let columns = self.base.cols().into_iter().map(|col| arrays.remove(&col).unwrap_or_else(|| nulls(col.kind())));
        let batch = RecordBatch::try_new(schema::arrow_schema(&self.base.columns()), columns.collect())?;
        Ok(Chunk { base: self.base, month: self.month.map(|month| month.to_string()), batch })
    }
}

impl Texts {
    fn new(col: Col) -> Self {
        let mut distinct = StringViewBuilder::new();
        distinct.append_value("");
        Self { distinct, last: None, places: vec![0; 4 * lead(col) + BATCH_ROWS], lead: 4 * lead(col) }
    }

    #[inline]
    fn set(&mut self, row: usize, text: &Rc<str>) {
        if !self.last.as_ref().is_some_and(|last| Rc::ptr_eq(last, text) || last == text) {
            self.distinct.append_value(text);
            self.last = Some(text.clone());
        }
        self.places[self.lead + row] = self.distinct.len() as u16 - 1;
    }

    fn finish(mut self, rows: usize) -> Result<ArrayRef> {
        let places = ScalarBuffer::from(self.places).slice(self.lead, rows);
        let nulls = places.contains(&0).then(|| BooleanBuffer::collect_bool(rows, |row| places[row] > 0).into());
        Ok(take(&self.distinct.finish(), &UInt16Array::new(places, nulls), None)?)
    }
}

/// Unused numbers before a column's first. Without them, the cells of one row compete for one set of the processor's cache.
fn lead(col: Col) -> usize {
    col as usize % 64 * 8
}

pub fn array(kind: Type, numbers: Vec<f64>) -> ArrayRef {
    let nulls = Some(NullBuffer::new(BooleanBuffer::collect_bool(numbers.len(), |row| !numbers[row].is_nan())));
    match kind {
        Type::Boolean => {
            Arc::new(BooleanArray::new(BooleanBuffer::collect_bool(numbers.len(), |row| numbers[row] == 1.0), nulls))
        }
        Type::Date => Arc::new(Date32Array::new(numbers.iter().map(|&days| days as i32).collect(), nulls)),
        Type::Integer => Arc::new(Int64Array::new(numbers.iter().map(|&number| number as i64).collect(), nulls)),
        _ => Arc::new(Float64Array::new(numbers.into(), nulls)),
    }
}
