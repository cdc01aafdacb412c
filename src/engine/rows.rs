//! A table in memory.

use std::sync::LazyLock;

use anyhow::Result;
use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions, new_null_array};
use arrow::datatypes::{DataType, SchemaRef};
use arrow::json::WriterBuilder;
use arrow::json::writer::JsonArray;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use futures::{StreamExt, TryStreamExt};
use serde::de::DeserializeOwned;

use super::LONG_BATCH_ROWS;

#[derive(Clone)]
pub struct Rows {
    pub schema: SchemaRef,
    pub batches: Vec<RecordBatch>,
}

impl Rows {
    pub fn empty(schema: SchemaRef) -> Self {
        Self { schema, batches: Vec::new() }
    }

    pub async fn collect(stream: SendableRecordBatchStream) -> Result<Self> {
        let schema = stream.schema();
        Ok(Self { schema, batches: stream.map(|batch| with_shared_nulls(batch?)).try_collect().await? })
    }

    pub fn count(&self) -> usize {
        self.batches.iter().map(RecordBatch::num_rows).sum()
    }

    /// Each row as a struct. For small results only.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        let mut writer = WriterBuilder::new().with_explicit_nulls(true).build::<_, JsonArray>(Vec::new());
        self.batches.iter().try_for_each(|batch| writer.write(batch))?;
        writer.finish()?;
        Ok(serde_json::from_slice(&writer.into_inner())?)
    }

    pub fn stream(&self) -> SendableRecordBatchStream {
        let batches = futures::stream::iter(self.batches.clone().into_iter().map(Ok));
        Box::pin(RecordBatchStreamAdapter::new(self.schema.clone(), batches))
    }
}

impl From<RecordBatch> for Rows {
    fn from(batch: RecordBatch) -> Self {
        Self { schema: batch.schema(), batches: vec![batch] }
    }
}

/// Most columns are empty in most formats, and a filter or a join spells their NULLs out. One array can stand for them all.
pub fn with_shared_nulls(batch: RecordBatch) -> Result<RecordBatch> {
    static NULLS: LazyLock<[ArrayRef; 3]> = LazyLock::new(|| {
        [DataType::Float64, DataType::Int64, DataType::Utf8View].map(|kind| new_null_array(&kind, LONG_BATCH_ROWS))
    });
    let (schema, columns, rows) = batch.into_parts();
    let shared = |array: ArrayRef| {
        let is_empty = array.null_count() == rows && rows <= LONG_BATCH_ROWS;
        let nulls = NULLS.iter().find(|nulls| is_empty && nulls.data_type() == array.data_type());
        nulls.map_or(array, |nulls| nulls.slice(0, rows))
    };
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok(RecordBatch::try_new_with_options(schema, columns.into_iter().map(shared).collect(), &options)?)
}
