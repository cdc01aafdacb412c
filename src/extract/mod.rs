//! Extract: lists a source's objects, and fetches those that are asked for.

mod folder;
mod paths;

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};
use std::io::Read;

use anyhow::{Result, anyhow, bail};
use bytes::Bytes;
use globset::GlobSet;
use rayon::slice::ParallelSliceMut;
use tokio::runtime::Handle;

use folder::Folder;
pub use paths::Paths;

use crate::error::usage;
use crate::lake::MARKER;
use crate::pipeline::Source;
use crate::schema::manifest::is_litter;
use crate::store::{Location, Object, Store};

pub struct Listing {
    location: Location,
    place: Place,
    include: Option<GlobSet>,
    exclude: GlobSet,
    /// In order of path. Includes those that the patterns leave out, since one may give context to another.
    pub objects: Vec<Object>,
}

/// A listed object has been renamed or deleted since.
#[derive(Debug, thiserror::Error)]
#[error("{0} was removed during the run. Run again.")]
pub struct Vanished(String);

enum Place {
    Local(Folder),
    Prefix(Store),
    /// One remote object, which is listed under its name.
    File(Store),
}

impl Listing {
    /// Lists a source, less any lake that lies inside it.
    pub async fn new(source: &Source, location: &Location, lake: &Location) -> Result<Self> {
        Self::around(None, source, location, lake).await
    }

    /// The same, but with a `path` it may leave out the folders that do not lie on the way to it.
    pub async fn around(path: Option<&str>, source: &Source, location: &Location, lake: &Location) -> Result<Self> {
        let globs = |patterns: &[String]| {
            crate::config::globs(patterns)
                .map_err(|error| usage!("source `{}`: {error}. Write a glob such as **/*.json.", source.name))
        };
        let (include, exclude) = (globs(&source.include)?, globs(&source.exclude)?);
        if lake.path_to(location).is_some() {
            return Err(usage!(
                "source `{}` lies in the lake at {lake}. Give the lake a folder of its own.",
                source.name
            ));
        }
        if location.folder().is_some_and(|path| !path.exists()) {
            bail!("source `{}`: {location} does not exist. Check the path.", source.name);
        }
        let (place, mut objects) = match location.folder() {
            Some(root) => {
                let (root, exclude, path) = (root.to_owned(), exclude.clone(), path.map(str::to_owned));
                let (folder, objects) =
                    tokio::task::spawn_blocking(move || Folder::list(root, &exclude, path.as_deref())).await??;
                (Place::Local(folder), objects)
            }
            None => list_remote(location).await?,
        };

        let marked = objects.iter().filter_map(|object| {
            object.path.strip_suffix(MARKER).filter(|folder| folder.is_empty() || folder.ends_with('/'))
        });
        let lakes: BTreeSet<String> = marked.map(str::to_owned).chain(location.path_to(lake)).collect();
        objects.retain(|object| !is_litter(&object.path) && !lakes.iter().any(|lake| object.path.starts_with(lake)));
        objects.par_sort_unstable_by(|a, b| a.path.cmp(&b.path));
        let include = (!source.include.is_empty()).then_some(include);
        Ok(Self { location: location.clone(), place, include, exclude, objects })
    }

    /// Whether the source's patterns take this path.
    pub fn admits(&self, path: &str) -> bool {
        let fits = |patterns: &GlobSet| !patterns.is_empty() && patterns.is_match(&*crate::text::composed(path));
        self.include.as_ref().is_none_or(fits) && !fits(&self.exclude)
    }

    /// Where an object is in `objects`.
    pub fn find(&self, path: &str) -> Option<usize> {
        self.objects.binary_search_by(|object| object.path.as_str().cmp(path)).ok()
    }

    /// The objects that the patterns take below `path`. In a bucket, a name can be both a file and a folder.
    pub fn below(&self, path: &str) -> Vec<&str> {
        if self.is_local() {
            return Vec::new();
        }
        let folder = format!("{path}/");
        let start = self.objects.partition_point(|object| object.path < folder);
        let paths = self.objects[start..].iter().map(|object| object.path.as_str());
        paths.take_while(|path| path.starts_with(&folder)).filter(|path| self.admits(path)).collect()
    }

    /// Whether the listing may not tell how large an object is.
    pub fn hides_size(&self, listed: &Object) -> bool {
        listed.size == 0 && self.location.is_web()
    }

    pub fn is_local(&self) -> bool {
        matches!(self.place, Place::Local(_))
    }

