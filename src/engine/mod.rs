//! DataFusion as inferlake sets it up: its settings, its memory and the functions that SQL lacks.

mod coalesce;
mod filters;
mod functions;
mod in_place;
mod json;
mod lookup;
mod median;
mod percentiles;
mod pool;
mod predicate;
mod rows;
mod spilled;
mod steps;
mod windows;

use std::sync::{Arc, LazyLock};

use anyhow::Result;
use datafusion::datasource::source::DataSourceExec;
use datafusion::execution::memory_pool::MemoryLimit;
use datafusion::execution::runtime_env::{RuntimeEnv, RuntimeEnvBuilder};
use datafusion::execution::{FunctionRegistry, SessionState, SessionStateBuilder};
use datafusion::logical_expr::AggregateUDF;
use datafusion::physical_optimizer::optimizer::PhysicalOptimizer;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::prelude::{SQLOptions, SessionConfig, SessionContext};

use crate::budget::Budget;

pub use functions::{functions, hash_key, row_hashes};
pub use json::{allow_arrows, bracket_arrows, with_json_as_text};
pub use predicate::{check_dates, check_predicate};
pub use rows::{Rows, with_shared_nulls};
pub use windows::windows;

pub const BATCH_ROWS: usize = 8192;
/// Each step of a query takes some time for each column of a batch, so wide tables are quicker in long ones.
pub const LONG_BATCH_ROWS: usize = 4 * BATCH_ROWS;
const MOST_VALUES: usize = 6_000_000;
/// Where they spill anyway, holding more gains nothing.
const MOST_BETWEEN_SPILLS: usize = 2_000_000;
/// They find nothing in the built-in SQL, but look at each of its columns.
const IDLE_RULES: [&str; 4] =
    ["eliminate_join", "extract_leaf_expressions", "push_down_leaf_projections", "rewrite_set_comparison"];

pub fn cores() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *CORES
}

/// Lets another thread take the task that this one last started or woke. Tokio would keep it for this thread, which
/// may compute for long.
pub fn share_work() {
    tokio::spawn(async {});
}

/// The memory and spill space that sessions share.
#[derive(Clone)]
pub struct Resources {
    runtime: Arc<RuntimeEnv>,
    /// How many values each use of `percentiles` may hold.
    most_values: usize,
}

impl Resources {
    pub fn new(budget: Budget) -> Result<Self> {
        let (mut runtime, bytes) = (RuntimeEnvBuilder::new(), budget.buffers().map(|bytes| bytes as usize));
        if let Some(bytes) = bytes {
            runtime = runtime.with_memory_pool(Arc::new(pool::Spilling::new(bytes)));
        }
        // Three timings are gathered at once, in lists that grow by doubling.
        let most_values = bytes.map_or(MOST_VALUES, |bytes| MOST_VALUES.min(bytes / (3 * 2 * size_of::<f64>())));
        Ok(Self { runtime: runtime.build_arc()?, most_values })
    }

    /// Has a query spill its `percentiles` if there are too many `values` to hold. Only a single partition can.
    pub fn make_room_for(&self, values: usize, state: &mut SessionState) -> Result<()> {
        if values > self.most_values {
            state.config_mut().options_mut().execution.target_partitions = 1;
            state.register_udaf(percentiles::percentiles(self.most_values.min(MOST_BETWEEN_SPILLS)).into())?;
        }
        Ok(())
    }
}

pub fn config(partitions: usize) -> SessionConfig {
    let mut config = SessionConfig::new().with_target_partitions(partitions).with_batch_size(BATCH_ROWS);
    config.options_mut().catalog.information_schema = true;
    config
}

pub fn session(resources: &Resources, partitions: usize) -> SessionContext {
    let mut session = session_with(resources, SessionStateBuilder::new().with_config(config(partitions)));
    allow_arrows(&mut session);
    session
}

/// A session that is quicker for the built-in SQL, but does not suit all.
pub fn session_for_built_in(resources: &Resources, partitions: usize) -> SessionContext {
    let mut config = config(partitions);
    // The built-in SQL is written so that one pass finds what there is to find.
    config.options_mut().optimizer.max_passes = 1;
    config.options_mut().optimizer.enable_round_robin_repartition = false;
    // A filter that a join fills in as it runs would stay in a plan that is used again.
    config.options_mut().set("datafusion.optimizer.enable_dynamic_filter_pushdown", "false").expect("it is an option");
    // One side of each join is small, and shuffling the other would copy it.
    config.options_mut().optimizer.repartition_joins = false;
    let is_limited = !matches!(resources.runtime.memory_pool.memory_limit(), MemoryLimit::Infinite);
    // Sorting a piece at once is quicker than merging its sorted batches, but takes memory that cannot be spilled.
    if !is_limited {
        config.options_mut().execution.sort_in_place_threshold_bytes = 32 << 20;
    }
    let mut rules = PhysicalOptimizer::new().rules;
    // Merging projections of a hundred columns takes longer than to run them.
    rules.retain(|rule| rule.name() != "ProjectionPushdown");
    rules.insert(0, Arc::new(lookup::JoinsAsLookups));
    rules.insert(1, Arc::new(filters::FiltersKeepBatches));
    rules.insert(2, Arc::new(in_place::WindowsInPlace { is_limited }));
    let session =
        session_with(resources, SessionStateBuilder::new().with_config(config).with_physical_optimizer_rules(rules));
    for rule in IDLE_RULES {
        session.remove_optimizer_rule(rule);
    }
    session.register_udf(coalesce::eager_coalesce());
    session.register_udaf(median::flat_median());
    session
}

fn session_with(resources: &Resources, state: SessionStateBuilder) -> SessionContext {
    let session = state.with_runtime_env(resources.runtime.clone()).with_default_features().build().into();
    register_functions(&session, resources.most_values);
    session
}

fn scans_a_file(plan: &Arc<dyn ExecutionPlan>) -> bool {
    plan.is::<DataSourceExec>() || plan.children().into_iter().any(scans_a_file)
}

/// `percentiles` spills beyond `most_values`.
pub fn aggregates(most_values: usize) -> [AggregateUDF; 2] {
    [percentiles::percentiles(most_values), steps::lasting_steps()]
}

pub fn register_functions(session: &SessionContext, most_values: usize) {
    functions().into_iter().for_each(|function| session.register_udf(function));
    aggregates(most_values).into_iter().for_each(|aggregate| session.register_udaf(aggregate));
    windows().into_iter().for_each(|window| session.register_udwf(window));
}

/// Allows queries only, so that a user's SQL changes neither the lake nor any other file.
pub fn read_only() -> SQLOptions {
    SQLOptions::new().with_allow_ddl(false).with_allow_dml(false).with_allow_statements(false)
}

#[cfg(not(feature = "cluster"))]
pub fn no_cluster() -> anyhow::Error {
    crate::error::usage!("this build has no cluster support. Install it with `cargo install --features cluster`.")
}

/// What is wrong with a user's SQL, without the list of a wide table's columns, which buries it.
pub fn complaint(error: &datafusion::error::DataFusionError) -> String {
    let message = match error.find_root() {
        datafusion::error::DataFusionError::SQL(cause, _) => cause.to_string(),
        _ => error.strip_backtrace(),
    };
    match message.split_once("Valid fields are") {
        Some((short, _)) => {
            format!("{} Text goes in 'single quotes'; `describe TABLE` lists the columns.", short.trim_end())
        }
        None => message,
    }
}
