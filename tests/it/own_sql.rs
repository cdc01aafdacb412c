//! The tables and checks in the pipeline's `sql` folder.

use crate::lakes::{PIPELINE, project, refresh, status};
use crate::support::Scratch;

fn with_own_sql() -> Scratch {
    let scratch = project();
    scratch.write("inferlake.toml", format!("sql = 'own'\n{PIPELINE}"));
    scratch.write("own/best.sql", "select hardware, max(total_tps_per_gpu) as tps from points group by hardware;");
    scratch
}

#[test]
fn own_tables_are_published_checked_and_withdrawn() {
    let scratch = with_own_sql();
    // It sorts before the table that it reads.
    scratch.write("own/a_node.sql", "select tps * 8 as tps from best");
    scratch.write("own/checks/fast.sql", "select * from best where tps < 100");
    refresh(&scratch, &[]);
    assert_eq!(scratch.value("select tps from a_node"), 2000.0);
    assert!(scratch.path("lake/current/a_node/part-0.parquet").exists());
    assert_eq!(refresh(&scratch, &[])["outcome"], "unchanged");

    scratch.write("own/checks/fast.sql", "select * from best where tps < 300");
    scratch.run(&["run"]).fails(1).says("the check fast failed, so nothing is published").says("250");
    assert_eq!(status(&scratch, "lake")["version"], 1);

    scratch.remove("own/checks");
    scratch.remove("own/a_node.sql");
    assert_eq!(refresh(&scratch, &[])["objects_read"], 0);
    assert_eq!(scratch.value("select tps from best"), 250.0);
    assert!(!scratch.path("lake/current/a_node").exists());
}

#[test]
fn a_wrong_query_is_named_and_changes_nothing() {
    let scratch = with_own_sql();
    refresh(&scratch, &[]);
    for (name, query, message) in [
        ("points", "select 1", "`points` is a built-in table"),
        ("typo", "select * from pointz", "Did you mean `points`?"),
        ("circle", "select * from circle", "refer to each other in a circle"),
        ("export", "copy points to 'out.parquet'", "not supported"),
        ("lists", "select [1, 2] as pair", "which not every reader handles"),
        ("twice", "select a.tps, b.tps from best as a, best as b", "two columns are named tps"),
    ] {
        let file = format!("own/{name}.sql");
        scratch.write(&file, query);
        scratch.run(&["run"]).fails(2).says(&file).says(message);
        scratch.remove(&file);
    }
    assert_eq!(status(&scratch, "lake")["version"], 1);
    assert!(!scratch.path("out.parquet").exists());
}

#[test]
fn nothing_of_the_users_is_lost_in_silence() {
    let scratch = with_own_sql();
    scratch.write("own/huge.sql", "select 18446744073709551615 as count");
    scratch.run(&["run"]).fails(1).says("column count").says("18446744073709551615");
    scratch.remove("own/huge.sql");
    scratch.write("own/Best.sql", "select 1 as one");
    // Some file systems have just overwritten the first file.
    if std::fs::read_dir(scratch.path("own")).unwrap().count() == 2 {
        scratch.run(&["run"]).fails(2).says("differ only in case");
    }
}
