//! The scheduler and the executor.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use ballista_core::config::TaskSchedulingPolicy;
use ballista_core::registry::BallistaFunctionRegistry;
use ballista_executor::executor_process::{ExecutorProcessConfig, start_executor_process};
use ballista_scheduler::cluster::BallistaCluster;
use ballista_scheduler::config::SchedulerConfig;
use ballista_scheduler::scheduler_process::start_server;
use datafusion::prelude::SessionConfig;
use url::Url;

use super::settings::{config, runtime, state};
use crate::error::usage;

/// Executors ask for work, since a scheduler that pushes it loses count of the cores of tasks that outlive a query.
const SCHEDULING: TaskSchedulingPolicy = TaskSchedulingPolicy::PullStaged;
/// After this many seconds of silence, an executor's tasks go to another. A busy one speaks every five.
const LOST_AFTER_S: u64 = 20;

pub async fn scheduler(address: SocketAddr) -> Result<()> {
    let config = SchedulerConfig {
        bind_host: address.ip().to_string(),
        external_host: address.ip().to_string(),
        bind_port: address.port(),
        scheduling_policy: SCHEDULING,
        executor_timeout_seconds: LOST_AFTER_S,
        expire_dead_executor_interval_seconds: 2,
        no_executors_grace_period_seconds: LOST_AFTER_S,
        override_config_producer: Some(Arc::new(config)),
        override_session_builder: Some(Arc::new(state)),
        ..SchedulerConfig::default()
    };
    Ok(start_server(BallistaCluster::new_from_config(&config).await?, address, Arc::new(config)).await?)
}

pub async fn executor(
    scheduler: &str,
    address: SocketAddr,
    advertise: Option<String>,
    work_dir: Option<&Path>,
) -> Result<()> {
    let wrong = || usage!("`{scheduler}` is no scheduler's URL. Write it as df://HOST:PORT.");
    let url = Url::parse(scheduler).map_err(|_| wrong())?;
    let config = ExecutorProcessConfig {
        bind_host: address.ip().to_string(),
        external_host: advertise.or(Some(address.ip().to_string())),
        port: address.port(),
        // Nothing listens on a second port, and the scheduler should not call whoever has the default one.
        grpc_port: address.port(),
        scheduler_host: url.host_str().ok_or_else(wrong)?.to_owned(),
        scheduler_port: url.port().ok_or_else(wrong)?,
        scheduler_connect_timeout_seconds: 30,
        work_dir: work_dir.map(|folder| folder.display().to_string()),
        task_scheduling_policy: SCHEDULING,
        override_function_registry: Some(Arc::new(BallistaFunctionRegistry::from(&state(config())?))),
        override_runtime_producer: Some(Arc::new(|_: &SessionConfig| runtime())),
        override_config_producer: Some(Arc::new(config)),
        ..ExecutorProcessConfig::default()
    };
    Ok(start_executor_process(Arc::new(config)).await?)
}
