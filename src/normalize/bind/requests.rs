//! Whether a table has a request in each row, and what each of its columns is for.

use foldhash::{HashMap, HashSet};

use super::{Mappings, Meaning, Target, VOCABULARY};
use crate::normalize::shape::Frame;
use crate::normalize::syntax::Content;
use crate::schema::{Col, Latency, Role};
use crate::text::words;

/// So many rows show which columns are settings.
pub const SAMPLE: usize = 1000;
/// Requests that alternate between so many values are taken for as many runs.
const FEW: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    /// Fills a column of `requests`. Of several, the lowest rank that has a value wins.
    Value(Target),
    /// Tells runs apart.
    Setting,
    /// With its rank, and its rank as the request's start if it may be that too.
    Date(usize, Option<Target>),
    /// The request failed if it holds anything.
    Error,
    /// The request failed if it says so.
    Status,
    Unused,
}

/// The names that nothing but their values shows to be settings, or not to be.
#[derive(Clone, Default)]
pub struct Settings {
    shown: HashSet<String>,
    pub doubted: Vec<String>,
}

/// A summary has bare latencies too, so it takes a request's id, or token counts that are no run's.
pub fn is_log(frame: &Frame, knows: &dyn Fn(&str) -> Meaning) -> bool {
    let meanings: Vec<Meaning> = frame.names.iter().map(|name| meaning(&name.path(), knows)).collect();
    let find = |wanted: &dyn Fn(Meaning) -> bool| meanings.iter().position(|meaning| wanted(*meaning));
    let column = |wanted: &dyn Fn(Col) -> bool| {
        find(&|meaning| matches!(meaning, Meaning::Column(target) if wanted(target.col)))
    };
    let bare =
        |wanted: Latency| find(&|meaning| matches!(meaning, Meaning::BareLatency { latency, .. } if latency == wanted));
    let tokens = find(&|meaning| meaning.col() == Some(Col::OutputTokens));
    if bare(Latency::Ttft).or(tokens.and(bare(Latency::E2e))).is_none() || column(&Col::is_latency).is_some() {
        return false;
    }
    let has_id = frame.names.iter().any(|name| VOCABULARY.requests().ids.contains(&words(&name.leaf).join("_")));
    if has_id || words(&frame.title).iter().any(|word| word.starts_with("request")) && frame.is_of_a_tree() {
        return true;
    }
    let Some(tokens) = tokens else { return false };
    if column(&|col| col.is_figure() || matches!(col, Col::Concurrency | Col::RequestRate)).is_none() {
        return true;
    }

    // A load or a throughput may be a run's. But runs count their requests, and seldom have the same settings.
    let settings: Vec<usize> = (0..meanings.len())
        .filter(|&at| {
            meanings[at].is_setting()
                || meanings[at] == Meaning::Other && !frame.column(at).take(1).all(Content::is_numeric)
        })
        .collect();
    let rows = || frame.rows().take(SAMPLE);
    let is_length = |at: usize| matches!(meanings[at].col(), Some(Col::Isl | Col::Osl | Col::Date));
    let distinct = rows()
        .map(|row| settings.iter().filter(|at| !is_length(**at)).map(|&at| row.cell(at).shown()).collect::<Vec<_>>());
    let has_repeats = 2 * distinct.collect::<HashSet<_>>().len() <= rows().count();
    let is_of_runs =
        column(&|col| col.role() == Role::Count || matches!(col, Col::DurationS | Col::RequestRps)).is_some();
    let fits_one_request = |throughput: usize| {
        let Some((e2e, Meaning::BareLatency { scale: Some(scale), .. })) =
            bare(Latency::E2e).map(|at| (at, meanings[at]))
        else {
            return false;
        };
        let share = |row: crate::normalize::syntax::Row| {
            let number = |at: usize| row.cell(at).number(frame.style).filter(|number| *number > 0.0);
            Some(number(throughput)? * number(e2e)? * scale / 1e3 / number(tokens)?)
        };
        let shares: Vec<f64> = rows().filter_map(share).collect();
        2 * shares.iter().filter(|share| (0.5..1.9).contains(*share)).count() > shares.len()
    };
    has_repeats && !is_of_runs && find(&|meaning| meaning.col() == Some(Col::OutputTps)).is_none_or(fits_one_request)
}

/// Counts of tokens often lie in an object of their own, such as `usage`.
fn meaning(path: &str, knows: &dyn Fn(&str) -> Meaning) -> Meaning {
    match (knows(path), path.split_once('.').filter(|(holder, _)| !VOCABULARY.is_unmeasured(holder))) {
        (Meaning::Other | Meaning::Extra, Some((_, rest)))
            if let tokens @ Meaning::BareTokens(_) = meaning(rest, knows) =>
        {
            tokens
        }
        (meaning, _) => meaning,
    }
}

