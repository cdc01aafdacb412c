//! `inferlake plan`.

mod asked;
mod remarks;
mod tables;

use std::collections::BTreeMap;

use anyhow::Result;
use clap::{ArgGroup, Args, ValueEnum};
use serde::{Deserialize, Serialize};

use super::Verdict;
use super::arguments::{Common, Version, positive, predicate};
use super::output::{Format, print_rows};
use crate::derive::{Parameters, Workspace};
use crate::error::{suggestion, usage};
use crate::pipeline::Frontier;

/// Stands for no demand on speed: it is below that of any point.
const ANY_SPEED: f64 = 1e-9;

/// Rank deployments by cost at the speed that you need, and size a fleet
#[derive(Args)]
#[command(after_help = "\
Examples:
  inferlake plan --model DeepSeek-R1 --workload 8192/1024 --interactivity 50 --demand-tps 1000000
  inferlake plan --model DeepSeek-R1 --workload 8k1k --interactivity 50 --max-ttft 2000 --demand-rps 40 --utilization 70")]
#[command(group(ArgGroup::new("size").args(["demand_tps", "demand_rps", "budget_mw"]).multiple(true)))]
pub struct Plan {
    /// The model, as in the `model` column
    #[arg(long)]
    model: String,
    /// The workload, such as 8192/1024, 8k1k or agentic
    #[arg(long)]
    workload: String,
    /// Output tokens per second that each user must get
    #[arg(long, value_name = "N", value_parser = positive, required_unless_present_any = ["max_ttft", "max_e2e", "slo"])]
    interactivity: Option<f64>,
    /// The longest wait for the first token, in milliseconds
    #[arg(long, value_name = "MS", value_parser = positive)]
    max_ttft: Option<f64>,
    /// The longest time for a whole request, in milliseconds
    #[arg(long, value_name = "MS", value_parser = positive)]
    max_e2e: Option<f64>,
    /// The percentile of requests that the speed and those limits hold for [default: the median]
    #[arg(long, value_parser = ["p50", "p90", "p95", "p99"])]
    percentile: Option<String>,
    /// Keep the points that attain this service level of the table goodput
    #[arg(long, value_name = "NAME")]
    slo: Option<String>,
    /// The share of requests that must meet it [default: 99]
    #[arg(long, value_name = "PCT", value_parser = share, requires = "slo")]
    attainment: Option<f64>,
    /// The prices to rank on [default: the first that all rows have]
    #[arg(long, value_name = "TIER")]
    price: Option<Tier>,
    /// Rank all the checkpoints of the model together, whatever their quantization
    #[arg(long)]
    any_checkpoint: bool,
    /// The tokens that throughput, cost and demand count
    #[arg(long, default_value = "total")]
    tokens: Tokens,
    /// A SQL predicate that limits the current points before the frontier is drawn
    #[arg(long = "where", value_name = "FILTER", value_parser = predicate)]
    filter: Option<String>,
    /// Size the fleet for this many tokens per second
    #[arg(long, value_name = "T", value_parser = positive)]
    demand_tps: Option<f64>,
    /// Size the fleet for this many requests per second
    #[arg(long, value_name = "R", value_parser = positive, conflicts_with = "demand_tps")]
    demand_rps: Option<f64>,
    /// Size the fleet for this many megawatts
    #[arg(long, value_name = "P", value_parser = positive)]
    budget_mw: Option<f64>,
    /// The share of the fleet's capacity that demand may use [default: 100]
    #[arg(long, value_name = "PCT", value_parser = share, requires = "size")]
    utilization: Option<f64>,
    /// Replicas to keep in reserve
    #[arg(long, value_name = "N", requires = "size")]
    spares: Option<u32>,
    /// Exit with status 3 if nothing qualifies, or no fleet fits the budget
    #[arg(long)]
    fail_if_none: bool,
    /// How to print rows
    #[arg(long, default_value = "table")]
    format: Format,
    #[command(flatten)]
    version: Version,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum Tokens {
    Total,
    Output,
}

#[derive(Clone, Copy, ValueEnum, Serialize)]
#[serde(rename_all = "snake_case")]
enum Tier {
    Owned,
    Rented,
    #[value(name = "on_demand", alias = "on-demand")]
    OnDemand,
}

#[derive(Deserialize)]
struct Planned {
    series: String,
    hardware: String,
    point_id: String,
    rank: i64,
    price: String,
    usd_per_mtok: Option<f64>,
    measured_usd_per_mtok: Option<f64>,
    caveats: Option<String>,
    gpus: Option<i64>,
    power_mw: Option<f64>,
    usd_per_hour: Option<f64>,
    budget_tps: Option<f64>,
    over_budget: Option<bool>,
    measured_num_gpus: Option<i64>,
    measured_interactivity_basis: String,
    measured_gpu_count_basis: Option<String>,
}

impl Planned {
    fn misses_the_budget(&self) -> bool {
        self.over_budget == Some(true) || self.budget_tps == Some(0.0)
    }
}

impl Plan {
    pub async fn run(mut self, common: &Common) -> Result<Verdict> {
        let mut workspace = common.workspace(&self.version.snapshot(common).await?, &Parameters::default())?;
        let asked = asked::find(&self, &mut workspace, common).await?;
        self.check_slo(&mut workspace).await?;
        let tokens = asked.unmeasured.map(|(isl, osl)| if self.tokens == Tokens::Total { isl + osl } else { osl });
        if let Some(tokens) = tokens {
            self.demand_rps = self.demand_rps.or(self.demand_tps.take().map(|tps| tps / tokens));
        }
        let lengths = crate::normalize::lengths(&self.workload);
        workspace.parameters =
            self.parameters(workspace.parameters.clone()).with("asked_tokens", tokens).with("asked_lengths", lengths);
        let filtered = self.keep_qualified(&mut workspace, &asked.predicate).await?;

        let (plan, table) = (workspace.rows("plan").await?, workspace.rows("plan_table").await?);
        let planned: Vec<Planned> = table.parse()?;
        let mut remarks = asked.remarks;
        remarks.extend(remarks::doubts(&mut workspace).await?);
        if lengths.is_some() && self.demand_rps.is_some() && tokens.is_none() {
            remarks.extend(remarks::other_lengths(&mut workspace).await?);
        }
        remarks.extend(planned.iter().flat_map(|row| self.about_row(row)));
        remarks.extend(self.left_out(&mut workspace, &filtered, planned.is_empty()).await?);
        match self.format {
            Format::Csv | Format::Json => print_rows(&plan, self.format)?,
            _ if planned.is_empty() => {}
            _ => self.print_tables(&table, &planned)?,
        }
        remarks.iter().for_each(|remark| common.remark(remark));
        Ok(if self.fail_if_none && planned.iter().all(Planned::misses_the_budget) {
            Verdict::Alarm
        } else {
            Verdict::Fine
        })
    }

