//! InferenceX's aggregated rows, in files, from its API and in its CSV export. Its raw files are vLLM's.

use super::Format;
use crate::normalize::bind::{Dialect, EXTRA, LABEL, Meaning, SKIP, Unknown, VOCABULARY};
use crate::normalize::convert::{Kind, Reader, Record};
use crate::normalize::path::Path;
use crate::normalize::syntax::Value;
use crate::schema::Col;

pub const FORMAT: Format = Format::new("inferencex", recognises, read);

const FIXED: Dialect =
    Dialect { name: "inferencex", rename: fixed_names, latency_scale: Some(1e3), unknown: Unknown::ByType };
const AGENTIC: Dialect = Dialect { name: "inferencex-agentic", rename: agentic_names, ..FIXED };
const EXPORT: Dialect = Dialect { name: "inferencex-export", rename: export_names, unknown: Unknown::Extra, ..FIXED };

const NEWEST_POWER_SCHEMA: &str = "2";

fn recognises(row: Value) -> bool {
    let is_scalar = |value: Value| !value.is_missing() && !value.is_container();
    let is_row = || {
        let has_figures =
            row.has("tput_per_gpu") || row.has("scenario_type") || row.get("metrics").has("total_token_throughput");
        is_scalar(row.any(&["hw", "conc"])) && has_figures && !row.has("model_display") && !row.has("serving_config")
    };
    is_row() || is_scalar(row.at("metrics/tput_per_gpu")) || row.has("hardware_key") && row.has("isl")
}

/// The names that rows share with the per-GPU rows derived from them.
pub(super) fn per_gpu_names(name: &str) -> Option<String> {
    let name = match name {
        "tput_per_gpu" => "total_tps_per_gpu",
        "tput_per_mw" => "total_tps_per_mw",
        "num_prefill_gpu" => "prefill_gpus",
        "num_decode_gpu" => "decode_gpus",
        "prefill_tp" | "prefill_ep" | "decode_tp" | "decode_ep" => LABEL,
        _ => return None,
    };
    Some(name.to_owned())
}

fn fixed_names(name: &str) -> Option<String> {
    let name = name.strip_prefix("metrics_").unwrap_or(name);
    let renamed = match name {
        "mtp" | "std_intvty" | "avg_power_w" => SKIP,
        // `gpu` describes the whole host, whichever of its GPUs served.
        "infmax_model_prefix" | "gpu" | "request_accounting" | "server_metrics" | "num_requests_total" | "workers" => {
            EXTRA
        }
        "total_prompt_tokens" | "total_generation_tokens" | "total_requests_completed" => EXTRA,
        "pcp_size" | "dcp_size" | "allocated_cpu_dram_gb" => LABEL,
        "dataset_hf_dataset_name" => "dataset",
        _ if name.starts_with("dataset_") || name.ends_with("_power_w") || name.starts_with("power_") => EXTRA,
        // The name of a role does not make an unknown number a setting.
        _ if let Some(rest) = name.strip_prefix("prefill_").or(name.strip_prefix("decode_"))
            && VOCABULARY.meaning(rest) == Meaning::Other =>
        {
            rest
        }
        _ => return per_gpu_names(name),
    };
    Some(renamed.to_owned())
}

fn agentic_names(name: &str) -> Option<String> {
    let inner = name.strip_prefix("request_metrics_").or(name.strip_prefix("metrics_")).unwrap_or(name);
    match inner {
        // These are percentiles of speed, the fast tail, so interactivity is derived from the latency.
        _ if inner.contains("intvty") || inner.starts_with("qps") => Some(EXTRA.to_owned()),
        // It is a mean for each request, which is TPOT. Where both are given they are equal.
        _ if inner.contains("itl") => Some(inner.replace("itl", "tpot")),
        "throughput_duration_seconds" => Some("duration_s".to_owned()),
        "throughput_per_gpu" | "tokens" | "throughput" | "latency" => None,
        _ if inner != name && !name.starts_with("metrics_") => Some(inner.to_owned()),
        _ => fixed_names(name),
    }
}

