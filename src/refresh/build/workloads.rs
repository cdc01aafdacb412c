//! The scopes of what follows from the current points. Nothing there relates two models or workloads.

use std::sync::Arc;

use anyhow::Result;

use super::output::{Output, merge};
use super::{Shared, shares};
use crate::derive::Scope;
use crate::lake::Tables;

const CURRENT: &str = "current_points";
const MONTH_ENDS: &str = "month_end_knots";
/// So many points that are only compared with take the memory of one run.
const COMPARED_PER_RUN: u64 = 3;

/// `scope` is that of deployments or of workloads.
pub async fn derive(scope: Scope, shared: Arc<Shared>, inputs: Tables) -> Result<Tables> {
    let (current, all) = (inputs[CURRENT].rows(), inputs["points"].rows());
    // A current point is compared with twenty days of its own, and an open candidate with the baselines of all days.
    let compared = match scope {
        Scope::Deployment => all.min(20 * current),
        _ if inputs["open_candidates"].rows() > 0 => all,
        _ => inputs[MONTH_ENDS].rows(),
    };
    let (rows, mut derived) = (current.max(compared / COMPARED_PER_RUN), Tables::new());
    // The two scopes run side by side.
    let threads = shared.build.budget.threads().div_ceil(2);
    for share in shares(&["model", "workload"], rows, shared.build.budget.rows()) {
        let mut workspace = shared.workspace(scope, threads)?;
        for (name, table) in &inputs {
            let is_shared = ["points", CURRENT, "same_day_changes", MONTH_ENDS].contains(&name.as_str());
            workspace.attach_where(name, table, share.clone().filter(|_| is_shared))?;
        }
        workspace.load(CURRENT).await?;
        merge(Output::of(scope, &mut workspace, &shared).await?.finish().await?, &mut derived);
    }
    Ok(derived)
}
