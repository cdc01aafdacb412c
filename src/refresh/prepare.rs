//! Everything that a run does before it publishes: works out the version that the lake should be at, and writes its files.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use anyhow::{Result, ensure};
use chrono::Utc;

use super::build::{Build, Built};
use super::changes::{self, Changes};
use super::sink::Files;
use super::survey::{Survey, touched_key};
use super::{Run, base_tables, read, refusal, requests};
use crate::budget::Budget;
use crate::catalog::Catalog;
use crate::derive::{self, Engine, Parameters, UserSql};
use crate::engine::Rows;
use crate::error::usage;
use crate::lake::{Commit, DataFile, FORMAT_VERSION, Inputs, Lake, LastRun, Tables};
use crate::pipeline::{Frontier, Pipeline};
use crate::progress::say;
use crate::publish::{self, Writer};
use crate::schema::base::Base;
use crate::schema::manifest::{self, Entry};
use crate::store::{Location, Store};
use crate::text::{Digest, counted, digest};
use crate::{READERS, VERSION};

pub struct Prepared {
    pub commit: Commit,
    /// Set if the commit is new.
    pub writer: Option<Writer>,
    pub last_run: LastRun,
    pub objects_read: usize,
    /// About this run's listing, not about the version.
    pub notices: Vec<String>,
}

/// What the tables are derived with.
struct Settings {
    catalog: Catalog,
    parameters: Parameters,
    user_sql: UserSql,
}

/// What came of reading the new and changed objects into `lake`.
struct Reading {
    lake: Lake,
    writer: Writer,
    changes: Changes,
    files: Vec<(Base, DataFile)>,
    objects: usize,
    /// The versions that the last commit knows, by entry.
    versions: HashMap<i64, Digest>,
}

impl Settings {
    fn of(pipeline: &Pipeline) -> Result<Self> {
        pipeline.complete()?;
        if pipeline.sources.is_empty() {
            return Err(usage!(
                "there is nothing to read. Name a pipeline file with a [[source]], or pass --source FOLDER."
            ));
        }
        let user_sql = UserSql::of(pipeline)?;
        Ok(Self { catalog: pipeline.catalog()?, parameters: Parameters::of(pipeline), user_sql })
    }

    fn inputs(&self, pipeline: &Pipeline, listing: String) -> Inputs {
        let Self { catalog, parameters, user_sql } = self;
        // The targets only matter to a lake-wide table.
        let formulas =
            parameters.clone().with("frontier", Frontier { targets: Vec::new(), ..pipeline.frontier.clone() });
        Inputs {
            listing,
            formulas: digest(format!("{VERSION} {READERS} {} {catalog:?} {formulas:?}", derive::fingerprint()))
                .to_string(),
            extras: digest(format!("{} {:?}", user_sql.fingerprint(), pipeline.frontier.targets)).to_string(),
        }
    }
}

