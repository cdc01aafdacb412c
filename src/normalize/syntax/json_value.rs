//! One JSON value into a document. `jiter` judges the syntax; only repeated keys and ordinary numbers bypass it.

use jiter::{Jiter, JiterError, Peek};

use super::tree::{Item, MAX_DEPTH};
use super::{Content, Document, Key};

const LONGEST_SPELLING: usize = 128;

pub enum Error {
    Syntax(JiterError),
    TooDeep(usize),
}

pub struct Parser<'a> {
    text: &'a [u8],
    pub at: usize,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text: text.as_bytes(), at: 0 }
    }

    /// Skips white space, and tells whether anything follows.
    pub fn has_more(&mut self) -> bool {
        self.step(Jiter::peek).is_ok()
    }

    pub fn value(&mut self, document: &mut Document) -> Result<(), Error> {
        self.nested(Key::default(), 0, document)
    }

    /// A `Jiter` keeps no state but its place, so a new one can take each step.
    #[inline(always)]
    fn step<T>(&mut self, step: impl FnOnce(&mut Jiter<'a>) -> Result<T, JiterError>) -> Result<T, Error> {
        let (start, mut jiter) = (self.at, Jiter::new(&self.text[self.at..]).with_allow_inf_nan());
        let outcome = step(&mut jiter);
        self.at = self.text.len().min(start + jiter.current_index());
        outcome.map_err(|error| Error::Syntax(JiterError { index: start + error.index, ..error }))
    }

    #[inline(always)]
    fn nested(&mut self, key: Key, depth: usize, document: &mut Document) -> Result<(), Error> {
        if let Some((number, length)) = plain_number(&self.text[self.at..]) {
            self.at += length;
            document.push_value(key, Content::Number(number));
            return Ok(());
        }
        let container = self.step(|jiter| {
            match jiter.peek()? {
                peek @ (Peek::Array | Peek::Object) => return Ok(Some(peek)),
                Peek::String => document.push_value(key, Content::Text(jiter.known_str()?)),
                Peek::Null => _ = document.push(key, jiter.known_null().map(|()| Item::Null)?),
                peek @ (Peek::True | Peek::False) => _ = document.push(key, Item::Bool(jiter.known_bool(peek)?)),
                peek => document.push_value(key, Content::Number(jiter.known_float(peek)?)),
            }
            Ok(None)
        });
        match container? {
            None => Ok(()),
            Some(_) if depth == MAX_DEPTH => Err(Error::TooDeep(self.at)),
            Some(Peek::Array) => self.array(key, depth, document),
            Some(_) => self.object(key, depth, document),
        }
    }

    fn array(&mut self, key: Key, depth: usize, document: &mut Document) -> Result<(), Error> {
        let at = document.push(key, Item::Array(0));
        let mut next = self.step(Jiter::known_array)?;
        while next.is_some() {
            self.nested(Key::default(), depth + 1, document)?;
            next = self.step(Jiter::array_step)?;
        }
        document.close(at);
        Ok(())
    }

    fn object(&mut self, key: Key, depth: usize, document: &mut Document) -> Result<(), Error> {
        let (at, mut is_first) = (document.push(key, Item::Object(0)), true);
        loop {
            let key = match self.expected_key(is_first, document) {
                Some(key) => key,
                None if let Some(key) = self.key(is_first, document)? => key,
                None => break,
            };
            self.nested(key, depth + 1, document)?;
            is_first = false;
        }
        document.close(at);
        Ok(())
    }

    /// Rows repeat their keys byte for byte, so most are recognised rather than parsed.
    #[inline(always)]
    fn expected_key(&mut self, is_first: bool, document: &mut Document) -> Option<Key> {
        let key = document.expected_key();
        let spelling = &document.keys[key.0 as usize].in_json;
        let is_there = is_first == (*spelling.first()? == b'{') && starts_with(&self.text[self.at..], spelling);
        is_there
            .then(|| {
                self.at += spelling.len();
                key
            })
            .inspect(|&key| document.last_key = key)
    }

    #[inline(never)]
    fn key(&mut self, is_first: bool, document: &mut Document) -> Result<Option<Key>, Error> {
        let from = self.at;
        let key = self.step(|jiter| {
            let name = if is_first { jiter.known_object() } else { jiter.next_key() };
            Ok(name?.map(|name| document.key(name)))
        })?;
        if let Some(key) = key.filter(|_| self.has_more() && self.at - from <= LONGEST_SPELLING) {
            self.text[from..self.at].clone_into(&mut document.keys[key.0 as usize].in_json);
        }
        Ok(key)
    }
}

