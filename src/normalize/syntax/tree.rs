//! One tree for JSON, YAML, console blocks and rows of tables, so that a format does not care how it was saved.
//!
//! The tree is a flat list of nodes in document order, and each distinct key is stored once, so parsing
//! allocates nothing per field.

use foldhash::HashMap;

use super::{Content, Fault, Place};
use crate::normalize::values::Style;
use crate::secrets::scrub;
use crate::text::{digest, words};

pub const MAX_DEPTH: usize = 128;
/// Bounds the memory that keys take when they are kept from one artifact to the next.
const KEYS_KEPT: usize = 20_000;
const MOST_WORDS_IN_KEY: usize = 14;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Key(pub u32);

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub key: Key,
    item: Item,
}

/// Eight-byte fields are split to keep a node at sixteen bytes. A wide tag aligns them, or each copy would stall.
#[derive(Clone, Copy)]
#[repr(u32)]
pub(super) enum Item {
    Null,
    Bool(bool),
    Number([u8; 8]),
    Text {
        start: u32,
        len: u32,
    },
    /// With the number of nodes inside.
    Array(u32),
    Object(u32),
}

impl Item {
    /// Appends a text to `texts`. A list or an object becomes null.
    #[inline(always)]
    pub fn of(content: Content, texts: &mut String) -> Self {
        match content {
            Content::Bool(flag) => Self::Bool(flag),
            Content::Number(number) => Self::Number(number.to_ne_bytes()),
            Content::Text(text) => {
                let start = texts.len() as u32;
                texts.push_str(text);
                Self::Text { start, len: text.len() as u32 }
            }
            Content::Null | Content::Array | Content::Object => Self::Null,
        }
    }

    #[inline(always)]
    pub fn content(self, texts: &str) -> Content<'_> {
        match self {
            Self::Null => Content::Null,
            Self::Bool(flag) => Content::Bool(flag),
            Self::Number(bytes) => Content::Number(f64::from_ne_bytes(bytes)),
            Self::Text { start, len } => Content::Text(&texts[start as usize..][..len as usize]),
            Self::Array(_) => Content::Array,
            Self::Object(_) => Content::Object,
        }
    }
}

#[derive(Default)]
pub(super) struct KeyName {
    raw: Box<str>,
    folded: Box<str>,
    /// The first key that folded to the same.
    first_spelling: Key,
    /// The key that came after this one last time. Rows repeat their keys, so this spares most look-ups.
    next: Key,
    /// How it was last written in JSON, from the `{` or the value before it up to its own value.
    pub in_json: Vec<u8>,
}

pub struct Document {
    pub(super) nodes: Vec<Node>,
    text: String,
    pub(super) keys: Vec<KeyName>,
    key_ids: HashMap<Box<str>, Key>,
    /// By folded name. Formats mostly ask for names that no file has used, and this says so at once.
    first_spellings: HashMap<Box<str>, Key>,
    pub(super) last_key: Key,
    /// The line or row on which each top-level record starts, by node.
    pub(super) places: Vec<(u32, Place)>,
    /// How the document writes numbers and dates, as far as its own values show.
    pub style: Style,
    /// Rows that were left out, while the rest is read.
    pub faults: Vec<Fault>,
}

impl Default for Document {
    fn default() -> Self {
        Self {
            // Node 0 is what a look-up of something absent gives.
            nodes: vec![Node { key: Key::default(), item: Item::Null }],
            text: String::new(),
            keys: vec![KeyName::default()],
            key_ids: HashMap::default(),
            first_spellings: HashMap::from_iter([("".into(), Key::default())]),
            last_key: Key::default(),
            places: Vec::new(),
            style: Style::default(),
            faults: Vec::new(),
        }
    }
}

