//! Reads a log of any length in blocks of whole rows, on all cores.

use std::io::{self, Read};

use xxhash_rust::xxh3::Xxh3;

use super::{Block, Log};
use crate::normalize::Rules;
use crate::normalize::bind::requests::{self, SAMPLE, Settings};
use crate::normalize::formats::{self, aiperf};
use crate::normalize::shape::{self, Frame, Header, trees};
use crate::normalize::syntax::{self, Document, Fault, Origin, Place, delimited, json};
use crate::normalize::values::Style;
use crate::text::decode;

/// Its cells still fit the processor's cache.
const BLOCK_BYTES: usize = 512 << 10;
/// A longer row is taken to end there, so that a quote that is never closed cannot fill the memory.
const LONGEST_ROW: usize = 64 << 20;

/// How a log is written, as its start shows.
pub struct Layout {
    syntax: Syntax,
    log: Log,
}

#[derive(Clone, PartialEq)]
enum Syntax {
    Delimited(u8, Header),
    Lines,
    AiperfLines,
}

/// Whole rows, and the line on which they start.
struct Text(Vec<u8>, usize);

/// The blocks in a text, and how the rows after it are written.
type Parsed = (Vec<Block>, Vec<Fault>, Syntax);

impl Layout {
    /// `None` if a file that starts so is no log of requests.
    pub fn of(rules: &Rules, path: &str, start: &str) -> Option<Self> {
        let (start, mut document) = (&start[..start.rfind('\n')? + 1], Document::default());
        let knows = |name: &str| rules.fields.meaning(name);
        let (syntax, frame) = if start.trim_start().starts_with('{') && !syntax::is_prose_or_code(path) {
            json::lines(start, 1, &mut document).ok()?;
            let lines = Some(document.root()).filter(|lines| lines.first().place() == Some(Place::Line(1)))?;
            match formats::recognise(lines).or_else(|| formats::recognise(lines.first())) {
                Some(format) if format.name == aiperf::REQUESTS.name => {
                    return Some(Self { syntax: Syntax::AiperfLines, log: Log::default() });
                }
                Some(_) => return None,
                None => (Syntax::Lines, trees::of_objects(lines, SAMPLE)),
            }
        } else {
            let known = std::cell::RefCell::new(foldhash::HashMap::default());
            let knows = |name: &str| *known.borrow_mut().entry(name.to_owned()).or_insert_with(|| knows(name));
            let grid =
                syntax::parse(path, start.as_bytes(), &|grid| shape::judge(grid, &knows), &mut document).ok()?.pop()?;
            let Origin::Delimited(delimiter) = grid.origin else { return None };
            let header = shape::header(&grid, &knows).filter(|header| header.metric.is_none())?;
            let frame = shape::frames(grid, &knows, &mut Vec::new())
                .into_iter()
                .next()
                .filter(|frame| frame.names == header.names)?;
            frame.write(0..1, &mut document);
            formats::recognise(document.root()).is_none().then_some((Syntax::Delimited(delimiter, header), frame))?
        };
        requests::is_log(&frame, &knows)
            .then(|| Self { syntax, log: Log::starting_with(&frame, Settings::learn(&frame, &rules.fields)) })
    }

    /// `text` is the whole log, from its start. The faults are those of single rows.
    pub fn read(self, rules: &Rules, text: impl Read) -> io::Result<(Log, Vec<Fault>)> {
        let Self { mut syntax, mut log } = self;
        log.spool.most_held = Some(rules.max_held);
        let (style, settings) =
            log.header.as_ref().map(|(first, settings)| (first.style, settings.clone())).unwrap_or_default();
        let parse = |text: &Text, syntax: &Syntax| syntax.parse(text, style, &settings, rules);
        let delimiter = if let Syntax::Delimited(delimiter, _) = syntax { Some(delimiter) } else { None };
        let mut cutter = Cutter { text, delimiter, rest: Vec::new(), line: 1, hash: Xxh3::new() };
        let (mut texts, mut faults) = (Vec::from_iter(cutter.next().transpose()?), Vec::new());
        while !texts.is_empty() {
            let (mut parsed, assumed): (Vec<Option<Parsed>>, _) =
                (texts.iter().map(|_| None).collect(), syntax.clone());
            let next = rayon::in_place_scope(|scope| {
                let (parse, assumed) = (&parse, &assumed);
                texts
                    .iter()
                    .zip(&mut parsed)
                    .for_each(|(text, parsed)| scope.spawn(move |_| *parsed = Some(parse(text, assumed))));
                cutter.by_ref().take(8 * rayon::current_num_threads()).collect::<io::Result<Vec<Text>>>()
            });
            for (text, parsed) in texts.iter().zip(parsed) {
                // A block below a new header was parsed under the old one.
                let (blocks, own, after) = parsed.filter(|_| syntax == assumed).unwrap_or_else(|| parse(text, &syntax));
                blocks.into_iter().for_each(|block| log.hold(block));
                own.into_iter().for_each(|fault| fault.add_to(&mut faults));
                syntax = after;
            }
            texts = next?;
        }
        log.digest = crate::text::digest_of(cutter.hash.digest128());
        Ok((log, faults))
    }
}

