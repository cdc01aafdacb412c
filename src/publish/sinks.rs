//! What follows a commit: the sinks are brought up to it, and the run is recorded. Every later run does it again.

use anyhow::{Context, Result};

use super::{delta, mirror};
use crate::lake::{Commit, LAST_RUN, Lake, LastRun, Sink};

pub struct Sinks<'a> {
    lake: &'a Lake,
    pub run: LastRun,
    /// The first failure. It holds up no other sink.
    outcome: Result<()>,
}

impl<'a> Sinks<'a> {
    /// Brings the lake's own sinks up to `commit`, and then to each newer one that has appeared meanwhile, so that the
    /// slower of two runs undoes whatever it overwrote.
    pub async fn follow(lake: &'a Lake, commit: &Commit, run: LastRun) -> Self {
        let mut sinks = Self { lake, run: LastRun { version: commit.version, ..run }, outcome: Ok(()) };
        let mut commit = commit.clone();
        loop {
            let is_recorded = sinks.run.has_brought(Sink::Delta, commit.version);
            let ends = if is_recorded { sinks.run.log_ends.clone() } else { Default::default() };
            let (copied, logged) =
                tokio::join!(mirror::copy(lake, &commit, &sinks.run.mirrored), delta::follow(lake, &commit, &ends));
            let copied = copied.map(|mirrored| sinks.run.mirrored = mirrored);
            let logged = logged.map(|ends| sinks.run.log_ends = ends);
            sinks.note(Sink::Current, commit.version, copied);
            sinks.note(Sink::Delta, commit.version, logged);
            match newer(lake, commit.version).await {
                Ok(None) => return sinks,
                // A failure may only mean that the older version has been vacuumed.
                Ok(Some(newer)) => (commit, sinks.outcome) = (newer, Ok(())),
                Err(error) => {
                    sinks.note(Sink::Current, commit.version, Err(error));
                    return sinks;
                }
            }
        }
    }

    /// Takes down what came of bringing `sink` up to `version`.
    pub fn note(&mut self, sink: Sink, version: u64, outcome: Result<()>) {
        let at = self.run.sinks.entry(sink).or_default();
        match outcome {
            Ok(()) => *at = version,
            Err(_) if self.outcome.is_err() => {}
            Err(error) => self.outcome = Err(error.context(unfinished(version, &format!("{sink} is not up to date")))),
        }
    }

    pub fn have_succeeded(&self) -> bool {
        self.outcome.is_ok()
    }

    /// Writes the record even after a failure, so that `status` can tell which sink lags.
    pub async fn record(self) -> Result<()> {
        let recorded = self.lake.store.put(LAST_RUN, serde_json::to_vec(&self.run)?.into()).await;
        self.outcome?;
        recorded.map(drop).with_context(|| unfinished(self.run.version, "the run is not recorded"))
    }
}

/// Brings the lake's own sinks up to `commit`, and records that.
pub async fn settle(lake: &Lake, commit: &Commit, run: LastRun) -> Result<()> {
    Sinks::follow(lake, commit, run).await.record().await
}

async fn newer(lake: &Lake, than: u64) -> Result<Option<Commit>> {
    match lake.versions_after(than).await?.pop() {
        Some(version) => lake.commit(version).await,
        None => Ok(None),
    }
}

fn unfinished(version: u64, what: &str) -> String {
    format!("version {version} is published, but {what}. The next run tries again")
}
