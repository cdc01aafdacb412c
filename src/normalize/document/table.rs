//! CSV and TSV as people save them, each row as an object under its header.

use std::collections::BTreeSet;

use super::header::{self, Knows, TOP_ROWS, is_sideways};
use super::{Document, Fault, Item, Key};
use crate::normalize::values::Evidence;
use crate::normalize::vocabulary::VOCABULARY;
use crate::schema::Type;
use crate::schema::base::Col;
use crate::text::slug;

const FOOTERS: [&str; 12] =
    ["total", "totals", "grand-total", "sum", "average", "mean", "avg", "std", "stdev", "stddev", "std-dev", "min"];
/// These also name engines and settings, so they are footers only below another.
const LATER_FOOTERS: [&str; 2] = ["max", "median"];
const MOST_CELLS_TURNED: usize = 1 << 20;

pub fn parse(text: &str, knows: Knows, document: &mut Document) -> Result<(), Fault> {
    let top = &text[..text.floor_char_boundary(1 << 18)];
    if let Some((turned, left_out)) = turned(top, knows).filter(|_| top.len() == text.len()) {
        for column in left_out {
            let message = "a column of targets or differences is no measurement; left out";
            document.add_fault(Fault::new("footer_row", Some(format!("column {}", column + 1)), message));
        }
        return parse(&turned, knows, document);
    }
    let sniffed = [b'|', b';', b'\t', b','].into_iter().filter_map(|delimiter| {
        let rows: Vec<Vec<String>> = reader(top, delimiter)
            .records()
            .take(TOP_ROWS)
            .flatten()
            .map(|row| row.iter().map(str::to_owned).collect())
            .collect();
        Some((delimiter, header::find(&rows, knows)?))
    });
    let Some((delimiter, header)) = sniffed.max_by_key(|(_, header)| (header.known, header.names.len())) else {
        return Ok(());
    };

    let root = document.push(Key::default(), Item::Array(0));
    let mut evidence = Evidence::default();
    let mut table = Table::new(document, &mut evidence, &header.names, knows);
    let (mut reader, mut record) = (reader(text, delimiter), csv::StringRecord::new());
    let (mut index, mut line, mut counted) = (0, 1, 0);
    while reader.read_record(&mut record).unwrap_or(false) {
        let start = record.position().map_or(0, |position| position.byte() as usize);
        let start = start + text.as_bytes()[start..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
        line += memchr::memchr_iter(if text.ends_with('\r') { b'\r' } else { b'\n' }, &text.as_bytes()[counted..start])
            .count();
        counted = start;
        let is_last = reader.position().byte() as usize == text.len();
        let swallows_lines = || record.iter().next_back().is_some_and(|cell| cell.trim_end().contains('\n'));
        if is_last && swallows_lines() && text[start..].matches('"').count() % 2 == 1 {
            table.leave_out(line, "bad_row", "a quote is never closed, so the rest of the file is lost. Close it");
        } else if index >= header.rows_before_data {
            table.row(line, &record.iter().collect::<Vec<_>>(), is_last && !text.ends_with(['\n', '\r']));
        }
        index += 1;
    }
    table.finish();
    document.style = evidence.style(delimiter == b';');
    document.close(root);
    let is_metric = |name: &String| knows(name).is_some_and(|col| (Col::InputTps..=Col::ItlP99).contains(&col));
    match document.faults.iter().position(|fault| fault.code == "bad_row") {
        Some(first) if !document.root().first().is_object() && header.names.iter().any(is_metric) => {
            Err(Fault { code: "unparsable", ..document.faults.remove(first) })
        }
        _ => Ok(()),
    }
}

/// `Metric,vLLM,SGLang` has a run in each column. This is the same table with a run in each row, under `variant`,
/// and the columns that hold no run.
fn turned(text: &str, knows: Knows) -> Option<(String, Vec<usize>)> {
    let start = text.get(..16).unwrap_or(text).trim_start_matches('"').to_lowercase();
    let delimiter = *start
        .strip_prefix("metric")?
        .trim_start_matches(['s', '"', ' '])
        .as_bytes()
        .first()
        .filter(|byte| b",;\t".contains(byte))?;
    let rows: Vec<csv::StringRecord> = reader(text, delimiter).records().flatten().collect();
    let (header, fields) = rows.split_first()?;
    let names: Vec<&str> = header.iter().collect();
    // With a column of units or dimensions it is one of the tables that have a row for each figure.
    let is_run = |name: &&str| !slug(name).starts_with("unit") && knows(name).is_none();
    let is_regular =
        names.len() * fields.len() <= MOST_CELLS_TURNED && fields.iter().all(|row| row.len() <= names.len());
    if !is_regular || is_sideways(&names) || !names[1..].iter().all(is_run) {
        return None;
    }
    let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
    let (left_out, kept): (Vec<usize>, Vec<usize>) =
        (0..names.len()).partition(|&at| VOCABULARY.is_unmeasured(names[at]));
    for at in kept {
        let cells = fields.iter().map(|row| row.get(at).unwrap_or_default());
        writer.write_record(std::iter::once(if at == 0 { "variant" } else { names[at] }).chain(cells)).ok()?;
    }
    Some((String::from_utf8(writer.into_inner().ok()?).ok()?, left_out))
}

fn reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes())
}

