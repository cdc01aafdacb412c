//! Files that a run has just written and is about to read, so that it need not wait for the store.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use datafusion::datasource::listing::PartitionedFile;
use datafusion::datasource::physical_plan::parquet::{DefaultParquetFileReaderFactory, ParquetFileReaderFactory};
use datafusion::physical_plan::metrics::ExecutionPlanMetricsSet;
use futures::FutureExt;
use futures::future::{BoxFuture, ready};
use object_store::path::Path;
use parquet::arrow::arrow_reader::ArrowReaderOptions;
use parquet::arrow::async_reader::AsyncFileReader;
use parquet::errors::Result;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};

/// By path.
#[derive(Clone, Debug, Default)]
pub struct AtHand(Arc<Mutex<HashMap<String, Bytes>>>);

impl AtHand {
    /// Says whether a file of `size` fits, if all may take `most` bytes.
    pub fn keep(&self, path: &str, size: usize, most: usize, bytes: impl FnOnce() -> Bytes) -> bool {
        let mut files = self.files();
        let fits = files.values().map(Bytes::len).sum::<usize>() + size <= most;
        files.extend(fits.then(|| (path.to_owned(), bytes())));
        fits
    }

    pub fn get(&self, path: &str) -> Option<Bytes> {
        self.files().get(path).cloned()
    }

    pub fn take(&self, path: &str) -> Option<Bytes> {
        self.files().remove(path)
    }

    fn files(&self) -> MutexGuard<'_, HashMap<String, Bytes>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Lets a query read some of its files from memory.
#[derive(Debug)]
pub(super) struct Readers {
    pub at_hand: HashMap<Path, Bytes>,
    pub others: DefaultParquetFileReaderFactory,
}

impl ParquetFileReaderFactory for Readers {
    fn create_reader(
        &self,
        partition: usize,
        file: PartitionedFile,
        footer_bytes: Option<usize>,
        metrics: &ExecutionPlanMetricsSet,
    ) -> datafusion::error::Result<Box<dyn AsyncFileReader + Send>> {
        match self.at_hand.get(&file.object_meta.location) {
            Some(bytes) => Ok(Box::new(InMemory(bytes.clone()))),
            None => self.others.create_reader(partition, file, footer_bytes, metrics),
        }
    }
}

struct InMemory(Bytes);

impl AsyncFileReader for InMemory {
    fn get_bytes(&mut self, range: Range<u64>) -> BoxFuture<'_, Result<Bytes>> {
        ready(Ok(self.0.slice(range.start as usize..range.end as usize))).boxed()
    }

    fn get_metadata<'a>(
        &'a mut self,
        _: Option<&'a ArrowReaderOptions>,
    ) -> BoxFuture<'a, Result<Arc<ParquetMetaData>>> {
        ready(ParquetMetaDataReader::new().parse_and_finish(&self.0).map(Arc::new)).boxed()
    }
}
