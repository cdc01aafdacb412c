//! The record of the last run, and of the version that each sink was brought to.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::Lake;

pub const LAST_RUN: &str = "last-run.json";

/// The last run that got as far as the sinks, even one that changed nothing. Losing it costs only time.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LastRun {
    /// When a run last succeeded.
    pub finished_at: Option<DateTime<Utc>>,
    pub version: u64,
    /// The listing that was last found to hold the same bytes as `version`.
    pub listing: String,
    /// Objects whose version moved on since the commit although their bytes did not, as `source/object`.
    pub touched: BTreeMap<String, String>,
    pub mirrored: Mirrored,
    pub log_ends: LogEnds,
    /// The version of each sink, or 0 if it has none yet.
    pub sinks: BTreeMap<Sink, u64>,
    /// Where the report was written.
    pub report: String,
}

/// For each file under `current/`, its tag and the hash of what it holds. A tag that still matches proves the
/// content, whichever run wrote the record.
pub type Mirrored = BTreeMap<String, (String, String)>;

/// For each table, the path and the size of the first and the last file that a reader of its Delta log needs.
pub type LogEnds = BTreeMap<String, Vec<(String, u64)>>;

/// What is brought up to a version after its commit. It can lag, and then catches up in the next run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sink {
    Current,
    Delta,
    Warehouse,
    Report,
}

impl LastRun {
    pub fn has_brought(&self, sink: Sink, version: u64) -> bool {
        self.sinks.get(&sink) == Some(&version)
    }

    /// What still holds for a version that is about to be published.
    pub fn carried_to(mut self, version: u64) -> Self {
        // Its number was in use before if the commits come from a backup.
        self.sinks.values_mut().for_each(|at| *at = (*at).min(version - 1));
        Self { listing: String::new(), touched: BTreeMap::new(), ..self }
    }
}

impl Lake {
    pub async fn last_run(&self) -> Result<LastRun> {
        let bytes = self.store.get_if_present(LAST_RUN).await?;
        let mut run: LastRun = bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
        // 0.2.0 named no sinks, and wrote the record once `current/` was up to date.
        run.sinks.entry(Sink::Current).or_insert(run.version);
        run.sinks.entry(Sink::Delta).or_default();
        Ok(run)
    }
}

impl fmt::Display for Sink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Current => "current/",
            Self::Delta => "the Delta log",
            Self::Warehouse => "the warehouse",
            Self::Report => "the report",
        })
    }
}
