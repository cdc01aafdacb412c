//! Bind: says once for each name, and once for each header, what becomes of the values below it.

mod mappings;
mod plan;
pub mod requests;
mod vocabulary;

pub use mappings::{Mapping, Mappings};
pub use plan::{Dialect, EXTRA, Field, HOME_MADE, LABEL, Plain, Plan, SKIP, Scope, Scopes, Slot, Unknown, is_latency};
pub use vocabulary::VOCABULARY;

use crate::schema::{Col, Latency};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    Column(Target),
    /// A latency without a statistic: one request's, or a mean or median that does not say which.
    BareLatency {
        latency: Latency,
        scale: Option<f64>,
    },
    /// `input_tokens` or `output_tokens`: the run's total, or each request's length.
    BareTokens(Col),
    UnclearThroughput,
    Label,
    Extra,
    /// A label if it holds text or a flag, else extra.
    Other,
    Private,
    /// The format reads it in its own way.
    Skip,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target {
    pub col: Col,
    /// Turns the field's unit into the column's. `None` for a time whose name has no unit.
    pub scale: Option<f64>,
    /// Of two fields for one column, the lower rank wins.
    pub rank: usize,
    /// The field holds a median or mean over rounds.
    pub over_rounds: bool,
}

impl Target {
    pub fn plain(col: Col) -> Self {
        Self { col, scale: Some(1.0), rank: 0, over_rounds: false }
    }
}

impl Meaning {
    /// The column that it speaks of, even if too vaguely to fill it.
    pub fn col(self) -> Option<Col> {
        match self {
            Self::Column(Target { col, .. }) | Self::BareTokens(col) => Some(col),
            Self::BareLatency { latency, .. } => Some(latency.mean()),
            Self::UnclearThroughput => Some(Col::OutputTps),
            _ => None,
        }
    }

    pub fn is_figure(self) -> bool {
        self.col().is_some_and(Col::is_figure)
    }

    pub fn is_result(self) -> bool {
        self.col().is_some_and(Col::is_result)
    }

    pub fn is_about_tokens(self) -> bool {
        self.col().is_some_and(Col::is_about_tokens)
    }

    pub fn is_setting(self) -> bool {
        self == Self::Label || self.col().is_some_and(Col::is_dimension)
    }

    pub fn is_bare_latency(self) -> bool {
        matches!(self, Self::BareLatency { .. })
    }
}
