//! Finds a table's header among the titles, notes and units around it, and whether its names run across or down.

use std::collections::BTreeSet;

use super::words::WORDS;
use super::{Knows, Name};
use crate::normalize::bind::VOCABULARY;
use crate::normalize::syntax::{Content, Fit, Grid, Row};
use crate::normalize::values;
use crate::schema::Col;

/// How far down a header is looked for.
const TOP_ROWS: usize = 40;
/// How far right a column of metrics is looked for.
const LEFT_COLUMNS: usize = 32;

#[derive(Clone, PartialEq)]
pub struct Header {
    pub names: Vec<Name>,
    /// The first row below it.
    pub body: usize,
    /// The column that names each row's metric.
    pub metric: Option<usize>,
}

pub fn find(grid: &Grid, knows: Knows) -> Option<(Header, Fit)> {
    let rows: Vec<Row> = grid.rows().take(TOP_ROWS).collect();
    match (across(&rows, knows), down(&rows, knows)) {
        (Some(across), Some(down)) => {
            let is_declared = down.0.metric.is_some_and(|at| WORDS.metric.has(&down.0.names[at].leaf));
            // `name` also heads the names of cases, which may be called `throughput` and `latency`.
            let has_own_metrics = across.0.names.iter().any(|name| knows(&name.leaf).is_about_tokens());
            let is_down = !across.1.has_figures || is_declared && (down.0.body < across.0.body || !has_own_metrics);
            Some(if is_down { down } else { across })
        }
        (across, down) => across.or(down).or_else(|| power_log(*rows.first()?)),
    }
}

/// The header that a row in the midst of a table is, if it starts another.
pub fn restart(row: Row, current: &Header, knows: Knows) -> Option<Header> {
    let is_metric_word = |at: &usize| WORDS.metric.has(row.cell(*at).text());
    let is_repeated = |at: &usize| is_metric_word(at) && row.cell(*at).text() == current.names[*at].leaf;
    let header = |metric| Some(Header { names: names(row), body: 0, metric });
    if let Some(metric) = current.metric.filter(is_repeated).filter(|_| row.lone_text().is_none()) {
        return header(Some(metric));
    }
    if row
        .cells()
        .any(|cell| matches!(cell, Content::Number(_)) || cell.text().starts_with(|c: char| c.is_ascii_digit()))
    {
        return None;
    }
    let known: BTreeSet<Col> = row.filled().filter_map(|cell| column(cell.text(), knows)).collect();
    let has_values =
        || row.filled().any(|cell| WORDS.value.has(cell.text()) || WORDS.statistic(cell.text(), false).is_some());
    match (0..row.len()).find(is_metric_word) {
        Some(metric) if has_values() && !known.iter().any(|col| col.is_figure()) => header(Some(metric)),
        _ if known.len() > 1 && (current.metric.is_none() || known.iter().any(|col| col.is_about_tokens())) => {
            header(None)
        }
        _ => None,
    }
}

/// The column that a header cell speaks of, even if too vaguely to fill it.
fn column(name: &str, knows: Knows) -> Option<Col> {
    knows(name).col().or_else(|| (name.contains("power.draw") || name == "power_w").then_some(Col::Watts))
}

fn names(row: Row) -> Vec<Name> {
    row.cells().map(|cell| Name::new(cell.shown().trim_matches('"'))).collect()
}

