//! A commit: the JSON file that names every file of one lake version.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use arrow::datatypes::SchemaRef;
use chrono::{DateTime, NaiveDate, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Damage;
use crate::schema::{self, Column, MONTH};
use crate::text::digest;

/// The newest lake format that this build reads, and the one that it writes.
pub const FORMAT_VERSION: u32 = 1;
const HASH: &str = "tables_hash";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Commit {
    pub format_version: u32,
    pub version: u64,
    /// The id of the run that wrote it, by which a retried request knows its own first attempt.
    pub write_id: String,
    pub created_at: DateTime<Utc>,
    pub inferlake_version: String,
    /// Set by `rollback`. Until `run --resume`, runs leave the lake at this version.
    pub rollback_of: Option<u64>,
    pub inputs: Inputs,
    pub health: Health,
    pub tables: Tables,
    /// Tables that only the next run reads.
    pub state: Tables,
    /// Tables that only earlier versions published. Their Delta logs must show no rows.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub retired: BTreeSet<String>,
}

pub type Tables = BTreeMap<String, Table>;

/// Fingerprints of what a version was made from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inputs {
    /// Every object's name and version, and how it is read.
    pub listing: String,
    /// What every partition depends on: the built-in SQL, the catalog and the settings.
    pub formulas: String,
    /// The user's own SQL, and settings that only lake-wide tables depend on.
    pub extras: String,
}

/// What a run reports about a version. It is kept so that a run with nothing new reads no table.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Health {
    /// Artifacts by status.
    pub loaded: u64,
    pub duplicate: u64,
    pub skipped: u64,
    pub rejected: u64,
    /// The skipped ones that describe runs, and those that look like results, with the first few.
    pub describing: u64,
    pub unread: u64,
    pub unread_examples: Vec<String>,
    pub coverage: Coverage,
    /// Whether `--set` could only mean one deployment.
    pub is_one_deployment: bool,
    /// Findings about a rejected artifact or row.
    pub errors: u64,
    /// Reported figures that were recomputed, and those that differ.
    pub audited: u64,
    pub mismatched: u64,
    pub newest_measurement: Option<NaiveDate>,
    /// Lines for the user, each starting with its severity.
    pub notices: Vec<String>,
}

/// How many points get how far towards an answer.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Coverage {
    /// All points.
    pub points: u64,
    /// Those with a throughput or a speed.
    pub with_figure: u64,
    /// Those with a throughput per GPU.
    pub per_gpu: u64,
    /// Those with a cost.
    pub with_cost: u64,
    /// Those whose GPU count rests on a name alone.
    pub counted_by_name: u64,
    /// Those that a caveat keeps off every frontier.
    #[serde(default)]
    pub blocked: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Table {
    /// Includes `month` if the table is partitioned, although its files do not.
    pub columns: Vec<Column>,
    pub partitioned: bool,
    pub files: Vec<DataFile>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DataFile {
    /// Relative to the lake.
    pub path: String,
    /// Set if the table is partitioned.
    pub month: Option<String>,
    pub rows: u64,
    pub bytes: u64,
    /// XXH3-128 of the file.
    pub hash: String,
}

impl Commit {
    pub fn path(version: u64) -> String {
        format!("commits/{version:08}.json")
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut json = serde_json::to_value(self)?;
        json[HASH] = hash(&json).into();
        Ok(serde_json::to_vec(&json)?)
    }

    pub fn parse(bytes: &[u8], path: &str) -> Result<Self> {
        let damaged = |error: serde_json::Error| Damage::new(path.to_owned(), error);
        let json: Value = serde_json::from_slice(bytes).map_err(damaged)?;
        let format_version = u32::deserialize(&json["format_version"]).map_err(damaged)?;
        ensure!(
            format_version <= FORMAT_VERSION,
            "{path} has lake format {format_version}, and this build reads up to {FORMAT_VERSION}. Upgrade inferlake."
        );
        // 0.2.0 wrote no hash.
        let is_unchanged = json.get(HASH).is_none_or(|stated| *stated == hash(&json));
        ensure!(is_unchanged, Damage::new(path.to_owned(), "its content has changed"));
        Ok(serde_json::from_value(json).map_err(damaged)?)
    }

    /// The names of the tables that this or an earlier version published.
    pub fn ever_published(&self) -> impl Iterator<Item = &String> {
        self.tables.keys().chain(&self.retired)
    }

    /// The same, as the successor of versions that published `earlier`.
    pub fn succeeding<'a>(self, earlier: impl IntoIterator<Item = &'a String>) -> Self {
        let retired = earlier.into_iter().filter(|name| !self.tables.contains_key(*name)).cloned().collect();
        Self { retired, ..self }
    }

    pub fn files(&self) -> impl Iterator<Item = &DataFile> {
        self.tables.values().chain(self.state.values()).flat_map(|table| &table.files)
    }
}

/// Of all in a commit that decides which rows are read.
fn hash(commit: &Value) -> String {
    digest(format!("{}{}", commit["tables"], commit["state"])).to_string()
}

impl Table {
    pub fn rows(&self) -> u64 {
        self.files.iter().map(|file| file.rows).sum()
    }

    pub fn schema(&self) -> SchemaRef {
        schema::arrow_schema(&self.columns)
    }

    /// The columns that are stored in its files.
    pub fn file_columns(&self) -> impl Iterator<Item = &Column> {
        self.columns.iter().filter(|column| !(self.partitioned && column.name == MONTH))
    }

    /// The same table with only the files that `keep` accepts.
    pub fn only(&self, keep: impl Fn(&DataFile) -> bool) -> Table {
        let files = self.files.iter().filter(|file| keep(file)).cloned().collect();
        Table { columns: self.columns.clone(), partitioned: self.partitioned, files }
    }
}

impl DataFile {
    /// Its month, or the empty string in a table without partitions.
    pub fn partition(&self) -> &str {
        self.month.as_deref().unwrap_or_default()
    }
}
