//! The pipeline: where results come from, how to read them and where the lake goes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use chrono::NaiveDate;
use chrono_tz::{TZ_VARIANTS, Tz};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use crate::catalog::Catalog;
use crate::config::{self, Scalar};
use crate::criteria::{Accuracy, Caveats, Limit, Retraction, Slo};
use crate::error::usage;
use crate::store::{Location, Options};

/// The file that a bare command looks for in the current folder.
pub const DEFAULT_FILE: &str = "inferlake.toml";
const LAKE_VARIABLE: &str = "INFERLAKE_LAKE";
/// Keys whose variables are needed only when the place that they name is opened.
const PLACES: [&str; 5] = ["lake", "catalog", "store", "warehouse", "report"];
/// Keys whose variables are needed only to read and derive. Their users call [`Pipeline::complete`].
const READING: [&str; 4] = ["source", "sql", "prices_as_of", "max_artifact_size"];

/// The settings of a job, from a pipeline file or built in code.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Pipeline {
    /// Where relative paths start.
    #[serde(skip)]
    base: PathBuf,
    /// Why one of the keys for reading was left out.
    #[serde(skip)]
    unset: Option<String>,
    lake: Option<String>,
    catalog: Option<String>,
    sql: Option<PathBuf>,
    #[serde(deserialize_with = "config::optional_date")]
    pub(crate) prices_as_of: Option<NaiveDate>,
    #[serde(deserialize_with = "config::size")]
    pub(crate) max_artifact_size: Option<u64>,
    #[serde(rename = "source")]
    pub(crate) sources: Vec<Source>,
    store: BTreeMap<String, BTreeMap<String, Scalar>>,
    pub(crate) frontier: Frontier,
    pub(crate) caveats: Caveats,
    #[serde(rename = "retract")]
    pub(crate) retractions: Vec<Retraction>,
    pub(crate) accuracy: Accuracy,
    #[serde(rename = "slo")]
    pub(crate) slos: Vec<Slo>,
    pub(crate) warehouse: Option<Warehouse>,
    pub(crate) report: Option<Report>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    #[serde(default)]
    pub name: String,
    pub url: String,
    #[serde(default)]
    pub include: Vec<String>,
    #[serde(default)]
    pub exclude: Vec<String>,
    pub path: Option<String>,
    #[serde(default)]
    pub set: toml::Table,
    #[serde(default)]
    pub fields: toml::Table,
    pub latency_unit: Option<String>,
    pub date_order: Option<DateOrder>,
    #[serde(default, deserialize_with = "time_zone")]
    pub time_zone: Option<Tz>,
    pub decimal: Option<Decimal>,
    #[serde(default)]
    pub max_failed_pct: f64,
    pub baseline: Option<String>,
    #[serde(default)]
    pub keep_missing: bool,
    pub trust_names: Option<bool>,
    #[serde(default)]
    pub markdown: bool,
    #[serde(default, rename = "group")]
    pub groups: Vec<Group>,
}

/// Dimensions for some of a source's files.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Group {
    pub include: Vec<String>,
    #[serde(default)]
    pub set: toml::Table,
}

impl Source {
    /// States a dimension, over what `set` says.
    pub fn state(&mut self, name: &str, value: &str) {
        self.set.insert(name.to_owned(), value.into());
        self.groups.iter_mut().for_each(|group| _ = group.set.remove(name));
    }
}

fn time_zone<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Tz>, D::Error> {
    let Scalar(name) = Scalar::deserialize(deserializer)?;
    name.parse::<Tz>().map(Some).map_err(|_| {
        let typed = name.to_lowercase();
        let is_near = |known: &&str| {
            let known = known.to_lowercase();
            strsim::damerau_levenshtein(&known, &typed) < 2 || known.rsplit('/').next() == Some(typed.as_str())
        };
        let near = TZ_VARIANTS.iter().map(|zone| zone.name()).find(is_near).filter(|_| !typed.contains(['+', '-']));
        let remedy = near.map_or_else(
            || "Use a name of the tz database, such as \"Europe/Berlin\" or \"UTC\".".to_owned(),
            |near| format!("Did you mean `{near}`?"),
        );
        D::Error::custom(format!("`{name}` is no time zone. {remedy}"))
    })
}

/// How to read `03/04/2026`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DateOrder {
    Dmy,
    Mdy,
    /// For a year of two digits that comes first.
    Ymd,
}

/// How to read `1,234` and `1.234`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Decimal {
    #[serde(rename = ".")]
    Point,
    #[serde(rename = ",")]
    Comma,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Frontier {
    pub max_age_days: Option<u32>,
    pub max_ttft_ms: Option<Limit>,
    pub targets: Vec<f64>,
    pub percentile: Percentile,
}