/// The row, or the two rows, with the most known names. A row of figures is none, whatever words it has.
fn across(rows: &[Row], knows: Knows) -> Option<(Header, Fit)> {
    let judged = |names: Vec<Name>, body| {
        let distinct: BTreeSet<_> = names.iter().map(|name| (&name.group, &name.leaf)).collect();
        let known: Vec<Col> = distinct.into_iter().filter_map(|(_, name)| column(name, knows)).collect();
        let has_loads = || names.iter().filter(|name| super::headings::load(&name.leaf).is_some()).count() > 1;
        let has_figures = known.iter().any(|col| col.is_figure());
        let numbers = names.iter().filter(|name| values::is_numeric(&name.leaf)).count();
        let is_data =
            has_figures && numbers >= known.len() || numbers > 0 && names.iter().any(|name| is_measured(&name.leaf));
        let fit = Fit {
            has_figures: has_figures || !known.is_empty() && has_loads(),
            known_names: known.len(),
            width: names.len(),
        };
        (!known.is_empty() && !is_data).then_some((Header { names, body, metric: None }, fit))
    };
    let candidates = rows.iter().enumerate().filter(|(_, row)| row.len() > 1).flat_map(|(at, row)| {
        // One text is a title, unless it is a metric that stands over only some of the columns.
        let is_group = |text: &str| knows(text).is_figure() && row.cell(0).is_empty();
        let lower = rows.get(at + 1).filter(|_| row.lone_text().is_none_or(is_group));
        let pair = lower.and_then(|lower| judged(joined(*row, *lower, knows)?, at + 2));
        [pair, judged(names(*row), at + 1).filter(|_| row.lone_text().is_none())]
    });
    let (mut header, fit) = candidates.flatten().rev().max_by_key(|(_, fit)| (fit.has_figures, fit.known_names))?;
    // A third row can only hold statistics or units.
    let is_part = |cell: Content| WORDS.statistic(cell.text(), false).is_some() || WORDS.is_unit(cell.text());
    let is_of_parts = |row: &&Row| {
        row.filled().filter(|cell| !cell.is_missing()).nth(1).is_some()
            && row.filled().all(|cell| !cell.is_numeric() && is_part(cell))
    };
    if let Some(row) = rows.get(header.body).filter(is_of_parts) {
        let mut spanning = Name::default();
        for (name, part) in header.names.iter_mut().zip(row.cells()) {
            if !name.leaf.is_empty() || part.is_missing() {
                spanning = name.clone();
            }
            if !part.is_missing() {
                *name = Name { leaf: format!("{} {}", spanning.leaf, part.text()), ..spanning.clone() };
            }
        }
        header.body += 1;
    }
    Some((header, fit))
}

/// A load or a percentile can head a column, but a figure with two decimals cannot.
fn is_measured(text: &str) -> bool {
    values::is_numeric(text)
        && text.rsplit_once(['.', ',']).is_some_and(|(_, decimals)| decimals.len() > 1)
        && !text.starts_with("0.")
}

/// One header from two rows, if the lower holds units or the parts of groups: `p50, p99` under a merged `TTFT (ms)`.
/// Where one of the two names runs and the other metrics, the run is the name's group.
fn joined(upper: Row, lower: Row, knows: Knows) -> Option<Vec<Name>> {
    let width = upper.len().max(lower.len());
    let above = |at: usize| upper.cell(at).shown();
    let below = |at: usize| Some(lower.cell(at).shown()).filter(|below| *below != above(at)).unwrap_or_default();
    let lowers: Vec<_> = (0..width).map(below).filter(|cell| !cell.is_empty()).collect();
    let is_spanning =
        (1..width).any(|at| !below(at).is_empty() && (above(at).is_empty() || above(at) == above(at - 1)));
    let has_corner = below(0).is_empty() || knows(&below(0)).col().is_some();
    let has_numbers = lowers.iter().any(|cell| values::is_numeric(cell));
    if lowers.is_empty() || has_numbers && (!is_spanning || !has_corner || lowers.iter().any(|cell| cell.contains('.')))
    {
        return None;
    }
    let are_units = lowers.iter().all(|cell| WORDS.is_unit(cell));
    let (mut names, mut group, mut is_header) = (Vec::new(), String::new(), are_units);
    for (above, below) in (0..width).map(|at| (above(at), below(at))) {
        if !above.is_empty() || below.is_empty() || are_units {
            group = above.to_string();
        }
        let both = format!("{group} {below}").trim().to_owned();
        let (of_both, of_below) = (knows(&both).col(), knows(&below).col());
        let is_repeated = || lowers.iter().filter(|other| **other == below).count() > 1;
        let names_a_run = |text: &str| !text.is_empty() && knows(text).col().is_none() && !VOCABULARY.is_grouping(text);
        let name = match of_both {
            Some(_)
                if !values::is_numeric(&below)
                    || !knows(&group).is_figure()
                    || knows(&group).is_bare_latency() && below.len() > 1 && !is_repeated() =>
            {
                Name::new(both)
            }
            None if are_units => Name::new(above),
            _ if knows(&below).col().is_some() && names_a_run(&group) && is_repeated() => {
                Name { group: group.clone(), leaf: below.to_string() }
            }
            _ if is_spanning
                && knows(&group).is_figure()
                && names_a_run(&below)
                && WORDS.statistic(&below, false).is_none() =>
            {
                Name { group: below.to_string(), leaf: group.clone() }
            }
            _ if of_below.is_some() => Name::new(&*below),
            _ => Name::new(both),
        };
        is_header |=
            !name.group.is_empty() || of_both.is_some() && below.contains(char::is_alphanumeric) && of_both != of_below;
        names.push(name);
    }
    is_header.then_some(names)
}

