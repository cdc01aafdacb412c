//! The docs and the snapshots say what the executable does. `UPDATE_SNAPSHOTS=1` rewrites the generated ones.

use std::collections::HashSet;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::json;

use crate::support::{BINARY, Outcome, Scratch, files, repo, service, vllm};

/// Opens a block whose `$` commands are run on the sample lake, and must print what it shows.
const RUNNABLE: &str = "```console sample\n";

#[derive(Deserialize)]
struct Table {
    table_name: String,
    description: String,
}

#[derive(Deserialize, PartialEq, Eq, Hash)]
struct Column {
    column_name: String,
    data_type: String,
    description: String,
}

/// Each command's name and `--help`, after that of the program. `cluster` exists in some builds only.
static HELP: LazyLock<Vec<(String, String)>> = LazyLock::new(|| {
    let help = |arguments: &[&str]| Outcome::of(Scratch::new().command(arguments).arg0("inferlake")).success().stdout;
    let top: String = help(&["--help"]).split_inclusive('\n').filter(|line| !line.starts_with("  cluster ")).collect();
    let listed = top.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = listed.map_while(|line| line.split_whitespace().next()).filter(|name| *name != "help");
    let mut all: Vec<_> = names.map(|name| (name.to_owned(), help(&[name, "--help"]))).collect();
    all.insert(0, (String::new(), top));
    all
});

/// `points` comes first, since most other tables borrow its columns.
static TABLES: LazyLock<Vec<(Table, Vec<Column>)>> = LazyLock::new(|| {
    let lake = Scratch::with_sample_lake();
    let json = |queries: &str| lake.run(&["sql", "--format", "json", queries]).success().stdout;
    let mut tables: Vec<Table> = serde_json::from_str(&json("show tables")).unwrap();
    tables.sort_by_key(|table| table.table_name != "points");
    let queries: Vec<String> = tables.iter().map(|table| format!("describe {}", table.table_name)).collect();
    let described = json(&queries.join(";"));
    tables.into_iter().zip(described.lines().map(|line| serde_json::from_str(line).unwrap())).collect()
});

fn pages() -> Vec<(String, String)> {
    let docs = files(&repo("docs")).into_iter().filter(|file| file.ends_with(".md")).map(|file| format!("docs/{file}"));
    let read = |page: String| (page.clone(), std::fs::read_to_string(repo(&page)).unwrap());
    docs.chain(["README.md".to_owned(), "ARCHITECTURE.md".to_owned()]).map(read).collect()
}

#[track_caller]
fn assert_snapshot(file: &str, actual: &str) {
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        std::fs::write(repo(file), actual).unwrap();
    }
    let kept = std::fs::read_to_string(repo(file)).unwrap();
    let first = kept.lines().zip(actual.lines()).find(|(kept, actual)| kept != actual);
    assert!(
        kept == actual,
        "{file} is out of date, first at {first:?}. Run with UPDATE_SNAPSHOTS=1, and review the diff."
    );
}

#[test]
fn the_command_line_is_as_in_its_snapshot() {
    for (name, help) in &HELP[1..] {
        assert!(help.contains("\nExample"), "the help of {name} has no example");
    }
    let helps: Vec<&str> = HELP.iter().map(|(_, help)| help.as_str()).collect();
    assert_snapshot("tests/snapshots/help.txt", &helps.join("\n--------\n"));
}

#[test]
fn the_columns_are_as_in_their_snapshot() {
    let mut lines = Vec::new();
    for (Table { table_name, .. }, columns) in TABLES.iter() {
        lines
            .extend(columns.iter().map(|column| format!("{table_name}.{} {}\n", column.column_name, column.data_type)));
    }
    assert_snapshot("tests/snapshots/columns.txt", &lines.concat());
}

