//! Writes the data files of one version. Until a commit names them, nobody sees them.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Result, ensure};
use arrow::array::{AsArray, RecordBatch, Scalar, StringViewArray};
use arrow::compute::kernels::cmp::eq;
use arrow::compute::{cast, filter_record_batch};
use arrow::datatypes::SchemaRef;
use bytes::Bytes;
use chrono::{DateTime, Utc};
use futures::future::OptionFuture;
use futures::{StreamExt, TryStreamExt, stream};
use tokio::sync::{RwLock, Semaphore};
use tokio::task::{JoinHandle, JoinSet};

use super::encode::Encoder;
use super::mirror;
use super::parts::Parts;
use super::route::Route;
use crate::budget::Budget;
use crate::lake::{Commit, DataFile, Lake, Table};
use crate::schema::{self, MONTH, Type};
use crate::store::CONCURRENT_REQUESTS;
use crate::text::digest;

/// A file is closed at about this size, since it is written and mirrored in one piece.
const FILE_BYTES: usize = 32 << 20;
const FILES_UNDER_WAY: usize = 3;
const GROUP_ROWS: usize = 131_072;
/// Rows of one month that lie together are taken as they are, without a copy, if they are so many on average.
const SHORTEST_STRETCH: usize = 256;
/// Without a memory limit, so many bytes of the new files that the run reads again stay in memory.
const BYTES_AT_HAND: usize = 96 << 20;
/// A scheduler that has asked a job to stop kills it after about half a minute.
const LONGEST_CLEAN_UP: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Area {
    Tables,
    State,
}

impl Area {
    pub fn folder(self) -> &'static str {
        match self {
            Self::Tables => "tables",
            Self::State => "state",
        }
    }
}

#[derive(Clone)]
pub struct Writer {
    pub(super) lake: Lake,
    pub id: String,
    pub(super) started: DateTime<Utc>,
    parts: Arc<Mutex<Parts>>,
    /// The files that it has begun to store.
    written: Arc<Mutex<Vec<DataFile>>>,
    /// Files can be read before they are durable and have their copies. These tasks see to that meanwhile.
    securing: Arc<Mutex<Vec<JoinHandle<Result<()>>>>>,
    /// For the bytes that those tasks hold. Each takes a least share, since it holds threads and open files too.
    room: Arc<Semaphore>,
    /// Each write shares the lock while it is under way.
    is_abandoned: Arc<RwLock<bool>>,
    /// So does each that goes on in the background. It says whether one has failed.
    behind: Arc<RwLock<AtomicBool>>,
    /// The files of the version before, by hash, so that a partition that comes out the same is not written again.
    known: Arc<HashMap<String, Vec<DataFile>>>,
    /// How many rows of a file wait to be encoded, and how many of its bytes to be stored.
    most: (usize, usize),
    most_at_hand: usize,
}

impl Writer {
    pub fn new(lake: &Lake, reusable: Option<&Commit>) -> Self {
        let mut known: HashMap<_, Vec<_>> = HashMap::new();
        let published = reusable.into_iter().flat_map(|commit| commit.tables.values()).flat_map(|table| &table.files);
        published.for_each(|file| known.entry(file.hash.clone()).or_default().push(file.clone()));
        let id = uuid::Uuid::new_v4().simple().to_string()[..16].to_owned();
        Self {
            lake: lake.clone(),
            id,
            started: Utc::now(),
            parts: Arc::default(),
            written: Arc::default(),
            securing: Arc::default(),
            room: Arc::new(Semaphore::new(FILES_UNDER_WAY * FILE_BYTES)),
            is_abandoned: Arc::default(),
            behind: Arc::default(),
            known: Arc::new(known),
            most: (GROUP_ROWS, FILE_BYTES),
            most_at_hand: BYTES_AT_HAND,
        }
    }

    pub fn within(self, budget: Budget) -> Self {
        let Some(bytes) = budget.buffers().map(|bytes| bytes as usize / budget.threads()) else { return self };
        let most = (GROUP_ROWS.min(bytes >> 12), FILE_BYTES.min(bytes / 12));
        let room = Arc::new(Semaphore::new(most.1 * if budget.is_tight() { 1 } else { FILES_UNDER_WAY }));
        Self { most, room, ..self }.keeping_nothing_at_hand()
    }

