//! Decides the dimensions of base rows. Rows that say the same, and of which the same is said, are decided once.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result};
use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, RecordBatch, StringViewArray, UInt32Array, new_null_array};
use arrow::compute::kernels::zip::zip;
use arrow::compute::{cast, is_null, take};
use arrow::datatypes::{DataType, Field, FieldRef, Float64Type, Int64Type, Schema, SchemaRef};
use arrow::util::display::array_value_to_string;
use foldhash::HashMap;

use super::decide::Voice;
use super::decision::Decision;
use super::names::{NameReader, Named};
use super::tables::{self, Use};
use super::{Evidence, Subject};
use crate::engine::{Rows, row_hashes};
use crate::schema::account::{Account, Basis};
use crate::schema::{Col, Type};

/// Of these it only matters whether the record has them, so a sweep over them is still decided once.
const UNREAD: [Col; 5] = [Col::Isl, Col::Osl, Col::Concurrency, Col::RequestRate, Col::RequestsTotal];
/// What a chat template adds to a prompt, at most.
const TEMPLATE_TOKENS: f64 = 80.0;

/// Base rows with their dimensions decided.
pub struct Described {
    pub rows: Rows,
    /// A row for each artifact, month and statement from outside its records.
    pub origins: Rows,
    /// Findings about what is said.
    pub doubts: Rows,
}

impl Described {
    pub fn without_rows(&self) -> Self {
        let [rows, origins, doubts] =
            [&self.rows, &self.origins, &self.doubts].map(|all| Rows::empty(all.schema.clone()));
        Self { rows, origins, doubts }
    }
}

/// What a run measured, against which a statement about its requests is held.
struct Measured {
    lengths: (Option<f64>, Option<f64>),
    completed: Option<f64>,
    counts_failures: bool,
    has_scenario: bool,
}

struct Pass<'a> {
    evidence: &'a Evidence,
    reader: NameReader<'a>,
    decisions: Vec<Decision>,
    known: HashMap<(u64, i64), u32>,
    hasher: foldhash::quality::RandomState,
    origins: Rows,
    doubts: Rows,
}

impl Evidence {
    /// A table without dimensions stays as it is.
    pub fn apply(&self, mut rows: Rows) -> Result<Described> {
        let (reader, hasher) = (NameReader::new(&self.names), Default::default());
        let ((decisions, known), [origins, doubts]) = (Default::default(), tables::schemas().map(Rows::empty));
        let mut pass = Pass { evidence: self, reader, decisions, known, hasher, origins, doubts };
        if rows.schema.index_of(Col::Model.name()).is_ok() {
            let decided = Col::DECIDED.iter().map(|col| Arc::new(Field::new(col.name(), col.kind().arrow(), true)));
            rows.schema =
                Arc::new(Schema::new(rows.schema.fields().iter().cloned().chain(decided).collect::<Vec<_>>()));
            rows.batches = rows.batches.iter().map(|batch| pass.batch(batch, &rows.schema)).collect::<Result<_>>()?;
        }
        Ok(Described { rows, origins: pass.origins, doubts: pass.doubts })
    }

    fn voices<'a>(&'a self, subject: &'a Subject, named: &'a Named) -> impl Iterator<Item = Voice<'a>> {
        let own = subject.accounts.iter().chain(&named.accounts);
        let around = subject.files.iter().flat_map(move |&(at, distance)| {
            let file = Some(self.files[at].artifact.as_str());
            self.files[at].accounts.iter().map(move |account| Voice { file, distance, ..Voice::own(account) })
        });
        own.map(Voice::own).chain(around)
    }
}

