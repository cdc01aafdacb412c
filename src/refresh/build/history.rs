//! The history scope: which points were current when. Each batch of months starts from a checkpoint: the points that
//! were still current at the end of the one before.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;

use super::output::{Output, merge};
use super::{Shared, months, of_months, pack, shares};
use crate::derive::Scope;
use crate::lake::{Table, Tables};
use crate::schema::month_order;

const CHECKPOINTS: &str = "still_current";
/// So many points of the timeline take the memory of one run.
const POINTS_PER_RUN: u64 = 2;

/// Brings the history in `derived` up to date, and adds the current points.
pub async fn derive(shared: Arc<Shared>, changed: BTreeSet<String>, mut derived: Tables) -> Result<Tables> {
    let mut output = Output::new(&shared.build.writer);
    trace(&shared, &changed, &mut derived, &mut output).await?;
    shared.build.engine.progress.stage("deriving the frontier and the rest", 1);
    derived.extend(current(&shared, &with_last_checkpoint(&derived)).await?);
    merge(output.finish().await?, &mut derived);
    Ok(derived)
}

/// The tables as later scopes read them.
pub fn with_last_checkpoint(derived: &Tables) -> Tables {
    let mut tables = derived.clone();
    tables.insert(CHECKPOINTS.to_owned(), last_month(&derived[CHECKPOINTS]));
    tables
}

async fn trace(shared: &Shared, changed: &BTreeSet<String>, derived: &mut Tables, output: &mut Output) -> Result<()> {
    let is_settled = |month: &str| changed.iter().all(|other| month_order(month) < month_order(other));
    let start = derived.get(CHECKPOINTS).map(|table| last_month(&table.only(|file| is_settled(file.partition()))));
    let start = start.as_ref().and_then(|table| table.files.first()).map(|file| month_order(file.partition()));
    let is_retraced = |month: &str| Some(month_order(month)) > start;
    for model in Scope::History.models() {
        derived.entry(model.name.into()).and_modify(|table| table.files.retain(|file| !is_retraced(file.partition())));
    }
    let points = derived["points"].only(|file| is_retraced(file.partition()));
    let mut months: Vec<&str> = points.files.iter().map(|file| file.partition()).collect();
    months.sort_by_key(|month| month_order(month));
    months.dedup();
    let most = POINTS_PER_RUN * shared.build.budget.rows();
    let units = months.into_iter().map(|month| vec![month.to_owned()]);
    let mut batches = pack(units, |months| of_months(&points, months).rows(), most);
    if batches.is_empty() && !derived.contains_key(CHECKPOINTS) {
        batches.push(Vec::new());
    }
    let progress = &shared.build.engine.progress;
    progress.stage("tracing history", batches.len());
    for months in batches {
        let (points, before) =
            (of_months(&points, &months), derived.get(CHECKPOINTS).map(last_month).unwrap_or_default());
        let traced = months::following(before.files.first().map(|file| file.partition()), &months);
        for share in shares(&["series_id"], points.rows() + before.rows(), most + most / 3) {
            // The neighbours scope runs beside it.
            let mut workspace = shared.workspace(Scope::History, shared.build.budget.threads().div_ceil(2))?;
            workspace.attach_where("points", &points, share.clone())?;
            workspace.attach_where("current_before", &before, share)?;
            // The last month, and the one before it, from which the next night in the last will start.
            workspace.hold("raw_checkpoints", months::table(months.iter().rev().take(2))?)?;
            workspace.hold("traced_months", months::table(&traced)?)?;
            output.pass_on(Output::of(Scope::History, &mut workspace, shared).await?, CHECKPOINTS, derived).await?;
        }
        progress.step();
    }
    Ok(())
}

async fn current(shared: &Shared, inputs: &Tables) -> Result<Tables> {
    let mut workspace = shared.workspace(Scope::Current, shared.build.budget.threads())?;
    inputs.iter().try_for_each(|(name, table)| workspace.attach(name, table))?;
    Output::of(Scope::Current, &mut workspace, shared).await?.finish().await
}

fn last_month(table: &Table) -> Table {
    let last = table.files.iter().map(|file| month_order(file.partition())).max();
    table.only(|file| Some(month_order(file.partition())) == last)
}
