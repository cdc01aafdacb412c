//! What a run has to redo: a pure function of the last manifest, the listing and the settings.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Result, bail};
use foldhash::{HashMap, HashMapExt, HashSet};
use rayon::slice::ParallelSliceMut;

use crate::catalog::Names;
use crate::evidence::Evidence;
use crate::schema::manifest::{Entry, Status};
use crate::schema::{UNDATED, month_order};
use crate::text::counted;

/// The new manifest against the old.
pub struct Changes {
    pub entries: Vec<Entry>,
    /// The old entries whose rows must leave the base tables.
    pub stale: Vec<Entry>,
    /// The months of the entries that carry over, if any do. No other stored row is needed.
    pub kept: Option<BTreeSet<String>>,
    /// Months whose partitions must be derived again.
    pub months: BTreeSet<String>,
    /// Those of them that only have new artifacts, and are derived apart from the undated.
    pub grown: BTreeSet<String>,
    /// Months in which stored rows must go, or pass between a duplicate's and an original's.
    pub unsettled: BTreeSet<String>,
    /// Whether any published row can differ.
    pub is_material: bool,
    pub evidence: Arc<Evidence>,
}

impl Changes {
    /// `kept` are entries that carry over, and `read` those whose rows were just written.
    pub fn new(before: Vec<Entry>, kept: Vec<Entry>, read: Vec<Entry>, names: Names, distrusted: Vec<String>) -> Self {
        let kept_keys: HashSet<i64> = kept.iter().map(Entry::key).collect();
        let mut is_material = !read.is_empty();
        let mut months = months_of(&read);
        let mut grown = months.clone();
        let kept_months = (!kept.is_empty()).then(|| months_of(&kept));
        let mut entries = read;
        entries.extend(kept);
        // They come in a few sorted stretches, which this sort merges.
        entries.par_sort_by(|a, b| (&a.source, &a.artifact).cmp(&(&b.source, &b.artifact)));
        let evidence = Arc::new(Evidence::new(&mut entries, names, distrusted));
        mark_duplicates(&mut entries, &evidence);

        let keyed = entries.iter().take_while(|_| !kept_keys.is_empty()).map(|entry| (entry.key(), entry));
        let after: HashMap<i64, &Entry> = keyed.filter(|(key, _)| kept_keys.contains(key)).collect();
        let mut linked = linked_months(&before);
        let mut stale = Vec::new();
        let new_duplicates =
            entries.iter().filter(|entry| entry.duplicate_of.is_some() && !kept_keys.contains(&entry.key()));
        let mut unsettled: BTreeSet<String> = new_duplicates.flat_map(|entry| entry.months.iter().cloned()).collect();
        for old in before {
            let now = after.get(&old.key());
            if now.is_none_or(|now| (&now.duplicate_of, now.described_as) != (&old.duplicate_of, old.described_as)) {
                is_material = true;
                months.extend(old.months.iter().cloned());
                grown.retain(|month| !old.months.contains(month));
            }
            if now.is_none_or(|now| now.duplicate_of.is_some() != old.duplicate_of.is_some()) {
                unsettled.extend(old.months.iter().cloned());
            }
            is_material |= now.is_some_and(|now| now.expired != old.expired);
            stale.extend(now.is_none().then_some(old));
        }
        linked.extend(linked_months(&entries));
        grown.retain(|month| !linked.contains(month));
        if !months.is_disjoint(&linked) {
            months.extend(linked);
        }
        Self { entries, stale, kept: kept_months, months, grown, unsettled, is_material, evidence }
    }

    /// The months that lost their last artifact stay among those that changed.
    pub fn derive_all(&mut self) {
        self.months.extend(months_of(&self.entries));
        self.grown.clear();
    }

    /// Fails if a source would lose over half of its artifacts, which is more often an accident than not.
    pub fn guard_against_shrinking(&self, before: &BTreeMap<String, u64>, named: &[&str]) -> Result<()> {
        if self.stale.is_empty() {
            return Ok(());
        }
        // A moved artifact is not lost, and neither is one that was edited.
        let hashes: HashSet<&str> = self.entries.iter().filter_map(|entry| entry.content_hash.as_deref()).collect();
        let keys: HashSet<i64> = self.entries.iter().map(Entry::key).collect();
        let is_lost = |old: &&Entry| {
            counts(old)
                && !keys.contains(&old.key())
                && !old.content_hash.as_deref().is_some_and(|hash| hashes.contains(hash))
        };
        for (source, &had) in before {
            let lost = self.stale.iter().filter(|old| *old.source == **source).filter(is_lost).count() as u64;
            if lost == had && !named.contains(&source.as_str()) {
                bail!(
                    "the lake holds the source `{source}`, which this run does not name, so nothing is published. \
                     Name it too, publish to another --lake, or drop its rows with --allow-shrink."
                );
            }
            if 2 * lost > had {
                bail!(
                    "source `{source}` would lose {lost} of its {}, so nothing is published. Check its URL and patterns. \
                     If the loss is meant, pass --allow-shrink; if the bucket expires old objects, set keep_missing = true.",
                    counted(had, "artifact")
                );
            }
        }
        Ok(())
    }

