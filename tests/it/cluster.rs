//! A Ballista scheduler and two executors over MinIO.

use std::io::{BufRead, BufReader};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::time::Duration;

use crate::lakes::{Place, assert_same, fresh_tables, project, refresh, tables};
use crate::support::{Outcome, Scratch, files, repo};

struct Server(Child);

impl Server {
    /// Starts `inferlake cluster`, and returns once it listens.
    fn start(scratch: &Scratch, arguments: &[&str]) -> (Self, String) {
        // Below the range from which the system gives ports to other tests.
        let is_free = |port: &u16| TcpListener::bind(("127.0.0.1", *port)).is_ok();
        let mut ports = std::iter::repeat_with(|| fastrand::u16(10_000..30_000));
        let address = format!("127.0.0.1:{}", ports.find(is_free).unwrap());
        let mut command = scratch.command(&[&["cluster"][..], arguments, &["--bind", address.as_str()]].concat());
        let mut server = Self(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        while TcpStream::connect(&address).is_err() {
            assert!(server.0.try_wait().unwrap().is_none(), "{arguments:?} did not start");
            std::thread::sleep(Duration::from_millis(20));
        }
        (server, format!("df://{address}"))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// The scheduler's URL, the scheduler and the executors, whose work folders are `one` and `two`.
fn cluster(scratch: &Scratch) -> (String, Server, [Server; 2]) {
    let (scheduler, url) = Server::start(scratch, &["scheduler"]);
    let executor = |folder: &str| {
        std::fs::create_dir(scratch.path(folder)).unwrap();
        Server::start(scratch, &["executor", "--scheduler", &url, "--work-dir", folder]).0
    };
    let executors = ["one", "two"].map(executor);
    (url, scheduler, executors)
}

#[test]
fn two_executors_publish_the_rows_of_a_local_run() {
    let Some(place) = Place::s3(Scratch::new()) else { return };
    let (scratch, lake) = (&place.scratch, format!("{}/lake", place.url));
    let (url, _scheduler, _executors) = cluster(scratch);
    let pipeline = repo("pipelines/sample.toml");
    refresh(scratch, &[pipeline.to_str().unwrap(), "--lake", &lake, "--cluster", &url]);
    assert!(!files(&scratch.path("one")).is_empty() && !files(&scratch.path("two")).is_empty());
    assert_same(&tables(scratch, &lake), &tables(&Scratch::with_sample_lake(), "lake"));

    let query =
        "select month, hardware, count(*) as n from runs join hardware using (hardware) group by 1, 2 order by 1, 2";
    let local = ["sql", "--format", "json", "--lake", lake.as_str(), query];
    let remote = [local.as_slice(), &["--cluster", url.as_str()]].concat();
    assert_eq!(scratch.run(&remote).success().rows(), scratch.run(&local).success().rows());
}

#[test]
fn executors_find_a_step_that_lies_between_two_months() {
    let Some(place) = Place::s3(Scratch::new()) else { return };
    let (scratch, lake) = (&place.scratch, format!("{}/lake", place.url));
    let (url, _scheduler, _executors) = cluster(scratch);
    let month = |name: &'static str, speed: u32| (1..=9).map(move |day| format!("{name}-0{day},M,8,{speed},10\n"));
    let days: String = month("2026-03", 1000).chain(month("2026-04", 800)).collect();
    scratch.write("days.csv", format!("date,model,concurrency,output_tps,tpot_p50_ms\n{days}"));
    refresh(scratch, &["--source", "days.csv", "--lake", &lake, "--cluster", &url]);
    let query = "select distinct date, round(change_pct) as change_pct from change_points";
    let found = scratch.run(&["sql", "--format", "csv", "--lake", &lake, query]).success().stdout;
    assert_eq!(Vec::from_iter(found.lines()), ["date,change_pct", "2026-04-01,-20.0"]);
}

#[test]
fn a_lost_executor_ends_in_a_retry_or_a_clean_failure() {
    let Some(place) = Place::s3(project()) else { return };
    let (scratch, lake) = (&place.scratch, format!("{}/lake", place.url));
    let (url, _scheduler, [lost, _kept]) = cluster(scratch);
    let mut command = scratch.command(&["run", "--lake", &lake, "--cluster", &url]);
    let mut run = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(run.stderr.take().unwrap()).lines().map_while(Result::ok);
    assert!(lines.any(|line| line.starts_with("tracing history")));
    drop(lost);
    let stderr = lines.collect::<Vec<_>>().join("\n");
    let outcome = Outcome { stderr, ..Outcome::from(run.wait_with_output().unwrap()) };
    if outcome.status == 0 {
        assert_same(&tables(scratch, &lake), &fresh_tables(scratch));
    } else {
        outcome.fails(1).says("error: ");
        assert!(place.keys("lake/commits").is_empty() && place.keys("lake/current").is_empty());
    }
}

#[test]
fn a_missing_scheduler_is_named_and_nothing_is_published() {
    let scratch = project();
    scratch.run(&["run", "--cluster", "df://127.0.0.1:0"]).fails(1).says("cannot reach a scheduler");
    assert!(!scratch.path("lake/commits").exists());
}
