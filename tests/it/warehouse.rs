//! `inferlake load` against a real PostgreSQL. Each test has a database of its own.

use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::runtime::Runtime;
use tokio_postgres::{Client, NoTls, SimpleQueryMessage};
use url::Url;

use crate::support::{self, Outcome, Scratch};

const PIPELINE: &str = "sql = 'sql'\n[[source]]\nname = 'lab'\nurl = 'results'\n";

struct Database {
    url: String,
    client: Client,
    runtime: Runtime,
}

impl Database {
    fn create() -> Option<Self> {
        Self::in_encoding("UTF8")
    }

    fn in_encoding(encoding: &str) -> Option<Self> {
        let server = Self::connect(&support::service("INFERLAKE_TEST_POSTGRES")?);
        let name = format!("test_{}", uuid::Uuid::new_v4().simple());
        server.rows(&format!("create database {name} template template0 encoding '{encoding}'"));
        let mut url = Url::parse(&server.url).unwrap();
        url.set_path(&name);
        Some(Self::connect(url.as_str()))
    }

    fn connect(url: &str) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let (client, connection) = runtime.block_on(tokio_postgres::connect(url, NoTls)).unwrap();
        runtime.spawn(connection);
        let database = Self { url: url.to_owned(), client, runtime };
        // A statement that a load wrongly blocks fails rather than hangs.
        database.rows("set search_path = public, inferlake; set timezone = 'UTC'; set lock_timeout = '2min'");
        database
    }

    /// Each row as `psql --no-align` prints it.
    fn rows(&self, sql: &str) -> Vec<String> {
        let mut rows = Vec::new();
        for message in self.runtime.block_on(self.client.simple_query(sql)).unwrap() {
            if let SimpleQueryMessage::Row(row) = message {
                rows.push((0..row.len()).map(|at| row.get(at).unwrap_or_default()).collect::<Vec<_>>().join("|"));
            }
        }
        rows
    }

    fn value(&self, sql: &str) -> String {
        self.rows(sql).join("\n")
    }

    fn load(&self, s: &Scratch, version: &str) -> Outcome {
        s.run(&["load", &self.url, "--at", version])
    }

    /// Starts a load, and returns once it is the `nth` session that waits for a lock.
    fn blocked_load(&self, s: &Scratch, version: &str, nth: usize) -> Child {
        let mut load = s.command(&["load", &self.url, "--at", version]).stdout(Stdio::null()).spawn().unwrap();
        let waiting =
            "select pid from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";
        while self.rows(waiting).len() < nth {
            assert_eq!(load.try_wait().unwrap(), None, "the load ended without waiting");
            std::thread::sleep(Duration::from_millis(50));
        }
        load
    }
}

fn result(date: &str, concurrency: u32) -> String {
    support::vllm(json!({"date": format!("{date}-120000"), "max_concurrency": concurrency, "model_id": "m"}))
}

/// From version 1 to 2, August vanishes, a run moves from October back to July, September stays and November is new.
fn two_versions() -> Scratch {
    let s = Scratch::new();
    s.write("results/gone.json", result("20260801", 1));
    s.write("results/kept.json", result("20260901", 2));
    s.write("results/moved.json", result("20261001", 4));
    s.run(&["run", "--source", "results"]).success();
    s.remove("results/gone.json");
    s.write("results/moved.json", result("20260701", 4));
    s.write("results/new.json", result("20261101", 8));
    s.run(&["run", "--source", "results"]).success();
    s
}

const MONTHS: &str = "select string_agg(month, ' ' order by month) from runs
    union all select string_agg(month, ' ' order by month) from points";
const FIRST_MONTHS: [&str; 2] = ["2026-08 2026-09 2026-10"; 2];
const SECOND_MONTHS: [&str; 2] = ["2026-07 2026-09 2026-11"; 2];

fn printed(outcome: Outcome) -> String {
    outcome.stdout + outcome.stderr.as_str()
}

fn assert_says(outcome: Outcome, expected: &str) {
    let text = printed(outcome);
    assert!(text.contains(expected), "{text}");
}

