//! What a value of a tree or a cell of a grid holds, and where it is.

use std::borrow::Cow;
use std::fmt;

use crate::normalize::values::{self, Style};

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u64)]
pub enum Content<'a> {
    Null,
    Bool(bool),
    Number(f64),
    Text(&'a str),
    Array,
    Object,
}

/// Counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Line(u32),
    Row(u32),
    Column(u32),
    Cell(u32, u32),
    Record(u32),
}

impl<'a> Content<'a> {
    /// Null, not finite, or one of the words that people write for nothing.
    #[inline(always)]
    pub fn is_missing(self) -> bool {
        match self {
            Self::Null => true,
            Self::Number(number) => !number.is_finite(),
            Self::Text(text) => values::is_blank(text),
            _ => false,
        }
    }

    /// Whether nothing at all is written.
    #[inline]
    pub fn is_empty(self) -> bool {
        matches!(self, Self::Null | Self::Text(""))
    }

    /// Whether it is written as a number, in any style and perhaps with a unit.
    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Number(_)) || values::is_numeric(self.text())
    }

    /// Its text, or the empty string.
    pub fn text(self) -> &'a str {
        if let Self::Text(text) = self { text.trim() } else { "" }
    }

    /// Any single value as text.
    pub fn shown(self) -> Cow<'a, str> {
        match self {
            Self::Number(number) => number.to_string().into(),
            Self::Bool(flag) => flag.to_string().into(),
            _ => self.text().into(),
        }
    }

    /// Its number, whether written as one or as text.
    pub fn number(self, style: Style) -> Option<f64> {
        match self {
            Self::Number(number) => Some(number),
            Self::Text(text) => values::number(text, style, false).ok(),
            _ => None,
        }
        .filter(|number| number.is_finite())
    }

    pub fn flag(self) -> Option<bool> {
        match self {
            Self::Bool(flag) => Some(flag),
            Self::Number(number) if number == 0.0 || number == 1.0 => Some(number == 1.0),
            _ => values::flag(self.text()),
        }
    }
}

impl Place {
    pub fn number(self) -> u32 {
        let (Self::Line(number)
        | Self::Row(number)
        | Self::Column(number)
        | Self::Cell(number, _)
        | Self::Record(number)) = self;
        number
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Line(line) => write!(f, "line {line}"),
            Self::Row(row) => write!(f, "row {row}"),
            Self::Column(column) => write!(f, "column {column}"),
            Self::Cell(row, column) => write!(f, "row {row}, column {column}"),
            Self::Record(record) => write!(f, "record {record}"),
        }
    }
}
