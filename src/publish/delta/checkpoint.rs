//! A checkpoint: the actions that still count, as Parquet with one column for each kind.

use std::sync::Arc;

use anyhow::Result;
use arrow::datatypes::{DataType, Field, Schema};
use arrow::json::{LineDelimitedWriter, ReaderBuilder};
use bytes::Bytes;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use super::actions::{Action, from_lines, to_lines};

pub fn encode(actions: &[Action]) -> Result<Bytes> {
    let (schema, lines) = (Arc::new(schema()), to_lines(actions)?);
    let mut file = ArrowWriter::try_new(Vec::new(), schema.clone(), None)?;
    for batch in ReaderBuilder::new(schema).build(lines.as_slice())? {
        file.write(&batch?)?;
    }
    Ok(file.into_inner()?.into())
}

pub fn decode(file: Bytes) -> Result<Vec<Action>> {
    let mut lines = LineDelimitedWriter::new(Vec::new());
    for batch in ParquetRecordBatchReaderBuilder::try_new(file)?.build()? {
        lines.write(&batch?)?;
    }
    lines.finish()?;
    from_lines(&lines.into_inner())
}

fn schema() -> Schema {
    let [text, int, long, flag] = [DataType::Utf8, DataType::Int32, DataType::Int64, DataType::Boolean]
        .map(|kind| move |name: &str| Field::new(name, kind.clone(), true));
    let map =
        |name: &str| Field::new_map(name, "key_value", text("key").with_nullable(false), text("value"), false, true);
    let group = |name: &str, fields: Vec<Field>| Field::new_struct(name, fields, true);
    let metadata = vec![
        text("id"),
        text("name"),
        text("description"),
        group("format", vec![text("provider"), map("options")]),
        text("schemaString"),
        Field::new_list("partitionColumns", text("element"), true),
        map("configuration"),
        long("createdTime"),
    ];
    let add = vec![
        text("path"),
        map("partitionValues"),
        long("size"),
        long("modificationTime"),
        flag("dataChange"),
        text("stats"),
    ];
    Schema::new(vec![
        group("protocol", vec![int("minReaderVersion"), int("minWriterVersion")]),
        group("metaData", metadata),
        group("txn", vec![text("appId"), long("version")]),
        group("add", add),
        group("remove", vec![text("path"), long("deletionTimestamp"), flag("dataChange")]),
    ])
}
