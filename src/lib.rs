//! Turns a bucket of LLM-inference benchmark results into a Parquet lake.
//!
//! This library runs the same job as `inferlake run`:
//!
//! ```no_run
//! use inferlake::{Pipeline, RunOptions};
//!
//! # async fn refresh() -> anyhow::Result<()> {
//! let pipeline = Pipeline::default().with_source("results")?.with_dimension("num_gpus", "8").with_lake("lake")?;
//! let summary = inferlake::run(&pipeline, &RunOptions::default()).await?;
//! println!("version {} has {} points", summary.version, summary.rows["points"]);
//!
//! let best = inferlake::query(&pipeline, "select hardware, max(total_tps_per_mw) from frontier group by 1").await?;
//! println!("{}", inferlake::arrow::util::pretty::pretty_format_batches(&best)?);
//! # Ok(())
//! # }
//! ```
//!
//! Both need a multi-threaded Tokio runtime. An error that is a [`UsageError`] will not go away by trying again.

#![warn(missing_docs)]

mod budget;
mod catalog;
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "cluster")]
mod cluster;
mod config;
mod criteria;
mod derive;
mod engine;
mod error;
mod evidence;
mod extract;
mod lake;
mod lexicon;
mod normalize;
mod pipeline;
mod progress;
mod publish;
mod refresh;
mod report;
mod schema;
mod secrets;
mod statistics;
mod store;
mod text;
mod warehouse;

pub use arrow;
#[doc(hidden)]
pub use derive::model_on;
pub use error::UsageError;
pub use lake::Coverage;
pub use pipeline::Pipeline;
pub use progress::Verbosity;
pub use refresh::{Outcome, RunOptions, Summary, run};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Changes with the code and the word lists that read files; see `build/main.rs`.
const READERS: &str = env!("INFERLAKE_READERS");

/// Runs a DataFusion SQL query on the newest version of the pipeline's lake.
pub async fn query(pipeline: &Pipeline, sql: &str) -> anyhow::Result<Vec<arrow::array::RecordBatch>> {
    let session = lake::Lake::of(pipeline)?.snapshot(None).await?.session()?;
    Ok(session.sql_with_options(&engine::bracket_arrows(sql), engine::read_only()).await?.collect().await?)
}
