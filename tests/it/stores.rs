//! One suite of behaviours against a folder, MinIO and Azurite, and what each store says when it is set up wrongly.

use std::collections::BTreeMap;
use std::process::Stdio;
use std::sync::atomic::{AtomicU16, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;

use crate::containers::tarred;
use crate::expected::expect;
use crate::lakes::{PIPELINE, Place, S3_KEY, S3_SECRET, assert_same, fresh_tables, project, refresh, result, tables};
use crate::support::{Outcome, Scratch, service};
use crate::web::{serve, serve_raw};

const ODD_KEYS: [&str; 6] = ["100%.json", "a b.json", "n#1.json", "q?x=1&y+z.json", "x%20y.json", "ü/é 日本.json"];

macro_rules! in_every_store {
    ($($behaviour:ident),*) => {$(
        mod $behaviour {
            use super::{Place, Scratch};

            #[test]
            fn folder() {
                super::$behaviour(Place::folder(Scratch::new()));
            }

            #[test]
            fn s3() {
                Place::s3(Scratch::new()).into_iter().for_each(super::$behaviour);
            }

            #[test]
            fn azure() {
                Place::azure(Scratch::new()).into_iter().for_each(super::$behaviour);
            }
        }
    )*};
}

in_every_store!(follows_its_source, overlapping_runs_never_mix, a_place_that_is_no_lake_is_left_alone);

/// Writes a pipeline whose source and lake are both in the store, and returns the lake's URL.
fn configure(place: &Place) -> String {
    let lake = format!("{}/lake", place.url);
    let source = PIPELINE.replace("'results'", &format!("'{}/results'", place.url));
    place.scratch.write("inferlake.toml", format!("lake = '{lake}'\n{source}"));
    lake
}

fn follows_its_source(place: Place) {
    let (scratch, lake) = (&place.scratch, configure(&place));
    place.put_all(ODD_KEYS.iter().zip(1..).map(|(key, load)| (format!("results/{key}"), result("20261001", load))));
    // More than one page of a listing.
    place.put_all((0..1001).map(|number| (format!("results/plots/{number}.png"), "plot".to_owned())));
    place.put("results/old.json", &result("20260901", 1));
    let first = refresh(scratch, &[]);
    assert_eq!(first["artifacts"], json!({ "duplicate": 0, "loaded": 7, "rejected": 0, "skipped": 1001 }));
    let october = scratch.sql("select artifact from runs where month = '2026-10' order by concurrency");
    assert_eq!(october, ODD_KEYS.map(|key| json!({ "artifact": key })));
    place.assert_mirrored("lake");

    let second = refresh(scratch, &[]);
    assert_eq!((&second["outcome"], &second["objects_read"]), (&json!("unchanged"), &json!(0)));
    assert_eq!(place.keys("lake/commits").len(), 1);

    place.delete("results/old.json");
    place.delete("results/a b.json");
    place.put("results/moved.json", &result("20261001", 2));
    place.put("results/100%.json", &result("20261101", 64));
    assert_eq!(refresh(scratch, &[])["objects_read"], 2);
    assert_same(&tables(scratch, &lake), &fresh_tables(scratch));
    place.assert_mirrored("lake");
    assert_eq!(scratch.value("select count(*) from runs"), 6);
    let at_first = ["sql", "--at", "1", "--format", "json", "select count(*) as n from runs"];
    assert_eq!(scratch.run(&at_first).success().rows(), [json!({ "n": 7 })]);

    scratch.run(&["rollback", "1"]).success();
    assert_eq!(refresh(scratch, &[])["outcome"], "held");
    place.put("lake/tables/notes.txt", "not inferlake's");
    scratch.run(&["vacuum", "--keep", "1"]).success();
    scratch.run(&["sql", "--at", "2", "select 1"]).fails(1).says("version 2 was vacuumed");
    assert_eq!(place.get("lake/tables/notes.txt"), b"not inferlake's");
    assert_eq!(scratch.value("select sum(concurrency) from runs"), 22);
    place.assert_mirrored("lake");
}

fn overlapping_runs_never_mix(place: Place) {
    let (scratch, lake) = (&place.scratch, configure(&place));
    place.put("results/a.json", &result("20261001", 1));
    let start = |variant: &str| {
        let mut command = scratch.command(&["run", "--set", &format!("variant={variant}")]);
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    let outcomes = ["one", "two"].map(start).map(|run| Outcome::from(run.wait_with_output().unwrap()));
    let (won, lost): (Vec<_>, Vec<_>) = outcomes.into_iter().partition(|outcome| outcome.status == 0);
    for outcome in lost {
        outcome.fails(1).says("another run published version 1 first");
    }
    assert_eq!(place.keys("lake/commits").len(), won.len());
    let tables = tables(scratch, &lake);
    assert_eq!(tables["runs"].len(), 1);
    assert_eq!(tables["runs"][0]["variant"], tables["frontier"][0]["variant"]);
    place.assert_mirrored("lake");
}

fn a_place_that_is_no_lake_is_left_alone(place: Place) {
    configure(&place);
    place.put("results/a.json", &result("20261001", 1));
    place.put("lake/thesis.txt", "mine");
    place.scratch.run(&["run"]).fails(1).says("is not empty and is no lake: it holds thesis.txt");
    place.scratch.run(&["vacuum", "--keep", "1"]).fails(1).says("there is no lake");
    assert_eq!(place.keys("lake").len(), 1);
}

#[test]
fn stores_mix_and_options_in_the_pipeline_leave_no_secret_in_the_lake() {
    let (Some(s3), Some(azure)) = (Place::s3(Scratch::new()), Place::azure(project())) else { return };
    s3.put("one file.json", &result("20261101", 3));
    let endpoint = service("INFERLAKE_TEST_S3").unwrap();
    let options = format!("endpoint = '{endpoint}'\naccess_key_id = '{S3_KEY}'\nsecret_access_key = '{S3_SECRET}'");
    let pipeline = format!(
        "lake = '{lake}/lake'\n{PIPELINE}[[source]]\nurl = '{bucket}/one file.json'\n[store.'{bucket}']\n{options}",
        lake = azure.url,
        bucket = s3.url
    );
    azure.scratch.write("inferlake.toml", pipeline);
    let outcome = azure.scratch.run(&["run", "-v"]).success().says("3 loaded");
    let stored = azure.keys("lake").into_iter().map(|key| String::from_utf8_lossy(&azure.get(&key)).into_owned());
    assert!(stored.chain([outcome.stdout, outcome.stderr]).all(|text| !text.contains(S3_SECRET)));
}

#[test]
fn wrong_credentials_and_a_missing_bucket_are_named() {
    let (Some(s3), Some(azure)) = (Place::s3(project()), Place::azure(project())) else { return };
    let endpoint = service("INFERLAKE_TEST_AZURE").unwrap();
    let key = "d3Jvbmcta2V5";
    let connection = format!("AccountName=devstoreaccount1;AccountKey={key};BlobEndpoint={endpoint}/devstoreaccount1");
    for (place, variable, value) in
        [(&s3, "AWS_SECRET_ACCESS_KEY", key), (&azure, "AZURE_STORAGE_CONNECTION_STRING", connection.as_str())]
    {
        for option in ["--source", "--lake"] {
            let denied = Outcome::of(place.scratch.command(&["run", option, &place.url]).env(variable, value));
            assert!(!denied.fails(1).says("Access was denied").says(&place.url).stderr.contains(key));
            let missing = place.url.replace("inferlake-test", "no-such-bucket");
            place.scratch.run(&["run", option, &missing]).fails(1).says("The bucket or container does not exist");
        }
    }
}

fn with_s3_at(endpoint: &str) -> Scratch {
    Scratch::new()
        .with_variable("AWS_ENDPOINT_URL", endpoint)
        .with_variable("AWS_ACCESS_KEY_ID", "id")
        .with_variable("AWS_SECRET_ACCESS_KEY", "secret")
}

#[test]
fn a_dead_endpoint_is_named() {
    // No server gets port 0.
    let scratch = with_s3_at("http://127.0.0.1:0");
    scratch.run(&["run", "--source", "s3://bucket/results"]).fails(1).says("The endpoint cannot be reached");
}

#[test]
fn missing_credentials_are_named() {
    let mock = serve(|_| (404, "", String::new()));
    let scratch = Scratch::new().with_variable("AWS_ENDPOINT_URL", &mock).with_variable("AWS_METADATA_ENDPOINT", &mock);
    scratch.run(&["run", "--source", "s3://bucket/results"]).fails(1).says("No credentials were found");
}

#[test]
fn a_setting_that_cannot_be_sent_is_a_usage_error() {
    let scratch = with_s3_at("http://127.0.0.1:0");
    for (name, value, message) in [
        ("AWS_ENDPOINT_URL", "127.0.0.1:9000", "AWS_ENDPOINT_URL is no URL"),
        ("AWS_ACCESS_KEY_ID", "id\n", "AWS_ACCESS_KEY_ID has a space, a line break"),
        ("AWS_REGION", "us east", "AWS_REGION has a space"),
    ] {
        Outcome::of(scratch.command(&["run", "--source", "s3://bucket/a"]).env(name, value)).fails(2).says(message);
    }
    scratch.write("inferlake.toml", "[[source]]\nurl = 's3://bucket/a'\n[store.'s3://bucket']\nregoin = 'x'");
    scratch.run(&["run"]).fails(2).says("has no option `regoin`. Did you mean `region`?");
}

/// S3's answer to a listing of these keys and sizes.
fn listing<'a>(objects: impl IntoIterator<Item = (&'a str, usize)>) -> String {
    let entry = |(key, size): (&str, usize)| {
        let rest = "<LastModified>2026-10-01T00:00:00Z</LastModified><ETag>1</ETag>";
        format!("<Contents><Key>{key}</Key><Size>{size}</Size>{rest}</Contents>")
    };
    format!("<ListBucketResult>{}</ListBucketResult>", objects.into_iter().map(entry).collect::<String>())
}

