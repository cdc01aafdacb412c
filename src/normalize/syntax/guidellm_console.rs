//! GuideLLM's console: several tables with a row for each benchmark, gathered into one object for each.

use std::mem::take;
use std::sync::LazyLock;

use regex::Regex;

use super::{Document, Fault, Place, console};
use crate::text::regex;

/// The titles of its tables, which start with a capital, and the lines above them that name the model and the data.
pub const SIGNS: &str = concat!(
    "Benchmarks (?:Info|Stats):|Run Summary Info|Request (?:Token|Latency) Statistics|Server Throughput Statistics",
    "|backend validated|_http connected to|backend_model=|datasets resolved|unique requests|generative_request_loader"
);
/// The signs with which a run starts.
const STARTS: [&str; 2] = ["backend validated", "_http connected to"];
/// A sign's own line, and those over which a narrow terminal wraps its details.
const LINES_OF_A_SIGN: usize = 16;

static SIGN: LazyLock<Regex> = LazyLock::new(|| regex(SIGNS));

type Fields = Vec<(String, String)>;

/// What one run of GuideLLM printed.
#[derive(Default)]
struct Report<'t> {
    above: String,
    titles: Vec<&'t str>,
    /// Each with the line of its first row.
    benchmarks: Vec<(usize, Fields)>,
}

pub fn is_there(text: &str) -> bool {
    SIGN.find_iter(text).any(|sign| is_title(sign.as_str()))
}

fn is_title(sign: &str) -> bool {
    sign.starts_with(char::is_uppercase)
}

/// Pushes an object for each benchmark into the list that is open.
pub fn parse(text: &str, document: &mut Document) {
    let mut lines = console::lines(text).peekable();
    let (mut report, mut above, mut wanted) = (Report::default(), String::new(), 0);
    while let Some((_, line)) = lines.next() {
        match SIGN.find(line).map(|sign| sign.as_str()) {
            Some(title) if is_title(title) => {
                if report.titles.contains(&title) {
                    take(&mut report).push(document);
                }
                if report.titles.is_empty() {
                    report.above = take(&mut above);
                }
                report.titles.push(title);
                let table = std::iter::from_fn(|| lines.next_if(|(_, line)| !SIGN.is_match(line)));
                report.add_table(table, line.contains("All Requests"), &mut document.faults);
                wanted = 0;
            }
            Some(sign) => {
                if STARTS.contains(&sign) {
                    take(&mut report).push(document);
                    above.clear();
                }
                wanted = LINES_OF_A_SIGN;
            }
            None => {}
        }
        if wanted > 0 {
            wanted -= 1;
            above.push_str(line.trim());
            above.push(' ');
        }
    }
    report.push(document);
}

impl<'t> Report<'t> {
    fn add_table(&mut self, lines: impl Iterator<Item = (usize, &'t str)>, counts_all: bool, faults: &mut Vec<Fault>) {
        let (mut header, mut is_body, mut index) = (Vec::<Vec<&str>>::new(), false, 0);
        for (number, line) in lines {
            let cells: Vec<&str> = line.trim_end().split('|').collect();
            if line.contains("=====") {
                if is_body {
                    break;
                }
            } else if line.contains("-----") {
                is_body = true;
            } else if cells.len() > 1 && !is_body {
                header.push(cells);
            } else if cells.len() > 1 {
                let Some(mut fields) = row(&header, &cells) else {
                    let message =
                        "the row does not fit its header. Upload benchmarks.json, or run GuideLLM with COLUMNS=250";
                    Fault::at(Place::Line(number as u32), "bad_row", message).add_to(faults);
                    continue;
                };
                fields.extend(counts_all.then(|| ("counts_all_requests".to_owned(), "true".to_owned())));
                // The first field is the strategy, which two benchmarks may share.
                match self.benchmarks.iter_mut().enumerate().skip(index).find(|(_, (_, own))| own[0] == fields[0]) {
                    Some((at, (_, own))) => {
                        own.extend(fields.into_iter().skip(1));
                        index = at + 1;
                    }
                    None => {
                        self.benchmarks.push((number, fields));
                        index = self.benchmarks.len();
                    }
                }
            }
        }
    }

    fn push(self, document: &mut Document) {
        let mut shared = settings(&self.above);
        shared.push((console::TITLE.to_owned(), "GuideLLM".to_owned()));
        for (line, fields) in &self.benchmarks {
            let rows = shared.iter().chain(fields).map(|(name, value)| (name.as_str(), value.as_str()));
            console::block(document, *line, rows);
        }
    }
}

/// A row's strategy, and then its figures, each named by all the lines of the header.
fn row(header: &[Vec<&str>], cells: &[&str]) -> Option<Fields> {
    if header.iter().any(|line| line.len() != cells.len()) {
        return None;
    }
    // A logger may have put anything before it.
    let first = header.iter().find_map(|line| line.iter().position(|cell| cell.trim_end().ends_with("Benchmark")))?;
    let mut fields = vec![("strategy".to_owned(), cells[first].split_whitespace().last()?.to_owned())];
    for (at, cell) in cells.iter().enumerate().skip(first + 1) {
        // A merged cell leaves those that it spans with no width at all.
        let parts = header.iter().filter_map(|line| line[..=at].iter().rfind(|part| !part.is_empty()));
        let name = parts.map(|part| part.trim()).collect::<Vec<_>>().join(" ");
        // A mean may have its margin after it, and a percentile a star.
        let figure = cell.split_whitespace().next().map(|figure| figure.trim_end_matches('*'));
        fields.extend(figure.map(|figure| (name, figure.to_owned())));
    }
    Some(fields)
}

/// Only these are taken from above the tables, where hosts and headers are shown too.
fn settings(above: &str) -> Fields {
    static SETTINGS: LazyLock<[(&str, Regex); 5]> = LazyLock::new(|| {
        [
            ("model", r"(?:(?:validated with|for) model |backend_model=')([^ ']*[^ '.])"),
            ("prompt_tokens", r#"\bprompt_tokens["']? *[=:] *([0-9]+)"#),
            ("output_tokens", r#"\boutput_tokens["']? *[=:] *([0-9]+)"#),
            ("prefix_tokens", r#"\bprefix_tokens["']? *[=:] *([0-9]+)"#),
            ("data", r#"(?:requests from |'data': "\['|datasets resolved [^\]]*?'(?:source|path)': ')([^ ']*[^ '.])"#),
        ]
        .map(|(name, pattern)| (name, regex(pattern)))
    });
    let found = |(name, pattern): &(&str, Regex)| Some(((*name).to_owned(), pattern.captures(above)?[1].to_owned()));
    SETTINGS.iter().filter_map(found).collect()
}
