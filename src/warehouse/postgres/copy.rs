//! Parquet files into a table by binary `COPY`. One thread decodes and encodes while the server takes earlier rows.

use std::borrow::Cow;
use std::pin::pin;

use anyhow::Result;
use arrow::array::{Array, AsArray, BooleanArray, RecordBatch, StringViewArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{Date32Type, Float64Type, Int64Type, TimestampMicrosecondType};
use bytes::Bytes;
use futures::SinkExt;
use tokio::sync::mpsc;
use tokio_postgres::{CopyInSink, Transaction};

use super::encoding::Encoding;
use super::names;
use super::shape::Shape;
use crate::lake::{DataFile, Lake};
use crate::schema::Type;

/// The signature, no flags and no extension.
const HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
const TRAILER: &[u8] = b"\xff\xff";
const NULL: [u8; 4] = (-1_i32).to_be_bytes();
const JSONB_VERSION: u8 = 1;
/// PostgreSQL counts from 2000, Arrow from 1970.
const EPOCH_DAYS: i32 = 10_957;
const EPOCH_MICROSECONDS: i64 = EPOCH_DAYS as i64 * 86_400_000_000;

const CHUNK_BYTES: usize = 256 << 10;
/// Enough to keep the server busy while the next file is fetched.
const CHUNKS_AHEAD: usize = 128;

/// Returns the number of rows that the server took.
pub async fn copy(transaction: &Transaction<'_>, lake: &Lake, shape: &Shape<'_>, files: &[&DataFile]) -> Result<u64> {
    // Frozen rows spare the first readers from writing every page again. Only a new table can take them.
    let (columns, freeze) = (names::list(&shape.column_names()), shape.is_new);
    let statement = format!("copy {} ({columns}) from stdin (format binary, freeze {freeze})", shape.relation);
    let sink = transaction.copy_in(&statement).await?;
    let (sender, receiver) = mpsc::channel(CHUNKS_AHEAD);
    let ((), rows) = tokio::try_join!(encode_files(lake, shape, files, sender), send(receiver, sink))?;
    Ok(rows)
}

async fn send(mut chunks: mpsc::Receiver<Bytes>, sink: CopyInSink<Bytes>) -> Result<u64> {
    let mut sink = pin!(sink);
    sink.feed(Bytes::from_static(HEADER)).await?;
    while let Some(chunk) = chunks.recv().await {
        sink.feed(chunk).await?;
    }
    sink.feed(Bytes::from_static(TRAILER)).await?;
    Ok(sink.finish().await?)
}

async fn encode_files(lake: &Lake, shape: &Shape<'_>, files: &[&DataFile], chunks: mpsc::Sender<Bytes>) -> Result<()> {
    let kinds: Vec<Type> = shape.table.columns.iter().map(|column| column.kind).collect();
    for file in files {
        let (mut batches, kinds, chunks) = (lake.read(shape.table, file).await?, kinds.clone(), chunks.clone());
        let encoding = shape.encoding.clone();
        tokio::task::spawn_blocking(move || batches.try_for_each(|batch| encode(&batch?, &kinds, &encoding, &chunks)))
            .await??;
    }
    Ok(())
}

fn encode(batch: &RecordBatch, kinds: &[Type], encoding: &Encoding, chunks: &mpsc::Sender<Bytes>) -> Result<()> {
    let width = i16::try_from(kinds.len())?.to_be_bytes();
    let columns: Vec<(Option<&NullBuffer>, Values<'_>)> = batch
        .columns()
        .iter()
        .zip(kinds)
        .map(|(array, &kind)| (array.nulls(), Values::of(array.as_ref(), kind)))
        .collect();
    let mut out = Vec::new();
    for row in 0..batch.num_rows() {
        out.extend_from_slice(&width);
        for (nulls, values) in &columns {
            match nulls {
                Some(nulls) if nulls.is_null(row) => out.extend_from_slice(&NULL),
                _ => values.write(row, encoding, &mut out),
            }
        }
        if out.len() >= CHUNK_BYTES || row + 1 == batch.num_rows() {
            chunks.blocking_send(Bytes::copy_from_slice(&out))?;
            out.clear();
        }
    }
    Ok(())
}

enum Values<'a> {
    Text(&'a StringViewArray),
    Json(&'a StringViewArray),
    Integer(&'a [i64]),
    Float(&'a [f64]),
    Boolean(&'a BooleanArray),
    Date(&'a [i32]),
    Timestamp(&'a [i64]),
}

impl<'a> Values<'a> {
    fn of(array: &'a dyn Array, kind: Type) -> Self {
        match kind {
            Type::Text => Self::Text(array.as_string_view()),
            Type::Json => Self::Json(array.as_string_view()),
            Type::Integer => Self::Integer(array.as_primitive::<Int64Type>().values()),
            Type::Float => Self::Float(array.as_primitive::<Float64Type>().values()),
            Type::Boolean => Self::Boolean(array.as_boolean()),
            Type::Date => Self::Date(array.as_primitive::<Date32Type>().values()),
            Type::Timestamp => Self::Timestamp(array.as_primitive::<TimestampMicrosecondType>().values()),
        }
    }

    fn write(&self, row: usize, encoding: &Encoding, out: &mut Vec<u8>) {
        match self {
            Self::Text(texts) => field(out, encoding.storable(&text_without_nul(texts.value(row))).as_bytes()),
            Self::Json(texts) => {
                let json = json_without_nul(texts.value(row));
                let json = encoding.storable(&json);
                out.extend_from_slice(&(json.len() as u32 + 1).to_be_bytes());
                out.push(JSONB_VERSION);
                out.extend_from_slice(json.as_bytes());
            }
            Self::Integer(numbers) => field(out, &numbers[row].to_be_bytes()),
            Self::Float(numbers) => field(out, &numbers[row].to_be_bytes()),
            Self::Boolean(flags) => field(out, &[u8::from(flags.value(row))]),
            Self::Date(days) => field(out, &days[row].saturating_sub(EPOCH_DAYS).to_be_bytes()),
            Self::Timestamp(times) => field(out, &times[row].saturating_sub(EPOCH_MICROSECONDS).to_be_bytes()),
        }
    }
}

fn field(out: &mut Vec<u8>, value: &[u8]) {
    out.extend_from_slice(&(value.len() as u32).to_be_bytes());
    out.extend_from_slice(value);
}

/// PostgreSQL cannot store U+0000, so it becomes the replacement character.
fn text_without_nul(text: &str) -> Cow<'_, str> {
    if text.contains('\0') { text.replace('\0', "\u{fffd}").into() } else { text.into() }
}

fn json_without_nul(json: &str) -> Cow<'_, str> {
    const ESCAPED_NUL: &str = "\\u0000";
    const ESCAPED_BACKSLASH: &str = r"\\";
    if !json.contains(ESCAPED_NUL) {
        return json.into();
    }
    let parts: Vec<String> = json.split(ESCAPED_BACKSLASH).map(|part| part.replace(ESCAPED_NUL, "\u{fffd}")).collect();
    parts.join(ESCAPED_BACKSLASH).into()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn only_a_real_nul_is_replaced_in_json() {
        let written = json!({"a\0": "\\\0", "text": "\\u0000"}).to_string();
        let read: Value = serde_json::from_str(&json_without_nul(&written)).unwrap();
        assert_eq!(read, json!({"a\u{fffd}": "\\\u{fffd}", "text": "\\u0000"}));
    }
}