impl Syntax {
    fn parse(&self, Text(bytes, line): &Text, style: Style, settings: &Settings, rules: &Rules) -> Parsed {
        let (text, mut faults) = (decode(bytes), Vec::new());
        let Self::Delimited(delimiter, header) = self else {
            let mut document = Document::default();
            let failure =
                json::lines(&text, *line, &mut document).err().map(|fault| Fault { code: "bad_row", ..fault });
            let block = match self {
                _ if failure.is_some() => Block::default(),
                Self::Lines => Block::of_frame(&trees::of_objects(document.root(), usize::MAX), settings, rules),
                _ => aiperf::requests(document.root()),
            };
            return (vec![block], document.faults.into_iter().chain(failure).collect(), self.clone());
        };
        let knows = |name: &str| rules.fields.meaning(name);
        let (frames, after) =
            shape::block(delimited::parse(&text, *delimiter, *line), header.clone(), &knows, &mut faults);
        let (logs, others): (Vec<Frame>, Vec<Frame>) =
            frames.into_iter().filter(|frame| frame.len() > 0).partition(|frame| {
                let meanings = || frame.names.iter().map(|name| knows(&name.path()));
                meanings().any(|meaning| meaning.is_bare_latency())
                    && !meanings()
                        .any(|meaning| !meaning.is_bare_latency() && meaning.col().is_some_and(|col| col.is_latency()))
            });
        for other in others {
            let message =
                "a table of another kind lies in a long log of requests; left out. Save it in a file of its own";
            Fault::at(other.row(0).place, "unclear_shape", message).add_to(&mut faults);
        }
        let blocks =
            logs.into_iter().map(|frame| Block::of_frame(&Frame { style, ..frame }, settings, rules)).collect();
        (blocks, faults, Self::Delimited(*delimiter, after.unwrap_or_else(|| header.clone())))
    }
}

struct Cutter<R> {
    text: R,
    /// Set if a line may end inside quotes.
    delimiter: Option<u8>,
    rest: Vec<u8>,
    line: usize,
    hash: Xxh3,
}

impl<R: Read> Iterator for Cutter<R> {
    type Item = io::Result<Text>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut bytes = std::mem::take(&mut self.rest);
        let end = loop {
            let wanted = BLOCK_BYTES.max(bytes.len());
            bytes.reserve(wanted + 1);
            match self.text.by_ref().take(wanted as u64).read_to_end(&mut bytes) {
                Err(error) => return Some(Err(error)),
                Ok(length) if length < wanted || bytes.len() > LONGEST_ROW => break bytes.len(),
                Ok(_) if let Some(end) = last_row_end(&bytes, self.delimiter) => break end,
                Ok(_) => {}
            }
        };
        self.rest = bytes.split_off(end);
        self.hash.update(&bytes);
        let line = self.line;
        self.line += memchr::memchr_iter(b'\n', &bytes).count();
        (!bytes.is_empty()).then_some(Ok(Text(bytes, line)))
    }
}

/// After the last line end outside quotes. As for the CSV reader, a quote opens only at the start of a cell.
fn last_row_end(bytes: &[u8], delimiter: Option<u8>) -> Option<usize> {
    let (mut end, mut outside) = (None, Some(0));
    let last_line_end = |from: usize, to: usize| memchr::memrchr(b'\n', &bytes[from..to]).map(|at| from + at + 1);
    for at in memchr::memchr_iter(b'"', bytes).take_while(|_| delimiter.is_some()) {
        outside = match outside {
            Some(from) if from == at || [Some(b'\n'), delimiter].contains(&Some(bytes[at - 1])) => {
                end = last_line_end(from, at).or(end);
                None
            }
            Some(from) => Some(from),
            None => Some(at + 1),
        };
    }
    outside.and_then(|from| last_line_end(from, bytes.len())).or(end)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_block_never_ends_inside_quotes() {
        for (whole, rest) in
            [("a,b\n", "1,\"x\ny"), ("a,\"x\ny\"\n", "2,"), ("5\" disk,1\n", "\"a\"\"\nb"), ("a\n", "\"x\"\"\n\",")]
        {
            assert_eq!(
                super::last_row_end([whole, rest].concat().as_bytes(), Some(b',')),
                Some(whole.len()),
                "{whole}{rest}"
            );
        }
    }
}
