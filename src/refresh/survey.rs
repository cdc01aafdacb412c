//! Lists the sources, and sorts their objects into those to keep and those to read.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use foldhash::HashMap;
use rayon::prelude::*;
use xxhash_rust::xxh3::Xxh3;

use crate::budget::Budget;
use crate::extract::Listing;
use crate::normalize::{self, Rules};
use crate::pipeline::Pipeline;
use crate::schema::manifest::{Entry, Status};
use crate::store::{Location, Object};
use crate::text::{Digest, digest};

pub struct Source {
    pub listing: Listing,
    pub rules: Rules,
    keep_missing: bool,
    /// What decides which objects it has, besides the listing.
    selection: String,
}

/// An object that the patterns take.
pub struct Found {
    pub source: Arc<Source>,
    /// Its place in the source's listing.
    at: usize,
    /// Those of the files beside it that give it context.
    beside: Box<[usize]>,
    pub version: Digest,
}

/// An object to read.
pub struct Wanted {
    /// Its place in the survey.
    at: usize,
    /// Most objects have none.
    past: Option<Box<Past>>,
}

#[derive(Default)]
pub struct Past {
    /// What the last version read from it.
    pub known: Vec<Entry>,
    /// What `keep_missing` holds on to if it vanishes before it is read.
    pub remains: Vec<Entry>,
    /// The names of other artifacts that lie below its own, which no file in it may take.
    pub taken: Vec<String>,
}

pub struct Survey {
    sources: Vec<Arc<Source>>,
    found: Vec<Found>,
}

impl Wanted {
    pub fn past(self) -> Past {
        self.past.map(|past| *past).unwrap_or_default()
    }
}

impl Found {
    pub fn object(&self) -> &Object {
        &self.source.listing.objects[self.at]
    }

    pub fn beside(&self) -> impl Iterator<Item = &Object> {
        self.beside.iter().map(|&at| &self.source.listing.objects[at])
    }
}

impl Source {
    /// An object's version, from the tags of it and the files beside it, and the names of those below it.
    /// Without a tag, it is new every time.
    pub fn version<'a>(&self, path: &str, objects: impl Iterator<Item = &'a Object>) -> Digest {
        let mut text = String::with_capacity(128) + &self.rules.fingerprint;
        for object in objects {
            text.push(' ');
            text += &object.tag.as_deref().map_or_else(|| uuid::Uuid::new_v4().to_string().into(), Cow::Borrowed);
        }
        digest(self.listing.below(path).into_iter().fold(text, |text, name| text + " " + name))
    }

    /// Those of an object's entries that outlast it.
    fn remains(&self, entries: &[Entry]) -> Vec<Entry> {
        // A file that gave nothing has nothing to carry forward.
        let gave = |entry: &Entry| entry.status == Status::Loaded || !entry.accounts.is_empty();
        if !(self.keep_missing && entries.iter().any(gave)) {
            return Vec::new();
        }
        // A file of an archive gives way to an object of its name, as it would to a new upload.
        let is_replaced = |entry: &Entry| {
            entry.artifact != entry.object
                && self.listing.find(&entry.artifact).is_some()
                && self.listing.admits(&entry.artifact)
        };
        let kept = entries.iter().filter(|entry| self.listing.admits(&entry.object) && !is_replaced(entry));
        kept.map(|entry| Entry { expired: true, ..entry.clone() }).collect()
    }
}

impl Survey {
    pub async fn new(pipeline: &Pipeline, lake: &Location, budget: Budget) -> Result<Self> {
        let rules = pipeline
            .sources
            .iter()
            .map(|source| Ok(Rules::new(source, pipeline.max_artifact_size)?.holding_at_most(budget.most_held())));
        let listed = pipeline.sources.iter().zip(rules.collect::<Result<Vec<_>>>()?).map(async |(source, rules)| {
            let listing = Listing::new(source, &pipeline.locate(&source.url)?, lake).await?;
            let selection = format!("{:?}", (&source.name, &source.include, &source.exclude, source.keep_missing));
            anyhow::Ok(Arc::new(Source { listing, rules, keep_missing: source.keep_missing, selection }))
        });
        let mut sources = futures::future::try_join_all(listed.collect::<Vec<_>>()).await?;
        sources.sort_by(|a, b| a.rules.source.cmp(&b.rules.source));
        let mut found = Vec::new();
        for source in &sources {
            let Listing { objects, .. } = &source.listing;
            let admitted = objects.par_iter().enumerate().filter(|(_, object)| source.listing.admits(&object.path));
            found.par_extend(admitted.map(|(at, object)| {
                let beside: Box<[_]> =
                    normalize::beside(&object.path).iter().filter_map(|path| source.listing.find(path)).collect();
                let objects = std::iter::once(object).chain(beside.iter().map(|&at| &objects[at]));
                let version = source.version(&object.path, objects);
                Found { source: source.clone(), at, beside, version }
            }));
        }
        Ok(Self { sources, found })
    }

