//! Syntax: tells from a file's content how it is written, and parses it into a tree or into grids. It knows no
//! vocabulary. The name rules out prose and code, settles close calls such as YAML, and says whether a file that
//! cannot be parsed is broken or just something else.

mod cell;
pub mod console;
pub mod delimited;
mod drawn;
mod fault;
mod grid;
mod guidellm_console;
pub mod json;
mod json_value;
pub mod markdown;
mod monitor;
mod tree;
pub mod trtllm_console;
mod xlsx;
pub mod yaml;

use std::borrow::Cow;

pub use cell::{Content, Place};
pub use fault::Fault;
pub use grid::{Grid, Origin, Row};
pub use tree::{Document, Key, Value};

/// How much the top of a grid looks like a table. The greater fits better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fit {
    pub has_figures: bool,
    pub known_names: usize,
    pub width: usize,
}

pub type Judge<'a> = &'a dyn Fn(&Grid) -> Option<Fit>;

const JSON: [&str; 3] = ["json", "jsonl", "ndjson"];
const YAML: [&str; 2] = ["yaml", "yml"];
const TABLES: [&str; 3] = ["csv", "tsv", "xlsx"];
/// Prose and code quote results, and a quoted result is not one more measurement.
const NEVER_RESULTS: [&str; 12] =
    ["md", "markdown", "rst", "html", "py", "ipynb", "sh", "rs", "js", "ts", "toml", "sql"];
const SCRIPTS: [&str; 9] = ["bash", "zsh", "ps1", "bat", "sbatch", "slurm", "env", "adoc", "tex"];
const LOGS: [&str; 5] = ["log", "out", "err", "stdout", "stderr"];

/// Fills `document` or returns grids, or neither if the file is none of the syntaxes.
pub fn parse(name: &str, bytes: &[u8], judge: Judge, document: &mut Document) -> Result<Vec<Grid>, Fault> {
    let extension = extension(name);
    let is = |extensions: &[&str]| extensions.contains(&&*extension);
    if is_zip(bytes) {
        return xlsx::parse(bytes);
    }
    if bytes.starts_with(b"\xd0\xcf\x11\xe0") && is(&["xls", "xlsx"]) {
        let message = "a workbook in the old format, or with a password. Save it as plain .xlsx or CSV";
        return Err(Fault::new("unsupported", None, message));
    }
    if bytes.len() > u32::MAX as usize / 2 + 1 {
        return Err(Fault::new("too_large", None, "one document can be 2 GiB at most. Split it"));
    }
    let decoded = crate::text::decode(bytes);
    let decoded = monitor::without_banner(&decoded);
    let text = decoded.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let is_binary = is_binary(text);
    if text.is_empty() || is_binary {
        let fault = match is_binary {
            true => Fault::new(
                "unparsable",
                Some("byte 0".to_owned()),
                format!("binary data, not {extension}. Upload it again, or exclude it"),
            ),
            false => Fault::new("empty", Some("line 1".to_owned()), "the file is empty. Upload it again, or delete it"),
        };
        return if is_tree(name) || is_table(name) { Err(fault) } else { Ok(Vec::new()) };
    }

    let decoded = decoded.trim_start_matches('\u{feff}');
    let mut opening = text.chars().filter(|c| !c.is_whitespace());
    let looks_like_json = matches!(opening.next().zip(opening.next()), Some(('{', '"') | ('[', '{')))
        && !is(&YAML)
        && (!is(&NEVER_RESULTS) || extension == "md");
    let mut failure = None;
    if looks_like_json || is(&JSON) {
        match json::parse(decoded, is(&["jsonl", "ndjson"]), document) {
            Ok(()) => return Ok(Vec::new()),
            Err(fault) => failure = Some(fault),
        }
        document.clear();
    }
    if is(&NEVER_RESULTS) {
        return Ok(Vec::new());
    }
    if console::is_console(text) {
        console::parse(decoded, document)?;
        if document.root().first().is_object() {
            return Ok(Vec::new());
        }
        // The same words can be the title of a table.
        document.clear();
    }
    if monitor::parse(decoded, document) {
        return Ok(Vec::new());
    }
    if is(&YAML) {
        return yaml::parse(decoded, document).map(|()| Vec::new());
    }
    let mut grids = Vec::new();
    if !looks_like_json {
        if !is(&TABLES) && looks_like_yaml(text) && yaml::parse(decoded, document).is_err() {
            document.clear();
        }
        if !document.root().is_container() {
            grids = tables(decoded, is(&TABLES), judge);
        }
    }
    match failure {
        _ if grids.iter().any(|grid| grid.len() > 1) || document.root().first().is_container() => Ok(grids),
        Some(fault) => Err(fault),
        None if extension == "xlsx" && grids.is_empty() => {
            Err(Fault::new("unparsable", None, "not a workbook. Save it again as .xlsx or CSV"))
        }
        None => Ok(grids),
    }
}

