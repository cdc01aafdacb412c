//! `inferlake status`.

use std::time::Duration;

use anyhow::Result;
use chrono::{DateTime, SecondsFormat, Utc};
use clap::Args;
use serde_json::json;

use super::Verdict;
use super::arguments::Common;
use super::output::{Format, print, print_rows, text_rows};
use crate::derive::Parameters;
use crate::lake::{Commit, Lake};
use crate::progress::say;
use crate::text::grouped;

const VERSIONS_SHOWN: u64 = 10;

/// Show the versions, how fresh the lake is, and its findings by code
#[derive(Args)]
#[command(after_help = "Example:\n  inferlake status --max-age 36h")]
pub struct Status {
    /// Exit with status 3 if the last successful run is older than this, such as 90m, 36h or 7d
    #[arg(long, value_name = "AGE", value_parser = humantime::parse_duration)]
    max_age: Option<Duration>,
    /// `json` prints everything as one object in an array, and `csv` prints the findings
    #[arg(long, default_value = "table")]
    format: Format,
}

impl Status {
    pub async fn run(self, common: &Common) -> Result<Verdict> {
        let snapshot = common.lake()?.snapshot(None).await?;
        let (lake, commit) = (&snapshot.lake, &snapshot.commit);
        let recorded = lake.last_run().await?;
        let last_run = match (recorded.finished_at, commit.rollback_of) {
            (Some(finished), held) if held.is_some() || recorded.version >= commit.version => finished,
            // A rollback is no run.
            (_, Some(old)) => lake.commit(old).await?.map_or(commit.created_at, |old| old.created_at),
            // A run that was killed right after its commit has succeeded all the same.
            _ => commit.created_at,
        };
        let age = (Utc::now() - last_run).to_std().unwrap_or_default();
        let is_stale = self.max_age.is_some_and(|max_age| age > max_age);
        let findings = common.workspace(&snapshot, &Parameters::default())?.rows("findings_by_code").await?;
        let versions = versions(lake, commit).await?;
        let ago = humantime::format_duration(Duration::from_secs(age.as_secs()));

        match self.format {
            Format::Csv => print_rows(&findings, Format::Csv)?,
            Format::Json => {
                let versions = versions.iter().map(|commit| json!({ "version": commit.version, "created_at": commit.created_at, "rollback_of": commit.rollback_of }));
                let status = json!([{
                    "lake": lake.store.to_string(),
                    "version": commit.version,
                    "held": commit.rollback_of.is_some(),
                    "last_run": last_run,
                    "age_s": age.as_secs(),
                    "stale": is_stale,
                    "newest_measurement": commit.health.newest_measurement,
                    "rows": commit.tables.iter().map(|(name, table)| (name.clone(), table.rows().into())).collect::<serde_json::Map<_, _>>(),
                    "versions": versions.collect::<Vec<_>>(),
                    "findings": findings.parse::<serde_json::Value>()?,
                }]);
                print(format_args!("{status}\n"))?;
            }
            Format::Table | Format::Markdown => {
                let held = commit
                    .rollback_of
                    .map(|old| format!(", held at a copy of version {old} until `inferlake run --resume`"))
                    .unwrap_or_default();
                let newest = commit.health.newest_measurement.map_or("none is dated".to_owned(), |day| day.to_string());
                print(format_args!(
                    "Lake                 {}\nVersion              {}{held}\n",
                    lake.store, commit.version
                ))?;
                print(format_args!(
                    "Last successful run  {} ({ago} ago)\nNewest measurement   {newest}\n\n",
                    time(last_run)
                ))?;
                let rows: Vec<[String; 6]> = versions.iter().map(version_row).collect();
                let rows: Vec<_> = rows.iter().map(|row| row.each_ref().map(String::as_str)).collect();
                print_rows(
                    &text_rows(["version", "published", "artifacts", "runs", "points", "note"], &rows)?,
                    self.format,
                )?;
                if findings.count() == 0 {
                    print("\nNo findings.\n")?;
                } else {
                    print("\n")?;
                    print_rows(&findings, self.format)?;
                    print("\nFor each finding: inferlake sql \"select * from findings\"\n")?;
                }
            }
        }
        if is_stale {
            say(format_args!(
                "error: the lake is stale: the last successful run was {ago} ago. Check the job that runs `inferlake run`."
            ));
        }
        Ok(if is_stale { Verdict::Alarm } else { Verdict::Fine })
    }
}

/// The newest versions, newest first.
async fn versions(lake: &Lake, newest: &Commit) -> Result<Vec<Commit>> {
    let versions = (1..=newest.version).rev().take(VERSIONS_SHOWN as usize);
    Ok(futures::future::try_join_all(versions.map(|version| lake.commit(version)))
        .await?
        .into_iter()
        .flatten()
        .collect())
}

fn version_row(commit: &Commit) -> [String; 6] {
    let rows = |table: &str| grouped(commit.tables.get(table).map_or(0, |table| table.rows()));
    let note = commit.rollback_of.map(|old| format!("rollback to {old}")).unwrap_or_default();
    [commit.version.to_string(), time(commit.created_at), rows("artifacts"), rows("runs"), rows("points"), note]
}

fn time(moment: DateTime<Utc>) -> String {
    moment.to_rfc3339_opts(SecondsFormat::Secs, true)
}