    /// The months to derive, in groups that must be derived together.
    pub fn units(&self) -> Vec<Vec<String>> {
        let linked = linked_months(&self.entries);
        let (together, mut alone): (Vec<String>, Vec<String>) =
            self.months.iter().cloned().partition(|month| linked.contains(month));
        alone.sort_by(|a, b| month_order(a).cmp(&month_order(b)));
        std::iter::once(together)
            .filter(|unit| !unit.is_empty())
            .chain(alone.into_iter().map(|month| vec![month]))
            .collect()
    }

    /// The artifacts whose rows are stored but do not count.
    pub fn duplicates(&self) -> Vec<i64> {
        self.entries.iter().filter(|entry| entry.duplicate_of.is_some()).map(Entry::key).collect()
    }
}

fn months_of(entries: &[Entry]) -> BTreeSet<String> {
    let alike = entries.chunk_by(|a, b| Arc::ptr_eq(&a.months, &b.months));
    alike.flat_map(|alike| alike[0].months.iter()).collect::<HashSet<_>>().into_iter().cloned().collect()
}

/// How many artifacts each source has, for the guard against shrinking.
pub fn census(entries: &[Entry]) -> BTreeMap<String, u64> {
    let mut counts_by_source = BTreeMap::new();
    entries
        .iter()
        .filter(|entry| counts(entry))
        .for_each(|entry| *counts_by_source.entry(entry.source.to_string()).or_default() += 1);
    counts_by_source
}

fn counts(entry: &Entry) -> bool {
    entry.status != Status::Skipped
}

/// Of artifacts with the same bytes, the one that still exists and of which most is said is the original.
/// A power log serves the folder that it lies in, so its copy elsewhere is no duplicate.
fn mark_duplicates(entries: &mut [Entry], evidence: &Evidence) {
    let hashes = entries.iter().enumerate().filter(|(_, entry)| entry.records > 0);
    let (mut first, mut alike) = (HashMap::with_capacity(entries.len()), HashMap::<usize, Vec<usize>>::new());
    for (at, hash) in hashes.filter_map(|(at, entry)| Some((at, entry.content_hash.as_deref()?))) {
        let first = *first.entry(hash).or_insert(at);
        if first != at {
            alike.entry(first).or_insert_with(|| vec![first]).push(at);
        }
    }
    let mut duplicate_of = vec![None; entries.len()];
    for mut group in alike.into_values() {
        group.sort_by_cached_key(|&at| (entries[at].expired, std::cmp::Reverse(evidence.weight(&entries[at]))));
        let Entry { source, artifact, .. } = &entries[group[0]];
        group[1..].iter().for_each(|&at| duplicate_of[at] = Some(format!("{source}/{artifact}")));
    }
    entries.iter_mut().zip(duplicate_of).for_each(|(entry, original)| entry.duplicate_of = original);
}

/// The months in which an undated run may have a copy, and `undated` with them. Copies of one are
/// looked for in its folder, above it and below it. A home-made table may restate any run of its source.
fn linked_months(entries: &[Entry]) -> BTreeSet<String> {
    fn lineage(entry: &Entry) -> impl Iterator<Item = (&str, &str)> {
        let folder = entry.folder();
        std::iter::once(0)
            .chain(folder.match_indices('/').map(|(at, _)| at + 1))
            .map(move |end| (&*entry.source, &folder[..end]))
    }
    let undated = || entries.iter().filter(|entry| entry.months.contains(UNDATED));
    let homes: HashSet<(&str, &str)> = undated()
        .map(|entry| (&*entry.source, if entry.format.as_deref() == Some("home-made") { "" } else { entry.folder() }))
        .collect();
    if homes.is_empty() {
        return BTreeSet::new();
    }
    let above: HashSet<(&str, &str)> = undated().flat_map(lineage).collect();
    let is_related = |entry: &&Entry| {
        above.contains(&(&entry.source, entry.folder())) || lineage(entry).any(|folder| homes.contains(&folder))
    };
    entries.iter().filter(is_related).flat_map(|entry| entry.months.iter()).cloned().collect()
}
