//! Sums up a version's findings in the lines that a run prints.

use anyhow::{Context, Result};
use chrono::{Days, Utc};
use serde::Deserialize;

use crate::derive::Workspace;
use crate::lake::Health;
use crate::normalize::suggest_template;
use crate::text::{counted, grouped};

#[derive(Deserialize)]
struct Notice {
    severity: String,
    code: String,
    is_about_runs: bool,
    artifacts: u64,
    count: u64,
    source: String,
    artifact: String,
    location: Option<String>,
    message: String,
}

pub async fn of(workspace: &mut Workspace) -> Result<Health> {
    let totals: Health = workspace.rows("totals").await?.parse()?.pop().context("totals.sql gave no row")?;
    let notices = workspace.rows("notices").await?.parse::<Notice>()?;
    Ok(Health { notices: notices.iter().map(Notice::line).collect(), ..totals })
}

/// It depends on the clock, so it is no finding of the version. A day's margin covers time zones.
pub fn future_date(health: &Health) -> Option<String> {
    let day = health.newest_measurement.filter(|day| *day > Utc::now().date_naive() + Days::new(1))?;
    Some(format!(
        "warning: a run is dated {day}, which is in the future, so no rerun can replace it. Mend its date; \
         to find it: inferlake sql \"select source, artifact, location from runs where date = '{day}'\""
    ))
}

impl Notice {
    fn line(&self) -> String {
        let Self { severity, source, artifact, message, .. } = self;
        let file = if source == artifact { artifact.clone() } else { format!("{source}/{artifact}") };
        let others = match self.artifacts - 1 {
            0 => String::new(),
            more => format!(" and {}", counted(more, "more artifact")),
        };
        if self.is_about_runs {
            let template = suggest_template(artifact).filter(|_| self.code == "no_gpu_count");
            let hint = template
                .map(|template| format!(" The paths seem to hold one: try path = \"{template}\"."))
                .unwrap_or_default();
            return format!("{severity}: {} in {file}{others}: {message}.{hint}", counted(self.count, "run"));
        }
        let place = self.location.as_ref().map(|location| format!("{location}: ")).unwrap_or_default();
        let times = (self.count > 1 && self.code != "audit_mismatch")
            .then(|| format!(" ({} times, here{others})", grouped(self.count)));
        format!("{severity}: {file}: {place}{message}{}", times.unwrap_or_default())
    }
}
