//! The artifact scope: what was read, the audit, and the predictions and probes.

use std::sync::Arc;

use anyhow::Result;

use super::Shared;
use super::output::Output;
use crate::derive::Scope;
use crate::engine::Rows;
use crate::lake::Tables;
use crate::schema::base::Base;
use crate::schema::manifest::{self, Entry};

/// Begins to store the manifest.
pub fn manifest(shared: &Shared, entries: Vec<Entry>) -> Result<(Rows, Output)> {
    let (manifest, mut state) = (Rows::from(manifest::to_batch(&entries)?), Output::new(&shared.build.writer));
    state.built_in(manifest::NAME, false, manifest.stream())?;
    Ok((manifest, state))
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
