//! JSON as Python writes it (`NaN`, `Infinity`), and several values in one file.

use jiter::{Jiter, JiterError, Peek};

use super::{Document, Fault, Item, Key, MAX_DEPTH};

const LONGEST_SPELLING: usize = 128;

enum Error {
    Syntax(JiterError),
    TooDeep(usize),
}

impl From<JiterError> for Error {
    fn from(error: JiterError) -> Self {
        Self::Syntax(error)
    }
}

/// `by_line` says that the file is meant to hold one value a line, so that a bad line costs only itself.
pub fn parse(text: &str, by_line: bool, document: &mut Document) -> Result<(), Fault> {
    let text = text.trim_end_matches(|c: char| c.is_whitespace() || c == '\0' || c == '\x1a');
    // Growing would copy the nodes, and what is reserved but never written costs no memory.
    document.nodes.reserve(text.len() / 8);
    let mut first = Parser::new(text);
    let parsed = first.value(document);
    let end = first.index().min(text.len());
    let is_one_line = || memchr::memchr2(b'\n', b'\r', text.as_bytes()[..end].trim_ascii()).is_none();
    match parsed {
        Ok(()) if first.jiter.finish().is_ok() => Ok(()),
        Ok(()) if is_one_line() => lines(text, document),
        Ok(()) => {
            document.clear();
            let root = document.push(Key::default(), Item::Array(0));
            values(text, 1, document)?;
            document.close(root);
            Ok(())
        }
        Err(error @ Error::Syntax(_)) if by_line => lines(text, document).map_err(|_| fault(error, text, 1)),
        Err(error) => Err(fault(error, text, 1)),
    }
}

fn lines(text: &str, document: &mut Document) -> Result<(), Fault> {
    document.clear();
    let root = document.push(Key::default(), Item::Array(0));
    let separator = if text.contains('\n') { '\n' } else { '\r' };
    for (index, line) in text.split(separator).enumerate() {
        let (nodes, places) = (document.nodes.len(), document.places.len());
        match values(line.trim_start_matches('\u{feff}'), index + 1, document) {
            Ok(()) => {}
            Err(fault) if fault.code == "too_deep" => return Err(fault),
            Err(fault) => {
                document.nodes.truncate(nodes);
                document.places.truncate(places);
                document.add_fault(Fault { code: "bad_row", ..fault });
            }
        }
    }
    document.close(root);
    let has_records = document.root().children().any(|value| value.is_container());
    match has_records {
        false if !document.faults.is_empty() => Err(Fault { code: "unparsable", ..document.faults.remove(0) }),
        _ => Ok(()),
    }
}

/// Every value in `text`, which starts on `first_line`.
fn values(text: &str, first_line: usize, document: &mut Document) -> Result<(), Fault> {
    let (mut parser, mut line, mut counted) = (Parser::new(text), first_line, 0);
    while parser.jiter.peek().is_ok() {
        line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..parser.index()]).count();
        counted = parser.index();
        document.place(line);
        parser.value(document).map_err(|error| fault(error, text, first_line))?;
    }
    Ok(())
}

