//! Keeps `current/` equal to the newest version, for readers that only know globs.

use std::collections::HashMap;

use anyhow::Result;
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use tokio::sync::Semaphore;

use super::parts::Parts;
use crate::lake::{Commit, DataFile, Lake, Mirrored};
use crate::store::{CONCURRENT_REQUESTS, STAGING};
use crate::text::digest;

pub const FOLDER: &str = "current";
/// Each copy holds a whole file in memory.
const COPIES_AT_ONCE: usize = 4;

/// Copies the files that are not `known` to be there, and deletes all others.
pub async fn copy(lake: &Lake, commit: &Commit, known: &Mirrored) -> Result<Mirrored> {
    let present: HashMap<String, Option<String>> =
        lake.store.list(FOLDER).await?.into_iter().map(|object| (object.path, object.tag)).collect();
    let memory = Semaphore::new(COPIES_AT_ONCE);
    let copies = layout(commit).into_iter().map(async |(path, file)| {
        let is_fresh = |(tag, hash): &&(String, String)| {
            *hash == file.hash && present.get(&path).is_some_and(|now| now.as_ref() == Some(tag))
        };
        let entry = match known.get(&path).filter(is_fresh) {
            Some(entry) => entry.clone(),
            None => (place(lake, &file, &path, &memory).await?.unwrap_or_default(), file.hash),
        };
        anyhow::Ok((path, entry))
    });
    let mirrored: Mirrored =
        stream::iter(copies.collect::<Vec<_>>()).buffer_unordered(CONCURRENT_REQUESTS).try_collect().await?;
    for path in present.keys().filter(|path| !mirrored.contains_key(*path)) {
        lake.store.delete(path).await?;
    }
    Ok(mirrored)
}

/// Gives `path` the content of `file`, and returns its tag.
async fn place(lake: &Lake, file: &DataFile, path: &str, memory: &Semaphore) -> Result<Option<String>> {
    if let Some(moved) = lake.store.rename_in_folder(&spare(file), path).await? {
        return Ok(moved.tag);
    }
    let (_turn, lake, file, path) = (memory.acquire().await?, lake.clone(), file.clone(), path.to_owned());
    tokio::spawn(async move { lake.store.put(&path, lake.bytes(&file).await?).await }).await?
}

/// In a folder, a file's copy is written while other tables are still derived, and only renamed after the commit.
pub(super) async fn put_spare(lake: &Lake, file: &DataFile, bytes: Bytes) -> Result<()> {
    if lake.store.location().folder().is_some() {
        lake.store.put_unsynced(&spare(file), bytes, false).await?;
        lake.store.sync(&spare(file)).await?;
    }
    Ok(())
}

pub(super) async fn delete_spare(lake: &Lake, file: &DataFile) -> Result<()> {
    if lake.store.location().folder().is_some() { lake.store.delete(&spare(file)).await } else { Ok(()) }
}

fn spare(file: &DataFile) -> String {
    format!("{STAGING}/{}", digest(&file.path))
}

/// The files that `current/` should hold.
pub fn copies(commit: &Commit) -> Vec<DataFile> {
    layout(commit).into_iter().map(|(path, file)| DataFile { path, ..file }).collect()
}

/// Each published file under its fixed name.
fn layout(commit: &Commit) -> Vec<(String, DataFile)> {
    let mut parts = Parts::default();
    let files = commit.tables.iter().flat_map(|(name, table)| table.files.iter().map(move |file| (name, file)));
    files.map(|(name, file)| (parts.next(&format!("{FOLDER}/{name}"), file.month.as_deref()), file.clone())).collect()
}
