//! Turns a value into a column's cell, or says why it cannot be one.

use super::{Cell, Cells, Problem, Style, dimension, flag, moment, number, time_unit, with_unit};
use crate::schema::Type;
use crate::schema::base::Col;

const LONGEST_NAME: usize = 300;

/// What `text` states when it is given for `col`. A latency or duration is taken in the column's own unit.
pub fn cells(col: Col, text: &str, style: Style) -> Result<Cells, Problem> {
    let one = |number: Option<f64>| Vec::from_iter(number.map(|number| (col, Cell::Number(number))));
    match col.kind() {
        Type::Text if text.len() > LONGEST_NAME => Err(Problem::Bad("is too long for a name")),
        Type::Text => dimension(col, &crate::secrets::scrub(&crate::text::plain(text))),
        Type::Date => Ok(one(Some(moment(text, style.date_order)?.days()))),
        Type::Boolean => Ok(one(Some(flag(text).ok_or(Problem::Bad("is neither true nor false"))?.into()))),
        _ if col.is_instant() => Ok(one(moment(text, style.date_order).ok().and_then(|moment| moment.instant))),
        _ => Ok(one(measure(col, text, Some(1.0), style)?)),
    }
}

/// A number for `col` from text, which may carry its own unit. `scale` is that of the field's name.
#[inline]
pub fn measure(col: Col, text: &str, scale: Option<f64>, style: Style) -> Result<Option<f64>, Problem> {
    let is_count = col.kind() == Type::Integer;
    let problem = match number(text, style, is_count) {
        Ok(number) => return checked(col, number, scale),
        Err(_) if text.trim().eq_ignore_ascii_case("none") => return Ok(None),
        Err(problem) => problem,
    };
    let (digits, unit) = with_unit(text).ok_or(problem)?;
    let scale = match time_unit(unit) {
        Some(milliseconds) if col.is_latency() => milliseconds,
        Some(milliseconds) if col == Col::DurationS => milliseconds / 1e3,
        _ if matches!(col, Col::Isl | Col::Osl) && unit.eq_ignore_ascii_case("k") => 1024.0,
        _ if (Col::InputTps..=Col::TotalTps).contains(&col) && ["tok/s", "tokens/s", "tps"].contains(&unit) => 1.0,
        _ if matches!(col, Col::RequestRps | Col::RequestRate) && ["req/s", "rps"].contains(&unit) => 1.0,
        _ => return Err(problem),
    };
    checked(col, number(digits, style, false)?, Some(scale))
}

/// The number in the column's unit, `None` if it stands for "nothing", or why it is impossible.
#[inline(always)]
pub fn checked(col: Col, number: f64, scale: Option<f64>) -> Result<Option<f64>, Problem> {
    let number = number * scale.ok_or(Problem::NoUnit)?;
    let is_whole = col.kind() == Type::Integer;
    // The bounds keep every product and quotient in the formulas finite.
    let most = if (Col::NumGpus..=Col::Replicas).contains(&col) { 5e4 } else { 1e14 };
    if (1e-9..=most).contains(&number) && (!is_whole || number == number as i64 as f64) {
        return Ok(Some(number));
    }
    unusual(col, number, most)
}

fn unusual(col: Col, number: f64, most: f64) -> Result<Option<f64>, Problem> {
    use Col::*;
    let is_whole = col.kind() == Type::Integer;
    match col {
        _ if !number.is_finite() => Ok(None),
        Measured | Predicted | Value if number == 0.0 || (1e-12..most).contains(&number.abs()) => Ok(Some(number)),
        Isl | Osl | Concurrency | RequestRate if number == -1.0 => Ok(None),
        _ if number < 0.0 => Err(Problem::Bad("is negative")),
        PrefillGpus | DecodeGpus | Ep | Isl | Osl | RequestRate if number == 0.0 => Ok(None),
        NumGpus | Tp | Pp | Dp | Replicas | Concurrency | Rounds if number == 0.0 => {
            Err(Problem::Bad("must be at least 1"))
        }
        DurationS | Interactivity | MeanInteractivity | WattsPerGpu if number == 0.0 => Err(Problem::Zero),
        _ if number == 0.0 && col.is_latency() => Err(Problem::Zero),
        _ if number == 0.0 => Ok(Some(0.0)),
        // A median of an even number of rounds.
        InputTokens | OutputTokens if number <= most => Ok(Some(number.round())),
        _ if is_whole && number <= most => Err(Problem::Bad("is not a whole number")),
        _ => Err(Problem::Bad("is out of any plausible range")),
    }
}
