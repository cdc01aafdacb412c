//! One row of any base table while it is being read.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::rc::Rc;

use serde::{Serialize, Serializer};

use crate::normalize::values::{Cell, checked};
use crate::schema::Col;

/// How a run may be combined with others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// One execution of a benchmark, which may have been repeated.
    Round,
    /// A row that may or may not be a repeat of its look-alikes, and so stays apart.
    Single,
    /// Already reduced from its rounds by the artifact.
    Summary,
    /// The requests of several runs together, which make no point.
    Pooled,
}

/// The value of a field that has no column.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Json {
    Flag(bool),
    Whole(i64),
    Number(f64),
    Text(#[serde(serialize_with = "text")] Rc<str>),
    List(Vec<Json>),
}

fn text<S: Serializer>(text: &Rc<str>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(text)
}

impl Json {
    pub fn number(number: f64) -> Self {
        if number.fract() == 0.0 && number.abs() < 1e15 { Self::Whole(number as i64) } else { Self::Number(number) }
    }
}

pub type Fields = Vec<(Rc<str>, Json)>;

#[derive(Clone)]
pub struct Record {
    /// Boxed, since a record is passed on by value several times for each row.
    texts: Box<[Option<Rc<str>>; Col::TEXTS]>,
    /// Dates are days and flags are 0 or 1. NaN is NULL.
    numbers: Box<[f64; Col::COUNT - Col::TEXTS]>,
    pub labels: Fields,
    pub extra: Fields,
    pub kind: Kind,
    /// The keys that tell it from its siblings, when nothing says what they stand for.
    pub group: Option<Rc<str>>,
}

impl Default for Record {
    fn default() -> Self {
        let (texts, numbers) = (Box::new([const { None }; Col::TEXTS]), Box::new([f64::NAN; Col::COUNT - Col::TEXTS]));
        Self { texts, numbers, labels: Vec::new(), extra: Vec::new(), kind: Kind::Single, group: None }
    }
}

impl Record {
    #[inline]
    pub fn text(&self, col: Col) -> Option<&str> {
        self.texts[col as usize].as_deref()
    }

    #[inline]
    pub fn shared_text(&self, col: Col) -> Option<&Rc<str>> {
        self.texts[col as usize].as_ref()
    }

    #[inline]
    pub fn number(&self, col: Col) -> Option<f64> {
        Some(self.numbers[col as usize - Col::TEXTS]).filter(|number| !number.is_nan())
    }

    pub fn cell(&self, col: Col) -> Option<Cell> {
        match self.texts.get(col as usize) {
            Some(text) => text.clone().map(Cell::Text),
            None => self.number(col).map(Cell::Number),
        }
    }

    pub fn has(&self, col: Col) -> bool {
        self.texts.get(col as usize).map_or_else(|| self.number(col).is_some(), Option::is_some)
    }

    pub fn has_load(&self) -> bool {
        self.has(Col::Concurrency) || self.has(Col::RequestRate)
    }

    #[inline]
    pub fn set(&mut self, col: Col, number: impl Into<Option<f64>>) {
        self.numbers[col as usize - Col::TEXTS] = number.into().filter(|number| number.is_finite()).unwrap_or(f64::NAN);
    }

    /// `scale` is what the number was multiplied by. That of a latency tells later how finely it was rounded.
    #[inline]
    pub fn set_scaled(&mut self, col: Col, number: Option<f64>, scale: Option<f64>) {
        self.set(col, number);
        if col.is_latency() {
            self.set(Col::LatencyScale, scale);
        }
    }

    /// For a number that was worked out rather than read. An impossible one leaves the cell empty.
    pub fn set_checked(&mut self, col: Col, number: Option<f64>) {
        self.set(col, number.and_then(|number| checked(col, number, Some(1.0)).ok()?));
    }

    pub fn set_text(&mut self, col: Col, text: impl Into<Rc<str>>) {
        self.texts[col as usize] = Some(text.into());
    }

    pub fn set_flag(&mut self, col: Col, flag: impl Into<Option<bool>>) {
        self.set(col, flag.into().map(f64::from));
    }

    pub fn set_cell(&mut self, col: Col, cell: Option<&Cell>) {
        match cell {
            Some(Cell::Number(number)) => self.set(col, *number),
            Some(Cell::Text(text)) => self.set_text(col, text.clone()),
            None => self.clear(&[col]),
        }
    }