#[test]
fn the_markers_that_a_console_keeps_for_folders_are_no_artifacts() {
    let listed = listing([("in/", 0), ("in/day/", 0), ("in/day/a.json", 400), ("in/empty/", 0)]);
    let mock = serve(move |request| match request {
        _ if request.contains("list-type") => (200, "", listed.clone()),
        _ if request.contains("a.json") => (200, "1", result("20261001", 1)),
        _ => (404, "", String::new()),
    });
    let summary = refresh(&with_s3_at(&mock), &["--source", "s3://bucket/in", "--strict"]);
    assert_eq!(summary["artifacts"], json!({ "duplicate": 0, "loaded": 1, "rejected": 0, "skipped": 1 }));
}

#[test]
fn a_folder_may_hold_any_name_and_any_link() {
    let scratch = project();
    scratch.write("results/run#1", result("20261001", 3));
    scratch.write("results/Icon\r", "");
    std::os::unix::fs::symlink(".", scratch.path("results/circle")).unwrap();
    std::os::unix::fs::symlink("nowhere", scratch.path("results/broken.json")).unwrap();
    for (link, target) in [("itself", "itself"), ("ping", "pong"), ("pong", "ping"), ("through", "a.json/b.json")] {
        std::os::unix::fs::symlink(target, scratch.path(&format!("results/{link}"))).unwrap();
    }
    assert_eq!(
        refresh(&scratch, &[])["artifacts"],
        json!({ "duplicate": 0, "loaded": 3, "rejected": 0, "skipped": 1 })
    );
}

