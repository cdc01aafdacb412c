//! Converts some rows of a log, a column at a time, and sorts them by their settings and day. It shares nothing with
//! other blocks, so any thread can do it.

use foldhash::HashMap;

use crate::normalize::Rules;
use crate::normalize::bind::Target;
use crate::normalize::bind::requests::{Settings, Use};
use crate::normalize::convert::{Request, Requests, Span};
use crate::normalize::findings::{Findings, Severity};
use crate::normalize::formats::aiperf::Signs;
use crate::normalize::shape::{self, Frame};
use crate::normalize::syntax::{Content, Row};
use crate::normalize::values::{self, CLOCK_CHANGE, Moment, Problem, Style};
use crate::schema::Col;

/// A start beyond this many seconds is counted from 1970.
const EPOCH_SECONDS: f64 = 1e9;

#[derive(Default)]
pub struct Block {
    pub groups: Vec<(Key, Group)>,
    pub requests: Requests,
    pub findings: Findings,
    pub gaps_ms: Vec<f64>,
    pub signs: Signs,
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key {
    /// Names and values, in the order of the names.
    pub settings: Vec<(String, String)>,
    pub day: i32,
}

/// The requests with one key.
#[derive(Clone)]
pub struct Group {
    /// Those of its first row.
    pub settings: Option<Frame>,
    pub day: Option<f64>,
    pub count: usize,
    pub starts: Span,
    /// The times of day that its dates have.
    pub moments: Span,
}

impl Key {
    pub const UNDATED: i32 = i32::MAX;
}

impl Group {
    fn new(settings: Option<Frame>, day: Option<f64>) -> Self {
        Self { settings, day, count: 0, starts: Span::EMPTY, moments: Span::EMPTY }
    }

    pub fn join(&mut self, other: &Self) {
        self.count += other.count;
        self.day = self.day.into_iter().chain(other.day).reduce(f64::min);
        (self.starts, self.moments) = (self.starts.joined(other.starts), self.moments.joined(other.moments));
    }
}

impl Block {
    /// The requests of one run of a harness.
    pub fn of_requests(requests: &[Request], gaps_ms: Vec<f64>) -> Self {
        let mut findings = Findings::default();
        let requests = Requests::of(requests, "", &mut findings);
        let starts = requests.column(Col::StartS).iter().copied().fold(Span::EMPTY, Span::with);
        let group = Group { count: requests.runs.len(), starts, ..Group::new(None, None) };
        let groups = vec![(Key { settings: Vec::new(), day: Key::UNDATED }, group)];
        Self { groups, requests, findings, gaps_ms, ..Self::default() }
    }

    pub fn of_frame(frame: &Frame, settings: &Settings, rules: &Rules) -> Self {
        let (measured, mut findings) = (shape::without_warm_up(frame), Findings::default());
        if measured.is_some() {
            findings.add(Severity::Info, "not_a_result", "", "", || {
                "warm-up requests are not measured; left out".to_owned()
            });
        }
        let frame = measured.as_ref().unwrap_or(frame);
        let uses = settings.uses(frame, &rules.fields);
        let mut columns = Columns { frame, rules, style: rules.style(frame.style), findings };
        let (mut targets, mut date) = (Vec::new(), None::<(usize, usize)>);
        for (at, purpose) in uses.iter().enumerate() {
            match *purpose {
                Use::Value(target) => targets.push((at, target)),
                Use::Date(rank, start) => {
                    date = date.into_iter().chain([(rank, at)]).min();
                    targets.extend(start.map(|target| (at, target)));
                }
                _ => {}
            }
        }
        targets.sort_by_key(|(_, target)| (target.col, target.rank));
        let mut requests = Requests::default();
        for rivals in targets.chunk_by(|a, b| a.1.col == b.1.col) {
            let mut numbers = vec![f64::NAN; frame.len()];
            rivals.iter().for_each(|&(at, target)| columns.fill(&mut numbers, at, target));
            requests.columns.push((rivals[0].1.col, numbers));
        }
        requests.columns.push((Col::Succeeded, successes(frame, &uses)));

        let moments = match date {
            Some((_, at)) => columns.moments(at),
            None => requests
                .column(Col::StartS)
                .iter()
                .map(|&start| (day_of(start, rules.style).unwrap_or(f64::NAN), start))
                .collect(),
        };
        let settings: Vec<usize> = (0..uses.len()).filter(|&at| uses[at] == Use::Setting).collect();
        let groups = group(frame, &settings, &moments, &mut requests);
        Self { groups, requests, findings: columns.findings, ..Self::default() }
    }
}

/// The day of a start that is counted from 1970.
pub(super) fn day_of(start: f64, style: Style) -> Option<f64> {
    (start > EPOCH_SECONDS).then(|| values::day_of(start, style.zone))
}

struct Columns<'a> {
    frame: &'a Frame,
    rules: &'a Rules,
    style: Style,
    findings: Findings,
}

