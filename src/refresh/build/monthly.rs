//! The month scope: what follows from one month's rows alone. Batches of months, or pieces of one, are derived side by side.

use std::sync::Arc;

use anyhow::Result;
use tokio::task::JoinSet;

use super::output::{Output, merge};
use super::pieces::{self, Piece};
use super::{Shared, of_months, pack};
use crate::derive::Scope;
use crate::engine;
use crate::evidence::Described;
use crate::lake::Tables;
use crate::refresh::requests;
use crate::schema::base::Base;
use crate::text::counted;

/// A batch is not made smaller than this to keep another core busy.
const FEWEST_RUNS: u64 = 12_000;

/// The months of each of `units` must be derived together.
pub async fn derive(shared: &Arc<Shared>, units: Vec<Vec<String>>, derived: &mut Tables) -> Result<()> {
    let (runs, budget) = (&shared.base[Base::Runs.name()], shared.build.budget);
    let rows = |months: &[String]| of_months(runs, months).rows();
    let (months, most) = (units.concat(), budget.rows());
    // While one batch waits for the disk, another can use its core, if there is memory and work for both.
    let all = rows(&months);
    let slots = budget.threads() + usize::from(!budget.is_limited() && all > most * budget.threads() as u64);
    // The smallest batches of which no slot gets a second.
    let packed = |runs_in_each: u64| pack(units.clone(), rows, runs_in_each);
    let share = (all / slots as u64).max(FEWEST_RUNS);
    let mut sizes = (share..most).step_by(share as usize / 10).map(packed);
    let mut batches = sizes.find(|batches| batches.len() <= slots).unwrap_or_else(|| packed(most));
    // With no months at all, one pass still gives the tables their columns.
    if batches.is_empty() && derived.is_empty() {
        batches.push(Vec::new());
    }
    let count: u64 = batches.iter().map(|months| rows(months).div_ceil(most)).sum();
    let at_once = slots.min(count as usize).max(1);
    let progress = &shared.build.engine.progress;
    progress.stage(format_args!("deriving {}", counted(months.len() as u64, "month")), batches.len());
    let mut running: JoinSet<Result<Tables>> = JoinSet::new();
    for months in batches {
        let pieces = match rows(&months) > most {
            true => pieces::of(shared, &months).await?.into_iter().map(Some).collect(),
            false => vec![None],
        };
        for piece in pieces {
            if running.len() == at_once {
                merge(running.join_next().await.transpose()?.transpose()?.unwrap_or_default(), derived);
            }
            running.spawn(batch(shared.clone(), months.clone(), piece, engine::cores().div_ceil(at_once)));
        }
        progress.step();
    }
    while let Some(tables) = running.join_next().await {
        merge(tables??, derived);
    }
    Ok(())
}

async fn batch(shared: Arc<Shared>, months: Vec<String>, piece: Option<Piece>, threads: usize) -> Result<Tables> {
    let base = |name: &str| of_months(&shared.base[name], &months);
    let Described { rows, origins, doubts } = match piece {
        Some(piece) => piece.load()?,
        None => shared.load(&base(Base::Runs.name())).await?,
    };
    let mut workspace = shared.workspace(Scope::Month, threads)?;
    for (name, rows) in [(Base::Runs.name(), rows), ("raw_origins", origins), ("evidence_doubts", doubts)] {
        workspace.hold(name, rows)?;
    }
    workspace.attach_where(Base::Power.name(), &base(Base::Power.name()), shared.is_no_duplicate())?;
    workspace.attach(requests::NAME, &base(requests::NAME))?;
    let output = Output::of(Scope::Month, &mut workspace, &shared).await?;
    drop(workspace);
    output.finish().await
}
