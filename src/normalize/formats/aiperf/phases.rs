//! A run with several phases has a whole export of each under `phases/<name>/`. Its own export pools the measured ones.

use super::split_path;
use crate::normalize::convert::{Reader, Record};
use crate::normalize::syntax::Value;
use crate::schema::{Col, manifest};

/// Lists the phases, which the CSV and the console's tables do not.
pub const MANIFEST: &str = "phase_manifest.json";
pub const TELEMETRY: &str = "gpu_telemetry.json";
const FOLDER: &str = "phases";
const WARMUP: &str = "a warm-up is not a measurement";

pub fn beside(path: &str) -> Vec<String> {
    let (folder, name) = split_path(path);
    let run = run_and_phase(path).map(|(run, _)| run);
    if name.ends_with(".csv") || name.ends_with(".txt") {
        vec![format!("{}{MANIFEST}", run.unwrap_or(folder))]
    } else if run.is_some() && name.ends_with(".json") && name != TELEMETRY {
        vec![format!("{folder}{TELEMETRY}")]
    } else {
        Vec::new()
    }
}

/// The run's folder and the phase's name, for a file of one phase.
fn run_and_phase(path: &str) -> Option<(&str, &str)> {
    let (above, phase) = split_path(split_path(path).0.strip_suffix('/')?);
    let (run, folder) = split_path(above.strip_suffix('/')?);
    (folder == FOLDER).then_some((run, phase))
}

fn name(phase: Value<'_>) -> &str {
    phase.any(&["name", "phase_name"]).text()
}

fn is_warmup(phase: Value) -> bool {
    let kind = phase.any(&["kind", "phase_kind", "name"]).text();
    kind == "warmup" || phase.get("exclude_from_results").flag() == Some(true)
}

/// The one of `phases` that the summary at `path` measures, or why it is no result.
pub fn own<'a>(path: &str, phases: Value<'a>) -> Result<Value<'a>, &'static str> {
    let mut measured = phases.children().filter(|phase| !is_warmup(*phase));
    let (first, has_several) = (measured.next(), measured.next().is_some());
    let folder = run_and_phase(path).map(|(_, phase)| phase);
    match phases.children().find(|phase| Some(name(*phase)) == folder) {
        Some(phase) if is_warmup(phase) => Err(WARMUP),
        Some(phase) if has_several => Ok(phase),
        Some(_) => Err("this is the only measured phase, so the summary two folders up says the same"),
        None if has_several => Err("this summary pools several phases, which are read from their exports in phases/"),
        None if folder == Some("warmup") => Err(WARMUP),
        None => Ok(first.unwrap_or(phases.absent())),
    }
}

/// Puts the phases of one run on one curve, and beside its power logs. Those with the same load stay apart.
pub fn join_run(reader: &mut Reader, phase: Value, phases: Value, record: &mut Record) {
    let Some((run, _)) = run_and_phase(reader.artifact).filter(|_| phase.is_object()) else { return };
    record.set_text(Col::Folder, manifest::folder(&format!("{run}{MANIFEST}")));
    reader.outside.path.drop_subfolder(FOLDER);
    let load = |phase: Value| ["concurrency", "rate"].map(|name| phase.get(name).number());
    if phases.children().filter(|other| !is_warmup(*other) && load(*other) == load(phase)).count() > 1 {
        reader.take_label(record, "phase", phase.get("name"));
    }
}
