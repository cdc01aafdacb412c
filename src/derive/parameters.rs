//! Expands the models. As in dbt, each is a Jinja template, so that one line can speak for every metric.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, Value};
use serde::Serialize;
use serde_json::json;

use super::models::{Model, template};
use crate::criteria::Slo;
use crate::pipeline::{Frontier, Pipeline};
use crate::schema::base::Base;
use crate::schema::{self, Col, DECLARED, Type};
use crate::text::sql_literal;

/// A change of at least this many percent matters.
pub const THRESHOLD_PCT: f64 = 2.0;

static TEMPLATES: LazyLock<Environment> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_loader(|name: &str| Ok(template(name).map(str::to_owned)));
    environment.add_filter("each", each);
    environment.add_filter("but", |all: Vec<String>, others: Vec<String>| {
        all.into_iter().filter(|name| !others.contains(name)).collect::<Vec<_>>()
    });
    environment.add_filter("literal", |value: Value| match value.as_str() {
        Some(text) => sql_literal(text),
        None if value.is_none() => "null".to_owned(),
        None => value.to_string(),
    });
    let mut lists = schema::groups();
    let names = |cols: &[Col]| cols.iter().map(|col| col.name().to_owned()).collect::<Vec<_>>();
    let stated: Vec<Col> = Base::Runs.cols().into_iter().filter(|col| col.is_dimension()).collect();
    let spellings = [Col::Date, Col::ModelRaw, Col::HardwareRaw, Col::AttentionDp];
    let floats = DECLARED["points"].columns.iter().filter(|column| column.kind == Type::Float);
    lists.insert(
        "raw_run_columns".into(),
        Base::Runs.columns_with_month().into_iter().map(|column| column.name).chain(names(&Col::DECIDED)).collect(),
    );
    lists.insert(
        "stated_dimensions".into(),
        names(&stated.into_iter().filter(|col| !spellings.contains(col)).collect::<Vec<_>>()),
    );
    let is_compared = |name: &&String| !["month", "model_raw", "hardware_raw"].contains(&name.as_str());
    lists.insert("compared_dimensions".into(), lists["dimensions"].iter().filter(is_compared).cloned().collect());
    lists.insert("point_floats".into(), floats.map(|column| column.name.clone()).collect());
    for (name, list) in lists {
        environment.add_global(name, Value::from(Serde(list)));
    }
    environment
});

/// `["a", "b"] | each("min($)")` is `min(a), min(b)`.
fn each(names: Vec<Value>, pattern: Option<&str>, separator: Option<&str>) -> String {
    let filled = names.iter().map(|name| pattern.unwrap_or("$").replace('$', &name.to_string()));
    filled.collect::<Vec<_>>().join(separator.unwrap_or(", "))
}

/// The values that templates can name. Text reaches SQL only through the `literal` filter, but for a retraction's checked predicate.
#[derive(Clone, Debug)]
pub struct Parameters(BTreeMap<&'static str, serde_json::Value>);

impl Default for Parameters {
    fn default() -> Self {
        Self(BTreeMap::new())
            .with("frontier", Frontier::default())
            .with("threshold", THRESHOLD_PCT)
            .with("sources", [(); 0])
            .with("prices_as_of", ())
            .with("tokens", "total")
            .with("is_question", false)
            .judging_as(&Pipeline::default())
            .with("allow_failures", false)
            .with("one_candidate_each", false)
    }
}

impl Parameters {
    pub fn of(pipeline: &Pipeline) -> Self {
        let sources = pipeline.sources.iter();
        let sources = sources.map(|source| json!({ "name": source.name, "max_failed_pct": source.max_failed_pct, "baseline": source.baseline, "trust_names": source.trust_names }));
        Self::default()
            .with("frontier", &pipeline.frontier)
            .with("prices_as_of", pipeline.prices_as_of)
            .with("sources", sources.collect::<Vec<_>>())
            .judging_as(pipeline)
    }

    fn judging_as(self, pipeline: &Pipeline) -> Self {
        self.with("caveats", pipeline.caveats.raised())
            .with("limits", pipeline.caveats.limits())
            .with("retractions", &pipeline.retractions)
            .with("floors", pipeline.accuracy.floors())
            .with("slos", if pipeline.slos.is_empty() { Slo::built_in() } else { pipeline.slos.clone() })
    }

    pub fn with(mut self, name: &'static str, value: impl Serialize) -> Self {
        self.0.insert(name, json!(value));
        self
    }

    pub(super) fn has_retractions(&self) -> bool {
        self.0["retractions"] != json!([])
    }

    pub(super) fn render(&self, model: &Model) -> Result<String> {
        self.expand(model.path)
    }

    /// The SQL of a file of `sql/`.
    pub fn expand(&self, path: &str) -> Result<String> {
        let sql = TEMPLATES.get_template(path).and_then(|template| template.render(Serde(&self.0)));
        sql.with_context(|| format!("cannot expand {path}"))
    }
}