/// Turns rows of cells into objects.
pub(super) struct Table<'a> {
    document: &'a mut Document,
    knows: Knows<'a>,
    keys: Vec<Key>,
    /// Whether each column holds numbers or dates. A version or a list such as `0,1` says nothing about decimal marks.
    is_figure: Vec<bool>,
    /// The one record of a table that lies on its side.
    sideways: Option<usize>,
    /// A field that every row gets.
    pub constant: Option<(&'a str, &'a str)>,
    /// The cells of the next row that a workbook stores as numbers, by column.
    pub numbers: &'a [(usize, f64)],
    evidence: &'a mut Evidence,
}

impl<'a> Table<'a> {
    pub fn new(document: &'a mut Document, evidence: &'a mut Evidence, header: &[String], knows: Knows<'a>) -> Self {
        document.place_word = "row";
        let sideways = is_sideways(header).then(|| document.push(Key::default(), Item::Object(0)));
        let (keys, is_figure) = Default::default();
        let mut table = Self { document, knows, keys, is_figure, sideways, constant: None, numbers: &[], evidence };
        table.set_header(header);
        table
    }

    fn set_header(&mut self, names: &[impl AsRef<str>]) {
        let names = names.iter().map(|name| name.as_ref().trim().trim_matches(['\u{feff}', '"']));
        let is_figure =
            |name: &str| (self.knows)(name).is_some_and(|col| col.kind() != Type::Text && col != Col::NumGpus);
        self.is_figure = names.clone().map(|name| self.sideways.is_some() || is_figure(name)).collect();
        self.keys = names.map(|name| self.document.key(name)).collect();
    }

    fn leave_out(&mut self, number: usize, code: &'static str, message: impl Into<String>) {
        self.document.add_fault(Fault::new(code, Some(format!("row {number}")), message));
    }

    /// `is_cut` says that the file ends in the middle of this row's line.
    pub fn row(&mut self, number: usize, cells: &[&str], is_cut: bool) {
        let filled = || cells.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty());
        let has_number = filled().any(|cell| cell.starts_with(|c: char| c.is_ascii_digit()));
        let is_named = |key: &Key| !self.document.keys[key.0 as usize].raw.is_empty();
        let (count, named) = (cells.len(), self.keys.iter().rposition(is_named).map_or(0, |last| last + 1));
        let is_rule = || filled().all(|cell| cell.chars().all(|c| "-=:+_".contains(c)));
        let repeats_header = || filled().filter_map(self.knows).collect::<BTreeSet<_>>().len() > 1;
        if !has_number && (is_sideways(cells) || self.sideways.is_none() && repeats_header()) {
            self.set_header(cells);
        } else if self.sideways.is_some() {
            self.field(cells);
        } else if is_cut && count < named && (has_number || count > 1) {
            let message = format!("the file ends after {count} of {named} cells, so it was cut off. Upload it again");
            self.leave_out(number, "bad_row", message);
        } else if filled().nth(1).is_none() || cells[0].starts_with("# ") || is_rule() {
            // An empty row, a note or a line.
        } else if cells.iter().skip(self.keys.len()).any(|cell| !cell.trim().is_empty()) {
            let message = format!("{count} cells under a header of {named}. Quote cells that hold the delimiter");
            self.leave_out(number, "bad_row", message);
        } else if filled().next().is_some_and(|cell| cell.len() < 12 && self.is_footer(&slug(cell))) {
            self.leave_out(number, "footer_row", "a row of totals or statistics is no measurement; left out");
        } else {
            if count < named {
                let remedy = "the last columns are left empty. Check that none is missing in between";
                self.leave_out(number, "short_row", format!("{count} cells under a header of {named}; {remedy}"));
            }
            self.document.place(number);
            let at = self.document.push(Key::default(), Item::Object(0));
            self.cells(0, cells);
            if let Some((name, value)) = self.constant {
                let key = self.document.key(name);
                self.document.push_text(key, value);
            }
            self.document.close(at);
        }
    }

    fn is_footer(&self, name: &str) -> bool {
        let has_footer = || self.document.faults.iter().any(|fault| fault.code == "footer_row");
        FOOTERS.contains(&name) || LATER_FOOTERS.contains(&name) && has_footer()
    }

    fn field(&mut self, cells: &[&str]) {
        if cells.len() < 2 || cells.len() > self.keys.len() {
            return;
        }
        let key = self.document.key(cells[0].trim());
        let at = self.document.push(key, Item::Object(0));
        self.cells(1, cells);
        self.document.close(at);
    }

    fn cells(&mut self, from: usize, cells: &[&str]) {
        for (column, (&key, cell)) in self.keys.iter().zip(cells).enumerate().skip(from) {
            if let Some(&(_, number)) = self.numbers.iter().find(|(at, _)| *at == column) {
                self.document.push_number(key, number);
                continue;
            }
            // A space after the delimiter keeps the CSV reader from seeing the quotes.
            let cell = cell.trim().trim_end_matches('\0');
            let cell = cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell);
            if self.is_figure[column] {
                self.evidence.add(cell);
            }
            self.document.push_text(key, cell);
        }
    }

    pub fn finish(self) {
        if let Some(at) = self.sideways {
            self.document.close(at);
        }
    }
}