    fn statistic(&self) -> &str {
        self.percentile.as_deref().unwrap_or("p50")
    }

    fn has_demand(&self) -> bool {
        self.demand_tps.or(self.demand_rps).is_some()
    }

    fn is_sized(&self) -> bool {
        self.has_demand() || self.budget_mw.is_some()
    }

    fn parameters(&self, defaults: Parameters) -> Parameters {
        defaults
            .with(
                "frontier",
                Frontier { targets: vec![self.interactivity.unwrap_or(ANY_SPEED)], ..Frontier::default() },
            )
            .with("tokens", self.tokens)
            .with("any_checkpoint", self.any_checkpoint)
            .with("most_ms", BTreeMap::from([("ttft", self.max_ttft), ("e2e", self.max_e2e)]))
            .with("percentile", &self.percentile)
            .with("slo", &self.slo)
            .with("attainment", self.attainment.unwrap_or(99.0))
            .with("price", self.price)
            .with("demand_tps", self.demand_tps)
            .with("demand_rps", self.demand_rps)
            .with("budget_mw", self.budget_mw)
            .with("utilization", self.utilization.unwrap_or(100.0))
            .with("spares", self.spares.unwrap_or(0))
    }

    async fn check_slo(&self, workspace: &mut Workspace) -> Result<()> {
        let Some(slo) = &self.slo else { return Ok(()) };
        let levels: Vec<BTreeMap<String, String>> = workspace.rows("service_levels").await?.parse()?;
        let known = || levels.iter().flat_map(BTreeMap::values).map(String::as_str);
        // Without any, each series says that it is not measured.
        match levels.is_empty() || known().any(|name| name == slo) {
            true => Ok(()),
            false => Err(usage!(
                "the lake has no service level `{slo}`. {} A new [[slo]] takes a run.",
                suggestion(slo, known())
            )),
        }
    }

    /// Leaves in `current_points` those that meet all but the speed. Returns the columns that `--where` names.
    async fn keep_qualified(&self, workspace: &mut Workspace, asked: &str) -> Result<Vec<String>> {
        let (points, _) = workspace.filter("current_points", asked).await?;
        workspace.hold("asked_points", points)?;
        let filter = self.filter.as_deref().unwrap_or("true");
        let (passing, mut columns) = workspace.filter("asked_points", filter).await?;
        let (unknown, _) = workspace.filter("asked_points", &format!("({filter}\n) is null")).await?;
        workspace.hold("current_points", passing)?;
        workspace.hold("unknown_points", unknown)?;
        workspace.rows("judged_points").await?;
        let (qualified, _) = workspace.filter("judged_points", "obstacle is null").await?;
        workspace.hold("current_points", qualified.clone())?;
        workspace.hold("contenders", qualified)?;
        columns.sort();
        Ok(columns)
    }
}

fn share(text: &str) -> Result<f64, String> {
    let number = text.trim_end_matches('%').parse().ok().filter(|number| (1.0..=100.0).contains(number));
    number.ok_or_else(|| "give a percentage from 1 to 100, such as 70".to_owned())
}
