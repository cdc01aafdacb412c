//! Options that several commands share.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;

use crate::budget::Budget;
use crate::derive::{Engine, Parameters, Scope, Workspace};
use crate::lake::{Lake, Snapshot};
use crate::pipeline::{DEFAULT_FILE, Pipeline};
use crate::progress::{Progress, Verbosity, say};

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// A folder, or an s3://, gs:// or az:// URL [default: the pipeline's, else $INFERLAKE_LAKE, else ./lake]
    #[arg(long, global = true, value_name = "URL")]
    lake: Option<String>,
    /// The pipeline file that names the lake and its options [default: ./inferlake.toml, if it exists]
    #[arg(long, global = true, value_name = "FILE")]
    pub pipeline: Option<PathBuf>,
    /// Print only results and errors
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Print each object and query too
    #[arg(short, long, global = true)]
    verbose: bool,
}

impl Common {
    pub fn verbosity(&self) -> Verbosity {
        match (self.quiet, self.verbose) {
            (true, _) => Verbosity::Quiet,
            (_, true) => Verbosity::Verbose,
            _ => Verbosity::Normal,
        }
    }

    /// The pipeline in `file`, or an empty one, with `--lake` over it.
    pub fn pipeline_from(&self, file: Option<&Path>) -> Result<Pipeline> {
        let pipeline = file.map(Pipeline::load).transpose()?.unwrap_or_default();
        self.lake.iter().try_fold(pipeline, |pipeline, url| pipeline.with_lake(url))
    }

    pub fn pipeline(&self) -> Result<Pipeline> {
        self.pipeline_from(self.pipeline.as_deref().or(Some(Path::new(DEFAULT_FILE)).filter(|file| file.is_file())))
    }

    pub fn lake(&self) -> Result<Lake> {
        Lake::of(&self.pipeline()?)
    }

    /// A workspace with the published tables of one version, in which to ask a question.
    pub fn workspace(&self, snapshot: &Snapshot, parameters: &Parameters) -> Result<Workspace> {
        let progress = Progress::new(if self.verbose { Verbosity::Verbose } else { Verbosity::Quiet });
        let engine = Engine::new(&snapshot.lake, Budget::default(), &progress)?;
        let mut workspace =
            engine.workspace(Scope::Question, &parameters.clone().with("is_question", true), crate::engine::cores());
        let tables = snapshot.as_declared().commit.tables;
        for name in ["runs", "points", "current_points", "hardware", "findings", "change_points", "goodput"] {
            workspace.attach(name, &tables[name])?;
        }
        Ok(workspace)
    }

    /// Writes a remark to stderr, unless `--quiet` was given.
    pub fn remark(&self, line: impl std::fmt::Display) {
        if !self.quiet {
            say(line);
        }
    }
}

#[derive(Args)]
pub struct Version {
    /// Use this version of the lake instead of the newest
    #[arg(long, value_name = "VERSION")]
    at: Option<u64>,
}

impl Version {
    pub async fn snapshot(&self, common: &Common) -> Result<Snapshot> {
        common.lake()?.snapshot(self.at).await
    }
}

pub fn key_value(text: &str) -> Result<(String, String), String> {
    let (key, value) = text.split_once('=').ok_or("write it as KEY=VALUE, such as num_gpus=8")?;
    Ok((key.trim().to_owned(), value.trim().to_owned()))
}

pub fn predicate(text: &str) -> Result<String, String> {
    crate::engine::check_dates(text).map(|()| text.to_owned())
}

pub fn positive(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|number: &f64| (1e-9..1e15).contains(number))
        .ok_or_else(|| "give a number above 0".to_owned())
}