impl Settings {
    /// A setting has a value in every row, and few values or long stretches of each.
    pub fn learn(frame: &Frame, mappings: &Mappings) -> Self {
        let mut settings = Self::default();
        let meanings: Vec<Meaning> =
            frame.names.iter().map(|name| meaning(&name.path(), &|name| mappings.meaning(name))).collect();
        for (at, name) in frame.names.iter().map(|name| name.path()).enumerate() {
            let cells: Vec<Content> = frame.column(at).take(SAMPLE).collect();
            // A length that stands beside a count of tokens is the one that was asked for.
            let is_nominal =
                |length, tokens| meanings[at].col() == Some(length) && meanings.contains(&Meaning::BareTokens(tokens));
            let is_length = is_nominal(Col::Isl, Col::InputTokens) || is_nominal(Col::Osl, Col::OutputTokens);
            let is_text = cells.iter().all(|cell| !cell.is_numeric());
            let may_be = meanings[at] == Meaning::Label || meanings[at] == Meaning::Other && is_text;
            let is_own = VOCABULARY.is_a_requests_own(&name) && !name.to_lowercase().contains("max");
            if !(is_length || may_be && !is_own && plain_use(&name, mappings) == Use::Unused)
                || cells.iter().all(|cell| cell.is_missing())
            {
                continue;
            }
            let mut counts: HashMap<_, usize> = HashMap::default();
            cells.iter().for_each(|cell| *counts.entry(cell.shown()).or_default() += 1);
            let (distinct, stretches) = (counts.len(), cells.chunk_by(PartialEq::eq).count());
            let is_filled = cells.iter().all(|cell| !cell.is_missing() && cell.text().len() <= 200);
            let is_few = distinct <= if is_length { 1 } else { FEW };
            if is_filled && (is_few || stretches == distinct && FEW * distinct <= cells.len()) {
                settings.shown.insert(name);
            } else if FEW * distinct <= cells.len() && is_text {
                settings.doubted.push(name);
            }
        }
        settings
    }

    pub fn uses(&self, frame: &Frame, mappings: &Mappings) -> Vec<Use> {
        let one = |name: String| if self.shown.contains(&name) { Use::Setting } else { plain_use(&name, mappings) };
        frame.names.iter().map(|name| one(name.path())).collect()
    }
}

/// What a column's name says it is for.
fn plain_use(name: &str, mappings: &Mappings) -> Use {
    let (names, folded, is_mapped) = (VOCABULARY.requests(), words(name).join("_"), mappings.of_path(name).is_some());
    let leaf = || {
        name.split_once('.')
            .and_then(|(_, rest)| VOCABULARY.of_request(rest))
            .filter(|target| target.col == Col::CachedTokens)
    };
    let own = VOCABULARY
        .of_request(name)
        .or_else(leaf)
        .map(|target| Target { rank: target.rank + 1, ..target })
        .filter(|_| !is_mapped);
    let rank = usize::from(!is_mapped);
    match meaning(name, &|name| mappings.meaning(name)) {
        Meaning::Private => Use::Unused,
        Meaning::BareLatency { latency, scale } => {
            latency.of_request().map_or(Use::Unused, |col| Use::Value(Target { scale, rank, ..Target::plain(col) }))
        }
        Meaning::BareTokens(col) => Use::Value(Target { rank, ..Target::plain(col) }),
        // A count of tokens wins over the length that was asked for.
        Meaning::Column(target) if target.col == Col::Isl => {
            Use::Value(Target { col: Col::InputTokens, rank: 2, ..target })
        }
        Meaning::Column(target) if target.col == Col::Osl => {
            Use::Value(Target { col: Col::OutputTokens, rank: 2, ..target })
        }
        Meaning::Column(target) if target.col == Col::Date => Use::Date(
            target.rank,
            own.or(is_mapped.then_some(Target { scale: None, rank: 100, ..Target::plain(Col::StartS) })),
        ),
        Meaning::Column(target) if target.col.is_dimension() => Use::Setting,
        Meaning::Column(target)
            if target.col.role() == Role::Request || matches!(target.col, Col::InputTokens | Col::OutputTokens) =>
        {
            Use::Value(target)
        }
        Meaning::Label if is_mapped => Use::Setting,
        _ if is_mapped => Use::Unused,
        _ if names.errors.contains(&folded)
            || name.split_once('.').is_some_and(|(holder, _)| names.errors.contains(holder)) =>
        {
            Use::Error
        }
        _ if names.statuses.contains(&folded) => Use::Status,
        _ if names.settings.contains(&folded) => Use::Setting,
        _ => own.map_or(Use::Unused, Use::Value),
    }
}
