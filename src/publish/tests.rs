//! Publishes small tables through a store that fails each request in turn.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use arrow::array::{ArrayRef, Int64Array, RecordBatch, StringViewArray};
use async_trait::async_trait;
use chrono::{TimeDelta, Utc};
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use object_store::memory::InMemory;
use object_store::path::Path;
use object_store::{
    CopyOptions, Error, GetOptions, GetResult, ListResult, MultipartUpload, ObjectMeta, ObjectStore, ObjectStoreExt,
    PutMultipartOptions, PutOptions, PutPayload, PutResult, RenameOptions,
};
use serde_json::Value;

use super::{Area, Writer, claim, rollback, settle, vacuum, verify};
use crate::lake::{Commit, FORMAT_VERSION, Health, Inputs, Lake, LastRun, Table, Tables};
use crate::schema::{self, MONTH};
use crate::store::{Location, Options, Store};
use crate::text::digest;

/// The rows of each month. From one to the other, a partition goes, one stays, one changes and one comes.
type Months = [(&'static str, u64); 3];
const OLD: Months = [("2026-08", 1), ("2026-09", 2), ("2026-10", 3)];
const NEW: Months = [("2026-09", 2), ("2026-10", 4), ("2026-11", 5)];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    Refused,
    /// The request succeeds, and the client never learns of it.
    AnswerLost,
    /// The request succeeds, and the client hears the answer to its retry.
    Retried,
    /// Neither this request nor any later one arrives.
    Killed,
}

#[derive(Clone, Debug)]
struct Faulty {
    inner: Arc<dyn ObjectStore>,
    fault: Fault,
    at: usize,
    requests: Arc<AtomicUsize>,
}

impl Faulty {
    async fn send<T, F>(&self, request: impl Fn() -> F) -> object_store::Result<T>
    where
        F: Future<Output = object_store::Result<T>>,
    {
        let number = self.requests.fetch_add(1, Ordering::SeqCst);
        if number < self.at || number > self.at && self.fault != Fault::Killed {
            return request().await;
        }
        if matches!(self.fault, Fault::AnswerLost | Fault::Retried) {
            request().await?;
        }
        if self.fault == Fault::Retried {
            return request().await;
        }
        Err(Error::Generic { store: "faulty", source: "the connection broke".into() })
    }
}

impl fmt::Display for Faulty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} at request {} to {}", self.fault, self.at, self.inner)
    }
}

#[async_trait]
impl ObjectStore for Faulty {
    async fn put_opts(&self, path: &Path, bytes: PutPayload, options: PutOptions) -> object_store::Result<PutResult> {
        self.send(|| self.inner.put_opts(path, bytes.clone(), options.clone())).await
    }

    async fn put_multipart_opts(
        &self,
        path: &Path,
        options: PutMultipartOptions,
    ) -> object_store::Result<Box<dyn MultipartUpload>> {
        self.send(|| self.inner.put_multipart_opts(path, options.clone())).await
    }

    async fn get_opts(&self, path: &Path, options: GetOptions) -> object_store::Result<GetResult> {
        self.send(|| self.inner.get_opts(path, options.clone())).await
    }

    fn delete_stream(
        &self,
        paths: BoxStream<'static, object_store::Result<Path>>,
    ) -> BoxStream<'static, object_store::Result<Path>> {
        let store = self.clone();
        let deleted = paths.and_then(move |path| {
            let store = store.clone();
            async move {
                store.send(|| store.inner.delete(&path)).await?;
                Ok::<_, Error>(path)
            }
        });
        deleted.boxed()
    }

    fn list(&self, prefix: Option<&Path>) -> BoxStream<'static, object_store::Result<ObjectMeta>> {
        let (store, prefix) = (self.clone(), prefix.cloned());
        let listed = async move {
            let objects = store.send(|| store.inner.list(prefix.as_ref()).try_collect::<Vec<_>>()).await?;
            Ok::<_, Error>(stream::iter(objects).map(Ok::<ObjectMeta, Error>))
        };
        stream::once(listed).try_flatten().boxed()
    }

    /// Ignores the offset, as some servers do.
    fn list_with_offset(
        &self,
        prefix: Option<&Path>,
        _: &Path,
    ) -> BoxStream<'static, object_store::Result<ObjectMeta>> {
        self.list(prefix)
    }

    async fn list_with_delimiter(&self, prefix: Option<&Path>) -> object_store::Result<ListResult> {
        self.send(|| self.inner.list_with_delimiter(prefix)).await
    }

    async fn copy_opts(&self, from: &Path, to: &Path, options: CopyOptions) -> object_store::Result<()> {
        self.send(|| self.inner.copy_opts(from, to, options.clone())).await
    }

    async fn rename_opts(&self, from: &Path, to: &Path, options: RenameOptions) -> object_store::Result<()> {
        self.send(|| self.inner.rename_opts(from, to, options.clone())).await
    }
}

