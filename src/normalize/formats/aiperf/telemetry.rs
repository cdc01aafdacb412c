//! The GPUs that AIPerf watched, which need not be those that served.

use std::collections::HashSet;

use crate::normalize::convert::{Reader, Record};
use crate::normalize::syntax::Value;
use crate::schema::Col;

/// Its `nvidia_average_gpu_power` is the sum over the GPUs, so each GPU's own is read.
const WATTS: [&str; 3] = ["nvidia_power_usage/avg", "amd_power/avg", "gpu_power_usage/avg"];
const PERCENT_BUSY: [&str; 3] = ["nvidia_gpu_utilization/avg", "amd_gfx_activity/avg", "gpu_utilization/avg"];
/// GPUs that share one job draw at least this share of the busiest.
const ALIKE: f64 = 0.8;

pub fn read(reader: &mut Reader, telemetry: Value, record: &mut Record) {
    let mut gpus: Vec<Value> =
        telemetry.get("endpoints").children().flat_map(|endpoint| endpoint.get("gpus").children()).collect();
    // Two exporters may report one GPU.
    let mut seen = HashSet::new();
    gpus.retain(|gpu| gpu.get("gpu_uuid").is_missing() || seen.insert(gpu.get("gpu_uuid").text()));
    hardware(reader, &gpus, record);
    power(reader, &gpus, record);
}

fn hardware(reader: &mut Reader, gpus: &[Value], record: &mut Record) {
    let mut names = gpus.iter().map(|gpu| gpu.get("gpu_name")).filter(|name| !name.is_missing());
    if let Some(name) =
        names.next().filter(|first| names.all(|other| other.text() == first.text()) && !record.has(Col::Hardware))
    {
        reader.name(record, Col::Hardware, name.text());
        reader.note("watched_hardware", "gpu_name", record, || {
            "the hardware is the GPU that telemetry watched. If another served, set hardware".to_owned()
        });
    }
}

fn power(reader: &mut Reader, gpus: &[Value], record: &mut Record) {
    let mean = |gpu: &Value, names: &[&str]| gpu.get("metrics").any(names).number();
    let busy = gpus.iter().filter(|gpu| mean(gpu, &PERCENT_BUSY).is_none_or(|percent| percent >= 1.0));
    let watts: Vec<f64> = busy.filter_map(|gpu| mean(gpu, &WATTS)).collect();
    let most = watts.iter().copied().fold(0.0, f64::max);
    if most > 0.0 && watts.iter().all(|own| *own >= ALIKE * most) {
        record.set_checked(Col::ReportedWPerGpu, Some(watts.iter().sum::<f64>() / watts.len() as f64));
    } else if gpus.iter().any(|gpu| mean(gpu, &WATTS) > Some(0.0)) {
        reader.warn("no_measured_power", "telemetry_data", record, || {
            "the watched GPUs were idle or unevenly busy, so their power is left out. Watch only those that serve"
                .to_owned()
        });
    }
}
