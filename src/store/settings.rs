//! The settings of a connection come in layers: variables, Azure's connection string, then each `[store]` section.

use std::collections::HashMap;
use std::str::FromStr;

use anyhow::Result;
use object_store::aws::AmazonS3ConfigKey;
use object_store::azure::AzureConfigKey;
use object_store::gcp::GoogleConfigKey;
use url::Url;

use super::Options;
use crate::error::usage;
use crate::secrets;

const CONNECTION_STRING: &str = "AZURE_STORAGE_CONNECTION_STRING";
const AZURE_ACCOUNT: &str = "azure_storage_account_name";

/// Settings that are one decision, by `object_store`'s full names. A layer that makes it replaces it as a whole.
struct Decision {
    made_by: &'static [&'static str],
    along_with: &'static [&'static str],
}

const ENDPOINT: Decision = Decision {
    made_by: &["aws_endpoint", "aws_endpoint_url_s3", "azure_storage_endpoint", "google_base_url"],
    along_with: &["azure_storage_use_emulator"],
};
const CREDENTIALS: Decision = Decision {
    made_by: &[
        "aws_access_key_id",
        "aws_secret_access_key",
        "azure_federated_token_file",
        "azure_storage_account_key",
        "azure_storage_client_secret",
        "azure_storage_sas_key",
        "azure_storage_token",
        "google_application_credentials",
        "google_service_account",
        "google_service_account_key",
    ],
    along_with: &[
        "aws_session_token",
        "aws_skip_signature",
        "azure_fabric_session_token",
        "azure_skip_signature",
        "google_skip_signature",
    ],
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Service {
    S3,
    Azure,
    Google,
    Web,
}

impl Service {
    pub fn of(scheme: &str) -> Option<Self> {
        match scheme {
            "s3" | "s3a" => Some(Self::S3),
            "az" | "azure" | "abfs" | "abfss" => Some(Self::Azure),
            "gs" => Some(Self::Google),
            "http" | "https" => Some(Self::Web),
            _ => None,
        }
    }

    /// Whether the layer `above` replaces the setting `name` of a layer below it.
    pub fn replaces(self, above: &Options, name: &str) -> bool {
        let Some(name) = self.full_name(name) else { return false };
        let stated: Vec<String> = above.keys().filter_map(|name| self.full_name(name)).collect();
        let is_decided = |decision: &Decision| {
            decision.made_by.iter().chain(decision.along_with).any(|part| *part == name)
                && stated.iter().any(|stated| decision.made_by.contains(&stated.as_str()))
        };
        stated.contains(&name) || is_decided(&ENDPOINT) || is_decided(&CREDENTIALS)
    }

    /// The options for `object_store`'s builder, of which the later wins.
    pub fn settings(self, url: &Url, section: &Options) -> Result<Vec<(String, String)>> {
        let mut inherited = self.variables();
        let connection = self.connection_string(section)?;
        inherited.retain(|name, _| !self.replaces(&connection, name));
        inherited.extend(connection);
        inherited.retain(|name, _| !self.replaces(section, name));

        let mut defaults = Options::new();
        for (name, value) in inherited.iter().chain(section) {
            secrets::remember(name, crate::config::filled(value)?);
            check(name, value)?;
            if is_endpoint(name) && value.starts_with("http://") {
                defaults.insert("allow_http".into(), "true".into());
            }
        }
        if url.scheme() == "http" {
            defaults.insert("allow_http".into(), "true".into());
        }
        let inherited = inherited.into_iter().map(|(name, value)| (name.to_lowercase(), value));
        // A trailing slash would become an empty segment of every path.
        let trimmed = |(name, value): (String, String)| match self.full_name(&name) {
            Some(full) if ENDPOINT.made_by.contains(&full.as_str()) => (name, value.trim_end_matches('/').to_owned()),
            _ => (name, value),
        };
        // A large object may take its time.
        let timeout = std::iter::once(("timeout".into(), "30m".into()));
        Ok(timeout.chain(inherited).chain(defaults).chain(section.clone()).map(trimmed).collect())
    }

    /// The one name for all spellings of a setting.
    fn full_name(self, name: &str) -> Option<String> {
        fn spelt<Key: FromStr + AsRef<str>>(name: &str) -> Option<String> {
            name.to_lowercase().parse::<Key>().ok().map(|key| key.as_ref().to_owned())
        }
        match self {
            Self::S3 => spelt::<AmazonS3ConfigKey>(name),
            Self::Azure => spelt::<AzureConfigKey>(name),
            Self::Google => spelt::<GoogleConfigKey>(name),
            Self::Web => None,
        }
    }

    /// Those that the builder's `from_env` would read.
    fn variables(self) -> Options {
        let is_ours = |name: &str| match self {
            Self::S3 => name.starts_with("AWS_"),
            Self::Azure => name.starts_with("AZURE_") || name == "IDENTITY_ENDPOINT",
            Self::Google => {
                name.starts_with("GOOGLE_")
                    || name == "SERVICE_ACCOUNT"
                        && ["GOOGLE_SERVICE_ACCOUNT", "GOOGLE_SERVICE_ACCOUNT_PATH"]
                            .iter()
                            .all(|name| std::env::var_os(name).is_none())
            }
            Self::Web => false,
        };
        std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .filter(|(name, _)| is_ours(name) && self.full_name(name).is_some())
            .collect()
    }

    /// Azure's own tools read it, and `object_store` does not. One for another account than the section's is left out.
    fn connection_string(self, section: &Options) -> Result<Options> {
        let text = std::env::var(CONNECTION_STRING).ok().filter(|_| self == Self::Azure).unwrap_or_default();
        let options = parse_connection_string(&text);
        let named = section.iter().find(|(name, _)| self.full_name(name).is_some_and(|name| name == AZURE_ACCOUNT));
        if named.zip(options.get("account_name")).is_some_and(|((_, named), own)| named != own) {
            return Ok(Options::new());
        }
        for (name, value) in options.iter().filter(|(name, _)| !self.replaces(section, name)) {
            check(&format!("{CONNECTION_STRING}'s {name}"), value)?;
        }
        Ok(options)
    }
}

fn parse_connection_string(text: &str) -> Options {
    let pairs = text.split(';').filter_map(|part| part.split_once('='));
    let parts: HashMap<String, &str> = pairs.map(|(name, value)| (name.trim().to_lowercase(), value.trim())).collect();
    let part = |name: &str| parts.get(name).map(|value| (*value).to_owned());
    // With a SAS, only the endpoint names the account: in its host or, for an emulator, in its path.
    let account = part("accountname").or_else(|| {
        let endpoint = Url::parse(&part("blobendpoint")?).ok()?;
        let in_path = endpoint.path_segments()?.find(|segment| !segment.is_empty());
        in_path.or(endpoint.host_str()?.split('.').next()).map(str::to_owned)
    });
    let endpoint = part("blobendpoint").or_else(|| {
        let suffix = part("endpointsuffix").filter(|suffix| suffix != "core.windows.net")?;
        Some(format!("https://{}.blob.{suffix}", account.as_ref()?))
    });
    let options = [
        ("account_name", account),
        ("account_key", part("accountkey")),
        ("sas_token", part("sharedaccesssignature")),
        ("endpoint", endpoint),
        ("use_emulator", part("usedevelopmentstorage")),
    ];
    options.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
}

fn is_endpoint(name: &str) -> bool {
    let name = name.to_lowercase();
    name.contains("endpoint") && !name.contains("use_") || name.ends_with("base_url")
}

/// `object_store` panics on a value that cannot go into a URL or a header.
fn check(name: &str, value: &str) -> Result<()> {
    if is_endpoint(name) && !Url::parse(value).is_ok_and(|url| Service::of(url.scheme()) == Some(Service::Web)) {
        return Err(usage!("{name} is no URL. Write it as https://HOST or http://HOST:PORT."));
    }
    let lower = name.to_lowercase();
    let is_word = ["region", "key_id", "access_key", "token", "account_name"].iter().any(|end| lower.ends_with(end));
    if (is_endpoint(name) || is_word) && !value.chars().all(|letter| letter.is_ascii_graphic()) {
        return Err(usage!("{name} has a space, a line break or another stray character in it. Remove that."));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn connection_strings_are_read_as_the_portal_writes_them() {
        for (text, expected) in [
            (
                "BlobEndpoint=https://acme.blob.core.windows.net/;FileEndpoint=x;SharedAccessSignature=sv=1&sig=a%3D",
                "account_name=acme endpoint=https://acme.blob.core.windows.net/ sas_token=sv=1&sig=a%3D",
            ),
            ("AccountName=acme;AccountKey=a==;EndpointSuffix=core.windows.net", "account_key=a== account_name=acme"),
            (
                "accountname=acme; EndpointSuffix=core.chinacloudapi.cn;",
                "account_name=acme endpoint=https://acme.blob.core.chinacloudapi.cn",
            ),
            ("UseDevelopmentStorage=true", "use_emulator=true"),
        ] {
            let options = parse_connection_string(text).into_iter().map(|(name, value)| format!("{name}={value}"));
            assert_eq!(options.collect::<Vec<_>>().join(" "), expected);
        }
    }

    #[test]
    fn keys_replace_every_other_credential_and_nothing_else() {
        let replaces = |service: Service, stated: &str, name| {
            service.replaces(&Options::from([(stated.to_owned(), String::new())]), name)
        };
        assert!(replaces(Service::Azure, "sas_token", "AZURE_STORAGE_ACCOUNT_KEY"));
        assert!(replaces(Service::Azure, "account_key", "AZURE_STORAGE_TOKEN"));
        assert!(replaces(Service::Google, "service_account_key", "GOOGLE_SERVICE_ACCOUNT"));
        assert!(!replaces(Service::Azure, "client_secret", "AZURE_TENANT_ID"));
        assert!(!replaces(Service::S3, "access_key_id", "AWS_REGION"));
        assert!(!replaces(Service::S3, "endpoint", "AWS_ACCESS_KEY_ID"));
    }
}
