//! What `plan` says beside its rows: what it left out and why, and where a row may promise too much.

use anyhow::Result;
use serde::Deserialize;

use super::{Plan, Planned};
use crate::cli::output::rounded;
use crate::derive::Workspace;
use crate::text::counted;

#[derive(Deserialize)]
struct Obstacle {
    series_id: String,
    series: String,
    is_left_out: bool,
    cause: String,
    points: u64,
    closest: Option<f64>,
    caveats: Option<String>,
    /// The latency columns that any of these points has.
    measured: Option<String>,
}

#[derive(Deserialize)]
struct SlowerRerun {
    point_id: String,
    hardware: String,
    date: String,
    artifact: String,
    drop_pct: f64,
}

#[derive(Deserialize)]
struct Mixed {
    hardware: String,
    one: String,
    another: String,
}

#[derive(Deserialize)]
struct Lengths {
    hardware: String,
    isl: f64,
    osl: f64,
}

impl Plan {
    /// `filtered` are the columns that `--where` names.
    pub(super) async fn left_out(
        &self,
        workspace: &mut Workspace,
        filtered: &[String],
        is_empty: bool,
    ) -> Result<Vec<String>> {
        let (obstacles, mut remarks) = (workspace.rows("obstacles").await?.parse::<Obstacle>()?, Vec::new());
        for of_series in obstacles.chunk_by(|a, b| a.series_id == b.series_id) {
            let Obstacle { series, is_left_out, .. } = &of_series[0];
            let series = if series.is_empty() { "a series" } else { series };
            // That some points miss a limit is no news while others meet it.
            let is_news = |obstacle: &&Obstacle| match obstacle.cause.as_str() {
                "filter" => of_series.len() == 1 && *is_left_out,
                "blocked" | "no_filter_figure" | "no_ttft" | "no_e2e" | "no_attainment" => true,
                "failures" => *is_left_out || self.slo.is_some(),
                "no_tpot" => *is_left_out || self.percentile.is_some(),
                _ => *is_left_out,
            };
            for obstacle in of_series.iter().filter(is_news) {
                let is_whole =
                    *is_left_out && of_series.iter().filter(is_news).count() == 1 || obstacle.cause == "speed";
                let part = if is_whole { String::new() } else { format!(" ({})", counted(obstacle.points, "point")) };
                remarks.push(format!("left out: {series}{part} {}", self.why(obstacle, filtered)));
            }
        }
        let is_all = |causes: &[&str]| obstacles.iter().all(|obstacle| causes.contains(&obstacle.cause.as_str()));
        let wider = if self.filter.is_some() { " or a wider --where" } else { "" };
        remarks.extend(is_empty.then(|| match self.interactivity {
            _ if self.percentile.is_none() && is_all(&["no_frontier", "no_total", "no_output", "no_tpot"]) => {
                "No series has a frontier. The findings say what to add.".to_owned()
            }
            Some(speed) if is_all(&["speed", "filter", "no_frontier", "no_total", "no_output"]) => {
                format!("No series reaches {speed} tokens/s per user. Try a lower --interactivity{wider}.")
            }
            _ => "No series qualifies.".to_owned(),
        }));
        Ok(remarks)
    }

    fn why(&self, obstacle: &Obstacle, filtered: &[String]) -> String {
        let (closest, statistic) = (obstacle.closest.unwrap_or_default(), self.statistic());
        let slo = self.slo.as_deref().unwrap_or_default();
        let has = |latency: &str| {
            let measured = obstacle.measured.iter().flat_map(|columns| columns.split(", "));
            let statistics: Vec<_> =
                measured.filter_map(|column| column.strip_prefix(latency)?.split('_').nth(1)).collect();
            match statistics[..] {
                [] => format!("it has no {} at all", latency.to_uppercase()),
                _ => format!("its {} has {}", latency.to_uppercase(), statistics.join(", ")),
            }
        };
        match obstacle.cause.as_str() {
            "speed" => format!("reaches only {closest:.1} tokens/s per user"),
            "blocked" => format!("is blocked by a caveat: {}", obstacle.caveats.as_deref().unwrap_or_default()),
            "offline" => "was measured offline; to rank such results, add --where offline".to_owned(),
            "failures" => "lost requests in every round; to accept some, set max_failed_pct on the source".to_owned(),
            "filter" => "has no point that passes --where".to_owned(),
            "no_filter_figure" => {
                let latencies = ["ttft", "tpot", "itl", "e2e"].into_iter();
                let named = latencies.filter(|latency| filtered.iter().any(|column| column.starts_with(latency)));
                let has: String = named.map(|latency| format!("; {}", has(latency))).collect();
                format!("is not measured for --where, which needs {}{has}", filtered.join(", "))
            }
            "no_total" => "counts no input tokens; try --tokens output".to_owned(),
            "no_output" => "counts no output tokens apart; try --tokens total".to_owned(),
            "no_attainment" => format!("is not measured for `{slo}`, which takes each request's timings"),
            "attainment" => format!("attains `{slo}` for only {}% of its requests", rounded(closest)),
            latency @ ("ttft" | "e2e") => {
                format!("has a {statistic} {} of {} ms at best", latency.to_uppercase(), rounded(closest))
            }
            cause @ ("no_ttft" | "no_e2e" | "no_tpot") if cause != "no_tpot" || self.percentile.is_some() => {
                format!("is not measured for {statistic} {}; {}", cause[3..].to_uppercase(), has(&cause[3..]))
            }
            _ => "lacks hardware, interactivity or throughput per GPU; see `inferlake status`".to_owned(),
        }
    }