/// The tables in a text, in the one way of parting cells that shows figures.
fn tables(text: &str, is_named_delimited: bool, judge: Judge) -> Vec<Grid> {
    let fitting = |grids: Vec<Grid>| {
        let fits = grids.into_iter().filter_map(|grid| Some((judge(&grid).filter(|fit| fit.has_figures)?, grid)));
        let (known, grids): (Vec<usize>, Vec<Grid>) = fits.map(|(fit, grid)| (fit.known_names, grid)).unzip();
        (known.into_iter().sum::<usize>(), grids)
    };
    let delimiter = delimited::delimiter(text, judge);
    let is_delimited = |(delimiter, fit): (u8, Fit)| is_named_delimited || fit.has_figures && delimiter != b'|';
    if !delimiter.is_some_and(is_delimited) {
        let text = crate::text::uncoloured(text);
        let ways = [drawn::spaced, drawn::aligned, drawn::boxed].map(|way| fitting(way(&text)));
        if let Some((1.., grids)) = ways.into_iter().max_by_key(|(known, _)| *known) {
            return grids;
        }
    }
    Vec::from_iter(delimiter.map(|(delimiter, _)| delimited::parse(text, delimiter, 1)))
}

pub fn is_zip(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"PK\x05\x06")
}

/// Fixed-width exports pad their texts with NUL, so that alone does not make a file binary.
pub fn is_binary(text: &str) -> bool {
    let head = &text.as_bytes()[..text.len().min(4096)];
    let has_controls = head.first() == Some(&0) || head.contains(&0) && head.iter().any(|byte| (1..=7).contains(byte));
    has_controls && !text.starts_with(['{', '['])
}

pub fn is_markdown(name: &str) -> bool {
    ["md", "markdown"].contains(&&*extension(name))
}

pub fn is_tree(name: &str) -> bool {
    let own = extension(name);
    JSON.contains(&&*own) || YAML.contains(&&*own)
}

pub fn is_table(name: &str) -> bool {
    TABLES.contains(&&*extension(name))
}

/// Also a log that was rotated, such as `server.log.1`.
pub fn is_log(name: &str) -> bool {
    LOGS.contains(&&*extension(name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')))
}

pub fn is_prose_or_code(name: &str) -> bool {
    NEVER_RESULTS.iter().chain(&SCRIPTS).any(|known| *known == extension(name))
}

/// A file's name without its folder and extensions.
pub fn stem(name: &str) -> &str {
    let stem = crate::text::without_extensions(name.rsplit('/').next().unwrap_or(name));
    stem.rsplit_once('.')
        .filter(|(_, extension)| extension.chars().all(char::is_alphabetic))
        .map_or(stem, |(stem, _)| stem)
}

/// In lower case, and without those of compression.
pub fn extension(name: &str) -> Cow<'_, str> {
    let is_compression = |own: &str| ["gz", "gzip", "zst", "zstd"].iter().any(|known| known.eq_ignore_ascii_case(own));
    match name.bytes().rposition(|byte| byte == b'.' || byte == b'/').map(|at| (&name[..at], name[at..].split_at(1))) {
        Some((rest, (".", own))) if is_compression(own) => extension(rest),
        Some((_, (".", own))) if own.bytes().all(|byte| byte.is_ascii_lowercase()) => own.into(),
        Some((_, (".", own))) => own.to_lowercase().into(),
        _ => "".into(),
    }
}

fn looks_like_yaml(text: &str) -> bool {
    let is_entry = |line: &str| {
        let key = line
            .trim_start()
            .trim_start_matches("- ")
            .split_once(':')
            .filter(|(_, rest)| rest.is_empty() || rest.starts_with(' '));
        key.is_some_and(|(key, _)| !key.contains([',', ';', '\t', ' ']))
    };
    let lines =
        text.lines().map(str::trim_end).filter(|line| !line.is_empty() && !line.starts_with('#') && *line != "---");
    lines.take(3).all(is_entry)
}
