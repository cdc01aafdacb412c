//! `inferlake inspect`.

mod neighbours;

use anyhow::{Result, anyhow, bail};
use clap::Args;
use tokio::runtime::Handle;

use super::arguments::{Common, key_value};
use super::output::{Format, filled_columns, print, print_rows, text_rows};
use crate::engine::Rows;
use crate::evidence::Described;
use crate::normalize::inspect::{Inspected, inspect};
use crate::normalize::{self, Input, Rules};
use crate::pipeline::{Pipeline, Source, from_here};
use crate::progress::say;
use crate::schema::manifest::Status;
use crate::store::{Location, Store};
use crate::text::counted;

/// The columns of the first run that are not shown.
const HIDDEN: [&str; 13] = [
    "artifact_key",
    "run_key",
    "source",
    "artifact",
    "format",
    "folder",
    "parent",
    "twin",
    "latency_scale",
    "first_variant",
    "command",
    "checkpoint",
    "publisher",
];

/// Show how one artifact is read, field by field, without a lake
#[derive(Args)]
#[command(after_help = "\
If the file lies in a source of the pipeline, that source's settings and files apply. Otherwise the logs and
settings in the folders of the path as typed do, up to four of them.

Example:
  inferlake inspect results/h100/c64.json")]
pub struct Inspect {
    /// A path or a URL
    file: String,
    /// State a dimension, as for `run`
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = key_value)]
    dimensions: Vec<(String, String)>,
    /// How to print the fields
    #[arg(long, default_value = "table")]
    format: Format,
}

#[derive(serde::Deserialize)]
struct Doubt {
    artifact: String,
    message: String,
}

impl Inspect {
    pub async fn run(self, common: &Common) -> Result<()> {
        let pipeline = common.pipeline()?;
        pipeline.complete()?;
        let location = pipeline.locate(&from_here(&self.file)?)?;
        let (mut source, path) = self.source(&pipeline, &location)?;
        self.dimensions.iter().for_each(|(name, value)| source.state(name, value));
        let rules = Rules::new(&source, pipeline.max_artifact_size)?;
        let missing = || {
            anyhow!(
                "{location} is no file. Check the path; for a whole folder, try `inferlake run --dry-run --source`."
            )
        };
        let input = tokio::task::block_in_place(|| {
            let (object, file) = Store::open(&location)?.download("", &Handle::current())?.ok_or_else(missing)?;
            anyhow::Ok(Input::open(&rules, &path, object.size, file)?)
        })?;
        let mut beside = Vec::new();
        // A short path asks for fewer files, and those that it lacks come first.
        let (others, wanted) = (normalize::beside(&location.to_string()), normalize::beside(&path));
        for (other, wanted) in others.into_iter().rev().zip(wanted.into_iter().rev()) {
            beside
                .extend(Store::open(&pipeline.locate(&other)?)?.get_if_present("").await?.map(|bytes| (wanted, bytes)));
        }
        let (artifacts, chunks) = inspect(&rules, Input { beside: &beside, ..input })?;
        if let Some(rejected) = artifacts.first().filter(|artifact| artifact.entry.status == Status::Rejected) {
            bail!("{}", findings(rejected).collect::<Vec<_>>().join("\n").trim_start_matches("error: "));
        }
        let entries = artifacts.iter().map(|artifact| artifact.entry.clone()).collect();
        let evidence = neighbours::evidence(&pipeline, &source, &rules, &location, &path, entries).await?;
        let runs: Vec<_> = chunks.into_iter().map(|chunk| chunk.batch).collect();
        let described = runs
            .first()
            .map(|first| evidence.apply(Rows { schema: first.schema(), batches: runs.clone() }))
            .transpose()?;
        let doubts: Vec<Doubt> =
            described.iter().map(|described| described.doubts.parse()).next().transpose()?.unwrap_or_default();
        let doubts = doubts.iter().map(|Doubt { artifact, message }| format!("warning: {artifact}: {message}"));

        if matches!(self.format, Format::Csv | Format::Json) {
            let fields =
                artifacts.iter().flat_map(|artifact| artifact.fields.iter().map(move |field| (&artifact.entry, field)));
            let rows: Vec<_> = fields
                .map(|(entry, field)| {
                    [
                        &*entry.artifact,
                        entry.format.as_deref().unwrap_or_default(),
                        &field.path,
                        &field.example,
                        &field.fate,
                    ]
                })
                .collect();
            print_rows(&text_rows(["artifact", "format", "field", "example", "fate"], &rows)?, self.format)?;
            artifacts.iter().flat_map(findings).chain(doubts).for_each(say);
        } else {
            artifacts.iter().try_for_each(|artifact| self.describe(artifact))?;
            doubts.into_iter().try_for_each(|line| print(format_args!("{line}\n")))?;
            described.iter().try_for_each(|described| self.runs(described))?;
        }
        Ok(())
    }

