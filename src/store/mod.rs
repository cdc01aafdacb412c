//! A folder, a prefix or one file in any object store, with paths relative to it and errors that say what to do.

mod download;
mod durable;
mod location;
mod settings;
mod transport;

use std::fmt;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use bytes::Bytes;
use chrono::{DateTime, Utc};
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::prelude::SessionContext;
use futures::{Stream, TryStreamExt};
use object_store::path::Path;
use object_store::{Error, ObjectMeta, ObjectStore, ObjectStoreExt, PutMode};

pub use durable::{BLOCK, STAGING};
pub use location::{Location, Options};

use transport::{LONGEST_SILENCE, UNKNOWN_SIZE};

/// How many requests are in flight at once.
pub const CONCURRENT_REQUESTS: usize = 32;

#[derive(Clone, Debug)]
pub struct Store {
    objects: Arc<dyn ObjectStore>,
    root: Path,
    location: Location,
}

#[derive(Clone, Debug)]
pub struct Object {
    /// Below the store's root. Empty for the root itself.
    pub path: String,
    /// 0 if a web server does not tell.
    pub size: u64,
    pub modified: DateTime<Utc>,
    /// Changes whenever the content does. `None` if the server offers nothing of the kind.
    pub tag: Option<String>,
}

impl Store {
    pub fn open(location: &Location) -> Result<Self> {
        let (objects, root) = location.connect()?;
        Ok(Self { objects, root, location: location.clone() })
    }

    /// The same place through a wrapper around its requests.
    #[cfg(test)]
    pub fn wrapped(&self, wrap: impl FnOnce(Arc<dyn ObjectStore>) -> Arc<dyn ObjectStore>) -> Self {
        Self { objects: wrap(self.objects.clone()), ..self.clone() }
    }

    pub fn location(&self) -> &Location {
        &self.location
    }

    /// A path as messages show it.
    pub fn describe(&self, path: &str) -> String {
        if path.is_empty() { self.to_string() } else { format!("{self}/{path}") }
    }

    /// A path as the store names it.
    pub fn absolute(&self, path: &str) -> Result<Path> {
        Ok(Path::parse(format!("{}/{path}", self.root).trim_matches('/'))?)
    }

    /// The name under which DataFusion knows the store.
    pub fn url(&self) -> ObjectStoreUrl {
        ObjectStoreUrl::parse(self.location.origin()).unwrap_or_else(|_| ObjectStoreUrl::local_filesystem())
    }

    pub fn register(&self, session: &SessionContext) {
        session.register_object_store(self.url().as_ref(), self.objects.clone());
    }

    /// Every object below `folder`, in no order.
    pub async fn list(&self, folder: &str) -> Result<Vec<Object>> {
        let listing = self.objects.list(Some(&self.absolute(folder)?)).map_ok(|meta| self.object(meta));
        self.drain(listing).await.map_err(|error| self.explain("list", folder, error))
    }

    /// The objects below `folder` whose paths sort after `after`.
    pub async fn list_after(&self, folder: &str, after: &str) -> Result<Vec<Object>> {
        let listing = self.objects.list_with_offset(Some(&self.absolute(folder)?), &self.absolute(after)?);
        let listed = self.drain(listing.map_ok(|meta| self.object(meta))).await;
        let mut objects = listed.map_err(|error| self.explain("list", folder, error))?;
        // Azurite ignores the offset, and so may any store that imitates another.
        objects.retain(|object| object.path.as_str() > after);
        Ok(objects)
    }

    /// The names of the files and folders directly in the root.
    pub async fn children(&self) -> Result<Vec<String>> {
        let listed = self.answer(self.objects.list_with_delimiter(Some(&self.root))).await;
        let listed = listed.map_err(|error| self.explain("list", "", error))?;
        let paths = listed.objects.iter().map(|meta| &meta.location).chain(&listed.common_prefixes);
        Ok(paths.filter(|path| **path != self.root).filter_map(Path::filename).map(str::to_owned).collect())
    }

    pub async fn head(&self, path: &str) -> Result<Option<Object>> {
        match self.answer(self.objects.head(&self.absolute(path)?)).await {
            Ok(meta) => Ok(Some(self.object(meta))),
            Err(Error::NotFound { .. }) => Ok(None),
            Err(error) => Err(self.explain("read", path, error)),
        }
    }

    /// The root itself, if it is an object.
    pub async fn as_file(&self) -> Result<Option<Object>> {
        if !self.location.is_web() {
            return if self.root.as_ref().is_empty() { Ok(None) } else { self.head("").await };
        }
        // A signed URL allows GET only. If more than that is wrong, fetching will say so.
        let unknown = Object { path: String::new(), size: 0, modified: DateTime::UNIX_EPOCH, tag: None };
        match self.answer(self.objects.head(&self.root)).await {
            Ok(meta) => Ok(Some(self.object(meta))),
            Err(error) if error.to_string().contains("status code") || !matches!(error, Error::Generic { .. }) => {
                Ok(Some(unknown))
            }
            Err(error) => Err(self.explain("read", "", error)),
        }
    }

    /// An object's bytes with the description of exactly those bytes, or `None` if it does not exist.
    pub async fn fetch(&self, path: &str) -> Result<Option<(Object, Bytes)>> {
        let location = self.absolute(path)?;
        let fetched = async {
            let response = self.answer(self.objects.get(&location)).await?;
            let object = self.object(response.meta.clone());
            match self.location.folder() {
                Some(_) => Ok((object, response.bytes().await?)),
                None => Ok((object, self.drain(response.into_stream()).await?.concat().into())),
            }
        };
        match fetched.await {
            Ok(found) => Ok(Some(found)),
            Err(Error::NotFound { .. }) => Ok(None),
            Err(error) => Err(self.explain("read", path, error)),
        }
    }