    pub fn keeping_nothing_at_hand(self) -> Self {
        Self { most_at_hand: 0, ..self }
    }

    pub fn lake(&self) -> &Lake {
        &self.lake
    }

    /// Deletes a file that no commit will name, if it wrote it.
    pub async fn discard(&self, file: &DataFile) -> Result<()> {
        self.secure().await?;
        self.delete(file).await
    }

    /// Waits until the files so far can be read.
    pub async fn catch_up(&self) -> Result<()> {
        let has_failed = *self.behind.write().await.get_mut();
        if has_failed { self.secure().await } else { Ok(()) }
    }

    /// Waits until the files so far are durable. It serves one caller at a time.
    pub async fn secure(&self) -> Result<()> {
        let tasks = std::mem::take(&mut *self.securing.lock().unwrap_or_else(PoisonError::into_inner));
        for task in tasks {
            task.await??;
        }
        Ok(())
    }

    async fn delete(&self, file: &DataFile) -> Result<()> {
        if file.path.contains(&self.id) {
            self.lake.store.delete(&file.path).await?;
            mirror::delete_spare(&self.lake, file).await?;
        }
        Ok(())
    }

    /// Deletes its files, and lets no task that still runs write another. What it cannot delete, `vacuum` does.
    pub async fn abandon(&self) {
        tokio::time::timeout(LONGEST_CLEAN_UP, self.discard_all()).await.ok();
    }

    async fn discard_all(&self) -> Result<()> {
        *self.is_abandoned.write().await = true;
        let files = std::mem::take(&mut *self.written.lock().unwrap_or_else(PoisonError::into_inner));
        let deletions: Vec<_> = files.iter().map(|file| self.delete(file)).collect();
        stream::iter(deletions).buffer_unordered(CONCURRENT_REQUESTS).try_collect().await
    }

    /// Starts new files with the columns of `table`.
    pub fn table(&self, area: Area, name: &str, table: &Table) -> TableWriter {
        let schema = schema::arrow_schema(table.file_columns());
        TableWriter {
            writer: self.clone(),
            // Only whole files of the state are read, and rows take less memory once they are encoded.
            group_rows: self.most.0.min(if area == Area::State { GROUP_ROWS / 4 } else { GROUP_ROWS }),
            area,
            name: name.to_owned(),
            schema,
            partitioned: table.partitioned,
            open: VecDeque::new(),
            storing: JoinSet::new(),
            files: Vec::new(),
        }
    }

    pub(super) async fn put(
        &self,
        area: Area,
        name: &str,
        month: Option<String>,
        rows: u64,
        bytes: Bytes,
    ) -> Result<DataFile> {
        let (table, hash) = (format!("{}/{name}/", area.folder()), digest(&bytes).to_string());
        let is_same = |file: &&DataFile| file.month == month && file.path.starts_with(&table);
        if let Some(file) = self.known.get(&hash).and_then(|files| files.iter().find(is_same)) {
            return Ok(file.clone());
        }
        let folder = format!("{table}{}", self.id);
        let path = self.parts.lock().unwrap_or_else(PoisonError::into_inner).next(&folder, month.as_deref());
        let file = DataFile { path, month, rows, bytes: bytes.len() as u64, hash };
        let (lake, is_abandoned) = (self.lake.clone(), self.is_abandoned.clone().read_owned().await);
        ensure!(!*is_abandoned, "the run has ended");
        self.written.lock().unwrap_or_else(PoisonError::into_inner).push(file.clone());
        let route = Route::of((area, name), (&file.path, &bytes), &lake.at_hand, self.most_at_hand);
        let (writer, is_read_soon) = (self.clone(), route == Route::Cached);
        // A task of its own is not dropped halfway, after which the file could appear behind the back of `abandon`.
        let stored = tokio::spawn(async move {
            let unwritten =
                (route == Route::Behind).then(|| bytes.clone()).zip(writer.behind.clone().try_read_owned().ok());
            if unwritten.is_none() {
                lake.store.put_unsynced(&file.path, bytes.clone(), is_read_soon).await?;
            }
            let (copy, own) = ((area == Area::Tables).then_some(bytes), file.clone());
            let held = copy.as_ref().map_or(0, Bytes::len).clamp(writer.most.1 / 8, writer.most.1);
            let room = writer.room.acquire_many_owned(held as u32).await?;
            let task = tokio::spawn(async move {
                let _guards = (is_abandoned, room);
                if let Some((bytes, has_failed)) = unwritten {
                    let written = lake.store.put_unsynced(&own.path, bytes, is_read_soon).await;
                    written.inspect_err(|_| has_failed.store(true, Ordering::Relaxed))?;
                }
                let spare = OptionFuture::from(copy.map(|bytes| mirror::put_spare(&lake, &own, bytes)));
                let (synced, spare) = tokio::join!(lake.store.sync(&own.path), spare);
                synced.and(spare.unwrap_or(Ok(())))
            });
            writer.securing.lock().unwrap_or_else(PoisonError::into_inner).push(task);
            Ok(file)
        });
        stored.await?
    }
}

