//! `inferlake plan`.

use anyhow::Result;
use clap::Args;
use serde::Deserialize;

use super::arguments::{Common, Version, positive, predicate};
use super::output::{Format, filled_columns, print, print_rows};
use crate::catalog::model_key;
use crate::derive::{Parameters, Workspace};
use crate::engine::Rows;
use crate::error::{suggestion, usage};
use crate::pipeline::Frontier;
use crate::text::{slug, sql_literal, words};

/// The headings and columns of the tables that fit a screen. CSV and JSON have every column in one row.
const TABLES: [(&str, &str); 3] = [
    (
        "At the speed asked for, cheapest first:",
        "hardware framework precision spec_decoding variant basis total_tps_per_gpu total_tps_per_mw \
         usd_per_mtok_owned usd_per_mtok_rented",
    ),
    (
        "The best measured point that is fast enough:",
        "hardware framework point_id measured_total_tps_per_gpu measured_ttft_p50_ms measured_concurrency \
         measured_num_gpus measured_tp measured_artifact",
    ),
    (
        "A fleet of that point:",
        "hardware framework point_id replicas gpus power_mw usd_per_hour_owned total_tps budget_tps",
    ),
];

/// Rank deployments by cost at the speed that you need, and size a fleet
#[derive(Args)]
#[command(after_help = "\
Example:
  inferlake plan --model DeepSeek-R1 --workload 8192/1024 --interactivity 50 --demand-tps 1000000")]
pub struct Plan {
    /// The model, as in the `model` column
    #[arg(long)]
    model: String,
    /// The workload, such as 8192/1024, 8k1k or agentic
    #[arg(long)]
    workload: String,
    /// Output tokens per second that each user must get
    #[arg(long, value_name = "N", value_parser = positive)]
    interactivity: f64,
    /// A SQL predicate that limits the current points before the frontier is drawn
    #[arg(long = "where", value_name = "FILTER", value_parser = predicate)]
    filter: Option<String>,
    /// Size the fleet for this many total tokens per second
    #[arg(long, value_name = "T", value_parser = positive)]
    demand_tps: Option<f64>,
    /// Size the fleet for this many megawatts
    #[arg(long, value_name = "P", value_parser = positive)]
    budget_mw: Option<f64>,
    /// How to print rows
    #[arg(long, default_value = "table")]
    format: Format,
    #[command(flatten)]
    version: Version,
}

#[derive(Deserialize)]
struct Offered {
    model: String,
    workload: Option<String>,
}

#[derive(Deserialize)]
struct ShortSeries {
    series: String,
    fastest: Option<f64>,
    has_points: bool,
}

#[derive(Deserialize)]
struct Planned {
    hardware: String,
    point_id: String,
    measured_num_gpus: Option<i64>,
    gpus: Option<i64>,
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
struct MixedBackends {
    hardware: String,
    one: String,
    another: String,
}

impl Plan {
    pub async fn run(self, common: &Common) -> Result<()> {
        let parameters = Parameters::default()
            .with("frontier", Frontier { targets: vec![self.interactivity], ..Frontier::default() })
            .with("demand_tps", self.demand_tps)
            .with("budget_mw", self.budget_mw);
        let mut workspace = common.workspace(&self.version.snapshot(common).await?, &parameters)?;
        let asked = self.model_and_workload(&mut workspace, common).await?;
        let (points, _) = workspace.filter("current_points", &asked).await?;
        workspace.hold("asked_points", points.clone())?;
        workspace.hold("current_points", points)?;
        if let Some(filter) = &self.filter {
            let (points, _) = workspace.filter("current_points", filter).await?;
            workspace.hold("current_points", points)?;
        }

        let short: Vec<ShortSeries> = workspace.rows("short_series").await?.parse()?;
        let all_lack_figures = short.iter().all(|series| series.has_points && series.fastest.is_none());
        for ShortSeries { series, fastest, has_points } in short {
            let why = match fastest {
                Some(fastest) => format!("reaches only {fastest:.1} tokens/s per user"),
                None if has_points => {
                    "lacks hardware, interactivity or throughput per GPU; see `inferlake status`".to_owned()
                }
                None => "has no point that passes --where".to_owned(),
            };
            common.remark(format_args!("left out: {} {why}", if series.is_empty() { "a series" } else { &series }));
        }
        let plan = workspace.rows("plan").await?;
        remark_on_doubts(&mut workspace, common).await?;
        let is_sized = self.demand_tps.or(self.budget_mw).is_some();
        for Planned { hardware, point_id, measured_num_gpus, .. } in
            plan.parse::<Planned>()?.into_iter().filter(|row| is_sized && row.gpus.is_none())
        {
            let lacks = match measured_num_gpus {
                Some(_) => "power figure. Add kw_per_gpu in a catalog file",
                None => "GPU count. State num_gpus for that deployment",
            };
            common.remark(format_args!("not sized: point {point_id} on {hardware} has no {lacks}."));
        }
        if plan.count() == 0 && all_lack_figures {
            common.remark(format_args!("No series has a frontier. The findings say what to add."));
        } else if plan.count() == 0 {
            let wider = if self.filter.is_some() { " or a wider --where" } else { "" };
            common.remark(format_args!(
                "No series reaches {} tokens/s per user. Try a lower --interactivity{wider}.",
                self.interactivity
            ));
        }
        match self.format {
            Format::Csv | Format::Json => print_rows(&plan, self.format),
            _ if plan.count() == 0 => Ok(()),
            _ => self.print_tables(&plan, &TABLES[..2 + usize::from(is_sized)]),
        }
    }