/// The header of a table that has a metric in each row. It may have none, and then its names are empty.
fn down(rows: &[Row], knows: Knows) -> Option<(Header, Fit)> {
    let width = rows.iter().filter(|row| row.lone_text().is_none()).map(|row| row.len()).max()?;
    let leftmost =
        (0..width).find(|&at| rows.iter().any(|row| !row.cell(at).is_empty() && row.lone_text().is_none()))?;
    let measured: Vec<usize> = (0..rows.len()).filter(|&at| rows[at].cells().any(Content::is_numeric)).collect();
    let candidate = |metric: usize| {
        let meaning = |at: usize| knows(rows[at].cell(metric).text());
        let figures: Vec<usize> = measured.iter().copied().filter(|&at| meaning(at).is_figure()).collect();
        let first = figures.first().copied().unwrap_or(rows.len());
        let is_wide = |at: &usize| rows[*at].filled().any(|cell| cell != rows[*at].cell(metric));
        let above = (0..first).filter(is_wide);
        let declared = above.clone().find(|&at| is_metric_word(rows[at].cell(metric).text()));
        let has_values = |at: &usize| rows[*at].cells().any(|cell| WORDS.value.has(cell.text()));
        let is_corner = |at: &usize| rows[*at].cell(metric).is_empty();
        let before_fields = above.clone().take_while(|&at| meaning(at).col().is_none());
        let at = declared
            .or_else(|| before_fields.clone().filter(|at| has_values(at) || is_corner(at)).last())
            .or_else(|| before_fields.filter(|at| !measured.contains(at)).last());
        let is_clear = match at {
            Some(at) if WORDS.unit.has(rows[at].cell(metric).text()) => false,
            Some(at) if has_values(&at) => declared.is_some() || !figures.is_empty(),
            _ => (declared.is_some() || metric == leftmost) && !figures.is_empty(),
        };
        let mut names = at.map_or_else(|| vec![Name::default(); width], |at| self::names(rows[at]));
        names.resize(names.len().max(metric + 1), Name::default());
        // Runs may be named above their statistics or loads, as `vLLM` over `p50, p99`.
        let is_below =
            |lower: &usize| *lower < first && is_corner(lower) && is_wide(lower) && !measured.contains(lower);
        let lower = at.map(|at| at + 1).filter(is_below);
        if let Some(lower) = lower {
            let corner = names.swap_remove(metric);
            names = (0..width).map(|at| Name::new(rows[lower].cell(at).shown())).collect();
            names[metric] = corner;
        }
        let at = lower.or(at);
        if let Some(upper) = at.and_then(|at| at.checked_sub(1)).filter(|at| is_wide(at)).map(|at| rows[at])
            && (upper.cell(metric).is_empty() || upper.cell(metric).text() == names[metric].leaf)
        {
            let mut group = String::new();
            for (at, name) in names.iter_mut().enumerate() {
                let above = upper.cell(at).shown();
                if at <= metric || name.leaf.is_empty() {
                    name.leaf = if name.leaf.is_empty() { above.into_owned() } else { name.leaf.clone() };
                    continue;
                }
                group = if above.is_empty() { group } else { above.into_owned() };
                name.group = if group == name.leaf { String::new() } else { group.clone() };
            }
        }
        let known = figures.iter().map(|&at| rows[at].cell(metric).text()).collect::<BTreeSet<_>>().len();
        let fit = Fit { has_figures: known > 0, known_names: known + usize::from(at.is_some()), width: names.len() };
        is_clear.then(|| (Header { names, body: at.map_or(0, |at| at + 1), metric: Some(metric) }, fit))
    };
    (leftmost..width.min(LEFT_COLUMNS)).filter_map(candidate).rev().max_by_key(|(_, fit)| *fit)
}

/// Also `Metric / Concurrency`, which names the rows and then the columns.
fn is_metric_word(corner: &str) -> bool {
    corner.split(['/', '\\']).any(|part| WORDS.metric.has(part))
}

/// `nvidia-smi --format=csv,noheader` leaves only the units in the cells to tell the columns by.
fn power_log(row: Row) -> Option<(Header, Fit)> {
    let name = |(index, cell): (usize, Content)| match cell.text() {
        cell if cell.strip_suffix(" W").is_some_and(|watts| watts.parse::<f64>().is_ok()) => "power.draw",
        cell if cell.contains(':') && values::moment(cell, None).is_ok() => "timestamp",
        "0" if index < 2 => "index",
        _ => "",
    };
    let names: Vec<Name> = row.cells().enumerate().map(name).map(Name::new).collect();
    let fit = Fit { has_figures: false, known_names: 1, width: names.len() };
    names.iter().any(|name| name.leaf == "power.draw").then_some((Header { names, body: 0, metric: None }, fit))
}