impl Pass<'_> {
    fn batch(&mut self, batch: &RecordBatch, schema: &SchemaRef) -> Result<RecordBatch> {
        let filled = |col: Col| batch.column_by_name(col.name()).filter(|array| array.null_count() < array.len());
        let columns: Vec<Option<&ArrayRef>> = Col::all().map(filled).collect();
        let column = |col: Col| columns[col as usize];
        let text = |name: &str| batch.column_by_name(name).and_then(|array| array.as_string_view_opt());
        let damaged = "a base table is damaged";
        let (sources, artifacts, locations) =
            (text("source").context(damaged)?, text("artifact").context(damaged)?, text("location").context(damaged)?);
        let keys = batch
            .column_by_name(Col::ArtifactKey.name())
            .and_then(|keys| keys.as_primitive_opt::<Int64Type>())
            .context(damaged)?;
        let read = Col::all().filter(|col| col.is_described() || *col == Col::Setup);
        let own: Vec<(Col, &ArrayRef)> = read.filter_map(|col| Some((col, column(col)?))).collect();
        let hashes = own_hashes(&own, batch.num_rows())?;
        let number = |col: Col, row: usize| {
            let array = column(col).filter(|array| array.is_valid(row))?;
            Some(
                array
                    .as_primitive_opt::<Int64Type>()
                    .map_or_else(|| array.as_primitive::<Float64Type>().value(row), |whole| whole.value(row) as f64),
            )
        };
        let measured = |row: usize| {
            let completed = number(Col::RequestsCompleted, row);
            let mean = |mean: Col, sum: Col| {
                number(mean, row)
                    .or(number(sum, row).zip(completed).map(|(sum, count)| sum / count))
                    .filter(|mean| *mean > 0.0 && mean.is_finite())
            };
            Measured {
                lengths: (mean(Col::IslMean, Col::InputTokens), mean(Col::OslMean, Col::OutputTokens)),
                completed,
                counts_failures: number(Col::RequestsFailed, row).is_some(),
                has_scenario: column(Col::Scenario).is_some_and(|array| array.is_valid(row)),
            }
        };

        let (mut chosen, mut uses, nothing) = (Vec::with_capacity(batch.num_rows()), Vec::new(), Subject::default());
        let (evidence, mut start) = (self.evidence, 0);
        let said = keys.values().chunk_by(i64::eq).map(|run| {
            let (source, artifact) = (sources.value(start), artifacts.value(start));
            let trusts_names = !evidence.distrusted.iter().any(|distrusted| distrusted == source);
            start += run.len();
            let named = self.reader.read(if trusts_names { artifact } else { "" });
            (evidence.subjects.get(&run[0]).unwrap_or(&nothing), named, start - run.len()..start)
        });
        let said: Vec<_> = said.collect();
        for neighbours in said.chunk_by(|a, b| a.0.is_same_as(b.0) && Rc::ptr_eq(&a.1, &b.1)) {
            let (subject, named, _) = &neighbours[0];
            let (mut common, mut by_location) = (Vec::new(), HashMap::<&str, Vec<Voice>>::default());
            for voice in evidence.voices(subject, named) {
                voice.account.runs.iter().for_each(|location| by_location.entry(location).or_default().push(voice));
                common.extend(voice.account.runs.is_empty().then_some(voice));
            }
            let possible = &named.possible_lengths;
            let is_conditional = |voice: &Voice| {
                [Col::Isl, Col::Osl, Col::RequestsTotal].iter().any(|&col| voice.account.get(col).is_some())
            };
            let varies = !by_location.is_empty() || !possible.is_empty() || common.iter().any(is_conditional);
            let same_for_all = self.hash(&common);
            for (.., rows) in neighbours {
                let mut counts: BTreeMap<u32, (usize, i64)> = BTreeMap::new();
                for alike in hashes[rows.clone()].chunk_by(|a, b| a == b && !varies) {
                    let (row, own_hash) = (chosen.len(), alike[0]);
                    let fitted = varies.then(|| {
                        let around = common.iter().chain(by_location.get(locations.value(row)).into_iter().flatten());
                        measured(row).fit(around.copied(), possible)
                    });
                    let key = (fitted.as_ref().map_or(same_for_all, |voices| self.hash(voices)), own_hash);
                    let at = match self.known.get(&key) {
                        Some(at) => *at,
                        None => self.decide(key, fitted.as_ref().unwrap_or(&common), &record(&own, row)?),
                    };
                    let decision = &self.decisions[at as usize];
                    if !decision.origins.is_empty() || !decision.doubts.is_empty() {
                        counts.entry(at).or_insert((row, 0)).1 += alike.len() as i64;
                    }
                    chosen.resize(row + alike.len(), at);
                }
                uses.extend(counts.into_iter().map(|(decision, (row, count))| Use {
                    row,
                    decision: decision as usize,
                    count,
                }));
            }
        }
        let (origins, doubts) = tables::of(batch, &uses, &self.decisions)?;
        self.origins.batches.extend([origins].into_iter().filter(|batch| batch.num_rows() > 0));
        self.doubts.batches.extend([doubts].into_iter().filter(|batch| batch.num_rows() > 0));
        self.rewrite(batch, schema, &chosen)
    }

    /// Without the list of the runs that an account describes, which may be long.
    fn hash(&self, voices: &[Voice]) -> u64 {
        voices.iter().fold(0, |hash, Voice { account, file, distance, lengths_fit, requests_fit }| {
            let Account { basis, statements, aliases, gaps, port, .. } = account;
            self.hasher.hash_one((
                hash,
                basis,
                statements,
                aliases,
                gaps,
                port,
                file,
                distance,
                lengths_fit,
                requests_fit,
            ))
        })
    }

    fn decide(&mut self, key: (u64, i64), voices: &[Voice], account: &Account) -> u32 {
        let own = Voice::own(account);
        self.decisions.push(Decision::new(voices.iter().copied().chain([own]).collect(), self.evidence));
        *self.known.entry(key).or_insert(self.decisions.len() as u32 - 1)
    }

    /// `chosen` has each row's decision.
    fn rewrite(&self, batch: &RecordBatch, schema: &SchemaRef, chosen: &[u32]) -> Result<RecordBatch> {
        let (mut distinct, mut places) = (Vec::new(), HashMap::default());
        let mut place = |at: &u32| {
            *places.entry(*at).or_insert_with(|| {
                distinct.push(&self.decisions[*at as usize]);
                distinct.len() as u32 - 1
            })
        };
        let places = chosen.chunk_by(u32::eq).flat_map(|run| std::iter::repeat_n(place(&run[0]), run.len()));
        let places = UInt32Array::from(Vec::from_iter(places));
        let mut changes: BTreeMap<&str, Vec<Option<Option<&str>>>> = BTreeMap::new();
        for (at, decision) in distinct.iter().enumerate() {
            for (col, value) in &decision.cells {
                changes.entry(col.name()).or_insert_with(|| vec![None; distinct.len()])[at] = Some(value.as_deref());
            }
        }
        let column = |field: &FieldRef| -> Result<ArrayRef> {
            let own = batch.column_by_name(field.name());
            let Some(changes) = changes.get(field.name().as_str()) else {
                return Ok(own.cloned().unwrap_or_else(|| new_null_array(field.data_type(), batch.num_rows())));
            };
            let values =
                cast(&StringViewArray::from_iter(changes.iter().map(|change| change.flatten())), field.data_type())?;
            let values = take(&values, &places, None)?;
            Ok(match own.filter(|own| own.null_count() < own.len() && changes.contains(&None)) {
                Some(own) => {
                    let is_changed = BooleanArray::from_unary(&places, |place| changes[place as usize].is_some());
                    zip(&is_changed, &values, own)?
                }
                None => values,
            })
        };
        Ok(RecordBatch::try_new(schema.clone(), schema.fields().iter().map(column).collect::<Result<_>>()?)?)
    }
}

