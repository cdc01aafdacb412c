//! SGLang's `bench_serving`: result lines, spreadsheets of them and the console block.

use super::{Format, unlisted, vllm};
use crate::normalize::bind::{Dialect, EXTRA, LABEL, SKIP, Unknown};
use crate::normalize::convert::{Reader, Record};
use crate::normalize::describe;
use crate::normalize::syntax::Value;
use crate::schema::Col;

pub const FORMAT: Format = Format::new("sglang", recognises, read);

const FILE: Dialect = Dialect { name: "sglang", rename: names, latency_scale: None, unknown: Unknown::Label };
const CONSOLE: Dialect = Dialect { name: "sglang-console", rename: console_names, unknown: Unknown::Extra, ..FILE };

pub(super) fn recognises(result: Value) -> bool {
    // vLLM's block gets a lower-case `backend` from the arguments above it.
    let is_own_block = || result.has("total_generated_tokens_retokenized") || result.get("backend").key() == "Backend";
    result.has("total_output_tokens_retokenized") || vllm::is_console(result) && is_own_block()
}

fn names(name: &str) -> Option<String> {
    match name {
        // Holds the server's keys, so only the fields that `server` names are read.
        "server_info" | "request_rate" | "traffic_request_rate" => Some(SKIP.to_owned()),
        // The measured mean of open requests, not the setting.
        "concurrency" | "steady_state" | "cache_report" => Some(EXTRA.to_owned()),
        // The cache report's own count, which has the chat template too.
        "total_prompt_tokens" => Some(EXTRA.to_owned()),
        _ if name.starts_with("slo_attainment") || name.starts_with("goodput_") => Some(EXTRA.to_owned()),
        _ if name.starts_with("gsp_") => Some(LABEL.to_owned()),
        _ => vllm::names(name),
    }
}

fn console_names(name: &str) -> Option<String> {
    vllm::console_names(name).or_else(|| names(name))
}

fn read(reader: &mut Reader, result: Value, mut record: Record) {
    server(reader, result.get("server_info"), &mut record);
    unlisted::absorb(reader, &mut record, result, if vllm::is_console(result) { &CONSOLE } else { &FILE });
    match result.any(&["request_rate", "traffic_request_rate"]) {
        rate if rate.text() == "trace" => reader.take_label(&mut record, "request_rate", rate),
        rate => reader.take(&mut record, Col::RequestRate, rate),
    }
    record.set_checked(
        Col::CacheHitPct,
        result.at("cache_report/cache_hit_rate_pct").number().or(record.number(Col::CacheHitPct)),
    );
    if vllm::is_random(&record) {
        lengths(reader, result, &mut record);
    } else if vllm::is_console(result) && !matches!(record.text(Col::Dataset), Some("sharegpt" | "image")) {
        // Other data sets have a size of their own, or several requests for each prompt.
        record.clear(&[Col::RequestsTotal]);
    }
    vllm::finish(reader, result, record);
}

/// The stated lengths are upper bounds, and by default twice the mean.
fn lengths(reader: &mut Reader, result: Value, record: &mut Record) {
    let ratio = result.get("random_range_ratio").number().unwrap_or(1.0);
    for (col, most) in [(Col::Isl, result.get("random_input_len")), (Col::Osl, result.get("random_output_len"))] {
        reader.take(record, col, most);
        if !most.is_missing() {
            record.set_checked(col, record.number(col).map(|most| describe::drawn_length(most, ratio)));
        }
    }
}

fn server(reader: &mut Reader, info: Value, record: &mut Record) {
    if !info.is_object() {
        return;
    }
    record.set_text(Col::Framework, "sglang");
    // Behind a router the lists may name fewer workers than took part, so they prove no GPU count.
    let worker = [info.at("decode/0"), info.at("prefill/0")].into_iter().find(|worker| worker.is_object());
    let settings = worker.unwrap_or(info);
    let is_disaggregated = worker.is_some() || !settings.get("disaggregation_mode").is_missing();
    record.set_text(Col::Serving, if is_disaggregated { "disagg" } else { "agg" });
    reader.take(record, Col::Model, settings.any(&["model_path", "served_model_name"]));
    reader.take(record, Col::FrameworkVersion, settings.get("version"));
    // `dtype` is what the engine computes in, and says nothing about the weights.
    reader.take(record, Col::Precision, settings.get("quantization"));
    let is_incidental = |key: &str| {
        ["max_total_num_tokens", "max_req_input_len", "launch_command"].contains(&key)
            || key.starts_with("last_")
            || key.starts_with("avg_")
    };
    record.set_text(
        Col::Command,
        describe::fingerprint(settings.fields().filter(|field| !is_incidental(field.folded_key()))),
    );
    if settings.has("speculative_algorithm") {
        record.set_text(Col::SpecDecoding, "off");
        reader.take(record, Col::SpecDecoding, settings.get("speculative_algorithm"));
    }
    let parallelism = [
        (Col::Tp, "tp_size"),
        (Col::Pp, "pp_size"),
        (Col::Dp, "dp_size"),
        (Col::Ep, "ep_size"),
        (Col::AttentionDp, "enable_dp_attention"),
    ];
    reader.take_all(record, settings, &parallelism);
    // Since attention has a size of its own, `dp_size` counts whole replicas.
    if settings.get("attn_dp_size").number() > Some(1.0) {
        record.set(Col::Replicas, record.number(Col::Dp).filter(|replicas| *replicas > 1.0));
        record.set_flag(Col::AttentionDp, true);
        reader.take(record, Col::Dp, settings.get("attn_dp_size"));
    }
}
