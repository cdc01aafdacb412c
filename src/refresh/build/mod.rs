//! Derives a version's tables scope by scope: each changed month by itself, then history from the earliest changed
//! month on, then what follows from the current points, then the rest.

mod artifacts;
mod history;
mod lake_wide;
mod monthly;
mod months;
mod neighbours;
mod new_days;
mod output;
mod pieces;
mod workloads;

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Context, Result};
use datafusion::logical_expr::{Expr, col, lit};
use futures::FutureExt;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;

use output::{fill_if_empty, merge};

use super::changes::Changes;
use super::{base_tables, requests};
use crate::budget::Budget;
use crate::derive::{Engine, Model, Parameters, Scope, UserSql, Workspace};
use crate::engine::Rows;
use crate::evidence::{Described, Evidence};
use crate::lake::{DataFile, Health, Lake, Table, Tables};
use crate::publish::Writer;
use crate::schema::base::Base;
use crate::schema::{Col, DECLARED, manifest};

/// They hold for the points of every month.
const VERDICTS: &str = "accuracy_verdicts";

pub struct Build {
    pub lake: Lake,
    pub writer: Writer,
    pub engine: Engine,
    pub parameters: Parameters,
    pub hardware: Rows,
    pub user_sql: UserSql,
    pub budget: Budget,
}

pub struct Built {
    pub tables: Tables,
    pub state: Tables,
    pub health: Health,
}

/// What every scope reads.
struct Shared {
    build: Build,
    evidence: Arc<Evidence>,
    base: Tables,
    duplicates: HashSet<i64>,
    held: Vec<(&'static str, Rows)>,
    /// For the scopes that run side by side.
    turns: Arc<Semaphore>,
}

impl Build {
    /// `derived` are the tables of the last version, published or not. No name is in both.
    /// `new_runs` are the files of `base` with the runs that were just read.
    pub async fn run(
        self,
        base: Tables,
        new_runs: &[DataFile],
        mut derived: Tables,
        mut changes: Changes,
    ) -> Result<Built> {
        let (evidence, duplicates) = (changes.evidence.clone(), changes.duplicates().into_iter().collect());
        let held = vec![
            ("hardware", self.hardware.clone()),
            ("raw_artifacts", manifest::records(&changes.entries)?.into()),
            ("metered_folders", manifest::metered_folders_table(&changes.entries)?.into()),
        ];
        // While one waits for a bucket, another can use its core.
        let has_spare =
            self.lake.store.location().folder().is_none() && self.budget.has_room_for_spare(self.budget.rows());
        let turns = Arc::new(Semaphore::new(self.budget.threads() + usize::from(has_spare)));
        let mut shared = Shared { build: self, evidence, base, duplicates, held, turns };
        for base in [Base::Claims, Base::Evaluations] {
            let rows = shared.load(&shared.base[base.name()]).await?.rows;
            shared.held.push((base.name(), rows));
        }
        let verdicts = shared.workspace(Scope::Artifact, 1)?.rows(VERDICTS).await?;
        let before = shared.read(&derived.get(VERDICTS).cloned().unwrap_or_default()).await?;
        if verdicts.parse::<serde_json::Value>()? != before.parse::<serde_json::Value>()? {
            changes.derive_all();
        }
        shared.held.push((VERDICTS, verdicts));
        let shared = Arc::new(shared);

        derived.retain(|name, table| table.partitioned && !shared.base.contains_key(name));
        let extended = new_days::months(&shared, std::mem::take(&mut changes.grown), new_runs, &derived).await?;
        let is_settled = |file: &DataFile| {
            !changes.months.contains(file.partition()) || extended.iter().any(|month| month == file.partition())
        };
        for (name, table) in &mut derived {
            let is_monthly = Model::find(name, Scope::Month).is_some();
            table.files.retain(|file| file.rows > 0 && (!is_monthly || is_settled(file)));
        }
        let runs = shared.base[Base::Runs.name()].only(|file| !is_settled(file) || new_runs.contains(file));
        let (units, Changes { entries, months, .. }) = (changes.units(), changes);
        let manifest =
            monthly::derive(&shared, &runs, units, &mut derived, || artifacts::manifest(&shared, entries)).await?;

        let (steps, points) = (neighbours::unchanged(&months, &mut derived), derived["points"].clone());
        let of_neighbours = shared.start(neighbours::derive(shared.clone(), months.clone(), points, steps)).await?;
        let of_history = shared.start(history::derive(shared.clone(), months, derived.clone())).await?;
        let of_artifacts = shared.start(artifacts::derive(shared.clone(), manifest, derived)).await?;
        let mut derived = of_history.await?;
        shared.build.writer.catch_up().await?;

        let mut inputs = history::with_last_checkpoint(&derived);
        let of_workloads = shared.start(workloads::derive(Scope::Workload, shared.clone(), inputs.clone())).await?;
        let steps = of_neighbours.await?;
        inputs.extend(steps.clone());
        let of_deployments = shared.start(workloads::derive(Scope::Deployment, shared.clone(), inputs.clone())).await?;
        let artifacts = of_artifacts.await?;
        inputs.extend(artifacts.clone());
        derived.extend(artifacts);
        let (of_lake, health) = shared.start(lake_wide::derive(shared.clone(), inputs)).await?.await?;
        merge([of_lake, of_workloads.await?, of_deployments.await?, steps].into_iter().flatten(), &mut derived);
        let built = shared.complete(derived, health).await;
        // The plans take a while to free, and publishing mostly waits.
        tokio::task::spawn_blocking(|| drop(shared));
        built
    }
}

impl Shared {
    /// Starts a scope as soon as it has a turn. All at once, they would slow those that others wait for.
    async fn start<T, F>(&self, scope: F) -> Result<impl Future<Output = Result<T>> + use<T, F>>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let (mut task, turn) = (JoinSet::new(), self.turns.clone().acquire_owned().await?);
        task.spawn(scope.inspect(|_| drop(turn)));
        crate::engine::share_work();
        Ok(async move { task.join_next().await.context("a task is gone")?? })
    }

