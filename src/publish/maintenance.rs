//! Going back to an old version, and deleting what no kept version needs.

use std::collections::HashSet;
use std::sync::LazyLock;

use anyhow::Result;
use chrono::Utc;
use futures::{StreamExt, TryStreamExt, stream};
use regex::Regex;

use super::{Area, GRACE, Writer, settle};
use crate::lake::{Commit, Lake};
use crate::store::{CONCURRENT_REQUESTS, Object, STAGING};

/// Publishes an old version again, and holds the lake there. Returns the new version.
pub async fn rollback(lake: &Lake, version: u64) -> Result<u64> {
    let newest = lake.snapshot(None).await?.commit;
    let mut commit = lake.snapshot(Some(version)).await?.commit;
    let last_run = lake.last_run().await?;
    let writer = Writer::new(lake, Some(&newest));
    if let Err(error) = copy_old_files(&writer, &mut commit, &newest).await {
        writer.abandon().await;
        return Err(error);
    }
    let commit = Commit {
        version: newest.version + 1,
        write_id: writer.id.clone(),
        created_at: Utc::now(),
        rollback_of: Some(version),
        ..commit.succeeding(newest.ever_published())
    };
    writer.commit(&commit).await?;
    settle(lake, &commit, last_run.carried_to(commit.version)).await?;
    Ok(commit.version)
}

/// A vacuum that is under way may be about to delete the files that only `old` names.
async fn copy_old_files(writer: &Writer, old: &mut Commit, newest: &Commit) -> Result<()> {
    for (area, tables) in [(Area::Tables, &mut old.tables), (Area::State, &mut old.state)] {
        for (name, table) in tables {
            for file in table.files.iter_mut().filter(|file| !newest.files().any(|kept| kept == *file)) {
                *file = writer.put(area, name, file.month.clone(), file.rows, writer.lake().bytes(file).await?).await?;
            }
        }
    }
    Ok(())
}

/// Deletes the data files that none of the newest `keep` versions uses, and returns them.
pub async fn vacuum(lake: &Lake, keep: usize, dry_run: bool) -> Result<Vec<Object>> {
    static OURS: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = format!(
            r"^(?:(?:tables|state)/[^/]+/[0-9a-f]{{16}}/(?:month=[^/]+/)?part-[0-9]+\.parquet|{STAGING}/[0-9a-f]{{32}}(?:\.parquet)?)$"
        );
        crate::text::regex(&pattern)
    });
    lake.snapshot(None).await?;
    // Files are listed before commits are. One that a run commits in between is then either named or too young.
    let mut files = Vec::new();
    for folder in [Area::Tables.folder(), Area::State.folder(), STAGING] {
        files.extend(lake.store.list(folder).await?);
    }
    let versions = lake.versions_after(0).await?;
    let (mut kept, mut ever_named) = (HashSet::new(), HashSet::new());
    let mut commits = stream::iter(versions.into_iter().rev())
        .map(|version| lake.readable_commit(version))
        .buffered(CONCURRENT_REQUESTS)
        .enumerate();
    while let Some((age, commit)) = commits.next().await {
        let paths = if age < keep { &mut kept } else { &mut ever_named };
        paths.extend(commit?.iter().flat_map(Commit::files).map(|file| file.path.clone()));
    }
    let is_abandoned = |file: &Object| ever_named.contains(&file.path) || Utc::now() - file.modified > GRACE;
    files.retain(|file| OURS.is_match(&file.path) && !kept.contains(&file.path) && is_abandoned(file));
    if !dry_run {
        stream::iter(&files)
            .map(Ok)
            .try_for_each_concurrent(CONCURRENT_REQUESTS, |file| lake.store.delete(&file.path))
            .await?;
        lake.store.remove_partial_writes(GRACE.to_std()?);
    }
    Ok(files)
}
