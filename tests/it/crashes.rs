//! A run that is killed, stopped, out of disk or let down by a source leaves the last version whole.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU16, Ordering};
use std::sync::{Arc, Mutex, mpsc};

use crate::lakes::{PIPELINE, Place, assert_same, fresh_tables, project, refresh, result, status, tables};
use crate::support::{BINARY, Outcome, Scratch};
use crate::web::serve;

fn start(scratch: &Scratch, arguments: &[&str]) -> Child {
    scratch.command(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn add_source(scratch: &Scratch, server: &str) {
    scratch.write("inferlake.toml", format!("{PIPELINE}[[source]]\nurl = '{server}/c.json'"));
}

#[test]
fn a_run_that_is_killed_leaves_the_old_version_or_the_new_and_the_next_finishes() {
    let place = Place::folder(project());
    let scratch = &place.scratch;
    refresh(scratch, &["--lake", "old"]);
    let old = tables(scratch, "old");
    scratch.remove("results/a.json");
    scratch.write("results/c.json", result("20261101", 3));
    let new = fresh_tables(scratch);

    for stage in ["reading", "tracing history", "deriving the frontier", "publishing"] {
        scratch.copy(&scratch.path("old"), "lake");
        let mut run = start(scratch, &["run"]);
        let mut lines = BufReader::new(run.stderr.take().unwrap()).lines().map_while(Result::ok);
        assert!(lines.any(|line| line.starts_with(stage)));
        // What follows holds wherever the signal lands.
        std::thread::sleep(std::time::Duration::from_micros(fastrand::u64(..20_000)));
        run.kill().unwrap();
        run.wait().unwrap();
        assert_same(&tables(scratch, "lake"), if status(scratch, "lake")["version"] == 1 { &old } else { &new });

        assert_eq!(refresh(scratch, &[])["version"], 2);
        assert_same(&tables(scratch, "lake"), &new);
        place.assert_mirrored("lake");
        assert_eq!(status(scratch, "lake")["sinks"]["delta"], 2);
        scratch.run(&["verify"]).success();
        scratch.remove("lake");
    }
}

#[test]
fn sigterm_stops_a_run_cleanly() {
    let ((arrived, arrival), (_hold, held)) = (mpsc::channel(), mpsc::channel::<()>());
    let held = Mutex::new(held);
    let server = serve(move |request| {
        if request.starts_with("GET") {
            arrived.send(()).ok();
            held.lock().unwrap().recv().ok();
        }
        (200, "1", result("20261101", 3))
    });
    let scratch = project();
    add_source(&scratch, &server);
    let run = start(&scratch, &["run"]);
    arrival.recv().unwrap();
    Outcome::of(Command::new("sh").args(["-c", &format!("kill -TERM {}", run.id())])).success();
    Outcome::from(run.wait_with_output().unwrap()).fails(1).says("stopped by a signal. Nothing was published.");
    assert!(!scratch.path("lake/commits").exists());
}

#[test]
fn a_full_disk_fails_the_run_and_the_next_finishes() {
    let place = Place::folder(project());
    let scratch = &place.scratch;
    let mut limited = Command::new("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 1; exec \"$0\" run"]).arg(&*BINARY);
    Outcome::of(limited.env_clear().current_dir(scratch.path(""))).fails(1).says("The disk is full");
    assert_eq!(Vec::from_iter(place.keys("lake")), ["lake/_inferlake"]);
    assert_eq!(refresh(scratch, &[])["version"], 1);
    place.assert_mirrored("lake");
}

#[test]
fn a_fetch_that_fails_is_no_bad_or_deleted_artifact() {
    let code = Arc::new(AtomicU16::new(200));
    let answer = code.clone();
    let server = serve(move |request| {
        let code = answer.load(Ordering::SeqCst);
        let tag = if code == 200 { "1" } else { "2" };
        (if request.starts_with("HEAD") { 200 } else { code }, tag, result("20261101", 3))
    });
    let scratch = project();
    add_source(&scratch, &server);
    refresh(&scratch, &[]);
    for failure in [403, 404, 500] {
        code.store(failure, Ordering::SeqCst);
        scratch.run(&["run"]).fails(1).says(&format!("cannot read {server}/c.json"));
        assert_eq!(status(&scratch, "lake")["version"], 1);
    }
}

#[test]
fn an_object_that_changes_between_listing_and_fetching_is_known_by_what_was_fetched() {
    let requests = AtomicU16::new(0);
    // It is listed as it was, fetched as it became, and then changed back.
    let server = serve(move |_| match requests.fetch_add(1, Ordering::SeqCst) {
        1 => (200, "new", result("20261101", 64)),
        _ => (200, "old", result("20261101", 3)),
    });
    let scratch = project();
    add_source(&scratch, &server);
    for concurrency in [64, 3] {
        assert_eq!(refresh(&scratch, &[])["outcome"], "published");
        assert_eq!(scratch.value("select max(concurrency) from runs"), concurrency);
    }
}
