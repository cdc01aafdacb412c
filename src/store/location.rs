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
use object_store::{BackoffConfig, ClientConfigKey, ClientOptions, ObjectStore, RetryConfig};
use url::{Position, Url};

use crate::error::{suggestion, usage};
use crate::secrets;

/// Options of `object_store`'s builders, such as `endpoint` and `region`.
pub type Options = BTreeMap<String, String>;

const S3: [&str; 2] = ["s3", "s3a"];
const AZURE: [&str; 4] = ["az", "azure", "abfs", "abfss"];
const WEB: [&str; 2] = ["http", "https"];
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
        let key = match scheme {
            "file" => {
                return Ok(Self::Local(resolve(
                    &url.to_file_path().map_err(|()| wrong(&"it needs an absolute path"))?,
                )));
            }
            _ if WEB.contains(&scheme) => {
                percent_encoding::percent_decode_str(url.path()).decode_utf8_lossy().into_owned()
            }
            // As in the clouds' own tools, a key is taken as typed: `%`, `#` and `?` are letters in it.
            _ if scheme == "gs" || S3.contains(&scheme) || AZURE.contains(&scheme) => {
                rest.split_once('/').map_or("", |(_, key)| key).to_owned()
            }
            _ => return Err(wrong(&"use a path, or s3://, gs://, az:// or https://")),
        };
        if url.host_str().is_none() {
            return Err(wrong(&"it names no bucket"));
        }
        if !WEB.contains(&scheme) && (url.password().is_some() || key.contains("sig=")) {
            return Err(wrong(&"credentials belong in the environment or in a [store] section"));
        }
        Ok(Self::Remote { url, key: key.trim_matches('/').to_owned(), options: Options::new() })
    }

    /// Adds the options of every prefix in `stores` that it lies under, the longest last.
    pub fn with_options(mut self, stores: &BTreeMap<String, Options>) -> Self {
        let shown = format!("{self}/");
        if let Self::Remote { options, .. } = &mut self {
            let above =
                stores.iter().filter(|(prefix, _)| shown.starts_with(&format!("{}/", prefix.trim_end_matches('/'))));
            options.extend(above.flat_map(|(_, options)| options.clone()));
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
        matches!(self, Self::Remote { url, .. } if WEB.contains(&url.scheme()))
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
            Self::Remote { url, .. } if WEB.contains(&url.scheme()) => url.origin().ascii_serialization(),
            Self::Remote { url, .. } => url[..Position::BeforePath].to_owned(),
        }
    }

    pub fn connect(&self) -> Result<(Arc<dyn ObjectStore>, Path)> {
        let (url, key, options) = match self {
            Self::Local(path) => return Ok((Arc::new(LocalFileSystem::new()), Path::from_absolute_path(path)?)),
            Self::Remote { url, key, options } => (url, key, options),
        };
        let variables =
            std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        let cloud =
            |(name, _): &(String, String)| ["AWS_", "AZURE_", "GOOGLE_"].iter().any(|prefix| name.starts_with(prefix));
        let variables: Options = variables.filter(cloud).collect();
        variables.iter().chain(options).for_each(|(name, value)| secrets::remember(name, value));

        // A dead endpoint is reported in seconds, while a large object may take its time.
        let backoff = BackoffConfig { max_backoff: Duration::from_secs(2), ..BackoffConfig::default() };
        let retry = RetryConfig { backoff, max_retries: 10, retry_timeout: Duration::from_secs(10) };
        let mut settings = Options::from([("timeout".into(), "30m".into())]);
        let is_plain = |(name, value): (&String, &String)| {
            name.to_lowercase().contains("endpoint") && value.starts_with("http://")
        };
        if url.scheme() == "http" || variables.iter().chain(options).any(is_plain) {
            settings.insert("allow_http".into(), "true".into());
        }
        settings.extend(options.clone());

        macro_rules! build {
            ($builder:expr, $key:ty) => {{
                let is_read = |(name, _): &(&String, &String)| name.to_lowercase().parse::<$key>().is_ok();
                variables.iter().chain(options).filter(is_read).try_for_each(|(name, value)| check(name, value))?;
                let mut builder = $builder.with_url(self.origin()).with_retry(retry);
                for (name, value) in &settings {
                    builder = builder.with_config(self.option(name)?, value);
                }
                builder.build().map(|store| Arc::new(store) as Arc<dyn ObjectStore>)
            }};
        }
        let store = match url.scheme() {
            "gs" => build!(GoogleCloudStorageBuilder::from_env(), GoogleConfigKey),
            scheme if S3.contains(&scheme) => build!(AmazonS3Builder::from_env(), AmazonS3ConfigKey),
            scheme if AZURE.contains(&scheme) => build!(azure(&variables), AzureConfigKey),
            _ => {
                let mut client = ClientOptions::new();
                for (name, value) in &settings {
                    client = client.with_config(self.option::<ClientConfigKey>(name)?, value);
                }
                // The whole URL is the base, so that a signed query reaches the server as it was typed.
                let store =
                    HttpBuilder::new().with_url(url.as_str()).with_retry(retry).with_client_options(client).build();
                return Ok((Arc::new(store?), Path::default()));
            }
        };
        let store = store.map_err(|error| {
            usage!("cannot set up {self}: {error}. See docs/operations.md for each cloud's variables.")
        })?;
        Ok((store, Path::parse(key).with_context(|| format!("{self} is no usable prefix"))?))
    }

    fn option<Key: FromStr>(&self, name: &str) -> Result<Key> {
        let known = COMMON_OPTIONS.into_iter().filter(|option| option.parse::<Key>().is_ok());
        name.parse().map_err(|_| usage!("{self} has no option `{name}`. {}", suggestion(name, known)))
    }
}

/// `object_store` panics on a value that cannot go into a URL or a header.
fn check(name: &str, value: &str) -> Result<()> {
    let lower = name.to_lowercase();
    let is_endpoint = lower.contains("endpoint") && !lower.contains("use_");
    if is_endpoint && !Url::parse(value).is_ok_and(|url| WEB.contains(&url.scheme())) {
        return Err(usage!("{name} is no URL. Write it as https://HOST or http://HOST:PORT."));
    }
    let is_word = ["region", "key_id", "access_key", "token", "account_name"].iter().any(|end| lower.ends_with(end));
    if (is_endpoint || is_word) && !value.chars().all(|letter| letter.is_ascii_graphic()) {
        return Err(usage!("{name} has a space, a line break or another stray character in it. Remove that."));
    }
    Ok(())
}

/// Azure's own tools also read a connection string, which `object_store` does not.
fn azure(variables: &Options) -> MicrosoftAzureBuilder {
    let connection = variables.get("AZURE_STORAGE_CONNECTION_STRING").map_or("", |text| text.trim());
    connection.split(';').filter_map(|part| part.split_once('=')).fold(
        MicrosoftAzureBuilder::from_env(),
        |builder, (name, value)| {
            secrets::remember(name, value);
            match name {
                "AccountName" => builder.with_account(value),
                "AccountKey" => builder.with_access_key(value),
                "BlobEndpoint" => builder.with_endpoint(value.to_owned()).with_allow_http(value.starts_with("http://")),
                "SharedAccessSignature" => builder.with_config(AzureConfigKey::SasKey, value),
                _ => builder,
            }
        },
    )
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