    /// Adds the user's tables to the built-in ones, and parts them from the state.
    async fn complete(&self, mut all: Tables, health: Health) -> Result<Built> {
        all.extend(self.base.clone());
        // One that yields its name to the user's is still built upon.
        let is_published =
            |name: &String| DECLARED.contains_key(name) && !self.build.user_sql.tables.contains_key(name);
        let (mut tables, state): (Tables, Tables) = all.into_iter().partition(|(name, _)| is_published(name));
        merge(lake_wide::own_tables(self, &tables).await?, &mut tables);
        let filled = tables.iter_mut().map(|(name, table)| fill_if_empty(&self.build.writer, name, table));
        futures::future::try_join_all(filled.collect::<Vec<_>>()).await?;
        tables.values_mut().for_each(|table| table.files.sort_by(|a, b| a.month.cmp(&b.month)));
        Ok(Built { tables, state, health })
    }

    fn workspace(&self, scope: Scope, threads: usize) -> Result<Workspace> {
        let mut workspace = self.build.engine.workspace(scope, &self.build.parameters, threads);
        self.held.iter().try_for_each(|(name, rows)| workspace.hold(name, rows.clone()))?;
        Ok(workspace)
    }

    async fn load(&self, table: &Table) -> Result<Described> {
        self.describe(self.read(table).await?)
    }

    async fn read(&self, table: &Table) -> Result<Rows> {
        let mut rows = Rows::empty(table.schema());
        for file in &table.files {
            let batches = self.build.lake.read_in_batches(table, file, self.build.budget.batch_rows()).await?;
            rows.batches.extend(batches.collect::<Result<Vec<_>>>()?);
        }
        Ok(rows)
    }

    /// Base rows without those of duplicates, and with their dimensions decided.
    fn describe(&self, Rows { schema, batches }: Rows) -> Result<Described> {
        let batches = batches.iter().map(|batch| base_tables::without(batch, &self.duplicates));
        self.evidence.apply(Rows { schema, batches: batches.collect::<Result<_>>()? })
    }

    /// Whether these months have neither requests nor power samples.
    fn has_only_runs(&self, months: &[String]) -> bool {
        [requests::NAME, Base::Power.name()].iter().all(|name| of_months(&self.base[*name], months).rows() == 0)
    }

    fn is_no_duplicate(&self) -> Option<Expr> {
        let keys: Vec<Expr> = self.duplicates.iter().copied().map(lit).collect();
        (!keys.is_empty()).then(|| col(Col::ArtifactKey.name()).in_list(keys, true))
    }
}

fn of_months(table: &Table, months: &[String]) -> Table {
    table.only(|file| months.iter().any(|month| month == file.partition()))
}

/// Joins neighbouring units while they have at most `most` rows, since planning a query costs the same for any number.
fn pack<T>(units: impl IntoIterator<Item = Vec<T>>, rows: impl Fn(&[T]) -> u64, most: u64) -> Vec<Vec<T>> {
    let mut batches: Vec<Vec<T>> = Vec::new();
    for unit in units {
        match batches.last_mut() {
            Some(last) if rows(last) + rows(&unit) <= most => last.extend(unit),
            _ => batches.push(unit),
        }
    }
    batches
}

/// Conditions that part `rows` rows into pieces of about `most`, in which those that agree in `columns` stay together.
fn shares(columns: &[&str], rows: u64, most: u64) -> Vec<Option<Expr>> {
    let count = rows.div_ceil(most).max(1) as i64;
    let key = crate::engine::hash_key(columns.iter().copied().map(col).collect()) & lit(i64::MAX);
    (0..count).map(|share| (count > 1).then(|| (key.clone() % lit(count)).eq(lit(share)))).collect()
}
