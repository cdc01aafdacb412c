//! The neighbours scope: what follows from a month together with the one before it and the one after.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;

use super::output::{Output, merge};
use super::{Shared, months, of_months, pack, shares};
use crate::derive::Scope;
use crate::lake::{Table, Tables};

/// So many points, of which only a few figures are read, take the memory of one run.
const POINTS_PER_RUN: u64 = 11;

/// Takes the scope's tables out of `derived`, less the months that must be derived again.
pub fn unchanged(changed: &BTreeSet<String>, derived: &mut Tables) -> Tables {
    let stale = months::with_neighbours(changed);
    let kept = Scope::Neighbours.models().filter_map(|model| derived.remove_entry(model.name));
    kept.map(|(name, table)| (name, table.only(|file| !stale.iter().any(|month| month == file.partition())))).collect()
}

pub async fn derive(
    shared: Arc<Shared>,
    changed: BTreeSet<String>,
    points: Table,
    mut tables: Tables,
) -> Result<Tables> {
    let seen = |wanted: &[String]| of_months(&points, &months::with_neighbours(wanted));
    let most = POINTS_PER_RUN * shared.build.budget.rows();
    let units = months::with_neighbours(&changed).into_iter().map(|month| vec![month]);
    let mut batches = pack(units, |wanted| of_months(&points, wanted).rows(), most);
    if batches.is_empty() && tables.is_empty() {
        batches.push(Vec::new());
    }
    for wanted in batches {
        let points = seen(&wanted);
        for share in shares(&["deployment_id"], points.rows(), most + most / 2) {
            let mut workspace = shared.workspace(Scope::Neighbours, 1)?;
            workspace.attach_where("points", &points, share)?;
            workspace.hold("wanted_months", months::table(&wanted)?)?;
            merge(Output::of(Scope::Neighbours, &mut workspace, &shared).await?.finish().await?, &mut tables);
        }
    }
    Ok(tables)
}
