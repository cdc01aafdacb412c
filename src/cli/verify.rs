//! `inferlake verify`.

use anyhow::{Result, bail};
use bytesize::ByteSize;
use clap::Args;

use super::arguments::Common;
use super::output::print;
use super::run::{Sources, stop};
use crate::lake::{Damage, Lake};
use crate::pipeline::Pipeline;
use crate::progress::say;
use crate::publish::{self, Verified};
use crate::refresh::{self, RunOptions, Salvage};
use crate::text::counted;

/// Check a version's files against their sizes and hashes, and repair them
#[derive(Args)]
#[command(after_help = "Examples:\n  inferlake verify\n  inferlake verify --repair --pipeline nightly.toml")]
pub struct Verify {
    /// Check this version of the lake instead of the newest
    #[arg(long, value_name = "VERSION", conflicts_with = "repair")]
    at: Option<u64>,
    /// Restore damaged files from their copies, or else publish a new version from the sources
    #[arg(long)]
    repair: bool,
    #[command(flatten)]
    sources: Sources,
    /// Repair even if a source loses over half of its artifacts
    #[arg(long, requires = "repair")]
    allow_shrink: bool,
    /// Repair even if that ends the hold of a rollback
    #[arg(long, requires = "repair")]
    resume: bool,
    /// Rebuild within this much memory, such as 2G
    #[arg(long, value_name = "SIZE", value_parser = crate::config::parse_size, requires = "repair")]
    memory_limit: Option<u64>,
}

impl Verify {
    pub async fn run(self, common: &Common) -> Result<()> {
        let pipeline = self.sources.pipeline(common, common.pipeline.as_deref())?;
        let lake = Lake::of(&pipeline)?;
        let version = lake.version(self.at).await?;
        let Verified { files, damage } = publish::verify(&lake, version).await?;
        for Damage { place, problem } in &damage {
            print(format_args!("{place} {problem}\n"))?;
        }
        let outcome = if damage.is_empty() {
            let size = ByteSize(files.iter().map(|file| file.bytes).sum());
            format!("Version {version} of {} is whole: {} ({size}).", lake.store, counted(files.len() as u64, "file"))
        } else if self.repair {
            self.mend(common, &pipeline, &lake, version).await?
        } else {
            let remedy = match version == lake.version(None).await? {
                true => "Run `inferlake verify --repair`.",
                false => "Only the newest version can be repaired, and `vacuum` deletes the files of older ones.",
            };
            bail!("version {version} has {}. {remedy}", counted(damage.len() as u64, "damaged file"));
        };
        if common.quiet { Ok(()) } else { print(format_args!("{outcome}\n")) }
    }

    async fn mend(&self, common: &Common, pipeline: &Pipeline, lake: &Lake, version: u64) -> Result<String> {
        let Some(salvage) = Salvage::of(lake, self.resume).await? else {
            return Ok(format!("Repaired version {version} of {}. Nothing was lost.", lake.store));
        };
        let options = RunOptions {
            full: true,
            resume: true,
            allow_shrink: self.allow_shrink,
            memory_limit: self.memory_limit,
            verbosity: common.verbosity(),
            salvage: Some(salvage),
            ..RunOptions::default()
        };
        let summary = refresh::run_until(pipeline, &options, stop(self.memory_limit)?).await?;
        summary.notices.iter().filter(|notice| !common.quiet || notice.starts_with("error")).for_each(say);
        Ok(format!("{summary}\nVersion {version} stays damaged, as does any older one that shares those files."))
    }
}
