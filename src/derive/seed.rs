//! A CSV file among the user's SQL, as a table.

use std::sync::Arc;

use anyhow::Result;
use arrow::csv::ReaderBuilder;
use arrow::csv::reader::Format;
use arrow::datatypes::{DataType, Schema};

use crate::engine::Rows;
use crate::text::words;

/// Its first row names the columns, in lower case with underscores so that SQL needs no quotes. Their cells give their types.
pub fn rows(text: &str) -> Result<Rows> {
    let header = text.lines().next().unwrap_or_default();
    let delimiter =
        [b'\t', b';', b','].into_iter().max_by_key(|delimiter| header.matches(char::from(*delimiter)).count());
    let format = Format::default().with_header(true).with_delimiter(delimiter.unwrap_or(b','));
    let (found, _) = format.infer_schema(text.as_bytes(), None)?;
    let fields = found.fields().iter().map(|field| {
        let kind = if field.data_type().is_null() { DataType::Utf8 } else { field.data_type().clone() };
        field.as_ref().clone().with_name(words(field.name()).join("_")).with_data_type(kind)
    });
    let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
    anyhow::ensure!(
        !header.trim().is_empty() && schema.fields().iter().all(|field| !field.name().is_empty()),
        "line 1 must name every column"
    );
    let batches = ReaderBuilder::new(schema.clone()).with_format(format).build_buffered(text.as_bytes())?;
    Ok(Rows { schema, batches: batches.collect::<Result<_, _>>()? })
}
