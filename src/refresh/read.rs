//! Fetches objects and normalizes them on every core, writing their rows to the base tables as they fill up.

use std::borrow::Cow;
use std::sync::{Arc, Weak};

use anyhow::{Context, Result};
use bytes::Bytes;
use futures::{StreamExt, stream};
use tokio::runtime::Handle;
use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::task::JoinSet;

use super::sink::Files;
use super::survey::{Found, Past, Survey, Wanted};
use crate::budget::Budget;
use crate::extract::{Paths, Vanished};
use crate::normalize::{self, Content, Input, Normalizer, Sink};
use crate::progress::Progress;
use crate::schema::manifest::Entry;
use crate::store::{CONCURRENT_REQUESTS, Object};
use crate::text::{Digest, digest};

/// How much may be downloaded ahead of the threads that read it. One larger object goes alone.
const BYTES_AHEAD: u64 = 128 << 20;
/// A compressed object of this size may hold a large file.
const LARGE_BYTES: u64 = 1 << 20;

#[derive(Default)]
pub struct Read {
    pub entries: Vec<Entry>,
    /// Entries whose object holds the same bytes as before, or has vanished under `keep_missing`.
    pub unchanged: Vec<Entry>,
}

struct Fetched {
    version: Digest,
    size: u64,
    content: Content,
    hash: Option<Digest>,
    beside: Vec<(String, Bytes)>,
}

/// An object, with its download and the room that this takes.
type Job = (Wanted, Option<Box<(Result<Fetched>, Option<OwnedSemaphorePermit>)>>);

struct Jobs {
    /// A local or a large file is read by the thread that parses it, while any other is downloaded ahead.
    unfetched: std::vec::IntoIter<Wanted>,
    downloads: mpsc::Receiver<Job>,
    /// Gone once the run has failed or is stopped.
    run: Weak<()>,
}

/// Under a memory limit, large objects are read one at a time.
struct Turns {
    lock: Mutex<()>,
    /// A file of this size is large even if it is not compressed.
    plain_bytes: u64,
}

impl Jobs {
    /// Up to `most`, with the first at the end. It blocks.
    fn take(&mut self, most: usize, taken: &mut Vec<Job>) {
        if self.run.strong_count() == 0 {
            return;
        }
        taken.extend(self.unfetched.by_ref().take(most).map(|wanted| (wanted, None)));
        if taken.is_empty() {
            self.downloads.blocking_recv_many(taken, most);
        }
        taken.reverse();
    }
}

pub async fn read(
    survey: &Arc<Survey>,
    mut wanted: Vec<Wanted>,
    files: &Files,
    budget: Budget,
    progress: &Progress,
) -> Result<Read> {
    let turns = Turns { lock: Mutex::new(()), plain_bytes: budget.most_beside().max(LARGE_BYTES) };
    let (objects, turns) = (wanted.len(), budget.is_limited().then(|| Arc::new(turns)));
    let is_downloaded = |found: &Found| !found.source.listing.is_local() && !is_streamed(found);
    let remote = Vec::from_iter(wanted.extract_if(.., |wanted| is_downloaded(survey.found(wanted))));
    let ((sender, downloads), run) = (mpsc::channel(1024), Arc::new(()));
    let jobs = Jobs { unfetched: wanted.into_iter(), downloads, run: Arc::downgrade(&run) };
    let (jobs, mut tasks) = (Arc::new(Mutex::new(jobs)), JoinSet::new());
    for _ in 0..budget.threads().min(objects) {
        let (survey, jobs, turns) = (survey.clone(), jobs.clone(), turns.clone());
        let (sink, progress) = (files.sink(), progress.clone());
        tasks.spawn_blocking(move || work(&survey, &jobs, objects, sink, turns.as_deref(), &progress));
    }
    drop(jobs);
    let survey = survey.clone();
    tasks.spawn(async move {
        download(&survey, remote, sender, budget).await;
        Ok(Read::default())
    });
    let mut all = Read::default();
    while let Some(part) = tasks.join_next().await {
        let Read { mut entries, unchanged } = part??;
        if all.entries.is_empty() {
            std::mem::swap(&mut all.entries, &mut entries);
        }
        all.entries.extend(entries);
        all.unchanged.extend(unchanged);
    }
    Ok(all)
}

async fn download(survey: &Survey, remote: Vec<Wanted>, sender: mpsc::Sender<Job>, budget: Budget) {
    let kilobytes = budget.buffers().map_or(BYTES_AHEAD, |bytes| BYTES_AHEAD.min(bytes / 4)) >> 10;
    let room = Arc::new(Semaphore::new(kilobytes as usize));
    let downloads = stream::iter(remote).map(|wanted| {
        let (room, found) = (room.clone(), survey.found(&wanted));
        async move {
            let permit = room.acquire_many_owned((found.object().size >> 10).min(kilobytes) as u32).await.ok();
            (wanted, Some(Box::new((fetch(found, &mut Paths::default()).await, permit))))
        }
    });
    let mut jobs = downloads.buffer_unordered(CONCURRENT_REQUESTS).boxed();
    while let Some(job) = jobs.next().await {
        if sender.send(job).await.is_err() {
            break;
        }
    }
}

