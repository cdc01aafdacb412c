//! CSV and TSV as people save them.

use rayon::prelude::*;

use super::{Fault, Fit, Grid, Judge, Origin, Place};

const DELIMITERS: [u8; 4] = *b"|;\t,";
/// A header lies within so many bytes and rows.
const TOP: (usize, usize) = (1 << 18, 64);
const ONE_THREADS_BYTES: usize = 2 << 20;

/// The delimiter under which the top of `text` looks most like a table.
pub fn delimiter(text: &str, judge: Judge) -> Option<(u8, Fit)> {
    let top = &text[..text.floor_char_boundary(TOP.0)];
    let present = DELIMITERS.into_iter().filter(|&delimiter| memchr::memchr(delimiter, top.as_bytes()).is_some());
    present
        .filter_map(|delimiter| Some((delimiter, judge(&rows(top, delimiter, 1, TOP.1))?)))
        .max_by_key(|(_, fit)| *fit)
}

/// `text` starts on `first_line`.
pub fn parse(text: &str, delimiter: u8, first_line: usize) -> Grid {
    // Without quotes, every line feed ends a row.
    if text.len() < 4 * ONE_THREADS_BYTES || memchr::memchr(b'"', text.as_bytes()).is_some() {
        return rows(text, delimiter, first_line, usize::MAX);
    }
    let (mut parts, mut rest, mut line) = (Vec::new(), text, first_line);
    while !rest.is_empty() {
        let feed = rest.as_bytes().get(ONE_THREADS_BYTES..).and_then(|later| memchr::memchr(b'\n', later));
        // A last line without a feed must not be taken for a file of carriage returns.
        let end = feed.map(|at| ONE_THREADS_BYTES + at + 1).filter(|&end| rest[end..].contains('\n'));
        let (part, later) = rest.split_at(end.unwrap_or(rest.len()));
        parts.push((part, line));
        (rest, line) = (later, line + memchr::memchr_iter(b'\n', part.as_bytes()).count());
    }
    let grids = parts.into_par_iter().map(|(part, line)| rows(part, delimiter, line, usize::MAX));
    Grid::joined(Origin::Delimited(delimiter), grids.collect())
}

fn rows(text: &str, delimiter: u8, first_line: usize, most: usize) -> Grid {
    let (bytes, mut grid) = (text.as_bytes(), Grid::new(Origin::Delimited(delimiter)));
    grid.reserve(text.len());
    let mut reader =
        csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(bytes);
    let (mut record, mut returns, mut counted) = (csv::StringRecord::new(), 0, 0);
    let ends_in_returns = memchr::memchr(b'\n', bytes).is_none();
    while grid.len() < most && reader.read_record(&mut record).unwrap_or(false) {
        // A record's position lies before the line ends that precede it.
        let (from, line) =
            record.position().map_or((0, 1), |position| (position.byte() as usize, position.line() as usize));
        let skipped = bytes[from..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n'));
        let (start, feeds) = (from + skipped.clone().count(), skipped.filter(|byte| **byte == b'\n').count());
        if ends_in_returns {
            returns += memchr::memchr_iter(b'\r', &bytes[std::mem::replace(&mut counted, start)..start]).count();
        }
        let place = Place::Row((first_line + line - 1 + feeds + returns) as u32);
        let is_last = reader.position().byte() as usize == text.len();
        let swallows_lines = || record.iter().next_back().is_some_and(|cell| cell.trim_end().contains('\n'));
        if is_last && swallows_lines() && text[start..].matches('"').count() % 2 == 1 {
            grid.fault =
                Some(Fault::at(place, "bad_row", "a quote is never closed, so the rest of the file is lost. Close it"));
        } else {
            grid.push_parts(place, record.as_slice(), record.iter().map(tidy));
            grid.is_cut = is_last && !text.ends_with(['\n', '\r']);
        }
    }
    grid
}

/// A space after the delimiter keeps the CSV reader from seeing the quotes.
#[inline(always)]
fn tidy(cell: &str) -> &str {
    let is_plain = |byte: &u8| (b'#'..=b'~').contains(byte);
    if cell.as_bytes().first().is_none_or(is_plain) && cell.as_bytes().last().is_none_or(is_plain) {
        return cell;
    }
    let cell = cell.trim().trim_start_matches('\u{feff}').trim_end_matches('\0');
    cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_that_is_read_in_parts_has_the_same_rows_in_the_same_places() {
        let line =
            |row: usize| format!("{row},{}{}", "x".repeat(900), if row.is_multiple_of(7) { "\r\n\n" } else { "\n" });
        let text = (0..20_000).map(line).collect::<String>() + "last,cut";
        let (parted, whole) = (parse(&text, b',', 1), rows(&text, b',', 1, usize::MAX));
        assert!(parted.is_cut && parted.len() == 20_001);
        assert!(parted.rows().zip(whole.rows()).all(|(a, b)| a.place == b.place && a.cells().eq(b.cells())));
    }
}
