//! `inferlake status`.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use chrono::{DateTime, Days, NaiveDate, NaiveTime, SecondsFormat, Utc};
use clap::Args;
use serde_json::json;

use super::Verdict;
use super::arguments::Common;
use super::output::{Format, print, print_rows, text_rows};
use crate::derive::Parameters;
use crate::lake::{Commit, Lake, LastRun, Sink};
use crate::pipeline::Pipeline;
use crate::progress::say;
use crate::text::grouped;

const VERSIONS_SHOWN: u64 = 10;

/// Show the versions, how fresh the lake is, and its findings by code
#[derive(Args)]
#[command(after_help = "Example:\n  inferlake status --max-age 36h")]
pub struct Status {
    /// Exit with status 3 if the last successful run is older than this, such as 90m, 36h or 7d, or if a sink lags
    #[arg(long, value_name = "AGE", value_parser = humantime::parse_duration)]
    max_age: Option<Duration>,
    /// Exit with status 3 if the day of the newest measurement ended longer ago than this
    #[arg(long, value_name = "AGE", value_parser = humantime::parse_duration)]
    max_data_age: Option<Duration>,
    /// `json` prints everything as one object in an array, and `csv` prints the findings
    #[arg(long, default_value = "table")]
    format: Format,
}

impl Status {
    pub async fn run(self, common: &Common) -> Result<Verdict> {
        let pipeline = common.pipeline()?;
        let snapshot = Lake::of(&pipeline)?.snapshot(None).await?;
        let (lake, commit) = (&snapshot.lake, &snapshot.commit);
        lake.ensure_complete(commit).await?;
        let recorded = lake.last_run().await?;
        if recorded.has_brought(Sink::Delta, commit.version) {
            lake.look_for(&Vec::from_iter(recorded.log_ends.values().flatten().cloned())).await?;
        }
        let last_run = match (recorded.finished_at, commit.rollback_of) {
            (Some(finished), held) if held.is_some() || recorded.version >= commit.version => finished,
            // A rollback is no run.
            (_, Some(old)) => lake.readable_commit(old).await?.map_or(commit.created_at, |old| old.created_at),
            // A run that was killed right after its commit has succeeded all the same.
            _ => commit.created_at,
        };
        let age = (Utc::now() - last_run).to_std().unwrap_or_default();
        let findings = common.workspace(&snapshot, &Parameters::default())?.rows("findings_by_code").await?;
        let versions = versions(lake, commit).await?;
        let ago = humantime::format_duration(Duration::from_secs(age.as_secs()));
        let sinks = sinks(&recorded, &pipeline);

        let mut alarms = Vec::new();
        if let Some(max_age) = self.max_age {
            alarms.extend((age > max_age).then(|| {
                format!(
                    "the lake is stale: the last successful run was {ago} ago. Check the job that runs `inferlake run`."
                )
            }));
            for (sink, at) in sinks.iter().filter(|(_, at)| **at < Some(commit.version)) {
                alarms.push(format!(
                    "{sink} lags: it is at {}, and the lake at version {}. `inferlake run` brings it there, or says why it cannot.",
                    position(*at),
                    commit.version
                ));
            }
        }
        alarms.extend(self.max_data_age.and_then(|most| data_alarm(commit.health.newest_measurement, most)));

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
                    "stale": !alarms.is_empty(),
                    "sinks": sinks,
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
                    "Last successful run  {} ({ago} ago)\nNewest measurement   {newest}\n",
                    time(last_run)
                ))?;
                let sinks: Vec<String> =
                    sinks.iter().map(|(sink, at)| format!("{sink} at {}", position(*at))).collect();
                print(format_args!("Sinks                {}\n\n", sinks.join(", ")))?;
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
        alarms.iter().for_each(|alarm| say(format_args!("error: {alarm}")));
        Ok(if alarms.is_empty() { Verdict::Fine } else { Verdict::Alarm })
    }
}

/// The version of each sink that the last run knew, or that the pipeline names.
fn sinks(run: &LastRun, pipeline: &Pipeline) -> BTreeMap<Sink, Option<u64>> {
    let named = [pipeline.warehouse.as_ref().map(|_| Sink::Warehouse), pipeline.report.as_ref().map(|_| Sink::Report)];
    let recorded = run.sinks.iter().map(|(sink, at)| (*sink, (*at > 0).then_some(*at)));
    named.into_iter().flatten().map(|sink| (sink, None)).chain(recorded).collect()
}

fn position(version: Option<u64>) -> String {
    version.map_or_else(|| "no known version".to_owned(), |version| format!("version {version}"))
}

/// A date in the future would keep the alarm off for good. A day's margin covers time zones.
fn data_alarm(newest: Option<NaiveDate>, most: Duration) -> Option<String> {
    let Some(day) = newest else {
        return Some("no measurement has a date, so the data's age is unknown. Give the runs their dates.".to_owned());
    };
    if day > Utc::now().date_naive() + Days::new(1) {
        return Some(format!("a run is dated {day}, in the future, so the data's age is unknown. Mend its date."));
    }
    let age = Utc::now() - (day + Days::new(1)).and_time(NaiveTime::MIN).and_utc();
    (age.to_std().unwrap_or_default() > most).then(|| {
        format!(
            "the data is stale: the newest measurement is of {day}. Check that the benchmarks still run and upload."
        )
    })
}

/// The newest versions, newest first.
async fn versions(lake: &Lake, newest: &Commit) -> Result<Vec<Commit>> {
    let versions = (1..=newest.version).rev().take(VERSIONS_SHOWN as usize);
    Ok(futures::future::try_join_all(versions.map(|version| lake.readable_commit(version)))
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
