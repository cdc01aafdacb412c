//! One run: extract, normalize, derive and publish, each only as far as something has changed.

mod base_tables;
mod build;
mod changes;
mod deliver;
mod health;
mod prepare;
mod read;
mod requests;
mod salvage;
mod sink;
mod summary;
mod survey;

use std::sync::OnceLock;
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use futures::FutureExt;

pub(crate) use salvage::Salvage;
pub use summary::{Outcome, Summary};

use prepare::Prepared;

use crate::lake::{Health, Lake};
use crate::pipeline::Pipeline;
use crate::progress::{Progress, Verbosity};
use crate::publish::{Page, Writer};

/// How one run departs from the usual.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RunOptions {
    /// Fail, and publish nothing, if any artifact or row is rejected.
    pub strict: bool,
    /// Do everything but change the lake.
    pub dry_run: bool,
    /// Read and derive everything again.
    pub full: bool,
    /// Publish even if a source loses over half of its artifacts.
    pub allow_shrink: bool,
    /// End the hold that a rollback put on the lake.
    pub resume: bool,
    /// The bytes of memory to stay within.
    pub memory_limit: Option<u64>,
    /// The URL of a Ballista scheduler. Needs the `cluster` feature.
    pub cluster: Option<String>,
    /// What to say on stderr.
    pub verbosity: Verbosity,
    /// Publish a first version even without a result, to show what was found.
    pub(crate) allow_empty: bool,
    /// Build on this instead of the last version, which is damaged. Needs `full`.
    pub(crate) salvage: Option<Salvage>,
}

/// Brings the pipeline's lake, and its warehouse and report if it names them, up to date with its sources.
///
/// Dropping the future before it is done leaves the lake at its last version or at the new one.
pub async fn run(pipeline: &Pipeline, options: &RunOptions) -> Result<Summary> {
    run_until(pipeline, options, std::future::pending()).await
}

/// [`run`], which gives up when `stop` gives a reason, unless it has begun to publish.
pub(crate) async fn run_until(
    pipeline: &Pipeline,
    options: &RunOptions,
    stop: impl Future<Output = String>,
) -> Result<Summary> {
    let lake = Lake::of(pipeline)?;
    let place = pipeline.report.as_ref().map(|report| pipeline.locate(&report.output)).transpose()?;
    let page = place.map(|place| Page::at(place, &lake)).transpose()?;
    let pipeline = &deliver::excluding(page.as_ref(), pipeline)?;
    let run =
        Run { pipeline, options, lake, page, writer: OnceLock::new(), progress: Progress::new(options.verbosity) };
    let summary = run.until(stop).await;
    run.progress.finish();
    summary
}

struct Run<'a> {
    pipeline: &'a Pipeline,
    options: &'a RunOptions,
    lake: Lake,
    page: Option<Page>,
    /// Set once the run begins to write files.
    writer: OnceLock<Writer>,
    progress: Progress,
}

impl Run<'_> {
    async fn until(&self, stop: impl Future<Output = String>) -> Result<Summary> {
        let (started, stop) = (Instant::now(), stop.shared());
        let prepared = tokio::select! {
            prepared = self.prepare() => prepared.and_then(|prepared| self.admit(prepared)),
            reason = stop.clone() => Err(anyhow!("{reason}. Nothing was published.")),
        };
        if let Some(writer) = self.writer.get().filter(|_| prepared.is_err()) {
            writer.abandon().await;
        }
        let Prepared { commit, writer, last_run, objects_read, notices } = prepared?;
        let outcome = match (&writer, commit.rollback_of) {
            (Some(_), _) if self.options.dry_run => Outcome::WouldPublish,
            (Some(_), _) => Outcome::Published,
            (None, Some(_)) => Outcome::Held,
            (None, None) => Outcome::Unchanged,
        };
        let mut summary = Summary::new(outcome, &self.lake, &commit, objects_read);
        summary.notices.extend(notices.into_iter().chain(health::future_date(&commit.health)));
        if !self.options.dry_run {
            if let Some(writer) = &writer {
                self.progress.stage(format_args!("publishing version {}", commit.version), 1);
                writer.commit(&commit).await?;
            }
            self.deliver(commit, last_run, &mut summary, stop).await?;
        }
        summary.seconds = started.elapsed().as_secs_f64();
        Ok(summary)
    }

    fn admit(&self, prepared: Prepared) -> Result<Prepared> {
        let health = &prepared.commit.health;
        ensure!(
            !self.options.strict || health.errors == 0,
            "{}",
            refusal(health, "--strict forbids a rejected artifact or row. Mend or exclude them")
        );
        Ok(prepared)
    }
}

/// Why nothing is published, with the findings that led there.
fn refusal(health: &Health, why: &str) -> String {
    health
        .notices
        .iter()
        .fold(format!("nothing is published: {why}."), |message, notice| format!("{message}\n{notice}"))
}
