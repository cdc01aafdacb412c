//! What each column is for, in a table whose rows are not records: it has a metric or a percentile in each row, or
//! several runs side by side.

use std::collections::BTreeSet;

use super::words::WORDS;
use super::{Frame, Knows, Name, headings};
use crate::normalize::bind::{Meaning, VOCABULARY};
use crate::normalize::syntax::{Content, Fault, Place, Row};

/// So many rows show what a column holds.
const SAMPLE: usize = 200;

#[derive(Default)]
pub struct Layout {
    /// The columns that say which record a row belongs to.
    pub keys: Vec<usize>,
    pub metric: Option<usize>,
    pub statistic: Option<usize>,
    pub unit: Option<usize>,
    pub values: Vec<Values>,
    /// The heading of each run that lies beside others, and its first column.
    pub runs: Vec<(String, usize)>,
}

/// A column of figures, and what its header says of them.
#[derive(Default)]
pub struct Values {
    pub at: usize,
    pub metric: Option<String>,
    pub statistic: Option<String>,
    pub run: Option<usize>,
}

impl Layout {
    /// `None` if each row is a record already.
    pub fn of(frame: &Frame, metric: Option<usize>, knows: Knows, faults: &mut Vec<Fault>) -> Option<Self> {
        let statistic = (0..frame.names.len()).find(|&at| Some(at) != metric && holds_statistics(frame, at));
        let mut layout = Self { metric, statistic, ..Self::default() };
        let others = (0..frame.names.len()).filter(|&at| ![metric, statistic].contains(&Some(at)));
        match metric {
            Some(metric) => layout.beside_metrics(frame, metric, others.collect(), knows, faults),
            None => layout.under_metrics(frame, others.collect(), knows, faults)?,
        }
        Some(layout)
    }

    fn beside_metrics(
        &mut self,
        frame: &Frame,
        metric: usize,
        mut others: Vec<usize>,
        knows: Knows,
        faults: &mut Vec<Fault>,
    ) {
        let figures = frame.rows().take(SAMPLE).filter(|row| knows(row.cell(metric).text()).is_result());
        let figures: Vec<_> = figures.collect();
        let cells = |at: usize| figures.iter().map(move |row| row.cell(at)).filter(|cell| !cell.is_missing());
        let is_value = |name: &Name| WORDS.value.has(&name.leaf) || WORDS.statistic(&name.leaf, false).is_some();
        let is_statistic = |at: usize| WORDS.statistic(&frame.names[at].leaf, false).is_some();
        let may_be_a_run = |at: &usize| {
            *at > metric
                && !is_value(&frame.names[*at])
                && cells(*at).any(Content::is_numeric)
                && !cells(*at).any(is_change)
        };
        let runs: Vec<usize> = others.iter().copied().filter(may_be_a_run).collect();
        if others.iter().any(|&at| is_statistic(at) && sums_up(frame, &figures, at, &runs)) {
            for at in others.extract_if(.., |at| is_statistic(*at)) {
                let message = "a column of statistics over the runs beside it is no measurement; left out";
                Fault::at(Place::Column(at as u32 + 1), "footer_row", message).add_to(faults);
            }
        }
        let has_values = others.iter().any(|&at| is_value(&frame.names[at]));
        for at in others {
            let name = &frame.names[at];
            let (has_numbers, meaning) = (cells(at).any(Content::is_numeric), knows(&name.leaf));
            let is_dimension = meaning.col().is_some_and(|col| col.is_dimension());
            if WORDS.unit.has(&name.leaf)
                || !has_numbers && cells(at).next().is_some() && cells(at).all(|cell| WORDS.is_unit(cell.text()))
            {
                self.unit = Some(at);
            } else if WORDS.remark.has(&name.leaf) {
                // It differs from one metric to the next.
            } else if !is_dimension
                && (VOCABULARY.is_unmeasured(&name.path())
                    || relates_others(name, &frame.names)
                    || has_numbers && cells(at).all(is_change))
            {
                let message = "a column of targets or differences is no measurement; left out";
                Fault::at(Place::Column(at as u32 + 1), "footer_row", message).add_to(faults);
            } else if is_value(name) || has_values && meaning.is_bare_latency() {
                self.add(
                    at,
                    None,
                    WORDS.statistic(&name.leaf, false),
                    Some(&*name.group).filter(|group| !group.is_empty()),
                );
            } else if is_dimension || has_values || at < metric {
                self.keys.extend((is_dimension || is_key(frame, at, metric)).then_some(at));
            } else if has_numbers {
                // `vLLM p99` is one statistic of a run.
                let heading = format!("{} {}", name.group, name.leaf);
                let parts = heading
                    .trim()
                    .rsplit_once([' ', '_'])
                    .and_then(|(run, last)| Some((run, WORDS.statistic(last, false)?)));
                let (run, statistic) = parts.map_or((heading.trim(), None), |(run, statistic)| (run, Some(statistic)));
                self.add(at, None, statistic, Some(run));
            }
        }
    }

