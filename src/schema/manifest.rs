//! The manifest: what was read from each object, so that the next run knows what it can keep.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Context, Result};
use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Int64Array, RecordBatch, StringViewArray, UInt32Array};
use arrow::compute::take;
use arrow::datatypes::Int64Type;

use super::account::Account;
use crate::text::{Digest, split_path};

pub const NAME: &str = "manifest";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Status {
    Loaded,
    Rejected,
    #[default]
    Skipped,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Loaded => "loaded",
            Self::Rejected => "rejected",
            Self::Skipped => "skipped",
        }
    }
}

/// One artifact: an object, or a file inside one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    pub source: Arc<str>,
    pub artifact: String,
    /// The object that holds it, which is the artifact itself unless it lies in an archive.
    pub object: String,
    /// Changes when the object, a file that it takes context from, or the way to read it changes.
    pub version: Digest,
    /// The same, but from the bytes: it stays when a file is only touched.
    pub substance: Digest,
    pub format: Option<Cow<'static, str>>,
    pub status: Status,
    pub size_bytes: u64,
    pub content_hash: Option<Digest>,
    pub records: u64,
    /// The months in which it has runs, requests or power samples. Like its accounts and models, they are mostly
    /// those of its neighbours, and then held once.
    pub months: Arc<BTreeSet<String>>,
    /// How many dimensions came from its path or source.
    pub context: u64,
    /// What it says about the runs around it or, if it has records, what is said about those outside them.
    pub accounts: Arc<Vec<Account>>,
    /// The models that its records have. The empty name stands for none.
    pub models: Arc<BTreeSet<String>>,
    /// Changes with what other files say about its runs.
    pub described_as: i64,
    /// The object is gone, and `keep_missing` holds on to its rows.
    pub expired: bool,
    pub duplicate_of: Option<String>,
}

impl Entry {
    pub fn key(&self) -> i64 {
        super::base::key(&[&self.source, &self.artifact])
    }

    pub fn folder(&self) -> &str {
        folder(&self.artifact)
    }
}

/// The folder of an artifact, with a trailing slash. A last folder that only sorts files by kind
/// (`summary/`, `individual/`) does not count, since it parts the files of one run.
pub fn folder(artifact: &str) -> &str {
    const KINDS: [&str; 8] = ["individual", "summary", "summaries", "raw", "agg", "json", "csv", "logs"];
    let folder = split_path(artifact).0;
    let (above, name) = split_path(folder.trim_end_matches('/'));
    if KINDS.contains(&name) { above } else { folder }
}

pub fn to_batch(entries: &[Entry]) -> Result<RecordBatch> {
    let text =
        |get: fn(&Entry) -> Option<&str>| Arc::new(entries.iter().map(get).collect::<StringViewArray>()) as ArrayRef;
    let artifacts = text(|entry| Some(&entry.artifact));
    let has_archives = entries.iter().any(|entry| entry.object != entry.artifact);
    let number = |get: fn(&Entry) -> i64| Arc::new(entries.iter().map(get).collect::<Int64Array>()) as ArrayRef;
    let expired = entries.iter().map(|entry| Some(entry.expired));
    Ok(RecordBatch::try_from_iter([
        ("source", text(|entry| Some(&entry.source))),
        ("artifact", artifacts.clone()),
        ("object", if has_archives { text(|entry| Some(&entry.object)) } else { artifacts }),
        ("version", text(|entry| Some(&entry.version))),
        ("substance", text(|entry| Some(&entry.substance))),
        ("format", text(|entry| entry.format.as_deref())),
        ("status", text(|entry| Some(entry.status.name()))),
        ("content_hash", text(|entry| entry.content_hash.as_deref())),
        ("duplicate_of", text(|entry| entry.duplicate_of.as_deref())),
        ("size_bytes", number(|entry| entry.size_bytes as i64)),
        ("records", number(|entry| entry.records as i64)),
        ("context", number(|entry| entry.context as i64)),
        ("described_as", number(|entry| entry.described_as)),
        ("accounts", spelt(entries, |entry| &entry.accounts, serde_json::to_string)?),
        ("models", spelt(entries, |entry| &entry.models, serde_json::to_string)?),
        (
            "months",
            spelt(entries, |entry| &entry.months, |months| Ok(Vec::from_iter(months.iter().cloned()).join(" ")))?,
        ),
        ("expired", Arc::new(expired.collect::<BooleanArray>())),
    ])?)
}

