//! Dates and times in the spellings that harnesses and spreadsheets use.

use chrono::{DateTime, Datelike, NaiveDate, NaiveTime, TimeDelta, TimeZone};
use chrono_tz::Tz;

use super::Problem;
use crate::pipeline::DateOrder;

const NO_DATE: Problem = Problem::Bad("is not a date. Write it as 2026-10-27");
pub const CLOCK_CHANGE: Problem =
    Problem::Ambiguous("lies in the hour that the source's time_zone repeats or skips. Write it with its offset");
const DAY_FORMATS: [&str; 12] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y_%m_%d",
    "%Y年%m月%d日",
    "%d %B %Y",
    "%B %d, %Y",
    "%B %d %Y",
    "%d-%B-%Y",
    "%d-%B-%y",
    "%d/%B/%Y",
    "%d %B %y",
];
const TIME_FORMATS: [&str; 6] = ["%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%.f", "%H-%M-%S", "%H%M%S", "%H:%M"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment {
    /// As written, whatever the zone.
    pub day: NaiveDate,
    /// Epoch seconds, if there is a time of day. Without a zone it is taken as UTC.
    pub instant: Option<f64>,
    clock: Clock,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Clock {
    /// It states no zone.
    Local,
    Zoned,
    /// It is a count, with no day written.
    Epoch,
}

impl Clock {
    fn of(zone: &str) -> Self {
        if zone.trim().is_empty() { Self::Local } else { Self::Zoned }
    }
}

impl Moment {
    /// From seconds since 1970, or a finer unit of them.
    pub fn since_epoch(number: f64) -> Option<Self> {
        let seconds = [1.0, 1e3, 1e6, 1e9]
            .iter()
            .map(|per_second| number / per_second)
            .find(|seconds| (1e9..4e9).contains(seconds))?;
        let day = DateTime::from_timestamp(seconds as i64, 0)?.date_naive();
        Some(Self { day, instant: Some(seconds), clock: Clock::Epoch })
    }

    fn on(day: NaiveDate) -> Self {
        Self { day, instant: None, clock: Clock::Local }
    }

    pub fn days(self) -> f64 {
        self.day.to_epoch_days().into()
    }

    /// The day as written, or that on which epoch time falls in `zone`.
    pub fn days_in(self, zone: Option<Tz>) -> f64 {
        self.instant.filter(|_| self.clock == Clock::Epoch).map_or_else(|| self.days(), |seconds| day_of(seconds, zone))
    }

    /// Epoch seconds, with a time that states no zone taken in `zone`.
    pub fn instant_in(self, zone: Option<Tz>) -> Result<Option<f64>, Problem> {
        let (Some(seconds), Some(zone), Clock::Local) = (self.instant, zone, self.clock) else {
            return Ok(self.instant);
        };
        let written = DateTime::from_timestamp(seconds as i64, 0).ok_or(NO_DATE)?;
        let meant = zone.from_local_datetime(&written.naive_utc()).single().ok_or(CLOCK_CHANGE)?;
        Ok(Some(seconds + (meant.timestamp() - written.timestamp()) as f64))
    }
}

/// The day on which epoch seconds fall in `zone`, counted from 1970.
pub fn day_of(seconds: f64, zone: Option<Tz>) -> f64 {
    let on_its_clocks = |zone: Tz| {
        let local = DateTime::from_timestamp(seconds as i64, 0)?.with_timezone(&zone).naive_local();
        Some(local.and_utc().timestamp() as f64)
    };
    // Near the end of the calendar, an offset could overflow it.
    (zone.filter(|_| seconds.abs() < 1e11).and_then(on_its_clocks).unwrap_or(seconds) / 86_400.0).floor()
}

pub fn moment(text: &str, order: Option<DateOrder>) -> Result<Moment, Problem> {
    let text = text.trim().trim_start_matches('\'');
    // A log has millions of these, and trying each format takes ten times as long.
    if let Some(found) = iso(text) {
        return Ok(found);
    }
    let (day, rest) = match compact(text) {
        Some(found) => found,
        None if let Ok(number) = text.parse() => return from_number(number).ok_or(NO_DATE),
        None => numeric(text, order)?.or_else(|| spelled(text)).ok_or(NO_DATE)?,
    };
    if rest.starts_with(|c: char| c.is_ascii_digit()) && rest.len() != 6 {
        return Err(NO_DATE);
    }
    Ok(with_time(day, rest.trim_start_matches(['T', 't', ' ', '_', '-', ','])).unwrap_or(Moment::on(day)))
}

/// `2026-10-27` and nothing else, in days since 1970.
pub fn bare_day(text: &str) -> Option<f64> {
    Some(iso(text).filter(|_| text.len() == 10)?.days_in(None))
}

/// `2026-10-27`, perhaps with `T14:00:00.123` and a zone.
fn iso(text: &str) -> Option<Moment> {
    let number = |at: usize, digits: usize| text.get(at..at + digits)?.parse::<u32>().ok();
    let [_, _, _, _, b'-', _, _, b'-', _, _, rest @ ..] = text.as_bytes() else { return None };
    let day = NaiveDate::from_ymd_opt(number(0, 4)? as i32, number(5, 2)?, number(8, 2)?).filter(is_plausible)?;
    let [b'T' | b' ', _, _, b':', _, _, b':', seconds @ ..] = rest else {
        return rest.is_empty().then_some(Moment::on(day));
    };
    let (seconds, zone) =
        text[17..].split_at(seconds.iter().take_while(|byte| byte.is_ascii_digit() || **byte == b'.').count());
    let minute = day.and_hms_opt(number(11, 2)?, number(14, 2)?, 0)?.and_utc().timestamp() as f64;
    let seconds = seconds.parse::<f64>().ok().filter(|seconds| *seconds < 61.0)?;
    Some(Moment { day, instant: Some(minute - offset(zone)? + seconds), clock: Clock::of(zone) })
}

fn is_plausible(day: &NaiveDate) -> bool {
    (1990..2200).contains(&day.year())
}

/// `20261027`, perhaps with a time after it.
fn compact(text: &str) -> Option<(NaiveDate, &str)> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let (day, rest) = text.split_at_checked(8).filter(|_| digits == 8 || digits == 14)?;
    let day = NaiveDate::from_ymd_opt(day[..4].parse().ok()?, day[4..6].parse().ok()?, day[6..].parse().ok()?);
    Some((day.filter(is_plausible)?, rest))
}

/// Epoch seconds or a finer unit of them, or a spreadsheet's day number.
fn from_number(number: f64) -> Option<Moment> {
    if (36_526.0..73_050.0).contains(&number) {
        let day = NaiveDate::from_ymd_opt(1899, 12, 30)? + TimeDelta::days(number as i64);
        return Some(Moment::on(day));
    }
    Moment::since_epoch(number)
}

/// The two leading numbers, the year, the separator and the rest of `27/10/2026 14:00`.
fn numeric_parts(text: &str) -> Option<(u32, u32, i32, char, &str)> {
    let separator = text.chars().take(3).find(|c| ['/', '.', '-'].contains(c))?;
    let (first, rest) = text.split_once(separator)?;
    let (second, rest) = rest.split_once(separator)?;
    let (year, rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    let year = year.parse::<i32>().ok().filter(|_| year.len() == 2 || year.len() == 4)?;
    Some((first.parse().ok()?, second.parse().ok()?, if year < 100 { 2000 + year } else { year }, separator, rest))
}

/// The order of day and month, if this date allows only one.
pub(super) fn evident_order(text: &str) -> Option<DateOrder> {
    match numeric_parts(text)? {
        _ if may_start_with_the_year(text) => None,
        (.., '.', rest) => (text.len() - rest.len() == 8).then_some(DateOrder::Dmy),
        (13..=31, 1..=12, ..) => Some(DateOrder::Dmy),
        (1..=12, 13..=31, ..) => Some(DateOrder::Mdy),
        _ => None,
    }
}

/// `26-10-27` is a day in 2026 to some and in 2027 to others.
fn may_start_with_the_year(text: &str) -> bool {
    const YEARS: std::ops::RangeInclusive<u32> = 20..=31;
    numeric_parts(text).is_some_and(|(first, month, year, _, rest)| {
        let last = year as u32 % 100;
        let is_short = text.len() - rest.len() <= 8;
        is_short
            && YEARS.contains(&first)
            && first != last
            && NaiveDate::from_ymd_opt(2000 + first as i32, month, last).is_some()
    })
}

fn numeric(text: &str, order: Option<DateOrder>) -> Result<Option<(NaiveDate, &str)>, Problem> {
    let Some((first, second, year, separator, rest)) = numeric_parts(text) else { return Ok(None) };
    if order == Some(DateOrder::Ymd) && text.len() - rest.len() <= 8 {
        return Ok(NaiveDate::from_ymd_opt(2000 + first as i32, second, year as u32 % 100).map(|day| (day, rest)));
    }
    let (day, month) = match evident_order(text).or(order) {
        Some(DateOrder::Mdy) => (second, first),
        Some(DateOrder::Dmy) => (first, second),
        _ if may_start_with_the_year(text) => {
            return Err(Problem::Ambiguous(
                "may start with the year or with the day. Write the year in full, or set date_order = \"dmy\" or \"ymd\" on the source",
            ));
        }
        _ if first == second || separator == '.' || first.max(second) > 12 => (first, second),
        _ => {
            return Err(Problem::Ambiguous(
                "may be day/month or month/day. Set date_order = \"dmy\" or \"mdy\" on the source",
            ));
        }
    };
    Ok(NaiveDate::from_ymd_opt(year, month, day).filter(is_plausible).map(|day| (day, rest)))
}

fn spelled(text: &str) -> Option<(NaiveDate, &str)> {
    let after_weekday =
        text.split_once(' ').filter(|(word, _)| word.trim_end_matches(',').parse::<chrono::Weekday>().is_ok());
    let text = after_weekday.map_or(text, |(_, rest)| rest);
    DAY_FORMATS
        .iter()
        .filter_map(|format| NaiveDate::parse_and_remainder(text, format).ok())
        .find(|(day, _)| is_plausible(day))
}

fn with_time(day: NaiveDate, text: &str) -> Option<Moment> {
    let digits = text.parse::<u32>().ok().filter(|_| text.len() == 6);
    let bare = digits.and_then(|digits| NaiveTime::from_hms_opt(digits / 10_000, digits / 100 % 100, digits % 100));
    let spelt = || TIME_FORMATS.iter().find_map(|format| NaiveTime::parse_and_remainder(text, format).ok());
    let (time, zone) = bare.map(|time| (time, "")).or_else(spelt)?;
    let seconds = day.and_time(time).and_utc().timestamp_micros() as f64 / 1e6 - offset(zone)?;
    Some(Moment { day, instant: Some(seconds), clock: Clock::of(zone) })
}

/// In seconds east of UTC.
fn offset(zone: &str) -> Option<f64> {
    match zone.trim() {
        "" | "Z" | "z" | "UTC" | "GMT" => Some(0.0),
        zone => Some(zone.parse::<chrono::FixedOffset>().ok()?.local_minus_utc().into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_day_agree() {
        let spellings = [
            "2026-10-27",
            "20261027-235959",
            "2026/10/27 09:26:50.123",
            "27.10.2026",
            "27/10/2026",
            "10/27/26",
            "27 Oct 2026",
            "Tuesday, October 27, 2026",
            "27-Oct-26",
            "2026-10-27T23:30:00-08:00",
            "1793102400",
            "1793102400000",
            "46322",
        ];
        for text in spellings {
            assert_eq!(moment(text, None).map(|moment| moment.day.to_string()), Ok("2026-10-27".into()), "{text}");
        }
    }

    #[test]
    fn a_zone_moves_the_instant() {
        assert_eq!(moment("2026-10-27T14:00:00+02:00", None).unwrap().instant, Some(1793102400.0));
        assert_eq!(moment("20261027-120000", None).unwrap().instant, Some(1793102400.0));
    }

    #[test]
    fn a_leap_second_keeps_its_time_of_day() {
        for text in ["20161231-235960", "2016-12-31T23:59:60Z"] {
            assert_eq!(moment(text, None).unwrap().instant, Some(1483228800.0), "{text}");
        }
    }

    #[test]
    fn the_sources_zone_moves_only_times_that_state_none() {
        let berlin = Some(chrono_tz::Europe::Berlin);
        let instant = |text: &str| moment(text, None).unwrap().instant_in(berlin);
        for text in ["2026-10-27 13:00:00", "20261027-130000", "2026-10-27T12:00:00Z", "1793102400"] {
            assert_eq!(instant(text), Ok(Some(1793102400.0)), "{text}");
        }
        assert_eq!(instant("2026-10-24 14:00:00.5"), Ok(Some(1793102400.5 - 3.0 * 86_400.0)));
        for text in ["2026-10-25 02:30:00", "2026-03-29 02:30:00"] {
            assert_eq!(instant(text), Err(CLOCK_CHANGE), "{text}");
        }
    }

    #[test]
    fn day_and_month_are_not_guessed() {
        assert!(matches!(moment("03/04/2026", None), Err(Problem::Ambiguous(_))));
        assert_eq!(moment("03/04/2026", Some(DateOrder::Mdy)).unwrap().day.to_string(), "2026-03-04");
        for text in ["26-10-27", "26/10/27", "26.10.27", "27/10/26 14:00"] {
            assert!(matches!(moment(text, None), Err(Problem::Ambiguous(_))), "{text}");
        }
        for (order, day) in [(DateOrder::Ymd, "2026-10-27"), (DateOrder::Dmy, "2027-10-26")] {
            assert_eq!(moment("26-10-27", Some(order)).unwrap().day.to_string(), day);
        }
        assert!(matches!(moment("2026-02-30", None), Err(Problem::Bad(_))));
    }
}
