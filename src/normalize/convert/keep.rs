//! Fields without a column, as they are kept in `labels` or `extra`.

use super::{Json, NOT_STORED, Reader, Record};
use crate::normalize::bind::{Field, HOME_MADE, Meaning};
use crate::normalize::syntax::{Content, Value};
use crate::normalize::{describe, values};
use crate::schema::Type;
use crate::schema::account::Statement;

/// Longer text is prose or a blob, and longer lists are per-request data: neither belongs in a run's row.
const LONGEST_TEXT: usize = 200;
const MOST_WORDS: usize = 8;
const LONGEST_LIST: usize = 16;

impl Reader<'_> {
    /// Keeps a value as a label under `name`.
    pub fn take_label(&mut self, record: &mut Record, name: &str, value: Value) {
        record.labels.extend(self.json(value, false).map(|json| (name.into(), json)));
        self.fate(value, || "labels".to_owned());
    }

    /// Keeps a value in `extra` under its own key.
    pub fn take_extra(&mut self, record: &mut Record, value: Value) {
        let field = self.scope(&HOME_MADE).field(value);
        if field.meaning != Meaning::Private {
            self.keep(record, &field, value, Meaning::Extra);
        }
    }

    pub(super) fn keep(&mut self, record: &mut Record, field: &Field, value: Value, meaning: Meaning) {
        if let Some(account) = field.is_command.then(|| describe::command_field(&field.name, value)).flatten() {
            let missing: Vec<_> = account.statements.iter().filter(|said| !record.has(said.dimension)).collect();
            for Statement { dimension, value, .. } in missing {
                match dimension.kind() {
                    Type::Text => record.set_text(*dimension, value.as_str()),
                    _ => record.set(*dimension, value.parse::<f64>().ok()),
                }
            }
        }
        self.keep_as(record, field, value, meaning);
    }

    pub(super) fn keep_as(&mut self, record: &mut Record, field: &Field, value: Value, meaning: Meaning) {
        let Some(json) = self.json(value, field.is_prose).filter(|_| !field.name.is_empty()) else {
            return self.fate(value, || format!("{NOT_STORED}: prose, or a long list"));
        };
        let is_label =
            meaning == Meaning::Label || meaning == Meaning::Other && matches!(json, Json::Text(_) | Json::Flag(_));
        self.fate(value, || if is_label { "labels" } else { "extra" }.to_owned());
        if is_label { &mut record.labels } else { &mut record.extra }.push((field.name.clone(), json));
    }

    /// The value as it is stored, the same whether it was written as text or not. `None` if it is not stored.
    pub(super) fn json(&mut self, value: Value, is_prose: bool) -> Option<Json> {
        match value.content() {
            _ if let Some(number) = self.json_number(value) => Some(Json::number(number)),
            _ if value.is_missing() => None,
            Content::Bool(flag) => Some(Json::Flag(flag)),
            Content::Text(text) => self.text(text).filter(|json| !(is_prose && matches!(json, Json::Text(_)))),
            // Lists of numbers under a prose word are token ids.
            Content::Array if !is_prose && value.children().nth(LONGEST_LIST).is_none() => {
                let items = value.children().map(|item| self.json(item, false)).collect::<Option<Vec<_>>>()?;
                // In `["--api-key", "…"]` neither item is a credential by itself.
                let has_option = items.iter().any(|item| matches!(item, Json::Text(text) if text.starts_with("--")));
                let hides_secret = has_option && {
                    let line = value.children().map(|item| item.text()).collect::<Vec<_>>().join(" ");
                    crate::secrets::scrub(&line) != line
                };
                (!hides_secret).then_some(Json::List(items))
            }
            _ => None,
        }
    }

    #[inline(always)]
    pub(super) fn json_number(&self, value: Value) -> Option<f64> {
        let is_numeric = |text: &str| {
            text.trim_start().starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c))
                && !is_code(text, value.folded_key())
        };
        match value.content() {
            Content::Number(number) => Some(number),
            Content::Text(text) if is_numeric(text) => {
                values::number(text, self.rules.style(value.style()), false).ok()
            }
            _ => None,
        }
        .filter(|number| number.is_finite())
    }

    fn text(&mut self, text: &str) -> Option<Json> {
        if text.len() > LONGEST_TEXT {
            return None;
        }
        if let Some(known) = self.memo.texts.get(text) {
            return known.clone();
        }
        let json = match &*text.trim().to_lowercase() {
            "true" => Some(Json::Flag(true)),
            "false" => Some(Json::Flag(false)),
            lower if lower.split_whitespace().count() > MOST_WORDS => None,
            _ => Some(Json::Text(crate::secrets::scrub(&crate::text::plain(text)).into())),
        };
        self.memo.texts.insert(text.into(), json.clone());
        json
    }
}

/// Whether text that reads as a number would lose its meaning as one: `007`, a long id, commit `1234e56`, version `2.10`.
fn is_code(text: &str, key: &str) -> bool {
    let is_hex = || text.bytes().all(|byte| byte.is_ascii_hexdigit());
    matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..])
        || (text.len() > 15 || text.len() > 6 && text.contains('e')) && is_hex()
        || text.ends_with('0') && !text.ends_with(".0") && text.contains('.') && key.contains("version")
}