#[test]
fn the_page_of_tables_is_what_describe_prints() {
    let page = std::fs::read_to_string(repo("docs/tables.md")).unwrap();
    let mut parts = vec![page.split("\n## ").next().unwrap().to_owned()];
    let mut described = HashSet::new();
    for (Table { table_name, description }, columns) in TABLES.iter() {
        parts.push(format!("\n## {table_name}\n\n{description}\n"));
        let (new, known): (Vec<&Column>, Vec<&Column>) = columns.iter().partition(|column| described.insert(*column));
        if !new.is_empty() {
            parts.push("\n| column | type | meaning |\n|---|---|---|\n".to_owned());
        }
        for Column { column_name, data_type, description } in new {
            assert!(!description.is_empty(), "{table_name}.{column_name} has no description");
            parts.push(format!("| `{column_name}` | {data_type} | {} |\n", description.replace('|', "\\|")));
        }
        if table_name != "points" && *columns == TABLES[0].1 {
            parts.push("\nIt has the columns of `points`.\n".to_owned());
        } else if !known.is_empty() {
            let names: Vec<String> = known.iter().map(|column| format!("`{}`", column.column_name)).collect();
            parts.push(format!("\nAs described above: {}.\n", names.join(", ")));
        }
    }
    assert_snapshot("docs/tables.md", &parts.concat());
}

/// A command ends with the first line that leaves no quotation open and has no backslash at its end.
fn command_and_output(example: &str) -> (&str, &str) {
    let is_whole = |command: &str| !command.ends_with('\\') && command.matches('"').count().is_multiple_of(2);
    let end = example.match_indices('\n').map(|(at, _)| at).find(|&at| is_whole(&example[..at]));
    example.split_at(end.unwrap_or(example.len()))
}

/// A shell in which `inferlake` is the executable under test, and stderr goes to stdout.
fn shell(scratch: &Scratch, commands: &str) -> Command {
    let script = format!("exec 2>&1; inferlake() {{ \"$0\" \"$@\"; }}; {commands}");
    let mut shell = Command::new("/bin/sh");
    shell.arg("-c").arg(script).arg(&*BINARY).env_clear().current_dir(scratch.path(""));
    shell
}

#[test]
fn the_examples_print_what_the_docs_show() {
    let (lake, mut count) = (Scratch::with_sample_lake(), 0);
    for (page, text) in pages() {
        for block in text.split(RUNNABLE).skip(1).map(|rest| rest.split("```").next().unwrap()) {
            for (command, shown) in block.strip_prefix("$ ").unwrap().split("\n$ ").map(command_and_output) {
                let Outcome { status, stdout, .. } = Outcome::of(&mut shell(&lake, command));
                assert!([0, 3].contains(&status) && stdout.trim() == shown.trim(), "{page}: {command}\n{stdout}");
                count += 1;
            }
        }
    }
    assert!(count >= 12, "only {count} examples were found");
}

#[test]
fn the_notebook_examples_print_what_their_page_shows() {
    let Some(python) = service("INFERLAKE_TEST_PYTHON") else { return };
    let lake = Scratch::with_sample_lake();
    let page = std::fs::read_to_string(repo("docs/notebooks.md")).unwrap();
    let example = Regex::new(r"```python\n([^`]+)```\n\n```text\n([^`]+)```").unwrap();
    let mut count = 0;
    for (_, [code, shown]) in example.captures_iter(&page).map(|found| found.extract()) {
        let mut command = Command::new(&python);
        command.arg(repo("tests/python/run_example.py")).arg(code);
        command.current_dir(lake.path("")).env_clear().env("HOME", lake.path(""));
        let printed = Outcome::of(&mut command).success().stdout;
        assert!(printed.split_whitespace().eq(shown.split_whitespace()), "{code}\n{printed}");
        count += 1;
    }
    assert!(count >= 3 && count == page.matches("```python").count(), "only {count} examples show their output");
}

