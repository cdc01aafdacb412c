//! SGLang's tests that hand over all their requests at once: one batch, and the offline throughput test of 0.x.

use super::{Format, vllm};
use crate::normalize::bind::{Dialect, EXTRA, SKIP, Unknown};
use crate::normalize::convert::{Kind, Reader, Record};
use crate::normalize::syntax::{Value, console};
use crate::schema::Col;

pub const ONE_BATCH: Format = Format::new("sglang-one-batch", is_one_batch, read_one_batch);
pub const BATCH_TABLE: Format = Format::new(ONE_BATCH.name, is_batch_table, |reader, _, record| {
    let why = "the printed table has no output length, and its rates are each of one phase. Upload the result file";
    reader.not_a_result(&record, why);
});
pub const THROUGHPUT: Format = Format::new("sglang-offline", is_throughput, read_throughput);

const BATCH: Dialect =
    Dialect { name: ONE_BATCH.name, rename: batch_names, latency_scale: None, unknown: Unknown::ByType };
const WHOLE: Dialect = Dialect { name: THROUGHPUT.name, rename: throughput_names, ..BATCH };

fn is_one_batch(result: Value) -> bool {
    result.has_all(&["overall_throughput", "batch_size", "input_len", "output_len"])
        && result.has_any(&["run_name", "last_ttft", "prefill_latency"])
}

fn is_batch_table(row: Value) -> bool {
    row.has_all(&["acc_length", "batch_size", "input_throughput_tok_s"])
}

fn is_throughput(result: Value) -> bool {
    result.has("total_input_tokens")
        && (result.has_all(&["total_latency", "successful_requests", "backend"])
            || result.get(console::TITLE).text() == console::SGLANG_OFFLINE)
}

fn batch_names(name: &str) -> Option<String> {
    let renamed = match name {
        "batch_size" => "concurrency",
        "latency" | "total_latency" => "duration_s",
        "overall_throughput" => "total_tps",
        "prefill_latency" => "ttft_p50_s",
        "median_decode_latency" => "tpot_p50_s",
        // Each is over its own phase, so they do not add up to the total.
        "input_throughput" | "output_throughput" | "prefill_throughput" | "median_decode_throughput" => EXTRA,
        "last_ttft" | "acc_length" => EXTRA,
        "cache_hit_rate" => "cache_hit_share",
        "run_name" | "profile_link" => SKIP,
        _ => return None,
    };
    Some(renamed.to_owned())
}

fn throughput_names(name: &str) -> Option<String> {
    match name {
        "total_latency" => Some("duration_s".to_owned()),
        console::TITLE => Some(SKIP.to_owned()),
        _ => None,
    }
}

/// One variant sends its batch to a server, but a burst that starts and ends together is no steady load either.
fn read_one_batch(reader: &mut Reader, result: Value, mut record: Record) {
    if result.has("prefill_latency") || result.get("last_gen_throughput").number() > Some(0.0) {
        record.set_text(Col::Framework, "sglang");
    }
    reader.absorb(&mut record, result, &BATCH);
    if result.get("run_name").text() != "default" {
        reader.take_label(&mut record, "run_name", result.get("run_name"));
    }
    vllm::note_speculation(&mut record, result.get("acc_length"));
    record.set(Col::RequestsCompleted, record.number(Col::Concurrency));
    count_tokens(&mut record);
    emit(reader, record);
}

fn count_tokens(record: &mut Record) {
    let product = |a: Col, b: Col| Some(record.number(a)? * record.number(b)?);
    let input = product(Col::Concurrency, Col::Isl);
    let output = record.number(Col::OutputTokens).or(product(Col::Concurrency, Col::Osl));
    // Replayed prompts keep their own lengths, whatever `input_len` says.
    let stated = input.zip(output).map(|(input, output)| input + output);
    let sums = stated.zip(product(Col::TotalTps, Col::DurationS));
    record.set_checked(Col::OutputTokens, output);
    match sums.is_some_and(|(stated, total)| (stated - total).abs() > 0.01 * total) {
        true => record.clear(&[Col::Isl]),
        false => record.set_checked(Col::InputTokens, input),
    }
}

fn read_throughput(reader: &mut Reader, result: Value, mut record: Record) {
    record.set_text(Col::Framework, "sglang");
    reader.absorb(&mut record, result, &WHOLE);
    emit(reader, record);
}

fn emit(reader: &mut Reader, mut record: Record) {
    record.set_flag(Col::Offline, true);
    record.set(Col::RequestsTotal, record.number(Col::RequestsCompleted));
    // Every run is appended to one file, with nothing about its model or its engine.
    record.kind = Kind::Single;
    reader.emit_run(record);
}
