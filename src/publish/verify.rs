//! Finds the damage to a version, and mends what needs no source.

use std::collections::HashSet;

use anyhow::{Context, Result};

use super::{delta, mirror, settle};
use crate::lake::{Commit, Damage, DataFile, Lake, LastRun, Sink};

pub struct Verified {
    /// The version's data files, unless its commit is damaged.
    pub files: Vec<DataFile>,
    pub damage: Vec<Damage>,
}

/// Reads every file of a version. Of the newest, it also checks `current/` and the Delta logs.
pub async fn verify(lake: &Lake, version: u64) -> Result<Verified> {
    let commit = match Damage::caught(lake.commit(version).await)? {
        Ok(commit) => commit.with_context(|| format!("{} has no version {version}", lake.store))?,
        Err(damage) => return Ok(Verified { files: Vec::new(), damage: vec![damage] }),
    };
    let mut damage: Vec<Damage> = lake.damaged(commit.files()).await?.into_iter().map(|(_, damage)| damage).collect();
    if lake.versions_after(version).await?.is_empty() {
        let of_sinks = damage_to_sinks(lake, &commit).await?;
        // A run that has published meanwhile is changing them.
        if lake.versions_after(version).await?.is_empty() {
            damage.extend(of_sinks);
        }
    }
    Ok(Verified { files: commit.files().cloned().collect(), damage })
}

/// A sink that only lags is not damaged.
async fn damage_to_sinks(lake: &Lake, commit: &Commit) -> Result<Vec<Damage>> {
    let run = lake.last_run().await?;
    // Without the record, nothing excuses a sink.
    let is_due = |sink| run.version == 0 || run.has_brought(sink, commit.version);
    let mut found = delta::verify(lake, commit, is_due(Sink::Delta)).await?;
    if is_due(Sink::Current) {
        let copies = mirror::copies(commit);
        found.extend(lake.damaged(&copies).await?.into_iter().map(|(_, damage)| damage));
        let own: HashSet<&String> = copies.iter().map(|copy| &copy.path).collect();
        let is_stray = |path: &String| path.ends_with(".parquet") && !own.contains(path);
        for object in lake.store.list(mirror::FOLDER).await?.iter().filter(|object| is_stray(&object.path)) {
            let problem = format!("is no file of version {}", commit.version);
            found.push(Damage { place: lake.store.describe(&object.path), problem });
        }
    }
    Ok(found)
}

/// Gives each damaged file its bytes back from a copy, if the lake has one. Returns whether all are whole then.
pub async fn restore(lake: &Lake, commit: &Commit) -> Result<bool> {
    delta::discard_damaged(lake, commit).await?;
    let mut copies = mirror::copies(commit);
    if let Some(version) = commit.rollback_of {
        copies.extend(lake.readable_commit(version).await?.iter().flat_map(Commit::files).cloned());
    }
    let mut is_whole = true;
    'files: for (file, _) in lake.damaged(commit.files()).await? {
        for copy in copies.iter().filter(|copy| copy.hash == file.hash) {
            if let Ok(bytes) = Damage::caught(lake.bytes(copy).await)? {
                lake.store.put(&file.path, bytes).await?;
                continue 'files;
            }
        }
        is_whole = false;
    }
    Ok(is_whole)
}

/// Brings the lake's own sinks up to `commit`, without trusting what was recorded about them.
pub async fn resettle(lake: &Lake, commit: &Commit) -> Result<()> {
    let mut run = LastRun { mirrored: Default::default(), ..lake.last_run().await? };
    run.sinks.remove(&Sink::Delta);
    settle(lake, commit, if run.version == commit.version { run } else { run.carried_to(commit.version) }).await
}