    pub(super) fn about_row(&self, row: &Planned) -> impl Iterator<Item = String> {
        let point = format!("point {} on {}", row.point_id, row.hardware);
        let basis = row.measured_interactivity_basis.strip_prefix("tpot_");
        let slow = basis.filter(|basis| !["mean", self.statistic()].contains(basis));
        let lacks = match row.measured_num_gpus {
            _ if row.caveats.as_ref().is_some_and(|caveats| caveats.contains("exceeds_load")) => {
                "throughput that its load allows. Check its GPU count"
            }
            None => "GPU count. State num_gpus for that deployment",
            _ if self.has_demand() => "request rate or lengths. Use --demand-tps",
            _ => "power figure. Add kw_per_gpu in a catalog file",
        };
        let needs = row.power_mw.zip(self.budget_mw).filter(|_| row.over_budget == Some(true));
        let remarks = [
            slow.map(|basis| format!("slow side: the speed of {point} is that of its {basis} TPOT.")),
            (row.measured_gpu_count_basis.as_deref() == Some("name"))
                .then(|| format!("by name: only a name gives the GPU count of {point}.")),
            (self.is_sized() && row.gpus.is_none()).then(|| format!("not sized: {point} has no {lacks}.")),
            (row.budget_tps == Some(0.0) && needs.is_none())
                .then(|| format!("too small: the budget holds no replica of {point}, beyond any spares.")),
            needs.map(|(needs, budget)| {
                format!("over budget: the fleet of {point} needs {} MW of {budget}.", rounded(needs))
            }),
        ];
        remarks.into_iter().flatten()
    }
}

/// Where a row may promise more than the deployment gives.
pub async fn doubts(workspace: &mut Workspace) -> Result<Vec<String>> {
    let mut remarks = Vec::new();
    for rerun in workspace.rows("slower_reruns").await?.parse()? {
        let SlowerRerun { point_id, hardware, date, artifact, drop_pct } = rerun;
        remarks.push(format!(
            "perhaps outdated: point {point_id} on {hardware} was {drop_pct:.0}% slower on {date}, in {artifact}, which has \
             another setup or other labels. To use only the later: --where \"date >= '{date}'\""
        ));
    }
    for Mixed { hardware, one, another } in workspace.rows("mixed_setups").await?.parse()? {
        remarks.push(format!(
            "mixed: no engine is named, so the setups \"{one}\" and \"{another}\" share a frontier on {hardware}. If they are \
             different engines, set framework for each."
        ));
    }
    for Mixed { hardware, one, another } in workspace.rows("mixed_backends").await?.parse()? {
        remarks.push(format!(
            "mixed: the backends {one} and {another} share a frontier on {hardware}. If they are engines, map them on the \
             source: fields = {{ backend = \"framework\" }}"
        ));
    }
    Ok(remarks)
}

pub async fn other_lengths(workspace: &mut Workspace) -> Result<Vec<String>> {
    let remark = |Lengths { hardware, isl, osl }| {
        format!("{hardware} was measured at about {isl}/{osl}, and its fleet is sized for requests of those lengths.")
    };
    Ok(workspace.rows("other_lengths").await?.parse()?.into_iter().map(remark).collect())
}
