//! Reads data files whole, without the query engine.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use arrow::array::{ArrayRef, RecordBatch, StringViewArray, new_null_array};
use arrow::datatypes::FieldRef;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::statistics::Statistics;

use super::{DataFile, Lake, Table};
use crate::engine::BATCH_ROWS;
use crate::schema::{self, MONTH};

impl Lake {
    /// The rows of one file, in the table's full schema.
    pub async fn read(
        &self,
        table: &Table,
        file: &DataFile,
    ) -> Result<impl Iterator<Item = Result<RecordBatch>> + Send + use<>> {
        self.read_in_batches(table, file, BATCH_ROWS).await
    }

    pub async fn read_in_batches(
        &self,
        table: &Table,
        file: &DataFile,
        batch_rows: usize,
    ) -> Result<impl Iterator<Item = Result<RecordBatch>> + Send + use<>> {
        let options = ArrowReaderOptions::new().with_schema(schema::arrow_schema(table.file_columns()));
        let bytes = match self.at_hand.take(&file.path) {
            Some(bytes) => bytes,
            None => self.bytes(file).await?,
        };
        let reader = ParquetRecordBatchReaderBuilder::try_new_with_options(bytes, options)?;
        // Most formats leave most columns empty, and one array of NULLs can stand for them all.
        let is_empty = |chunk: &ColumnChunkMetaData| {
            chunk.statistics().and_then(Statistics::null_count_opt) == Some(chunk.num_values() as u64)
        };
        let (groups, layout) = (reader.metadata().row_groups(), reader.parquet_schema());
        let filled = (0..layout.num_columns()).filter(|&at| !groups.iter().all(|group| is_empty(group.column(at))));
        let filled = ProjectionMask::leaves(layout, filled);

        let (schema, rows) = (table.schema(), batch_rows.min(reader.metadata().file_metadata().num_rows() as usize));
        let months = file.month.as_ref().map(|month| StringViewArray::from(vec![month.as_str(); rows]));
        let (months, mut nulls) = (months.map(|months| Arc::new(months) as ArrayRef), HashMap::new());
        Ok(reader.with_projection(filled).with_batch_size(batch_rows).build()?.map(move |batch| {
            let batch = batch?;
            let column = |field: &FieldRef| {
                let (stored, kind) = (batch.column_by_name(field.name()), field.data_type());
                let array = match stored.or(months.as_ref().filter(|_| field.name() == MONTH)) {
                    Some(array) => array,
                    None => nulls.entry(kind.clone()).or_insert_with(|| new_null_array(kind, rows)),
                };
                array.slice(0, batch.num_rows())
            };
            Ok(RecordBatch::try_new(schema.clone(), schema.fields().iter().map(column).collect())?)
        }))
    }
}
