//! How one source is read: its settings, checked once.

use std::sync::Arc;

use anyhow::Result;
use globset::GlobSet;

use super::bind::{Mappings, Meaning, VOCABULARY};
use super::template::Template;
use super::values::{self, Cells, Problem, Style};
use crate::config::Scalar;
use crate::error::{suggestion, usage};
use crate::pipeline::{Group, Source};
use crate::schema::{Col, Type};
use crate::text::digest;

/// The limits without `max_artifact_size`: on what is held in memory, and on a log of requests, which is not.
const MAX_SIZE: u64 = 2 << 30;
const MAX_LOG_SIZE: u64 = 256 << 30;

/// What the user can state: a column, or a label by its name.
#[derive(Clone, Debug)]
pub enum Dimension {
    Column(Col),
    Label(String),
}

type Set = Vec<(Dimension, String)>;

pub struct Rules {
    pub source: String,
    /// Changes with anything that changes what is read from the same bytes.
    pub fingerprint: String,
    set: Set,
    groups: Vec<(GlobSet, Set)>,
    pub(super) template: Option<Template>,
    pub(super) fields: Arc<Mappings>,
    pub(super) latency_scale: Option<f64>,
    pub(super) style: Style,
    pub(super) max_size: u64,
    pub(super) max_log_size: u64,
    /// What `--memory-limit` lets a file take that is held whole.
    pub(super) max_held: u64,
    pub(super) trusts_names: bool,
    pub(super) reads_markdown: bool,
}

impl Rules {
    pub fn new(source: &Source, max_size: Option<u64>) -> Result<Self> {
        Self::check(source, max_size).map_err(|problem| usage!("source `{}`: {problem}", source.name))
    }

    pub fn holding_at_most(self, max_held: u64) -> Self {
        Self { max_held, ..self }
    }

    fn check(source: &Source, max_size: Option<u64>) -> Result<Self, String> {
        let style = Style {
            decimal: source.decimal,
            date_order: source.date_order,
            zone: source.time_zone,
            ..Style::default()
        };
        let group = |group: &Group| {
            let include = crate::config::globs(&group.include)
                .map_err(|error| format!("group: {error}. Write a glob such as h100/*."))?;
            Ok((include, checked(&group.set, style)?))
        };
        let unit = |unit: &String| {
            values::time_unit(unit)
                .ok_or_else(|| format!("latency_unit is \"{unit}\". Use \"s\", \"ms\", \"us\" or \"ns\"."))
        };
        let settings = (
            &source.set,
            &source.groups,
            &source.path,
            &source.fields,
            &source.latency_unit,
            style,
            max_size,
            source.trust_names,
            source.markdown,
        );
        Ok(Self {
            source: source.name.clone(),
            fingerprint: digest(format!("{} {settings:?}", crate::READERS)).to_string(),
            set: checked(&source.set, style)?,
            groups: source.groups.iter().map(group).collect::<Result<_, String>>()?,
            template: source
                .path
                .as_deref()
                .map(Template::new)
                .transpose()
                .map_err(|problem| format!("path: {problem}"))?,
            fields: Mappings::new(&source.fields)?.into(),
            latency_scale: source.latency_unit.as_ref().map(unit).transpose()?,
            style,
            max_size: max_size.unwrap_or(MAX_SIZE),
            max_held: u64::MAX,
            max_log_size: max_size.unwrap_or(MAX_LOG_SIZE),
            reads_markdown: source.markdown,
            trusts_names: source.trust_names != Some(false),
        })
    }

    /// What `set` states for the artifact at `path`. The later wins, so a group does over its source.
    pub(super) fn set(&self, path: &str) -> impl Iterator<Item = &(Dimension, String)> {
        let groups = self.groups.iter().filter(move |(include, _)| include.is_match(path));
        self.set.iter().chain(groups.flat_map(|(_, set)| set))
    }

    /// A document's conventions, with the source's settings over them.
    pub(super) fn style(&self, own: Style) -> Style {
        Style {
            decimal: self.style.decimal.or(own.decimal),
            date_order: self.style.date_order.or(own.date_order),
            zone: self.style.zone,
            ..own
        }
    }
}

impl Dimension {
    pub fn named(name: &str) -> Result<Self, String> {
        if let Some(label) = name.strip_prefix("labels.") {
            return match VOCABULARY.meaning(label) {
                Meaning::Private => Err(format!("`{name}` sounds like a credential, and those are never stored.")),
                _ => Ok(Self::Label(label.to_owned())),
            };
        }
        match VOCABULARY.target(name).map(|target| target.col) {
            Some(Col::Scenario | Col::Dataset) => Ok(Self::Column(Col::Workload)),
            Some(col) if col.is_dimension() => Ok(Self::Column(col)),
            _ => {
                let known = VOCABULARY.column_names().filter(|name| Col::named(name).is_some_and(Col::is_dimension));
                let hint = suggestion(name, known.chain(["workload"]));
                Err(format!("`{name}` is no dimension. {hint} For a setting of your own, write labels.{name}."))
            }
        }
    }
}

fn checked(table: &toml::Table, style: Style) -> Result<Set, String> {
    let mut set = Vec::new();
    for (name, value) in flattened(table) {
        let Scalar(text) = Scalar::of(value.clone()).ok_or_else(|| format!("set: `{name}` needs a single value."))?;
        let dimension = Dimension::named(&name).map_err(|problem| format!("set: {problem}"))?;
        if let Dimension::Column(col) = dimension {
            stated(col, &text, style).map_err(|why| format!("set: {name} is \"{text}\", which {why}."))?;
        }
        set.push((dimension, text));
    }
    // `8 x H100` states a count too, and one stated by itself wins.
    set.sort_by_key(|(dimension, _)| matches!(dimension, Dimension::Column(col) if col.kind() != Type::Text || *col == Col::FrameworkVersion));
    Ok(set)
}

/// The cells that the user states with `text`.
pub(super) fn stated(col: Col, text: &str, style: Style) -> Result<Cells, &'static str> {
    match values::cells(col, text, style) {
        Ok(cells) if cells.is_empty() && !matches!(col, Col::Concurrency | Col::RequestRate | Col::Ep) => {
            Err("states nothing")
        }
        Ok(cells) => Ok(cells),
        Err(Problem::Bad(why) | Problem::Ambiguous(why)) => Err(why),
        Err(Problem::Zero | Problem::NoUnit) => Ok(Cells::new()),
    }
}

/// `labels = { a = 1 }` as `labels.a`.
fn flattened(set: &toml::Table) -> Vec<(String, &toml::Value)> {
    let mut pairs = Vec::new();
    for (name, value) in set {
        match value.as_table() {
            Some(table) => pairs.extend(table.iter().map(|(key, value)| (format!("{name}.{key}"), value))),
            None => pairs.push((name.clone(), value)),
        }
    }
    pairs
}
