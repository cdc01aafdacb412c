//! Parts a grid at each header, and leaves out the rows that hold no record: notes, rules, totals and broken rows.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::header::{self, Header};
use super::words::WORDS;
use super::{Frame, Knows, Name};
use crate::normalize::syntax::{Content, Fault, Grid, Origin, Row};

/// The rows of `grid` from `header.body` on, under each header that it has.
pub fn split(grid: Grid, mut header: Header, knows: Knows, faults: &mut Vec<Fault>) -> Vec<(Header, Frame)> {
    let title = grid.rows().take(header.body).filter_map(Row::lone_text).last().unwrap_or(&grid.name).to_owned();
    let (grid, mut sections) = (Arc::new(grid), Vec::new());
    let frame = |header: &Header, title: &str| Frame {
        names: header.names.clone(),
        grid: grid.clone(),
        rows: Vec::new(),
        title: title.to_owned(),
        constants: Vec::new(),
        style: Default::default(),
    };
    let (mut current, mut note) = (frame(&header, &title), None);
    for at in header.body..grid.len() {
        let row = grid.row(at);
        if let Some(next) = header::restart(row, &header, knows) {
            if next.names.iter().map(|name| &name.leaf).ne(header.names.iter().map(|name| &name.leaf))
                || header.metric.is_some()
            {
                let frame = frame(&next, note.take().unwrap_or(&title));
                sections.push((std::mem::replace(&mut header, next), std::mem::replace(&mut current, frame)));
            }
        } else if is_record(row, &header, grid.origin, grid.is_cut && at + 1 == grid.len(), faults) {
            // A title in the midst of a table says what the rows below it are of.
            if let Some(title) = note.take().filter(|note| header.metric.is_none() && !note.starts_with('#')) {
                sections.push((header.clone(), std::mem::replace(&mut current, frame(&header, title))));
            }
            current.rows.push(at as u32);
        } else if let Some(text) = row.lone_text().filter(|text| text.contains(char::is_alphanumeric)) {
            // Among metrics, a lone word may name those below it.
            current.rows.extend(header.metric.map(|_| at as u32));
            note = Some(text);
        }
    }
    sections.push((header, current));
    grid.fault.iter().for_each(|fault| fault.clone().add_to(faults));
    sections
}

/// `is_cut` says that the file ends in the middle of this row's line.
fn is_record(row: Row, header: &Header, origin: Origin, is_cut: bool, faults: &mut Vec<Fault>) -> bool {
    let (count, width) = (row.len(), header.names.len());
    let named = header.names.iter().rposition(|name| !name.leaf.is_empty()).map_or(0, |last| last + 1);
    let mut add = |code, message: String| Fault::at(row.place, code, message).add_to(faults);
    if is_cut && count < named && (count > 1 || row.cells().any(Content::is_numeric)) {
        add("bad_row", format!("the file ends after {count} of {named} cells, so it was cut off. Upload it again"));
        return false;
    }
    let is_stroke =
        |cell: Content| matches!(cell, Content::Text(text) if text.bytes().all(|byte| b"-=:+_".contains(&byte)));
    let is_note = row.filled().nth(1).is_none()
        || row.lone_text().is_some()
        || matches!(row.cell(0), Content::Text(text) if text.starts_with("# "));
    if is_note && (origin != Origin::Made || header.metric.is_some()) || row.filled().all(is_stroke) {
        return false;
    }
    // A sheet has no ragged rows: a cell beside the table is a note.
    match origin {
        Origin::Delimited(_) if count > width && row.cells().skip(width).any(|cell| !cell.is_empty()) => {
            add("bad_row", format!("{count} cells under a header of {named}. Quote cells that hold the delimiter"));
            return false;
        }
        Origin::Drawn if count != width => {
            if row.cells().any(Content::is_numeric) {
                add(
                    "bad_row",
                    format!("its {count} cells do not line up with the header's {width}. Save the table as CSV"),
                );
            }
            return false;
        }
        Origin::Delimited(_) if count < named && header.metric.is_none_or(|at| count > at + 2) => {
            let remedy = "the last columns are left empty. Check that none is missing in between";
            add("short_row", format!("{count} cells under a header of {named}; {remedy}"));
        }
        _ => {}
    }
    true
}

/// Keeps tables with one header apart by their titles.
pub fn label_by_title(frames: &mut [Frame]) {
    let mut titles: HashMap<Vec<Name>, BTreeSet<String>> = HashMap::new();
    frames.iter().for_each(|frame| _ = titles.entry(frame.names.clone()).or_default().insert(frame.title.clone()));
    for frame in frames.iter_mut().filter(|frame| titles[&frame.names].len() > 1) {
        frame.constants.push((super::SECTION, frame.title.clone()));
    }
}

pub fn drop_footers(frame: &mut Frame, faults: &mut Vec<Fault>) {
    let (grid, mut has_footer) = (&frame.grid, false);
    frame.rows.retain(|&at| {
        let row = grid.row(at as usize);
        let Some(Content::Text(first)) = row.filled().next() else { return true };
        let is_footer = !first.starts_with(|c: char| c.is_ascii_digit())
            && (WORDS.footers.has(first) || has_footer && WORDS.later_footers.has(first));
        if is_footer {
            Fault::at(row.place, "footer_row", "a row of totals or statistics is no measurement; left out")
                .add_to(faults);
        }
        has_footer |= is_footer;
        !is_footer
    });
}
