//! Single values as people write them: numbers, dates, flags and the names of things.

mod cell;
mod date;
mod names;
mod number;

pub use cell::{cells, checked, measure};
pub use date::{CLOCK_CHANGE, Moment, bare_day, day_of, moment};
pub use names::{Cell, Cells, dimension, is_engine, lengths};
pub use number::{is_numeric, number, with_unit};

use chrono_tz::Tz;

use crate::pipeline::{DateOrder, Decimal};

/// Why a value cannot be used, as the end of "it is …, which …".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    Bad(&'static str),
    Ambiguous(&'static str),
    /// Harnesses write 0 for a time that they could not measure.
    Zero,
    /// A latency whose unit nothing states.
    NoUnit,
}

/// The conventions of one document.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    pub decimal: Option<Decimal>,
    /// Whether `1.234` might be a thousand and more.
    pub doubts_point: bool,
    pub date_order: Option<DateOrder>,
    /// Of the times that state none. Without it they are in UTC.
    pub zone: Option<Tz>,
}

/// What the unambiguous cells of a table say about the ambiguous ones.
#[derive(Default)]
pub struct Evidence {
    point: bool,
    comma: bool,
    day_first: bool,
    month_first: bool,
}

impl Evidence {
    pub fn add(&mut self, cell: &str) {
        if !cell.starts_with(|c: char| c.is_ascii_digit()) {
            return;
        }
        let is_news = |byte: u8| byte == b',' && !self.comma || byte == b'.' && !self.point;
        if cell.bytes().any(is_news) {
            let (point, comma) = number::readings(cell);
            self.point |= point.is_some() && comma.is_none();
            self.comma |= comma.is_some() && point.is_none();
        }
        match (cell.len() > 5).then(|| date::evident_order(cell)).flatten() {
            Some(DateOrder::Dmy) => self.day_first = true,
            Some(DateOrder::Mdy) => self.month_first = true,
            _ => {}
        }
    }

    pub fn has_seen_point(&self) -> bool {
        self.point
    }

    /// `is_continental` says that the delimiter is the one that goes with decimal commas.
    pub fn style(&self, is_continental: bool) -> Style {
        fn sole<T>(first: (bool, T), second: (bool, T)) -> Option<T> {
            (first.0 != second.0).then_some(if first.0 { first.1 } else { second.1 })
        }
        Style {
            decimal: sole((self.point, Decimal::Point), (self.comma, Decimal::Comma)),
            doubts_point: is_continental || self.comma,
            date_order: sole((self.day_first, DateOrder::Dmy), (self.month_first, DateOrder::Mdy)),
            zone: None,
        }
    }
}

/// Whether `text` is one of the ways to write "nothing" or "no limit". `none` is not, for it can mean "off".
#[inline]
pub fn is_blank(text: &str) -> bool {
    // Nearly every value shows by its first letter that it is none of these.
    !matches!(text.as_bytes(), [first, ..] if first.is_ascii_alphanumeric() && !matches!(first | 32, b'n' | b'i' | b'u'))
        && is_listed_as_blank(text)
}

fn is_listed_as_blank(text: &str) -> bool {
    const BLANKS: [&str; 21] = [
        "",
        "-",
        "--",
        "–",
        "—",
        "?",
        "n/a",
        "#n/a",
        "[n/a]",
        "na",
        "nan",
        ".nan",
        "null",
        "unknown",
        "not set",
        "inf",
        "-inf",
        ".inf",
        "infinity",
        "-infinity",
        "unlimited",
    ];
    let text = text.trim();
    text.len() < 10 && BLANKS.iter().any(|blank| blank.eq_ignore_ascii_case(text))
}

pub fn flag(text: &str) -> Option<bool> {
    let is_among = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(text.trim()));
    if is_among(&["true", "yes", "y", "on", "1", "1.0", "enabled", "pass", "passed", "ok", "success", "valid"]) {
        return Some(true);
    }
    is_among(&["false", "no", "n", "off", "0", "0.0", "disabled", "fail", "failed", "error", "invalid"])
        .then_some(false)
}

/// Milliseconds per unit of time.
pub fn time_unit(unit: &str) -> Option<f64> {
    match &*unit.trim().to_lowercase().replace("/token", "") {
        "s" | "sec" | "secs" | "second" | "seconds" => Some(1e3),
        "ms" | "msec" | "millisecond" | "milliseconds" => Some(1.0),
        "us" | "µs" | "μs" | "microseconds" => Some(1e-3),
        "ns" | "nanoseconds" => Some(1e-6),
        _ => None,
    }
}
