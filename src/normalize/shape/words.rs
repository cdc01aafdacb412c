//! What the cells of a table are, by `data/shapes.toml` and by the vocabulary.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::normalize::bind::Meaning;
use crate::normalize::values;
use crate::text::words;

pub static WORDS: LazyLock<Words> =
    LazyLock::new(|| toml::from_str(include_str!("../../../data/shapes.toml")).expect("shapes.toml is valid"));

/// What a name means in the source at hand.
pub type Knows<'a> = &'a dyn Fn(&str) -> Meaning;

#[derive(Deserialize)]
pub struct List(pub Vec<String>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Words {
    pub metric: List,
    pub value: List,
    pub unit: List,
    pub statistic: List,
    pub remark: List,
    statistics: List,
    plain_units: List,
    other_units: List,
    pub footers: List,
    pub later_footers: List,
    pub clocks: List,
    pub phases: List,
    pub warm_ups: List,
    pub header_keys: List,
    pub body_keys: List,
    pub loads: BTreeMap<String, List>,
}

impl List {
    /// It is asked about every row of a large table, so it allocates nothing.
    pub fn has(&self, text: &str) -> bool {
        let text = text.trim_matches(|c: char| !c.is_alphanumeric());
        let folded =
            text.bytes().map(|byte| if byte.is_ascii_punctuation() { b' ' } else { byte.to_ascii_lowercase() });
        self.0.iter().any(|word| word.len() == text.len() && folded.clone().eq(word.bytes()))
    }
}

impl Words {
    /// The statistic as a field's name spells it, if `text` is one. `is_expected` admits `99` and `0.99`.
    pub fn statistic(&self, text: &str, is_expected: bool) -> Option<String> {
        if self.statistics.has(text) {
            return Some(text.to_owned());
        }
        let lower = text.to_lowercase().replace("percentile", "");
        let digits = lower.trim().trim_start_matches(['p', 'q']).trim_end_matches(['%', 't', 'h']).trim();
        let (number, is_bare) = (digits.parse::<f64>().ok()?, digits.len() == text.len());
        let percent = if is_bare && number < 1.0 { (number * 1e6).round() / 1e4 } else { number };
        ((is_expected || !is_bare) && (0.0..=100.0).contains(&percent)).then(|| format!("p{percent}"))
    }

    pub fn is_unit(&self, text: &str) -> bool {
        let unit = text.trim_matches(['(', ')', '[', ']']).to_lowercase();
        values::time_unit(&unit).is_some()
            || self.plain_units.has(&unit)
            || self.other_units.has(&unit)
            || unit.contains("/s") && unit.len() < 16
    }

    /// A metric's name with its unit. One that does not fit the name leaves it unknown, rather than wrongly scaled.
    pub fn with_unit(&self, metric: &str, unit: &str, knows: Knows) -> String {
        let (both, alone) = (format!("{metric} ({unit})"), knows(metric));
        let adds_nothing = self.plain_units.has(unit) && !unit.contains('%')
            || alone.col().is_some_and(|col| col.is_dimension() || words(col.field().unit) == words(unit))
                && knows(&both).col().is_none()
                && !unit.ends_with("ms");
        if adds_nothing { metric.to_owned() } else { both }
    }
}