impl Measured {
    /// A file for a whole sweep, or numbers in a name, say nothing about a run that measured something else.
    fn fit<'a>(&self, voices: impl Iterator<Item = Voice<'a>>, possible: &'a [Account]) -> Vec<Voice<'a>> {
        let fitted = voices.map(|voice| {
            let (basis, is_own) = (voice.account.basis, voice.file.is_none());
            let lengths_fit =
                basis < Basis::Artifact || !self.has_scenario && (is_own || self.allows_lengths(voice.account));
            let is_plausible = |sent: f64| {
                let least = if voice.basis() == Basis::Artifact { 0.0 } else { sent / 2.0 };
                !self.counts_failures
                    && voice.distance.0 == 0
                    && self.completed.is_some_and(|completed| (least..=sent).contains(&completed))
            };
            let requests_fit = voice.account.count(Col::RequestsTotal).is_some_and(|sent| is_plausible(sent as f64));
            Voice { lengths_fit, requests_fit, ..voice }
        });
        let is_known = self.lengths.0.and(self.lengths.1).is_some() && !self.has_scenario;
        let confirmed = possible.iter().find(|account| is_known && self.allows_lengths(account));
        let named = confirmed.map(|account| Voice { distance: (1, 0), requests_fit: false, ..Voice::own(account) });
        fitted.chain(named).collect()
    }

    /// A template adds a few tokens to the input, and some replies stop early.
    fn allows_lengths(&self, account: &Account) -> bool {
        let with = |col: Col, mean: Option<f64>| account.count(col).map(|asked| asked as f64).zip(mean);
        with(Col::Isl, self.lengths.0)
            .is_none_or(|(asked, mean)| (0.98 * asked - 2.0..=asked + TEMPLATE_TOKENS.min(asked)).contains(&mean))
            && with(Col::Osl, self.lengths.1)
                .is_none_or(|(asked, mean)| (0.75 * asked..=1.01 * asked + 1.0).contains(&mean))
    }
}

/// Equal for rows whose records say the same, in any batch.
fn own_hashes(own: &[(Col, &ArrayRef)], rows: usize) -> Result<Vec<i64>> {
    let cols = arrow::array::Int64Array::from_value(
        super::hash(&own.iter().map(|(col, _)| col).collect::<Vec<_>>()) as i64,
        rows,
    );
    let read = |(col, array): &(Col, &ArrayRef)| {
        Ok(if UNREAD.contains(col) { Arc::new(is_null(array)?) as ArrayRef } else { (*array).clone() })
    };
    let columns: Vec<ArrayRef> =
        [Ok(Arc::new(cols) as ArrayRef)].into_iter().chain(own.iter().map(read)).collect::<Result<_>>()?;
    Ok(row_hashes(&columns)?.as_primitive::<Int64Type>().values().to_vec())
}

fn record(own: &[(Col, &ArrayRef)], row: usize) -> Result<Account> {
    let mut account = Account::new(Basis::Artifact);
    for (col, array) in own.iter().filter(|(_, array)| array.is_valid(row)) {
        let value = match col.kind() {
            _ if UNREAD.contains(col) => "own".to_owned(),
            Type::Boolean => array_value_to_string(&cast(&array.slice(row, 1), &DataType::Int64)?, 0)?,
            _ => array_value_to_string(array, row)?,
        };
        account.state(*col, value, "");
    }
    Ok(account)
}