/// `fast_float2` is quicker than `jiter`, but also takes `01`, `.5` and `1.`, which JSON forbids.
#[inline(always)]
fn plain_number(text: &[u8]) -> Option<(f64, usize)> {
    match text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count()) {
        ([] | [b'0', _, ..], _) => None,
        (_, [b'.', fraction @ ..]) if !fraction.first().is_some_and(u8::is_ascii_digit) => None,
        (digits, [b',', ..]) if digits.len() < 16 => {
            Some((digits.iter().fold(0, |whole, digit| 10 * whole + i64::from(digit - b'0')) as f64, digits.len()))
        }
        _ => fast_float2::parse_partial(text).ok(),
    }
}

/// For a key's usual length, two comparisons of words are quicker than a call to `memcmp`.
#[inline(always)]
fn starts_with(text: &[u8], start: &[u8]) -> bool {
    fn ends_agree<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk::<N>() && a.last_chunk::<N>() == b.last_chunk::<N>()
    }
    text.get(..start.len()).is_some_and(|text| match start.len() {
        4..8 => ends_agree::<4>(text, start),
        8..16 => ends_agree::<8>(text, start),
        16..=32 => ends_agree::<16>(text, start),
        _ => text == start,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::normalize::syntax::Value;

    fn json(value: Value) -> Json {
        match value.content() {
            Content::Null => Json::Null,
            Content::Bool(flag) => json!(flag),
            Content::Number(number) => json!(number),
            Content::Text(text) => json!(text),
            Content::Array => value.children().map(json).collect(),
            Content::Object => value.children().map(|field| (field.key(), json(field))).collect(),
        }
    }

    fn with_floats(value: Json) -> Json {
        match value {
            Json::Number(number) => json!(number.as_f64()),
            Json::Array(items) => items.into_iter().map(with_floats).collect(),
            Json::Object(fields) => fields.into_iter().map(|(key, value)| (key, with_floats(value))).collect(),
            other => other,
        }
    }

    /// The document keeps its keys from one text to the next, so the short cuts are taken wherever they can be.
    #[test]
    fn it_agrees_with_serde_json_on_every_small_change_to_a_list_of_rows() {
        let row = r#"{"a":10.25,"mean_ttft": 0.5e1,"a_name_of_twenty_bytes":"é\n","b":[1,-2,{"a":null}]}"#;
        let (original, mut document): (Vec<char>, _) =
            (format!("[{row},{row}]").chars().collect(), Document::default());
        for at in 0..original.len() {
            for (removed, added) in
                [(1, "")].into_iter().chain("{}[],:\".0e x".matches(|_| true).flat_map(|c| [(0, c), (1, c)]))
            {
                let mut changed = original.clone();
                changed.splice(at..at + removed, added.chars());
                for text in [String::from_iter(&original), String::from_iter(changed)] {
                    document.clear();
                    let mut parser = Parser::new(&text);
                    let is_whole = parser.value(&mut document).is_ok() && !parser.has_more();
                    let expected = serde_json::from_str(&text).ok().map(with_floats);
                    assert_eq!(is_whole.then(|| json(document.root())), expected, "{text}");
                }
            }
        }
    }
}