#[test]
fn a_signed_url_is_a_source_and_its_signature_is_not_kept() {
    let mock = serve(|request| match request.starts_with("GET /a.json?sig=top-secret ") {
        true => (200, "1", result("20261001", 1)),
        false => (403, "", String::new()),
    });
    let (scratch, url) = (Scratch::new(), format!("{mock}/a.json?sig=top-secret"));
    let outcome = scratch.run(&["run", "-v", "--source", &url]).success();
    assert!(!format!("{outcome:?} {:?}", tables(&scratch, "lake")).contains("top-secret"));
    assert_eq!(scratch.value("select artifact from runs"), "a.json");
    assert_eq!(refresh(&scratch, &["--source", &url])["outcome"], "unchanged");
    let denied = scratch.run(&["run", "--source", &format!("{url}-too")]).fails(1).says("Access was denied");
    assert!(!denied.stderr.contains("top-secret"));
}

#[test]
fn a_section_takes_neither_an_endpoint_nor_a_token_from_what_it_overrides() {
    let heads = Arc::new(Mutex::new(String::new()));
    let seen = heads.clone();
    let mock = serve_raw(move |head| {
        seen.lock().unwrap().push_str(&head.join("\n"));
        "HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n".to_owned()
    });
    let scratch = with_s3_at("http://127.0.0.1:0")
        .with_variable("AWS_ENDPOINT_URL_S3", "http://127.0.0.1:0")
        .with_variable("AWS_SESSION_TOKEN", "token-of-the-shell")
        .with_variable("AWS_REGION", "eu-north-1");
    let head_with = |sections: &str| {
        let pipeline = format!("[[source]]\nurl = 's3://bucket/in'\n[store.'s3://bucket']\nendpoint = '{mock}'\n");
        scratch.write("inferlake.toml", pipeline + sections);
        scratch.run(&["run"]).fails(1).says("Access was denied");
        std::mem::take(&mut *heads.lock().unwrap())
    };
    let head = head_with("");
    assert!(head.contains("Credential=id/") && head.contains("token-of-the-shell"), "{head}");

    let keys = "access_key_id = 'own'\nsecret_access_key = 'own-secret'\n";
    let wider = "access_key_id = 'wide'\nsecret_access_key = 'wide-secret'\nsession_token = 'wide-token'\n";
    for sections in [keys.to_owned(), format!("{wider}[store.'s3://bucket/in']\n{keys}")] {
        let head = head_with(&sections);
        assert!(head.contains("Credential=own/") && head.contains("/eu-north-1/"), "{head}");
        assert!(!head.contains("x-amz-security-token"), "{head}");
    }
}

