//! What a scheduler and the person on call rely on: summaries, freshness, rollback, vacuum and repair.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::lakes::{PIPELINE, Place, project, refresh, result, status};
use crate::support::{Scratch, files};

fn project_with_two_versions() -> Scratch {
    let scratch = project();
    refresh(&scratch, &[]);
    scratch.write("results/c.json", result("20261101", 3));
    refresh(&scratch, &[]);
    scratch
}

fn age_the_last_run(scratch: &Scratch) {
    let mut run: Value = serde_json::from_slice(&std::fs::read(scratch.path("lake/last-run.json")).unwrap()).unwrap();
    run["finished_at"] = json!("2020-01-01T00:00:00Z");
    scratch.write("lake/last-run.json", run.to_string());
}

#[test]
fn a_scheduler_gets_one_json_object_and_cron_gets_silence() {
    let scratch = project();
    let summary = refresh(&scratch, &[]);
    for (pointer, value) in [
        ("/outcome", json!("published")),
        ("/version", json!(1)),
        ("/artifacts/loaded", json!(2)),
        ("/rows/points", json!(2)),
    ] {
        assert_eq!(summary.pointer(pointer), Some(&value), "{summary}");
    }
    let quiet = scratch.run(&["run", "-q"]).success();
    assert_eq!(quiet.stdout + &quiet.stderr, "");

    scratch.write("results/cut.json", "{\"date");
    let failed = scratch.run(&["run", "-v", "--strict", "--format", "json"]).fails(1).says("reading results/cut.json");
    let failed: Value = serde_json::from_str(&failed.stdout).unwrap();
    assert_eq!(failed["outcome"], "failed");
    assert!(failed["error"].as_str().unwrap().contains("results/cut.json"));
    assert_eq!(status(&scratch, "lake")["version"], 1);
}

#[test]
fn a_dry_run_writes_nothing() {
    let scratch = project();
    let summary = refresh(&scratch, &["--dry-run"]);
    assert_eq!((&summary["outcome"], &summary["rows"]["runs"]), (&json!("would_publish"), &json!(2)));
    assert!(!scratch.path("lake").exists());
}

#[test]
fn freshness_counts_from_the_last_run_even_one_with_nothing_new() {
    let scratch = project();
    refresh(&scratch, &[]);
    age_the_last_run(&scratch);
    let stale = scratch.run(&["status", "--max-age", "36h"]).fails(3).says("the lake is stale");
    stale.says("Last successful run  2020-01-01").says("Newest measurement   2026-10-01");
    assert_eq!(refresh(&scratch, &[])["outcome"], "unchanged");
    scratch.run(&["status", "--max-age", "36h"]).success();
}

#[test]
fn a_rollback_holds_the_lake_and_lets_it_go_stale_until_resumed() {
    let scratch = project_with_two_versions();
    scratch.run(&["rollback", "9"]).fails(2).says("has no version 9. Its versions are 1 to 2.");
    scratch.run(&["rollback", "1"]).success().says("Published version 3, a copy of version 1");
    age_the_last_run(&scratch);
    scratch.run(&["run", "-q"]).success().says("A rollback holds");
    scratch.run(&["status", "--max-age", "36h"]).fails(3).says("held at a copy of version 1");
    assert_eq!(scratch.value("select count(*) from runs"), 2);

    assert_eq!(refresh(&scratch, &["--resume"])["version"], 4);
    assert_eq!(scratch.value("select count(*) from runs"), 3);
    scratch.run(&["status", "--max-age", "36h"]).success();
    scratch.run(&["vacuum", "--keep", "2"]).success();
    scratch.run(&["sql", "--at", "3", "select * from points"]).success();
    scratch.run(&["rollback", "2"]).fails(1).says("version 2 was vacuumed");
}

#[test]
fn a_rollback_is_no_run_even_if_the_record_of_runs_is_lost() {
    let scratch = project_with_two_versions();
    scratch.remove("lake/last-run.json");
    scratch.run(&["rollback", "1"]).success();
    let status = status(&scratch, "lake");
    assert_eq!(status["versions"][2]["version"], 1);
    assert_eq!(status["last_run"], status["versions"][2]["created_at"]);
}

