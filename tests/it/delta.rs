//! Other engines read the lake through its Delta logs, and find what inferlake does.

use std::collections::BTreeMap;
use std::fs::File;
use std::process::{Child, Command};
use std::time::Duration;

use serde_json::{Value, json};

use crate::lakes::{PIPELINE, Place, S3_KEY, S3_SECRET, assert_same, project, refresh, result, status, tables};
use crate::support::{Outcome, Scratch, repo, service};

const READERS: [&str; 4] = ["deltalake", "polars", "clickhouse", "duckdb"];

struct Readers<'a> {
    python: String,
    scratch: &'a Scratch,
    lake: String,
}

impl<'a> Readers<'a> {
    fn of(scratch: &'a Scratch, lake: &str) -> Option<Self> {
        Some(Self { python: service("INFERLAKE_TEST_PYTHON")?, scratch, lake: lake.to_owned() })
    }

    fn is_remote(&self) -> bool {
        self.lake.starts_with("s3://")
    }

    fn command(&self, reader: &str) -> Command {
        let mut command = Command::new(&self.python);
        command.arg("-B").arg(repo("tests/python/read_delta.py")).args([reader, self.lake.as_str()]);
        command.current_dir(self.scratch.path("")).env_clear().env("HOME", self.scratch.path(""));
        if self.is_remote() {
            command.env("AWS_ENDPOINT_URL", service("INFERLAKE_TEST_S3").unwrap());
            command.env("AWS_ACCESS_KEY_ID", S3_KEY).env("AWS_SECRET_ACCESS_KEY", S3_SECRET);
        }
        command
    }

    /// Asserts that each reader finds every cell of the newest version, and no row in the `retired` tables.
    fn assert_agree(&self, retired: &[&str]) {
        let mut expected = tables(self.scratch, &self.lake);
        expected.extend(retired.iter().map(|name| (name.to_string(), Vec::new())));
        expected.values_mut().for_each(|rows| rows.sort_by_cached_key(in_any_column_order));
        for reader in READERS {
            println!("{reader}");
            let printed = Outcome::of(self.command(reader).args(expected.keys())).success().stdout;
            let mut found: BTreeMap<String, Vec<Value>> = serde_json::from_str(&printed).unwrap();
            found.values_mut().for_each(|rows| rows.sort_by_cached_key(in_any_column_order));
            assert_same(&found, &expected);
            assert_same(&expected, &found);
        }
    }
}

/// Some readers put the partition column last.
fn in_any_column_order(row: &Value) -> String {
    let mut row = row.clone();
    row.sort_all_objects();
    row.to_string()
}

/// A reader that reads `runs` again and again.
struct Watcher {
    child: Child,
    output: std::path::PathBuf,
}

impl Watcher {
    fn start(readers: &Readers, reader: &str) -> Self {
        let (output, mut command) = (readers.scratch.path(reader), readers.command(reader));
        let child = command.args(["--watch", "runs"]).stdout(File::create(&output).unwrap()).spawn().unwrap();
        Self { child, output }
    }

    fn wait_for(&mut self, variant: &str) {
        while !std::fs::read_to_string(&self.output).unwrap().contains(&format!("\"variant\": \"{variant}\"")) {
            assert_eq!(self.child.try_wait().unwrap(), None, "{} has ended", self.output.display());
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

#[test]
fn every_cell_of_the_samples_is_read() {
    let scratch = Scratch::with_sample_lake();
    let Some(readers) = Readers::of(&scratch, "lake") else { return };
    readers.assert_agree(&[]);
}

#[test]
fn the_first_run_gives_a_lake_of_the_first_release_its_logs() {
    let scratch = Scratch::new();
    let Some(readers) = Readers::of(&scratch, "lake") else { return };
    scratch.copy(&repo("tests/fixtures/lake-v1"), "lake");
    scratch.copy(&repo("tests/fixtures/lake-v1-sources"), ".");
    assert_eq!(status(&scratch, "lake")["sinks"]["delta"], Value::Null);
    refresh(&scratch, &[]);
    assert_eq!(status(&scratch, "lake")["sinks"], json!({ "current": 2, "delta": 2 }));
    readers.assert_agree(&[]);
}

fn follows_columns_tables_rollback_and_vacuum(place: Place) {
    let (scratch, lake) = (&place.scratch, format!("{}/lake", place.url));
    let Some(readers) = Readers::of(scratch, &lake) else { return };
    scratch.write("inferlake.toml", format!("lake = '{lake}'\nsql = 'own'\n{PIPELINE}"));
    scratch.write("own/picks.sql", "select concurrency, 1 as score from runs");
    scratch.write("own/early.sql", "select model from runs");
    refresh(scratch, &[]);

    scratch.write("own/picks.sql", "select concurrency, 'high' as score, date from runs");
    scratch.remove("own/early.sql");
    scratch.write("own/late.sql", "select model from runs");
    scratch.remove("results/a.json");
    scratch.write("results/c.json", result("20261101", 3));
    refresh(scratch, &[]);
    readers.assert_agree(&["early"]);

    scratch.run(&["rollback", "1"]).success();
    scratch.run(&["vacuum", "--keep", "1"]).success();
    readers.assert_agree(&["late"]);
    assert_eq!(place.keys("lake/tables/picks/_delta_log").len(), 3);
}

/// Both months of `runs` change in every version.
fn no_reader_meets_an_error_or_a_mixed_table(place: Place) {
    let (scratch, lake) = (&place.scratch, format!("{}/lake", place.url));
    let Some(readers) = Readers::of(scratch, &lake) else { return };
    refresh(scratch, &["--lake", &lake, "--set", "variant=one"]);
    let mut watchers: Vec<Watcher> = READERS.iter().map(|reader| Watcher::start(&readers, reader)).collect();
    watchers.iter_mut().for_each(|watcher| watcher.wait_for("one"));
    refresh(scratch, &["--lake", &lake, "--set", "variant=two"]);
    // A rollback publishes as a run does, and faster.
    for version in ["1", "2"].into_iter().cycle().take(48) {
        scratch.run(&["rollback", version, "--lake", &lake]).success();
    }
    refresh(scratch, &["--lake", &lake, "--set", "variant=three", "--resume"]);
    watchers.iter_mut().for_each(|watcher| watcher.wait_for("three"));
    scratch.write("stop", "");
    for watcher in &mut watchers {
        assert!(watcher.child.wait().unwrap().success());
        for line in std::fs::read_to_string(&watcher.output).unwrap().lines() {
            let runs: Vec<Value> = serde_json::from_str(line).unwrap();
            assert!(runs.len() == 2 && runs[0]["variant"] == runs[1]["variant"], "{line}");
        }
    }

    // What is left can be read only through the checkpoint.
    (1..50).for_each(|number| place.delete(&format!("lake/tables/runs/_delta_log/{number:020}.json")));
    readers.assert_agree(&[]);
}

#[test]
fn a_folder_follows_columns_tables_rollback_and_vacuum() {
    follows_columns_tables_rollback_and_vacuum(Place::folder(project()));
}

#[test]
fn a_bucket_follows_columns_tables_rollback_and_vacuum() {
    Place::s3(project()).into_iter().for_each(follows_columns_tables_rollback_and_vacuum);
}

#[test]
fn no_reader_of_a_folder_meets_an_error_or_a_mixed_table() {
    no_reader_meets_an_error_or_a_mixed_table(Place::folder(project()));
}

#[test]
fn no_reader_of_a_bucket_meets_an_error_or_a_mixed_table() {
    Place::s3(project()).into_iter().for_each(no_reader_meets_an_error_or_a_mixed_table);
}