impl Columns<'_> {
    /// Fills those of `numbers` that are still empty.
    fn fill(&mut self, numbers: &mut [f64], at: usize, Target { col, scale, .. }: Target) {
        let (frame, style) = (self.frame, self.style);
        let scale = scale.or(self.rules.latency_scale.filter(|_| col.is_latency()));
        for (number, row) in numbers.iter_mut().zip(frame.rows()).filter(|(number, _)| number.is_nan()) {
            let outcome = match row.cell(at) {
                cell if cell.is_missing() => continue,
                cell if col == Col::StartS => start(cell, scale, style),
                Content::Number(number) => values::checked(col, number, scale),
                Content::Text(text) => values::measure(col, text, scale, style),
                _ => Err(Problem::Bad("is not a number")),
            };
            match outcome {
                Ok(value) => *number = value.unwrap_or(f64::NAN),
                Err(problem) => self.refuse(row, at, col, problem),
            }
        }
    }

    /// Each row's day and instant, or NaN.
    fn moments(&mut self, at: usize) -> Vec<(f64, f64)> {
        let (frame, mut last) = (self.frame, (Content::Null, (f64::NAN, f64::NAN)));
        let moment = |row| {
            let cell = Row::cell(row, at);
            if cell != last.0 {
                let moment = (!cell.is_missing()).then(|| moment(cell, self.style));
                // Seconds on some clock are no date, and no fault.
                let moment = moment.and_then(|moment| {
                    moment
                        .map_err(|problem| (!cell.is_numeric()).then(|| self.refuse(row, at, Col::Date, problem)))
                        .ok()
                });
                let both = |moment: Moment| (moment.days_in(self.style.zone), moment.instant.unwrap_or(f64::NAN));
                last = (cell, moment.map_or((f64::NAN, f64::NAN), both));
            }
            last.1
        };
        frame.rows().map(moment).collect()
    }

    #[cold]
    fn refuse(&mut self, row: Row, at: usize, col: Col, problem: Problem) {
        let name = self.frame.names[at].path();
        if col == Col::StartS && ![Problem::NoUnit, CLOCK_CHANGE].contains(&problem) && !row.cell(at).is_numeric() {
            // A bad date has its own finding.
        } else if col == Col::StartS && problem == Problem::NoUnit {
            let message = || {
                format!(
                    "{name} has no unit; start_s is left empty. Set fields = {{ {name:?} = \"start_s\" }} or \"start_ms\""
                )
            };
            self.findings.add(Severity::Info, "no_unit", &name, row.place, message);
        } else {
            self.findings.refuse(&name, col, row.cell(at), problem, row.place);
        }
    }
}

/// A bare number is a date only if it counts from 1970: 45,000 seconds on some clock are no spreadsheet's day.
fn moment(cell: Content, style: Style) -> Result<Moment, Problem> {
    match cell {
        Content::Number(number) => Moment::since_epoch(number).ok_or(Problem::NoUnit),
        _ if let Ok(number) = fast_float2::parse::<f64, _>(cell.text())
            && cell.text().len() != 8
            && !cell.text().starts_with("20") =>
        {
            Moment::since_epoch(number).ok_or(Problem::NoUnit)
        }
        _ if cell.text().parse::<f64>().is_ok_and(|number| number < 1e7) => Err(Problem::NoUnit),
        _ => values::moment(cell.text(), style.date_order),
    }
}

