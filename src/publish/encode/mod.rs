//! Encodes a lake table as zstd Parquet.
//!
//! The `parquet` crate frames the file, but the pages are filled here. Its own column writer visits every value, while
//! these tables are mostly runs of one name, empty columns and floats, which can be taken a stretch at a time.

mod column;
mod hybrid;
#[cfg(test)]
mod tests;
mod values;

use std::sync::Arc;

use anyhow::Result;
use arrow::array::{AsArray, RecordBatch};
use arrow::datatypes::{FieldRef, Schema};
use bytes::Bytes;
use parquet::arrow::{ArrowSchemaConverter, add_encoded_arrow_schema_to_metadata};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;

use column::Columns;

use crate::schema::{self, DESCRIPTION};

/// A row group ends at its number of rows, or once it has this much text for each. Each of its columns is one page.
const TEXT_BYTES_PER_ROW: usize = 1024;

pub struct Encoder {
    file: SerializedFileWriter<Vec<u8>>,
    /// Rows wait until their group is whole, and are then encoded column by column, within the processor's cache.
    group: Vec<RecordBatch>,
    rows_in_group: usize,
    text_in_group: usize,
    group_rows: usize,
}

impl Encoder {
    /// `schema` has only the types of [`schema::Type`]. Its columns get the descriptions of the table `name`.
    pub fn new(name: &str, schema: &Schema, group_rows: usize) -> Result<Self> {
        let described = |field: &FieldRef| {
            let description = schema::description(name, field.name()).map(|text| (DESCRIPTION.into(), text.into()));
            field.as_ref().clone().with_metadata(description.into_iter().collect())
        };
        let public = Schema::new(schema::with_plain_strings(schema).fields().iter().map(described).collect::<Vec<_>>());
        let mut properties = WriterProperties::default();
        add_encoded_arrow_schema_to_metadata(&public, &mut properties);
        let layout = ArrowSchemaConverter::new().convert(&public)?;
        Ok(Self {
            file: SerializedFileWriter::new(Vec::new(), layout.root_schema_ptr(), Arc::new(properties))?,
            group: Vec::new(),
            rows_in_group: 0,
            text_in_group: 0,
            group_rows,
        })
    }

    /// `batch` has the schema that the file was made with.
    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let room = self.group_rows - self.rows_in_group;
        if batch.num_rows() > room {
            self.write(&batch.slice(0, room))?;
            return self.write(&batch.slice(room, batch.num_rows() - room));
        }
        let texts = batch.columns().iter().filter_map(|column| column.as_string_view_opt());
        let long_texts = texts.filter(|texts| !texts.data_buffers().is_empty());
        self.text_in_group += long_texts.map(|texts| texts.total_buffer_bytes_used()).sum::<usize>();
        self.rows_in_group += batch.num_rows();
        self.group.push(batch.clone());
        if self.rows_in_group == self.group_rows || self.text_in_group > TEXT_BYTES_PER_ROW * self.group_rows {
            self.end_group()?;
        }
        Ok(())
    }

    /// The size of the row groups that have ended.
    pub fn size(&self) -> usize {
        self.file.bytes_written()
    }

    /// The number of rows, and the file.
    pub fn finish(mut self) -> Result<(u64, Bytes)> {
        self.end_group()?;
        let rows = self.file.finish()?.file_metadata().num_rows() as u64;
        Ok((rows, std::mem::take(self.file.inner_mut()).into()))
    }

    fn end_group(&mut self) -> Result<()> {
        let (batches, rows) = (std::mem::take(&mut self.group), std::mem::take(&mut self.rows_in_group));
        self.text_in_group = 0;
        if rows == 0 {
            return Ok(());
        }
        let descriptors = self.file.schema_descr().columns().to_vec();
        // A generous guess. Growing would copy the file, and what is never written costs no memory.
        self.file.inner_mut().reserve(4 * rows * descriptors.len());
        let (mut group, mut columns) = (self.file.next_row_group()?, Columns::default());
        for (at, descriptor) in descriptors.into_iter().enumerate() {
            let arrays: Vec<_> = batches.iter().map(|batch| batch.column(at)).collect();
            let (pages, summary) = columns.encode(descriptor, &arrays)?;
            group.append_column(&pages, summary)?;
        }
        group.close()?;
        Ok(())
    }
}
