//! Writes to a local folder that survive a power cut, which `object_store` alone does not promise.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path as FilePath, PathBuf};
use std::time::Duration;

use bytes::Bytes;
use object_store::path::Path;
use object_store::{Error, ObjectStoreExt, PutMode, Result};

use super::{Object, Store};

/// Where files are written before they get their name, since a glob over `current/` must never meet a partial one.
pub const STAGING: &str = "_staging";

/// Only whole blocks, from memory that is aligned to them, can go straight to the disk.
pub const BLOCK: usize = 4096;
const LEAST_UNCACHED_BYTES: usize = 256 << 10;

impl Store {
    /// Writes an object atomically. In a folder it survives a power cut only after [`sync`](Self::sync).
    /// One that `is_read_soon` stays in the system's cache, whose memory costs more than the writing.
    pub async fn put_unsynced(&self, path: &str, bytes: Bytes, is_read_soon: bool) -> anyhow::Result<()> {
        let Some(folder) = self.location.folder() else { return self.put(path, bytes).await.map(drop) };
        let (place, (staged, file)) = (self.absolute(path)?, self.staged(folder));
        let written = async {
            match is_read_soon || bytes.len() < LEAST_UNCACHED_BYTES {
                true => self.objects.put(&staged, bytes.into()).await.map(drop)?,
                false => blocking(move || write_uncached(&file, &bytes)).await?,
            }
            self.objects.rename(&staged, &place).await
        };
        self.clean_up_after(written.await, &staged).await.map_err(|error| self.explain("write", path, error))
    }

    pub async fn sync(&self, path: &str) -> anyhow::Result<()> {
        let Some(folder) = self.location.folder() else { return Ok(()) };
        // A staged file's name need not last.
        let depth = if path.starts_with(STAGING) { 1 } else { usize::MAX };
        let paths = FilePath::new(path).ancestors().take(depth).map(|part| folder.join(part)).collect();
        sync(paths).await.map_err(|error| self.explain("write", path, error))
    }

    pub(super) async fn write_durably(
        &self,
        folder: &FilePath,
        path: &Path,
        bytes: Bytes,
        mode: PutMode,
    ) -> Result<Option<String>> {
        let (staged, file) = self.staged(folder);
        let tag = self.objects.put(&staged, bytes.into()).await?.e_tag;
        let named = async {
            sync(vec![file]).await?;
            match mode {
                PutMode::Create => self.objects.rename_if_not_exists(&staged, path).await,
                _ => self.objects.rename(&staged, path).await,
            }
        };
        self.clean_up_after(named.await, &staged).await?;
        self.sync_parents(folder, path).await?;
        Ok(tag)
    }

    /// A new name, as the store and as the system know it.
    fn staged(&self, folder: &FilePath) -> (Path, PathBuf) {
        let name = uuid::Uuid::new_v4().simple().to_string();
        (self.root.clone().join(STAGING).join(name.as_str()), folder.join(STAGING).join(name))
    }

    async fn clean_up_after(&self, outcome: Result<()>, staged: &Path) -> Result<()> {
        if outcome.is_err() {
            // What a failed clean-up leaves, `vacuum` removes.
            self.objects.delete(staged).await.ok();
        }
        outcome
    }

    /// Moves a file, which a power cut may undo, and describes it. Does nothing if it is not there, or if the store is no folder.
    pub async fn rename_in_folder(&self, from: &str, to: &str) -> anyhow::Result<Option<Object>> {
        let Some(_) = self.location.folder() else { return Ok(None) };
        let Some(object) = self.head(from).await? else { return Ok(None) };
        let (from, path) = (self.absolute(from)?, self.absolute(to)?);
        match self.objects.rename(&from, &path).await {
            Ok(()) => Ok(Some(Object { path: to.to_owned(), ..object })),
            // Another run has just moved it.
            Err(Error::NotFound { .. }) => Ok(None),
            Err(error) => Err(self.explain("write", to, error)),
        }
    }

    async fn sync_parents(&self, folder: &FilePath, path: &Path) -> Result<()> {
        let file: PathBuf =
            path.prefix_match(&self.root).into_iter().flatten().map(|part| part.as_ref().to_owned()).collect();
        sync(file.ancestors().skip(1).map(|parent| folder.join(parent)).collect()).await
    }

