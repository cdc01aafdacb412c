//! What all the workspaces of one command share.

use anyhow::Result;

use super::models::Scope;
use super::parameters::Parameters;
use super::plans::Plans;
use super::user_sql::UserSql;
use super::workspace::{Models, Workspace};
use crate::budget::Budget;
use crate::engine::Resources;
use crate::lake::Lake;
use crate::progress::Progress;

/// Where and with what SQL is run.
#[derive(Clone)]
pub struct Engine {
    pub(super) resources: Resources,
    pub(super) lake: Lake,
    pub progress: Progress,
    pub(super) plans: Plans,
    #[cfg(feature = "cluster")]
    pub(super) cluster: Option<std::sync::Arc<crate::cluster::Cluster>>,
}

impl Engine {
    pub fn new(lake: &Lake, budget: Budget, progress: &Progress) -> Result<Self> {
        Ok(Self {
            resources: Resources::new(budget)?,
            lake: lake.clone(),
            progress: progress.clone(),
            plans: Plans::default(),
            #[cfg(feature = "cluster")]
            cluster: None,
        })
    }

    /// Sends the queries that read from the lake to the Ballista scheduler at `url`.
    #[cfg(feature = "cluster")]
    pub async fn on_cluster(self, url: &str) -> Result<Self> {
        Ok(Self { cluster: Some(crate::cluster::Cluster::connect(url, &self.lake.store).await?.into()), ..self })
    }

    #[cfg(not(feature = "cluster"))]
    pub async fn on_cluster(self, _: &str) -> Result<Self> {
        Err(crate::engine::no_cluster())
    }

    /// A workspace for the built-in models of one scope.
    pub fn workspace(&self, scope: Scope, parameters: &Parameters, threads: usize) -> Workspace {
        Workspace::new(self, Models::BuiltIn(scope), parameters.clone(), threads)
    }

    /// A workspace whose only models are the user's.
    pub fn workspace_for(&self, user_sql: &UserSql, threads: usize) -> Workspace {
        Workspace::new(self, Models::Users(user_sql.clone()), Parameters::default(), threads)
    }
}
