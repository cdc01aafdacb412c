//! `inferlake report`: what the page holds, and what a browser shows of it.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{self, Outcome, Scratch};

const RIVALS: &str = "\
model,hardware,concurrency,total_tps,tpot_p50_ms,tpot_p99_ms,ttft_p99_ms
Acme-7B,h100,8,600,10,12,100
Acme-7B,h100,32,1000,20,30,400
Acme-7B,h100,64,1400,40,45,900
Acme-7B,h200,32,1010,20,25,600
Acme-7B,h200,64,9000,0.01,0.02,100
Acme-7B,b200,8,500,10,40,100
Acme-7B-FP8,h100,64,2000,20,30,400
";

const NO_COUNT: &str = "\
model,variant,concurrency,output_tps,ttft_p50_ms,ttft_p99_ms,tpot_p50_ms,e2e_p50_ms
m,plain,1,50,100,200,20,2100
m,plain,4,180,110,300,21,2200
m,plain,16,700,120,400,22,2300
m,=1+1,1,60,90,190,16,1700
m,=1+1,4,220,95,290,17,1800
m,=1+1,16,900,99,390,18,1900
";

fn report(s: &Scratch) -> String {
    s.run(&["report", "--output", "report.html"]).success();
    std::fs::read_to_string(s.path("report.html")).unwrap()
}