    pub fn set_cells(&mut self, cells: &[(Col, Cell)]) {
        cells.iter().for_each(|(col, cell)| self.set_cell(*col, Some(cell)));
    }

    pub fn clear(&mut self, cols: &[Col]) {
        for &col in cols {
            match self.texts.get_mut(col as usize) {
                Some(text) => *text = None,
                None => self.set(col, None),
            }
        }
    }

    pub fn label(&mut self, name: &str, text: &str) {
        self.labels.push((name.into(), Json::Text(text.into())));
    }

    pub fn location(&self) -> &str {
        self.text(Col::Location).unwrap_or_default()
    }

    /// A copy for something inside this record, at `step` below its location.
    pub fn inside(&self, step: impl std::fmt::Display) -> Self {
        let mut child = self.clone();
        child.locate(self.location(), step);
        child
    }

    pub fn locate(&mut self, below: &str, step: impl std::fmt::Display) {
        let mut location = String::with_capacity(below.len() + 24);
        _ = write!(location, "{step}");
        if !below.is_empty() {
            location = format!("{below}{}{location}", if location.starts_with('[') { "" } else { "." });
        }
        self.set_text(Col::Location, location);
    }

    pub fn filled(&self) -> Vec<Col> {
        let (texts, numbers) = (self.texts.iter().map(Option::is_some), self.numbers.iter().map(|own| !own.is_nan()));
        let mut filled = Vec::with_capacity(64);
        Col::all().zip(texts).filter(|(_, has)| *has).for_each(|(col, _)| filled.push(col));
        Col::all().skip(Col::TEXTS).zip(numbers).filter(|(_, has)| *has).for_each(|(col, _)| filled.push(col));
        filled
    }

    /// Whether it has nothing but its source, artifact and folder.
    pub fn is_blank(&self) -> bool {
        let has_fields = !self.labels.is_empty() || !self.extra.is_empty() || self.group.is_some();
        let is_lineage = |col: &Col| matches!(col, Col::Source | Col::Artifact | Col::Folder);
        !has_fields && self.kind == Kind::Single && self.filled().iter().all(is_lineage)
    }

    /// Forgets what was measured, and keeps what describes the setup.
    pub fn without_results(mut self) -> Self {
        Col::all().filter(|col| col.is_result()).for_each(|col| self.set(col, None));
        self.extra.clear();
        self.kind = Kind::Single;
        self
    }
}

/// Writes fields as JSON. The row before often has the same names, or even values, so the last answer is kept.
#[derive(Default)]
pub struct JsonWriter {
    fields: Fields,
    /// The place of each field to write, its key and its value.
    members: Vec<(usize, String, Vec<u8>)>,
    json: Vec<u8>,
    object: Option<Rc<str>>,
}

impl JsonWriter {
    /// An object with sorted keys. Of two fields with one name, the later is kept.
    pub fn object(&mut self, fields: &Fields) -> Option<Rc<str>> {
        if fields.is_empty() {
            return None;
        }
        let pairs = || fields.iter().zip(&self.fields);
        if fields.len() != self.fields.len() || !pairs().all(|(new, old)| Rc::ptr_eq(&new.0, &old.0) || new.0 == old.0)
        {
            let mut places = BTreeMap::new();
            places.extend(fields.iter().map(|(name, _)| &**name).zip(0..));
            let member = |(name, at)| (at, format!("{}:", serde_json::Value::from(name)), Vec::new());
            self.members = places.into_iter().map(member).collect();
            self.fields.clone_from(fields);
        } else if pairs().all(|(new, old)| new.1 == old.1) {
            return self.object.clone();
        }
        self.json.clear();
        for (at, key, value) in &mut self.members {
            if value.is_empty() || fields[*at].1 != self.fields[*at].1 {
                self.fields[*at].1 = fields[*at].1.clone();
                value.clear();
                serde_json::to_writer(&mut *value, &fields[*at].1).ok()?;
            }
            self.json.push(if self.json.is_empty() { b'{' } else { b',' });
            self.json.extend_from_slice(key.as_bytes());
            self.json.extend_from_slice(value);
        }
        self.json.push(b'}');
        self.object = std::str::from_utf8(&self.json).ok().map(Rc::from);
        self.object.clone()
    }
}
