//! Keeps a Delta Lake log beside each table's files, through which other engines see one whole version of it.
//!
//! A log follows from the commit alone, so no data file is read. It gets an entry only when its table changes.

mod actions;
mod checkpoint;
mod log;
mod state;

use anyhow::{Result, bail};
use futures::{StreamExt, stream};

use crate::lake::{Commit, Damage, Lake, LogEnds};
use crate::store::CONCURRENT_REQUESTS;
use actions::Action;
use log::Log;

/// Each failed attempt means that another run has written an entry meanwhile.
const ATTEMPTS: usize = 10;

/// Brings every log up to `commit`, and returns their ends. One that still has its `recorded` ends is not even read.
pub async fn follow(lake: &Lake, commit: &Commit, recorded: &LogEnds) -> Result<LogEnds> {
    let follow = async |name: &String| Ok((name.clone(), follow_table(lake, commit, name, recorded.get(name)).await?));
    let logs: Vec<_> = commit.ever_published().map(follow).collect();
    // One that fails holds up no other.
    let outcomes: Vec<Result<_>> = stream::iter(logs).buffer_unordered(CONCURRENT_REQUESTS).collect().await;
    outcomes.into_iter().collect()
}

type Ends = Vec<(String, u64)>;

async fn follow_table(lake: &Lake, commit: &Commit, name: &str, recorded: Option<&Ends>) -> Result<Ends> {
    if let Some(ends) = recorded
        && Damage::caught(lake.look_for(ends).await)?.is_ok()
    {
        return Ok(ends.clone());
    }
    for _ in 0..ATTEMPTS {
        let mut log = Log::new(&lake.store, name).read().await?;
        let changes = changes(lake, commit, name, &log).await?;
        if changes.is_empty() || log.append(commit, changes).await? {
            return log.close().await;
        }
    }
    bail!("something else keeps writing to the Delta log of {name}. Stop it")
}

/// The logs that cannot be read, and those that do not describe `commit` although they are `recorded` as doing so.
pub async fn verify(lake: &Lake, commit: &Commit, recorded: bool) -> Result<Vec<Damage>> {
    let mut found = Vec::new();
    for name in commit.ever_published() {
        match Damage::caught(Log::new(&lake.store, name).read().await)? {
            Err(damage) => found.push(damage),
            Ok(log) => {
                let is_wrong = recorded && !changes(lake, commit, name, &log).await?.is_empty();
                let how = format!("it does not describe version {}", commit.version);
                found.extend(is_wrong.then(|| Damage::new(lake.store.describe(&log.folder), how)));
            }
        }
    }
    Ok(found)
}

/// Deletes the logs that cannot be read, so that they start again.
pub async fn discard_damaged(lake: &Lake, commit: &Commit) -> Result<()> {
    for name in commit.ever_published() {
        if Damage::caught(Log::new(&lake.store, name).read().await)?.is_err() {
            Log::new(&lake.store, name).delete().await?;
        }
    }
    Ok(())
}

/// There are none if a faster run has taken the log further. Its commit is then there, unless a backup was restored.
async fn changes(lake: &Lake, commit: &Commit, name: &str, log: &Log<'_>) -> Result<Vec<Action>> {
    let at = log.state.version;
    let is_ahead = at > commit.version && lake.store.head(&Commit::path(at)).await?.is_some();
    if is_ahead { Ok(Vec::new()) } else { log.state.changes(name, commit) }
}
