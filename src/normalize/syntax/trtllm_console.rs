//! The report that `trtllm-bench` prints, in sections under ruled headings, as one object.

use std::sync::LazyLock;

use regex::Regex;

use super::Document;
use super::console::{self, TITLE};

/// The title that its objects get.
pub const NAME: &str = "trtllm-bench";
/// A pattern for the headings that a report can start with.
pub const TITLES: &str = "= (?:ENGINE DETAILS|MACHINE DETAILS|[A-Z_]+ BACKEND|PERFORMANCE OVERVIEW)";
/// A pattern for the logger's line above a report, which gives its date.
pub const DATED: &str = r"\[TRT-LLM\] (?:\[RANK 0\] )?\[I\]$";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Machine,
    Setup,
    Figures,
    Other,
}

#[derive(Default)]
struct Report<'a> {
    headings: Vec<&'a str>,
    rows: Vec<(&'a str, &'a str)>,
    /// Where its figures start.
    line: Option<usize>,
    date: Option<String>,
}

pub fn is_there(text: &str) -> bool {
    console::contains(text, "= WORLD + RUNTIME INFORMATION")
        || console::contains(text, "= PERFORMANCE OVERVIEW") && console::contains(text, "Total Latency (ms):")
}

/// Pushes an object for each report into the array that is open.
pub fn parse(text: &str, document: &mut Document) {
    let (mut report, mut section, mut prefix) = (Report::default(), Section::Other, 0);
    let (mut logged, mut last) = ("", 1);
    let mut lines = console::lines(text).peekable();
    while let Some((number, line)) = lines.next() {
        if let Some((words, heading)) = heading(line) {
            (section, prefix) = (Section::of(heading), words);
            if section == Section::Other {
                continue;
            }
            if report.headings.contains(&heading) || report.line.is_some() && section != Section::Figures {
                std::mem::take(&mut report).push_to(document, last);
            }
            report.open(heading);
            last = number;
            if section == Section::Figures && report.line.is_none() {
                (report.line, report.date) = (Some(number), date(logged));
            }
        } else if line.contains("[TRT-LLM]") {
            logged = line;
        } else if section != Section::Other {
            let line = console::without_words(line, prefix);
            let row = line.split_once(':').map(|(label, value)| (label.trim(), value.trim().trim_end_matches('%')));
            // Figures have four decimals, so a last line with fewer was cut.
            let is_last = lines.peek().is_none();
            let is_cut = |value: &str| is_last && value.rfind('.').is_none_or(|dot| value.len() - dot < 5);
            match section {
                _ if line.is_empty() || line.starts_with(['=', '-']) || line.starts_with("[TensorRT") => {}
                Section::Machine => report.rows.extend(line.split_once(", memory").map(|(gpu, _)| ("GPU", gpu))),
                Section::Setup => report.rows.extend(row.filter(|(_, value)| *value != "None")),
                _ => match row.filter(|(_, value)| value.parse::<f64>().is_ok() && !is_cut(value)) {
                    Some(row) => report.rows.push(row),
                    None => section = Section::Other,
                },
            }
        }
    }
    report.push_to(document, last);
}

/// The heading in `= ENGINE DETAILS`, after the number of words that a logger puts before each line.
fn heading(line: &str) -> Option<(usize, &str)> {
    let (before, heading) = line.split_once("= ")?;
    let name = heading.split(" (").next()?.trim();
    let is_heading = !name.is_empty() && name.chars().all(|c| c.is_ascii_uppercase() || " +_".contains(c));
    is_heading.then(|| (before.split_whitespace().count(), heading.trim()))
}

/// The logger writes the month first.
fn date(line: &str) -> Option<String> {
    static STAMP: LazyLock<Regex> = LazyLock::new(|| crate::text::regex(r"\[([0-9]{2})/([0-9]{2})/([0-9]{4})-"));
    STAMP.captures(line).map(|found| format!("{}-{}-{}", &found[3], &found[1], &found[2]))
}

impl Section {
    fn of(heading: &str) -> Self {
        match heading {
            "MACHINE DETAILS" => Self::Machine,
            "ENGINE DETAILS" | "REQUEST DETAILS" | "WORLD + RUNTIME INFORMATION" => Self::Setup,
            _ if heading.ends_with(" BACKEND") => Self::Setup,
            _ if heading.ends_with(" OVERVIEW") || heading.contains("STATISTICS") => Self::Figures,
            _ => Self::Other,
        }
    }
}

impl<'a> Report<'a> {
    /// Some headings state a value, which is given as the report's file has it.
    fn open(&mut self, heading: &'a str) {
        self.headings.push(heading);
        let backend = match heading {
            "ENGINE DETAILS" => Some("TRT"),
            "PYTORCH BACKEND" => Some("Pytorch"),
            _ => heading.strip_suffix(" BACKEND"),
        };
        self.rows.extend(backend.map(|backend| ("Backend", backend)));
        let mode = heading.strip_prefix("DECODING STATISTICS (").map(|mode| mode.trim_end_matches(')'));
        self.rows.extend(mode.map(|mode| ("Decoding mode", mode)));
    }

    fn push_to(self, document: &mut Document, last_heading: usize) {
        match self.line.filter(|_| self.rows.iter().any(|(label, _)| *label == "Total Latency (ms)")) {
            Some(line) => {
                let mut rows: Vec<(&str, &str)> = self.rows;
                rows.extend(self.date.as_deref().map(|date| ("Date", date)));
                rows.push((TITLE, NAME));
                console::block(document, line, rows.into_iter());
            }
            None if self.headings.contains(&"WORLD + RUNTIME INFORMATION") => {
                console::breaks_off(document, last_heading)
            }
            None => {}
        }
    }
}