/// A lake that is written as a bucket is. No request leaves the process.
fn bucket() -> Lake {
    let options = [("endpoint", "http://127.0.0.1:1"), ("access_key_id", "id"), ("secret_access_key", "none")];
    let options: Options = options.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    let location = Location::parse("s3://bucket/lake", std::path::Path::new("/")).unwrap();
    let store = Store::open(&location.with_options(&BTreeMap::from([("s3://bucket".to_owned(), options)]))).unwrap();
    Lake::new(store.wrapped(|_| Arc::new(InMemory::new())))
}

/// Writes the files of the next version.
async fn prepare(lake: &Lake, months: Months) -> Result<(Writer, Commit)> {
    let before = lake.newest(0).await?;
    claim(lake).await?;
    let rows = || months.into_iter().flat_map(|(month, rows)| (0..rows as i64).map(move |row| (month, row)));
    let batch = RecordBatch::try_from_iter([
        (MONTH, Arc::new(StringViewArray::from_iter_values(rows().map(|(month, _)| month))) as ArrayRef),
        ("number", Arc::new(Int64Array::from_iter_values(rows().map(|(_, row)| row))) as ArrayRef),
    ])?;
    let mut table = Table { columns: schema::columns_of(&batch.schema())?, partitioned: true, files: Vec::new() };
    let writer = Writer::new(lake, before.as_ref());
    let mut files = writer.table(Area::Tables, "numbers", &table);
    files.write(&batch).await?;
    table.files = files.finish().await?;
    let commit = Commit {
        format_version: FORMAT_VERSION,
        version: before.map_or(1, |commit| commit.version + 1),
        write_id: writer.id.clone(),
        created_at: Utc::now(),
        inferlake_version: crate::VERSION.to_owned(),
        rollback_of: None,
        inputs: Inputs::default(),
        health: Health::default(),
        tables: Tables::from([("numbers".to_owned(), table)]),
        state: Tables::new(),
        retired: BTreeSet::new(),
    };
    Ok((writer, commit))
}

async fn publish(lake: &Lake, months: Months) -> Result<()> {
    let last_run = lake.last_run().await?;
    let (writer, commit) = prepare(lake, months).await?;
    writer.commit(&commit).await?;
    settle(lake, &commit, last_run).await
}

/// Asserts that every file of the newest version is there and whole, and that they hold `months`.
async fn assert_holds(lake: &Lake, months: Months) -> Commit {
    let commit = lake.snapshot(None).await.unwrap().commit;
    let mut found = BTreeMap::new();
    for file in commit.files() {
        lake.bytes(file).await.unwrap();
        found.insert(file.partition(), file.rows);
    }
    assert_eq!(found, BTreeMap::from(months));
    commit
}

/// The files that the entries of the Delta log leave, and the lake version that the last one names.
async fn logged(lake: &Lake) -> (BTreeSet<String>, Value) {
    let (mut files, mut version) = (BTreeSet::new(), Value::Null);
    for number in 0.. {
        let entry = format!("tables/numbers/_delta_log/{number:020}.json");
        let Some(entry) = lake.store.get_if_present(&entry).await.unwrap() else { break };
        for line in std::str::from_utf8(&entry).unwrap().lines() {
            let action: Value = serde_json::from_str(line).unwrap();
            let path = |kind: &str| action[kind]["path"].as_str().map(|path| format!("tables/numbers/{path}"));
            assert!(path("add").is_none_or(|path| files.insert(path)), "{action} is there already");
            assert!(path("remove").is_none_or(|path| files.remove(&path)), "{action} is not there");
            version = action.pointer("/commitInfo/lakeVersion").cloned().unwrap_or(version);
        }
    }
    (files, version)
}

/// Also asserts that `current/` and the Delta log have those files and no others.
async fn assert_settled(lake: &Lake, months: Months) {
    let commit = assert_holds(lake, months).await;
    let mut current = BTreeMap::new();
    for object in lake.store.list("current").await.unwrap() {
        let hash = digest(lake.store.get_if_present(&object.path).await.unwrap().unwrap());
        current.insert(object.path, hash.to_string());
    }
    let name = |month: &str| format!("current/numbers/month={month}/part-0.parquet");
    let expected: BTreeMap<_, _> = commit.files().map(|file| (name(file.partition()), file.hash.clone())).collect();
    assert_eq!(current, expected);
    let paths: BTreeSet<String> = commit.files().map(|file| file.path.clone()).collect();
    assert_eq!(logged(lake).await, (paths, Value::from(commit.version)));
    assert!(verify(lake, commit.version).await.unwrap().damage.is_empty());
}

