//! CSV and TSV as people save them.

use super::{Fault, Fit, Grid, Judge, Origin, Place};

const DELIMITERS: [u8; 4] = *b"|;\t,";
/// A header lies within so many bytes and rows.
const TOP: (usize, usize) = (1 << 18, 64);
const ONE_THREADS_BYTES: usize = 16 << 20;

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
    let (bytes, middle) = (text.as_bytes(), text.len() / 2);
    // Without quotes, every line feed ends a row.
    let can_be_halved = text.len() > ONE_THREADS_BYTES && memchr::memchr(b'"', bytes).is_none();
    let feed = can_be_halved.then(|| memchr::memchr(b'\n', &bytes[middle..text.len() - 1])).flatten();
    let Some((top, bottom)) = feed.map(|at| text.split_at(middle + at + 1)) else {
        return rows(text, delimiter, first_line, usize::MAX);
    };
    let later_line = first_line + memchr::memchr_iter(b'\n', top.as_bytes()).count();
    let (top, bottom) = rayon::join(|| parse(top, delimiter, first_line), || parse(bottom, delimiter, later_line));
    top.followed_by(bottom)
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
    fn a_text_that_is_read_in_halves_has_the_same_rows_in_the_same_places() {
        let line =
            |row: usize| format!("{row},{}{}", "x".repeat(900), if row.is_multiple_of(7) { "\r\n\n" } else { "\n" });
        let text = (0..20_000).map(line).collect::<String>() + "last,cut";
        let (halved, whole) = (parse(&text, b',', 1), rows(&text, b',', 1, usize::MAX));
        assert!(halved.is_cut && halved.len() == 20_001);
        assert!(halved.rows().zip(whole.rows()).all(|(a, b)| a.place == b.place && a.cells().eq(b.cells())));
    }
}
