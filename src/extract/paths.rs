//! Opens and describes local files. The system would walk the whole path of each, although most lie beside the last.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Mode, OFlags, Stat};

/// The folder of the last file.
#[derive(Default)]
pub struct Paths(Option<(PathBuf, OwnedFd)>);

impl Paths {
    pub fn open(&mut self, path: &Path) -> io::Result<File> {
        self.near(path, |folder, name| rustix::fs::openat(folder, name, OFlags::CLOEXEC, Mode::empty())).map(File::from)
    }

    /// It follows links.
    pub fn describe(&mut self, path: &Path) -> io::Result<Stat> {
        self.near(path, |folder, name| rustix::fs::statat(folder, name, AtFlags::empty()))
    }

    /// The whole path has the last word on a failure: the folder may have been replaced, or may only be passed through.
    fn near<T>(&mut self, path: &Path, call: impl Fn(BorrowedFd, &Path) -> rustix::io::Result<T>) -> io::Result<T> {
        // `Path::parent` would parse all of it.
        let bytes = path.as_os_str().as_bytes();
        let near = memchr::memrchr(b'/', bytes).and_then(|slash| {
            let [parent, name] = [&bytes[..slash], &bytes[slash + 1..]].map(|part| Path::new(OsStr::from_bytes(part)));
            call(self.folder(parent)?, name).ok()
        });
        Ok(near.map_or_else(|| call(CWD, path), Ok)?)
    }

    fn folder(&mut self, path: &Path) -> Option<BorrowedFd<'_>> {
        if self.0.as_ref().is_none_or(|(last, _)| last.as_os_str() != path.as_os_str()) {
            let folder = rustix::fs::open(path, OFlags::CLOEXEC | OFlags::DIRECTORY, Mode::empty());
            self.0 = folder.ok().map(|folder| (path.to_owned(), folder));
        }
        self.0.as_ref().map(|(_, folder)| folder.as_fd())
    }
}
