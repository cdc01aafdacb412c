//! Home-made lists with one row for each request. Rows with the same dimensions make one run.

use crate::normalize::document::Value;
use crate::normalize::reader::{HOME_MADE, Reader, Request, Run};
use crate::normalize::record::Record;
use crate::normalize::vocabulary::Meaning;
use crate::schema::Type;
use crate::schema::base::Col;

pub const NAME: &str = "request-log";

const IDS: [&str; 7] = ["request_id", "req_id", "request", "request_index", "request_idx", "requestid", "prompt_id"];
/// Labels that tell runs apart. Others, such as a finish reason, may differ from one request to the next.
const SETTINGS: [&str; 10] =
    ["backend", "config", "mode", "label", "tag", "provider", "policy", "strategy", "experiment", "batch_size"];

/// A summary has bare latencies too, so it takes a request id, or token counts and no load.
pub fn recognises(reader: &mut Reader, list: Value) -> bool {
    let row = list.first();
    let scope = reader.scope(&HOME_MADE);
    let has = |wanted: fn(Meaning) -> bool| {
        row.is_object() && row.children().any(|field| wanted(reader.field(&scope, field).meaning))
    };
    let has_tokens = has(|meaning| meaning == Meaning::BareTokens(Col::OutputTokens));
    let is_timed = has(|meaning| matches!(meaning, Meaning::BareLatency { first: Col::TtftMean, .. }))
        || has_tokens && has(|meaning| matches!(meaning, Meaning::BareLatency { first: Col::E2eMean, .. }));
    if !is_timed || has(|meaning| matches!(meaning, Meaning::Column(target) if target.col.is_latency())) {
        return false;
    }
    let has_summary = has(
        |meaning| matches!(meaning, Meaning::Column(target) if matches!(target.col, Col::Concurrency | Col::RequestRate) || target.col >= Col::RequestRps),
    );
    list.folded_key().contains("request") || IDS.iter().any(|name| row.has(name)) || has_tokens && !has_summary
}

pub fn read(reader: &mut Reader, list: Value, mut top: Record) {
    top.set_text(Col::Format, NAME);
    let scope = reader.scope(&HOME_MADE);
    let mut runs: foldhash::HashMap<String, Run> = Default::default();
    for (location, row) in super::located(list).filter(|(_, row)| row.is_object()) {
        let (mut key, mut dimensions) = (String::new(), top.clone());
        for field in row.children() {
            if SETTINGS.contains(&field.folded_key()) {
                reader.take_label(&mut dimensions, field.folded_key(), field);
                key.push_str(&part(field.folded_key(), field.content()));
            }
            // Lengths differ from one request to the next.
            if let Meaning::Column(target) = reader.field(&scope, field).meaning
                && target.col.is_dimension()
                && !matches!(target.col, Col::Isl | Col::Osl)
            {
                dimensions.clear(&[target.col]);
                if target.col != Col::Date || runs.is_empty() || field.folded_key() == "date" {
                    reader.take(&mut dimensions, target.col, field);
                    match dimensions.cell(target.col) {
                        // A name may come to other columns than its own: `8k1k`, `4 x H100`.
                        _ if target.col.kind() == Type::Text && !field.is_missing() => {
                            key.push_str(&part(target.col.name(), field.content()))
                        }
                        Some(cell) if target.col != Col::Date || field.folded_key() == "date" => {
                            key.push_str(&part(target.col.name(), cell))
                        }
                        _ => {}
                    }
                }
            }
        }
        top.set(Col::Date, dimensions.number(Col::Date).or(top.number(Col::Date)));
        let run = runs.entry(key).or_insert_with(|| {
            let mut record = dimensions.inside(location);
            record.set(Col::Date, top.number(Col::Date));
            reader.start_run(record)
        });
        emit(reader, run, row);
    }
}

fn part(name: &str, value: impl std::fmt::Debug) -> String {
    format!("{name}={value:?};")
}

/// Reads the list as the requests of the record that holds it.
pub fn read_into(reader: &mut Reader, list: Value, record: Record) {
    let mut run = reader.start_run(record);
    list.children().filter(|row| row.is_object()).for_each(|row| emit(reader, &mut run, row));
}

fn emit(reader: &mut Reader, run: &mut Run, row: Value) {
    let scope = reader.scope(&HOME_MADE);
    let mut request = Request { succeeded: Some(true), ..Request::default() };
    for field in row.children() {
        let (slot, col, scale) = match reader.field(&scope, field).meaning {
            Meaning::BareLatency { first: Col::TtftMean, scale } => (&mut request.ttft_ms, Col::TtftMs, scale),
            Meaning::BareLatency { first: Col::E2eMean, scale } => (&mut request.e2e_ms, Col::E2eMs, scale),
            Meaning::BareTokens(Col::InputTokens) => (&mut request.input_tokens, Col::InputTokens, Some(1.0)),
            Meaning::BareTokens(_) => (&mut request.output_tokens, Col::OutputTokens, Some(1.0)),
            // A count of tokens wins over the length that was asked for.
            Meaning::Column(target) if target.col == Col::Isl && request.input_tokens.is_none() => {
                (&mut request.input_tokens, Col::InputTokens, Some(1.0))
            }
            Meaning::Column(target) if target.col == Col::Osl && request.output_tokens.is_none() => {
                (&mut request.output_tokens, Col::OutputTokens, Some(1.0))
            }
            _ => {
                if has_failed(field) {
                    request.succeeded = Some(false);
                }
                continue;
            }
        };
        *slot = reader.request_value(run, col, field, scale).or(*slot);
    }
    reader.emit_request(run, request);
}

fn has_failed(field: Value) -> bool {
    match field.folded_key() {
        "error" | "error_code" | "error_msg" | "error_message" | "failed" => {
            !field.is_missing() && field.flag() != Some(false) && !field.text().eq_ignore_ascii_case("none")
                || field.text().eq_ignore_ascii_case("error")
        }
        "success" | "succeeded" | "ok" | "status" | "status_code" | "http_status" => {
            field.flag() == Some(false)
                || field.number().is_some_and(|code| code >= 400.0)
                || field.text().eq_ignore_ascii_case("timeout")
        }
        _ => false,
    }
}