/// A text for each entry, which is made once for neighbours that share their value.
fn spelt<T>(
    entries: &[Entry],
    get: fn(&Entry) -> &Arc<T>,
    spell: fn(&T) -> serde_json::Result<String>,
) -> Result<ArrayRef> {
    let (mut texts, mut places) = (Vec::new(), Vec::with_capacity(entries.len()));
    for alike in entries.chunk_by(|a, b| Arc::ptr_eq(get(a), get(b))) {
        places.resize(places.len() + alike.len(), texts.len() as u32);
        texts.push(spell(get(&alike[0]))?);
    }
    Ok(take(&StringViewArray::from(texts), &UInt32Array::from(places), None)?)
}

/// How many records each artifact has, if several.
pub fn records(entries: &[Entry]) -> Result<RecordBatch> {
    let tables = || entries.iter().filter(|entry| entry.records > 1);
    Ok(RecordBatch::try_from_iter([
        ("artifact_key", Arc::new(Int64Array::from_iter_values(tables().map(Entry::key))) as ArrayRef),
        ("records", Arc::new(Int64Array::from_iter_values(tables().map(|entry| entry.records as i64)))),
    ])?)
}

/// The source and folder of each power log.
pub fn metered_folders(entries: &[Entry]) -> BTreeSet<(&str, &str)> {
    let logs = entries.iter().filter(|entry| entry.format.as_deref() == Some("power-log"));
    logs.map(|entry| (&*entry.source, entry.folder())).collect()
}

pub fn metered_folders_table(entries: &[Entry]) -> Result<RecordBatch> {
    let (sources, folders): (Vec<_>, Vec<_>) = metered_folders(entries).into_iter().unzip();
    let texts = |texts: Vec<&str>| Arc::new(StringViewArray::from(texts)) as ArrayRef;
    Ok(RecordBatch::try_from_iter([("source", texts(sources)), ("folder", texts(folders))])?)
}

pub fn from_batch(batch: &RecordBatch) -> Result<Vec<Entry>> {
    let column = |name: &str| batch.column_by_name(name).with_context(|| format!("the manifest lacks {name}"));
    let text = |name| column(name)?.as_string_view_opt().context("the manifest is damaged");
    let number = |name| column(name)?.as_primitive_opt::<Int64Type>().context("the manifest is damaged");
    let optional = |array: &StringViewArray, row| array.is_valid(row).then(|| array.value(row).to_owned());
    let digest = |text: &str| text.parse::<Digest>().ok().context("the manifest is damaged");
    let (source, artifact, object) = (text("source")?, text("artifact")?, text("object")?);
    let (version, substance, months) = (text("version")?, text("substance")?, text("months")?);
    let (format, status) = (text("format")?, text("status")?);
    let (content_hash, duplicate_of) = (text("content_hash")?, text("duplicate_of")?);
    let (size_bytes, records, context) = (number("size_bytes")?, number("records")?, number("context")?);
    let expired = column("expired")?.as_boolean_opt().context("the manifest is damaged")?;
    // A manifest that 0.2.0 wrote lacks these.
    let (accounts, models, described_as) = (text("accounts").ok(), text("models").ok(), number("described_as").ok());
    let entry = |row| {
        Ok(Entry {
            accounts: Arc::new(parsed(accounts, row)?),
            models: Arc::new(parsed(models, row)?),
            described_as: described_as.map_or(0, |hashes| hashes.value(row)),
            source: source.value(row).into(),
            artifact: artifact.value(row).to_owned(),
            object: object.value(row).to_owned(),
            version: digest(version.value(row))?,
            substance: digest(substance.value(row))?,
            format: optional(format, row).map(Cow::Owned),
            status: [Status::Loaded, Status::Rejected]
                .into_iter()
                .find(|known| known.name() == status.value(row))
                .unwrap_or(Status::Skipped),
            size_bytes: size_bytes.value(row) as u64,
            content_hash: content_hash.is_valid(row).then(|| digest(content_hash.value(row))).transpose()?,
            records: records.value(row) as u64,
            months: Arc::new(months.value(row).split_whitespace().map(str::to_owned).collect()),
            context: context.value(row) as u64,
            expired: expired.value(row),
            duplicate_of: optional(duplicate_of, row),
        })
    };
    (0..batch.num_rows()).map(entry).collect()
}

fn parsed<T: Default + serde::de::DeserializeOwned>(texts: Option<&StringViewArray>, row: usize) -> Result<T> {
    texts.map_or(Ok(T::default()), |texts| serde_json::from_str(texts.value(row)).context("the manifest is damaged"))
}

/// Whether a path is what version control or a desktop leaves beside real files. It gets no entry.
pub fn is_litter(path: &str) -> bool {
    const NAMES: [&[u8]; 4] = [b".git", b"__MACOSX", b".DS_Store", b".ipynb_checkpoints"];
    path.as_bytes().split(|byte| *byte == b'/').any(|name| name.starts_with(b"._") || NAMES.contains(&name))
}