#[test]
fn the_schema_equals_the_lake() {
    let Some(db) = Database::create() else { return };
    let s = Scratch::with_sample_lake();
    s.run(&["load", &db.url]).success();

    let tables = db.rows("select name from _inferlake");
    assert_eq!(tables.len(), std::fs::read_dir(s.path("lake/current")).unwrap().count());
    for table in tables {
        let count = format!("select count(*) from {table}");
        assert_eq!(db.value(&count), s.value(&count).to_string(), "{table}");
    }
    let runs = "select run_id, used, date, month, model, num_gpus, total_tps, ttft_p50_ms from runs order by run_id";
    let loaded = db.rows(&format!("select row_to_json(r) from ({runs}) r"));
    assert_eq!(loaded.len(), 625);
    for (loaded, expected) in loaded.iter().zip(s.sql(runs)) {
        for (column, value) in serde_json::from_str::<Value>(loaded).unwrap().as_object().unwrap() {
            match value.as_f64() {
                Some(number) => assert_eq!(Some(number), expected[column].as_f64(), "{column}"),
                None => assert_eq!(*value, expected[column], "{column}"),
            }
        }
    }

    assert_eq!(db.value("select distinct pg_typeof(labels), pg_typeof(date) from points"), "jsonb|date");
    let comment = "select col_description(attrelid, attnum) from pg_attribute where attrelid = 'points'::regclass";
    assert_eq!(db.value(&format!("{comment} and attname = 'date'")), "The day measured.");
    let indexes = db.value("select indexname from pg_indexes where tablename = 'points' order by 1");
    assert_eq!(indexes, "points_date_idx\npoints_month_idx\npoints_pkey\npoints_series_id_idx");
    assert_says(s.run(&["load", &db.url]).success(), ": 0 rows in 0 partitions copied");
}

#[test]
fn a_repeat_load_moves_only_what_changed_and_keeps_views_and_grants() {
    let Some(db) = Database::create() else { return };
    let s = two_versions();
    db.load(&s, "1").success();
    db.rows("create view mine as select * from runs; grant select on runs to public");
    let september = "select xmin, ctid from runs where month = '2026-09'";
    let untouched = db.value(september);

    db.load(&s, "2").success();
    assert_eq!(db.rows(MONTHS), SECOND_MONTHS);
    assert_eq!(db.value(september), untouched);
    assert_eq!(db.value("select max(month), has_table_privilege('public', 'runs', 'select') from mine"), "2026-11|t");

    db.load(&s, "1").success();
    assert_eq!(db.rows(MONTHS), FIRST_MONTHS);
    assert_eq!(db.value("select distinct version from _inferlake"), "1");
}

#[test]
fn readers_see_one_version_whether_loads_are_killed_or_overlap() {
    let Some(db) = Database::create() else { return };
    let s = two_versions();
    db.load(&s, "1").success();
    let (dashboard, obstacle) = (Database::connect(&db.url), Database::connect(&db.url));
    // Takes a snapshot, and no lock on any table.
    dashboard.rows("begin isolation level repeatable read; select 1");

    // Tables load in order of name, so `points` has been replaced when `runs` blocks.
    obstacle.rows("begin; lock table runs in exclusive mode");
    let mut killed = db.blocked_load(&s, "2", 1);
    assert_eq!(db.rows(MONTHS), FIRST_MONTHS);
    killed.kill().unwrap();
    killed.wait().unwrap();
    obstacle.rows("rollback");
    assert_says(db.load(&s, "1").success(), ": 0 rows in 0 partitions copied");

    obstacle.rows("begin; lock table runs in exclusive mode");
    let loads = [1, 2].map(|nth| db.blocked_load(&s, "2", nth));
    obstacle.rows("rollback");
    for mut load in loads {
        assert!(load.wait().unwrap().success());
    }
    assert_eq!(db.rows(MONTHS), SECOND_MONTHS);
    assert_eq!(dashboard.rows(MONTHS), FIRST_MONTHS);
    assert_eq!(dashboard.value("select min(artifact) from artifacts"), "gone.json");
}

#[test]
fn what_a_user_removed_is_loaded_again_and_what_a_user_made_is_never_touched() {
    let Some(db) = Database::create() else { return };
    let s = Scratch::with_sample_lake();
    db.rows("create schema inferlake; create table inferlake.notes as select 'mine' as note");
    db.load(&s, "1").success();

    db.rows("drop table runs; truncate points; alter table hardware drop column tdp_w, add column owner text");
    db.load(&s, "1").success();
    assert_eq!(db.value("select (select count(*) from runs), (select count(*) from points)"), "625|585");
    assert_eq!(db.value("select count(tdp_w) > 0, count(owner) from hardware"), "t|0");

    db.rows("drop table runs; create table inferlake.runs as select 'mine' as note");
    assert_says(db.load(&s, "1").fails(1), "inferlake did not create it");
    assert_eq!(db.rows("select note from runs union all select note from notes"), ["mine", "mine"]);
}

