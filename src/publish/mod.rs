//! Publish: writes Parquet files, makes them a version by creating its commit, and brings the sinks up to it.

mod delta;
mod encode;
mod maintenance;
mod mirror;
mod page;
mod parts;
mod route;
mod sinks;
#[cfg(test)]
mod tests;
mod verify;
mod writer;

use anyhow::{Result, bail, ensure};
use chrono::{TimeDelta, Utc};

pub use maintenance::{rollback, vacuum};
pub use page::{Page, draft_of};
pub use sinks::{Sinks, settle};
pub use verify::{Verified, resettle, restore, verify};
pub use writer::{Area, TableWriter, Writer};

use crate::lake::{Commit, Lake, MARKER};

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
        if Utc::now() - self.started >= GRACE - TimeDelta::hours(1) {
            self.abandon().await;
            bail!("the run took a day, so vacuum may have removed its files. Run again.");
        }
        if let Err(error) = self.secure().await {
            self.abandon().await;
            return Err(error);
        }
        let created = self.lake.store.create(&Commit::path(commit.version), commit.to_bytes()?.into()).await;
        if matches!(created, Ok(true)) {
            return Ok(());
        }
        // A request that was retried, or whose answer was lost, may have succeeded all the same.
        match self.lake.commit(commit.version).await {
            Ok(Some(found)) if found.write_id == commit.write_id => return Ok(()),
            // Only then is it certain that no commit will ever name its files.
            Ok(Some(_)) => self.abandon().await,
            _ => {}
        }
        created?;
        bail!(
            "another run published version {} first, so this one published nothing. Run again if anything is still new.",
            commit.version
        )
    }
}