struct Parser<'a> {
    text: &'a [u8],
    /// It keeps no state but its place, so a new one can take over anywhere.
    jiter: Jiter<'a>,
    /// Where in `text` it started.
    start: usize,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Self {
        Self { text: text.as_bytes(), jiter: Jiter::new(text.as_bytes()).with_allow_inf_nan(), start: 0 }
    }

    fn index(&self) -> usize {
        self.start + self.jiter.current_index()
    }

    #[inline]
    fn skip_to(&mut self, index: usize) {
        (self.jiter, self.start) = (Jiter::new(&self.text[index..]).with_allow_inf_nan(), index);
    }

    fn value(&mut self, document: &mut Document) -> Result<(), Error> {
        self.nested(Key::default(), 0, document).map_err(|error| match error {
            Error::Syntax(error) => Error::Syntax(JiterError { index: self.start + error.index, ..error }),
            other => other,
        })
    }

    #[inline(always)]
    fn nested(&mut self, key: Key, depth: usize, document: &mut Document) -> Result<(), Error> {
        match self.jiter.peek()? {
            Peek::Array | Peek::Object if depth == MAX_DEPTH => return Err(Error::TooDeep(self.index())),
            Peek::Object => self.object(key, depth, document)?,
            Peek::Array => self.array(key, depth, document)?,
            Peek::String => document.push_text(key, self.jiter.known_str()?),
            Peek::Null => _ = document.push(key, self.jiter.known_null().map(|()| Item::Null)?),
            peek @ (Peek::True | Peek::False) => _ = document.push(key, Item::Bool(self.jiter.known_bool(peek)?)),
            peek => document.push_number(key, self.number(peek)?),
        }
        Ok(())
    }

    /// `fast_float2` takes half as long, but also takes what JSON forbids, so it gets only the ordinary numbers.
    #[inline(always)]
    fn number(&mut self, peek: Peek) -> Result<f64, JiterError> {
        let (from, rest) = (self.index(), &self.text[self.index()..]);
        if let [b'1'..=b'9', ..] | [b'0', b'.', ..] = rest
            && let Ok((number, length)) = fast_float2::parse_partial(rest)
            && rest[length - 1] != b'.'
        {
            self.skip_to(from + length);
            return Ok(number);
        }
        self.jiter.known_float(peek)
    }

    fn array(&mut self, key: Key, depth: usize, document: &mut Document) -> Result<(), Error> {
        let at = document.push(key, Item::Array(0));
        let mut next = self.jiter.known_array()?;
        while next.is_some() {
            self.nested(Key::default(), depth + 1, document)?;
            next = self.jiter.array_step()?;
        }
        document.close(at);
        Ok(())
    }

    fn object(&mut self, key: Key, depth: usize, document: &mut Document) -> Result<(), Error> {
        let (at, mut is_first) = (document.push(key, Item::Object(0)), true);
        while let Some(key) = self.key(std::mem::take(&mut is_first), document)? {
            self.nested(key, depth + 1, document)?;
        }
        document.close(at);
        Ok(())
    }

    /// Rows repeat their keys byte for byte, so most are recognised rather than parsed.
    #[inline(always)]
    fn key(&mut self, is_first: bool, document: &mut Document) -> Result<Option<Key>, JiterError> {
        let (from, expected) = (self.index(), document.expected_key());
        let spelling = &document.keys[expected.0 as usize].in_json;
        if spelling.first().is_some_and(|&first| is_first == (first == b'{')) && self.text[from..].starts_with(spelling)
        {
            self.skip_to(from + spelling.len());
            document.last_key = expected;
            return Ok(Some(expected));
        }
        let name = if is_first { self.jiter.known_object()? } else { self.jiter.next_key()? };
        let Some(key) = name.map(|name| document.key(name)) else { return Ok(None) };
        if self.index() - from <= LONGEST_SPELLING {
            self.text[from..self.index()].clone_into(&mut document.keys[key.0 as usize].in_json);
        }
        Ok(Some(key))
    }
}

fn fault(error: Error, text: &str, first_line: usize) -> Fault {
    let position = |index: usize| {
        let at = jiter::LinePosition::find(text.as_bytes(), index.min(text.len()));
        format!("line {}, column {}", at.line + first_line - 1, at.column)
    };
    match error {
        Error::TooDeep(index) => Fault::too_deep(position(index)),
        Error::Syntax(JiterError { error_type, index }) if index >= text.trim_end().len() => {
            let message = format!("the JSON ends too early ({error_type}), so it was cut off. Upload it again");
            Fault::new("truncated", Some(position(index)), message)
        }
        Error::Syntax(JiterError { error_type, index }) => {
            let cause = match text.as_bytes().get(index) {
                Some(b'`') => "a code fence".to_owned(),
                Some(b'/' | b'#') => "a comment".to_owned(),
                Some(b'\'') => "single quotes, as Python prints them".to_owned(),
                Some(b'<') => "markup, such as a server's error page".to_owned(),
                _ => error_type.to_string(),
            };
            let message = format!("not valid JSON ({cause}). Mend it, or exclude the file");
            Fault::new("unparsable", Some(position(index)), message)
        }
    }
}
