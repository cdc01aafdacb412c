//! `plan` for a screen: the answer in a sentence, and then the tables behind it.

use std::sync::Arc;

use anyhow::Result;
use arrow::array::RecordBatch;
use arrow::compute::{SortColumn, SortOptions, concat_batches, lexsort_to_indices, take_record_batch};
use arrow::datatypes::Schema;

use super::{Plan, Planned, Tokens};
use crate::cli::output::{filled_columns, print, print_narrow, rounded, shown};
use crate::engine::Rows;
use crate::text::counted;

type Columns = Vec<(String, String)>;

impl Plan {
    pub(super) fn print_tables(&self, plan: &Rows, planned: &[Planned]) -> Result<()> {
        let tier = planned[0].price.replace('_', "-");
        let (tokens, statistic) = (if self.tokens == Tokens::Total { "total" } else { "output" }, self.statistic());
        let columns = |list: &str| -> Columns {
            let pairs = list.split(',').filter_map(|pair| pair.trim().split_once('='));
            pairs.map(|(column, heading)| (column.to_owned(), heading.to_owned())).collect()
        };
        let output_cost = match self.tokens {
            Tokens::Total => format!("usd_per_mtok_output_{}=$/M out", planned[0].price),
            Tokens::Output => String::new(),
        };
        let ranking = columns(&format!(
            "rank=#, series=series, basis=basis, {tokens}_tps_per_gpu=tok/s/GPU, {tokens}_tps_per_mw=tok/s/MW, usd_per_mtok=$/Mtok,
             {output_cost}, break_even_usd_per_hour=tie at $/h, caveats=caveats"
        ));
        let points = columns(&format!(
            "rank=#, part=part, point_id=point_id, measured_{tokens}_tps_per_gpu=tok/s/GPU, measured_usd_per_mtok=$/Mtok,
             measured_interactivity_tps=speed, measured_ttft_ms=TTFT {statistic}, {}, measured_attainment_pct=good %, measured_concurrency=users,
             measured_request_rate=req/s, measured_num_gpus=GPUs, measured_tp=TP, measured_artifact=artifact",
            if self.max_e2e.is_some() { format!("measured_e2e_ms=E2E {statistic}") } else { String::new() }
        ));
        // With a budget alone and no headroom, all that the fleet serves is what the budget buys.
        let has_headroom = self.has_demand() || self.utilization.is_some() || self.spares.is_some();
        let fleets = columns(&format!(
            "rank=#, part=part, replicas=replicas, gpus=GPUs, prefill_gpus=prefill, decode_gpus=decode, power_mw=MW,
             usd_per_hour=$/hour, {tokens}_tps=tok/s, {}, {}, fleet_break_even_usd_per_hour=tie at $/h",
            if self.demand_rps.is_some() { "request_rps=req/s" } else { "" },
            if has_headroom { "budget_tps=budget tok/s" } else { "" }
        ));

        let priced = planned.iter().filter(|row| row.usd_per_mtok.is_some()).count();
        let order = |otherwise: &str| match priced {
            0 => format!("by {otherwise}, since no {tier} price is known"),
            _ if priced < planned.len() => format!("by {tier} cost, then those without that price by {otherwise}"),
            _ => format!("cheapest first, at {tier} prices"),
        };
        print(format_args!("{}\n", shown(&wrapped(&self.answer(planned, &tier, priced)), self.format)))?;
        let by_rank = sorted(plan, "rank", false)?;
        let speed = if self.interactivity.is_some() { "At the speed asked for" } else { "Within the limits" };
        self.print_table(&format!("{speed}, {}:", order("throughput per GPU")), &by_rank, &ranking)?;
        let purpose = if self.is_sized() {
            "The measured point to deploy:"
        } else {
            "The best measured point that is fast enough:"
        };
        self.print_table(purpose, &by_rank, &points)?;
        if self.has_demand() {
            self.print_table(&format!("Fleets of those points, {}:", order("their GPUs")), plan, &fleets)?;
        } else if self.is_sized() {
            self.print_table(
                "Fleets of those points, the one that serves most first:",
                &sorted(plan, "budget_tps", true)?,
                &fleets,
            )?;
        }
        Ok(())
    }