async fn fetch(found: &Found, paths: &mut Paths) -> Result<Fetched> {
    let (Found { source, version, .. }, Object { path, size, .. }) = (found, found.object());
    if let Some(content) = normalize::unfetched(path, *size, &source.rules) {
        return Ok(Fetched { version: *version, size: *size, content, hash: None, beside: Vec::new() });
    }
    let (object, bytes) = source.listing.fetch(found.object(), paths).await?;
    let (mut objects, mut files) = (Vec::new(), Vec::new());
    for listed in found.beside() {
        let Some((object, bytes)) = unless_vanished(source.listing.fetch(listed, paths).await)? else { continue };
        objects.push(object);
        files.push((listed.path.clone(), bytes));
    }
    let (size, hash) = (bytes.len() as u64, Some(digest(&bytes)));
    let version = match object {
        Cow::Borrowed(_) if objects.len() == found.beside().count() => *version,
        _ => source.version(path, std::iter::once(&object).chain(&objects).map(Cow::as_ref)),
    };
    Ok(Fetched { version, size, content: Content::File(bytes), hash, beside: files })
}

/// An object that went after the listing counts as one that went before it. The next run finds its new name.
fn unless_vanished<T>(fetched: Result<T>) -> Result<Option<T>> {
    match fetched {
        Err(error) if error.is::<Vanished>() => Ok(None),
        fetched => fetched.map(Some),
    }
}

fn is_streamed(found: &Found) -> bool {
    let (Object { path, size, .. }, source) = (found.object(), &found.source);
    let may_be_large =
        source.listing.hides_size(found.object()) && normalize::unfetched(path, *size, &source.rules).is_none();
    (may_be_large || normalize::is_streamed(path, *size, &source.rules)) && found.beside().next().is_none()
}

/// It blocks.
fn stream(found: &Found, runtime: &Handle) -> Result<Fetched> {
    let (source, path) = (&found.source, &found.object().path);
    let (object, stream) = source.listing.open(found.object(), runtime)?;
    let Input { size, content, hash, .. } = Input::open(&source.rules, path, object.size, stream)
        .with_context(|| format!("cannot read {}/{path}. Run again", source.rules.source))?;
    Ok(Fetched { version: source.version(path, [object].iter()), size, content, hash, beside: Vec::new() })
}

fn work(
    survey: &Survey,
    jobs: &Mutex<Jobs>,
    objects: usize,
    sink: Sink,
    turns: Option<&Turns>,
    progress: &Progress,
) -> Result<Read> {
    let (mut normalizer, mut read, runtime) = (Normalizer::new(sink), Read::default(), Handle::current());
    // Growing would copy them, and what is reserved but never written costs no memory.
    read.entries.reserve(objects);
    let (mut taken, mut at_once, mut paths) = (Vec::new(), 1, Paths::default());
    loop {
        if taken.is_empty() {
            jobs.blocking_lock().take(at_once, &mut taken);
        }
        let Some((wanted, download)) = taken.pop() else { break };
        let (found, past, (fetched, _permit)) =
            (survey.found(&wanted), wanted.past(), download.map(|both| *both).unzip());
        let Past { known, remains, taken: names } = past;
        // Threads would spend longer on the queue than on a small file.
        at_once = if found.object().size < 64 << 10 { 64 } else { 1 };
        let turn = |is_large: bool| turns.filter(|_| is_large).map(|turns| turns.lock.blocking_lock());
        let early_turn =
            turn(turns.is_some_and(|turns| found.object().size >= turns.plain_bytes || is_streamed(found)));
        let fetch =
            || if is_streamed(found) { stream(found, &runtime) } else { runtime.block_on(fetch(found, &mut paths)) };
        let fetched = unless_vanished(fetched.unwrap_or_else(fetch))?;
        let (rules, path) = (&found.source.rules, &found.object().path);
        let Some(Fetched { version, size, content, hash, beside }) = fetched else {
            progress.detail(format_args!("{}/{path} is gone", rules.source));
            read.unchanged.extend(remains);
            progress.step();
            continue;
        };
        let _turn = early_turn.or_else(|| turn(size >= LARGE_BYTES && content.is_packed()));
        let mut own = String::with_capacity(128);
        match &hash {
            Some(hash) => own += hash,
            None => own += &format!("{size}{}", if matches!(content, Content::Unread) { "" } else { &version }),
        }
        let own = own + &rules.fingerprint + &names.join("\0");
        let substance = digest(beside.iter().fold(own, |text, (_, bytes)| text + &digest(bytes)));
        let (entries, list) = if known.first().is_some_and(|entry| entry.substance == substance) {
            (known, &mut read.unchanged)
        } else {
            progress.detail(format_args!("reading {}/{path}", rules.source));
            let input = Input { path, size, content, hash, beside: &beside, taken: &names };
            (normalizer.read(rules, input)?, &mut read.entries)
        };
        list.extend(entries.into_iter().map(|entry| Entry { version, substance, ..entry }));
        progress.step();
    }
    normalizer.finish().map(|()| read)
}
