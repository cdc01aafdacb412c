//! What the client, the scheduler and the executors must agree on.

use std::path::Path;
use std::sync::Arc;

use ballista::prelude::SessionConfigExt;
use datafusion::common::exec_datafusion_err;
use datafusion::execution::object_store::{DefaultObjectStoreRegistry, ObjectStoreRegistry};
use datafusion::execution::runtime_env::{RuntimeEnv, RuntimeEnvBuilder};
use datafusion::execution::{SessionState, SessionStateBuilder};
use datafusion::prelude::SessionConfig;
use object_store::ObjectStore;
use url::Url;

use crate::engine;
use crate::store::Location;

const PARTITIONS: usize = 8;

pub fn config() -> SessionConfig {
    let config = SessionConfig::new_with_ballista().with_target_partitions(PARTITIONS).with_information_schema(true);
    // With Ballista 55's adaptive planner, some of the built-in queries never end.
    config.with_ballista_adaptive_query_planner(false)
}

pub fn state(config: SessionConfig) -> datafusion::error::Result<SessionState> {
    let mut builder =
        SessionStateBuilder::new().with_default_features().with_config(config).with_runtime_env(runtime()?);
    builder.scalar_functions().get_or_insert_default().extend(engine::functions().into_iter().map(Arc::new));
    builder.aggregate_functions().get_or_insert_default().extend(engine::aggregates(usize::MAX).map(Arc::new));
    builder.window_functions().get_or_insert_default().extend(engine::windows().map(Arc::new));
    Ok(builder.build())
}

pub fn runtime() -> datafusion::error::Result<Arc<RuntimeEnv>> {
    RuntimeEnvBuilder::new().with_object_store_registry(Arc::new(Stores::default())).build_arc()
}

/// Connects to whichever bucket a plan names, with this process's own environment. No credential is ever sent.
#[derive(Debug, Default)]
struct Stores(DefaultObjectStoreRegistry);

impl ObjectStoreRegistry for Stores {
    fn register_store(&self, url: &Url, store: Arc<dyn ObjectStore>) -> Option<Arc<dyn ObjectStore>> {
        self.0.register_store(url, store)
    }

    fn get_store(&self, url: &Url) -> datafusion::error::Result<Arc<dyn ObjectStore>> {
        self.0.get_store(url).or_else(|_| {
            let connected = Location::parse(url.as_str(), Path::new("/")).and_then(|location| location.connect());
            let (store, _) = connected.map_err(|error| exec_datafusion_err!("{}", crate::error::describe(&error)))?;
            self.0.register_store(url, store.clone());
            Ok(store)
        })
    }
}