    fn answer(&self, planned: &[Planned], tier: &str, priced: usize) -> String {
        let among = if priced < planned.len() { " that has a price".to_owned() } else { String::new() };
        let tokens = if self.tokens == Tokens::Total { "tokens" } else { "output tokens" };
        let most = planned
            .iter()
            .filter(|row| row.budget_tps > Some(0.0))
            .max_by(|a, b| a.budget_tps.unwrap_or(0.0).total_cmp(&b.budget_tps.unwrap_or(0.0)));
        let first = planned.iter().min_by_key(|row| row.rank).unwrap_or(&planned[0]);
        let of = |gpus: &i64, series: &str| format!("{} of {series}", counted(*gpus as u64, "GPU"));
        let (row, sentence) = match (&planned[0], most, first) {
            (row @ Planned { gpus: Some(gpus), series, usd_per_hour, .. }, ..) if self.has_demand() => {
                let sentence = match usd_per_hour {
                    Some(cost) => format!(
                        "The cheapest fleet{among} is {}, at ${} an hour, {tier}.",
                        of(gpus, series),
                        rounded(*cost)
                    ),
                    None => format!("The smallest fleet is {}.", of(gpus, series)),
                };
                (row, sentence + if row.over_budget == Some(true) { " It is over the power budget." } else { "" })
            }
            (_, Some(row @ Planned { gpus: Some(gpus), series, budget_tps: Some(tps), .. }), _) => {
                (row, format!("The budget serves most with {}: {} {tokens} a second.", of(gpus, series), rounded(*tps)))
            }
            _ if planned.iter().all(Planned::misses_the_budget) => return "The budget holds no replica.".to_owned(),
            (.., row @ Planned { series, usd_per_mtok: Some(cost), .. }) => {
                let measured = row.measured_usd_per_mtok.filter(|measured| *measured > 1.01 * cost);
                let measured = measured
                    .map(|own| format!(" That is interpolated: its best measured point costs ${}.", rounded(own)));
                let sentence =
                    format!("The cheapest{among} is {series}, at ${} per million {tokens}, {tier}.", rounded(*cost));
                (row, sentence + &measured.unwrap_or_default())
            }
            (.., row) => (row, format!("The most {tokens} per GPU come from {}.", row.series)),
        };
        sentence + &row.caveats.as_ref().map(|caveats| format!(" Mind its caveats: {caveats}.")).unwrap_or_default()
    }

    fn print_table(&self, heading: &str, rows: &Rows, columns: &Columns) -> Result<()> {
        let places = columns.iter().map(|(name, _)| rows.schema.index_of(name)).collect::<Result<Vec<_>, _>>()?;
        let fields =
            places.iter().zip(columns).map(|(&at, (_, heading))| rows.schema.field(at).clone().with_name(heading));
        let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
        let renamed = |batch: &RecordBatch| {
            RecordBatch::try_new(schema.clone(), places.iter().map(|&at| batch.column(at).clone()).collect())
        };
        let batches = rows.batches.iter().map(renamed).collect::<Result<_, _>>()?;
        print(format_args!("\n{heading}\n\n"))?;
        print_narrow(&filled_columns(&Rows { schema, batches }, |_| true)?, self.format)
    }
}

fn sorted(rows: &Rows, column: &str, descending: bool) -> Result<Rows> {
    let batch = concat_batches(&rows.schema, &rows.batches)?;
    let key = |name: &str, descending| {
        let values = batch.column(rows.schema.index_of(name)?).clone();
        anyhow::Ok(SortColumn { values, options: Some(SortOptions { descending, nulls_first: false }) })
    };
    Ok(take_record_batch(&batch, &lexsort_to_indices(&[key(column, descending)?, key("rank", false)?], None)?)?.into())
}

/// Each sentence on a line of its own.
fn wrapped(text: &str) -> String {
    text.replace(". ", ".\n")
}
