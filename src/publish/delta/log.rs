//! The files of one table's log, which is read as any Delta reader does: the last checkpoint, then what follows it.

use anyhow::{Result, ensure};
use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::actions::{Action, from_lines, to_lines};
use super::checkpoint;
use super::state::State;
use crate::lake::{Commit, Damage};
use crate::publish::Area;
use crate::store::Store;

const CHECKPOINT_INTERVAL: u64 = 10;
const DIGITS: usize = 20;
const ENTRY: &str = ".json";
const CHECKPOINT: &str = ".checkpoint.parquet";

pub struct Log<'a> {
    store: &'a Store,
    pub folder: String,
    pub state: State,
    /// The number of the next entry.
    next: u64,
    checkpointed: u64,
    /// The path and the size of the first and the last file that was read or appended.
    ends: Vec<(String, u64)>,
}

/// The content of `_last_checkpoint`.
#[derive(Serialize, Deserialize)]
struct Pointer {
    version: u64,
    size: usize,
}

impl<'a> Log<'a> {
    pub fn new(store: &'a Store, table: &str) -> Self {
        let folder = format!("{}/{table}/_delta_log", Area::Tables.folder());
        Self { store, folder, state: State::default(), next: 0, checkpointed: 0, ends: Vec::new() }
    }

    pub async fn read(mut self) -> Result<Self> {
        if let Some(bytes) = self.store.get_if_present(&self.pointer()).await? {
            let damage = |error: serde_json::Error| Damage::new(self.store.describe(&self.pointer()), error);
            let Pointer { version, .. } = serde_json::from_slice(&bytes).map_err(damage)?;
            self.replay(version, CHECKPOINT, checkpoint::decode).await?;
            self.checkpointed = version;
        }
        let listed = self.store.list_after(&self.folder, &self.path(self.next, "")).await?;
        let last = listed.iter().filter_map(|object| number_of(&object.path)).max();
        while Some(self.next) <= last {
            self.replay(self.next, ENTRY, entry).await?;
        }
        Ok(self)
    }

    /// Returns whether it wrote the entry, which another run may have done first.
    pub async fn append(&mut self, commit: &Commit, changes: Vec<Action>) -> Result<bool> {
        let mut actions = vec![Action::information(commit)];
        actions.extend(changes);
        actions.push(Action::transaction(commit.version));
        let (path, lines) = (self.path(self.next, ENTRY), Bytes::from(to_lines(&actions)?));
        let is_written = self.store.create(&path, lines.clone()).await?;
        if is_written {
            self.note(path, &lines);
            self.state.apply(actions);
            self.next += 1;
        }
        Ok(is_written)
    }

    /// Writes a checkpoint, if one is due. Returns the log's ends.
    pub async fn close(self) -> Result<Vec<(String, u64)>> {
        if self.next <= self.checkpointed + CHECKPOINT_INTERVAL {
            return Ok(self.ends);
        }
        let version = self.next - 1;
        let (path, pointer) = (self.path(version, CHECKPOINT), self.pointer());
        let actions = self.state.into_actions();
        // A reader may be halfway through one that is there.
        self.store.create(&path, checkpoint::encode(&actions)?).await?;
        self.store.put(&pointer, serde_json::to_vec(&Pointer { version, size: actions.len() })?.into()).await?;
        Ok(self.ends)
    }

    pub async fn delete(self) -> Result<()> {
        for object in self.store.list(&self.folder).await? {
            self.store.delete(&object.path).await?;
        }
        Ok(())
    }

    async fn replay(&mut self, number: u64, kind: &str, decode: fn(Bytes) -> Result<Vec<Action>>) -> Result<()> {
        let path = self.path(number, kind);
        let place = self.store.describe(&path);
        let bytes = self.store.get_if_present(&path).await?.ok_or_else(|| Damage::missing(place.clone()))?;
        self.note(path, &bytes);
        self.state.apply(decode(bytes).map_err(|error| Damage::new(place, error))?);
        self.next = number + 1;
        Ok(())
    }

    fn note(&mut self, path: String, bytes: &Bytes) {
        self.ends.truncate(1);
        self.ends.push((path, bytes.len() as u64));
    }

    fn path(&self, number: u64, kind: &str) -> String {
        format!("{}/{number:0DIGITS$}{kind}", self.folder)
    }

    fn pointer(&self) -> String {
        format!("{}/_last_checkpoint", self.folder)
    }
}

fn number_of(path: &str) -> Option<u64> {
    path.rsplit('/').next()?.get(..DIGITS)?.parse().ok()
}

fn entry(lines: Bytes) -> Result<Vec<Action>> {
    let actions = from_lines(&lines)?;
    ensure!(matches!(actions.last(), Some(Action::Txn(_))), "it is cut short, or another program wrote it");
    Ok(actions)
}
