//! `compare` at equal load: a row for each pair and metric, or for each metric over all the pairs.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;

use super::gate::Gate;
use super::{Answer, Compare};
use crate::cli::arguments::Common;
use crate::cli::output::{Format, filled_columns, varies};
use crate::derive::Workspace;
use crate::engine::Rows;
use crate::error::{suggestion, usage};
use crate::schema::{self, DECLARED};
use crate::text::counted;

/// The columns that fit a screen. CSV and JSON have them all.
const IN_A_TABLE: &str = "model hardware workload concurrency request_rate metric baseline_value candidate_value \
                          change_pct ci_low_pct ci_high_pct verdict caveats";
/// A table has these too, where they tell its rows apart.
const IF_THEY_VARY: &str = "date framework framework_version precision spec_decoding serving num_gpus prefill_gpus \
                            decode_gpus tp pp dp ep variant case_name labels setup";
/// Of each kind, the first metric that there is stands in the overall remark.
const HEADLINES: [&[&str]; 3] = [
    &["output_tps", "total_tps", "total_tps_per_gpu", "request_rps"],
    &["ttft_p50_ms", "ttft_mean_ms"],
    &["tpot_p50_ms", "tpot_mean_ms"],
];
const POINTS_NAMED: usize = 10;

#[derive(Deserialize)]
struct Unpaired {
    problem: String,
    point: String,
}

#[derive(Deserialize)]
struct Pair {
    differs_in: String,
    is_ambiguous: bool,
}

#[derive(Deserialize)]
struct Incomplete {
    cause: String,
    pairs: u64,
}

#[derive(Deserialize)]
struct Overall {
    metric: String,
    pairs: u64,
    change_pct: f64,
    verdict: String,
    wins: u64,
}

pub async fn answer(compare: &Compare, common: &Common) -> Result<Answer> {
    let (mut parameters, known) = (compare.parameters(), &schema::groups()["compared_metrics"]);
    if let Some(unknown) = compare.metrics.iter().find(|metric| !known.contains(metric)) {
        let hint = suggestion(unknown, known.iter().map(String::as_str));
        return Err(usage!("`{unknown}` is no throughput or latency that pairs are compared in. {hint}"));
    }
    if !compare.metrics.is_empty() {
        parameters = parameters.with("compared_metrics", std::collections::BTreeSet::from_iter(&compare.metrics));
    }
    let mut workspace = compare.workspace(common, parameters).await?;
    let mut unpaired: Vec<Unpaired> = workspace.rows("unpaired").await?.parse()?;
    let missing = unpaired.extract_if(.., |point| compare.require_all && point.problem != "candidate");
    let missing = missing.map(|point| point.point).collect();
    let incomplete: Vec<Incomplete> = workspace.rows("incomplete_pairs").await?.parse()?;
    let mut remarks = remarks(&mut workspace, &unpaired, &incomplete).await?;
    let gate = match compare.has_gate() {
        true => Gate { missing, ..Gate::of(&mut workspace, compare.threshold, &mut remarks).await? },
        false => Gate::default(),
    };
    let overall = workspace.rows("overall").await?;
    if compare.overall {
        return Ok(Answer { rows: overall, overall: None, remarks, gate });
    }
    let rows = shown(&workspace.rows("compared").await?, compare.format)?;
    Ok(Answer {
        rows,
        overall: sentence(&overall.parse()?, &compare.metrics, incomplete.iter().map(|some| some.pairs).sum()),
        remarks,
        gate,
    })
}

fn shown(compared: &Rows, format: Format) -> Result<Rows> {
    let declared = schema::arrow_schema(&DECLARED["comparisons"].columns);
    let batches = compared.batches.iter().map(|batch| schema::conform(batch, &declared)).collect::<Result<_>>()?;
    let rows = Rows { schema: declared, batches };
    let is_in = |list: &str, name: &str| list.split(' ').any(|column| column == name);
    match format {
        Format::Csv | Format::Json => Ok(rows),
        _ => filled_columns(&rows, |name| is_in(IN_A_TABLE, name) || is_in(IF_THEY_VARY, name) && varies(&rows, name)),
    }
}

fn sentence(all: &[Overall], asked: &[String], withheld: u64) -> Option<String> {
    let find = |metric: &&str| all.iter().find(|row| row.metric == *metric);
    let mut named: Vec<&Overall> = HEADLINES.iter().filter_map(|kind| kind.iter().find_map(find)).collect();
    if named.is_empty() || !asked.is_empty() {
        named = all.iter().take(HEADLINES.len()).collect();
    }
    let part = |Overall { metric, pairs, change_pct, verdict, wins }: &&Overall| {
        format!("{metric} {change_pct:+.1}%, {verdict}, ahead in {wins} of {}", counted(*pairs, "pair"))
    };
    let without =
        if withheld > 0 { format!(", without {} withheld", counted(withheld, "pair")) } else { String::new() };
    let rest = if all.len() > named.len() { " --overall has every metric." } else { "" };
    (!named.is_empty())
        .then(|| format!("Overall{without}: {}.{rest}", named.iter().map(part).collect::<Vec<_>>().join("; ")))
}

async fn remarks(workspace: &mut Workspace, unpaired: &[Unpaired], incomplete: &[Incomplete]) -> Result<Vec<String>> {
    let mut differences: BTreeMap<String, u64> = BTreeMap::new();
    for pair in workspace.rows("matches").await?.parse::<Pair>()?.into_iter().filter(|pair| !pair.is_ambiguous) {
        *differences.entry(pair.differs_in).or_default() += 1;
    }
    let differ = |(columns, pairs): (String, u64)| {
        let columns = if columns.is_empty() { "no dimension" } else { &columns };
        format!("{}: they differ in {columns}.", counted(pairs, "pair"))
    };
    let mut remarks: Vec<String> = differences.into_iter().map(differ).collect();
    for (problem, heading) in [
        ("ambiguous", "Ambiguous, since several baseline points fit equally; narrow --baseline"),
        ("baseline", "No partner for the baseline"),
        ("candidate", "No partner for the candidate"),
    ] {
        let points: Vec<&Unpaired> = unpaired.iter().filter(|point| point.problem == problem).collect();
        remarks.extend(points.iter().take(POINTS_NAMED).map(|point| format!("{heading}: {}", point.point)));
        remarks.extend(
            (points.len() > POINTS_NAMED)
                .then(|| format!("{heading}: {}", counted((points.len() - POINTS_NAMED) as u64, "more point"))),
        );
    }
    for Incomplete { cause, pairs } in incomplete {
        let why = match cause.as_str() {
            "failures" => "withheld, since requests failed. Pass --allow-failures to compare them",
            "lengths" => "withheld, since their real lengths differ. If replies stopped early, run with --ignore-eos",
            "blocked" => "withheld, since a caveat blocks the candidate. The table caveats says why",
            "blocked_baseline" => "withheld, since a caveat blocks the baseline. Add `and not blocked` to --baseline",
            _ => "no figures, since a side lost requests in every round. Raise max_failed_pct on the source",
        };
        remarks.push(format!("{}: {why}.", counted(*pairs, "pair")));
    }
    Ok(remarks)
}
