//! Base files that a run has just written and is about to derive from, so that it need not read them back.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;

/// By path.
#[derive(Clone, Debug, Default)]
pub struct AtHand(Arc<Mutex<HashMap<String, Bytes>>>);

impl AtHand {
    /// Says whether the file fits, if all may take `most` bytes.
    pub fn keep(&self, path: &str, bytes: &[u8], most: usize) -> bool {
        let mut files = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let fits = files.values().map(Bytes::len).sum::<usize>() + bytes.len() <= most;
        // A copy leaves the encoder's spare room behind.
        files.extend(fits.then(|| (path.to_owned(), Bytes::copy_from_slice(bytes))));
        fits
    }

    pub fn take(&self, path: &str) -> Option<Bytes> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).remove(path)
    }
}
