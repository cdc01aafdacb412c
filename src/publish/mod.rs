//! Publish: writes Parquet files, makes them a version by creating its commit, and mirrors the newest version.

mod encode;
mod maintenance;
mod mirror;
mod parts;
#[cfg(test)]
mod tests;
mod writer;

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use chrono::{TimeDelta, Utc};

pub use maintenance::{rollback, vacuum};
pub use writer::{Area, TableWriter, Writer};

use crate::lake::{Commit, LAST_RUN, Lake, LastRun, MARKER};

/// How long files that no commit names are safe from `vacuum`.
const GRACE: TimeDelta = TimeDelta::hours(24);
/// What a file system or a desktop puts into an empty folder.
const HARMLESS: [&str; 2] = ["lost+found", ".DS_Store"];

/// Fails if the place holds something other than a lake, finished or not.
pub async fn ensure_vacant(lake: &Lake) -> Result<()> {
    let store = &lake.store;
    ensure!(
        !store.location().folder().is_some_and(|path| path.is_file()),
        "{store} is a file. Name a folder for the lake."
    );
    let names = store.children().await?;
    if let Some(foreign) = names
        .iter()
        .find(|name| !HARMLESS.contains(&name.as_str()))
        .filter(|_| !names.iter().any(|name| name == MARKER))
    {
        bail!("{store} is not empty and is no lake: it holds {foreign}. Name an empty or new folder with --lake.");
    }
    Ok(())
}

/// Marks the place as a lake before anything else is written there.
pub async fn claim(lake: &Lake) -> Result<()> {
    lake.store.touch(MARKER).await
}

impl Writer {
    /// The publication: before this nothing has changed, and after it everything has.
    pub async fn commit(&self, commit: &Commit) -> Result<()> {
        // An hour's margin covers clocks that disagree.
        ensure!(
            Utc::now() - self.started < GRACE - TimeDelta::hours(1),
            "the run took a day, so vacuum may have removed its files. Run again."
        );
        let created =
            self.lake.store.create(&Commit::path(commit.version), Bytes::from(serde_json::to_vec(commit)?)).await;
        if matches!(created, Ok(true)) {
            return Ok(());
        }
        // A request that was retried, or whose answer was lost, may have succeeded all the same.
        match (self.lake.commit(commit.version).await, created) {
            (Ok(Some(found)), _) if found.write_id == commit.write_id => Ok(()),
            (_, Err(error)) => Err(error),
            _ => bail!(
                "another run published version {} first, so this one published nothing. Run again if anything is still new.",
                commit.version
            ),
        }
    }
}

/// What follows a commit: brings `current/` up to date and records the run. Every later run does it again.
pub async fn settle(lake: &Lake, commit: &Commit, run: LastRun) -> Result<()> {
    let version = commit.version;
    let mirrored = mirror::mirror(lake, commit, run.mirrored).await;
    let mirrored = mirrored.with_context(|| unfinished(version, "current/ is not up to date"))?;
    let record = serde_json::to_vec(&LastRun { version, mirrored, ..run })?;
    lake.store.put(LAST_RUN, record.into()).await.with_context(|| unfinished(version, "the run is not recorded"))?;
    Ok(())
}

/// The message for a failure after the commit.
pub fn unfinished(version: u64, what: &str) -> String {
    format!("version {version} is published, but {what}. The next run tries again")
}
