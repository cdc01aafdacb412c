//! Where a source or lake is, and how to connect to it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path as FilePath, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::azure::{AzureConfigKey, MicrosoftAzureBuilder};
use object_store::gcp::{GoogleCloudStorageBuilder, GoogleConfigKey};
use object_store::http::HttpBuilder;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{BackoffConfig, ClientConfigKey, ObjectStore, RetryConfig};
use url::{Position, Url};

use super::settings::Service;
use super::transport::Transport;
use crate::error::{suggestion, usage};
use crate::secrets;

/// Options of `object_store`'s builders, such as `endpoint` and `region`.
pub type Options = BTreeMap<String, String>;

const COMMON_OPTIONS: [&str; 12] = [
    "endpoint",
    "region",
    "access_key_id",
    "secret_access_key",
    "session_token",
    "allow_http",
    "skip_signature",
    "account_name",
    "account_key",
    "sas_token",
    "service_account",
    "timeout",
];

#[derive(Clone, PartialEq, Eq)]
pub enum Location {
    /// Absolute, with links resolved as far as the path exists.
    Local(PathBuf),
    Remote {
        url: Url,
        key: String,
        options: Options,
    },
}

impl Location {
    /// Reads a URL, or a path that starts at `base`.
    pub fn parse(text: &str, base: &FilePath) -> Result<Self> {
        let Some((scheme, rest)) = text.split_once("://") else {
            return Ok(Self::Local(resolve(&std::path::absolute(base.join(text))?)));
        };
        let wrong = |why: &dyn fmt::Display| usage!("{} is no usable URL: {why}.", secrets::scrub(text));
        let url = Url::parse(text).map_err(|error| wrong(&error))?;
        let scheme = &*scheme.to_lowercase();
        if scheme == "file" {
            return Ok(Self::Local(resolve(&url.to_file_path().map_err(|()| wrong(&"it needs an absolute path"))?)));
        }
        let service = Service::of(scheme).ok_or_else(|| wrong(&"use a path, or s3://, gs://, az:// or https://"))?;
        let key = match service {
            Service::Web => percent_encoding::percent_decode_str(url.path()).decode_utf8_lossy().into_owned(),
            // As in the clouds' own tools, a key is taken as typed: `%`, `#` and `?` are letters in it.
            _ => rest.split_once('/').map_or("", |(_, key)| key).to_owned(),
        };
        if url.host_str().is_none() {
            return Err(wrong(&"it names no bucket"));
        }
        if service != Service::Web && (url.password().is_some() || key.contains("sig=")) {
            return Err(wrong(&"credentials belong in the environment or in a [store] section"));
        }
        Ok(Self::Remote { url, key: key.trim_matches('/').to_owned(), options: Options::new() })
    }

    /// Adds the options of every prefix in `stores` that it lies under, the longest last.
    pub fn with_options(mut self, stores: &BTreeMap<String, Options>) -> Self {
        let shown = format!("{self}/");
        if let Self::Remote { url, options, .. } = &mut self {
            let above =
                stores.iter().filter(|(prefix, _)| shown.starts_with(&format!("{}/", prefix.trim_end_matches('/'))));
            for (_, section) in above {
                options.retain(|name, _| !service(url).replaces(section, name));
                options.extend(section.clone());
            }
        }
        self
    }

    pub fn folder(&self) -> Option<&FilePath> {
        match self {
            Self::Local(path) => Some(path),
            Self::Remote { .. } => None,
        }
    }

    /// Whether it is one file on a web server, which cannot be listed or written.
    pub fn is_web(&self) -> bool {
        matches!(self, Self::Remote { url, .. } if service(url) == Service::Web)
    }

    pub fn last_segment(&self) -> String {
        self.to_string().rsplit('/').next().unwrap_or_default().to_owned()
    }

    /// The path of `inner` below this location, if it lies there.
    pub fn path_to(&self, inner: &Location) -> Option<String> {
        let outer = format!("{}/", self.to_string().trim_end_matches('/'));
        format!("{inner}/").strip_prefix(&outer).map(str::to_owned)
    }

    /// Scheme and bucket or host, without credentials.
    pub fn origin(&self) -> String {
        match self {
            Self::Local(_) => "file://".to_owned(),
            Self::Remote { url, .. } if self.is_web() => url.origin().ascii_serialization(),
            Self::Remote { url, .. } => url[..Position::BeforePath].to_owned(),
        }
    }

    pub fn connect(&self) -> Result<(Arc<dyn ObjectStore>, Path)> {
        let (url, key, options) = match self {
            Self::Local(path) => return Ok((Arc::new(LocalFileSystem::new()), Path::from_absolute_path(path)?)),
            Self::Remote { url, key, options } => (url, key, options),
        };
        let settings = service(url).settings(url, options)?;
        // A dead endpoint is reported in seconds.
        let backoff = BackoffConfig { max_backoff: Duration::from_secs(2), ..BackoffConfig::default() };
        let retry = RetryConfig { backoff, max_retries: 10, retry_timeout: Duration::from_secs(10) };
        let transport = Transport { is_web: self.is_web() };
        // A web server's whole URL is the base, so that a signed query reaches it as it was typed.
        let (base, key) = if self.is_web() { (url.to_string(), "") } else { (self.origin(), key.as_str()) };

        macro_rules! build {
            ($builder:ty, $key:ty) => {{
                let mut builder = <$builder>::new().with_url(base).with_retry(retry).with_http_connector(transport);
                for (name, value) in &settings {
                    builder = builder.with_config(self.option::<$key>(name)?, value);
                }
                builder.build().map(|store| Arc::new(store) as Arc<dyn ObjectStore>)
            }};
        }
        let store = match service(url) {
            Service::S3 => build!(AmazonS3Builder, AmazonS3ConfigKey),
            Service::Azure => build!(MicrosoftAzureBuilder, AzureConfigKey),
            Service::Google => build!(GoogleCloudStorageBuilder, GoogleConfigKey),
            Service::Web => build!(HttpBuilder, ClientConfigKey),
        };
        let store = store.map_err(|error| {
            usage!(
                "cannot set up {self}: {error}. Give all credentials in a [store] section or all in the environment; \
                 see docs/operations.md."
            )
        })?;
        Ok((store, Path::parse(key).with_context(|| format!("{self} is no usable prefix"))?))
    }

    fn option<Key: FromStr>(&self, name: &str) -> Result<Key> {
        let known = COMMON_OPTIONS.into_iter().filter(|option| option.parse::<Key>().is_ok());
        name.parse().map_err(|_| usage!("{self} has no option `{name}`. {}", suggestion(name, known)))
    }
}

/// [`Location::parse`] has refused any other scheme.
fn service(url: &Url) -> Service {
    Service::of(url.scheme()).unwrap_or(Service::Web)
}

fn resolve(path: &FilePath) -> PathBuf {
    match (path.canonicalize(), path.parent(), path.file_name()) {
        (Ok(real), ..) => real,
        (_, Some(parent), Some(name)) => resolve(parent).join(name),
        (_, Some(parent), None) => resolve(parent).parent().map_or_else(|| path.to_owned(), FilePath::to_owned),
        _ => path.to_owned(),
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local(path) => path.display().fmt(f),
            Self::Remote { key, .. } if key.is_empty() => f.write_str(&self.origin()),
            Self::Remote { key, .. } => write!(f, "{}/{key}", self.origin()),
        }
    }
}

/// Never shows the options, which may hold credentials.
impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
