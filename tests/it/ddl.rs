//! `inferlake ddl`: its statements run in the engines that need no server, and parse in the other dialects.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{self, Outcome, Scratch};

/// What `run_ddl.py` prints for the lake's DDL. `engine` is a dialect, which other options of `ddl` may follow.
fn try_ddl(s: &Scratch, python: &str, engine: &str, lake: &str, queries: &[String]) -> Vec<String> {
    let engine: Vec<&str> = engine.split(' ').collect();
    s.write("lake.sql", s.run(&[&["ddl", "--lake", lake, "--dialect"][..], &engine[..]].concat()).success().stdout);
    let mut command = Command::new(python);
    command.arg("-B").arg(support::repo("tests/python/run_ddl.py")).args([engine[0], "lake.sql"]).args(queries);
    let printed = Outcome::of(command.current_dir(s.path(""))).success().stdout;
    serde_json::from_str(printed.lines().last().unwrap()).unwrap()
}

fn tables(s: &Scratch) -> Vec<String> {
    let commit: Value = serde_json::from_slice(&std::fs::read(s.path("lake/commits/00000001.json")).unwrap()).unwrap();
    commit["tables"].as_object().unwrap().keys().cloned().collect()
}

fn answers_as_inferlake_does(dialect: &str) {
    let Some(python) = support::service("INFERLAKE_TEST_PYTHON") else { return };
    let s = Scratch::with_sample_lake();
    let counts: Vec<String> = tables(&s).iter().map(|table| format!("select count(*) from {table}")).collect();
    let values = ["max(month)", "count(distinct month)", "max(date)", "max(num_gpus)", "count(total_tps_per_gpu)"];
    let queries = [counts, values.map(|value| format!("select {value} from points")).to_vec()].concat();
    let as_text = |query: &String| match s.value(query) {
        Value::String(text) => text,
        other => other.to_string(),
    };
    let expected: Vec<String> = queries.iter().map(as_text).collect();

    std::fs::rename(s.path("lake"), s.path("it's a lake")).unwrap();
    assert_eq!(try_ddl(&s, &python, dialect, "it's a lake", &queries), expected);
}

#[test]
fn duckdb_reads_the_declared_tables() {
    answers_as_inferlake_does("duckdb");
}

#[test]
fn clickhouse_reads_the_declared_tables() {
    answers_as_inferlake_does("clickhouse");
}

#[test]
fn duckdb_and_clickhouse_read_the_declared_delta_tables() {
    answers_as_inferlake_does("duckdb --delta");
    answers_as_inferlake_does("clickhouse --delta");
}

#[test]
fn spark_reads_the_declared_tables() {
    answers_as_inferlake_does("spark");
}

/// The samples are too small for a second row group, or for texts that outgrow their dictionary.
#[test]
fn every_engine_reads_the_values_of_a_long_table() {
    let Some(python) = support::service("INFERLAKE_TEST_PYTHON") else { return };
    let s = Scratch::new();
    s.write("inferlake.toml", "sql = 'own'\n[[source]]\nurl = 'results'\n");
    s.write("results/a.json", support::vllm(json!({})));
    s.write(
        "own/many.sql",
        "select n, n % 3 as few, case when n % 2 = 0 then n * 0.5 end as half, 'row ' || n as name,
         'kind ' || (n / 1000) as kind, n % 5 = 0 as flag, cast(null as double) as nothing
         from generate_series(1, 140000) as numbers (n)",
    );
    s.run(&["run"]).success();
    let (queries, expected): (Vec<String>, Vec<&str>) = [
        ("sum(n) from many", "9800070000"),
        ("sum(few) from many", "140001"),
        ("count(*) from many where half * 2 = n", "70000"),
        ("count(distinct name) from many", "140000"),
        ("n from many where name = 'row 135791'", "135791"),
        ("min(n) from many where kind = 'kind 135'", "135000"),
        ("max(n) from many where flag and few = 1", "139990"),
        ("count(nothing) from many", "0"),
    ]
    .map(|(query, answer)| (format!("select {query}"), answer))
    .into_iter()
    .unzip();
    for dialect in ["duckdb", "clickhouse", "spark"] {
        assert_eq!(try_ddl(&s, &python, dialect, "lake", &queries), expected, "{dialect}");
    }
}

#[test]
fn the_other_dialects_parse_and_create_every_table() {
    let Some(python) = support::service("INFERLAKE_TEST_PYTHON") else { return };
    let s = Scratch::with_sample_lake();
    for dialect in
        ["athena", "trino", "bigquery", "snowflake", "athena --delta", "bigquery --delta", "snowflake --delta"]
    {
        assert_eq!(try_ddl(&s, &python, dialect, "lake", &[]), tables(&s), "{dialect}");
    }
}

#[test]
fn odd_names_stay_names() {
    let Some(python) = support::service("INFERLAKE_TEST_PYTHON") else { return };
    let s = Scratch::new();
    s.write("results/a.json", support::vllm(json!({})));
    s.write("sql/our picks.sql", r#"select count(*) as "it's ""a"" `b`" from runs"#);
    s.write("inferlake.toml", "sql = 'sql'\n[[source]]\nname = 'lab'\nurl = 'results'");
    s.run(&["run", "inferlake.toml"]).success();
    for (dialect, table) in [("duckdb", "\"our picks\""), ("clickhouse", "`our picks`"), ("spark", "our_picks")] {
        assert_eq!(try_ddl(&s, &python, dialect, "lake", &[format!("select * from {table}")]), ["1"], "{dialect}");
    }
}

#[test]
fn a_cloud_engine_is_not_pointed_at_a_local_folder() {
    let script = Scratch::with_sample_lake().run(&["ddl", "--dialect", "athena"]).success().stdout;
    assert!(script.starts_with("-- This engine cannot read the lake where it is."), "{script}");
    assert!(script.contains("location 's3://YOUR-BUCKET/current/points/'"), "{script}");
}