fn export_names(name: &str) -> Option<String> {
    let name = name.replace("chip", "gpu");
    // The columns hold seconds, also where the header says milliseconds.
    let latency = name.strip_suffix("_ms").map(|latency| format!("{latency}_s"));
    let renamed = match &*name {
        "hardware_key" => "hardware",
        // The second repeats the throughput for the axis of a chart.
        "hardware" | "token_throughput_per_gpu_tok_s_gpu" => EXTRA,
        "tp" => "num_gpus",
        _ if name.starts_with("throughput_gpu") => "total_tps_per_gpu",
        _ if name.contains("interactivity") => return Some(name.replace("_tok_s_user", "").replace("_tok_s", "")),
        _ => return latency,
    };
    Some(renamed.to_owned())
}

fn read(reader: &mut Reader, row: Value, mut record: Record) {
    let is_agentic = row.any(&["scenario_type", "benchmark_type"]).text().starts_with("agentic");
    let is_export = row.has("hardware_key");
    reader.absorb(
        &mut record,
        row,
        if is_export {
            &EXPORT
        } else if is_agentic {
            &AGENTIC
        } else {
            &FIXED
        },
    );
    // The API groups rows by model, which each row states anyway.
    record.group = None;

    if let Some(runner) = record.text(Col::Hardware).map(str::to_owned) {
        record.set_text(Col::Hardware, gpu_of(&runner));
    }
    hardware_of_roles(reader, row, &mut record);
    record.set_checked(Col::CacheHitPct, cache_hits(row).map(|share| 100.0 * share));
    if record.text(Col::Serving) == Some("agg") && has_two_pools(row, &record) {
        record.set_text(Col::Serving, "disagg");
        // An export's `TP` follows the flag.
        record.set(Col::NumGpus, record.number(Col::NumGpus).filter(|_| !is_export));
        reader.note("wrong_flag", "disagg", &record, || {
            "the row says that it is not disaggregated, but its figures are over prefill and decode GPUs; both are counted".to_owned()
        });
    }
    let power_schema = row.any(&["power_metric_schema_version", "metrics/power_metric_schema_version"]);
    reader.check_schema(&record, power_schema, NEWEST_POWER_SCHEMA);
    if let Some(is_on) = row.get("mtp").flag().filter(|_| !record.has(Col::SpecDecoding)) {
        record.set_text(Col::SpecDecoding, if is_on { "mtp" } else { "off" });
    }
    if !record.has(Col::Isl) && !is_agentic {
        let named = Path::new(row.get("source_file").text(), true, &mut Default::default()).hints;
        let lengths = named.iter().filter(|(_, col, _)| matches!(col, Col::Isl | Col::Osl));
        lengths.for_each(|(_, col, cell)| record.set_cell(*col, Some(cell)));
    }
    reader.take(&mut record, Col::Replicas, row.get("pcp_size"));
    reader.take(&mut record, Col::RequestsFailed, row.at("request_accounting/records_error_dropped"));
    if row.any(&["power_valid", "metrics/power_valid"]).flag() != Some(false) {
        reader.take(&mut record, Col::ReportedWPerGpu, row.any(&["avg_power_w", "metrics/avg_power_w"]));
    }
    // Without disaggregation the API puts TP × EP in both role counts.
    let repeats_count = record.number(Col::PrefillGpus) == record.number(Col::DecodeGpus);
    if repeats_count && row.has("metrics") && row.has("decode_tp") && record.text(Col::Serving) == Some("agg") {
        record.clear(&[Col::PrefillGpus, Col::DecodeGpus]);
        reader.take_all(&mut record, row, &[(Col::Tp, "decode_tp"), (Col::Ep, "decode_ep")]);
        reader.take(&mut record, Col::Pp, row.any(&["decode_pp", "metrics/decode_pp"]));
    }
    if is_export && record.text(Col::Serving) == Some("agg") {
        record.clear(&[Col::PrefillGpus, Col::DecodeGpus]);
    }
    if (is_agentic || is_export && !record.has(Col::Isl)) && !record.has(Col::Scenario) {
        record.set_text(Col::Scenario, "agentic");
    }
    if is_agentic && !record.has(Col::ReportedTotalTpsPerGpu) && !record.has(Col::TotalTps) {
        record.set_flag(Col::Valid, false);
    }
    reader.emit_run(published(record));
}

