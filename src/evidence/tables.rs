//! Where the dimensions come from, and the doubts about them, as tables.

use std::sync::Arc;

use anyhow::Result;
use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Int64Array, RecordBatch, StringViewArray, UInt32Array};
use arrow::compute::{interleave, take};
use arrow::datatypes::{Field, Int64Type, Schema, SchemaRef};
use foldhash::HashMap;

use super::decision::{Decision, Origin, tidy};
use crate::schema::account::Basis;
use crate::schema::{Col, MONTH, Type};

/// The runs of one artifact in a batch that share a decision.
pub struct Use {
    /// The first.
    pub row: usize,
    pub decision: usize,
    pub count: i64,
}

/// Of the origins, and of the findings.
pub fn schemas() -> [SchemaRef; 2] {
    let schema = |own: &[&str], (last, kind): (&str, Type)| {
        let texts = ["source", "artifact", MONTH].iter().chain(own).map(|name| (*name, Type::Text));
        let fields = [(Col::ArtifactKey.name(), Type::Integer)].into_iter().chain(texts).chain([(last, kind)]);
        let fields = fields.map(|(name, kind)| Field::new(name, kind.arrow(), true));
        Arc::new(Schema::new(fields.collect::<Vec<_>>()))
    };
    [
        schema(&["dimension", "value", "basis", "from_artifact", "location"], ("used", Type::Boolean)),
        schema(&["code", "field", "location", "message"], ("count", Type::Integer)),
    ]
}

/// The origins, and the findings. Each text is stored once, however many artifacts have it.
pub fn of(batch: &RecordBatch, uses: &[Use], decisions: &[Decision]) -> Result<(RecordBatch, RecordBatch)> {
    let keys = batch[Col::ArtifactKey.name()].as_primitive::<Int64Type>().values();
    let (mut rows, mut places) = (Vec::new(), Vec::new());
    let (mut distinct, mut known, mut own) = (Vec::<&Origin>::new(), HashMap::default(), Vec::new());
    for group in uses.chunk_by(|a, b| keys[a.row] == keys[b.row]) {
        own.extend(group.iter().flat_map(|one| &decisions[one.decision].origins));
        if group.len() > 1 {
            tidy(&mut own);
        }
        for origin in own.drain(..) {
            rows.push(group[0].row);
            places.push(*known.entry(std::ptr::from_ref(origin)).or_insert_with(|| {
                distinct.push(origin);
                distinct.len() - 1
            }));
        }
    }
    let said = |get: fn(&Origin) -> Option<&str>| StringViewArray::from_iter(distinct.iter().map(|origin| get(origin)));
    let from = |(&row, &place): (&usize, &usize)| match distinct[place] {
        Origin { file: None, basis, .. } if *basis != Basis::Set => (0, row),
        _ => (1, place),
    };
    let files = said(|origin| origin.file.as_deref().filter(|_| origin.basis != Basis::Set));
    let columns = [
        pick(&said(|origin| Some(origin.dimension.name())), &places)?,
        pick(&said(|origin| Some(&origin.value)), &places)?,
        pick(&said(|origin| Some(origin.basis.name())), &places)?,
        interleave(&[&batch["artifact"], &files], &Vec::from_iter(rows.iter().zip(&places).map(from)))?,
        pick(&said(|origin| Some(&*origin.location).filter(|place| !place.is_empty())), &places)?,
        pick(&BooleanArray::from(Vec::from_iter(distinct.iter().map(|origin| origin.used))), &places)?,
    ];
    let [of_origins, of_doubts] = schemas();
    let origins = RecordBatch::try_new(of_origins, [&lineage(batch, &rows)?[..], &columns].concat())?;

    let doubts: Vec<_> =
        uses.iter().flat_map(|one| decisions[one.decision].doubts.iter().map(move |doubt| (one, doubt))).collect();
    let rows = Vec::from_iter(doubts.iter().map(|(one, _)| one.row));
    let columns = [
        texts(doubts.iter().map(|(_, (code, ..))| *code)),
        texts(doubts.iter().map(|(_, (_, col, _))| col.name())),
        pick(&batch["location"], &rows)?,
        texts(doubts.iter().map(|(_, (.., message))| message.as_str())),
        Arc::new(Int64Array::from_iter_values(doubts.iter().map(|(one, _)| one.count))),
    ];
    Ok((origins, RecordBatch::try_new(of_doubts, [&lineage(batch, &rows)?[..], &columns].concat())?))
}

fn lineage(batch: &RecordBatch, rows: &[usize]) -> Result<[ArrayRef; 4]> {
    let months = batch.column_by_name(MONTH).map_or_else(|| Ok(texts(rows.iter().map(|_| ""))), |all| pick(all, rows));
    let [key, source, artifact] =
        [Col::ArtifactKey, Col::Source, Col::Artifact].map(|col| pick(&batch[col.name()], rows));
    Ok([key?, source?, artifact?, months?])
}

fn pick(array: &dyn Array, rows: &[usize]) -> Result<ArrayRef> {
    Ok(take(array, &UInt32Array::from_iter_values(rows.iter().map(|&row| row as u32)), None)?)
}

fn texts<'a>(texts: impl Iterator<Item = &'a str>) -> ArrayRef {
    Arc::new(StringViewArray::from_iter_values(texts))
}
