//! Connection settings, found as libpq finds them: in the URL, its service, `PG*` variables, else by default.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use percent_encoding::percent_decode_str;
use tokio_postgres::Config;

use super::{passfile, service};
use crate::error::{describe, usage};
use crate::secrets;

const VARIABLES: [(&str, &str); 17] = [
    ("application_name", "PGAPPNAME"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("dbname", "PGDATABASE"),
    ("gssencmode", "PGGSSENCMODE"),
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("options", "PGOPTIONS"),
    ("passfile", "PGPASSFILE"),
    ("password", "PGPASSWORD"),
    ("port", "PGPORT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("user", "PGUSER"),
];
const DEFAULTS: [(&str, &str); 4] =
    [("application_name", "inferlake"), ("connect_timeout", "10"), ("keepalives_idle", "60"), ("port", "5432")];
/// Keywords that `tokio_postgres` does not know, or knows only in part.
const OUR_KEYWORDS: [&str; 6] = ["passfile", "service", "sslcert", "sslkey", "sslmode", "sslrootcert"];
/// Keywords that change nothing here. A load always speaks UTF-8, which the server converts.
const IDLE_KEYWORDS: [&str; 7] = [
    "client_encoding",
    "fallback_application_name",
    "gssdelegation",
    "gsslib",
    "krbsrvname",
    "sslcompression",
    "sslsni",
];
const SOCKET_FOLDER: &str = "/var/run/postgresql";

/// Values by libpq's keywords. Not `Debug`, since one is a password.
#[derive(Default)]
pub struct Settings(BTreeMap<String, String>);

impl Settings {
    pub fn resolve(url: &str) -> Result<Self> {
        let mut settings = if url.is_empty() { Self::default() } else { Self::parse(url)? };
        settings.fill("service", std::env::var("PGSERVICE").ok());
        for (keyword, value) in settings.get("service").map(service::settings).transpose()?.unwrap_or_default() {
            settings.fill(&keyword, Some(value));
        }
        for (keyword, variable) in VARIABLES {
            settings.fill(keyword, std::env::var(variable).ok());
        }
        for (keyword, value) in DEFAULTS {
            settings.fill(keyword, Some(value.to_owned()));
        }
        let local = if Path::new(SOCKET_FOLDER).is_dir() { SOCKET_FOLDER } else { "localhost" };
        settings.fill("host", Some(settings.get("hostaddr").unwrap_or(local).to_owned()));
        settings.fill("user", std::env::var("USER").or_else(|_| std::env::var("LOGNAME")).ok());
        settings.fill("dbname", settings.get("user").map(str::to_owned));
        if settings.get("password").is_none() {
            settings.fill("password", settings.stored_password());
        }
        secrets::remember("password", settings.get("password").unwrap_or_default());
        Ok(settings)
    }

    pub fn get(&self, keyword: &str) -> Option<&str> {
        self.0.get(keyword).map(String::as_str)
    }

    /// The file that `keyword` names, else `default` in the home folder if that exists.
    pub fn file(&self, keyword: &str, default: &str) -> Option<PathBuf> {
        let default = || std::env::home_dir().map(|home| home.join(default)).filter(|path| path.is_file());
        self.get(keyword).map(PathBuf::from).or_else(default)
    }

    pub fn config(&self) -> Result<Config> {
        let mut pairs = Vec::new();
        for (keyword, value) in &self.0 {
            let (keyword, value) = match (keyword.as_str(), value.as_str()) {
                (keyword, _) if OUR_KEYWORDS.contains(&keyword) || IDLE_KEYWORDS.contains(&keyword) => continue,
                ("gssencmode", "disable" | "prefer") | ("target_session_attrs", "prefer-standby") => continue,
                ("gssencmode", _) => {
                    return Err(usage!("GSSAPI is not supported. Use gssencmode=disable, and sslmode to encrypt."));
                }
                ("keepalives_count", count) => ("keepalives_retries", count),
                ("target_session_attrs", "primary") => ("target_session_attrs", "read-write"),
                ("target_session_attrs", "standby") => ("target_session_attrs", "read-only"),
                pair => pair,
            };
            pairs.push(format!("{keyword}='{}'", value.replace('\\', r"\\").replace('\'', r"\'")));
        }
        pairs.join(" ").parse().map_err(|error: tokio_postgres::Error| {
            usage!("{}. Check the PostgreSQL URL and the PG* variables.", describe(&error.into()))
        })
    }

    /// libpq's URLs may have several hosts or none, which the `url` crate refuses.
    fn parse(url: &str) -> Result<Self> {
        // No part of a malformed URL is shown, because any part may be a password.
        let wrong = |remedy: &str| usage!("the PostgreSQL URL is not usable. {remedy}.");
        let rest = url.strip_prefix("postgres://").or_else(|| url.strip_prefix("postgresql://"));
        let rest = rest.ok_or_else(|| wrong("Write it as postgres://host:port/database"))?;
        let (credentials, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
        if credentials.contains(['/', '?']) {
            return Err(wrong("Write / as %2F, ? as %3F and @ as %40 wherever they are part of a value"));
        }
        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (servers, database) = rest.split_once('/').unwrap_or((rest, ""));
        let (hosts, ports): (Vec<&str>, Vec<&str>) = servers.split(',').map(host_and_port).unzip();
        let (hosts, ports) = (hosts.join(","), if ports.concat().is_empty() { String::new() } else { ports.join(",") });

        let mut pairs =
            vec![("user", user), ("password", password), ("host", &*hosts), ("port", &*ports), ("dbname", database)];
        for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
            pairs.push(parameter.split_once('=').ok_or_else(|| wrong("Write each parameter as name=value"))?);
        }
        let mut settings = Self::default();
        for (keyword, value) in pairs.into_iter().rev() {
            let value = percent_decode_str(value).decode_utf8().map_err(|_| wrong("Write % as %25"))?;
            settings.fill(keyword, Some(value.into_owned()));
        }
        Ok(settings)
    }

    /// Sets a keyword unless it is set. An empty value counts as none.
    fn fill(&mut self, keyword: &str, value: Option<String>) {
        if let Some(value) = value.filter(|value| !value.is_empty()) {
            self.0.entry(keyword.to_owned()).or_insert(value);
        }
    }

    fn stored_password(&self) -> Option<String> {
        let host = self.get("host")?.split(',').next()?;
        let host = if host == SOCKET_FOLDER { "localhost" } else { host };
        let port = self.get("port")?.split(',').next()?;
        passfile::password(&self.file("passfile", ".pgpass")?, [host, port, self.get("dbname")?, self.get("user")?])
    }
}

fn host_and_port(server: &str) -> (&str, &str) {
    let (host, port) = server.rsplit_once(':').filter(|_| !server.ends_with(']')).unwrap_or((server, ""));
    (host.trim_matches(['[', ']']), port)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(url: &str) -> String {
        let pairs = Settings::parse(url).unwrap().0.into_iter().map(|(keyword, value)| format!("{keyword}={value}"));
        pairs.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn urls_are_read_as_libpq_reads_them() {
        assert_eq!(parsed("postgres://"), "");
        assert_eq!(parsed("postgresql://me:p@s%2Fs@db/x"), "dbname=x host=db password=p@s/s user=me");
        assert_eq!(parsed("postgres://[::1],[::1]:5433"), "host=::1,::1 port=,5433");
        assert_eq!(parsed("postgres://db/x?host=/tmp&sslmode=verify-ca"), "dbname=x host=/tmp sslmode=verify-ca");
    }

    #[test]
    fn any_password_reaches_the_driver() {
        let config = Settings::parse("postgres://me:a%20'b%5C@db").unwrap().config().unwrap();
        assert_eq!(config.get_password(), Some(&br"a 'b\"[..]));
    }
}