#[test]
fn a_connection_string_with_a_sas_needs_no_account_name() {
    // For the container `inferlake-test`, signed with the key that every Azurite has.
    const SAS: &str = "sv=2019-12-12&sr=c&sp=racwdl&se=2099-01-01T00%3A00%3A00Z\
        &sig=FvkULvRgUzMxvbDnBGbi0yMpCriK%2F5gxIJ4imJgJlNA%3D";
    let Some(mut place) = Place::azure(Scratch::new()) else { return };
    let endpoint = service("INFERLAKE_TEST_AZURE").unwrap();
    let connection = format!("BlobEndpoint={endpoint}/devstoreaccount1/;SharedAccessSignature={SAS}");
    place.scratch = Scratch::new()
        .with_variable("AZURE_STORAGE_CONNECTION_STRING", &connection)
        .with_variable("AZURE_STORAGE_ACCOUNT_KEY", "d3Jvbmcta2V5");
    configure(&place);
    for day in ["20260901", "20261001"] {
        place.put("results/a.json", &result(day, 1));
        refresh(&place.scratch, &[]);
        place.assert_mirrored("lake");
    }
    assert_eq!(place.scratch.value("select month from runs"), "2026-10");
}

#[test]
fn an_archived_object_is_named_as_such() {
    let mock = serve(|request| match request {
        _ if request.contains("list-type") => (200, "", listing([("in/a.json", 400)])),
        _ if request.contains("/bucket/") => (403, "", "<Error><Code>InvalidObjectState</Code></Error>".to_owned()),
        _ => (409, "", "<Error><Code>BlobArchived</Code></Error>".to_owned()),
    });
    let connection = format!("AccountName=acme;AccountKey=a2V5;BlobEndpoint={mock}");
    let scratch = with_s3_at(&mock).with_variable("AZURE_STORAGE_CONNECTION_STRING", &connection);
    for command in [&["run", "--source", "s3://bucket/in"][..], &["inspect", "az://box/in/a.json"][..]] {
        let outcome = scratch.run(command).fails(1).says("/in/a.json. It is archived. Restore it");
        assert!(!outcome.stderr.contains("credentials") && !outcome.stderr.contains("privileges"));
    }
}

#[test]
fn an_upload_that_gets_no_answer_is_sent_again() {
    let uploads = Arc::new(AtomicU16::new(0));
    let counted = uploads.clone();
    let mock = serve(move |request| match request {
        _ if request.contains("list-type") => (200, "", listing([])),
        _ if request.starts_with("PUT") => {
            if counted.fetch_add(1, Ordering::SeqCst) == 0 {
                std::thread::sleep(Duration::from_secs(120));
            }
            (403, "", String::new())
        }
        _ => (404, "", String::new()),
    });
    let scratch = with_s3_at(&mock);
    scratch.write("results/a.json", result("20261001", 1));
    scratch.run(&["run", "--source", "results", "--lake", "s3://bucket/lake"]).fails(1).says("Access was denied");
    assert_eq!(uploads.load(Ordering::SeqCst), 2);
}

/// A file on a server that does not tell its size. `rest` is the last headers and the body.
fn unmeasured(rest: String) -> String {
    let server = serve_raw(move |head| {
        let rest = if head[0].starts_with("HEAD") { "\r\n" } else { rest.as_str() };
        format!("HTTP/1.1 200 OK\r\nConnection: close\r\nETag: \"1\"\r\n{rest}")
    });
    format!("{server}/a.json")
}