    pub fn found(&self, wanted: &Wanted) -> &Found {
        &self.found[wanted.at]
    }

    pub fn objects(&self) -> usize {
        self.found.len()
    }

    /// A warning for each source that gives no object, since a bucket answers a mistyped prefix with an empty list.
    pub fn notices(&self) -> Vec<String> {
        let is_empty =
            |source: &&Arc<Source>| !source.listing.objects.iter().any(|object| source.listing.admits(&object.path));
        let warning = |source: &Arc<Source>| {
            format!("warning: source `{}` holds no file. Check its URL and patterns.", source.rules.source)
        };
        self.sources.iter().filter(is_empty).map(warning).collect()
    }

    /// Changes with any object's name or version.
    pub fn fingerprint(&self) -> String {
        self.fingerprint_of(
            self.found.iter().map(|found| (&*found.source.rules.source, &*found.object().path, &*found.version)),
        )
    }

    /// The fingerprint of the listing that these entries were read from.
    pub fn fingerprint_after(&self, entries: &[Entry]) -> String {
        let objects = entries.iter().filter(|entry| !entry.expired && entry.artifact == entry.object);
        self.fingerprint_of(objects.map(|entry| (&*entry.source, &*entry.object, &*entry.version)))
    }

    fn fingerprint_of<'a>(&self, objects: impl Iterator<Item = (&'a str, &'a str, &'a str)>) -> String {
        let mut hash = Xxh3::new();
        self.sources.iter().for_each(|source| hash.update(source.selection.as_bytes()));
        for (source, path, version) in objects {
            [source, "\0", path, "\0", version].iter().for_each(|part| hash.update(part.as_bytes()));
        }
        format!("{:032x}", hash.digest128())
    }

    /// Splits into the entries that carry over and the objects to fetch. `touched` has newer versions of some entries.
    pub fn sort(&self, before: &[Entry], touched: &BTreeMap<String, String>, full: bool) -> (Vec<Entry>, Vec<Wanted>) {
        let mut known: HashMap<(&str, &str), Vec<Entry>> = HashMap::default();
        for entry in before {
            let newer = (!touched.is_empty()).then(|| touched.get(&touched_key(entry))?.parse().ok());
            let version = newer.flatten().unwrap_or(entry.version);
            known.entry((&entry.source, &entry.object)).or_default().push(Entry { version, ..entry.clone() });
        }
        let (mut kept, mut wanted) = (Vec::new(), Vec::new());
        for (at, found) in self.found.iter().enumerate() {
            let entries =
                (!known.is_empty()).then(|| known.remove(&(&found.source.rules.source, &found.object().path)));
            let Some(mut entries) = entries.flatten() else {
                wanted.push(Wanted { at, past: None });
                continue;
            };
            entries.iter_mut().for_each(|entry| entry.expired = false);
            if !full && entries.first().is_some_and(|entry| entry.version == found.version) {
                kept.extend(entries);
            } else {
                let remains = found.source.remains(&entries);
                let past = Past { known: if full { Vec::new() } else { entries }, remains, taken: Vec::new() };
                wanted.push(Wanted { at, past: Some(past.into()) });
            }
        }
        let mut expired = Vec::new();
        for ((name, _), entries) in known {
            let source = self.sources.iter().find(|source| source.rules.source == name);
            expired.extend(source.map(|source| source.remains(&entries)).unwrap_or_default());
        }
        self.reserve_names(&mut wanted, &expired);
        kept.extend(expired);
        (kept, wanted)
    }

    fn reserve_names(&self, wanted: &mut [Wanted], expired: &[Entry]) {
        let expired: BTreeSet<(String, String)> =
            expired.iter().map(|entry| (entry.source.to_string(), entry.artifact.clone())).collect();
        for wanted in wanted {
            let found = self.found(wanted);
            let (source, path) = (&found.source, &found.object().path);
            let mut taken: Vec<String> = source.listing.below(path).into_iter().map(str::to_owned).collect();
            if source.keep_missing {
                // `0` is the character after `/`.
                let [start, end] = ['/', '0'].map(|last| (source.rules.source.clone(), format!("{path}{last}")));
                taken.extend(expired.range(start..end).map(|(_, artifact)| artifact.clone()));
            }
            if !taken.is_empty() {
                taken.sort_unstable();
                wanted.past.get_or_insert_default().taken = taken;
            }
        }
    }
}

/// The name of an entry's object in `LastRun::touched`.
pub fn touched_key(entry: &Entry) -> String {
    format!("{}/{}", entry.source, entry.object)
}