/// In seconds, on whatever clock the log uses.
fn start(cell: Content, scale: Option<f64>, style: Style) -> Result<Option<f64>, Problem> {
    match scale.and_then(|scale| Some(cell.number(style)? * scale)) {
        Some(seconds) => Ok(Some(seconds)),
        None => moment(cell, style).and_then(|moment| moment.instant_in(style.zone)),
    }
}

fn successes(frame: &Frame, uses: &[Use]) -> Vec<f64> {
    let mut successes = vec![1.0; frame.len()];
    for (at, purpose) in uses.iter().enumerate().filter(|(_, purpose)| matches!(purpose, Use::Error | Use::Status)) {
        let is = |cell: Content, word: &str| cell.text().eq_ignore_ascii_case(word);
        let has_failed = |cell: Content| match purpose {
            _ if cell.is_missing() => false,
            Use::Error => cell.flag() != Some(false) && !is(cell, "none") || is(cell, "error"),
            _ => {
                cell.flag() == Some(false)
                    || cell.number(frame.style).is_some_and(|code| code >= 400.0)
                    || says_failure(cell.text())
            }
        };
        successes
            .iter_mut()
            .zip(frame.column(at))
            .filter(|(_, cell)| has_failed(*cell))
            .for_each(|(success, _)| *success = 0.0);
    }
    successes
}

fn says_failure(text: &str) -> bool {
    crate::normalize::bind::VOCABULARY.signals().failures.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// Gives each request its group. `moments` may be empty.
fn group(frame: &Frame, settings: &[usize], moments: &[(f64, f64)], requests: &mut Requests) -> Vec<(Key, Group)> {
    let (mut groups, mut known) = (Vec::<(Key, Group)>::new(), HashMap::<Vec<u8>, u32>::default());
    let (starts, successes) = (requests.column(Col::StartS), requests.column(Col::Succeeded));
    let (mut runs, mut spelling, mut last) = (Vec::with_capacity(frame.len()), Vec::new(), None::<(Row, i32, u32)>);
    for (index, row) in frame.rows().enumerate() {
        let (days, instant) = moments.get(index).copied().unwrap_or((f64::NAN, f64::NAN));
        let day = if days.is_nan() { Key::UNDATED } else { days as i32 };
        // The line of a request that failed may leave its settings out.
        let is_same = |before: Row, at: usize| {
            row.cell(at) == before.cell(at) || successes[index] == 0.0 && row.cell(at).is_missing()
        };
        let place = match last {
            Some((before, own, place)) if own == day && settings.iter().all(|&at| is_same(before, at)) => place,
            _ => {
                spelling.clear();
                spelling.extend(day.to_ne_bytes());
                settings.iter().for_each(|&at| spelling.extend(row.cell(at).shown().bytes().chain([0xff])));
                let place = known.get(&spelling).copied().unwrap_or_else(|| {
                    let group =
                        Group::new(Some(frame.select(index, settings)), Some(days).filter(|days| !days.is_nan()));
                    groups.push((Key { settings: named(frame, row, settings), day }, group));
                    *known.entry(spelling.clone()).or_insert(groups.len() as u32 - 1)
                });
                last = Some((row, day, place));
                place
            }
        };
        let group = &mut groups[place as usize].1;
        group.count += 1;
        (group.moments, group.starts) =
            (group.moments.with(instant), group.starts.with(starts.get(index).copied().unwrap_or(f64::NAN)));
        runs.push(place);
    }
    requests.runs = runs;
    groups
}

/// The same whichever way a number is written and the columns are ordered.
fn named(frame: &Frame, row: Row, settings: &[usize]) -> Vec<(String, String)> {
    let value = |cell: Content| {
        cell.text()
            .strip_suffix(".0")
            .filter(|_| cell.is_numeric())
            .map_or_else(|| crate::text::plain(&cell.shown()), str::to_owned)
    };
    let given = settings.iter().filter(|&&at| !row.cell(at).is_missing());
    let mut named: Vec<_> = given.map(|&at| (frame.names[at].path(), value(row.cell(at)))).collect();
    named.sort();
    named
}