/// Takes a lake from `OLD` to `NEW` by `change`, once for every request that can fail and every way to fail.
async fn fail_every_request(history: &[Months], change: impl AsyncFn(&Lake) -> Result<()>) {
    let faults = [Fault::Refused, Fault::AnswerLost, Fault::Retried, Fault::Killed];
    for (is_local, fault) in [false, true].into_iter().flat_map(|is_local| faults.map(|fault| (is_local, fault))) {
        for at in 0.. {
            println!("{fault:?} at request {at}, in a {}", if is_local { "folder" } else { "bucket" });
            let folder = tempfile::tempdir().unwrap();
            let local = || Lake::new(Store::open(&Location::Local(folder.path().canonicalize().unwrap())).unwrap());
            let lake = if is_local { local() } else { bucket() };
            for months in history {
                publish(&lake, *months).await.unwrap();
            }
            let requests = Arc::new(AtomicUsize::new(0));
            let faulty = lake.store.wrapped(|inner| Arc::new(Faulty { inner, fault, at, requests: requests.clone() }));
            let outcome = change(&Lake::new(faulty)).await;

            let commit = lake.snapshot(None).await.unwrap().commit;
            let is_published = commit.version > history.len() as u64;
            assert_holds(&lake, if is_published { NEW } else { OLD }).await;
            match &outcome {
                Ok(()) => assert_settled(&lake, NEW).await,
                Err(error) => assert_eq!(error.to_string().contains("is published"), is_published, "{error:#}"),
            }
            if is_published {
                settle(&lake, &commit, lake.last_run().await.unwrap()).await.unwrap();
            } else {
                change(&lake).await.unwrap();
            }
            assert_settled(&lake, NEW).await;
            if requests.load(Ordering::SeqCst) <= at {
                assert!(at > 5 && outcome.is_ok());
                break;
            }
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_publish_leaves_the_old_version_or_the_new_whichever_request_fails() {
    fail_every_request(&[OLD], async |lake: &Lake| publish(lake, NEW).await).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_rollback_leaves_the_old_version_or_the_new_whichever_request_fails() {
    fail_every_request(&[NEW, OLD], async |lake: &Lake| rollback(lake, 1).await.map(drop)).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn of_two_runs_from_one_version_only_the_first_commits() {
    let lake = bucket();
    let (writer, commit) = prepare(&lake, OLD).await.unwrap();
    publish(&lake, NEW).await.unwrap();
    let error = writer.commit(&commit).await.unwrap_err();
    assert!(error.to_string().contains("another run published version 1 first"), "{error}");
    assert_settled(&lake, NEW).await;
    for file in commit.files() {
        assert!(lake.store.head(&file.path).await.unwrap().is_none(), "{} is left", file.path);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_abandoned_writer_deletes_its_own_files_alone_and_writes_no_more() {
    let lake = bucket();
    publish(&lake, OLD).await.unwrap();
    let paths = async || Vec::from_iter(lake.store.list("").await.unwrap().into_iter().map(|object| object.path));
    let before = paths().await;
    let (writer, _) = prepare(&lake, NEW).await.unwrap();
    assert_eq!(paths().await.len(), before.len() + 2);
    writer.abandon().await;
    assert!(writer.put(Area::Tables, "numbers", None, 1, "late".into()).await.is_err());
    assert_eq!(paths().await, before);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_log_goes_on_from_its_checkpoints() {
    let lake = bucket();
    for months in [OLD, NEW].into_iter().cycle().take(24) {
        publish(&lake, months).await.unwrap();
        assert_settled(&lake, months).await;
    }
    let pointer = lake.store.get_if_present("tables/numbers/_delta_log/_last_checkpoint").await.unwrap().unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&pointer).unwrap()["version"], 20);
    assert_eq!(lake.store.list("tables/numbers/_delta_log").await.unwrap().len(), 24 + 2 + 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_slow_run_leaves_current_at_the_newest_version_even_if_its_own_is_vacuumed() {
    for keep in [2, 1] {
        let lake = bucket();
        let (writer, slow) = prepare(&lake, OLD).await.unwrap();
        writer.commit(&slow).await.unwrap();
        publish(&lake, NEW).await.unwrap();
        vacuum(&lake, keep, false).await.unwrap();
        settle(&lake, &slow, LastRun::default()).await.unwrap();
        assert_settled(&lake, NEW).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn vacuum_spares_the_files_of_a_run_that_has_yet_to_commit() {
    let lake = bucket();
    publish(&lake, NEW).await.unwrap();
    publish(&lake, OLD).await.unwrap();
    let (writer, commit) = prepare(&lake, NEW).await.unwrap();
    assert_eq!(vacuum(&lake, 1, false).await.unwrap().len(), 2);
    writer.commit(&commit).await.unwrap();
    assert_holds(&lake, NEW).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_run_whose_files_vacuum_may_have_taken_does_not_commit() {
    let lake = bucket();
    let (mut writer, commit) = prepare(&lake, NEW).await.unwrap();
    writer.started -= TimeDelta::hours(24);
    assert!(writer.commit(&commit).await.unwrap_err().to_string().contains("took a day"));
    assert!(lake.newest(0).await.unwrap().is_none());
}