    /// The metrics head the columns, or one is named in the title.
    fn under_metrics(
        &mut self,
        frame: &Frame,
        others: Vec<usize>,
        knows: Knows,
        faults: &mut Vec<Fault>,
    ) -> Option<()> {
        let names = &frame.names;
        let has_metrics = names.iter().any(|name| knows(&name.leaf).is_figure());
        let is_load = |at: &usize| headings::load(&names[*at].leaf).is_some();
        let has_loads = !has_metrics && others.iter().filter(|at| is_load(at)).count() > 1;
        if !has_loads && self.statistic.is_none() && names.iter().all(|name| name.group.is_empty()) {
            return None;
        }
        let titled = Some(frame.title.clone()).filter(|title| knows(title).is_figure());
        if !has_metrics && titled.is_none() {
            let message = "its columns are headed by loads, but nothing names the metric in its cells; left out. \
                           Name it in a row above, as in `Output throughput (tok/s)`";
            let place = frame.rows().next().filter(|_| has_loads)?.place;
            Fault::at(place, "unclear_shape", message).add_to(faults);
            return None;
        }
        for at in others {
            let Name { group, leaf } = &names[at];
            if has_loads && is_load(&at) {
                self.add(at, titled.clone(), None, Some(leaf));
            } else if !group.is_empty() {
                if !VOCABULARY.is_unmeasured(group) {
                    self.add(at, Some(leaf.clone()), None, Some(group));
                }
            } else if self.statistic.is_some_and(|of| knows(leaf).is_result() || !is_key(frame, at, of)) {
                let has_numbers = frame.column(at).take(SAMPLE).any(Content::is_numeric);
                let metric = titled.clone().filter(|_| WORDS.value.has(leaf)).unwrap_or_else(|| leaf.clone());
                if has_numbers && knows(leaf) != Meaning::Private {
                    self.add(at, Some(metric), None, None);
                }
            } else if WORDS.unit.has(leaf) {
                self.unit = Some(at);
            } else {
                self.keys.push(at);
            }
        }
        Some(())
    }

    fn add(&mut self, at: usize, metric: Option<String>, statistic: Option<String>, heading: Option<&str>) {
        // Two columns with one heading are one run only if they hold different things.
        let is_same = |values: &&Values| (&values.metric, &values.statistic) != (&metric, &statistic);
        let run = heading.map(|heading| {
            let others = self.values.iter().filter(|_| metric.is_some() || statistic.is_some());
            let last = others.clone().rev().filter_map(|values| values.run).find(|&run| self.runs[run].0 == heading);
            last.filter(|&run| others.filter(|values| values.run == Some(run)).all(|values| is_same(&values)))
                .unwrap_or_else(|| {
                    self.runs.push((heading.to_owned(), at));
                    self.runs.len() - 1
                })
        });
        self.values.push(Values { at, metric, statistic, run });
    }

    pub fn expects_bare_percentiles(frame: &Frame, at: usize) -> bool {
        WORDS.statistic.has(&frame.names[at].leaf)
    }
}

fn is_change(cell: Content) -> bool {
    cell.text().ends_with(['%', 'x', '×']) || cell.text().starts_with('+')
}

/// Whether a column is the mean or the median of several `runs` in every row, as far as rounding shows.
fn sums_up(frame: &Frame, rows: &[Row], at: usize, runs: &[usize]) -> bool {
    let agrees = |row: &Row| {
        let mut figures: Vec<f64> = runs.iter().filter_map(|&run| row.cell(run).number(frame.style)).collect();
        let (stated, count) = (row.cell(at).number(frame.style).filter(|_| figures.len() > 1)?, figures.len());
        figures.sort_by(f64::total_cmp);
        let middles =
            [figures.iter().sum::<f64>() / count as f64, figures[(count - 1) / 2].midpoint(figures[count / 2])];
        let slack = (0.01 * stated).max(if stated.fract() == 0.0 { 0.5 } else { 0.05 });
        Some(middles.iter().any(|middle| (middle - stated).abs() <= slack))
    };
    rows.iter().filter_map(agrees).reduce(|all, one| all && one) == Some(true)
}

/// Whether a column holds `p50`, `p99`, `mean` and the like. `50%` and `99%` may also be a share that was swept.
fn holds_statistics(frame: &Frame, at: usize) -> bool {
    let (name, is_expected) = (&frame.names[at].leaf, Layout::expects_bare_percentiles(frame, at));
    let cells = frame.rows().take(SAMPLE).filter(|row| row.lone_text().is_none()).map(|row| row.cell(at));
    let statistics = cells.filter(|cell| !cell.is_missing()).map(|cell| WORDS.statistic(&cell.shown(), is_expected));
    let is_headed = is_expected || name.is_empty() || WORDS.metric.has(name);
    let is_spelt = || {
        frame
            .column(at)
            .take(SAMPLE)
            .any(|cell| cell.text().eq_ignore_ascii_case("p99") || cell.text().eq_ignore_ascii_case("p95"))
    };
    let statistics: Option<BTreeSet<String>> = statistics.collect();
    statistics.is_some_and(|statistics| (is_headed || is_spelt()) && statistics.len() > usize::from(!is_expected))
}

/// Whether a column is the same for the rows of a record, which differ in the column `of`. One that counts the rows or
/// measures something is not.
fn is_key(frame: &Frame, at: usize, of: usize) -> bool {
    let distinct = |at: usize| frame.column(at).take(SAMPLE).map(Content::shown).collect::<BTreeSet<_>>().len();
    let is_text = frame.column(at).take(SAMPLE).any(|cell| !cell.is_missing() && !cell.is_numeric());
    let name = &frame.names[at].leaf;
    let is_index = name.is_empty() || name.starts_with("Unnamed");
    is_text || distinct(of) == 1 && !is_index || distinct(at) * 3 <= frame.len().min(SAMPLE) * 2
}

/// `tuned/baseline` beside `tuned` and `baseline`.
fn relates_others(name: &Name, all: &[Name]) -> bool {
    let is_heading = |side: &str| all.iter().any(|other| other.leaf.eq_ignore_ascii_case(side.trim()));
    let mut sides = ["/", " vs ", " - "].into_iter().filter_map(|sign| name.leaf.split_once(sign));
    sides.any(|(one, other)| !one.is_empty() && !other.is_empty() && is_heading(one) && is_heading(other))
}
