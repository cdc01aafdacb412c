//! `inferlake run`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};
use tokio::signal::unix::{SignalKind, signal};

use super::arguments::{Common, key_value};
use super::memory;
use super::output::print;
use super::runtime::{Needs, block_on};
use crate::error::{describe, usage};
use crate::pipeline::{DEFAULT_FILE, Pipeline};
use crate::progress::say;
use crate::refresh::{self, Outcome, RunOptions, Summary};

const SIGNALLED: &str = "stopped by a signal";

/// Read what is new in the sources, and publish the next version of the lake
#[derive(Args)]
#[command(after_help = "\
Examples:
  inferlake run pipelines/nightly.toml
  inferlake run --source ./results --set hardware=h100 --set num_gpus=8")]
pub struct Run {
    /// The pipeline file [default: ./inferlake.toml, unless --source is given]
    #[arg(value_name = "PIPELINE")]
    file: Option<PathBuf>,
    #[command(flatten)]
    sources: Sources,
    /// Fail, and publish nothing, if an artifact or a row is rejected
    #[arg(long)]
    strict: bool,
    /// Do everything but change the lake
    #[arg(long)]
    dry_run: bool,
    /// Read and derive everything again
    #[arg(long)]
    full: bool,
    /// Publish even if a source loses over half of its artifacts
    #[arg(long)]
    allow_shrink: bool,
    /// End the hold that a rollback put on the lake
    #[arg(long)]
    resume: bool,
    /// Stay within this much memory, such as 2G
    #[arg(long, value_name = "SIZE", value_parser = crate::config::parse_size)]
    memory_limit: Option<u64>,
    /// Run the large queries on the Ballista scheduler at df://HOST:PORT
    #[arg(long, value_name = "URL")]
    cluster: Option<String>,
    /// How to print the summary
    #[arg(long, default_value = "table")]
    format: Format,
}

#[derive(Args)]
pub struct Sources {
    /// A folder, a file or a URL to read, named after its last path segment
    #[arg(long = "source", value_name = "URL")]
    urls: Vec<String>,
    /// State a dimension for every source, such as num_gpus=8
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = key_value)]
    dimensions: Vec<(String, String)>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    #[value(alias = "text")]
    Table,
    Json,
}

impl Run {
    pub fn run(&self, common: &Common) -> Result<()> {
        let outcome = self.pipeline(common).and_then(|pipeline| {
            let is_local = pipeline.lake()?.folder().is_some() && self.cluster.is_none();
            let may_spill = self.memory_limit.is_some();
            block_on(self.refresh(&pipeline, common), Needs { may_spill, spare_threads: may_spill || !is_local })
        });
        let summary = match outcome {
            Err(error) if self.format == Format::Json => {
                print(format_args!("{}\n", serde_json::json!({ "outcome": "failed", "error": describe(&error) })))?;
                return Err(error);
            }
            outcome => outcome?,
        };
        // cron mails whatever is printed, and the errors of an old version have been sent before.
        let is_new = matches!(summary.outcome, Outcome::Published | Outcome::WouldPublish);
        summary.notices.iter().filter(|notice| !common.quiet || is_new && notice.starts_with("error")).for_each(say);
        match self.format {
            Format::Json => print(format_args!("{}\n", serde_json::to_string(&summary)?)),
            Format::Table if common.quiet && summary.outcome != Outcome::Held => Ok(()),
            Format::Table => print(format_args!("{summary}\n")),
        }
    }

    fn pipeline(&self, common: &Common) -> Result<Pipeline> {
        let file = self.file.as_deref().or(common.pipeline.as_deref());
        if file.is_none() && self.sources.urls.is_empty() && !Path::new(DEFAULT_FILE).exists() {
            return Err(usage!(
                "there is no {DEFAULT_FILE} here. Name a pipeline file, pass --source FOLDER, or start with `inferlake init DIR`."
            ));
        }
        self.sources.pipeline(common, file)
    }

    async fn refresh(&self, pipeline: &Pipeline, common: &Common) -> Result<Summary> {
        let stop = stop(self.memory_limit)?;
        let Self { strict, dry_run, full, allow_shrink, resume, memory_limit, .. } = *self;
        let options = RunOptions {
            strict,
            dry_run,
            full,
            allow_shrink,
            resume,
            memory_limit,
            cluster: self.cluster.clone(),
            verbosity: common.verbosity(),
            ..RunOptions::default()
        };
        refresh::run_until(pipeline, &options, stop).await
    }
}

impl Sources {
    /// The pipeline in `file`, with these options over it. The default file counts only if they name no source.
    pub fn pipeline(&self, common: &Common, file: Option<&Path>) -> Result<Pipeline> {
        let pipeline =
            if file.is_none() && self.urls.is_empty() { common.pipeline() } else { common.pipeline_from(file) };
        let pipeline = self.urls.iter().try_fold(pipeline?, |pipeline, url| pipeline.with_source(url))?;
        Ok(self.dimensions.iter().fold(pipeline, |pipeline, (name, value)| pipeline.with_dimension(name, value)))
    }
}

/// Completes, with the reason, when a run should give up.
pub fn stop(memory_limit: Option<u64>) -> Result<impl Future<Output = String>> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let watchdog = tokio::spawn(memory::outgrown(memory_limit));
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => SIGNALLED.to_owned(),
            _ = interrupt.recv() => SIGNALLED.to_owned(),
            Ok(reason) = watchdog => reason,
        }
    })
}
