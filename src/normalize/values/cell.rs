//! Turns a value into a column's cell, or says why it cannot be one.

use super::{Cell, Cells, Problem, Style, dimension, flag, moment, number, time_unit, with_unit};
use crate::schema::{Col, Extreme, Role, Type};

const LONGEST_NAME: usize = 300;

/// What `text` states when it is given for `col`. A latency or duration is taken in the column's own unit.
pub fn cells(col: Col, text: &str, style: Style) -> Result<Cells, Problem> {
    let one = |number: Option<f64>| Vec::from_iter(number.map(|number| (col, Cell::Number(number))));
    match col.kind() {
        Type::Text if text.len() > LONGEST_NAME => Err(Problem::Bad("is too long for a name")),
        Type::Text => dimension(col, &crate::secrets::scrub(&crate::text::plain(text))),
        Type::Date => Ok(one(Some(moment(text, style.date_order)?.days_in(style.zone)))),
        Type::Boolean => Ok(one(Some(flag(text).ok_or(Problem::Bad("is neither true nor false"))?.into()))),
        _ if col.role() == Role::Instant => {
            moment(text, style.date_order).map_or(Ok(None), |moment| moment.instant_in(style.zone)).map(one)
        }
        _ => Ok(one(measure(col, text, Some(1.0), style)?)),
    }
}

/// A number for `col` from text, which may carry its own unit. `scale` is that of the field's name.
#[inline]
pub fn measure(col: Col, text: &str, scale: Option<f64>, style: Style) -> Result<Option<f64>, Problem> {
    let is_count = col.kind() == Type::Integer && scale == Some(1.0);
    let problem = match number(text, style, is_count) {
        Ok(number) => return checked(col, number, scale),
        Err(_) if text.trim().eq_ignore_ascii_case("none") => return Ok(None),
        Err(problem) => problem,
    };
    let (digits, unit) = with_unit(text).ok_or(problem)?;
    let scale = match time_unit(unit) {
        Some(milliseconds) if col.is_latency() => milliseconds,
        Some(milliseconds) if col.field().unit == "s" => milliseconds / 1e3,
        _ if matches!(col, Col::Isl | Col::Osl) && unit.eq_ignore_ascii_case("k") => 1024.0,
        _ if matches!(col, Col::Concurrency | Col::RequestRate) && unit.eq_ignore_ascii_case("k") => 1000.0,
        _ if col.field().unit == "tok/s" && ["tok/s", "tokens/s", "tps"].contains(&unit) => scale.unwrap_or(1.0),
        _ if col.field().unit == "req/s" && ["req/s", "rps"].contains(&unit) => scale.unwrap_or(1.0),
        _ => return Err(problem),
    };
    checked(col, number(digits, style, false)?, Some(scale))
}

/// The number in the column's unit, `None` if it stands for "nothing", or why it is impossible.
#[inline(always)]
pub fn checked(col: Col, number: f64, scale: Option<f64>) -> Result<Option<f64>, Problem> {
    let number = number * scale.ok_or(Problem::NoUnit)?;
    let is_whole = col.kind() == Type::Integer;
    if (1e-9..=col.field().most).contains(&number) && (!is_whole || number == number as i64 as f64) {
        return Ok(Some(number));
    }
    unusual(col, number)
}

fn unusual(col: Col, number: f64) -> Result<Option<f64>, Problem> {
    let (field, is_whole) = (col.field(), col.kind() == Type::Integer);
    match field.negative {
        _ if !number.is_finite() => Ok(None),
        _ if number == 0.0 => match field.zero {
            Extreme::Value => Ok(Some(0.0)),
            Extreme::Unset => Ok(None),
            Extreme::Unmeasured => Err(Problem::Zero),
            Extreme::Impossible => Err(Problem::Bad("must be at least 1")),
        },
        Extreme::Value if (1e-12..field.most).contains(&number.abs()) => Ok(Some(number)),
        Extreme::Unset if number == -1.0 => Ok(None),
        _ if number < 0.0 => Err(Problem::Bad("is negative")),
        _ if !is_whole || number > field.most => Err(Problem::Bad("is out of any plausible range")),
        // A median of an even number of rounds, or what a factor leaves of 1.001 thousands.
        _ if col.role() == Role::Amount || (number / number.round() - 1.0).abs() < 1e-12 => Ok(Some(number.round())),
        _ => Err(Problem::Bad("is not a whole number")),
    }
}
