//! Parts the runs of a large month, by way of a temporary file, so that copies and the rounds of a point stay together.

use std::fs::File;
use std::io::{Cursor, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use arrow::array::{Array, AsArray, RecordBatch};
use arrow::compute::interleave_record_batch;
use arrow::datatypes::{Int64Type, SchemaRef};
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::StreamWriter;

use super::{Shared, pack};
use crate::engine::{self, BATCH_ROWS, Rows, row_hashes};
use crate::evidence::Described;
use crate::lake::Table;
use crate::schema::{self, Col};
use crate::text::counted;

/// Runs that differ in one of these are neither copies nor rounds of each other. It can only be told if all state it.
const PARTING: [Col; 7] =
    [Col::Date, Col::BaseModel, Col::Hardware, Col::Concurrency, Col::RequestRate, Col::Isl, Col::Osl];
/// Buckets are of uneven size, so a piece is packed from several.
const BUCKETS_PER_PIECE: u64 = 4;

pub struct Piece {
    file: Arc<File>,
    blocks: Vec<Block>,
    /// All but the runs.
    described: Described,
}

/// Where some rows lie in the file.
#[derive(Clone)]
struct Block {
    bytes: Range<u64>,
    rows: u64,
}

fn rows(blocks: &[Block]) -> u64 {
    blocks.iter().map(|block| block.rows).sum()
}

struct Scatter {
    file: File,
    length: u64,
    buckets: Vec<Vec<Block>>,
    waiting: Vec<RecordBatch>,
}

pub async fn of(shared: &Shared, runs: &Table, months: &[String]) -> Result<Vec<Piece>> {
    let budget = shared.build.budget;
    let mut parting = PARTING.to_vec();
    let (scatter, mut described) = loop {
        if let Some(scattered) = scatter(shared, runs, &mut parting).await? {
            break scattered;
        }
    };
    let file = Arc::new(scatter.file);
    let piece = |blocks: Vec<Block>| {
        ensure!(
            rows(&blocks) <= budget.most_rows(),
            "{} of {} may be copies of each other, and are too many to derive together. \
             Raise --memory-limit, or give every run its date",
            counted(rows(&blocks), "run"),
            months.join(", ")
        );
        // What is said about the artifacts goes with the first.
        let rest = described.without_rows();
        Ok(Piece { file: file.clone(), blocks, described: std::mem::replace(&mut described, rest) })
    };
    pack(scatter.buckets, rows, budget.rows()).into_iter().map(piece).collect()
}

/// `None` if a column of `parting` turns out to have gaps after some rows were placed by it. It is then removed.
async fn scatter(shared: &Shared, runs: &Table, parting: &mut Vec<Col>) -> Result<Option<(Scatter, Described)>> {
    let most = shared.build.budget.rows();
    let buckets = vec![Vec::new(); (BUCKETS_PER_PIECE * runs.rows().div_ceil(most)) as usize];
    let mut scatter = Scatter { file: tempfile::tempfile().context(NO_ROOM)?, length: 0, buckets, waiting: Vec::new() };
    let mut all = shared.load(&runs.only(|_| false)).await?;
    for file in &runs.files {
        let mut batches = shared.build.lake.read(runs, file).await?;
        loop {
            let wanted = most.div_ceil(BATCH_ROWS as u64) as usize;
            let rows = Rows { schema: runs.schema(), batches: batches.by_ref().take(wanted).collect::<Result<_>>()? };
            if rows.batches.is_empty() {
                break;
            }
            let Described { rows, origins, doubts } = shared.describe(rows)?;
            all.origins.batches.extend(origins.batches);
            all.doubts.batches.extend(doubts.batches);
            let before = parting.len();
            parting.retain(|col| rows.batches.iter().all(|batch| batch[col.name()].null_count() == 0));
            if parting.len() < before && scatter.length > 0 {
                return Ok(None);
            }
            scatter.waiting.extend(rows.batches);
            if scatter.waiting.iter().map(RecordBatch::num_rows).sum::<usize>() as u64 >= most {
                scatter.flush(parting)?;
            }
        }
    }
    scatter.flush(parting)?;
    Ok(Some((scatter, all)))
}

const NO_ROOM: &str = "cannot keep a large month in a temporary file. Make room, or set TMPDIR";

impl Scatter {
    fn flush(&mut self, parting: &[Col]) -> Result<()> {
        let batches = std::mem::take(&mut self.waiting);
        let Some(schema) = batches.first().map(RecordBatch::schema) else { return Ok(()) };
        let mut members = vec![Vec::new(); self.buckets.len()];
        for (at, batch) in batches.iter().enumerate() {
            let columns = parting.iter().map(|col| batch[col.name()].clone());
            let nothing = arrow::array::new_null_array(&Col::Isl.kind().arrow(), batch.num_rows());
            let keys = row_hashes(&Vec::from_iter(columns.chain([nothing])))?;
            for (row, key) in keys.as_primitive::<Int64Type>().values().iter().enumerate() {
                members[key.unsigned_abs() as usize % self.buckets.len()].push((at, row));
            }
        }
        let is_filled = |at: &usize| batches.iter().any(|batch| batch.column(*at).null_count() < batch.num_rows());
        let filled: Vec<usize> = (0..schema.fields().len()).filter(is_filled).collect();
        let batches = batches.iter().map(|batch| batch.project(&filled)).collect::<Result<Vec<_>, _>>()?;
        // Views would take all their text along into each block.
        let plain = Arc::new(schema::with_plain_strings(&schema.project(&filled)?));
        for (bucket, members) in self.buckets.iter_mut().zip(members).filter(|(_, members)| !members.is_empty()) {
            let mut writer = StreamWriter::try_new(Vec::new(), &plain)?;
            writer.write(&schema::conform(&interleave_record_batch(&Vec::from_iter(&batches), &members)?, &plain)?)?;
            let bytes = writer.into_inner()?;
            self.file.write_all(&bytes).context(NO_ROOM)?;
            let start = self.length;
            self.length += bytes.len() as u64;
            bucket.push(Block { bytes: start..self.length, rows: members.len() as u64 });
        }
        Ok(())
    }
}

impl Piece {
    pub fn load(self) -> Result<Described> {
        let Self { file, blocks, mut described } = self;
        let (schema, packs) =
            (described.rows.schema, pack(blocks.into_iter().map(|block| vec![block]), rows, BATCH_ROWS as u64));
        let batches = packs.iter().map(|blocks| read(&file, blocks, &schema).map(engine::with_shared_nulls)?);
        described.rows = Rows { batches: batches.collect::<Result<_>>()?, schema: schema.clone() };
        Ok(described)
    }
}

fn read(file: &File, blocks: &[Block], schema: &SchemaRef) -> Result<RecordBatch> {
    let mut batches = Vec::new();
    for Block { bytes, .. } in blocks {
        let mut buffer = vec![0; (bytes.end - bytes.start) as usize];
        file.read_exact_at(&mut buffer, bytes.start)?;
        batches.extend(StreamReader::try_new(Cursor::new(buffer), None)?.next().transpose()?);
    }
    let is_filled = |at: &usize| batches.iter().any(|batch| batch.column_by_name(schema.field(*at).name()).is_some());
    let filled = Arc::new(schema.project(&Vec::from_iter((0..schema.fields().len()).filter(is_filled)))?);
    let batches = batches.iter().map(|batch| schema::conform(batch, &filled)).collect::<Result<Vec<_>>>()?;
    schema::conform(&arrow::compute::concat_batches(&filled, &batches)?, schema)
}
