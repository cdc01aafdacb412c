//! The month scope: what follows from one month's rows alone. Batches of months, or pieces of one, are derived side by side.

use std::pin::pin;
use std::sync::Arc;

use anyhow::Result;
use futures::future::{lazy, maybe_done};
use tokio::task::JoinSet;

use super::output::{Output, merge};
use super::pieces::{self, Piece};
use super::{Shared, of_months, pack};
use crate::derive::{Scope, Workspace};
use crate::engine::{self, Rows};
use crate::evidence::Described;
use crate::lake::{DataFile, Table, Tables};
use crate::refresh::requests;
use crate::schema::base::Base;
use crate::text::counted;

/// A batch is not made smaller than this to keep another core busy.
const FEWEST_RUNS: u64 = 12_000;
/// A plan serves tables of thousands of rows, if it was made for one.
const REHEARSED_RUNS: u64 = 2_000;

/// Adds what follows from `runs` to `derived`. The months of each of `units` must be derived together.
/// `meanwhile` is done once the smallest batch has started, so that the others find their first queries planned.
pub async fn derive<T>(
    shared: &Arc<Shared>,
    runs: &Table,
    units: Vec<Vec<String>>,
    derived: &mut Tables,
    meanwhile: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let budget = shared.build.budget;
    let rows = |months: &[String]| of_months(runs, months).rows();
    let (months, most) = (units.concat(), budget.rows());
    // While one batch waits for a bucket, or under a limit for the disk, another can use its core.
    let waits = budget.is_limited() || shared.build.lake.store.location().folder().is_none();
    let all = rows(&months);
    let is_long = all > most * budget.threads() as u64;
    let largest = pack(units.clone(), rows, most).iter().map(|months| rows(months).min(most)).max().unwrap_or(0);
    let slots = budget.threads() + usize::from(waits && is_long && budget.has_room_for_spare(largest));
    // The smallest batches of which no slot gets a second.
    let packed = |runs_in_each: u64| pack(units.clone(), rows, runs_in_each);
    let share = (all / slots as u64).max(FEWEST_RUNS);
    let mut sizes = (share..most).step_by(share as usize / 10).map(packed);
    let mut batches = sizes.find(|batches| batches.len() <= slots).unwrap_or_else(|| packed(most));
    // With no months at all, one pass still gives the tables their columns.
    if batches.is_empty() && derived.is_empty() {
        batches.push(Vec::new());
    }
    batches.sort_by_key(|months| rows(months));
    let count: u64 = batches.iter().map(|months| rows(months).div_ceil(most)).sum();
    let at_once = slots.min(count as usize).max(1);
    let progress = &shared.build.engine.progress;
    progress.stage(format_args!("deriving {}", counted(months.len() as u64, "month")), batches.len());
    let (mut rehearsal, has_spare_core) = (JoinSet::new(), count == 1 && engine::cores() > 1 && !budget.is_limited());
    if let Some(file) = file_to_rehearse(shared, runs, &months).filter(|_| has_spare_core && all >= FEWEST_RUNS) {
        rehearsal.spawn(rehearse(shared.clone(), months.clone(), file));
    }
    let threads = if rehearsal.is_empty() { engine::cores() } else { engine::cores() - 1 }.div_ceil(at_once);
    let (mut running, mut meanwhile) = (JoinSet::<Result<Tables>>::new(), pin!(maybe_done(lazy(|_| meanwhile()))));
    for months in batches {
        let runs = of_months(runs, &months);
        let pieces = match runs.rows() > most {
            true => pieces::of(shared, &runs, &months).await?.into_iter().map(Some).collect(),
            false => vec![None],
        };
        for piece in pieces {
            if running.len() == at_once {
                merge(running.join_next().await.transpose()?.transpose()?.unwrap_or_default(), derived);
            }
            running.spawn(batch(shared.clone(), months.clone(), runs.clone(), piece, threads));
            engine::share_work();
            meanwhile.as_mut().await;
        }
        progress.step();
    }
    while let Some(tables) = running.join_next().await {
        merge(tables??, derived);
    }
    meanwhile.as_mut().await;
    meanwhile.take_output().expect("it is done")
}

async fn batch(
    shared: Arc<Shared>,
    months: Vec<String>,
    runs: Table,
    piece: Option<Piece>,
    threads: usize,
) -> Result<Tables> {
    let runs = match piece {
        Some(piece) => piece.load()?,
        None => shared.load(&runs).await?,
    };
    let output = Output::of(Scope::Month, &mut workspace(&shared, &months, runs, threads)?, &shared).await?;
    output.finish().await
}

/// There is none beside requests or power samples, since all of those would be read twice.
fn file_to_rehearse(shared: &Shared, runs: &Table, months: &[String]) -> Option<DataFile> {
    let files = runs.files.iter().filter(|file| file.rows >= REHEARSED_RUNS && shared.has_only_runs(months)).cloned();
    files.min_by_key(|file| file.bytes)
}

/// Derives a few runs of a lone batch for nothing, so that its queries are planned on another core while it is loaded.
async fn rehearse(shared: Arc<Shared>, months: Vec<String>, file: DataFile) -> Result<()> {
    let runs = &shared.base[Base::Runs.name()];
    let first = shared.build.lake.read_in_batches(runs, &file, REHEARSED_RUNS as usize).await?.next().transpose()?;
    let runs = shared.describe(Rows { schema: runs.schema(), batches: Vec::from_iter(first) })?;
    let mut workspace = workspace(&shared, &months, runs, 1)?.silent();
    for model in Scope::Month.stored().into_iter().chain(Scope::Month.checks()) {
        workspace.rows(model.name).await?;
    }
    Ok(())
}

fn workspace(shared: &Shared, months: &[String], runs: Described, threads: usize) -> Result<Workspace> {
    let (Described { rows, origins, doubts }, base) = (runs, |name: &str| of_months(&shared.base[name], months));
    let mut workspace = shared.workspace(Scope::Month, threads)?;
    for (name, rows) in [(Base::Runs.name(), rows), ("raw_origins", origins), ("evidence_doubts", doubts)] {
        workspace.hold(name, rows)?;
    }
    workspace.attach_where(Base::Power.name(), &base(Base::Power.name()), shared.is_no_duplicate())?;
    workspace.attach(requests::NAME, &base(requests::NAME))?;
    Ok(workspace)
}
