//! libpq's service files, in which `[name]` starts the `keyword=value` lines of one connection.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::error::usage;

const SYSTEM_FOLDER: &str = "/etc/postgresql-common";

/// The keywords and values of the service `name`, from the user's file or else the system's.
pub fn settings(name: &str) -> Result<Vec<(String, String)>> {
    let variable = |name: &str| std::env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from);
    let at_home = || std::env::home_dir().map(|home| home.join(".pg_service.conf")).filter(|path| path.exists());
    let system = variable("PGSYSCONFDIR").unwrap_or_else(|| SYSTEM_FOLDER.into()).join("pg_service.conf");
    for path in variable("PGSERVICEFILE").or_else(at_home).into_iter().chain(system.exists().then_some(system)) {
        if let Some(settings) = find(&path, name)? {
            return Ok(settings);
        }
    }
    Err(usage!(
        "the PostgreSQL service `{name}` is not defined. Add it to ~/.pg_service.conf or PGSERVICEFILE, \
         or unset PGSERVICE."
    ))
}

fn find(path: &Path, name: &str) -> Result<Option<Vec<(String, String)>>> {
    let text = std::fs::read_to_string(path)
        .map_err(|error| usage!("cannot read the service file {}: {error}. Check the path.", path.display()))?;
    let heading = format!("[{name}]");
    let mut lines = text.lines().map(str::trim).zip(1_u32..);
    if !lines.any(|(line, _)| line.starts_with(&heading)) {
        return Ok(None);
    }
    let own = lines.take_while(|(line, _)| !line.starts_with('['));
    // The line is not shown, because it may hold a password.
    let pair = |(line, number): (&str, u32)| match line.split_once('=') {
        Some((keyword, value)) => Ok((keyword.trim().to_owned(), value.to_owned())),
        None => Err(usage!("{}: line {number} is no setting. Write it as keyword=value.", path.display())),
    };
    own.filter(|(line, _)| !line.is_empty() && !line.starts_with('#')).map(pair).collect::<Result<_>>().map(Some)
}