/// One column of one of the page's queries.
fn embedded(page: &str, query: &str, column: &str) -> Vec<Value> {
    let (_, rest) = page.split_once(r#"type="application/json">"#).unwrap();
    let data: Value = serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap();
    let table = &data["tables"][query];
    let index = table["columns"].as_array().unwrap().iter().position(|name| name == column).unwrap();
    table["rows"].as_array().unwrap().iter().map(|row| row[index].clone()).collect()
}

fn assert_holds_every_result(s: &Scratch) {
    assert_eq!(s.value("select count(*) from current_points"), json!(embedded(&report(s), "points", "point_id").len()));
}

/// Runs one scenario of `report_in_browser.py` on the lake.
fn check_in_browser(s: &Scratch, scenario: &str) {
    let Some(python) = support::service("INFERLAKE_TEST_PYTHON") else { return };
    let Some(chromium) = support::service("INFERLAKE_TEST_CHROMIUM") else { return };
    let mut command = Command::new(python);
    command.arg("-B").arg(support::repo("tests/python/report_in_browser.py")).current_dir(s.path(""));
    Outcome::of(command.arg(chromium).arg(s.command(&[]).get_program()).arg(scenario)).success();
}

fn lake_of(csv: &str, settings: &[&str]) -> Scratch {
    let s = Scratch::new();
    s.write("results/a.csv", csv);
    let mut arguments = vec!["run", "--source", "results"];
    arguments.extend(settings.iter().flat_map(|setting| ["--set", *setting]));
    s.run(&arguments).success();
    s
}

#[test]
fn the_page_plots_what_the_lake_holds() {
    let s = Scratch::with_sample_lake();
    assert_holds_every_result(&s);
    check_in_browser(&s, "sample");
}

#[test]
fn the_page_answers_as_plan_does() {
    check_in_browser(&Scratch::with_sample_lake(), "plans");
}

#[test]
fn the_page_answers_as_compare_does() {
    check_in_browser(&Scratch::with_sample_lake(), "comparisons");
}

#[test]
fn the_headline_claims_no_more_than_the_data() {
    let s = Scratch::new();
    let offline = json!({
        "run_name": "a", "model": "Acme-7B", "batch_size": 64, "input_len": 1024, "output_len": 1024,
        "prefill_latency": 6.144, "median_decode_latency": 0.01, "total_latency": 16.384, "overall_throughput": 8000,
    });
    s.write("results/a.csv", RIVALS);
    s.write("results/hardware=b300/b.json", offline.to_string());
    s.run(&["run", "--source", "results", "--set", "num_gpus=1", "--set", "workload=1024/1024"]).success();
    check_in_browser(&s, "rivals");
}

#[test]
fn progress_marks_a_change_point() {
    let mut csv = String::from("model,date,framework_version,concurrency,total_tps,tpot_p50_ms\n");
    for day in 1..=20 {
        let (version, throughput) = if day <= 10 { ("0.1", 1000) } else { ("0.2", 1500) };
        csv += &format!("m,2026-10-{day:02},{version},32,{throughput},20\n");
    }
    check_in_browser(&lake_of(&csv, &["hardware=h100", "num_gpus=1"]), "history");
}

#[test]
fn results_need_no_gpu_count() {
    let s = lake_of(NO_COUNT, &[]);
    assert_holds_every_result(&s);
    check_in_browser(&s, "no_count");
}

#[test]
fn one_point_has_its_whole_path() {
    let s = Scratch::new();
    s.write(&format!("results/hardware=h100/num_gpus=8/{}a.json", "deep/".repeat(40)), support::vllm(json!({})));
    s.run(&["run", "--source", "results"]).success();
    assert_holds_every_result(&s);
    check_in_browser(&s, "one_point");
}

#[test]
fn names_stay_text() {
    let model = "</script><b>'; drop table & #x=%{y}";
    let variant = "</script><b>bold</b><!-- &amp; $x$";
    let s = Scratch::new();
    let folder = format!("results/{}", "deep/".repeat(40));
    let faster = json!({
        "model_id": model, "max_concurrency": 4, "median_tpot_ms": 10.0, "duration": 204.8,
        "output_throughput": 500.0, "total_token_throughput": 1000.0,
    });
    s.write(&format!("{folder}a.json"), support::vllm(json!({ "model_id": model })));
    s.write(&format!("{folder}b.json"), support::vllm(faster));
    let variant_setting = format!("variant={variant}");
    s.run(&["run", "--source", "results", "--set", "hardware=h100", "--set", "num_gpus=8", "--set", &variant_setting])
        .success();

    let page = report(&s);
    assert!(!page.contains("</script><b>"));
    assert_eq!(embedded(&page, "series", "variant"), [json!(variant)]);
    check_in_browser(&s, "names");
}

#[test]
fn the_page_says_what_is_missing() {
    let s = Scratch::new();
    s.write("results/hardware=homemade/num_gpus=8/a.json", support::vllm(json!({ "model_id": "unpriced" })));
    s.write("results/b.json", support::vllm(json!({ "model_id": "unplaced", "max_concurrency": 3 })));
    s.write("results/c.json", support::vllm(json!({ "model_id": null, "max_concurrency": 5 })));
    s.write("results/d.json", support::vllm(json!({ "model_id": "failing", "completed": 50, "failed": 50 })));
    s.write("results/broken.json", r#"{"output_throughput": "#);
    s.write("results/notes.json", r#"{"colour": "red"}"#);
    s.run(&["run", "--source", "results"]).success();

    assert_eq!(embedded(&report(&s), "rejects", "artifact"), [json!("broken.json")]);
    check_in_browser(&s, "gaps");
}

#[test]
fn a_lake_of_an_earlier_release_has_a_report() {
    for fixture in ["lake-v1", "lake-v1-requests"] {
        let s = Scratch::new();
        s.copy(&support::repo(&format!("tests/fixtures/{fixture}")), "lake");
        assert_holds_every_result(&s);
        check_in_browser(&s, "every_result");
    }
}

#[test]
fn a_users_table_may_have_a_built_in_name() {
    let s = Scratch::new();
    s.write("results/a.json", support::vllm(json!({})));
    for name in ["caveats", "change_points", "evidence", "output_frontier"] {
        s.write(&format!("sql/{name}.sql"), "select 1 as mine");
    }
    s.write("inferlake.toml", "sql = \"sql\"\n[[source]]\nurl = \"results\"\n");
    s.run(&["run"]).success();
    assert_eq!(embedded(&report(&s), "caveats", "code"), [json!("exceeds_load")]);
}

#[test]
fn a_large_lake_is_cut_by_whole_series() {
    const SERIES: usize = 40;
    const POINTS_EACH: usize = 500;
    // Every point carries its case's name, so the usual number of rows would not fit.
    let case = "x".repeat(800);
    let mut csv = String::from("model,variant,case_name,concurrency,total_tps,tpot_p50_ms\n");
    for series in 0..SERIES {
        for load in 1..=POINTS_EACH {
            csv += &format!("m,v{series},{case},{load},{},{}\n", load * 100 + series, load + 5);
        }
    }
    let s = lake_of(&csv, &["hardware=h100", "num_gpus=8"]);

    let page = report(&s);
    let shown = embedded(&page, "series", "series_id").len();
    assert!(page.len() < 15_000_000, "{} bytes", page.len());
    assert!((1..SERIES).contains(&shown), "{shown} series");
    assert_eq!(embedded(&page, "points", "point_id").len(), shown * POINTS_EACH);
    check_in_browser(&s, "cut");
}
