//! Fetches objects and normalizes them on every core, writing their rows to the base tables as they fill up.

use std::sync::Arc;

use anyhow::{Context, Result};
use bytes::Bytes;
use futures::{StreamExt, stream};
use tokio::runtime::Handle;
use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::task::JoinSet;

use super::sink::Files;
use super::survey::Found;
use crate::budget::Budget;
use crate::extract::{Paths, Vanished};
use crate::normalize::{self, Content, Input, Normalizer, Sink};
use crate::progress::Progress;
use crate::schema::manifest::Entry;
use crate::store::{CONCURRENT_REQUESTS, Object};
use crate::text::digest;

/// How much may be downloaded ahead of the threads that read it. One larger object goes alone.
const BYTES_AHEAD: u64 = 128 << 20;
/// Under a memory limit, objects of this size are read one at a time, since they may be compressed.
const LARGE_BYTES: u64 = 1 << 20;

#[derive(Default)]
pub struct Read {
    pub entries: Vec<Entry>,
    /// Entries whose object holds the same bytes as before, or has vanished under `keep_missing`.
    pub unchanged: Vec<Entry>,
}

struct Fetched {
    version: String,
    size: u64,
    content: Content,
    hash: Option<String>,
    beside: Vec<(String, Bytes)>,
}

/// A local or a large file is read by the thread that parses it, while any other is downloaded ahead.
type Job = (Found, Option<Result<Fetched>>, Option<OwnedSemaphorePermit>);

pub async fn read(wanted: Vec<Found>, files: &Files, budget: Budget, progress: &Progress) -> Result<Read> {
    let large_object = budget.is_limited().then(|| Arc::new(Mutex::new(())));
    let threads = budget.threads().min(wanted.len());
    let (sender, receiver) = mpsc::channel::<Job>(1024);
    let (receiver, mut tasks) = (Arc::new(Mutex::new(receiver)), JoinSet::new());
    for _ in 0..threads {
        let (receiver, sink, progress) = (receiver.clone(), files.sink(), progress.clone());
        let (large_object, objects) = (large_object.clone(), wanted.len());
        tasks.spawn_blocking(move || work(&receiver, objects, sink, large_object.as_deref(), &progress));
    }
    drop(receiver);
    tasks.spawn(async move {
        feed(wanted, sender, budget).await;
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

async fn feed(wanted: Vec<Found>, sender: mpsc::Sender<Job>, budget: Budget) {
    let (local, remote): (Vec<Found>, Vec<Found>) =
        wanted.into_iter().partition(|found| found.source.listing.is_local() || is_streamed(found));
    let kilobytes = budget.buffers().map_or(BYTES_AHEAD, |bytes| BYTES_AHEAD.min(bytes / 4)) >> 10;
    let room = Arc::new(Semaphore::new(kilobytes as usize));
    let downloads = stream::iter(remote).map(|found| {
        let room = room.clone();
        async move {
            let permit = room.acquire_many_owned((found.object().size >> 10).min(kilobytes) as u32).await.ok();
            let fetched = fetch(&found, &mut Paths::default()).await;
            (found, Some(fetched), permit)
        }
    });
    let mut jobs = stream::iter(local)
        .map(|found| (found, None, None))
        .chain(downloads.buffer_unordered(CONCURRENT_REQUESTS))
        .boxed();
    while let Some(job) = jobs.next().await {
        if sender.send(job).await.is_err() {
            break;
        }
    }
}

async fn fetch(found: &Found, paths: &mut Paths) -> Result<Fetched> {
    let (Found { source, version, .. }, Object { path, size, .. }) = (found, found.object());
    if let Some(content) = normalize::unfetched(path, *size, &source.rules) {
        return Ok(Fetched { version: version.clone(), size: *size, content, hash: None, beside: Vec::new() });
    }
    let (object, bytes) = source.listing.fetch(found.object(), paths).await?;
    let (mut objects, mut files) = (vec![object], Vec::new());
    for listed in found.beside() {
        let Some((object, bytes)) = unless_vanished(source.listing.fetch(listed, paths).await)? else { continue };
        objects.push(object);
        files.push((listed.path.clone(), bytes));
    }
    let (size, hash) = (bytes.len() as u64, Some(digest(&bytes)));
    let version = source.version(path, objects.iter());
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
    jobs: &Mutex<mpsc::Receiver<Job>>,
    objects: usize,
    sink: Sink,
    large_object: Option<&Mutex<()>>,
    progress: &Progress,
) -> Result<Read> {
    let (mut normalizer, mut read, runtime) = (Normalizer::new(sink), Read::default(), Handle::current());
    // Growing would copy them, and what is reserved but never written costs no memory.
    read.entries.reserve(objects);
    let (mut taken, mut at_once, mut paths) = (Vec::new(), 1, Paths::default());
    loop {
        if taken.is_empty() {
            jobs.blocking_lock().blocking_recv_many(&mut taken, at_once);
            taken.reverse();
        }
        let Some((found, fetched, _permit)) = taken.pop() else { break };
        // Threads would spend longer on the queue than on a small file.
        at_once = if found.object().size < 64 << 10 { 64 } else { 1 };
        let _turn = large_object.filter(|_| found.object().size >= LARGE_BYTES).map(Mutex::blocking_lock);
        let fetch =
            || if is_streamed(&found) { stream(&found, &runtime) } else { runtime.block_on(fetch(&found, &mut paths)) };
        let fetched = unless_vanished(fetched.unwrap_or_else(fetch))?;
        let (rules, path) = (&found.source.rules, &found.object().path);
        let Some(Fetched { version, size, content, hash, beside }) = fetched else {
            progress.detail(format_args!("{}/{path} is gone", rules.source));
            read.unchanged.extend(found.remains.iter().cloned());
            progress.step();
            continue;
        };
        let own = hash
            .clone()
            .unwrap_or_else(|| format!("{size}{}", if matches!(content, Content::Unread) { "" } else { &version }));
        let own = own + &rules.fingerprint + &found.taken.join("\0");
        let substance = digest(beside.iter().fold(own, |text, (_, bytes)| text + &digest(bytes)));
        let stamp = |entry| Entry { version: version.clone(), substance: substance.clone(), ..entry };
        if found.known.first().is_some_and(|entry| entry.substance == substance) {
            read.unchanged.extend(found.known.iter().cloned().map(stamp));
        } else {
            progress.detail(format_args!("reading {}/{path}", rules.source));
            let entries =
                normalizer.read(rules, Input { path, size, content, hash, beside: &beside, taken: &found.taken })?;
            read.entries.extend(entries.into_iter().map(stamp));
        }
        progress.step();
    }
    normalizer.finish().map(|()| read)
}