impl Document {
    pub fn root(&self) -> Value<'_> {
        Value { document: self, at: u32::from(self.nodes.len() > 1), parent: 0 }
    }

    /// Empties it, but keeps its keys and their ids.
    pub fn clear(&mut self) {
        self.nodes.truncate(1);
        self.text.clear();
        self.places.clear();
        self.faults.clear();
        self.style = Style::default();
    }

    /// Whether it holds so much that it should be replaced rather than cleared.
    pub fn is_bloated(&self) -> bool {
        self.keys.len() > KEYS_KEPT || self.nodes.capacity() * size_of::<Node>() + self.text.capacity() > 64 << 20
    }

    #[inline]
    pub(super) fn expected_key(&self) -> Key {
        self.keys[self.last_key.0 as usize].next
    }

    pub fn key(&mut self, raw: &str) -> Key {
        let guess = self.expected_key();
        let key = match &*self.keys[guess.0 as usize].raw == raw {
            true => guess,
            false => self.key_ids.get(raw).copied().unwrap_or_else(|| self.add_key(raw)),
        };
        self.keys[self.last_key.0 as usize].next = key;
        self.last_key = key;
        key
    }

    fn add_key(&mut self, raw: &str) -> Key {
        let key = Key(self.keys.len() as u32);
        // Keys end up in locations, labels and findings, and some files are keyed by prompt or by endpoint.
        let safe = match raw.split_whitespace().count() > MOST_WORDS_IN_KEY {
            true => format!("text-{}", &digest(raw)[..8]),
            false => scrub(raw),
        };
        let folded: Box<str> = words(&safe).join("_").into();
        let first_spelling = *self.first_spellings.entry(folded.clone()).or_insert(key);
        self.keys.push(KeyName { raw: safe.into(), folded, first_spelling, ..KeyName::default() });
        self.key_ids.insert(raw.into(), key);
        key
    }

    pub(super) fn push(&mut self, key: Key, item: Item) -> usize {
        self.nodes.push(Node { key, item });
        self.nodes.len() - 1
    }

    #[inline(always)]
    pub fn push_value(&mut self, key: Key, content: Content) {
        let item = Item::of(content, &mut self.text);
        self.push(key, item);
    }

    pub fn open_array(&mut self, key: Key) -> usize {
        self.push(key, Item::Array(0))
    }

    pub fn open_object(&mut self, key: Key) -> usize {
        self.push(key, Item::Object(0))
    }

    /// Ends the array or object that was opened at `at`.
    pub fn close(&mut self, at: usize) {
        let inside = (self.nodes.len() - at - 1) as u32;
        if let Item::Array(len) | Item::Object(len) = &mut self.nodes[at].item {
            *len = inside;
        }
    }

    /// Notes the line or row of the record that is pushed next.
    pub fn place(&mut self, place: Place) {
        self.places.push((self.nodes.len() as u32, place));
    }
}

/// A place in a document. Looking up what is not there gives a null value, so look-ups chain.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    document: &'a Document,
    at: u32,
    parent: u32,
}

