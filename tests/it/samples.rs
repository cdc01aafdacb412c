//! The five samples, reordered and read by other engines. `tests/cases/samples` has their figures.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Outcome, Scratch, files, repo, service};

fn reversed(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(reversed).collect(),
        Value::Object(fields) => fields.into_iter().rev().map(|(key, value)| (key, reversed(value))).collect(),
        other => other,
    }
}

#[test]
fn the_order_of_keys_changes_no_figure() {
    let (lake, original) = (Scratch::new(), Scratch::with_sample_lake());
    for name in files(&repo("data/samples")) {
        let sample = serde_json::from_slice(&std::fs::read(repo("data/samples").join(&name)).unwrap()).unwrap();
        lake.write(&format!("data/samples/{name}"), reversed(sample).to_string());
    }
    lake.copy(&repo("pipelines"), "pipelines");
    lake.run(&["run", "pipelines/sample.toml"]).success();
    for query in [
        "select * from points order by point_id",
        "select baseline, candidate, change_pct from comparisons order by point_id, metric",
        "select predictor, metric, ratio from predictions order by 1, 2, 3",
        "select source, figure, checked, mismatched from audit order by 1, 2",
    ] {
        assert!(lake.sql(query) == original.sql(query), "{query}");
    }
}

#[test]
fn duckdb_polars_and_pyarrow_read_the_current_version() {
    let Some(python) = service("INFERLAKE_TEST_PYTHON") else { return };
    let (lake, script) = (Scratch::with_sample_lake(), repo("tests/fixtures/read_current.py"));
    let counts = Outcome::of(Command::new(python).arg(script).arg(lake.path("lake/current"))).success();
    let counts: Value = serde_json::from_str(&counts.stdout).unwrap();
    for (table, rows) in [("runs", 625), ("points", 585), ("frontier", 564), ("requests", 17), ("probes", 35)] {
        assert_eq!(counts[table], json!({"duckdb": rows, "polars": rows, "pyarrow": rows}), "{table}");
    }
}