    /// A listed object's bytes. A remote one is described as it is now. A local one keeps its listed tag, which
    /// never comes back once the file has changed, so the next run reads a file that changed meanwhile again.
    pub async fn fetch<'a>(&self, listed: &'a Object, paths: &mut Paths) -> Result<(Cow<'a, Object>, Bytes)> {
        let (path, as_now) = (listed.path.as_str(), |(object, bytes)| (Cow::Owned(object), bytes));
        let fetched = match &self.place {
            Place::Local(folder) => folder.read(listed, paths)?.map(|bytes| (Cow::Borrowed(listed), bytes)),
            Place::File(store) => store.fetch("").await?.map(as_now),
            Place::Prefix(store) => {
                // What a console creates for an empty folder is listed without its slash, and so is not found.
                let empty = || (listed.size == 0).then(|| (listed.clone(), Bytes::new()));
                store.fetch(path).await?.or_else(empty).map(as_now)
            }
        };
        match fetched {
            Some(fetched) => Ok(fetched),
            None => Err(self.missing(listed).await),
        }
    }

    /// [`fetch`](Self::fetch) for an object that is too large to hold. It blocks, and so does reading.
    pub fn open(&self, listed: &Object, runtime: &Handle) -> Result<(Object, Box<dyn Read>)> {
        let missing = || runtime.block_on(self.missing(listed));
        let (store, place) = match &self.place {
            Place::Local(folder) => return Ok((listed.clone(), Box::new(folder.open(listed)?.ok_or_else(missing)?))),
            Place::File(store) => (store, ""),
            Place::Prefix(store) => (store, listed.path.as_str()),
        };
        let (object, download) = store.download(place, runtime)?.ok_or_else(missing)?;
        Ok((object, Box::new(download)))
    }

    /// [`Vanished`] only if the source is still there and no longer lists the object, since its rows are then dropped.
    async fn missing(&self, listed: &Object) -> anyhow::Error {
        let url = format!("{}/{}", self.location, listed.path);
        match &self.place {
            Place::Local(_) if self.location.folder().is_some_and(|root| root.exists()) => Vanished(url).into(),
            Place::Prefix(store) => {
                let is_it = |object: &Object| object.path == listed.path && object.tag == listed.tag;
                match store.list(listed.path.rsplit_once('/').map_or("", |(folder, _)| folder)).await {
                    Ok(objects) if objects.iter().any(is_it) => {
                        anyhow!("cannot read {url}: it is listed, but not found. Run again, or exclude it.")
                    }
                    Ok(_) => Vanished(url).into(),
                    Err(error) => error,
                }
            }
            _ => anyhow!(
                "cannot read {}: it does not exist, or was removed during the run. Check the URL, or run again.",
                self.location
            ),
        }
    }
}

async fn list_remote(location: &Location) -> Result<(Place, Vec<Object>)> {
    let store = Store::open(location)?;
    let mut objects = if location.is_web() { Vec::new() } else { store.list("").await? };
    // Consoles and mounts keep an empty object for each folder.
    let parents =
        objects.iter().flat_map(|object| object.path.match_indices('/').map(move |(at, _)| &object.path[..at]));
    let folders: HashSet<String> = parents.collect::<HashSet<_>>().into_iter().map(str::to_owned).collect();
    objects.retain(|object| !object.path.is_empty() && (object.size > 0 || !folders.contains(&object.path)));
    let file = if objects.is_empty() { store.as_file().await? } else { None };
    Ok(match file {
        Some(file) => (Place::File(store), vec![Object { path: location.last_segment(), ..file }]),
        None => (Place::Prefix(store), objects),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_renamed_file_has_vanished_but_a_source_that_is_gone_is_an_error() {
        let scratch = tempfile::tempdir().unwrap();
        let (root, lake) = (scratch.path().join("in"), Location::Local(scratch.path().join("lake")));
        std::fs::create_dir(&root).unwrap();
        std::fs::write(root.join(".a.json.Xq3zT1"), "{}").unwrap();
        let listing = Listing::new(&Source::default(), &Location::Local(root.clone()), &lake).await.unwrap();

        std::fs::rename(root.join(".a.json.Xq3zT1"), root.join("a.json")).unwrap();
        assert!(listing.fetch(&listing.objects[0], &mut Paths::default()).await.unwrap_err().is::<Vanished>());
        std::fs::remove_dir_all(&root).unwrap();
        assert!(!listing.fetch(&listing.objects[0], &mut Paths::default()).await.unwrap_err().is::<Vanished>());
    }
}
