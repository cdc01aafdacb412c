//! A large month that only gains days keeps its files. The new days are derived as one more piece of it.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Deserialize;

use super::{Shared, of_months};
use crate::derive::Scope;
use crate::lake::{DataFile, Tables};
use crate::refresh::base_tables::is_crowded;
use crate::schema::base::Base;

/// A month of less than this share of a piece is quickly derived whole, which keeps it in one file.
const SMALL_SHARE: u64 = 4;

#[derive(Deserialize)]
struct Revisited {
    month: String,
}

/// Those of the `grown` months in which only the runs of the `new` files need be derived.
pub async fn months(
    shared: &Shared,
    grown: BTreeSet<String>,
    new: &[DataFile],
    derived: &Tables,
) -> Result<Vec<String>> {
    let is_worth_it = |month: &String| {
        let month = std::slice::from_ref(month);
        let runs = derived.get("runs").map(|runs| of_months(runs, month)).unwrap_or_default();
        runs.rows() > shared.build.budget.rows() / SMALL_SHARE
            && !is_crowded(runs.files.iter())
            && shared.has_only_runs(month)
    };
    let mut months = Vec::from_iter(grown.into_iter().filter(is_worth_it));
    if !months.is_empty() {
        let (runs, mut workspace) =
            (of_months(&shared.base[Base::Runs.name()], &months), shared.workspace(Scope::Month, 1)?);
        workspace.attach("old_runs", &runs.only(|file| !new.contains(file)))?;
        workspace.attach("new_runs", &runs.only(|file| new.contains(file)))?;
        let revisited: Vec<Revisited> = workspace.rows("revisited_months").await?.parse()?;
        months.retain(|month| revisited.iter().all(|other| other.month != *month));
    }
    Ok(months)
}
