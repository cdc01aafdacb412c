//! `inferlake report`, `load` and `ddl`: the lake for people and for other systems.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::arguments::{Common, Version};
use super::files::write_file;
use super::output::print;
use crate::lake::Sink;
use crate::publish::Page;
use crate::warehouse::{self, Dialect, Layout};

/// Write one HTML page that works offline
#[derive(Args)]
#[command(after_help = "Example:\n  inferlake report --output report.html")]
pub struct Report {
    /// The file to write, or its s3://, gs:// or az:// URL
    #[arg(short, long, value_name = "FILE", default_value = "report.html")]
    output: PathBuf,
    #[command(flatten)]
    version: Version,
}

/// Make a PostgreSQL schema equal to the lake
#[derive(Args)]
#[command(after_help = "Example:\n  inferlake load postgres://bi@db.example.com/analytics --schema benchmarks")]
pub struct Load {
    /// The database [default: the pipeline's warehouse, else the PG* variables]
    #[arg(value_name = "POSTGRES_URL")]
    url: Option<String>,
    /// The schema to fill [default: the pipeline's, else inferlake]
    #[arg(long, value_name = "NAME")]
    schema: Option<String>,
    #[command(flatten)]
    version: Version,
}

/// Print the statements that declare the lake's tables to a query engine
#[derive(Args)]
#[command(after_help = "Example:\n  inferlake ddl --dialect duckdb | duckdb lake.duckdb")]
pub struct Ddl {
    /// The engine
    #[arg(long, value_name = "NAME")]
    dialect: Dialect,
    /// Declare the Delta tables, in which a query sees one whole version, instead of the files under current/
    #[arg(long)]
    delta: bool,
}

impl Report {
    pub async fn run(self, common: &Common) -> Result<()> {
        let snapshot = self.version.snapshot(common).await?;
        let remote = match self.output.to_str().filter(|output| output.contains("://")) {
            Some(url) => Some(Page::at(common.pipeline()?.locate(url)?, &snapshot.lake)?),
            None => None,
        };
        let html = crate::report::render(&snapshot).await?;
        let size = bytesize::ByteSize(html.len() as u64);
        match remote {
            Some(page) => page.write(html).await?,
            None => write_file(&snapshot, &self.output, async |output| Ok(output.write_all(html.as_bytes())?)).await?,
        }
        common.remark(format_args!("Wrote {} ({size}).", self.output.display()));
        Ok(())
    }
}

impl Load {
    pub async fn run(self, common: &Common) -> Result<()> {
        let named = common.pipeline()?.warehouse;
        let url = self.url.or(named.as_ref().map(|warehouse| warehouse.url.clone())).unwrap_or_default();
        let schema = self.schema.or(named.and_then(|warehouse| warehouse.schema));
        let loaded = warehouse::load(
            &self.version.snapshot(common).await?,
            &url,
            schema.as_deref().unwrap_or(warehouse::DEFAULT_SCHEMA),
        )
        .await?;
        if common.quiet { Ok(()) } else { print(format_args!("{loaded}\n")) }
    }
}

impl Ddl {
    pub async fn run(self, common: &Common) -> Result<()> {
        let snapshot = common.lake()?.snapshot(None).await?;
        if self.delta && !snapshot.lake.last_run().await?.has_brought(Sink::Delta, snapshot.commit.version) {
            common.remark("warning: the Delta log is not at the newest version. `inferlake run` brings it there.");
        }
        print(warehouse::ddl(&snapshot, self.dialect, if self.delta { Layout::Delta } else { Layout::Current })?)
    }
}