    /// Deletes what a killed process left half written, which no listing shows.
    pub fn remove_partial_writes(&self, older_than: Duration) {
        let staged = self.location.folder().and_then(|folder| std::fs::read_dir(folder.join(STAGING)).ok());
        for entry in staged.into_iter().flatten().flatten() {
            let is_ours = entry
                .file_name()
                .to_string_lossy()
                .split_once('#')
                .is_some_and(|(name, _)| uuid::Uuid::try_parse(name).is_ok());
            let age = entry
                .metadata()
                .and_then(|metadata| metadata.modified())
                .ok()
                .and_then(|modified| modified.elapsed().ok());
            if is_ours && age > Some(older_than) {
                std::fs::remove_file(entry.path()).ok();
            }
        }
    }

    /// Readers take an empty `month=` folder for a partition.
    pub(super) fn remove_empty_folders(&self, deleted: &str) {
        let Some(root) = self.location.folder() else { return };
        let below_top = FilePath::new(deleted).ancestors().skip(1).filter(|folder| folder.components().count() > 1);
        for folder in below_top {
            if std::fs::remove_dir(root.join(folder)).is_err() {
                break;
            }
        }
    }
}

pub(super) async fn touch(folder: &FilePath, name: &str) -> Result<()> {
    std::fs::create_dir_all(folder).and_then(|()| File::create(folder.join(name))).map_err(failure)?;
    sync(folder.ancestors().take(2).map(FilePath::to_owned).collect()).await
}

fn write_uncached(path: &FilePath, bytes: &[u8]) -> io::Result<()> {
    path.parent().map(std::fs::create_dir_all).transpose()?;
    let mut file = File::create_new(path)?;
    let done = write_directly(&file, bytes)?;
    file.write_all(&bytes[done..])
}

/// Returns how many of the bytes went straight to the disk. A file system may refuse that.
#[cfg(target_os = "linux")]
fn write_directly(mut file: &File, bytes: &[u8]) -> io::Result<usize> {
    use rustix::fs::{OFlags, fcntl_setfl};
    const PIECE: usize = 1024 * BLOCK;
    if fcntl_setfl(file, OFlags::DIRECT).is_err() {
        return Ok(0);
    }
    let mut buffer = Vec::<u8>::with_capacity(BLOCK + PIECE.min(bytes.len()));
    let start = buffer.as_ptr().addr().wrapping_neg() % BLOCK;
    for piece in bytes[..bytes.len() - bytes.len() % BLOCK].chunks(PIECE) {
        let aligned = match piece.as_ptr().addr() % BLOCK {
            0 => piece,
            _ => {
                buffer.resize(start, 0);
                buffer.extend_from_slice(piece);
                &buffer[start..]
            }
        };
        if file.write_all(aligned).is_err() {
            break;
        }
    }
    fcntl_setfl(file, OFlags::empty())?;
    Ok(io::Seek::stream_position(&mut file)? as usize)
}

#[cfg(not(target_os = "linux"))]
fn write_directly(_: &File, _: &[u8]) -> io::Result<usize> {
    Ok(0)
}

async fn sync(paths: Vec<PathBuf>) -> Result<()> {
    blocking(move || paths.iter().try_for_each(|path| File::open(path)?.sync_all())).await
}

async fn blocking(work: impl FnOnce() -> io::Result<()> + Send + 'static) -> Result<()> {
    tokio::task::spawn_blocking(work).await?.map_err(failure)
}

fn failure(error: io::Error) -> Error {
    Error::Generic { store: "folder", source: error.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_bypasses_the_cache_is_whole_at_any_length() {
        let folder = tempfile::tempdir().unwrap();
        let bytes: Vec<u8> = std::iter::repeat_with(|| fastrand::u8(..)).take(9_000_001).collect();
        for length in [1, 4096, 4097, 4 << 20, 9_000_000] {
            let path = folder.path().join(format!("new/{length}"));
            write_uncached(&path, &bytes[1..=length]).unwrap();
            assert!(std::fs::read(path).unwrap() == bytes[1..=length]);
        }
    }
}
