//! The artifact scope: what was read, the audit, and the predictions and probes.

use std::sync::Arc;

use anyhow::{Context, Result};
use tokio::task::JoinSet;

use super::Shared;
use super::output::Output;
use crate::derive::Scope;
use crate::engine::Rows;
use crate::lake::Tables;
use crate::schema::base::Base;
use crate::schema::manifest::{self, Entry};

/// Begins to store the manifest, which keeps a core busy while the months' queries are planned.
pub fn manifest(shared: &Shared, entries: Vec<Entry>) -> impl Future<Output = Result<(Rows, Output)>> + use<> {
    let (mut state, mut task) = (Output::new(&shared.build.writer), JoinSet::new());
    task.spawn(async move {
        let manifest = Rows::from(manifest::to_batch(&entries)?);
        state.built_in(manifest::NAME, false, manifest.stream())?;
        // So many small strings take a while to free.
        tokio::task::spawn_blocking(|| drop(entries));
        Ok((manifest, state))
    });
    async move { task.join_next().await.context("a task is gone")?? }
}

pub async fn derive(shared: Arc<Shared>, (manifest, state): (Rows, Output), monthly: Tables) -> Result<Tables> {
    let mut workspace = shared.workspace(Scope::Artifact, 1)?;
    monthly.iter().try_for_each(|(name, table)| workspace.attach(name, table))?;
    workspace.hold(manifest::NAME, manifest)?;
    for base in [Base::Predictions, Base::Probes] {
        workspace.hold(base.name(), shared.load(&shared.base[base.name()]).await?.rows)?;
    }
    let output = Output::of(Scope::Artifact, &mut workspace, &shared).await?;
    Ok(output.finish().await?.into_iter().chain(state.finish().await?).collect())
}
