//! The tables that GuideLLM prints. Of each pair of names, the first is that from release 0.4 on.

use super::{Format, corrections};
use crate::normalize::convert::{Kind, Reader, Record};
use crate::normalize::syntax::{Value, console};
use crate::schema::Col;

pub const FORMAT: Format = Format::new("guidellm-console", recognises, read);

const TTFT_MEDIAN: [&str; 2] = ["ttft_ms_mdn", "ttft_ms_median"];
const COUNTS: [(Col, [&str; 2]); 4] = [
    (Col::RequestsCompleted, ["requests_comp_tot", "requests_made_comp"]),
    (Col::RequestsFailed, ["requests_err_tot", "requests_made_err"]),
    (Col::InputTokens, ["input_tokens_comp_tot", "prompt_tok_total_comp"]),
    (Col::OutputTokens, ["output_tokens_comp_tot", "output_tok_total_comp"]),
];
/// Its ITL is TPOT. The older total may count each prompt twice, and the newer request rate counts failures.
const FIGURES: [(Col, &[&str], f64); 18] = [
    (Col::DurationS, &["timings_dur_sec", "metadata_duration_s"], 1.0),
    (Col::IslMean, &["prompt_tok_req_comp"], 1.0),
    (Col::OslMean, &["output_tok_req_comp"], 1.0),
    (Col::RequestRps, &["request_stats_per_second"], 1.0),
    (Col::OutputTps, &["output_tokens_per_sec_mean", "out_tok_sec_mean"], 1.0),
    (Col::TotalTps, &["total_tokens_per_sec_mean"], 1.0),
    (Col::TtftMean, &["ttft_ms_mean"], 1.0),
    (Col::TtftP50, &TTFT_MEDIAN, 1.0),
    (Col::TtftP95, &["ttft_ms_p95"], 1.0),
    (Col::TtftP99, &["ttft_ms_p99"], 1.0),
    (Col::TpotMean, &["itl_ms_mean"], 1.0),
    (Col::TpotP50, &["itl_ms_mdn", "itl_ms_median"], 1.0),
    (Col::TpotP95, &["itl_ms_p95"], 1.0),
    (Col::TpotP99, &["itl_ms_p99"], 1.0),
    (Col::E2eMean, &["request_latency_sec_mean", "req_latency_sec_mean"], 1e3),
    (Col::E2eP50, &["request_latency_sec_mdn", "req_latency_sec_median"], 1e3),
    (Col::E2eP95, &["request_latency_sec_p95"], 1e3),
    (Col::E2eP99, &["req_latency_sec_p99"], 1e3),
];

fn recognises(row: Value) -> bool {
    row.get(console::TITLE).text() == "GuideLLM"
}

fn read(reader: &mut Reader, row: Value, mut record: Record) {
    reader.track();
    let settings = [(Col::Model, "model"), (Col::Isl, "prompt_tokens"), (Col::Osl, "output_tokens")];
    reader.take_all(&mut record, row, &settings);
    corrections::add_prefix(&mut record, row.get("prefix_tokens").number().unwrap_or_default());
    if !record.has(Col::Isl) {
        reader.take(&mut record, Col::Dataset, row.get("data"));
    }
    load(reader, row.get("strategy").text(), &mut record);
    for (col, names) in COUNTS {
        reader.take(&mut record, col, row.any(&names));
    }
    for (col, names, scale) in FIGURES {
        // It prints 0.0 for what it did not measure, and one digit says too little.
        if row.any(names).text().trim_start_matches(['0', '.']).len() > 1 {
            reader.take_scaled(&mut record, col, row.any(names), Some(scale));
        }
    }
    settle_token_sums(row, &mut record);
    if !record.has(Col::RequestsFailed) && row.get("input_tokens_err_tot").number() > Some(0.0) {
        reader.warn("ambiguous_value", "requests_failed", &record, || {
            "some requests failed, but the tables do not say how many; left empty. Upload benchmarks.json".to_owned()
        });
    }
    let clock = row.any(&["timings_start", "metadata_start_time"]).text();
    let start = clock.split(':').try_fold(0.0, |sum: f64, part| Some(sum * 60.0 + part.parse::<f64>().ok()?));
    twin(&mut record, start, row.any(&TTFT_MEDIAN).number());
    reader.keep_rest(&mut record, row, &[console::TITLE, "data", "counts_all_requests"]);
    record.kind = Kind::Round;
    reader.emit_run(record);
}

fn load(reader: &mut Reader, strategy: &str, record: &mut Record) {
    let (kind, amount) = strategy.split_once('@').unwrap_or((strategy, ""));
    match kind {
        "synchronous" => record.set(Col::Concurrency, 1.0),
        "concurrent" | "throughput" => reader.name(record, Col::Concurrency, amount),
        "constant" | "poisson" => reader.name(record, Col::RequestRate, amount),
        _ => record.label("strategy", strategy),
    }
    if kind == "poisson" {
        record.label("arrivals", kind);
    }
}

/// The sums are of completed requests, so they fit the window only if none reaches over its ends.
fn settle_token_sums(row: Value, record: &mut Record) {
    let [input, output, completed, seconds] =
        [Col::InputTokens, Col::OutputTokens, Col::RequestsCompleted, Col::DurationS].map(|col| record.number(col));
    let cut_input = row.any(&["input_tokens_inc_tot", "prompt_tok_total_inc"]).number();
    let cut_output = row.any(&["output_tokens_inc_tot", "output_tok_total_inc"]).number();
    let is_cut_off = cut_input > Some(0.0);
    // The older throughputs leave out the requests that the time limit cut off, whose tokens were served too.
    if is_cut_off && !row.has("counts_all_requests") {
        let rates = || Some(((input? + cut_input?) / seconds?, (output? + cut_output?) / seconds?));
        if let Some((input_tps, output_tps)) = rates() {
            record.set_checked(Col::OutputTps, Some(output_tps));
            record.set_checked(Col::TotalTps, Some(input_tps + output_tps));
        }
    }
    if is_cut_off || ["timings_warm_sec", "timings_cool_sec"].iter().any(|end| row.get(end).number() > Some(0.0)) {
        record.clear(&[Col::InputTokens, Col::OutputTokens]);
        for (col, sum) in [(Col::IslMean, input), (Col::OslMean, output)] {
            record.set_checked(col, record.number(col).or_else(|| Some(sum? / completed?)));
        }
    }
}

/// Ties a benchmark's row to its report. The console has only a local time of day, but zones differ by quarter hours.
pub(super) fn twin(record: &mut Record, start_s: Option<f64>, ttft_median_ms: Option<f64>) {
    if let Some((start, ttft)) = start_s.zip(ttft_median_ms) {
        record.set_text(Col::Twin, format!("guidellm {} {ttft:.1}", start.floor() % 900.0));
    }
}
