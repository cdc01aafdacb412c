//! Tells whether the files of a version are as its commit describes them.

use anyhow::{Result, bail};
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};

use super::{Commit, DataFile, Lake};
use crate::store::CONCURRENT_REQUESTS;
use crate::text::{counted, digest, grouped};

const MISSING: &str = "is missing";
/// Each holds a whole file in memory.
const READS_AT_ONCE: usize = 8;

/// A file of the lake is not what was written. Unlike a failure of the store, it does not pass.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{place} {problem}. Run `inferlake verify --repair`.")]
pub struct Damage {
    pub place: String,
    pub problem: String,
}

impl Damage {
    pub fn missing(place: String) -> Self {
        Self { place, problem: MISSING.to_owned() }
    }

    pub fn new(place: String, how: impl std::fmt::Display) -> Self {
        Self { place, problem: format!("is damaged: {how}") }
    }

    /// Makes damage a result, and leaves any other error one.
    pub fn caught<T>(outcome: Result<T>) -> Result<Result<T, Self>> {
        outcome.map(Ok).or_else(|error| error.downcast::<Self>().map(Err))
    }
}

impl Lake {
    /// The bytes of a data file, checked against the commit.
    pub async fn bytes(&self, file: &DataFile) -> Result<Bytes> {
        let bytes = self.store.get_if_present(&file.path).await?;
        self.check_size(&file.path, file.bytes, bytes.as_ref().map(|bytes| bytes.len() as u64))?;
        let changed = || Damage::new(self.store.describe(&file.path), "its content has changed").into();
        bytes.filter(|bytes| *digest(bytes) == file.hash).ok_or_else(changed)
    }

    /// Reads the files, and returns those that are damaged.
    pub async fn damaged<'a>(&self, files: impl IntoIterator<Item = &'a DataFile>) -> Result<Vec<(DataFile, Damage)>> {
        let reads: Vec<_> = files.into_iter().map(|file| self.damage_to(file)).collect();
        let found: Vec<_> = stream::iter(reads).buffered(READS_AT_ONCE).try_collect().await?;
        Ok(found.into_iter().flatten().collect())
    }

    /// Fails if a file of the version is missing or of another size. It reads none.
    pub async fn ensure_complete(&self, commit: &Commit) -> Result<()> {
        let outcome = self.look_for(&Vec::from_iter(commit.files().map(|file| (file.path.clone(), file.bytes)))).await;
        let Err(damage) = Damage::caught(outcome)? else { return Ok(()) };
        if damage.problem == MISSING && !self.versions_after(commit.version).await?.is_empty() {
            bail!("version {} was vacuumed: {} is gone. Name a newer version.", commit.version, damage.place);
        }
        Err(damage.into())
    }

    async fn damage_to(&self, file: &DataFile) -> Result<Option<(DataFile, Damage)>> {
        Ok(Damage::caught(self.bytes(file).await)?.err().map(|damage| (file.clone(), damage)))
    }

    /// Fails unless each file is there, and has so many bytes.
    pub async fn look_for(&self, files: &[(String, u64)]) -> Result<()> {
        let look = async |(path, bytes): &(String, u64)| {
            Ok(self.check_size(path, *bytes, self.store.head(path).await?.map(|object| object.size))?)
        };
        let looks: Vec<_> = files.iter().map(look).collect();
        stream::iter(looks).buffered(CONCURRENT_REQUESTS).try_collect().await
    }

    fn check_size(&self, path: &str, expected: u64, size: Option<u64>) -> Result<(), Damage> {
        let place = || self.store.describe(path);
        match size {
            None => Err(Damage::missing(place())),
            Some(size) if size == expected => Ok(()),
            Some(size) => {
                Err(Damage::new(place(), format!("it has {} instead of {}", counted(size, "byte"), grouped(expected))))
            }
        }
    }
}
