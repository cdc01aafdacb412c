//! What the heading of a run's column says: its load, a setting, or else the name of a variant.

use std::sync::LazyLock;

use foldhash::HashMap;
use regex::Regex;

use super::layout::Layout;
use super::words::WORDS;
use super::{Frame, Knows};
use crate::catalog::BUILT_IN_NAMES;
use crate::normalize::bind::{Meaning, VOCABULARY};
use crate::normalize::syntax::{Fault, Place};
use crate::normalize::values::{self, Cell};
use crate::schema::Col;
use crate::text::words;

pub type Fields = Vec<(String, String)>;

/// The fields that each of the layout's runs gets from its heading.
pub fn fields(frame: &Frame, layout: &Layout, knows: Knows, faults: &mut Vec<Fault>) -> Vec<Fields> {
    let (runs, mut counts) = (&layout.runs, HashMap::<_, usize>::default());
    let is_number = |heading: &str| heading.parse::<f64>().is_ok_and(f64::is_finite);
    let are_numbers = runs.iter().all(|(heading, _)| is_number(heading));
    let own_settings = |at: usize| -> Vec<_> {
        let is_setting = |metric: usize| frame.rows().filter(move |row| knows(row.cell(metric).text()).is_setting());
        layout.metric.into_iter().flat_map(is_setting).map(|row| row.cell(at).shown()).collect()
    };
    let load = are_numbers.then(|| named_load(frame, layout).or_else(|| proven_load(frame, layout, knows))).flatten();
    let mut all: Vec<Fields> = (runs.iter())
        .map(|(heading, _)| match load {
            Some(load) => vec![(load.to_owned(), heading.clone())],
            None if is_number(heading) => Vec::new(),
            None => said_by(heading, knows),
        })
        .collect();
    let identities: Vec<_> =
        all.iter().zip(runs).map(|(fields, (_, at))| (fields.clone(), own_settings(*at))).collect();
    identities.iter().for_each(|identity| *counts.entry(identity).or_default() += 1);
    for ((fields, (heading, at)), identity) in all.iter_mut().zip(runs).zip(&identities) {
        if counts[identity] > 1 {
            let (name, doubt) = match is_number(heading) {
                true => (
                    heading.clone(),
                    "bare numbers head the columns, and may be loads, repeats or a setting. Head them as c8, qps 4, run 1 or tp 2",
                ),
                false => (
                    format!("column {}", at + 1),
                    "nothing says how this run differs from another with the same heading. Head each with its hardware or variant",
                ),
            };
            fields.push((super::APART.to_owned(), name));
            Fault::at(
                Place::Column(*at as u32 + 1),
                "unclear_shape",
                format!("{doubt}; until then they are kept apart by a label"),
            )
            .add_to(faults);
        }
    }
    all
}

/// The column and the value of the load in `vLLM c8` or `8 users`, and the rest of the heading.
pub fn load(heading: &str) -> Option<(&'static str, &str, String)> {
    static LOADS: LazyLock<Vec<(&str, Regex)>> = LazyLock::new(|| {
        let pattern = |names: &[String]| {
            let (word, number) =
                (names.join("|").replace(' ', "[ _-]"), r"([0-9]{1,3}(?:,[0-9]{3})+|[0-9]+(?:\.[0-9]+)?k?|inf)");
            crate::text::regex(&format!(
                r"(?i)(?:^|[ ,;/_(@-])(?:(?:{word})[ =:_@-]*{number}|{number}[ _-]*(?:{word}))(?:$|[ ,;/_)-])"
            ))
        };
        WORDS.loads.iter().map(|(column, names)| (column.as_str(), pattern(&names.0))).collect()
    });
    LOADS.iter().find_map(|(column, pattern)| {
        let found = pattern.captures(heading)?;
        let rest = pattern.replace(heading, " ").trim_matches(|c: char| " ,;/_@-".contains(c)).to_owned();
        Some((*column, found.get(1).or(found.get(2))?.as_str(), rest))
    })
}

