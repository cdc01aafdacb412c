//! Flat summary rows with throughput per GPU and latencies in seconds.

use super::{Format, inferencex};
use crate::normalize::bind::{Dialect, Unknown};
use crate::normalize::convert::{Reader, Record};
use crate::normalize::syntax::Value;

pub const FORMAT: Format = Format { repeats: Some(&DIALECT), ..Format::new(DIALECT.name, recognises, read) };

const DIALECT: Dialect =
    Dialect { name: "per-gpu-rows", rename: names, latency_scale: Some(1e3), unknown: Unknown::ByType };

fn names(name: &str) -> Option<String> {
    (name == "theoretical_cache_hit_rate")
        .then(|| "cache_hit_share".to_owned())
        .or_else(|| inferencex::per_gpu_names(name))
}

fn recognises(row: Value) -> bool {
    let is_per_gpu = || row.has("tput_per_gpu") || row.has("tput_per_mw") || row.has("hw") && row.has("conc");
    (row.has("model_display") || row.has("serving_config")) && is_per_gpu() && !row.get("tput_per_gpu").is_object()
}

fn read(reader: &mut Reader, row: Value, mut record: Record) {
    reader.absorb(&mut record, row, &DIALECT);
    reader.emit_run(inferencex::published(record));
}
