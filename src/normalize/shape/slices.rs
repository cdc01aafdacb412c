//! Rows that are parts of a run, and so no results: the moments of a time series, and warm-up requests.

use super::words::WORDS;
use super::{Frame, Knows};
use crate::normalize::syntax::Content;
use crate::normalize::values;
use crate::schema::Col;

const FEWEST_TICKS: usize = 4;
/// Whole runs do not follow each other so quickly.
const LONGEST_TICK_S: f64 = 10.0;

/// The name of the clock, if the rows differ in no setting and give a throughput at even steps of it.
pub fn clock<'f>(frame: &'f Frame, knows: Knows) -> Option<&'f str> {
    let meaning = |at: usize| knows(&frame.names[at].path());
    let columns = || 0..frame.names.len();
    let clock =
        columns().find(|&at| WORDS.clocks.has(&frame.names[at].leaf)).filter(|_| frame.len() >= FEWEST_TICKS)?;
    let is_throughput = |at: usize| meaning(at).col().is_some_and(Col::is_token_throughput);
    let varies = |at: usize| frame.column(at).any(|cell| cell != frame.row(0).cell(at));
    if !columns().any(is_throughput)
        || columns().any(|at| meaning(at).is_bare_latency())
        || columns().any(|at| at != clock && meaning(at).is_setting() && varies(at))
    {
        return None;
    }
    let instant = |cell: Content| values::moment(&cell.shown(), None).ok()?.instant;
    let is_absolute = instant(frame.row(0).cell(clock)).is_some();
    let ticks = frame.column(clock).map(|cell| if is_absolute { instant(cell) } else { cell.number(frame.style) });
    let ticks: Vec<f64> = ticks.collect::<Option<_>>()?;
    let step = (ticks[ticks.len() - 1] - ticks[0]) / (ticks.len() - 1) as f64;
    let is_even = ticks.windows(2).all(|pair| (0.5 * step..1.5 * step).contains(&(pair[1] - pair[0])));
    let counts_up = if is_absolute { step <= LONGEST_TICK_S } else { ticks[0] <= 1.5 * step };
    (is_even && counts_up).then_some(&frame.names[clock].leaf)
}

/// A table of requests less those of its warm-up, if it marks any.
pub fn without_warm_up(frame: &Frame) -> Option<Frame> {
    let marks = |at: usize, cell: Content| match &frame.names[at].leaf {
        name if is_phase(name) => is_warm_up(cell.text()),
        _ => cell.flag() == Some(true),
    };
    let may_mark = |at: &usize| is_phase(&frame.names[*at].leaf) || WORDS.warm_ups.has(&frame.names[*at].leaf);
    let columns: Vec<usize> = (0..frame.names.len()).filter(may_mark).collect();
    let is_measured = |row: &u32| !columns.iter().any(|&at| marks(at, frame.grid.row(*row as usize).cell(at)));
    let rows = (!columns.is_empty()).then(|| Vec::from_iter(frame.rows.iter().copied().filter(is_measured)))?;
    (rows.len() < frame.len()).then(|| Frame { rows, ..frame.clone() })
}

pub fn is_phase(header: &str) -> bool {
    WORDS.phases.has(header)
}

/// Whether a name, such as that of a file, a phase or a round, is `warmup` or `warm-up 2`.
pub fn is_warm_up(name: &str) -> bool {
    name.starts_with(['w', 'W']) && WORDS.warm_ups.has(name.trim_end_matches(|c: char| c.is_ascii_digit()))
}

/// Whether a round is called `mean`, `std` or the like.
pub fn sums_up_rounds(round: &str) -> bool {
    WORDS.footers.has(round) || WORDS.later_footers.has(round)
}
