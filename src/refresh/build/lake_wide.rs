//! The lake scope: the findings and the summary. The user's own tables come after all others.

use std::sync::Arc;

use anyhow::Result;

use super::Shared;
use super::output::Output;
use crate::derive::Scope;
use crate::engine;
use crate::error::usage;
use crate::lake::{Health, Tables};
use crate::refresh::health;
use crate::schema::base::Base;

pub async fn derive(shared: Arc<Shared>, inputs: Tables) -> Result<(Tables, Health)> {
    let mut workspace = shared.workspace(Scope::Lake, engine::cores())?;
    inputs.iter().try_for_each(|(name, table)| workspace.attach(name, table))?;
    workspace.hold(Base::Findings.name(), shared.load(&shared.base[Base::Findings.name()]).await?.rows)?;
    let output = Output::of(Scope::Lake, &mut workspace, &shared).await?;
    let health = health::of(&mut workspace).await?;
    Ok((output.finish().await?, health))
}

pub async fn own_tables(shared: &Shared, built_in: &Tables) -> Result<Tables> {
    let (build, user_sql) = (&shared.build, &shared.build.user_sql);
    let mut workspace = build.engine.workspace_for(user_sql, engine::cores());
    built_in.iter().try_for_each(|(name, table)| workspace.attach(name, table))?;
    let mut output = Output::new(&build.writer);
    for (name, query) in &user_sql.tables {
        output.own(name, workspace.rows(name).await?).map_err(|error| usage!("{}: {error}.", query.file.display()))?;
    }
    for check in user_sql.checks.keys() {
        workspace.check(check).await?;
    }
    output.finish().await
}
