//! `compare --at-speed`: the two sides' frontiers against each other.

use anyhow::Result;
use serde::Deserialize;

use super::gate::Gate;
use super::{Answer, Compare, pairs};
use crate::cli::arguments::Common;
use crate::cli::output::{Format, filled_columns};
use crate::engine::Rows;
use crate::error::usage;
use crate::pipeline::Frontier;
use crate::text::counted;

/// Each with the tokens that it counts.
const METRICS: [(&str, &str); 2] = [("total_tps_per_gpu", "total"), ("output_tps_per_gpu", "output")];

#[derive(Deserialize)]
struct Pair {
    model: String,
    workload: Option<String>,
    baseline: Option<String>,
    candidate: Option<String>,
    metric: String,
    change_pct: Option<f64>,
    verdict: Option<String>,
    reason: Option<String>,
}

pub async fn answer(compare: &Compare, speed: f64, common: &Common) -> Result<Answer> {
    if let Some(other) = compare.metrics.iter().find(|asked| METRICS.iter().all(|(metric, _)| metric != asked)) {
        return Err(usage!(
            "a frontier has no `{other}`. With --at-speed, use total_tps_per_gpu or output_tps_per_gpu."
        ));
    }
    let (mut rows, mut failed) = (Rows::empty(arrow::datatypes::Schema::empty().into()), 0);
    for (_, tokens) in METRICS
        .iter()
        .filter(|(name, _)| compare.metrics.iter().all(|asked| asked == name) || compare.metrics.len() > 1)
    {
        let frontier = Frontier { targets: vec![speed], ..Frontier::default() };
        let parameters = compare.parameters().with("frontier", frontier).with("tokens", tokens);
        let mut workspace = compare.workspace(common, parameters).await?;
        let points = workspace.rows("side_points").await?;
        workspace.hold("current_points", points)?;
        failed = workspace.filter("sides", "rounds_used = 0").await?.0.count();
        let found = workspace.rows("at_speed").await?;
        rows = Rows { schema: found.schema, batches: [rows.batches, found.batches].concat() };
    }

    let (mut remarks, mut gate) = (Vec::new(), Gate::default());
    for pair in rows.parse::<Pair>()? {
        let (side, series) =
            pair.candidate.as_ref().map_or(("baseline", &pair.baseline), |_| ("candidate", &pair.candidate));
        let name = [Some(&pair.model), pair.workload.as_ref(), series.as_ref()].into_iter().flatten();
        let name = name.cloned().collect::<Vec<_>>().join(" ");
        gate.tests += usize::from(
            pair.verdict.as_deref().is_some_and(|verdict| !["inconclusive", "withheld"].contains(&verdict)),
        );
        match (pair.verdict.as_deref(), pair.change_pct) {
            (None, _) => remarks.push(format!("No partner for the {side}: {name}")),
            (Some("worse"), Some(change)) => gate.regressions.push(format!("{name}: {} {change:+.1}%", pair.metric)),
            (Some("worse"), None) => {
                gate.regressions.push(format!("{name}: it does not reach {speed} tokens/s per user"))
            }
            (Some("withheld"), _) => {
                let reason = pair.reason.unwrap_or_default();
                let remedy = if reason == "requests failed" { " Pass --allow-failures to compare it." } else { "" };
                remarks.push(format!("{name}: withheld, since {reason}.{remedy}"));
                gate.regressions.push(format!("{name}: {reason}"));
            }
            (Some("inconclusive"), None) => {
                remarks.push(format!("{name}: neither side reaches {speed} tokens/s per user."))
            }
            (Some("inconclusive"), Some(_)) => {
                remarks.push(format!("{name}: a side was only measured faster, so it might give more at this speed."))
            }
            _ => {}
        }
    }
    // A frontier can be drawn across a point that has failed or is missing, and be the better for it.
    if failed > 0 {
        remarks.push(format!("The curves leave out {} whose requests failed.", counted(failed as u64, "point")));
    }
    if compare.has_gate() {
        let Gate { failures, missing, .. } = pairs::answer(compare, common).await?.gate;
        gate.regressions.extend(failures);
        gate.missing = missing;
    }
    for lines in [&mut remarks, &mut gate.regressions] {
        lines.sort();
        lines.dedup();
    }
    remarks.push(match rows.count() {
        0 => "No side has a frontier: that takes a model, hardware, a GPU count and a speed per user.".to_owned(),
        _ => format!("A frontier has no rounds, so the {}% threshold alone decides.", compare.threshold),
    });
    let rows =
        if matches!(compare.format, Format::Csv | Format::Json) { rows } else { filled_columns(&rows, |_| true)? };
    Ok(Answer { rows, overall: None, remarks, gate })
}
