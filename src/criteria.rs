//! What a pipeline says about judging results: the caveats' limits, retractions, floors of accuracy and service levels.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use crate::error::suggestion;
use crate::schema::{self, DECLARED};

static BUILT_IN: LazyLock<BuiltIn> =
    LazyLock::new(|| toml::from_str(include_str!("../data/caveats.toml")).expect("caveats.toml is valid"));

#[derive(Deserialize)]
struct BuiltIn {
    limits: BTreeMap<String, f64>,
    caveat: Vec<Caveat>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Caveat {
    code: String,
    #[serde(default)]
    blocks: bool,
    message: String,
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Caveats {
    allow: BTreeSet<Code>,
    limits: BTreeMap<LimitName, Limit>,
}

impl Caveats {
    pub fn limits(&self) -> BTreeMap<String, f64> {
        let own = self.limits.iter().map(|(LimitName(name), Limit(limit))| (name.clone(), *limit));
        BUILT_IN.limits.clone().into_iter().chain(own).collect()
    }

    /// One that is allowed blocks no more. If it never did, it is not raised.
    pub fn raised(&self) -> Vec<Caveat> {
        let limits = self.limits();
        let raise = |Caveat { code, blocks, message }| {
            let is_allowed = self.allow.iter().any(|Code(allowed)| *allowed == code);
            let fill =
                |text: String, (name, limit): (_, &f64)| text.replace(&format!("{{{name}}}"), &limit.to_string());
            let message = limits.iter().fold(message, fill);
            (blocks || !is_allowed).then_some(Caveat { code, blocks: blocks && !is_allowed, message })
        };
        BUILT_IN.caveat.iter().cloned().filter_map(raise).collect()
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct Code(String);

impl TryFrom<String> for Code {
    type Error = String;

    fn try_from(code: String) -> Result<Self, String> {
        one_of(code, "caveat", BUILT_IN.caveat.iter().map(|caveat| &caveat.code)).map(Self)
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct LimitName(String);

impl TryFrom<String> for LimitName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        one_of(name, "limit", BUILT_IN.limits.keys()).map(Self)
    }
}

fn one_of<'a>(name: String, kind: &str, known: impl Iterator<Item = &'a String> + Clone) -> Result<String, String> {
    match known.clone().any(|known| *known == name) {
        true => Ok(name),
        false => Err(format!("there is no {kind} `{name}`. {}", suggestion(&name, known.map(String::as_str)))),
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Limit(f64);

impl TryFrom<f64> for Limit {
    type Error = &'static str;

    fn try_from(number: f64) -> Result<Self, Self::Error> {
        (0.0..1e15).contains(&number).then_some(Self(number)).ok_or("a limit is a number from 0 up.")
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Retraction {
    #[serde(rename = "where", deserialize_with = "on_points")]
    predicate: String,
    #[serde(deserialize_with = "not_blank")]
    reason: String,
}

fn not_blank<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let text = Some(String::deserialize(deserializer)?).filter(|text| !text.trim().is_empty());
    text.ok_or_else(|| D::Error::custom("the reason is blank. Say why the points are retracted."))
}

/// Checked here, where an error can name its line.
fn on_points<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let text = String::deserialize(deserializer)?;
    let columns = DECLARED["points"].columns.iter().filter(|column| !["caveats", "blocked"].contains(&&*column.name));
    crate::engine::check_predicate(&text, schema::arrow_schema(columns))
        .map_err(|problem| D::Error::custom(format!("`{text}` is no SQL predicate on points: {problem}")))?;
    Ok(text)
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Accuracy {
    floors: BTreeMap<String, Share>,
}

impl Accuracy {
    /// By task, in lower case as the readers give it.
    pub fn floors(&self) -> BTreeMap<String, f64> {
        self.floors.iter().map(|(task, Share(floor))| (task.to_lowercase(), *floor)).collect()
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
struct Share(f64);

impl TryFrom<f64> for Share {
    type Error = &'static str;

    fn try_from(number: f64) -> Result<Self, Self::Error> {
        (0.0..=1.0).contains(&number).then_some(Self(number)).ok_or("a floor is a share from 0 to 1. Write 90% as 0.9.")
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Slo {
    name: String,
    ttft_ms: Option<Limit>,
    tpot_ms: Option<Limit>,
    e2e_ms: Option<Limit>,
}

impl Slo {
    /// MLPerf's two for Llama 2 70B.
    pub fn built_in() -> Vec<Self> {
        let level = |name: &str, ttft, tpot| Self {
            name: name.to_owned(),
            ttft_ms: Some(Limit(ttft)),
            tpot_ms: Some(Limit(tpot)),
            e2e_ms: None,
        };
        vec![level("interactive", 450.0, 40.0), level("conversational", 2000.0, 200.0)]
    }

    pub fn check(all: &[Self]) -> Result<(), String> {
        let mut names = BTreeSet::new();
        for Self { name, ttft_ms, tpot_ms, e2e_ms } in all {
            if !names.insert(name) {
                return Err(format!("two [[slo]] are named `{name}`. Give each its own `name`."));
            }
            if ttft_ms.or(*tpot_ms).or(*e2e_ms).is_none() {
                return Err(format!("slo `{name}` has no limit. Give it ttft_ms, tpot_ms or e2e_ms."));
            }
        }
        Ok(())
    }
}
