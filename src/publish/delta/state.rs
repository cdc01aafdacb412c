//! What a log says about its table, and what it would have to say for a version of the lake.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use chrono::{TimeDelta, Utc};

use super::actions::{Action, Add, Metadata, Remove};
use crate::lake::Commit;

/// How long Delta expects a checkpoint to remember a removed file.
const TOMBSTONE_LIFE: TimeDelta = TimeDelta::days(7);

#[derive(Default)]
pub struct State {
    /// The version of the lake that last changed the table.
    pub version: u64,
    metadata: Option<Metadata>,
    files: BTreeMap<String, Add>,
    removed: BTreeMap<String, Remove>,
}

impl State {
    pub fn apply(&mut self, actions: Vec<Action>) {
        for action in actions {
            match action {
                Action::CommitInfo(_) | Action::Protocol(_) => {}
                Action::MetaData(metadata) => self.metadata = Some(metadata),
                Action::Txn(transaction) => self.version = transaction.version,
                Action::Add(add) => {
                    self.removed.remove(&add.path);
                    self.files.insert(add.path.clone(), Add { data_change: false, ..add });
                }
                Action::Remove(remove) => {
                    self.files.remove(&remove.path);
                    self.removed.insert(remove.path.clone(), Remove { data_change: false, ..remove });
                }
            }
        }
    }

    /// What makes it the table `name` of `commit`. One that has left the lake loses its rows.
    pub fn changes(&self, name: &str, commit: &Commit) -> Result<Vec<Action>> {
        let (time, mut changes, mut wanted) = (commit.created_at.timestamp_millis(), Vec::new(), HashSet::new());
        if let Some(table) = commit.tables.get(name) {
            let metadata = Metadata::of(name, table, self.metadata.as_ref(), time);
            changes.extend(self.metadata.is_none().then(Action::protocol));
            if self.metadata.as_ref() != Some(&metadata) {
                changes.push(Action::MetaData(metadata));
            }
            for file in &table.files {
                let add = Add::of(name, file, time)?;
                wanted.insert(add.path.clone());
                if !self.files.get(&add.path).is_some_and(|known| known.says_the_same_as(&add)) {
                    changes.push(Action::Add(add));
                }
            }
        }
        let remove =
            |path: &String| Action::Remove(Remove { path: path.clone(), deletion_timestamp: time, data_change: true });
        changes.extend(self.files.keys().filter(|path| !wanted.contains(*path)).map(remove));
        Ok(changes)
    }

    /// The rows of its checkpoint.
    pub fn into_actions(self) -> Vec<Action> {
        let expiry = (Utc::now() - TOMBSTONE_LIFE).timestamp_millis();
        let mut actions = vec![Action::protocol(), Action::transaction(self.version)];
        actions.extend(self.metadata.map(Action::MetaData));
        actions.extend(self.files.into_values().map(Action::Add));
        actions.extend(self.removed.into_values().filter(|file| file.deletion_timestamp > expiry).map(Action::Remove));
        actions
    }
}
