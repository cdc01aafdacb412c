//! Puts an HTML page into a file or a bucket, whole or not at all.

use std::collections::BTreeMap;
use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use crate::error::usage;
use crate::lake::Lake;
use crate::store::{Location, Options, Store};

pub struct Page(Store);

impl Page {
    pub fn at(place: Location, lake: &Lake) -> Result<Self> {
        if lake.store.location().path_to(&place).is_some() {
            return Err(usage!("{place} is in the lake. Write the report outside it."));
        }
        let is_no_file = place.folder().is_some_and(|path| path.exists() && !path.is_file());
        if is_no_file || place.is_web() || place.to_string() == place.origin() {
            return Err(usage!(
                "the report cannot be written to {place}. Name a file, such as report.html or s3://BUCKET/report.html."
            ));
        }
        // Without its type, a browser would download the page instead of showing it.
        let html = Options::from([("default_content_type".to_owned(), "text/html; charset=utf-8".to_owned())]);
        let stores = BTreeMap::from([(place.origin(), html)]);
        Ok(Self(Store::open(&place.with_options(&stores))?))
    }

    pub fn place(&self) -> &Location {
        self.0.location()
    }

    /// A bucket may allow writing alone, so a failure only means that it is not known to exist.
    pub async fn exists(&self) -> bool {
        matches!(self.0.as_file().await, Ok(Some(_)))
    }

    pub async fn write(&self, html: String) -> Result<()> {
        let Some(path) = self.place().folder() else { return self.0.put("", html.into()).await.map(drop) };
        let written = draft_of(path).and_then(|mut draft| {
            draft.write_all(html.as_bytes())?;
            draft.persist(path).map(drop).map_err(io::Error::from)
        });
        written.with_context(|| format!("cannot write {}. Check that its folder exists and is writable", self.0))
    }
}

/// A temporary file that can take the place of `path` in one step.
pub fn draft_of(path: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(path.parent().unwrap_or(path))
}