impl Default for Frontier {
    fn default() -> Self {
        let targets = vec![10.0, 20.0, 30.0, 40.0, 50.0, 75.0, 100.0, 150.0, 200.0, 300.0];
        Self { max_age_days: None, max_ttft_ms: None, targets, percentile: Percentile::P50 }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Percentile {
    #[serde(alias = "median")]
    P50,
    P75,
    P90,
    P95,
    P99,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Warehouse {
    pub url: String,
    pub schema: Option<String>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Report {
    /// A path or a URL, for [`Pipeline::locate`].
    pub output: String,
}

impl Pipeline {
    /// Reads a pipeline file. Relative paths in it start at its folder.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let (mut pipeline, unset) = config::read_partly::<Self>(path, &PLACES, &READING)?;
        pipeline.unset = unset;
        pipeline.base = std::path::absolute(path)?.parent().map(Path::to_owned).unwrap_or_default();
        for source in std::mem::take(&mut pipeline.sources) {
            let name =
                if source.name.is_empty() { pipeline.locate(&source.url)?.last_segment() } else { source.name.clone() };
            pipeline.sources.push(Source { name, ..source });
        }
        pipeline.check().map_err(|problem| usage!("{}: {problem}", path.display()))?;
        Ok(pipeline)
    }

    /// Adds a folder, a file or a bucket URL as a source, named after its last path segment.
    pub fn with_source(mut self, url: &str) -> Result<Self> {
        let location = Location::parse(url, Path::new("."))?;
        let taken = |name: &String| self.sources.iter().any(|source| source.name == *name);
        let numbered = (2..).map(|number| format!("{}-{number}", location.last_segment()));
        let name =
            std::iter::once(location.last_segment()).chain(numbered).find(|name| !taken(name)).unwrap_or_default();
        self.sources.push(Source { name, url: from_here(url)?, ..Source::default() });
        Ok(self)
    }

    /// Publishes to this folder or bucket URL.
    pub fn with_lake(mut self, url: &str) -> Result<Self> {
        self.lake = Some(from_here(url)?);
        Ok(self)
    }

    /// States a dimension, such as `num_gpus`, for every source added so far.
    pub fn with_dimension(mut self, name: &str, value: &str) -> Self {
        self.sources.iter_mut().for_each(|source| source.state(name, value));
        self
    }

    /// Fails if a variable is unset that it takes to read the sources or to derive the tables.
    pub(crate) fn complete(&self) -> Result<()> {
        self.unset.as_ref().map_or(Ok(()), |error| Err(usage!("{error}")))
    }

    pub(crate) fn lake(&self) -> Result<Location> {
        let from_variable = std::env::var(LAKE_VARIABLE).ok().filter(|url| !url.is_empty());
        let lake = match &self.lake {
            Some(url) => self.locate(url)?,
            None => self.locate(&from_here(from_variable.as_deref().unwrap_or("lake"))?)?,
        };
        if lake.is_web() {
            return Err(usage!("{lake} cannot hold a lake. Use a folder, or s3://, gs:// or az://."));
        }
        Ok(lake)
    }

    pub(crate) fn locate(&self, url: &str) -> Result<Location> {
        let text = |options: &BTreeMap<String, Scalar>| -> Options {
            options.iter().map(|(name, Scalar(value))| (name.clone(), value.clone())).collect()
        };
        let stores = self.store.iter().map(|(prefix, options)| (prefix.clone(), text(options))).collect();
        Ok(Location::parse(config::filled(url)?, &self.base)?.with_options(&stores))
    }

    pub(crate) fn catalog(&self) -> Result<Catalog> {
        match &self.catalog {
            Some(path) => Catalog::load(&self.base.join(config::filled(path)?)),
            None => Ok(Catalog::built_in()),
        }
    }

    /// The sources whose names give no dimensions.
    pub(crate) fn distrusted(&self) -> Vec<String> {
        let distrusted = self.sources.iter().filter(|source| source.trust_names == Some(false));
        distrusted.map(|source| source.name.clone()).collect()
    }

    pub(crate) fn sql_folder(&self) -> Option<PathBuf> {
        self.sql.as_ref().map(|folder| self.base.join(folder))
    }

    fn check(&self) -> Result<(), String> {
        let mut names = BTreeSet::new();
        for Source { name, max_failed_pct, .. } in &self.sources {
            if !names.insert(name) {
                return Err(format!("two sources are named `{name}`. Give each its own `name`."));
            }
            if !(0.0..=100.0).contains(max_failed_pct) {
                return Err(format!(
                    "source `{name}`: max_failed_pct is {max_failed_pct}. Use a percentage from 0 to 100."
                ));
            }
        }
        let targets = &self.frontier.targets;
        if targets.is_empty() || targets.iter().any(|target| !(target.is_finite() && *target > 0.0)) {
            return Err("frontier.targets must list speeds above 0, in tokens per second per user.".to_owned());
        }
        Slo::check(&self.slos)
    }
}

/// A path from the command line starts at the current folder, not at the pipeline file.
pub fn from_here(url: &str) -> Result<String> {
    Ok(Location::parse(url, Path::new("."))?.folder().map_or_else(|| url.to_owned(), |path| path.display().to_string()))
}