impl<'a> Value<'a> {
    #[inline(always)]
    pub fn content(self) -> Content<'a> {
        self.node().item.content(&self.document.text)
    }

    /// The items of an array or the fields of an object.
    pub fn children(self) -> impl Iterator<Item = Value<'a>> + Clone {
        let (mut at, end) = (self.at + 1, self.end());
        std::iter::from_fn(move || {
            let child = (at < end).then_some(Value { document: self.document, at, parent: self.at })?;
            at = child.end();
            Some(child)
        })
    }

    /// Its children, and after each all that lies inside it. Of a flat object, that is quicker than `children`.
    pub fn descendants(self) -> impl ExactSizeIterator<Item = Value<'a>> {
        (self.at + 1..self.end()).map(move |at| Value { document: self.document, at, parent: self.at })
    }

    /// The fields of an object. Anything else has none.
    pub fn fields(self) -> impl Iterator<Item = Value<'a>> + Clone {
        if self.is_object() { self } else { self.absent() }.children()
    }

    /// The field with this name, written in lower case with underscores whatever the document's spelling.
    pub fn get(self, name: &str) -> Value<'a> {
        let Document { first_spellings, keys, .. } = self.document;
        let find = |wanted: &Key| self.fields().find(|field| keys[field.key_id().0 as usize].first_spelling == *wanted);
        first_spellings.get(name).and_then(find).unwrap_or(self.absent())
    }

    /// Follows names, and `0` for a first item, through `a/b/0/c`.
    pub fn at(self, path: &str) -> Value<'a> {
        let step = |name: &str| if name == "0" { self.first() } else { self.get(name) };
        match path.bytes().position(|byte| byte == b'/') {
            Some(slash) => step(&path[..slash]).at(&path[slash + 1..]),
            None => step(path),
        }
    }

    /// The first of `paths` that holds a value.
    pub fn any(self, paths: &[&str]) -> Value<'a> {
        paths.iter().map(|path| self.at(path)).find(|value| !value.is_missing()).unwrap_or(self.absent())
    }

    /// The fields of the object that holds it.
    pub fn siblings(self) -> impl Iterator<Item = Value<'a>> + Clone {
        Value { at: self.parent, parent: 0, ..self }.fields()
    }

    pub fn first(self) -> Value<'a> {
        self.children().next().filter(|_| self.is_array()).unwrap_or(self.absent())
    }

    /// What a look-up of something absent gives.
    pub fn absent(self) -> Value<'a> {
        Value { at: 0, ..self }
    }

    /// Whether the field exists, even as null.
    pub fn has(self, name: &str) -> bool {
        self.get(name).at != 0
    }

    pub fn has_all(self, names: &[&str]) -> bool {
        names.iter().all(|name| self.has(name))
    }

    pub fn has_any(self, names: &[&str]) -> bool {
        names.iter().any(|name| self.has(name))
    }

    pub fn is_object(self) -> bool {
        matches!(self.node().item, Item::Object(_))
    }

    pub fn is_array(self) -> bool {
        matches!(self.node().item, Item::Array(_))
    }

    /// Whether it is a finite number that was written as one.
    #[inline(always)]
    pub fn is_number(self) -> bool {
        matches!(self.content(), Content::Number(number) if number.is_finite())
    }

    #[inline]
    pub fn is_container(self) -> bool {
        matches!(self.node().item, Item::Array(_) | Item::Object(_))
    }

    #[inline(always)]
    pub fn is_missing(self) -> bool {
        self.content().is_missing()
    }

    pub fn text(self) -> &'a str {
        self.content().text()
    }

    pub fn number(self) -> Option<f64> {
        self.content().number(self.style())
    }

    pub fn flag(self) -> Option<bool> {
        self.content().flag()
    }

    pub fn style(self) -> Style {
        self.document.style
    }

    #[inline]
    pub fn key_id(self) -> Key {
        self.node().key
    }

    pub fn key(self) -> &'a str {
        &self.document.keys[self.node().key.0 as usize].raw
    }

    pub fn folded_key(self) -> &'a str {
        &self.document.keys[self.node().key.0 as usize].folded
    }

    /// Its key, after its parent's if that has one.
    pub fn name(self) -> String {
        let parent = Value { at: self.parent, ..self }.key();
        [parent, self.key()].into_iter().filter(|key| !key.is_empty()).collect::<Vec<_>>().join(".")
    }

    /// Tells it from every other value of its document.
    pub fn id(self) -> u32 {
        self.at
    }

    /// Tells it from the values of other documents too.
    pub fn address(self) -> usize {
        (std::ptr::from_ref(self.document) as usize).rotate_left(32) ^ self.at as usize
    }

    /// Known for a top-level record of a document that has lines or rows.
    pub fn place(self) -> Option<Place> {
        let places = &self.document.places;
        let found = places.binary_search_by_key(&self.at, |&(node, _)| node).ok()?;
        Some(places[found].1)
    }

    #[inline]
    fn node(self) -> &'a Node {
        &self.document.nodes[self.at as usize]
    }

    #[inline]
    fn end(self) -> u32 {
        match self.node().item {
            Item::Array(inside) | Item::Object(inside) => self.at + 1 + inside,
            _ => self.at + 1,
        }
    }
}