/// The share of the input that came from a cache. The server's hits in host memory come on top of those on the GPU.
fn cache_hits(row: Value) -> Option<f64> {
    let places = [row, row.get("metrics"), row.at("server_metrics/cache"), row.at("request_metrics/cache")];
    let rate = |kinds: &[&str]| {
        kinds
            .iter()
            .find_map(|kind| places.iter().find_map(|place| place.get(&format!("{kind}_cache_hit_rate")).number()))
    };
    let offloaded = rate(&["server_cpu", "cpu", "server_external", "external"]).unwrap_or(0.0);
    let summed = rate(&["server_gpu", "gpu"]).map(|on_gpu| (on_gpu + offloaded).min(1.0));
    rate(&["overall"]).or(summed).or(rate(&["theoretical", "theoretical_infinite"]))
}

/// The runner's label names one part, though each role may have its own.
fn hardware_of_roles(reader: &mut Reader, row: Value, record: &mut Record) {
    let [prefill, decode] = ["prefill_hw", "decode_hw"].map(|role| row.get(role));
    if prefill.is_missing() || decode.is_missing() {
        return;
    }
    let [prefill, decode] = [prefill, decode].map(|runner| gpu_of(runner.text()));
    if prefill.eq_ignore_ascii_case(decode) || row.get("num_decode_gpu").number() == Some(0.0) {
        return reader.name(record, Col::Hardware, prefill);
    }
    // Left empty, it would be filled from the file's name, and priced as that part.
    reader.name(record, Col::Hardware, &format!("{prefill}+{decode}"));
    reader.warn("mixed_hardware", "hw", record, || {
        "prefill and decode ran on different accelerators, so the hardware is named after both and has no price or power of its own".to_owned()
    });
}

/// Whether prefill and decode had GPUs of their own, whatever the flag says.
fn has_two_pools(row: Value, record: &Record) -> bool {
    let (Some(prefill), Some(decode)) = (record.number(Col::PrefillGpus), record.number(Col::DecodeGpus)) else {
        return false;
    };
    let is_multinode = row.get("is_multinode").flag();
    let rates = [Col::ReportedInputTpsPerGpu, Col::ReportedOutputTpsPerGpu, Col::ReportedTotalTpsPerGpu];
    // A runner's agentic row divides each rate by both counts. Only the API repeats one pool's count in both.
    let is_runners = row.has("hw") && is_multinode == Some(true);
    match rates.map(|col| record.number(col)) {
        _ if is_multinode == Some(false) => false,
        _ if is_runners && row.has("scenario_type") => true,
        [Some(input), Some(output), Some(total)] => {
            ((input * prefill + output * decode) / (prefill + decode) - total).abs() < 0.001 * total
        }
        _ => is_runners,
    }
}

/// A published row is one run, whose publisher has already judged its failures.
pub(super) fn published(mut record: Record) -> Record {
    record.kind = Kind::Summary;
    record.set(Col::Rounds, record.number(Col::Rounds).unwrap_or(1.0));
    record
}

/// `cluster:mi355x-amds` and `b200-trt` are runners with an `mi355x` and a `b200`.
pub(super) fn gpu_of(runner: &str) -> &str {
    let runner = runner.rsplit(':').next().unwrap_or(runner);
    match runner.split_once(['-', '_']) {
        Some((gpu, suffix))
            if gpu.contains(|c: char| c.is_ascii_digit())
                && !["pcie", "nvl", "3e"].contains(&&*suffix.to_lowercase()) =>
        {
            gpu
        }
        _ => runner,
    }
}
