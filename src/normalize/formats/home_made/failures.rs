//! The ways in which a home-made record says that its run, or some of its requests, failed.

use super::own_fields;
use crate::normalize::bind::{HOME_MADE, Meaning, VOCABULARY};
use crate::normalize::convert::{Reader, Record};
use crate::normalize::syntax::Value;
use crate::normalize::values::with_unit;
use crate::schema::Col;

/// Whether the value shows that its name does not mean the usual column: `success: true`, `runtime: 12.5`.
pub fn is_misnamed(field: Value) -> bool {
    match field.folded_key() {
        "runtime" => field.number().is_some(),
        key => (key == "failed" || VOCABULARY.signals().verdicts.contains(key)) && verdict(field).is_some(),
    }
}

/// Marks a run that says it failed, and warns of failed requests that cannot be held against `max_failed_pct`.
pub fn judge(reader: &mut Reader, record: &mut Record, object: Value) {
    let scope = reader.scope(&HOME_MADE);
    let is_heeded = |field: &Value| scope.field(*field).meaning != Meaning::Private;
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
    let signals = VOCABULARY.signals();
    match field.folded_key() {
        _ if field.is_number() || field.text().starts_with(|c: char| c.is_ascii_digit()) => false,
        key if signals.statuses.contains(key) => {
            let status = field.text().to_lowercase();
            signals.failures.contains(&status) || signals.unfinished.contains(&status)
        }
        "failed" => verdict(field) == Some(true),
        key => signals.verdicts.contains(key) && verdict(field) == Some(false),
    }
}

/// A flag that is not a count of 0 or 1.
fn verdict(field: Value) -> Option<bool> {
    if field.is_number() || field.text().starts_with(|c: char| c.is_ascii_digit()) { None } else { field.flag() }
}

/// A rate of errors above 0, a rate of successes below the whole, or timeouts.
fn hints_at_failures(field: Value) -> bool {
    // Not `values::number`, to which `99,999%` is ambiguous: a percentage has no thousands.
    let amount = || field.number().or_else(|| with_unit(field.text())?.0.trim().replace(',', ".").parse().ok());
    let key = field.folded_key();
    let key = key.strip_suffix("_pct").or(key.strip_suffix("_percent")).unwrap_or(key);
    let is_rate = key.len() < field.folded_key().len() || key.ends_with("_rate") || field.key().contains('%');
    match key.strip_suffix("_rate").unwrap_or(key) {
        "error" | "errors" | "failure" | "fail" | "failed" | "timeout" if is_rate => amount() > Some(0.0),
        "success" if is_rate => amount().is_some_and(|share| share != 1.0 && share != 100.0),
        "timeouts" | "num_timeouts" | "timeout_count" | "timed_out" => amount() > Some(0.0),
        _ => false,
    }
}
