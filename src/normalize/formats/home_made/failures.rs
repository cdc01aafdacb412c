//! The ways in which a home-made record says that its run, or some of its requests, failed.

use super::own_fields;
use crate::normalize::document::Value;
use crate::normalize::reader::{HOME_MADE, Reader};
use crate::normalize::record::Record;
use crate::normalize::values::with_unit;
use crate::normalize::vocabulary::Meaning;
use crate::schema::base::Col;

const STATUSES: [&str; 5] = ["status", "run_status", "result", "outcome", "state"];
const FAILURES: [&str; 12] = [
    "fail",
    "failed",
    "failure",
    "error",
    "invalid",
    "timeout",
    "timed out",
    "oom",
    "crashed",
    "killed",
    "aborted",
    "cancelled",
];
const VERDICTS: [&str; 5] = ["success", "succeeded", "ok", "completed", "valid"];

/// Whether the value shows that its name does not mean the usual column: `success: true`, `runtime: 12.5`.
pub fn is_misnamed(field: Value) -> bool {
    match field.folded_key() {
        "runtime" => field.number().is_some(),
        key if key == "failed" || VERDICTS.contains(&key) => verdict(field).is_some(),
        _ => false,
    }
}

/// Marks a run that says it failed, and warns of failed requests that cannot be held against `max_failed_pct`.
pub fn judge(reader: &mut Reader, record: &mut Record, object: Value) {
    let scope = reader.scope(&HOME_MADE);
    let is_heeded = |field: &Value| reader.field(&scope, *field).meaning != Meaning::Private;
    let failed = record.number(Col::RequestsFailed);
    // Failed requests are for `max_failed_pct` to judge.
    if failed.is_none_or(|failed| failed == 0.0)
        && object.children().any(|field| says_failed(field) && is_heeded(&field))
    {
        record.set_flag(Col::Valid, false);
    }
    let is_counted = failed > Some(0.0) || record.has(Col::RequestsCompleted) && record.has(Col::RequestsTotal);
    if !is_counted && let Some(sign) = own_fields(object).find(|field| hints_at_failures(*field)) {
        reader.warn("uncounted_failures", sign.key(), record, || {
            format!("{} says that requests failed, but no count of failed requests does, so the run counts as sound. Add requests_failed", sign.key())
        });
    }
}

fn says_failed(field: Value) -> bool {
    match field.folded_key() {
        key if STATUSES.contains(&key) => FAILURES.iter().any(|word| field.text().trim().eq_ignore_ascii_case(word)),
        "failed" => verdict(field) == Some(true),
        key => VERDICTS.contains(&key) && verdict(field) == Some(false),
    }
}

/// A flag that is not a count of 0 or 1.
fn verdict(field: Value) -> Option<bool> {
    field.flag().filter(|_| field.number().is_none())
}

/// A rate of errors above 0, a rate of successes below the whole, or timeouts.
fn hints_at_failures(field: Value) -> bool {
    // Not `values::number`, to which `99,999%` is ambiguous: a percentage has no thousands.
    let amount = || field.number().or_else(|| with_unit(field.text())?.0.trim().replace(',', ".").parse().ok());
    let key = field.folded_key().trim_end_matches("_pct").trim_end_matches("_percent");
    let is_rate = key.len() < field.folded_key().len() || key.ends_with("_rate") || field.key().contains('%');
    match key.trim_end_matches("_rate") {
        "error" | "errors" | "failure" | "fail" | "failed" | "timeout" if is_rate => amount() > Some(0.0),
        "success" if is_rate => amount().is_some_and(|share| share != 1.0 && share != 100.0),
        "timeouts" | "num_timeouts" | "timeout_count" | "timed_out" => amount() > Some(0.0),
        _ => false,
    }
}
