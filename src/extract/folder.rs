//! A source on a local disk. `object_store` hides files named like `run#1`, and one odd name fails its whole listing.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, anyhow};
use arrow::datatypes::ToByteSlice;
use bytes::Bytes;
use chrono::DateTime;
use globset::GlobSet;
use rustix::fs::{FileType, Stat};
use rustix::io::Errno;
use walkdir::{DirEntry, WalkDir};

use super::Paths;
use crate::engine::cores;
use crate::schema::manifest::is_litter;
use crate::store::Object;
use crate::text::{digest, file_name};

const ENTRIES_AT_ONCE: usize = 256;
const MOST_THREADS: usize = 8;

pub struct Folder {
    root: PathBuf,
    /// The files that are not at their listed path: a source that is one file, and names that are not UTF-8.
    renamed: HashMap<String, PathBuf>,
}

impl Folder {
    /// Lists the files below `root`. A folder that cannot be read is an error, unless it is excluded.
    /// With `around`, a path below `root`, only the folders on the way to it and their `logs/` are entered.
    pub fn list(root: PathBuf, exclude: &GlobSet, around: Option<&str>) -> Result<(Self, Vec<Object>)> {
        let walk = WalkDir::new(&root).follow_links(true).into_iter();
        let target = around.map(|path| root.join(path));
        let is_wanted = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let is_near = |target: &PathBuf| {
                !entry.file_type().is_dir()
                    || target.starts_with(entry.path())
                    || name.to_lowercase().starts_with("log")
            };
            !is_litter(&name) && target.as_ref().is_none_or(is_near)
        };
        let walk = walk.filter_entry(|entry| entry.depth() == 0 || is_wanted(entry));
        // Asking for a file's size and times takes longer than finding it, so threads take turns at the walk.
        let walk = Mutex::new(walk);
        let take =
            || Vec::from_iter(walk.lock().unwrap_or_else(PoisonError::into_inner).by_ref().take(ENTRIES_AT_ONCE));
        let list = || {
            let entries = std::iter::repeat_with(take).take_while(|entries| !entries.is_empty()).flatten();
            let mut paths = Paths::default();
            entries
                .filter_map(|entry| describe(entry, &root, exclude, &mut paths).transpose())
                .collect::<Result<Vec<_>>>()
        };
        let parts: Result<Vec<_>> = std::thread::scope(|scope| {
            let threads: Vec<_> = (0..cores().min(MOST_THREADS)).map(|_| scope.spawn(list)).collect();
            threads.into_iter().map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic))).collect()
        });
        let parts = parts?;
        let (mut renamed, mut objects) = (HashMap::new(), Vec::with_capacity(parts.iter().map(Vec::len).sum()));
        for (object, place) in parts.into_iter().flatten() {
            renamed.extend(place.map(|place| (object.path.clone(), place)));
            objects.push(object);
        }
        Ok((Self { root, renamed }, objects))
    }

    /// `None` if the file is gone.
    pub fn open(&self, listed: &Object) -> Result<Option<File>> {
        self.with_file(listed, &mut Paths::default(), Ok)
    }

    /// Blocks, since the thread that parses a local file also reads it.
    pub fn read(&self, listed: &Object, paths: &mut Paths) -> Result<Option<Bytes>> {
        self.with_file(listed, paths, |mut file| {
            // A small file that ends where the listing said takes one call.
            let mut bytes = Vec::with_capacity(listed.size as usize + 1);
            bytes.resize(bytes.capacity().min(1 << 16), 0);
            let length = file.read(&mut bytes)?;
            let is_whole = length < bytes.len() && length as u64 == listed.size;
            bytes.truncate(length);
            if !is_whole {
                file.read_to_end(&mut bytes)?;
            }
            Ok(bytes.into())
        })
    }

    fn with_file<T>(
        &self,
        listed: &Object,
        paths: &mut Paths,
        read: impl FnOnce(File) -> io::Result<T>,
    ) -> Result<Option<T>> {
        let mut place = PathBuf::with_capacity(self.root.as_os_str().len() + 1 + listed.path.len());
        match self.renamed.get(&listed.path) {
            Some(renamed) => place.push(renamed),
            None => place.extend([&self.root, Path::new(&listed.path)]),
        }
        match paths.open(&place).and_then(read) {
            Ok(read) => Ok(Some(read)),
            Err(error) if is_no_file(&error) => Ok(None),
            Err(error) => Err(failure("read", &place, &error)),
        }
    }
}

/// The object for a file, and its place if that is not its path below `root`.
fn describe(
    entry: walkdir::Result<DirEntry>,
    root: &Path,
    exclude: &GlobSet,
    paths: &mut Paths,
) -> Result<Option<(Object, Option<PathBuf>)>> {
    let pass_over = |path: &Path, cause: Option<&io::Error>| {
        let is_wanted = !path.ends_with("lost+found") && !exclude.is_match(path.strip_prefix(root).unwrap_or(path));
        cause
            .filter(|cause| is_wanted && !is_no_file(cause))
            .map_or(Ok(None), |cause| Err(failure("list", path, cause)))
    };
    let entry = match entry {
        Ok(entry) if entry.file_type().is_dir() => return Ok(None),
        Ok(entry) => entry,
        Err(error) => return pass_over(error.path().unwrap_or(root), error.io_error()),
    };
    let metadata = match paths.describe(entry.path()) {
        Ok(metadata) if FileType::from_raw_mode(metadata.st_mode).is_file() => metadata,
        other => return pass_over(entry.path(), other.err().as_ref()),
    };
    let below = &entry.path().as_os_str().as_encoded_bytes()[root.as_os_str().len()..];
    let name = match entry.depth() {
        0 => entry.file_name().as_encoded_bytes(),
        _ => below.strip_prefix(b"/").unwrap_or(below),
    };
    let path = file_name(name);
    let place = (entry.depth() == 0 || path.as_bytes() != name).then(|| entry.path().to_owned());
    Ok(Some((object(path, &metadata), place)))
}

/// The tag has the time of the last change of any kind, since `cp -p` and `rsync -t` set the modification time.
#[allow(clippy::unnecessary_cast, reason = "the types differ between systems")]
fn object(path: String, file: &Stat) -> Object {
    let (modified, changed) = (file.st_mtime as i64, file.st_ctime as i64);
    let marks = [
        file.st_ino as i64,
        file.st_size as i64,
        modified,
        file.st_mtime_nsec as i64,
        changed,
        file.st_ctime_nsec as i64,
    ];
    Object {
        path,
        size: file.st_size as u64,
        modified: DateTime::from_timestamp(modified, 0).unwrap_or_default(),
        tag: Some(digest(marks.to_byte_slice()).to_string()),
    }
}

/// A link may lead nowhere or in a circle, and a file may go at any time.
fn is_no_file(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory)
        || error.raw_os_error() == Some(Errno::LOOP.raw_os_error())
}

fn failure(action: &str, path: &Path, error: &io::Error) -> anyhow::Error {
    anyhow!("cannot {action} {}: {error}. Check its permissions, or exclude it.", path.display())
}
