//! Reading a lake: its commits, and the tables of one version.

mod at_hand;
mod commit;
mod damage;
mod files;
mod last_run;
mod scan;

use std::sync::Arc;

use anyhow::{Context, Result};
use datafusion::common::TableReference;
use datafusion::prelude::SessionContext;

pub use at_hand::AtHand;
pub use commit::{Commit, Coverage, DataFile, FORMAT_VERSION, Health, Inputs, Table, Tables};
pub use damage::Damage;
pub use last_run::{LAST_RUN, LastRun, LogEnds, Mirrored, Sink};
pub use scan::Scan;

use crate::engine;
use crate::error::usage;
use crate::pipeline::Pipeline;
use crate::schema::{Column, DECLARED};
use crate::store::Store;

/// An empty file, written before anything else, that tells an unfinished lake from someone's folder.
pub const MARKER: &str = "_inferlake";

#[derive(Clone, Debug)]
pub struct Lake {
    pub store: Store,
    pub at_hand: AtHand,
}

impl Lake {
    pub fn new(store: Store) -> Self {
        Self { store, at_hand: AtHand::default() }
    }

    pub fn of(pipeline: &Pipeline) -> Result<Self> {
        Ok(Self::new(Store::open(&pipeline.lake()?)?))
    }

    /// The versions after `after`, oldest first.
    pub async fn versions_after(&self, after: u64) -> Result<Vec<u64>> {
        let listed = self.store.list_after("commits", &Commit::path(after)).await?;
        let version = |path: &str| path.strip_prefix("commits/")?.strip_suffix(".json")?.parse().ok();
        let mut versions: Vec<u64> = listed.iter().filter_map(|object| version(&object.path)).collect();
        versions.sort_unstable();
        Ok(versions)
    }

    pub async fn commit(&self, version: u64) -> Result<Option<Commit>> {
        let path = Commit::path(version);
        let bytes = self.store.get_if_present(&path).await?;
        bytes.map(|bytes| Commit::parse(&bytes, &self.store.describe(&path))).transpose()
    }

    /// `None` also if the commit is damaged.
    pub async fn readable_commit(&self, version: u64) -> Result<Option<Commit>> {
        Ok(Damage::caught(self.commit(version).await)?.ok().flatten())
    }

    /// The newest commit. `seen` is a version believed to exist, which spares listing those before it.
    pub async fn newest(&self, seen: u64) -> Result<Option<Commit>> {
        match self.newest_version(seen).await? {
            Some(version) => self.commit(version).await,
            None => Ok(None),
        }
    }

    /// The number of a version that was published, by default the newest.
    pub async fn version(&self, at: Option<u64>) -> Result<u64> {
        let newest = self.newest_version(self.last_run().await?.version).await?.with_context(|| {
            format!("there is no lake at {}. Publish one with `inferlake run`, or name another with --lake", self.store)
        })?;
        match at.unwrap_or(newest) {
            version if (1..=newest).contains(&version) => Ok(version),
            version => Err(usage!("{} has no version {version}. Its versions are 1 to {newest}.", self.store)),
        }
    }

    /// One version, by default the newest.
    pub async fn snapshot(&self, at: Option<u64>) -> Result<Snapshot> {
        let version = self.version(at).await?;
        let missing = || usage!("{} has no version {version} any more. Name a newer one.", self.store);
        let commit = self.commit(version).await?.ok_or_else(missing)?;
        if at.is_some() {
            self.ensure_complete(&commit).await?;
        }
        Ok(Snapshot { lake: self.clone(), commit })
    }

    async fn newest_version(&self, seen: u64) -> Result<Option<u64>> {
        let mut versions = self.versions_after(seen.saturating_sub(1)).await?;
        if versions.is_empty() && seen > 1 {
            versions = self.versions_after(0).await?;
        }
        if let Some(newest) = versions.last().filter(|newest| **newest < seen) {
            crate::progress::say(format!(
                "warning: {} published version {seen}, but its commits end at {newest}. Unless they come from a backup, \
                 the later ones are lost: restore them.",
                self.store
            ));
        }
        Ok(versions.pop())
    }
}

/// One version of a lake. It never changes, whatever is published later.
pub struct Snapshot {
    pub lake: Lake,
    pub commit: Commit,
}

impl Snapshot {
    /// The version with the built-in tables as they are declared today. What an earlier release lacks is empty or NULL.
    pub fn as_declared(&self) -> Self {
        let commit = &self.commit;
        let tables = DECLARED.iter().map(|(name, declared)| {
            // A user's table may have taken the name. The built-in one is then in the state, if that release had it.
            let is_declared = |column: &Column| declared.columns.contains(column);
            let is_built_in = |table: &&Table| {
                table.partitioned == declared.partitioned && (!declared.yields || table.columns.iter().all(is_declared))
            };
            let table =
                commit.state.get(name).or(commit.tables.get(name)).filter(is_built_in).cloned().unwrap_or_default();
            (name.clone(), Table { columns: declared.columns.clone(), partitioned: declared.partitioned, ..table })
        });
        Self { lake: self.lake.clone(), commit: Commit { tables: tables.collect(), ..commit.clone() } }
    }

    /// A session in which the published tables can be queried.
    pub fn session(&self) -> Result<SessionContext> {
        let session = engine::session(&engine::Resources::new(Default::default())?, engine::cores());
        self.lake.store.register(&session);
        for (name, table) in &self.commit.tables {
            session.register_table(TableReference::bare(name.as_str()), Arc::new(Scan::new(&self.lake, table)))?;
        }
        Ok(session)
    }
}
