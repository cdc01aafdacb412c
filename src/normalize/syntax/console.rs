//! The `label: value` blocks that harnesses print, each as one object.

use std::sync::LazyLock;

use regex::Regex;

use super::{Content, Document, Fault, Key, Place, guidellm_console, trtllm_console};

const SERVING: &str = "Serving Benchmark Result";
const MLPERF: &str = "MLPerf Results Summary";
pub const SGLANG_OFFLINE: &str = "Offline Throughput Benchmark Result";
/// Given to the line that vLLM's offline test prints, which has no title.
pub const VLLM_OFFLINE: &str = "vLLM offline throughput";
const THROUGHPUT: &str =
    r"Throughput: ([0-9.]+) requests/s, ([0-9.]+) (?:total )?tokens/s(?:, ([0-9.]+) output tokens/s)?";
/// The key under which a block holds its title.
pub const TITLE: &str = "console_title";
/// In an excerpt of a log, starts a line that gives the number of the next.
pub const LINE_NUMBER: char = '\u{1e}';
/// Settings that are printed above a block rather than in it.
const PREAMBLE: [&str; 5] =
    ["Traffic request rate", "Maximum request concurrency", "Burstiness factor", "first model id", RUN_NUMBER];
/// A sweep prints it before it starts the client.
const RUN_NUMBER: &str = "Run Number";
/// The only arguments taken from a `Namespace(…)` or `TrafficArgs(…)` line, which also shows headers and keys.
const ARGUMENTS: [&str; 10] = [
    "model",
    "backend",
    "num_prompts",
    "dataset_name",
    "input_len",
    "output_len",
    "random_input_len",
    "random_output_len",
    "random_prefix_len",
    "random_range_ratio",
];

pub fn is_console(text: &str) -> bool {
    [SERVING, MLPERF, SGLANG_OFFLINE].iter().any(|title| contains(text, title))
        || throughput(text).is_some()
        || trtllm_console::is_there(text)
        || guidellm_console::is_there(text)
}

pub(super) fn contains(text: &str, part: &str) -> bool {
    memchr::memmem::find(text.as_bytes(), part.as_bytes()).is_some()
}

/// A pattern for the lines that a result follows.
pub fn titles() -> String {
    let (trtllm, guidellm) = (trtllm_console::TITLES, guidellm_console::SIGNS);
    format!("{SERVING}|{MLPERF}|{SGLANG_OFFLINE}|{THROUGHPUT}|{trtllm}|(?:{guidellm})")
}

/// A pattern for the lines that [`parse`] needs, besides those that follow a title.
pub fn signs() -> String {
    format!(r"{}|{}|{}|Namespace\(|TrafficArgs\(", titles(), PREAMBLE.join("|"), trtllm_console::DATED)
}

/// Without colours, and with the line ends that a log inside a JSON string has escaped.
pub fn as_printed(text: &str) -> String {
    crate::text::uncoloured(text).replace("\\r\\n", "\n").replace("\\n", "\n")
}

/// Each line with its number. A progress bar redraws its line, and only the last drawing is seen.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut next = 1;
    text.split(if text.contains('\n') { '\n' } else { '\r' }).filter_map(move |line| {
        if let Some(number) = line.strip_prefix(LINE_NUMBER).and_then(|number| number.parse::<u32>().ok()) {
            next = number as usize;
            return None;
        }
        next += 1;
        Some((next - 1, line.strip_suffix('\r').unwrap_or(line).rsplit('\r').next()?))
    })
}