#[test]
fn a_web_source_needs_no_content_length() {
    let body = result("20261001", 7);
    let chunk = format!("Transfer-Encoding: chunked\r\n\r\n{:x}\r\n{body}\r\n", body.len());
    for rest in [format!("\r\n{body}"), format!("{chunk}0\r\n\r\n")] {
        let (scratch, url) = (Scratch::new(), unmeasured(rest));
        refresh(&scratch, &["--source", &url]);
        assert_eq!(scratch.value("select concurrency from runs"), 7);
        assert_eq!(scratch.value("select size_bytes from artifacts"), body.len());
        assert_eq!(refresh(&scratch, &["--source", &url])["objects_read"], 0);

        scratch.write("small.toml", format!("max_artifact_size = 100\n[[source]]\nurl = '{url}'"));
        scratch.run(&["run", "small.toml", "--lake", "small"]).fails(1).says("raise max_artifact_size");
    }
    // It lacks its last chunk, and the server answers a request for the rest with the whole.
    Scratch::new().run(&["run", "--source", &unmeasured(chunk)]).fails(1).says("the server cannot resume it");
}

type Objects = BTreeMap<&'static str, String>;

/// A source under `keep_missing` in a mock of S3, whose objects can change between a listing and the next request.
struct Bucket {
    scratch: Scratch,
    now_and_later: Arc<Mutex<(Objects, Objects)>>,
}

impl Bucket {
    fn new() -> Self {
        let now_and_later = Arc::new(Mutex::new((Objects::new(), Objects::new())));
        let state = now_and_later.clone();
        let mock = serve(move |request| {
            let (now, later) = &mut *state.lock().unwrap();
            if request.contains("list-type") {
                let listed = std::mem::replace(now, later.clone());
                return (200, "", listing(listed.iter().map(|(key, body)| (*key, body.len()))));
            }
            let found = now.iter().find(|(key, _)| request.contains(&format!("/bucket/{key} ")));
            found.map_or((404, "", String::new()), |(_, body)| (200, "1", body.clone()))
        });
        let scratch = with_s3_at(&mock);
        scratch.write("inferlake.toml", PIPELINE.replace("'results'", "'s3://bucket/in'") + "keep_missing = true");
        Self { scratch, now_and_later }
    }

    /// Runs with one set of objects listed and another fetched, and expects each run's artifact and concurrency.
    #[track_caller]
    fn gives(&self, listed: &Objects, fetched: &Objects, options: &[&str], runs: &[&str]) {
        *self.now_and_later.lock().unwrap() = (listed.clone(), fetched.clone());
        refresh(&self.scratch, options);
        expect(&self.scratch, "select artifact, concurrency from runs", runs);
    }
}

#[test]
fn an_object_that_goes_between_listing_and_fetching_counts_as_gone() {
    let (bucket, first, second) = (Bucket::new(), result("20261001", 1), result("20261001", 2));
    let uploading = Objects::from([("in/a.json", first.clone()), ("in/b.json.partial", second.clone())]);
    let uploaded = Objects::from([("in/a.json", first), ("in/b.json", second.clone())]);
    bucket.gives(&uploading, &uploaded, &["--strict"], &["a.json | 1"]);
    bucket.gives(&uploaded, &uploaded, &[], &["a.json | 1", "b.json | 2"]);
    bucket.gives(&uploaded, &Objects::from([("in/b.json", second)]), &["--full"], &["a.json | 1", "b.json | 2"]);
}

#[test]
fn an_object_that_stays_listed_and_is_not_found_fails_the_run() {
    let mock = serve(|request| match request.contains("list-type") {
        true => (200, "", listing([("in/a.json", 400)])),
        false => (404, "", String::new()),
    });
    with_s3_at(&mock).run(&["run", "--source", "s3://bucket/in"]).fails(1).says("it is listed, but not found");
}

#[test]
fn an_archive_and_a_folder_of_its_name_are_both_read() {
    let members = [("r.json", 1), ("s.json", 2)].map(|(name, load)| (name, result("20261001", load).into_bytes()));
    let (bucket, archive) = (Bucket::new(), ("in/x.tar", String::from_utf8(tarred(&members)).unwrap()));
    let alone = Objects::from([archive.clone()]);
    let both = Objects::from([archive, ("in/x.tar/r.json", result("20261001", 4))]);
    bucket.gives(&alone, &alone, &[], &["x.tar/r.json | 1", "x.tar/s.json | 2"]);

    let all = ["x.tar/r.json | 4", "x.tar/~r.json | 1", "x.tar/s.json | 2"];
    bucket.gives(&both, &both, &[], &all);
    assert_same(&tables(&bucket.scratch, "lake"), &fresh_tables(&bucket.scratch));
    // The file that has expired keeps its name.
    bucket.gives(&alone, &alone, &["--full"], &all);
}
