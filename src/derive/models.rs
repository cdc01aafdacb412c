//! The built-in models: the files of `sql/`, with what their headers declare.

use std::fmt;
use std::sync::LazyLock;

use include_dir::{Dir, File, include_dir};
use serde::Deserialize;
use serde::de::IntoDeserializer;
use serde::de::value::Error;

use crate::schema::DECLARED;
use crate::text::digest;

static SQL: Dir = include_dir!("$CARGO_MANIFEST_DIR/sql");
const CHECKS: &str = "quality/checks/";
/// The page's queries are no models, and read the published tables.
const REPORT: &str = "report/";

pub static MODELS: LazyLock<Vec<Model>> = LazyLock::new(|| {
    let is_model = |file: &&File| file.path().extension().is_some_and(|kind| kind == "sql");
    let mut models: Vec<Model> = files(&SQL).into_iter().filter(is_model).filter_map(Model::of).collect();
    models.sort_by_key(|model| model.name);
    models
});

/// Which rows a model sees at once. It can read what the scopes before its own have stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// Each row by itself, as it is read.
    Row,
    /// Some months, or those runs of a large one that could be copies or rounds of each other.
    Month,
    /// Some deployments over some months, and over the month on either side of each.
    Neighbours,
    /// Some series over some months, with their points that were current before.
    History,
    /// The last checkpoint, and the points that it names.
    Current,
    /// All that was read and audited, but no point.
    Artifact,
    /// The current points of some deployments, and their last months.
    Deployment,
    /// The whole history of some models and workloads.
    Workload,
    Lake,
    /// What a command asks of a published version.
    Question,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kept {
    /// In memory, while its scope is derived. A published table is written too.
    Memory,
    /// In the lake, for later scopes and runs.
    State,
    /// Nowhere: its query becomes a part of those that read it.
    View,
}

#[derive(Debug)]
pub struct Model {
    pub name: &'static str,
    pub path: &'static str,
    pub scopes: Vec<Scope>,
    /// It has no rows unless one of these has, and is then not even planned.
    pub needs: Vec<&'static str>,
    pub kept: Kept,
    /// The name by which the other models of its scope read it.
    pub replaces: Option<&'static str>,
    /// No model of its scope reads it, so it is written as it comes, while the others run.
    pub is_alongside: bool,
}

impl Model {
    fn of(file: &'static File) -> Option<Self> {
        let path = file.path().to_str().filter(|path| !path.starts_with(REPORT))?;
        let header = file.contents_utf8()?.lines().map_while(|line| line.strip_prefix("-- "));
        let declared = |key: &'static str| {
            header.clone().filter_map(move |line| line.strip_prefix(key)).flat_map(|list| list.split(", "))
        };
        Some(Self {
            name: file.path().file_stem()?.to_str()?,
            path,
            scopes: declared("scope: ").map(|word| parse(word, path)).collect(),
            needs: declared("needs: ").collect(),
            kept: declared("kept: ").next().map_or(Kept::Memory, |word| parse(word, path)),
            replaces: declared("replaces: ").next(),
            is_alongside: declared("runs: ").any(|word| word == "alongside"),
        })
    }

    /// The model that `name` stands for in `scope`.
    pub fn find(name: &str, scope: Scope) -> Option<&'static Self> {
        scope.models().find(|model| model.name == name || model.replaces == Some(name))
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        MODELS.iter().find(|model| model.name == name)
    }

    pub fn is_check(&self) -> bool {
        self.path.starts_with(CHECKS)
    }

    pub fn is_stored(&self) -> bool {
        self.kept == Kept::State || DECLARED.contains_key(self.name)
    }
}

impl Scope {
    pub fn models(self) -> impl Iterator<Item = &'static Model> {
        MODELS.iter().filter(move |model| model.scopes.contains(&self))
    }

    pub fn checks(self) -> impl Iterator<Item = &'static Model> {
        self.models().filter(|model| model.is_check())
    }

    /// Those that are written. The published ones come first, since they take longest to encode.
    pub fn stored(self) -> Vec<&'static Model> {
        let mut stored = Vec::from_iter(self.models().filter(|model| model.is_stored()));
        stored.sort_by_key(|model| (!DECLARED.contains_key(model.name), !model.is_alongside));
        stored
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// The text of a file of `sql/`.
pub fn template(path: &str) -> Option<&'static str> {
    SQL.get_file(path)?.contents_utf8()
}

/// Changes with the built-in SQL.
pub fn fingerprint() -> String {
    let models = MODELS.iter().filter_map(|model| template(model.path));
    digest(models.chain(SQL.files().filter_map(File::contents_utf8)).collect::<String>()).to_string()
}

fn parse<'a, T: Deserialize<'a>>(word: &'a str, path: &str) -> T {
    T::deserialize(word.into_deserializer()).unwrap_or_else(|error: Error| panic!("sql/{path}: {error}"))
}

fn files(folder: &'static Dir) -> Vec<&'static File<'static>> {
    folder.files().chain(folder.dirs().flat_map(files)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::regex;

    #[test]
    fn every_model_says_what_a_row_is_and_its_scope() {
        for Model { name, path, scopes, .. } in MODELS.iter() {
            let text = template(path).unwrap();
            assert!(text.starts_with("-- One row") || path.starts_with(CHECKS), "{path} does not say what a row is");
            assert!(!scopes.is_empty(), "{path} declares no scope");
            assert_eq!(Model::named(name).unwrap().path, *path, "two models have one name");
        }
    }

    #[test]
    fn every_join_and_window_says_why_it_is_linear() {
        let (comment, grows) = (regex("--.*"), regex(r"\bjoin\s|\bover\s"));
        for file in files(&SQL) {
            let (path, text) = (file.path().display(), file.contents_utf8().unwrap());
            let sql = regex("'[^']*'").replace_all(&comment.replace_all(text, ""), "").into_owned();
            assert!(!grows.is_match(&sql) || text.contains("\n-- linear: "), "{path} does not say why it is linear");
        }
    }

    #[test]
    fn the_marts_are_the_published_tables() {
        let marts = MODELS.iter().filter(|model| model.path.starts_with("marts/"));
        assert!(marts.map(|model| model.name).eq(DECLARED.keys()));
    }
}
