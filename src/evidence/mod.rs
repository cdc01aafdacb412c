//! Evidence: gives each run the dimensions that `set`, its path and the files around it state, and says where each is from.
//!
//! `scope` finds the files that describe a run, `names` reads its path, and `decide` and `layout` choose among what they
//! say. It happens as base rows are loaded, so a changed log or catalog reads no result again.

mod apply;
mod decide;
mod decision;
mod layout;
mod names;
mod scope;
mod setup;
mod spellings;
mod tables;

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64_with_seed};

pub use apply::Described;
pub use scope::home;

use names::NameReader;
use scope::{Describer, File};
use spellings::Spellings;

use crate::catalog::Names;
use crate::schema::Col;
use crate::schema::account::Account;
use crate::schema::manifest::{self, Entry};

pub struct Evidence {
    names: Names,
    /// The sources with `trust_names = false`.
    distrusted: Vec<String>,
    files: Vec<File>,
    /// By artifact key, for those of which anything is said.
    subjects: HashMap<i64, Subject>,
    spellings: Spellings,
}

#[derive(Default)]
struct Subject {
    /// From `set`, the path and the artifact's own text.
    accounts: Arc<Vec<Account>>,
    files: Vec<Describer>,
}

impl Subject {
    /// Only neighbours share their accounts, so it misses some.
    fn is_same_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.accounts, &other.accounts) && self.files == other.files
    }
}

impl Evidence {
    /// Also gives each entry the fingerprint of what other files decide about its runs, and whether a power log
    /// lies beside it.
    pub fn new(entries: &mut [Entry], names: Names, distrusted: Vec<String>) -> Self {
        let (files, describers) = scope::describers(entries, &names);
        let mut reader = NameReader::new(&names);
        let mut borrowed_models = |(entry, describers): (&Entry, &Vec<Describer>)| -> Vec<String> {
            if !entry.models.contains("") {
                return Vec::new();
            }
            let named =
                (!distrusted.iter().any(|source| **source == *entry.source)).then(|| reader.read(&entry.artifact));
            let around = describers.iter().flat_map(|&(at, _)| &files[at].accounts);
            let accounts = entry.accounts.iter().chain(around).chain(named.iter().flat_map(|named| &named.accounts));
            accounts.filter_map(|account| account.get(Col::Model)).map(str::to_owned).collect()
        };
        let borrowed: Vec<Vec<String>> = entries.iter().zip(&describers).map(&mut borrowed_models).collect();
        let alike = entries.chunk_by(|a, b| Arc::ptr_eq(&a.models, &b.models));
        let stated: HashSet<&str> = alike.flat_map(|alike| alike[0].models.iter()).map(String::as_str).collect();
        let spellings =
            Spellings::new(BTreeSet::from_iter(stated), borrowed.iter().flatten().cloned().collect(), &names);

        let (mut subjects, mut spelt) = (HashMap::default(), HashMap::default());
        subjects.reserve(entries.len());
        let contents: Vec<u64> = files.iter().map(hash).collect();
        let metered = manifest::metered_folders(entries);
        let is_metered = |entry: &Entry| !metered.is_empty() && metered.contains(&(&entry.source, entry.folder()));
        let are_metered = Vec::from_iter(entries.iter().map(is_metered));
        for (at, (entry, files)) in entries.iter_mut().zip(describers).enumerate() {
            if entry.records == 0 {
                continue;
            }
            let spelling = |model: &String| match spelt.get(model) {
                Some(known) => *known,
                None => *spelt.entry(model.clone()).or_insert(hash(&spellings.of(model, &names))),
            };
            let around = files.iter().flat_map(|&(at, (up, words))| [contents[at], up as u64, words as u64]);
            let marks = entry.models.iter().chain(&borrowed[at]).map(spelling).chain(around);
            entry.described_as =
                marks.fold(are_metered[at].into(), |seed, mark| xxh3_64_with_seed(&mark.to_le_bytes(), seed)) as i64;
            if !files.is_empty() || !entry.accounts.is_empty() {
                subjects.insert(entry.key(), Subject { accounts: entry.accounts.clone(), files });
            }
        }
        Self { names, distrusted, files, subjects, spellings }
    }

    /// How much is said about an artifact from outside it. Of identical files, the one with most counts.
    pub fn weight(&self, entry: &Entry) -> u64 {
        let files = self.subjects.get(&entry.key()).map_or(0, |subject| subject.files.len());
        let named = NameReader::new(&self.names).read(&entry.artifact);
        entry.context + (files + named.accounts.iter().map(|account| account.statements.len()).sum::<usize>()) as u64
    }
}

fn hash(value: &impl Hash) -> u64 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}
