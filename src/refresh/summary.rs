//! What a run reports when it is done.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use crate::lake::{Commit, Coverage, Lake};
use crate::text::{counted, grouped};

/// The tables whose sizes the summary names, when they have rows.
const SHOWN: [(&str, &str); 10] = [
    ("runs", "runs"),
    ("points", "points"),
    ("frontier", "on the frontier"),
    ("caveats", "caveats"),
    ("evaluations", "evaluations"),
    ("change_points", "change points"),
    ("comparisons", "comparisons"),
    ("predictions", "predictions"),
    ("probes", "probes"),
    ("requests", "requests"),
];

/// What a run did to the lake.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// It made a new version.
    Published,
    /// Nothing was new.
    Unchanged,
    /// A rollback holds the lake, so nothing was read.
    Held,
    /// It was a dry run, and a real one would make a new version.
    WouldPublish,
}

/// The result of a run. `run --format json` prints it, and `Display` is the summary for people.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// What the run did.
    pub outcome: Outcome,
    /// The version that the lake is at, or would be at after a dry run.
    pub version: u64,
    /// Where the lake is.
    pub lake: String,
    /// Objects that were new or changed.
    pub objects_read: usize,
    /// All the lake's artifacts, by status.
    pub artifacts: BTreeMap<&'static str, u64>,
    /// The rows of each table.
    pub rows: BTreeMap<String, u64>,
    /// How many points have a figure, a figure per GPU and a cost.
    pub coverage: Coverage,
    /// The skipped artifacts that describe runs, such as server logs.
    pub describing: u64,
    /// The skipped artifacts that look like results.
    pub unread: u64,
    /// The first few of those.
    pub unread_examples: Vec<String>,
    /// Figures that artifacts report and that were recomputed.
    pub audited: u64,
    /// Those that differ from the result.
    pub mismatched: u64,
    /// Errors and warnings, each starting with `error:` or `warning:`.
    pub notices: Vec<String>,
    /// What the warehouse load did, if the pipeline names one.
    pub warehouse: Option<String>,
    /// Where the report was written, if the pipeline names a place and this run wrote it.
    pub report: Option<String>,
    /// How long the run took.
    pub seconds: f64,
}

impl Summary {
    pub(super) fn new(outcome: Outcome, lake: &Lake, commit: &Commit, objects_read: usize) -> Self {
        let health = &commit.health;
        let statuses = [
            ("loaded", health.loaded),
            ("duplicate", health.duplicate),
            ("skipped", health.skipped),
            ("rejected", health.rejected),
        ];
        Self {
            outcome,
            version: commit.version,
            lake: lake.store.to_string(),
            objects_read,
            artifacts: statuses.into(),
            rows: commit.tables.iter().map(|(name, table)| (name.clone(), table.rows())).collect(),
            coverage: health.coverage.clone(),
            describing: health.describing,
            unread: health.unread,
            unread_examples: health.unread_examples.clone(),
            audited: health.audited,
            mismatched: health.mismatched,
            notices: health.notices.clone(),
            warehouse: None,
            report: None,
            seconds: 0.0,
        }
    }

    /// How far the points get, and what was passed over. Each line starts with a line end.
    pub(crate) fn coverage_lines(&self) -> String {
        let Coverage { points, with_figure, per_gpu, with_cost, counted_by_name, blocked } = self.coverage;
        let [with_figure, per_gpu, with_cost] = [with_figure, per_gpu, with_cost].map(grouped);
        let more = self.unread - self.unread_examples.len() as u64;
        let more = if more > 0 { format!(" and {} more", grouped(more)) } else { String::new() };
        let lines = [
            (
                points,
                format!(
                    "points     {with_figure} with a figure, {per_gpu} with a per-GPU figure, {with_cost} with a cost"
                ),
            ),
            (
                counted_by_name,
                format!(
                    "by name    {} on a name alone; the table evidence shows which",
                    counted(counted_by_name, "GPU count") + if counted_by_name == 1 { " rests" } else { " rest" }
                ),
            ),
            (blocked, format!("blocked    {} on no frontier; the table caveats says why", counted(blocked, "point"))),
            (self.unread, format!("not read   skipped, but like results: {}{more}", self.unread_examples.join(", "))),
        ];
        lines.iter().filter(|(count, _)| *count > 0).map(|(_, line)| format!("\n  {line}")).collect()
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { version, lake, seconds, .. } = self;
        match self.outcome {
            Outcome::Published => writeln!(f, "Published version {version} of {lake} in {seconds:.1} s."),
            Outcome::Unchanged => writeln!(f, "Nothing new: {lake} stays at version {version}."),
            Outcome::Held => {
                writeln!(f, "A rollback holds {lake} at version {version}. `inferlake run --resume` ends the hold.")
            }
            Outcome::WouldPublish => writeln!(f, "Dry run: would publish version {version} of {lake}."),
        }?;
        let listed = |counts: &mut dyn Iterator<Item = (u64, &str)>| {
            let shown: Vec<String> = counts
                .filter(|(count, _)| *count > 0)
                .map(|(count, what)| match what.strip_suffix('s') {
                    Some(noun) => counted(count, noun),
                    None => format!("{} {what}", grouped(count)),
                })
                .collect();
            if shown.is_empty() { "none".to_owned() } else { shown.join(", ") }
        };
        let statuses = listed(
            &mut ["loaded", "duplicate", "skipped", "rejected"]
                .into_iter()
                .map(|status| (self.artifacts[status], status)),
        );
        writeln!(f, "  artifacts  {statuses} ({} read)", counted(self.objects_read as u64, "object"))?;
        if self.describing > 0 {
            writeln!(
                f,
                "  evidence   from {} with no result, such as logs and settings",
                counted(self.describing, "file")
            )?;
        }
        writeln!(
            f,
            "  rows       {}{}",
            listed(&mut SHOWN.into_iter().map(|(table, what)| (self.rows.get(table).copied().unwrap_or(0), what))),
            self.coverage_lines()
        )?;
        write!(
            f,
            "  audit      {} recomputed, {} mismatched",
            counted(self.audited, "reported figure"),
            grouped(self.mismatched)
        )?;
        self.warehouse.iter().try_for_each(|loaded| write!(f, "\n  warehouse  {loaded}"))?;
        self.report.iter().try_for_each(|place| write!(f, "\n  report     {place}"))
    }
}