    fn print_tables(&self, plan: &Rows, tables: &[(&str, &str)]) -> Result<()> {
        // With a budget alone, the fleet's total_tps is what the budget buys.
        let repeats = |name: &str| name == "budget_tps" && self.demand_tps.is_none();
        for (at, (heading, columns)) in tables.iter().enumerate() {
            print(format_args!("{}{heading}\n\n", if at == 0 { "" } else { "\n" }))?;
            let is_wanted = |name: &str| columns.split(' ').any(|column| column == name) && !repeats(name);
            print_rows(&filled_columns(plan, is_wanted)?, self.format)?;
        }
        Ok(())
    }

    /// A predicate for what was asked, whatever its case, punctuation or alias.
    async fn model_and_workload(&self, workspace: &mut Workspace, common: &Common) -> Result<String> {
        let offered: Vec<Offered> = workspace.rows("offered").await?.parse()?;
        let mut models: Vec<&str> = offered.iter().map(|offer| offer.model.as_str()).collect();
        models.dedup();
        let names = common.pipeline()?.catalog()?.names();
        let unqualified = self.model.rsplit('/').next().unwrap_or_default();
        let model = pick(&[&self.model, names.model(&self.model), names.model(unqualified)], &models, model_key)
            .ok_or_else(|| {
                usage!("the lake has no model `{}`. {}", self.model, suggestion(&self.model, models.iter().copied()))
            })?;

        let workloads: Vec<&str> =
            offered.iter().filter(|offer| offer.model == model).filter_map(|offer| offer.workload.as_deref()).collect();
        let lengths =
            crate::normalize::lengths(&self.workload).map(|(isl, osl)| format!("{isl}/{osl}")).unwrap_or_default();
        let workload =
            pick(&[&self.workload, &lengths], &workloads, slug).ok_or_else(|| match workloads.is_empty() {
                true => {
                    usage!(
                        "no point of {model} has a workload. Give them one with `inferlake run --set workload=NAME`."
                    )
                }
                false => usage!("{model} has no workload `{}`. It has: {}.", self.workload, workloads.join(", ")),
            })?;
        // Quantized checkpoints have names of their own, and one of them may well be the cheapest.
        let stems = [words(model), words(unqualified)];
        let is_kin =
            |offer: &&Offered| offer.model != model && stems.iter().any(|stem| words(&offer.model).starts_with(stem));
        let kin = offered.iter().filter(|offer| offer.workload.as_deref() == Some(workload)).filter(is_kin);
        let kin: Vec<&str> = kin.map(|offer| offer.model.as_str()).collect();
        if !kin.is_empty() {
            common.remark(format_args!("not ranked, since they are other models: {}. If they are the same, make them aliases in a catalog file.", kin.join(", ")));
        }
        Ok(format!("model = {} and workload = {}", sql_literal(model), sql_literal(workload)))
    }
}

/// Says where a row of the plan may promise more than the deployment gives.
async fn remark_on_doubts(workspace: &mut Workspace, common: &Common) -> Result<()> {
    for rerun in workspace.rows("slower_reruns").await?.parse()? {
        let SlowerRerun { point_id, hardware, date, artifact, drop_pct } = rerun;
        common.remark(format_args!(
            "perhaps outdated: point {point_id} on {hardware} was {drop_pct:.0}% slower on {date}, in {artifact}, which has \
             another setup or other labels. To use only the later: --where \"date >= '{date}'\""
        ));
    }
    for MixedBackends { hardware, one, another } in workspace.rows("mixed_backends").await?.parse()? {
        common.remark(format_args!(
            "mixed: the backends {one} and {another} share a frontier on {hardware}. If they are engines, map them on the \
             source: fields = {{ backend = \"framework\" }}"
        ));
    }
    Ok(())
}

fn pick<'a>(spellings: &[&str], known: &[&'a str], key: fn(&str) -> String) -> Option<&'a str> {
    let exact = spellings.iter().find_map(|spelling| known.iter().find(|name| *name == spelling));
    exact.or_else(|| known.iter().find(|name| spellings.iter().any(|spelling| key(spelling) == key(name)))).copied()
}
