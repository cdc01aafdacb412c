//! What `set` and an artifact's path state about its records.

use std::sync::Arc;

use chrono::{DateTime, TimeDelta};

use super::{Json, Record};
use crate::normalize::findings::{Findings, Severity};
use crate::normalize::path::{Path, Segments};
use crate::normalize::rules::{self, Dimension, Rules};
use crate::normalize::values::Cell;
use crate::schema::Col;
use crate::schema::account::{Account, Basis};

pub struct Outside {
    pub path: Path,
    /// What the user stated, which wins over the artifact. The last for a column wins.
    stated: Vec<(Basis, Col, Cell)>,
    labels: Vec<(String, String)>,
    taken: Vec<bool>,
    pub matches_template: bool,
}

/// A record's own cells, where they were covered.
pub type Covered = Vec<(Col, Option<Cell>)>;

/// Some statements, and the accounts that they make.
pub type Said = (Vec<(Basis, Col, Cell)>, Arc<Vec<Account>>);

impl Outside {
    pub fn new(rules: &Rules, artifact: &str, segments: &mut Segments, findings: &mut Findings) -> Self {
        let artifact = &*crate::text::composed(artifact);
        let captured = rules.template.as_ref().map(|template| template.apply(artifact));
        let matches_template = !matches!(captured, Some(None));
        let captured = captured.flatten();
        let path =
            Path::new(captured.as_ref().map_or(artifact, |captured| &captured.rest), rules.trusts_names, segments);
        let (mut stated, mut labels) = (Vec::new(), Vec::new());
        let captured = captured.into_iter().flat_map(|captured| captured.values);
        let set = rules.set(artifact).map(|(dimension, text)| (Basis::Set, dimension, text.as_str()));
        for (basis, dimension, text) in captured.map(|(dimension, text)| (Basis::Path, dimension, text)).chain(set) {
            match dimension {
                Dimension::Label(name) => labels.push((name.clone(), crate::secrets::scrub(text))),
                Dimension::Column(col) => match rules::stated(*col, text, rules.style) {
                    Ok(cells) => stated.extend(cells.into_iter().map(|(col, cell)| (basis, col, cell))),
                    Err(why) => findings.add(Severity::Warning, "bad_value", col.name(), "path", || {
                        format!("the path template takes \"{text}\" for {}, which {why}; left out", col.name())
                    }),
                },
            }
        }
        Self { taken: vec![false; path.hints.len()], path, stated, labels, matches_template }
    }

    /// Which of the path's hints some record took.
    pub fn taken(&mut self) -> &mut [bool] {
        &mut self.taken
    }

    /// How many dimensions it gives.
    pub fn count(&self) -> u64 {
        (self.stated.len() + self.path.hints.len()) as u64
    }

    /// Whether the user gives this dimension, in `set` or a path template.
    pub fn is_stated(&self, col: Col) -> bool {
        self.stated.iter().any(|(_, stated, _)| *stated == col)
    }

    /// Whether a record's value in `col` can be replaced by the user's, or changes what is left of the path.
    pub fn speaks_of(&self, col: Col) -> bool {
        self.is_stated(col) || self.path.says(col)
    }

    /// The words of the path, if they are all that it adds to a dated record.
    pub fn mere_words(&self) -> Option<String> {
        let gives_none = self.path.hints.iter().all(|(_, col, _)| *col == Col::Date);
        (gives_none && self.stated.is_empty() && self.labels.is_empty()).then(|| self.path.without_noise())
    }

    /// Lays it over a record, whose month, labels and setup depend on it. The dimensions that other files can
    /// state are decided later, so the record's own are returned, to be put back.
    pub fn cover(&mut self, record: &mut Record, names_its_workload: bool) -> Covered {
        let mut covered = Covered::new();
        let mut set = |record: &mut Record, col: Col, cell: &Cell| {
            covered.extend(col.is_described().then(|| (col, record.cell(col))));
            record.set_cell(col, Some(cell));
        };
        for ((_, col, cell), taken) in self.path.hints.iter().zip(&mut self.taken) {
            if !(record.has(*col) || names_its_workload && matches!(col, Col::Isl | Col::Osl)) {
                set(record, *col, cell);
                *taken = true;
            }
        }
        self.stated.iter().for_each(|(_, col, cell)| set(record, *col, cell));
        for (name, text) in &self.labels {
            let number = text.parse().ok().filter(|number: &f64| number.is_finite());
            record
                .labels
                .push((name.as_str().into(), number.map_or_else(|| Json::Text(text.as_str().into()), Json::number)));
        }
        covered
    }

    /// Most artifacts have those of the `last`.
    pub fn accounts(&self, last: &mut Said) -> Arc<Vec<Account>> {
        let hints = self.path.hints.iter().zip(&self.taken);
        let hints = hints.filter(|((_, col, _), taken)| {
            col.is_described() || **taken && *col != Col::Round && !self.is_stated(*col)
        });
        let said = self.stated.iter().rev().chain(hints.map(|(hint, _)| hint));
        if said.clone().eq(&last.0) {
            return last.1.clone();
        }
        let mut accounts: Vec<Account> = Vec::new();
        for (basis, col, cell) in said.clone() {
            let is_replaced = !col.is_described() && accounts.iter().any(|account| account.get(*col).is_some());
            if accounts.last().is_none_or(|last| last.basis != *basis) {
                accounts.push(Account::new(*basis));
            }
            let value = match (col, cell) {
                (Col::Date, Cell::Number(days)) => {
                    (DateTime::UNIX_EPOCH + TimeDelta::days(*days as i64)).date_naive().to_string()
                }
                _ => cell.to_string(),
            };
            accounts
                .last_mut()
                .filter(|_| !is_replaced)
                .into_iter()
                .for_each(|account| account.state(*col, &value, ""));
        }
        *last = (said.cloned().collect(), accounts.into());
        last.1.clone()
    }
}
