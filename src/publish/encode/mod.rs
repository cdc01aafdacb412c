//! Encodes a lake table as zstd Parquet.
//!
//! The `parquet` crate writes the headers and the footer, but the pages are filled here. Its own column writer visits every value, while
//! these tables are mostly runs of one name, empty columns and floats, which can be taken a stretch at a time.

mod column;
mod hybrid;
#[cfg(test)]
mod tests;
mod values;

use std::sync::Arc;

use anyhow::Result;
use arrow::array::{ArrayRef, AsArray, RecordBatch};
use arrow::datatypes::{FieldRef, Schema};
use bytes::Bytes;
use parquet::arrow::{ARROW_SCHEMA_META_KEY, ArrowSchemaConverter, encode_arrow_schema};
use parquet::file::metadata::{FileMetaData, KeyValue, ParquetMetaData, ParquetMetaDataWriter, RowGroupMetaData};
use parquet::file::properties::DEFAULT_CREATED_BY;
use parquet::schema::types::SchemaDescPtr;

use column::Columns;

use crate::schema::{self, DESCRIPTION};
use crate::store::BLOCK;

const MAGIC: &[u8] = b"PAR1";
/// A row group ends at its number of rows, or once it has this much text for each. Each of its columns is one page.
const TEXT_BYTES_PER_ROW: usize = 1024;

pub struct Encoder {
    file: Vec<u8>,
    /// The unused bytes before the file, with which it starts on a block and can go to the disk without a copy.
    lead: usize,
    layout: SchemaDescPtr,
    arrow_schema: KeyValue,
    ended: Vec<RowGroupMetaData>,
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
        Ok(Self {
            file: MAGIC.to_vec(),
            lead: 0,
            layout: Arc::new(ArrowSchemaConverter::new().convert(&public)?),
            arrow_schema: KeyValue::new(ARROW_SCHEMA_META_KEY.to_owned(), encode_arrow_schema(&public)),
            ended: Vec::new(),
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
        self.file.len() - self.lead
    }

    /// The number of rows, and the file.
    pub fn finish(mut self) -> Result<(u64, Bytes)> {
        self.end_group()?;
        let rows = self.ended.iter().map(RowGroupMetaData::num_rows).sum();
        let (creator, notes) = (Some(DEFAULT_CREATED_BY.to_owned()), Some(vec![self.arrow_schema]));
        let footer = ParquetMetaData::new(FileMetaData::new(1, rows, creator, notes, self.layout, None), self.ended);
        ParquetMetaDataWriter::new(&mut self.file, &footer).finish()?;
        Ok((rows as u64, Bytes::from(self.file).slice(self.lead..)))
    }

    /// Room for about so many more bytes, and for the headers and the footer.
    fn make_room(&mut self, bytes: usize) {
        let bytes = bytes + (16 + self.layout.num_columns()) * BLOCK / 8;
        if self.file.capacity() - self.file.len() < bytes {
            let mut larger = Vec::<u8>::with_capacity(BLOCK + self.size() + bytes.max(self.size()));
            let lead = larger.as_ptr().addr().wrapping_neg() % BLOCK;
            larger.resize(lead, 0);
            larger.extend_from_slice(&self.file[self.lead..]);
            (self.file, self.lead) = (larger, lead);
        }
    }

    fn end_group(&mut self) -> Result<()> {
        let (batches, rows) = (std::mem::take(&mut self.group), std::mem::take(&mut self.rows_in_group));
        self.text_in_group = 0;
        if rows == 0 {
            return Ok(());
        }
        let bytes = |column: &ArrayRef| {
            (column.len() - column.null_count()) * if column.data_type().is_floating() { 8 } else { 4 }
        };
        self.make_room(batches.iter().flat_map(RecordBatch::columns).map(bytes).sum());
        let (start, mut columns) = ((self.file.len() - self.lead) as i64, Columns::default());
        let chunks = self.layout.columns().iter().enumerate().map(|(at, descriptor)| {
            let arrays: Vec<_> = batches.iter().map(|batch| batch.column(at)).collect();
            columns.encode(descriptor.clone(), &arrays, (&mut self.file, self.lead))
        });
        let chunks = chunks.collect::<Result<Vec<_>>>()?;
        let group = RowGroupMetaData::builder(self.layout.clone())
            .set_num_rows(rows as i64)
            .set_total_byte_size(chunks.iter().map(|chunk| chunk.uncompressed_size()).sum())
            .set_file_offset(start)
            .set_column_metadata(chunks);
        self.ended.push(group.build()?);
        Ok(())
    }
}
