//! The user's own tables and checks: plain SQL over the published tables and each other, and CSV files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::error::usage;
use crate::pipeline::Pipeline;
use crate::schema::DECLARED;

#[derive(Clone, Debug, Default)]
pub struct UserSql {
    pub tables: BTreeMap<String, Query>,
    pub checks: BTreeMap<String, Query>,
}

#[derive(Clone, Debug)]
pub struct Query {
    pub file: PathBuf,
    /// The file's text.
    pub sql: String,
}

impl Query {
    pub fn is_csv(&self) -> bool {
        self.file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv"))
    }
}

impl UserSql {
    pub fn of(pipeline: &Pipeline) -> Result<Self> {
        pipeline.sql_folder().as_deref().map_or(Ok(Self::default()), Self::load)
    }

    fn load(folder: &Path) -> Result<Self> {
        let checks = folder.join("checks");
        let own = Self {
            tables: queries(folder, &[".sql", ".csv"])?,
            checks: if checks.is_dir() { queries(&checks, &[".sql"])? } else { BTreeMap::new() },
        };
        for (name, Query { file, .. }) in &own.tables {
            if DECLARED.get(name).is_some_and(|table| !table.yields) {
                return Err(usage!("{}: `{name}` is a built-in table. Rename the file.", file.display()));
            }
            if !name.starts_with(char::is_alphanumeric)
                || !name.chars().all(|c| c.is_alphanumeric() || "_- ".contains(c))
            {
                return Err(usage!(
                    "{}: a table's name has only letters, digits, `_`, `-` and spaces. Rename the file.",
                    file.display()
                ));
            }
        }
        Ok(own)
    }

    /// Changes with any name or query, but not with the folder's place.
    pub fn fingerprint(&self) -> String {
        let listed = |queries: &BTreeMap<String, Query>| {
            queries.iter().map(|(name, query)| format!("{name}\0{}\0", query.sql)).collect::<String>()
        };
        crate::text::digest(format!("{}\0{}", listed(&self.tables), listed(&self.checks))).to_string()
    }
}

fn queries(folder: &Path, endings: &[&str]) -> Result<BTreeMap<String, Query>> {
    let unreadable =
        |path: &Path, error| usage!("cannot read {}: {error}. Check the pipeline's `sql` folder.", path.display());
    let mut queries = BTreeMap::new();
    for entry in std::fs::read_dir(folder).map_err(|error| unreadable(folder, error))? {
        let file = entry.map_err(|error| unreadable(folder, error))?.path();
        let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        if let Some(name) =
            endings.iter().find_map(|ending| name.strip_suffix(ending)).filter(|name| !name.starts_with('.'))
        {
            let sql =
                crate::text::decode(&std::fs::read(&file).map_err(|error| unreadable(&file, error))?).into_owned();
            if let Some(other) = queries.insert(name.to_owned(), Query { file: file.clone(), sql }) {
                return Err(usage!(
                    "{} and {} differ only in case or ending. Rename one.",
                    other.file.display(),
                    file.display()
                ));
            }
        }
    }
    Ok(queries)
}
