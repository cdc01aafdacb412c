//! The formats, each with how it is recognised, where its records are and where it departs from the vocabulary.

pub mod aiperf;
mod corrections;
mod evalscope;
mod evaluations;
mod genai_bench;
mod guidellm;
mod guidellm_console;
pub mod home_made;
mod inference_perf;
mod inferencex;
mod llama_bench;
mod llm_d;
mod llmperf;
mod mlperf;
mod paired_rounds;
mod per_gpu_rows;
pub mod power_log;
mod prediction_accuracy;
mod round_medians;
mod sglang;
mod sglang_offline;
pub mod side_files;
mod simulator_replay;
mod trtllm;
mod unlisted;
mod vllm;
mod vllm_offline;

use super::bind::Dialect;
use super::convert::{Reader, Record};
use super::syntax::{Place, Value};
use crate::text::split_path;

/// The first that recognises a value reads it.
static FORMATS: &[Format] = &[
    per_gpu_rows::FORMAT,
    sglang::FORMAT,
    vllm::FORMAT,
    vllm_offline::FORMAT,
    vllm_offline::OTHERS,
    sglang_offline::ONE_BATCH,
    sglang_offline::BATCH_TABLE,
    sglang_offline::THROUGHPUT,
    evaluations::INFERENCEX,
    evaluations::HARNESS,
    inferencex::FORMAT,
    paired_rounds::FORMAT,
    round_medians::FORMAT,
    simulator_replay::FORMAT,
    prediction_accuracy::FORMAT,
    side_files::AIPERF,
    side_files::INFERENCE_PERF,
    aiperf::FORMAT,
    aiperf::GENAI_PERF,
    aiperf::REQUESTS,
    guidellm::FORMAT,
    guidellm_console::FORMAT,
    inference_perf::FORMAT,
    inference_perf::REQUESTS,
    llm_d::FORMAT,
    trtllm::FORMAT,
    llmperf::FORMAT,
    llmperf::REQUESTS,
    evalscope::FORMAT,
    evalscope::DETAILS,
    genai_bench::FORMAT,
    llama_bench::FORMAT,
    mlperf::LOG,
    mlperf::TABLE,
    power_log::FORMAT,
];

pub struct Format {
    pub name: &'static str,
    /// Is asked about every object and array, at any depth, so it must be quick and must not fit another format.
    pub recognises: fn(Value) -> bool,
    /// Gets a record that holds the location, and what the objects around the value say.
    pub read: fn(&mut Reader, Value, Record),
    /// The paths of files that give context to the file at this path.
    pub beside: fn(&str) -> Vec<String>,
    /// Its dialect, if its rows can be read as [`Repeats`](super::convert::Repeats).
    pub repeats: Option<&'static Dialect>,
}

impl Format {
    const fn new(name: &'static str, recognises: fn(Value) -> bool, read: fn(&mut Reader, Value, Record)) -> Self {
        Self { name, recognises, read, beside: |_| Vec::new(), repeats: None }
    }
}

pub fn recognise(value: Value) -> Option<&'static Format> {
    FORMATS.iter().find(|format| value.is_container() && (format.recognises)(value))
}

/// The files that may give context to the one at `path`. A change in any of them reads it again.
pub fn beside(path: &str) -> Vec<String> {
    FORMATS.iter().flat_map(|format| (format.beside)(path)).collect()
}

/// The objects and lists in a list, each with a location that no other has, even if they share a line.
pub fn located(list: Value<'_>) -> impl Iterator<Item = (Place, Value<'_>)> {
    let mut previous = None;
    list.children().enumerate().filter(|(_, item)| item.is_container()).map(move |(index, item)| match item.place() {
        Some(place) if previous.replace(place) != Some(place) => (place, item),
        _ => (Place::Record(index as u32 + 1), item),
    })
}
