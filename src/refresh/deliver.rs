//! Everything that a run does after the commit: it brings each sink up to the version.

use anyhow::{Result, anyhow};
use chrono::Utc;

use super::{Outcome, Run, Summary};
use crate::lake::{Commit, LastRun, Sink, Snapshot};
use crate::pipeline::Pipeline;
use crate::publish::{Page, Sinks};
use crate::{report, warehouse};

impl Run<'_> {
    /// `stop` ends only the work on sinks outside the lake, which can take long.
    pub(super) async fn deliver(
        &self,
        commit: Commit,
        last_run: LastRun,
        summary: &mut Summary,
        stop: impl Future<Output = String> + Clone,
    ) -> Result<()> {
        let mut sinks = Sinks::follow(&self.lake, &commit, last_run).await;
        let (version, snapshot) = (commit.version, Snapshot { lake: self.lake.clone(), commit });
        if let Some(target) = &self.pipeline.warehouse {
            self.progress.stage("loading the warehouse", 1);
            let schema = target.schema.as_deref().unwrap_or(warehouse::DEFAULT_SCHEMA);
            let loaded = unless(stop.clone(), warehouse::load(&snapshot, &target.url, schema)).await;
            sinks.note(Sink::Warehouse, version, loaded.map(|loaded| summary.warehouse = Some(loaded.to_string())));
        } else {
            sinks.run.sinks.remove(&Sink::Warehouse);
        }
        if let Some(page) = &self.page {
            let place = page.place().to_string();
            if sinks.run.report != place {
                sinks.run.report = place;
                sinks.run.sinks.remove(&Sink::Report);
            }
            if !(sinks.run.has_brought(Sink::Report, version) && page.exists().await) {
                self.progress.stage("writing the report", 1);
                let written = unless(stop, async { page.write(report::render(&snapshot).await?).await }).await;
                sinks.note(Sink::Report, version, written.map(|()| summary.report = Some(page.place().to_string())));
            }
        } else {
            sinks.run.sinks.remove(&Sink::Report);
        }
        // A held lake goes stale, and `status --max-age` should say so.
        if sinks.have_succeeded() && summary.outcome != Outcome::Held {
            sinks.run.finished_at = Some(Utc::now());
        }
        sinks.record().await
    }
}

/// A page that lies in a source is not read. Each one written would otherwise lead to another version.
pub fn excluding(page: Option<&Page>, pipeline: &Pipeline) -> Result<Pipeline> {
    let mut narrowed = pipeline.clone();
    if let Some(page) = page {
        for source in &mut narrowed.sources {
            let path = pipeline.locate(&source.url)?.path_to(page.place());
            source.exclude.extend(path.map(|path| format!("/{}", globset::escape(path.trim_end_matches('/')))));
        }
    }
    Ok(narrowed)
}

async fn unless<T>(stop: impl Future<Output = String>, work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::select! {
        done = work => done,
        reason = stop => Err(anyhow!(reason)),
    }
}