pub struct TableWriter {
    writer: Writer,
    area: Area,
    name: String,
    schema: SchemaRef,
    partitioned: bool,
    group_rows: usize,
    /// By month, the one written to last at the back.
    open: VecDeque<(Option<String>, Encoder)>,
    /// The file that is stored while the next is encoded.
    storing: JoinSet<Result<DataFile>>,
    files: Vec<DataFile>,
}

impl TableWriter {
    /// Writes the table's columns of `batch`, each row into the partition that its `month` names.
    pub async fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let Some(months) = batch.column_by_name(MONTH).filter(|_| self.partitioned) else {
            return self.write_into(None, batch).await;
        };
        let (months, batch) = (cast(months, &Type::Text.arrow())?, schema::conform(batch, &self.schema)?);
        let (names, mut start) = (months.as_string_view(), 0);
        let stretches = names.views().chunk_by(u128::eq).map(|stretch| {
            start += stretch.len();
            (names.value(start - stretch.len()), start - stretch.len(), stretch.len())
        });
        let stretches: Vec<_> = stretches.collect();
        if stretches.len() * SHORTEST_STRETCH <= batch.num_rows() {
            for (month, start, length) in stretches {
                self.write_into(Some(month), &batch.slice(start, length)).await?;
            }
            return Ok(());
        }
        let mut distinct: Vec<&str> = stretches.into_iter().map(|(month, ..)| month).collect();
        distinct.sort_unstable();
        distinct.dedup();
        for month in distinct {
            let is_in_month = eq(&months, &Scalar::new(StringViewArray::from_iter_values([month])))?;
            self.write_into(Some(month), &filter_record_batch(&batch, &is_in_month)?).await?;
        }
        Ok(())
    }

    /// Writes all of `batch` into one partition. Even with no rows, that makes a file.
    pub async fn write_into(&mut self, month: Option<&str>, batch: &RecordBatch) -> Result<()> {
        let month = month.map(str::to_owned);
        let mut file = match self.open.iter().position(|(own, _)| *own == month).and_then(|at| self.open.remove(at)) {
            Some((_, file)) => file,
            None => Encoder::new(&self.name, &self.schema, self.group_rows)?,
        };
        file.write(&schema::conform(batch, &self.schema)?)?;
        if file.size() > self.writer.most.1 {
            return self.close(month, file).await;
        }
        self.open.push_back((month, file));
        Ok(())
    }

    /// Bounds the memory that open files take.
    pub async fn close_all_but(&mut self, newest: usize) -> Result<()> {
        while self.open.len() > newest
            && let Some((month, file)) = self.open.pop_front()
        {
            self.close(month, file).await?;
        }
        Ok(())
    }

    pub async fn finish(mut self) -> Result<Vec<DataFile>> {
        self.close_all_but(0).await?;
        self.wait().await?;
        Ok(self.files)
    }

    async fn close(&mut self, month: Option<String>, file: Encoder) -> Result<()> {
        let (rows, bytes) = file.finish()?;
        self.wait().await?;
        let (writer, area, name) = (self.writer.clone(), self.area, self.name.clone());
        self.storing.spawn(async move { writer.put(area, &name, month, rows, bytes).await });
        crate::engine::share_work();
        Ok(())
    }

    async fn wait(&mut self) -> Result<()> {
        self.files.extend(self.storing.join_next().await.transpose()?.transpose()?);
        Ok(())
    }
}
