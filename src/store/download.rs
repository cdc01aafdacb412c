//! An object as a stream of bytes, for a thread that may block.

use std::fs::File;
use std::io::{self, Read, Seek};

use anyhow::{Context, Result};
use bytes::{Buf, Bytes};
use futures::TryStreamExt;
use futures::stream::BoxStream;
use object_store::{Error, ObjectStoreExt};
use tokio::runtime::Handle;

use super::{Object, Store, UNKNOWN_SIZE};

pub struct Download {
    store: Store,
    path: String,
    runtime: Handle,
    chunks: BoxStream<'static, object_store::Result<Bytes>>,
    chunk: Bytes,
    /// All of it, if it had to be downloaded to learn its size.
    spooled: Option<File>,
}

impl Store {
    /// `None` if the object does not exist.
    pub fn download(&self, path: &str, runtime: &Handle) -> Result<Option<(Object, Download)>> {
        let response = match runtime.block_on(self.answer(self.objects.get(&self.absolute(path)?))) {
            Ok(response) => response,
            Err(Error::NotFound { .. }) => return Ok(None),
            Err(error) => return Err(self.explain("read", path, error)),
        };
        let (mut object, is_measured) = (self.object(response.meta.clone()), response.meta.size != UNKNOWN_SIZE);
        let (store, path, runtime, chunks) = (self.clone(), path.to_owned(), runtime.clone(), response.into_stream());
        let mut download = Download { store, path, runtime, chunks, chunk: Bytes::new(), spooled: None };
        if !is_measured {
            object.size = download.spool().with_context(|| format!("cannot download {self} into a temporary file"))?;
        }
        Ok(Some((object, download)))
    }
}

impl Download {
    /// Returns its size, which decides how a file is read and whether it is too large.
    fn spool(&mut self) -> io::Result<u64> {
        let mut file = tempfile::tempfile()?;
        let size = io::copy(self, &mut file)?;
        file.rewind()?;
        self.spooled = Some(file);
        Ok(size)
    }
}

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(file) = &mut self.spooled {
            return file.read(buffer);
        }
        while self.chunk.is_empty() {
            let next = self.runtime.block_on(self.store.answer(self.chunks.try_next()));
            match next.map_err(|error| io::Error::other(self.store.explain("read", &self.path, error)))? {
                Some(chunk) => self.chunk = chunk,
                None => break,
            }
        }
        (&mut self.chunk).reader().read(buffer)
    }
}