    /// The pipeline's source that holds the file and the path below it, else a plain source and the path as typed.
    fn source(&self, pipeline: &Pipeline, location: &Location) -> Result<(Source, String)> {
        for source in &pipeline.sources {
            if let Some(path) = pipeline.locate(&source.url)?.path_to(location) {
                return Ok((
                    source.clone(),
                    Some(path.trim_end_matches('/').to_owned())
                        .filter(|path| !path.is_empty())
                        .unwrap_or(location.last_segment()),
                ));
            }
        }

        let path = if location.folder().is_some() {
            self.file.trim_start_matches("./").to_owned()
        } else {
            location.to_string()
        };
        Ok((Source { name: "inspect".to_owned(), ..Source::default() }, path))
    }

    fn describe(&self, artifact: &Inspected) -> Result<()> {
        let entry = &artifact.entry;
        let format = entry.format.as_deref().unwrap_or("no known format");
        print(format_args!(
            "{}: {format}, {}, {}\n",
            entry.artifact,
            entry.status.name(),
            counted(entry.records, "record")
        ))?;
        if !artifact.fields.is_empty() {
            let rows: Vec<_> =
                artifact.fields.iter().map(|field| [&*field.path, &field.example, &field.fate]).collect();
            print("\n")?;
            print_rows(&text_rows(["field", "example", "fate"], &rows)?, self.format)?;
        }
        let statements = entry.accounts.iter().filter(|_| entry.records == 0).flat_map(|account| &account.statements);
        let rows: Vec<_> = statements
            .filter(|said| said.is_shown())
            .map(|said| [said.dimension.name(), &said.value, &said.location])
            .collect();
        if !rows.is_empty() {
            print("\nIt says of the runs that it describes:\n\n")?;
            print_rows(&text_rows(["dimension", "value", "location"], &rows)?, self.format)?;
        }
        findings(artifact).try_for_each(|line| print(format_args!("{line}\n")))
    }

    /// Shows what the fields, the path, the settings and the files around come to together.
    fn runs(&self, Described { rows, origins, .. }: &Described) -> Result<()> {
        if origins.count() > 0 {
            print("\nEvidence from outside the records:\n\n")?;
            print_rows(
                &filled_columns(origins, |name| !["source", "artifact", "month"].contains(&name))?,
                self.format,
            )?;
        }
        let run = Rows::from(rows.batches[0].slice(0, 1));
        let cells: serde_json::Map<_, _> =
            filled_columns(&run, |name| !HIDDEN.contains(&name))?.parse()?.pop().unwrap_or_default();
        let cells: Vec<_> = cells
            .into_iter()
            .map(|(name, value)| {
                (name, value.as_str().map_or_else(|| value.to_string(), |text| text.chars().take(100).collect()))
            })
            .collect();
        print("\nThe first run, before anything is derived:\n\n")?;
        print_rows(
            &text_rows(
                ["column", "value"],
                &cells.iter().map(|(name, value)| [name.as_str(), value]).collect::<Vec<_>>(),
            )?,
            self.format,
        )
    }
}

fn findings(artifact: &Inspected) -> impl Iterator<Item = String> {
    artifact.findings.iter().map(|finding| {
        let place = if finding.location.is_empty() { String::new() } else { format!("{}: ", finding.location) };
        format!("{}: {}: {place}{}", finding.severity.name(), artifact.entry.artifact, finding.message)
    })
}
