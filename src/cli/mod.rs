//! The command line: parses it, runs one command and turns the outcome into an exit status.

mod arguments;
#[cfg(feature = "cluster")]
mod cluster;
mod compare;
mod explain;
mod export;
mod files;
mod init;
mod inspect;
mod memory;
mod output;
mod plan;
mod run;
mod runtime;
mod sql;
mod status;
mod upkeep;
mod verify;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use runtime::{Needs, block_on};

use crate::error::{UsageError, describe};
use crate::progress::say;

/// Turns a bucket of LLM-inference benchmark results into a Parquet lake.
#[derive(Parser)]
#[command(
    name = "inferlake",
    version,
    after_help = "\
Start with:
  inferlake init demo && cd demo && inferlake run

Exit status: 0 done, 1 failed, 2 wrong usage or pipeline file, 3 regression or stale lake."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: arguments::Common,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Run),
    Sql(sql::Sql),
    Status(status::Status),
    Inspect(inspect::Inspect),
    Explain(explain::Explain),
    Plan(plan::Plan),
    Compare(compare::Compare),
    Report(export::Report),
    Load(export::Load),
    Ddl(export::Ddl),
    Rollback(upkeep::Rollback),
    Vacuum(upkeep::Vacuum),
    Verify(verify::Verify),
    Init(init::Init),
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  inferlake completions bash > ~/.local/share/bash-completion/completions/inferlake"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    #[cfg(feature = "cluster")]
    #[command(subcommand)]
    Cluster(cluster::Cluster),
}

/// How a command that did its work ends.
#[derive(Clone, Copy)]
enum Verdict {
    Fine = 0,
    /// A regression, a stale lake, or a plan that nothing meets.
    Alarm = 3,
}

/// Runs the `inferlake` command. It is public for the binary's sake, and is no part of the library's interface.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    memory::keep_freed(true);
    let outcome = cli.run();
    memory::keep_all();
    match outcome {
        Ok(verdict) => ExitCode::from(verdict as u8),
        Err(error) if output::is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            let message = describe(&error);
            say(format_args!("error: {message}"));
            // The query engine reads the lake's files itself, and keeps only the text of some errors.
            if message.contains("Parquet error") {
                say("A file of the lake may be damaged. Run `inferlake verify --repair`.");
            }
            ExitCode::from(if error.is::<UsageError>() { 2 } else { 1 })
        }
    }
}

impl Cli {
    fn run(self) -> Result<Verdict> {
        let common = &self.common;
        match self.command {
            Command::Status(command) => return block_on(command.run(common), Needs::ALL),
            Command::Compare(command) => return block_on(command.run(common), Needs::ALL),
            Command::Plan(command) => return block_on(command.run(common), Needs::ALL),
            Command::Run(command) => command.run(common),
            Command::Sql(command) => block_on(command.run(common), Needs::ALL),
            Command::Inspect(command) => block_on(command.run(common), Needs::ALL),
            Command::Explain(command) => command.run(common),
            Command::Report(command) => block_on(command.run(common), Needs::ALL),
            Command::Load(command) => block_on(command.run(common), Needs::ALL),
            Command::Ddl(command) => block_on(command.run(common), Needs::ALL),
            Command::Rollback(command) => block_on(command.run(common), Needs::ALL),
            Command::Vacuum(command) => block_on(command.run(common), Needs::ALL),
            Command::Verify(command) => block_on(command.run(common), Needs::ALL),
            Command::Init(command) => block_on(command.run(common), Needs::ALL),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "inferlake", &mut script);
                output::print(String::from_utf8_lossy(&script))
            }
            #[cfg(feature = "cluster")]
            Command::Cluster(command) => block_on(command.run(), Needs::ALL),
        }?;
        Ok(Verdict::Fine)
    }
}