pub fn parse(text: &str, document: &mut Document) -> Result<(), Fault> {
    let text = as_printed(text);
    let mut lines = lines(&text).peekable();
    let root = document.open_array(Key::default());
    let mut above: Vec<(&str, &str)> = Vec::new();
    while let Some((number, line)) = lines.next() {
        if let Some(title) = title(line) {
            // Whatever a logger puts before each line is as wide as it is before the title.
            let prefix = line[..line.find("==").or(line.find(title)).unwrap_or(0)].split_whitespace().count();
            let (mut rows, mut is_closed) = (Vec::new(), title == MLPERF);
            while let Some((_, line)) = lines.next_if(|(_, line)| self::title(line).is_none()) {
                let line = without_words(line, prefix);
                if title != MLPERF && line.starts_with("=====") {
                    is_closed = true;
                    break;
                }
                rows.extend(line.split_once(':').map(|(label, value)| (label.trim(), value.trim())));
            }
            // People paste a block without its closing line, but then it ends on a whole line of the last section.
            let is_whole = rows.last().is_some_and(|(label, value)| {
                label.starts_with(['P', 'M']) && value.rfind('.').is_some_and(|dot| value.len() - dot == 3)
            });
            if is_closed || is_whole {
                above.retain(|(label, _)| !rows.iter().any(|(own, _)| own.eq_ignore_ascii_case(label)));
                block(document, number, above.iter().copied().chain(rows).chain([(TITLE, title)]));
            } else {
                breaks_off(document, number);
            }
            above.clear();
        } else if let Some(mut rows) = throughput(line) {
            while let Some((_, line)) = lines.next_if(|(_, line)| line.contains("Total num ")) {
                let row = line.find("Total num ").and_then(|start| line[start..].split_once(':'));
                rows.extend(row.map(|(label, value)| (label, value.trim())));
            }
            block(document, number, above.drain(..).chain(rows).chain([(TITLE, VLLM_OFFLINE)]));
        } else if let Some((_, arguments)) = line.split_once("Namespace(").or_else(|| line.split_once("TrafficArgs(")) {
            let arguments =
                arguments.trim_end().trim_end_matches(')').split(", ").filter_map(|argument| argument.split_once('='));
            let given = arguments.filter(|(name, value)| ARGUMENTS.contains(name) && *value != "None");
            above.retain(|(label, _)| *label == RUN_NUMBER);
            above.extend(given.map(|(name, value)| (name, value.trim_matches('\''))));
        } else if let Some((label, rest)) =
            PREAMBLE.iter().find_map(|label| Some((*label, line.split_once(label)?.1.strip_prefix(':')?)))
        {
            above.retain(|(known, _)| *known != label);
            above.push((label, rest.split_whitespace().next().unwrap_or_default()));
        }
    }
    if trtllm_console::is_there(&text) {
        trtllm_console::parse(&text, document);
    }
    if guidellm_console::is_there(&text) {
        guidellm_console::parse(&text, document);
    }
    document.close(root);
    match document.root().first().is_object() {
        false if !document.faults.is_empty() => Err(Fault { code: "truncated", ..document.faults.remove(0) }),
        _ => Ok(()),
    }
}

/// A title stands between rules or alone, not in a sentence or in source code.
fn title(line: &str) -> Option<&'static str> {
    let is_ruled = |title: &&str| line.split_once(*title).is_some_and(|(before, _)| before.trim_end().ends_with("=="));
    [SERVING, SGLANG_OFFLINE].into_iter().find(is_ruled).or_else(|| line.trim_end().ends_with(MLPERF).then_some(MLPERF))
}

/// The rates that vLLM's offline test prints, the first two under the names that its file has for them.
fn throughput(text: &str) -> Option<Vec<(&str, &str)>> {
    static LINE: LazyLock<Regex> = LazyLock::new(|| crate::text::regex(THROUGHPUT));
    let found = contains(text, " requests/s, ").then(|| LINE.captures(text))??;
    let rates = ["requests_per_second", "tokens_per_second", "output_throughput"].into_iter().zip(found.iter().skip(1));
    Some(rates.filter_map(|(name, rate)| Some((name, rate?.as_str()))).collect())
}

pub(super) fn breaks_off(document: &mut Document, line: usize) {
    let message = "the result block breaks off. Upload the whole log";
    Fault::new("bad_row", Some(format!("line {line}")), message).add_to(&mut document.faults);
}

pub(super) fn without_words(line: &str, count: usize) -> &str {
    (0..count)
        .fold(line.trim(), |line, _| line.split_once(char::is_whitespace).map_or("", |(_, rest)| rest.trim_start()))
}

pub(super) fn block<'a>(document: &mut Document, line: usize, rows: impl Iterator<Item = (&'a str, &'a str)>) {
    document.place(Place::Line(line as u32));
    let at = document.open_object(Key::default());
    for (label, value) in rows {
        let key = document.key(label);
        document.push_value(key, Content::Text(value));
    }
    document.close(at);
}
