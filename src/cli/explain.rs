//! `inferlake explain`.

use anyhow::Result;
use clap::Args;

use super::arguments::Common;
use super::output::print;
use crate::derive::{self, Parameters, UserSql};

/// Print the SQL that makes a table, and what it reads
#[derive(Args)]
#[command(after_help = "\
Examples:
  inferlake explain points
  inferlake explain gpu_counts")]
pub struct Explain {
    /// A published table, one of your own, or a model that one of them reads
    table: String,
}

impl Explain {
    pub fn run(self, common: &Common) -> Result<()> {
        let pipeline = common.pipeline()?;
        pipeline.complete()?;
        print(derive::explain(&self.table, &Parameters::of(&pipeline), &UserSql::of(&pipeline)?)?)
    }
}
