//! Cuts a long log down to the lines that matter while it streams by, so that its size costs no memory.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::LazyLock;

use bytes::Bytes;
use foldhash::HashMap;
use regex::bytes::Regex;

use super::container::{Content, Member};
use super::syntax::{self, console};
use super::{Normalizer, Rules, describe};
use crate::schema::manifest::Status;

/// The start is kept as it is. It also shows whether a file is a log at all.
const HEAD: usize = 64 << 10;
const LONGEST_LINE: u64 = 256 << 10;
/// Between two results, so many different lines with one sign are kept.
const MOST_OF_A_KIND: usize = 32;
const LINES_OF_A_RESULT: usize = 150;
const LINES_OF_A_COMPOSE_FILE: usize = 5000;

/// Whether a file that starts so is a log, and no table or document of results, which is read whole.
pub(super) fn is_log(rules: &Rules, path: &str, start: &str) -> bool {
    if !syntax::is_log(path) && !["", "txt"].contains(&&*syntax::extension(path)) {
        return false;
    }
    let text = &start[..start.floor_char_boundary(HEAD)];
    let lines = Bytes::from(text.rsplit_once('\n').map_or(text, |(lines, _)| lines).to_owned());
    let (mut trial, member) =
        (Normalizer::default(), Member { path: path.to_owned(), size: 0, content: Content::File(lines) });
    let entry = trial.member(rules, member, &[]);
    let is_document = text.trim_start().starts_with(['{', '-']) && !syntax::is_log(path);
    console::is_console(text) || entry.status == Status::Skipped && !is_document
}

/// The excerpt, in which [`console::lines`] finds each line's number in the log.
pub(super) fn of(log: impl Read) -> io::Result<Vec<u8>> {
    static SIGN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!("{}|{}", console::signs(), describe::signs())).expect("the built-in patterns are valid")
    });
    static TITLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&console::titles()).expect("the built-in patterns are valid"));
    let mut log = BufReader::with_capacity(1 << 20, log);
    let (mut excerpt, mut line, mut number) = (Vec::new(), Vec::new(), 1);
    // How many more lines belong to the last sign, and whether any were left out since the last one kept.
    let (mut wanted, mut has_gap) = (0, false);
    let mut seen: HashMap<Vec<u8>, (usize, Vec<u8>)> = HashMap::default();
    while log.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)? > 0 {
        for sign in SIGN.find_iter(line.trim_ascii_end()) {
            let (count, last) = seen.entry(sign.as_bytes().to_vec()).or_default();
            if TITLE.is_match(sign.as_bytes()) {
                wanted = wanted.max(LINES_OF_A_RESULT);
                seen.clear();
            } else if *count < MOST_OF_A_KIND && *last != line[sign.start()..] {
                (*count, *last) = (*count + 1, line[sign.start()..].to_vec());
                wanted = wanted.max(if line.starts_with(b"services:") { LINES_OF_A_COMPOSE_FILE } else { 2 });
            }
        }
        if wanted > 0 || excerpt.len() < HEAD {
            if std::mem::take(&mut has_gap) {
                writeln!(excerpt, "\n{}{number}", console::LINE_NUMBER)?;
            }
            excerpt.extend_from_slice(&line);
            wanted = wanted.saturating_sub(usize::from(!line.trim_ascii_end().ends_with(b"\\")));
        } else {
            has_gap = true;
        }
        number += usize::from(line.ends_with(b"\n"));
        line.clear();
    }
    Ok(excerpt)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kept_line_has_its_number_and_a_repeated_one_is_kept_once() {
        let filler = "INFO Avg generation throughput: 1.0 tokens/s\n".repeat(5000);
        let setting = "INFO non-default args: {'tensor_parallel_size': 2}\n".repeat(5000);
        let excerpt = of([&*filler, &setting, &filler].concat().as_bytes()).unwrap();
        assert!(excerpt.len() < HEAD + 200);
        let text = String::from_utf8(excerpt).unwrap();
        assert_eq!(console::lines(&text).find(|(_, line)| line.contains("args")).unwrap().0, 5001);
    }

    #[test]
    fn results_far_into_a_log_are_kept() {
        let filler = "INFO Avg generation throughput: 1.0 tokens/s\n".repeat(5000);
        let report = "= PERFORMANCE OVERVIEW \nNumber of requests: 1\nTotal Latency (ms): 2.0000\n";
        let offline =
            "Throughput: 1.00 requests/s, 9.00 total tokens/s, 3.00 output tokens/s\nTotal num prompt tokens: 6\n";
        let excerpt = of([&*filler, report, &filler, offline, &filler].concat().as_bytes()).unwrap();
        let text = String::from_utf8(excerpt).unwrap();
        assert!(text.contains(report) && text.contains(offline));
    }
}
