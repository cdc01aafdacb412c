//! `inferlake compare`.

mod at_speed;
mod gate;
mod pairs;

use anyhow::Result;
use clap::Args;

use gate::Gate;

use super::Verdict;
use super::arguments::{Common, Version, positive, predicate};
use super::output::{Format, print, print_rows, shown};
use crate::derive::{Parameters, Workspace};
use crate::engine::Rows;
use crate::progress::say;

/// Compare two sets of points, and say which changes are more than noise
#[derive(Args)]
#[command(after_help = "\
Examples:
  inferlake compare --baseline \"variant = 'article'\" --candidate \"variant = 'v032'\" --metric output_tps
  inferlake compare --baseline \"date = '2026-10-26'\" --candidate \"date = '2026-10-27'\" --fail-on-regression")]
pub struct Compare {
    /// A SQL predicate on `points`
    #[arg(long, value_name = "FILTER", value_parser = predicate)]
    baseline: String,
    /// A SQL predicate on `points`
    #[arg(long, value_name = "FILTER", value_parser = predicate)]
    candidate: String,
    /// Compare only these columns [default: every throughput and latency]
    #[arg(long = "metric", value_name = "COLUMN", value_delimiter = ',')]
    metrics: Vec<String>,
    /// The smallest change that matters, in percent
    #[arg(long, value_name = "PCT", default_value_t = crate::derive::THRESHOLD_PCT, value_parser = percentage)]
    threshold: f64,
    /// Compare points even if requests failed
    #[arg(long)]
    allow_failures: bool,
    /// Exit with status 3 on a regression, if more requests fail, or if nothing could be judged
    #[arg(long)]
    fail_on_regression: bool,
    /// Exit with status 3 also if a baseline point has no candidate
    #[arg(long)]
    require_all: bool,
    /// Print one row for each metric, over all the pairs
    #[arg(long, conflicts_with = "at_speed")]
    overall: bool,
    /// Compare the frontiers at this many tokens per second per user, instead of the points at equal load
    #[arg(long, value_name = "N", value_parser = positive)]
    at_speed: Option<f64>,
    /// How to print rows
    #[arg(long, default_value = "table")]
    format: Format,
    #[command(flatten)]
    version: Version,
}

struct Answer {
    rows: Rows,
    overall: Option<String>,
    remarks: Vec<String>,
    gate: Gate,
}

impl Compare {
    pub async fn run(self, common: &Common) -> Result<Verdict> {
        let Answer { rows, overall, remarks, gate } = match self.at_speed {
            Some(speed) => at_speed::answer(&self, speed, common).await?,
            None => pairs::answer(&self, common).await?,
        };
        let (verdict, outcome) = if self.has_gate() { gate.outcome() } else { (Verdict::Fine, Vec::new()) };
        // A pull request's comment is made from stdout alone.
        if self.format == Format::Markdown {
            let (result, causes) = outcome.split_last().unzip();
            result
                .into_iter()
                .chain(&overall)
                .try_for_each(|line| print(format_args!("{}\n\n", shown(line, self.format))))?;
            print_rows(&rows, self.format)?;
            print("\n")?;
            let mut items = causes.into_iter().flatten().chain(&remarks);
            items.try_for_each(|line| print(format_args!("- {}\n", shown(line, self.format))))?;
        } else {
            print_rows(&rows, self.format)?;
        }
        remarks.iter().chain(&overall).for_each(|line| common.remark(line));
        outcome.iter().for_each(say);
        Ok(verdict)
    }

    fn has_gate(&self) -> bool {
        self.fail_on_regression || self.require_all
    }

    fn parameters(&self) -> Parameters {
        Parameters::default()
            .with("threshold", self.threshold)
            .with("allow_failures", self.allow_failures)
            .with("one_candidate_each", true)
            .with("baseline", &self.baseline)
            .with("candidate", &self.candidate)
    }

    async fn workspace(&self, common: &Common, parameters: Parameters) -> Result<Workspace> {
        let parameters = parameters.with("limits", common.pipeline()?.caveats.limits());
        let mut workspace = common.workspace(&self.version.snapshot(common).await?, &parameters)?;
        let mut named = Vec::new();
        for (side, filter) in [("baseline", &self.baseline), ("candidate", &self.candidate)] {
            let (points, columns) = workspace.filter("points", filter).await?;
            if points.count() == 0 {
                let message = format!(
                    "no point fits the {side} filter `{filter}`. Text must match exactly, case included. \
                     See what there is with `inferlake sql \"select distinct COLUMN from points\"`."
                );
                // To a gate, a missing side is something that could not be judged.
                if self.has_gate() { say(message) } else { anyhow::bail!(message) }
            }
            named.extend(columns);
            workspace.hold(&format!("{side}_points"), points)?;
        }
        workspace.parameters = workspace.parameters.clone().with("filtered_columns", named);
        Ok(workspace)
    }
}

fn percentage(text: &str) -> Result<f64, String> {
    text.trim_end_matches('%')
        .parse()
        .ok()
        .filter(|number| (0.0..=1000.0).contains(number))
        .ok_or_else(|| "give a percentage, such as 2".to_owned())
}
