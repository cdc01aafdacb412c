//! What is left of a damaged lake. A repair reads the sources again, so only rows that `keep_missing` holds need it.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, ensure};
use arrow::array::AsArray;
use arrow::datatypes::Int64Type;

use super::requests;
use crate::lake::{Commit, Lake};
use crate::publish;
use crate::schema::Col;
use crate::schema::base::Base;
use crate::schema::manifest::{self, Entry, Status};

/// How many versions are searched for one to build on.
const VERSIONS_SEARCHED: usize = 10;
/// The tables whose rows the manifest counts, so that it can tell which artifacts have lost some.
const COUNTED: [Base; 4] = [Base::Runs, Base::Predictions, Base::Probes, Base::Evaluations];
/// The other tables that hold what artifacts say, and their names for the user.
const UNCOUNTED: [(&str, &str); 6] = [
    (requests::NAME, "requests"),
    ("withheld_requests", "requests"),
    ("raw_requests", "requests"),
    ("raw_power", "power samples"),
    ("raw_claims", "reported figures"),
    ("raw_findings", "findings"),
];

#[derive(Clone, Debug, Default)]
pub struct Salvage {
    /// The lake's newest version, which may be unreadable.
    pub(super) newest: u64,
    /// The newest version whose commit and manifest are whole, less its damaged files.
    pub(super) base: Option<Commit>,
    /// The tables that the Delta logs may know.
    pub(super) published: BTreeSet<String>,
    has_lost_records: bool,
    /// What else is gone, with its month if it has one.
    gaps: BTreeSet<(&'static str, Option<String>)>,
}

impl Salvage {
    /// Mends what needs no source. `None` if that was all.
    pub async fn of(lake: &Lake, may_resume: bool) -> Result<Option<Self>> {
        let mut salvage = Self { newest: lake.version(None).await?, ..Self::default() };
        let mut readable = Vec::new();
        for version in (1..=salvage.newest).rev().take(VERSIONS_SEARCHED) {
            readable.extend(lake.readable_commit(version).await?);
        }
        if let Some(last) = readable.first() {
            if publish::restore(lake, last).await? && last.version == salvage.newest {
                return publish::resettle(lake, last).await.map(|()| None);
            }
            ensure!(
                may_resume || last.rollback_of.is_none(),
                "a rollback holds the lake, and rebuilding it from the sources would end the hold. \
                 If they are mended, add --resume."
            );
            salvage.published = last.ever_published().cloned().collect();
        }
        for commit in readable {
            let manifest = commit.state.get(manifest::NAME).cloned().unwrap_or_default();
            if lake.damaged(&manifest.files).await?.is_empty() {
                salvage.build_on(lake, commit).await?;
                break;
            }
        }
        Ok(Some(salvage))
    }

    async fn build_on(&mut self, lake: &Lake, mut commit: Commit) -> Result<()> {
        let requests = commit.tables.iter_mut().filter(|(name, _)| *name == requests::NAME);
        for (name, table) in commit.state.iter_mut().chain(requests) {
            table.files.retain(|file| file.rows > 0);
            let found = lake.damaged(&table.files).await?;
            for (damaged, _) in found {
                match UNCOUNTED.iter().find(|(own, _)| *own == name.as_str()) {
                    // Some of a run's requests or power samples would give a wrong figure, so the whole month's go.
                    Some(&(_, what)) => {
                        table
                            .files
                            .retain(|file| *file != damaged && (file.month.is_none() || file.month != damaged.month));
                        self.gaps.insert((what, damaged.month));
                    }
                    None => {
                        table.files.retain(|file| *file != damaged);
                        self.has_lost_records |= COUNTED.iter().any(|base| base.name() == name.as_str());
                    }
                }
            }
        }
        self.base = Some(commit);
        Ok(())
    }

    /// Removes from the `expired` artifacts those that have lost records, and says what cannot come back.
    pub(super) async fn losses(&self, lake: &Lake, expired: &mut Vec<Entry>) -> Result<Vec<String>> {
        let mut lost = Vec::new();
        match &self.base {
            None => lost.push("whatever only keep_missing held".to_owned()),
            Some(base) if base.version < self.newest => {
                lost.push(format!("any object that came after version {} and has expired since", base.version));
            }
            Some(_) => {}
        }
        if let Some(base) = self.base.as_ref().filter(|_| self.has_lost_records && !expired.is_empty()) {
            let left = records(lake, base).await?;
            let is_short = |entry: &mut Entry| {
                entry.status == Status::Loaded && left.get(&entry.key()).copied().unwrap_or(0) < entry.records
            };
            lost.extend(expired.extract_if(.., is_short).map(|entry| format!("{}/{}", entry.source, entry.artifact)));
        }
        for (what, month) in &self.gaps {
            match month {
                Some(month) if expired.iter().any(|entry| entry.months.contains(month)) => {
                    lost.push(format!("the {what} of {month} in expired objects"));
                }
                None if !expired.is_empty() => lost.push(format!("some {what} of expired objects")),
                _ => {}
            }
        }
        Ok(lost.into_iter().map(|what| format!("error: this cannot come back: {what}")).collect())
    }
}

/// How many records of each artifact are stored.
async fn records(lake: &Lake, commit: &Commit) -> Result<HashMap<i64, u64>> {
    let mut counts = HashMap::new();
    for base in COUNTED {
        let Some(table) = commit.state.get(base.name()) else { continue };
        for file in &table.files {
            for batch in lake.read(table, file).await? {
                let batch = batch?;
                for key in batch[Col::ArtifactKey.name()].as_primitive::<Int64Type>().values() {
                    *counts.entry(*key).or_default() += 1;
                }
            }
        }
    }
    Ok(counts)
}
