//! Reads the TOML files that people write: with `${VAR}` filled in, and errors that point at the line.

use std::path::Path;

use anyhow::Result;
use chrono::NaiveDate;
use globset::{GlobBuilder, GlobSet};
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::error::{suggestion, usage};

/// Starts a text that could not be filled in. The rest of it is the error. No variable can hold this character.
const UNFILLED: char = '\0';

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    read_partly(path, &[], &[]).map(|(value, _)| value)
}

/// [`read`] for a file of which a command uses only a part, and so needs only some of the variables.
/// A text under one of the keys `deferred` fails when it passes through [`filled`].
/// One of the keys `optional` is left out if it lacks a variable, and the error is returned beside the value.
pub fn read_partly<T: DeserializeOwned>(
    path: &Path,
    deferred: &[&str],
    optional: &[&str],
) -> Result<(T, Option<String>)> {
    if path.is_dir() {
        return Err(usage!(
            "{} is a folder, not a TOML file. A folder of results goes after --source.",
            path.display()
        ));
    }
    let bytes =
        std::fs::read(path).map_err(|error| usage!("cannot read {}: {error}. Check the path.", path.display()))?;
    let text = crate::text::decode(&bytes).replace("\r\n", "\n").replace('\r', "\n");
    // The parser's own message quotes the line, which may hold a secret.
    let wrong = |at: usize, message: &str| {
        let line = text.as_bytes()[..at.min(text.len())].iter().filter(|&&byte| byte == b'\n').count() + 1;
        usage!("{}: line {line}: {}", path.display(), friendly(message))
    };
    let invalid = |error: toml::de::Error| wrong(error.span().map_or(0, |span| span.start), error.message());
    let mut table = DeTable::parse(&text).map_err(|error| {
        let at = error.span().map_or(0, |span| span.start);
        wrong(at, &format!("not valid TOML ({}). {}", error.message().trim(), remedy(&text, at)))
    })?;
    let mut left_out = Vec::new();
    for (key, value) in table.get_mut().iter_mut() {
        let key: &str = key.get_ref();
        match expand(value, &wrong) {
            Some(error) if optional.contains(&key) => left_out.push((key.to_owned(), error)),
            Some(error) if !deferred.contains(&key) => return Err(usage!("{error}")),
            _ => {}
        }
    }
    for (key, _) in &left_out {
        table.get_mut().remove(key.as_str());
    }
    let value = T::deserialize(toml::de::Deserializer::from(table)).map_err(invalid)?;
    Ok((value, left_out.pop().map(|(_, error)| error)))
}

/// A text from [`read_partly`], unless it lacks a variable.
pub fn filled(text: &str) -> Result<&str> {
    text.strip_prefix(UNFILLED).map_or(Ok(text), |error| Err(usage!("{error}")))
}

/// What to do about the line that holds `at`. Text pasted from a web page has faults that cannot be seen.
fn remedy(text: &str, at: usize) -> &'static str {
    let start = text.as_bytes()[..at.min(text.len())].iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
    match text[start..].lines().next().unwrap_or_default() {
        line if line.starts_with("```") => "Delete the code fence.",
        line if line.contains('\u{a0}') => "Replace the no-break space with a plain one.",
        line if line.contains(['“', '”']) => "Replace the curly quotes with straight ones.",
        line if line.contains('\\') => "Write a path with backslashes in single quotes.",
        _ => "Write key = \"value\", with text in quotes.",
    }
}

fn friendly(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    match quoted.next() {
        Some(key) if message.starts_with("unknown field") => {
            format!("unknown key `{key}`. {}", suggestion(key, quoted))
        }
        _ => [
            ("missing field", "missing key"),
            ("unknown variant", "unknown value"),
            ("expected u32", "expected a whole number, without quotes"),
            ("expected f64", "expected a number, without quotes"),
            ("expected a sequence", "expected a list in [ ]"),
        ]
        .iter()
        .fold(message.trim().to_owned(), |message, (jargon, plain)| message.replace(jargon, plain)),
    }
}

/// Fills in every text that it can, and returns the first error.
fn expand(value: &mut Spanned<DeValue>, wrong: &impl Fn(usize, &str) -> anyhow::Error) -> Option<String> {
    let at = value.span().start;
    let errors: Vec<String> = match value.get_mut() {
        DeValue::String(text) => {
            let filled = with_variables(text).map_err(|message| wrong(at, &message).to_string());
            *text = filled.clone().unwrap_or_else(|error| format!("{UNFILLED}{error}")).into();
            return filled.err();
        }
        DeValue::Array(items) => items.iter_mut().filter_map(|item| expand(item, wrong)).collect(),
        DeValue::Table(table) => table.iter_mut().filter_map(|(_, value)| expand(value, wrong)).collect(),
        _ => Vec::new(),
    };
    errors.into_iter().next()
}

fn with_variables(text: &str) -> Result<String, String> {
    let Some((before, rest)) = text.split_once("${") else { return Ok(text.to_owned()) };
    let (name, after) = rest.split_once('}').ok_or("`${` is never closed. Write ${NAME}.")?;
    let value = std::env::var(name)
        .map_err(|_| format!("the environment variable {name} is not set. Set it, or write the value."))?;
    crate::secrets::remember(name, &value);
    Ok(format!("{before}{value}{}", with_variables(after)?))
}

/// Any single value as text, so that `8` and `"8"` mean the same.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scalar(pub String);

impl<'de> Deserialize<'de> for Scalar {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::of(toml::Value::deserialize(deserializer)?).ok_or_else(|| D::Error::custom("expected a single value"))
    }
}

impl Scalar {
    pub fn of(value: toml::Value) -> Option<Self> {
        match value {
            toml::Value::String(text) => Some(Self(text)),
            toml::Value::Datetime(moment) => Some(Self(moment.to_string())),
            toml::Value::Array(_) | toml::Value::Table(_) => None,
            other => Some(Self(other.to_string())),
        }
    }
}

/// A date, quoted or not.
pub fn date<'de, D: Deserializer<'de>>(deserializer: D) -> Result<NaiveDate, D::Error> {
    let Scalar(text) = Scalar::deserialize(deserializer)?;
    text.parse().map_err(|_| D::Error::custom(format!("`{text}` is no date. Write it as 2026-12-01.")))
}

pub fn optional_date<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<NaiveDate>, D::Error> {
    date(deserializer).map(Some)
}

/// A number of bytes such as `2GiB`.
pub fn size<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u64>, D::Error> {
    parse_size(&Scalar::deserialize(deserializer)?.0).map(Some).map_err(D::Error::custom)
}

pub fn parse_size(text: &str) -> Result<u64, String> {
    text.parse::<bytesize::ByteSize>()
        .map(|size| size.0)
        .map_err(|_| format!("`{text}` is no size. Write it as 500MB or 2GiB."))
}

/// As in `.gitignore`, a pattern without a slash matches at any depth, and one that names a folder takes all in it.
pub fn globs(patterns: &[String]) -> Result<GlobSet, globset::Error> {
    let mut set = GlobSet::builder();
    for pattern in patterns {
        let pattern = crate::text::composed(pattern);
        let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
        let anchored =
            if pattern.contains('/') { pattern.trim_start_matches('/').to_owned() } else { format!("**/{pattern}") };
        for glob in [format!("{anchored}/**"), anchored] {
            set.add(GlobBuilder::new(&glob).literal_separator(true).build()?);
        }
    }
    set.build()
}
