//! Any text before and inside the blocks that harnesses print, and in the files beside one.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (above, inside) = text.split_once('\0').unwrap_or(("", text));
    for title in ["==== Serving Benchmark Result ====", "MLPerf Results Summary"] {
        let log = format!("{above}{title}\nOutput token throughput (tok/s): 1000.00\n{inside}\n========\n");
        inferlake_fuzz::read("result.log", log.as_bytes());
    }
    let summary = "MLPerf Results Summary\nScenario : Server\nCompleted tokens per second: 1000.00\n";
    let detail = format!(":::MLLOG {inside}");
    inferlake_fuzz::read_beside("closed/a/results/b/c/Server/mlperf_log_summary.txt", summary.as_bytes(), detail.as_bytes());
});
