//! The base tables: what the artifacts say, before any formula. They are kept in the lake so that a
//! partition can be derived again without a download, but they are no public interface.

use super::{Col, Column, Role, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Base {
    Runs,
    /// Not kept: they are published as they are read.
    Requests,
    Power,
    Predictions,
    /// Figures that an artifact derived itself, for the audit.
    Claims,
    Probes,
    Evaluations,
    Findings,
}

impl Base {
    pub const ALL: [Base; 8] = [
        Self::Runs,
        Self::Requests,
        Self::Power,
        Self::Predictions,
        Self::Claims,
        Self::Probes,
        Self::Evaluations,
        Self::Findings,
    ];

    pub fn kept() -> impl Iterator<Item = Base> {
        Self::ALL.into_iter().filter(|base| *base != Self::Requests)
    }

    /// Its name in `sql/`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Runs => "raw_runs",
            Self::Requests => "raw_requests",
            Self::Power => "raw_power",
            Self::Predictions => "raw_predictions",
            Self::Claims => "raw_claims",
            Self::Probes => "raw_probes",
            Self::Evaluations => "raw_evaluations",
            Self::Findings => "raw_findings",
        }
    }

    /// Whether it can be large, and so is kept and derived by month.
    pub fn is_monthly(self) -> bool {
        matches!(self, Self::Runs | Self::Requests | Self::Power)
    }

    pub fn cols(self) -> Vec<Col> {
        use Col::*;
        let of_runs_alone = [Dataset, FirstVariant, Round];
        let dimensions = Col::with_role(Role::Dimension).filter(|col| !of_runs_alone.contains(col));
        let dimensions: Vec<Col> = dimensions.chain([Labels, Setup]).collect();
        let results: Vec<Col> = Col::all().filter(|col| col.is_result() && *col != At).collect();
        let timings: Vec<Col> = Col::with_role(Role::Request).collect();
        let own: &[&[Col]] = match self {
            Self::Runs => &[
                &[RunKey, Location, Format, Parent, Folder, Twin, Kind, FirstVariant, Extra, Command, Round, StampedAt],
                &dimensions,
                &results,
            ],
            Self::Requests => &[&[RunKey, InputTokens, OutputTokens], &timings],
            Self::Power => &[&[Folder, Gpu, At, Watts]],
            Self::Predictions => {
                &[&[Location, Measured, Predicted, Predictor, Metric, Topology, Unit, Status], &dimensions]
            }
            Self::Claims => {
                &[&[Location, Parent, Figure, Method, Level, Predictor, Metric, Topology, Value], &dimensions]
            }
            Self::Probes => &[&[Location, Variant, Suite, Name, Passed, InputTokens, TtftMs, E2eMs]],
            Self::Evaluations => {
                &[&[Location, Task, Metric, Shots, Samples, Score, Stderr, StampedAt, Extra], &dimensions]
            }
            Self::Findings => &[&[Location, Count, Severity, Code, Field, Message]],
        };
        [&[ArtifactKey, Source, Artifact], &own.concat()[..]].concat()
    }

    pub fn columns(self) -> Vec<Column> {
        self.cols().into_iter().map(|col| Column { name: col.name().to_owned(), kind: col.kind() }).collect()
    }

    /// Its columns as SQL sees them, with the partition key.
    pub fn columns_with_month(self) -> Vec<Column> {
        let month = self.is_monthly().then(|| Column { name: super::MONTH.to_owned(), kind: Type::Text });
        self.columns().into_iter().chain(month).collect()
    }
}

/// The id of an artifact, or with a location of one of its runs.
pub fn key(parts: &[&str]) -> i64 {
    key_within(0, parts)
}

/// The key of the parts of `outer`, and then these.
pub fn key_within(outer: i64, parts: &[&str]) -> i64 {
    parts.iter().fold(outer as u64, |seed, part| xxhash_rust::xxh3::xxh3_64_with_seed(part.as_bytes(), seed)) as i64
}