#[test]
fn a_pipeline_loads_its_own_tables_as_they_change_and_vanish() {
    let Some(db) = Database::create() else { return };
    let s = Scratch::new();
    s.write("results/a.json", result("20261001", 8));
    s.write("inferlake.toml", format!("{PIPELINE}[warehouse]\nurl = '{}'", db.url));
    s.write("sql/picks.sql", "select model, 1 as score, 2 as old from points");
    s.write("sql/brief.sql", "select model from points");
    s.run(&["run", "inferlake.toml"]).success();
    db.rows("create view mine as select model from picks; create view needy as select model from brief");

    s.remove("sql/brief.sql");
    s.write("sql/picks.sql", "select model, 'high' as score, timestamp '1999-12-31 01:02:03.5' as seen from points");
    assert_says(s.run(&["run", "inferlake.toml"]).fails(1), "needy");
    assert_eq!(db.value("select * from picks"), "m|1|2");

    db.rows("drop view needy");
    s.run(&["run", "inferlake.toml"]).success();
    assert_eq!(db.value("select * from picks"), "m|high|1999-12-31 01:02:03.5+00");
    assert_eq!(db.value("select model, to_regclass('brief') is null from mine"), "m|t");
}

#[test]
fn text_stays_text() {
    let Some(db) = Database::create() else { return };
    let s = Scratch::new();
    let model = "'; drop table runs; --\t\\N";
    s.write("results/a.json", support::vllm(json!({"model_id": model, "remark": "a\0b"})));
    s.write("inferlake.toml", PIPELINE);
    let long = "x".repeat(70);
    let columns = format!(r#"'a{}b' as "it's ""odd""", 1 as xmin, 2 as {long}1, 3 as {long}2"#, '\0');
    s.write("sql/our picks.sql", format!("select {columns} from runs"));
    s.run(&["run", "inferlake.toml"]).success();

    let load = ["load", &db.url, "--schema", r#"Our "lake"; --"#];
    s.run(&load).success();
    db.rows(r#"set search_path = "Our ""lake""; --""#);
    assert_eq!(db.value("select model_raw from runs"), s.value("select model_raw from runs").as_str().unwrap());
    assert_eq!(db.value("select coalesce(labels ->> 'remark', extra ->> 'remark') from runs"), "a b");
    assert_eq!(db.value(r#"select * from "our picks""#), "a\u{fffd}b|1|2|3");
    assert_says(s.run(&load).success(), ": 0 rows in 0 partitions copied");
}

#[test]
fn loads_repeat_under_a_publication_whether_it_came_before_the_tables_or_after() {
    let (Some(before), Some(after)) = (Database::create(), Database::create()) else { return };
    let s = two_versions();
    after.load(&s, "1").success();
    for db in [before, after] {
        db.rows("create publication everything for all tables");
        db.load(&s, "1").success();
        db.load(&s, "2").success();
        assert_eq!(db.rows(MONTHS), SECOND_MONTHS);
    }
}

#[test]
fn a_character_that_the_database_lacks_is_spelt_out() {
    let s = Scratch::new();
    s.write("results/a.json", support::vllm(json!({"model_id": "café-日本", "remark": "5€"})));
    s.run(&["run", "--source", "results"]).success();
    for (encoding, expected) in [
        ("LATIN1", "café-<U+65E5><U+672C>|5<U+20AC>"),
        ("WIN1252", "café-<U+65E5><U+672C>|5€"),
        ("EUC_JP", "caf<U+00E9>-日本|5<U+20AC>"),
        ("SQL_ASCII", "café-日本|5€"),
    ] {
        let Some(db) = Database::in_encoding(encoding) else { return };
        db.load(&s, "1").success();
        assert_eq!(db.value("select model_raw, coalesce(labels ->> 'remark', extra ->> 'remark') from runs"), expected);
    }
}

#[test]
fn keywords_of_libpq_that_the_driver_lacks_are_accepted() {
    let Some(db) = Database::create() else { return };
    let s = two_versions();
    let load = |query: &str| s.run(&["load", &format!("{}?{query}", db.url)]);
    load("gssencmode=disable&client_encoding=LATIN1&keepalives_count=3&target_session_attrs=primary").success();
    assert_eq!(db.rows(MONTHS), SECOND_MONTHS);
    load("gssencmode=require").fails(2).says("GSSAPI is not supported");
    load("target_session_attrs=standby").fails(1).says("not read only");
}

#[test]
fn a_service_ranks_between_the_url_and_the_variables() {
    let (Some(db), Some(other)) = (Database::create(), Database::create()) else { return };
    let s = two_versions();
    let (server, name) = db.url.rsplit_once('/').unwrap();
    s.write(".pg_service.conf", format!("[old]\ndbname=old\n\n[bench]\n# ours\ndbname={name}\n[new]\nport=1\n"));
    let load = |url: &str, service: &str, version: &str| {
        let variables = [("PGSERVICE", service), ("PGDATABASE", other.url.rsplit('/').next().unwrap())];
        Outcome::of(s.command(&["load", url, "--at", version]).envs(variables).env("PGSYSCONFDIR", s.path("")))
    };
    load(server, "bench", "1").success();
    load(server, "typo", "2").fails(2).says("service `typo` is not defined");
    assert_eq!(db.rows(MONTHS), FIRST_MONTHS);
    assert_eq!(other.value("select to_regnamespace('inferlake') is null"), "t");

    load(&format!("{}?service=bench", other.url), "typo", "2").success();
    assert_eq!(db.rows(MONTHS), FIRST_MONTHS);
    assert_eq!(other.rows(MONTHS), SECOND_MONTHS);
}

#[test]
fn each_sslmode_checks_what_libpq_checks() {
    let Some(db) = Database::create() else { return };
    let Some(authority) = support::service("INFERLAKE_TEST_POSTGRES_CA") else { return };
    let s = Scratch::with_sample_lake();
    // Fails a load whose connection is not encrypted as the URL's application_name says.
    db.load(&s, "1").success();
    db.rows(
        "create function check_tls() returns trigger language plpgsql as $$ begin
            assert current_setting('application_name') = (select ssl::text from pg_stat_ssl
                where pid = pg_backend_pid());
            return null;
        end $$;
        create trigger check_tls before delete on _inferlake execute function check_tls()",
    );
    let load = |encrypted: bool, query: &str| {
        let url = format!("{}?application_name={encrypted}&{query}", db.url);
        Outcome::of(s.command(&["load", &url]).env("HOME", s.path("")))
    };
    let root = format!("sslrootcert={authority}");
    let misnamed = "host=another.invalid&hostaddr=127.0.0.1";

    load(false, "sslmode=disable").success();
    load(true, "").success();
    load(true, "sslmode=require").success();
    load(true, &format!("sslmode=verify-full&{root}")).success();
    load(true, &format!("sslmode=verify-ca&{root}&{misnamed}")).success();
    assert_says(load(true, &format!("sslmode=verify-full&{root}&{misnamed}")).fails(1), "not valid for name");
    assert_says(load(true, "sslmode=verify-full").fails(1), "UnknownIssuer");
    assert_says(load(true, "sslmode=verify-ca").fails(2), "sslrootcert");
    assert_says(load(true, "sslmode=verify-ca&sslrootcert=missing.crt").fails(2), "missing.crt");
    assert_says(load(true, "sslmode=always").fails(2), "verify-full");
}

#[test]
fn variables_and_the_password_file_fill_in_the_url() {
    let Some(db) = Database::create() else { return };
    let s = Scratch::with_sample_lake();
    let url = Url::parse(&db.url).unwrap();
    let (host, port, password) = (url.host_str().unwrap(), url.port().unwrap().to_string(), url.password().unwrap());
    let variables = [("PGPORT", port.as_str()), ("PGUSER", url.username()), ("PGDATABASE", &url.path()[1..])];
    let load = |url: &str, more: &[(&str, &str)]| {
        Outcome::of(s.command(&["load", url]).env("HOME", s.path("")).envs(variables).envs(more.iter().copied()))
    };
    let only_host = format!("postgres://{host}");

    assert_says(load(&only_host, &[]).fails(1), "PGPASSWORD");
    load("postgres://", &[("PGHOST", host), ("PGPASSWORD", password)]).success();
    assert_eq!(db.value("select count(*) from runs"), "625");

    s.write(".pgpass", format!("elsewhere:*:*:*:wrong\n{host}:{port}:*:{}:{password}\n", url.username()));
    let allow = |mode| std::fs::set_permissions(s.path(".pgpass"), std::fs::Permissions::from_mode(mode)).unwrap();
    allow(0o644);
    assert_says(load(&only_host, &[]).fails(1), "chmod 600");
    allow(0o600);
    load(&only_host, &[]).success();
}

#[test]
fn no_password_is_printed() {
    let Some(server) = support::service("INFERLAKE_TEST_POSTGRES") else { return };
    let s = Scratch::with_sample_lake();
    let address = server.rsplit_once('@').unwrap().1;
    for (url, status) in [
        (format!("postgres://inferlake:hunter22@{address}"), 1),
        (format!("postgres://{address}?user=inferlake&password=hunter22"), 1),
        (format!("postgres://inferlake:1/hunter22@{address}"), 2),
        (format!("postgres://inferlake:hunter22@{address}?colour=red"), 2),
        (format!("mysql://inferlake:hunter22@{address}"), 2),
    ] {
        let text = printed(s.run(&["load", &url]).fails(status));
        assert!(!text.contains("hunter22"), "{text}");
    }
}

#[test]
fn a_silent_server_is_given_up_on() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("postgres://me@{}/db?connect_timeout=1", silent.local_addr().unwrap());
    assert_says(Scratch::with_sample_lake().run(&["load", &url]).fails(1), "timed out");
}