fn said_by(heading: &str, knows: Knows) -> Fields {
    let field = |name: &str, value: &str| (name.to_owned(), value.to_owned());
    if let Some((column, value, rest)) = load(heading) {
        return [field(column, value)].into_iter().chain(said_by(&rest, knows)).collect();
    }
    let variant = field("variant", heading);
    let hardware = values::dimension(Col::Hardware, heading).unwrap_or_default();
    let is_hardware =
        matches!(hardware.first(), Some((_, Cell::Text(name))) if BUILT_IN_NAMES.known_hardware(name).is_some());
    match VOCABULARY.numbered(heading).map(|(name, number)| (knows(&name), name, number)) {
        _ if heading.is_empty() => Vec::new(),
        _ if is_hardware => vec![variant, field("hardware", heading)],
        _ if values::is_engine(heading) => vec![variant, field("framework", heading)],
        _ if values::lengths(heading).is_some() => vec![field("workload", heading)],
        Some((Meaning::Label, name, number)) => vec![(name, number)],
        Some((Meaning::Column(target), name, number)) if target.col.is_dimension() && target.col.is_measure() => {
            // Layouts are alternatives to compare, while lengths and repeats are not.
            let is_alternative = !matches!(target.col, Col::Isl | Col::Osl | Col::Round);
            [(name, number)].into_iter().chain(is_alternative.then_some(variant)).collect()
        }
        _ => vec![variant],
    }
}

/// The load that the title or the corner names, as `Metric / Concurrency` does.
fn named_load(frame: &Frame, layout: &Layout) -> Option<&'static str> {
    let corner = layout.metric.map_or("", |at| &frame.names[at].leaf);
    let said = [words(corner), words(&frame.title)].concat();
    // A title that gives the load its value, as `at concurrency 8` does, says that the columns are something else.
    let named = WORDS
        .loads
        .iter()
        .find(|(_, names)| said.iter().any(|word| word.len() > 2 && word != "rate" && names.has(word)));
    named.filter(|_| load(&frame.title).is_none()).map(|(column, _)| column.as_str())
}

/// By Little's law, the requests that are open are their rate times their duration. If those follow the headings, the
/// headings are concurrencies. A saturated server falls behind, so only half of them need be near.
fn proven_load(frame: &Frame, layout: &Layout, knows: Knows) -> Option<&'static str> {
    let open_requests = |run: usize| {
        let mut figures: HashMap<Col, f64> = HashMap::default();
        for values in layout.values.iter().filter(|values| values.run == Some(run)) {
            for row in frame.rows().take(200) {
                let name = super::pivot::name(frame, layout, values, row, "", knows);
                if let (Meaning::Column(target), Some(number)) =
                    (knows(&name.path()), row.cell(values.at).number(frame.style))
                {
                    figures.entry(target.col).or_insert(number * target.scale.unwrap_or(f64::NAN));
                }
            }
        }
        let any = |cols: &[Col]| cols.iter().find_map(|col| figures.get(col).copied());
        let whole = || Some(any(&[Col::RequestRps])? * any(&[Col::E2eMean, Col::E2eP50])?);
        let decoding =
            || Some(any(&[Col::OutputTps])? * any(&[Col::TpotMean, Col::TpotP50, Col::ItlMean, Col::ItlP50])?);
        let waiting =
            any(&[Col::RequestRps]).zip(any(&[Col::TtftMean, Col::TtftP50])).map_or(0.0, |(rate, ttft)| rate * ttft);
        let is_stated = any(&[Col::Concurrency, Col::RequestRate]).is_some();
        whole().or_else(|| Some(decoding()? + waiting)).filter(|_| !is_stated).map(|milliseconds| milliseconds / 1e3)
    };
    let pair = |(run, (heading, _)): (usize, &(String, usize))| {
        Some((heading.parse::<u32>().ok()? as f64, open_requests(run)?))
    };
    let mut pairs: Vec<(f64, f64)> = layout.runs.iter().enumerate().take(64).filter_map(pair).collect();
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (first, last) = (pairs.first()?, pairs.last()?);
    let near = pairs.iter().filter(|(heading, open)| (0.33..3.0).contains(&(open / heading))).count();
    let is_bounded = pairs.iter().all(|(heading, open)| *open < 4.0 * heading);
    (2 * near >= pairs.len() && is_bounded && last.1 > 1.5 * first.1).then_some(Col::Concurrency.name())
}