impl Run<'_> {
    pub(super) async fn prepare(&self) -> Result<Prepared> {
        let (pipeline, options) = (self.pipeline, self.options);
        let settings = Settings::of(pipeline)?;
        self.progress.stage(format_args!("listing {}", counted(pipeline.sources.len() as u64, "source")), 1);
        let (survey, (before, mut last_run)) = tokio::try_join!(
            Survey::new(pipeline, self.lake.store.location(), Budget::new(options.memory_limit)),
            self.last_version()
        )?;
        let listing = if before.is_some() { survey.fingerprint() } else { String::new() };
        let (notices, mut inputs, survey) = (survey.notices(), settings.inputs(pipeline, listing), Arc::new(survey));

        let held = before.as_ref().filter(|commit| commit.rollback_of.is_some());
        let same_formulas = before.as_ref().filter(|commit| commit.inputs.formulas == inputs.formulas && !options.full);
        let same_settings = same_formulas.filter(|commit| commit.inputs.extras == inputs.extras && held.is_none());
        let same_listing =
            same_settings.filter(|commit| [&commit.inputs.listing, &last_run.listing].contains(&&inputs.listing));
        if let Some(commit) = held.filter(|_| !options.resume).or(same_listing) {
            return Ok(Prepared { commit: commit.clone(), writer: None, last_run, objects_read: 0, notices });
        }

        // A dry run builds the version in a scratch folder, from nothing.
        let scratch = options.dry_run.then(tempfile::tempdir).transpose()?;
        let lake = match &scratch {
            Some(folder) => Lake::new(Store::open(&Location::Local(folder.path().to_owned()))?),
            None => self.lake.clone(),
        };
        // Reading a few objects leaves a core idle.
        let engine = Engine::new(&lake, Budget::default(), &self.progress)?;
        let hardware = tokio::spawn(derive::hardware(engine, settings.catalog.clone(), settings.parameters.clone()));
        let reading = self.read(&survey, &settings.catalog, lake, before.as_ref(), &last_run).await?;
        let objects_read = reading.objects;
        inputs.listing = survey.fingerprint_after(&reading.changes.entries);
        tokio::task::spawn_blocking(|| drop(survey));
        if let Some(commit) = same_settings.filter(|_| !reading.changes.is_material) {
            let touched = reading
                .changes
                .entries
                .iter()
                .filter(|entry| reading.versions.get(&entry.key()) != Some(&entry.version));
            last_run.touched = touched.map(|entry| (touched_key(entry), entry.version.to_string())).collect();
            last_run.listing = inputs.listing;
            return Ok(Prepared { commit: commit.clone(), writer: None, last_run, objects_read, notices });
        }

        let writer = reading.writer.clone();
        let reusable = same_formulas.filter(|_| !options.dry_run);
        let Built { tables, state, health } =
            self.build(settings, hardware.await??, reading, before.as_ref(), reusable).await?;
        writer.secure().await?;
        let (newest, published) = match (&options.salvage, before) {
            (Some(salvage), _) => (salvage.newest, salvage.published.clone()),
            (None, Some(before)) => (before.version, before.ever_published().cloned().collect()),
            (None, None) => (0, BTreeSet::new()),
        };
        let commit = Commit {
            format_version: FORMAT_VERSION,
            version: newest + 1,
            write_id: writer.id.clone(),
            created_at: Utc::now(),
            inferlake_version: VERSION.to_owned(),
            rollback_of: None,
            inputs,
            health,
            tables,
            state,
            retired: BTreeSet::new(),
        };
        let (commit, last_run) = (commit.succeeding(&published), last_run.carried_to(newest + 1));
        Ok(Prepared { commit, writer: Some(writer), last_run, objects_read, notices })
    }

    async fn last_version(&self) -> Result<(Option<Commit>, LastRun)> {
        if self.lake.store.location().folder().is_some_and(|path| path.is_file()) {
            publish::ensure_vacant(&self.lake).await?;
        }
        let mut last_run = self.lake.last_run().await?;
        if let Some(salvage) = &self.options.salvage {
            // A copy under `current/` can be damaged and keep its tag.
            last_run.mirrored.clear();
            return Ok((salvage.base.clone(), last_run));
        }
        let commit = self.lake.newest(last_run.version).await?;
        if let Some(commit) = commit.as_ref().filter(|_| !self.options.full) {
            self.lake.ensure_complete(commit).await?;
        }
        match &commit {
            None => publish::ensure_vacant(&self.lake).await?,
            Some(commit) if commit.version != last_run.version => {
                (last_run.listing, last_run.touched) = Default::default()
            }
            Some(_) => {}
        }
        Ok((commit, last_run))
    }

    async fn read(
        &self,
        survey: &Arc<Survey>,
        catalog: &Catalog,
        lake: Lake,
        before: Option<&Commit>,
        last_run: &LastRun,
    ) -> Result<Reading> {
        let sources = &self.pipeline.sources;
        let keeps_missing = sources.iter().any(|source| source.keep_missing);
        let known = match self.manifest(before).await {
            // `--full` repairs a damaged lake, unless the lake is the only place where some rows are left.
            Err(_) if self.options.full && !keeps_missing => Vec::new(),
            known => known?,
        };
        let from_nothing = self.options.full || self.options.dry_run;
        let (mut kept, wanted) = survey.sort(&known, &last_run.touched, from_nothing);
        if let Some(salvage) = self.options.salvage.as_ref().filter(|_| keeps_missing) {
            // They are said at once: a guard may stop the run because of them, and no later run knows of them.
            salvage.losses(&self.lake, &mut kept).await?.iter().for_each(say);
        }
        if before.is_none() {
            ensure!(
                survey.objects() > 0,
                "the sources hold no file, so there is nothing to publish. Check their URLs and patterns."
            );
            publish::claim(&lake).await?;
        }
        let (budget, objects) = (Budget::new(self.options.memory_limit).beside(survey.objects())?, wanted.len());
        let writer = Writer::new(&lake, before.filter(|_| !from_nothing)).within(budget);
        // A cluster reads from the store.
        let writer = if self.options.cluster.is_some() { writer.keeping_nothing_at_hand() } else { writer };
        self.writer.set(writer.clone()).ok();
        self.progress.stage(format_args!("reading {}", counted(objects as u64, "object")), objects);
        let files = Files::new(&writer);
        let read = read::read(survey, wanted, &files, budget, &self.progress).await?;
        let files = files.finish();
        kept.extend(read.unchanged);
        let census = changes::census(&known);
        let versions = known.iter().map(|entry| (entry.key(), entry.version)).collect();
        let changes = Changes::new(known, kept, read.entries, catalog.names(), self.pipeline.distrusted());
        let files = files.await?;
        if !self.options.allow_shrink {
            changes
                .guard_against_shrinking(&census, &sources.iter().map(|source| &*source.name).collect::<Vec<_>>())?;
        }
        Ok(Reading { lake, writer, changes, files, objects, versions })
    }

    async fn manifest(&self, commit: Option<&Commit>) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        if let Some(table) = commit.and_then(|commit| commit.state.get(manifest::NAME)) {
            for file in &table.files {
                for batch in self.lake.read(table, file).await? {
                    entries.extend(manifest::from_batch(&batch?)?);
                }
            }
        }
        Ok(entries)
    }

    /// `reusable` is the last version, if its unchanged months still hold.
    async fn build(
        &self,
        settings: Settings,
        hardware: Rows,
        reading: Reading,
        before: Option<&Commit>,
        reusable: Option<&Commit>,
    ) -> Result<Built> {
        let (Settings { parameters, user_sql, .. }, Reading { lake, writer, mut changes, files, .. }) =
            (settings, reading);
        let state = before.map(|commit| commit.state.clone()).unwrap_or_default();
        let mut base = base_tables::update(&self.lake, &writer, &state, &changes, &files, self.options.dry_run).await?;
        let new = |wanted: Base| {
            Vec::from_iter(files.iter().filter(|(base, _)| *base == wanted).map(|(_, file)| file.clone()))
        };
        base.extend(requests::update(&self.lake, &writer, before, &changes, new(Base::Requests)).await?);
        let derived =
            reusable.map_or_else(Tables::new, |commit| commit.tables.clone().into_iter().chain(state).collect());
        if reusable.is_none() {
            changes.derive_all();
        }
        let budget = Budget::new(self.options.memory_limit).beside(changes.entries.len())?;
        let mut engine = Engine::new(&lake, budget, &self.progress)?;
        if let Some(url) = self.options.cluster.as_ref().filter(|_| !self.options.dry_run) {
            engine = engine.on_cluster(url).await?;
        }
        let has_records = changes.entries.iter().any(|entry| entry.records > 0);
        let built = Build { lake, writer, engine, parameters, hardware, user_sql, budget }
            .run(base, &new(Base::Runs), derived, changes)
            .await?;

        let like = built.health.unread_examples.first().map(|file| format!(", though {file} looks like one"));
        let why = format!(
            "no benchmark result could be read{}. `inferlake inspect FILE` shows how a file is read",
            like.unwrap_or_default()
        );
        ensure!(before.is_some() || has_records || self.options.allow_empty, "{}", refusal(&built.health, &why));
        Ok(built)
    }
}