#[test]
fn vacuum_takes_a_file_that_no_commit_names_only_if_it_is_ours_and_a_day_old() {
    let scratch = Scratch::with_sample_lake();
    let abandoned = "lake/tables/runs/0123456789abcdef/month=2026-10/part-0.parquet";
    scratch.write(abandoned, "");
    scratch.write("lake/tables/runs/theirs.parquet", "");
    let mut before = files(&scratch.path(""));
    scratch.run(&["vacuum", "--keep", "1"]).success().says("Deleted 0 files");
    for file in &before {
        let file = std::fs::File::options().write(true).open(scratch.path(file)).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(25 * 3600)).unwrap();
    }
    scratch.run(&["vacuum", "--keep", "1", "--dry-run"]).success().says("Would delete 1 file");
    scratch.run(&["vacuum", "--keep", "1"]).success().says("Deleted 1 file");
    before.retain(|file| file != abandoned);
    assert_eq!(files(&scratch.path("")), before);
}

#[test]
fn any_run_repairs_current_and_a_full_run_repairs_the_rest() {
    let place = Place::folder(project());
    let scratch = &place.scratch;
    refresh(scratch, &[]);
    assert_eq!(place.keys("lake/_staging").len(), 0);
    scratch.remove("lake/current/runs");
    scratch.write("lake/current/frontier/part-0.parquet", "damaged");
    scratch.write("lake/current/points/month=2020-01/part-0.parquet", "left over");
    assert_eq!(refresh(scratch, &[])["outcome"], "unchanged");
    place.assert_mirrored("lake");
    assert!(!scratch.path("lake/current/points/month=2020-01").exists());

    place.put(&place.keys("lake/state/manifest").pop_first().unwrap(), "damaged");
    scratch.write("results/c.json", result("20261101", 3));
    scratch.run(&["run"]).fails(1).says("is damaged").says("verify --repair");
    assert_eq!(refresh(scratch, &["--full"])["rows"]["runs"], 3);
}

#[test]
fn a_bucket_is_verified_and_repaired() {
    let Some(place) = Place::s3(project()) else { return };
    let (scratch, lake) = (&place.scratch, format!("{}/lake", place.url));
    refresh(scratch, &["--lake", &lake]);
    place.delete(&place.keys("lake/state/raw_runs").pop_first().unwrap());
    scratch.run(&["verify", "--lake", &lake]).fails(1).says("is missing");
    scratch.run(&["verify", "--repair", "--lake", &lake]).success().says("Published version 2");
    scratch.run(&["verify", "--lake", &lake]).success();
    place.assert_mirrored("lake");
}

#[test]
fn the_report_goes_to_a_bucket() {
    let Some(place) = Place::s3(project()) else { return };
    let (scratch, url) = (&place.scratch, &place.url);
    scratch.write("inferlake.toml", format!("{PIPELINE}[report]\noutput = '{url}/site/index.html'"));
    assert_eq!(refresh(scratch, &[])["report"], format!("{url}/site/index.html"));
    assert_eq!(refresh(scratch, &[])["report"], Value::Null);
    scratch.run(&["report", "--output", &format!("{url}/site/asked.html")]).success();
    assert_eq!(place.keys("site").len(), 2);
    for page in place.keys("site") {
        assert!(String::from_utf8(place.get(&page)).unwrap().trim_end().ends_with("</html>"));
    }
    scratch.run(&["report", "--output", "s3://inferlake-test"]).fails(2).says("Name a file");
}

#[test]
fn a_lake_inside_its_source_is_not_read_and_a_source_inside_its_lake_is_refused() {
    let scratch = project();
    refresh(&scratch, &["--lake", "results/lake"]);
    assert_eq!(refresh(&scratch, &["--lake", "results/lake"])["outcome"], "unchanged");
    scratch.run(&["run", "--lake", "."]).fails(2).says("source `results` lies in the lake");
    scratch.run(&["run", "--source", "results/lake/current", "--lake", "results/lake"]).fails(2);
}