    pub async fn get_if_present(&self, path: &str) -> Result<Option<Bytes>> {
        Ok(self.fetch(path).await?.map(|(_, bytes)| bytes))
    }

    /// Writes an object atomically and durably, and returns its tag.
    pub async fn put(&self, path: &str, bytes: Bytes) -> Result<Option<String>> {
        let written = self.write(&self.absolute(path)?, bytes, PutMode::Overwrite).await;
        written.map(|tag| tag.as_deref().map(bare_tag)).map_err(|error| self.explain("write", path, error))
    }

    /// Like [`put`](Self::put), but only if the object does not exist. Returns whether it wrote.
    pub async fn create(&self, path: &str, bytes: Bytes) -> Result<bool> {
        match self.write(&self.absolute(path)?, bytes, PutMode::Create).await {
            Ok(_) => Ok(true),
            Err(Error::AlreadyExists { .. } | Error::Precondition { .. }) => Ok(false),
            Err(error) => Err(self.explain("write", path, error)),
        }
    }

    /// Writes an empty object in one step, with nothing staged before it.
    pub async fn touch(&self, path: &str) -> Result<()> {
        let failed = |error| self.explain("write", path, error);
        match self.location.folder() {
            Some(folder) => durable::touch(folder, path).await.map_err(failed),
            None => self.put(path, Bytes::new()).await.map(drop),
        }
    }

    pub async fn delete(&self, path: &str) -> Result<()> {
        match self.objects.delete(&self.absolute(path)?).await {
            Ok(()) | Err(Error::NotFound { .. }) => {
                self.remove_empty_folders(path);
                Ok(())
            }
            Err(error) => Err(self.explain("delete", path, error)),
        }
    }

    async fn write(&self, path: &Path, bytes: Bytes, mode: PutMode) -> object_store::Result<Option<String>> {
        match self.location.folder() {
            Some(folder) => self.write_durably(folder, path, bytes, mode).await,
            None => Ok(self.objects.put_opts(path, bytes.into(), mode.into()).await?.e_tag),
        }
    }

    /// Gives up on a server that is silent, before or within its answer.
    async fn answer<T>(&self, request: impl Future<Output = object_store::Result<T>>) -> object_store::Result<T> {
        if self.location.folder().is_some() {
            return request.await;
        }
        let silent = |_| Error::Generic { store: "network", source: "the request timed out".into() };
        tokio::time::timeout(LONGEST_SILENCE, request).await.map_err(silent)?
    }

    async fn drain<T>(
        &self,
        mut stream: impl Stream<Item = object_store::Result<T>> + Unpin,
    ) -> object_store::Result<Vec<T>> {
        let mut items = Vec::new();
        while let Some(item) = self.answer(stream.try_next()).await? {
            items.push(item);
        }
        Ok(items)
    }

    fn object(&self, meta: ObjectMeta) -> Object {
        let path = meta.location.as_ref();
        let path = path.strip_prefix(self.root.as_ref()).unwrap_or(path).trim_start_matches('/').to_owned();
        let dated = || (meta.last_modified.timestamp() > 0).then(|| format!("{}-{}", meta.last_modified, meta.size));
        Object {
            path,
            size: if meta.size == UNKNOWN_SIZE { 0 } else { meta.size },
            modified: meta.last_modified,
            tag: meta.e_tag.as_deref().map(bare_tag).or_else(dated),
        }
    }

    fn explain(&self, action: &str, path: &str, error: Error) -> anyhow::Error {
        let detail = crate::error::describe(&error.into());
        let says = |signs: &[&str]| signs.iter().any(|sign| detail.contains(sign));
        // S3 answers as it does to wrong credentials.
        if says(&["InvalidObjectState", "BlobArchived", "BlobBeingRehydrated"]) {
            return anyhow!(
                "cannot {action} {}. It is archived. Restore it to a storage class or tier that can be read or, \
                 in a source, exclude it.",
                self.describe(path)
            );
        }
        let remedy = if says(&["No space left", "File too large", "quota exceeded"]) {
            "The disk is full. Free some space, for instance with `inferlake vacuum`, and run again."
        } else if self.location.folder().is_some() {
            "Check the path and its permissions."
        } else if says(&["/latest/api/token", "/computeMetadata/", "/metadata/identity/"]) {
            "No credentials were found. Set the cloud's usual variables, such as AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        } else if says(&["invalid path"]) {
            "A key with `//`, `/./` or a control character in it cannot be listed. Rename that object."
        } else if says(&["NoSuchBucket", "ContainerNotFound", "404 Not Found"]) {
            "The bucket or container does not exist. Check its name and the endpoint."
        } else if says(&["301 Moved", "redirect without LOCATION"]) {
            "The bucket is in another region. Set AWS_REGION, or `region` in a [store] section."
        } else if says(&["403 Forbidden", "401 Unauthorized", "necessary privileges", "valid authentication"]) {
            "Access was denied. Check the credentials and their permissions."
        } else if says(&["error sending request", "timed out"]) {
            "The endpoint cannot be reached. Check its address and the network."
        } else {
            "Run again once the store is healthy."
        };
        // A server's XML answer repeats the request's signature and key id.
        let detail = detail.split(['<', '\n']).next().unwrap_or_default().trim_end_matches([' ', ':']);
        anyhow!("cannot {action} {}. {remedy} ({detail})", self.describe(path))
    }
}

/// Azure quotes a tag in one response and not in another.
fn bare_tag(tag: &str) -> String {
    tag.trim_matches('"').to_owned()
}

impl fmt::Display for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.location.fmt(f)
    }
}