/// Three rounds at each of `loads`, in which a user gets about `tps` tokens per second.
fn write_sweep(scratch: &Scratch, folder: &str, day: &str, tps: f64, loads: &[u32]) {
    for &load in loads {
        for round in 0..3 {
            let output_tps = f64::from(load) * (tps + 0.1 * f64::from(round));
            let result = vllm(json!({
                "date": format!("{day}-12000{round}"), "max_concurrency": load, "duration": 102400.0 / output_tps,
                "output_throughput": output_tps, "total_token_throughput": 2.0 * output_tps,
            }));
            scratch.write(&format!("{folder}/c{load}-round{round}.json"), result);
        }
    }
}

/// Runs the example workflow's `inferlake` steps on a pull request's sweep, and returns the job's summary.
#[track_caller]
fn summary_of_gate(tps: f64, loads: &[u32], status: i32) -> String {
    let scratch = Scratch::new();
    scratch.copy(&repo("examples/pull-request-gate"), ".");
    scratch.write("inferlake.toml", "lake = 'production-lake'\n[[source]]\nurl = 'nightly'\n");
    write_sweep(&scratch, "nightly/h100/tp8/2026-10-01", "20261001", 30.0, &[8, 16]);
    write_sweep(&scratch, "nightly/h100/tp8/2026-10-02", "20261002", 45.0, &[8, 16]);
    write_sweep(&scratch, "results/h100/tp8", "20261003", tps, loads);

    let workflow = std::fs::read_to_string(scratch.path("gate.yml")).unwrap();
    let step = Regex::new(r"run: (?:>-\s+)?(inferlake (?:.+\n)+)").unwrap();
    let steps: Vec<String> = step.captures_iter(&workflow).map(|found| found[1].replace('\n', " ")).collect();
    let mut job = shell(&scratch, &steps.join("&& "));
    job.env("PRODUCTION_RESULTS", "nightly").env("INFERLAKE_LAKE", "production-lake");
    Outcome::of(job.env("GITHUB_STEP_SUMMARY", "summary.md")).fails(status);
    assert!(!scratch.path("production-lake").exists(), "the gate published to production's lake");
    std::fs::read_to_string(scratch.path("summary.md")).unwrap()
}

#[test]
fn the_example_workflow_gates_on_the_newest_production_results() {
    assert!(summary_of_gate(45.05, &[8, 16], 0).contains("The gate passes"));
    // 36.1 against the newest day's 45.1, though it beats the day before.
    assert!(summary_of_gate(36.0, &[8, 16], 3).contains("output_tps -20.0%"));
    assert!(summary_of_gate(45.05, &[8], 3).contains("without a candidate"));
}

#[test]
fn the_docs_use_only_options_that_exist() {
    let call = Regex::new(r"\binferlake ([a-z]+)([^`|#&;\n]*)").unwrap();
    let option = Regex::new(r"--[a-z][a-z-]+").unwrap();
    for (page, text) in pages() {
        for found in call.captures_iter(&text.replace("\\\n", " ")).filter(|found| &found[1] != "cluster") {
            let help = HELP.iter().find(|(name, _)| *name == found[1]).map_or("", |(_, help)| help.as_str());
            for used in option.find_iter(&found[2]) {
                let is_listed = option.find_iter(help).any(|listed| listed.as_str() == used.as_str());
                assert!(is_listed, "{page}: `{}` has no {}", &found[0], used.as_str());
            }
        }
    }
}

#[test]
fn init_writes_a_folder_in_which_a_bare_run_works() {
    let scratch = Scratch::new();
    scratch.run(&["init", "demo"]).success();
    Outcome::of(scratch.command(&["run"]).current_dir(scratch.path("demo"))).success().says("5 loaded");
    let points = scratch.run(&["sql", "--lake", "demo/lake", "--format", "json", "select * from points"]).rows();
    assert_eq!(points.len(), 585);

    scratch.write("demo/inferlake.toml", "# edited");
    scratch.run(&["init", "demo"]).fails(1).says("exists already");
    assert_eq!(std::fs::read_to_string(scratch.path("demo/inferlake.toml")).unwrap(), "# edited");
}
