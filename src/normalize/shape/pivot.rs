//! Gathers the cells of tables with a [`Layout`] into records, and gives each record a row.

use std::borrow::Cow;

use foldhash::HashMap;

use super::headings::{self, Fields};
use super::layout::{Layout, Values};
use super::words::WORDS;
use super::{Frame, Knows, Name, frame};
use crate::normalize::syntax::{Content, Fault, Grid, Origin, Place, Row};
use crate::normalize::values;
use crate::schema::Col;

/// The cells that have the same keys and heading. A metric that comes again starts another record.
struct Group<'f> {
    fixed: Vec<(Name, Content<'f>)>,
    heading: Fields,
    /// Each field's cells, in the order of their rows.
    fields: Vec<(Name, Vec<Content<'f>>)>,
    places: HashMap<Name, usize>,
    /// Where each record starts, and the title that it stands under.
    records: Vec<(Place, &'f str)>,
}

/// The sections of one grid are pivoted together, since a run's figures may lie in several.
pub fn pivot(sections: &[(Frame, Layout)], knows: Knows, faults: &mut Vec<Fault>) -> Vec<Frame> {
    let (mut groups, mut known) = (Vec::<Group>::new(), HashMap::<(Vec<Cow<str>>, Fields), usize>::default());
    for (frame, layout) in sections {
        let (headings, mut title) = (headings::fields(frame, layout, knows, faults), frame.title.as_str());
        let is_date = |at: &usize| knows(&frame.names[*at].leaf).col() == Some(Col::Date);
        let dates: Vec<usize> = layout.keys.iter().copied().filter(is_date).collect();
        for row in frame.rows() {
            if let Some(text) = row.lone_text().filter(|_| layout.metric.is_some()) {
                title = text;
                continue;
            }
            // A logger stamps each metric of a run with a time of its own.
            let key = |&at: &usize| match dates.contains(&at).then(|| values::moment(&row.cell(at).shown(), None)) {
                Some(Ok(moment)) => moment.day.to_string().into(),
                _ => row.cell(at).shown(),
            };
            let keys: Vec<Cow<str>> = layout.keys.iter().map(key).collect();
            for values in &layout.values {
                let heading = values.run.map(|run| headings[run].clone()).unwrap_or_default();
                let at = *known.entry((keys.clone(), heading)).or_insert_with_key(|(_, heading)| {
                    let fixed = layout.keys.iter().map(|&at| (frame.names[at].clone(), row.cell(at))).collect();
                    let (fields, places, records) = Default::default();
                    groups.push(Group { fixed, heading: heading.clone(), fields, places, records });
                    groups.len() - 1
                });
                let place = match values.run.map(|run| layout.runs[run].1 as u32 + 1) {
                    Some(column) if layout.keys.is_empty() => Place::Column(column),
                    Some(column) => Place::Cell(row.place.number(), column),
                    None if layout.keys.is_empty() => frame::place(at),
                    None => row.place,
                };
                groups[at].add(
                    name(frame, layout, values, row, title, knows),
                    row.cell(values.at),
                    (place, title),
                    knows,
                );
            }
        }
    }

    let mut tables: Vec<(Vec<Name>, Grid)> = Vec::new();
    for group in &groups {
        for (place, cells) in group.records(knows, faults) {
            let (names, cells): (Vec<Name>, Vec<Content>) = cells.into_iter().unzip();
            if tables.last().is_none_or(|(last, _)| *last != names) {
                tables.push((names, Grid::new(Origin::Made)));
            }
            tables.last_mut().into_iter().for_each(|(_, grid)| grid.push(place, cells.iter().copied()));
        }
    }
    tables.into_iter().filter_map(|(names, grid)| Some(sections.first()?.0.with(names, grid))).collect()
}

/// The field that a cell is: its metric with its unit, and its statistic.
pub fn name(frame: &Frame, layout: &Layout, values: &Values, row: Row, title: &str, knows: Knows) -> Name {
    let cell = |at: Option<usize>| at.map(|at| row.cell(at)).filter(|cell| !cell.is_missing()).map(Content::shown);
    let mut metric = cell(layout.metric).or(values.metric.as_deref().map(Cow::from)).unwrap_or_default().into_owned();
    let of_row =
        layout.statistic.and_then(|at| WORDS.statistic(&cell(Some(at))?, Layout::expects_bare_percentiles(frame, at)));
    let mut statistic = of_row.or_else(|| values.statistic.clone());
    // `Mean` and `P99` below a title such as `TTFT (ms)`.
    let under_title = format!("{title} {metric}");
    if !title.is_empty()
        && knows(title).is_bare_latency()
        && knows(&metric).col().is_none()
        && knows(&under_title).is_figure()
    {
        (metric, statistic) = (under_title, None);
    }
    if let Some(unit) = cell(layout.unit) {
        metric = WORDS.with_unit(&metric, &unit, knows);
    }
    statistic.map_or_else(|| Name::new(&metric), |leaf| Name { group: metric.clone(), leaf })
}

impl<'f> Group<'f> {
    fn add(&mut self, name: Name, cell: Content<'f>, start: (Place, &'f str), knows: Knows) {
        let is_figure = knows(&name.path()).is_figure();
        let at = *self.places.entry(name).or_insert_with_key(|name| {
            self.fields.push((name.clone(), Vec::new()));
            self.fields.len() - 1
        });
        self.fields[at].1.push(cell);
        if is_figure && self.fields[at].1.len() > self.records.len() {
            self.records.push(start);
        }
    }

    fn records(&self, knows: Knows, faults: &mut Vec<Fault>) -> Vec<(Place, Vec<(Name, Content<'_>)>)> {
        let count = self.records.len();
        let is_uneven = |(name, cells): &&(Name, Vec<Content>)| {
            let meaning = knows(&name.path());
            let is_shared = meaning.is_setting() && cells.iter().all(|cell| *cell == cells[0]);
            meaning.col().is_some() && cells.len() != count && !is_shared
        };
        if let Some(((name, cells), (place, _))) = self.fields.iter().find(is_uneven).zip(self.records.first()) {
            let message = format!(
                "rows with the same settings give {} {} times and another metric {count} times, so it is unclear which belong to one run; \
                 left out. Add a column that names each run",
                name.path(),
                cells.len()
            );
            Fault::at(*place, "unclear_shape", message).add_to(faults);
            return Vec::new();
        }
        let fields =
            self.fields.iter().filter(|(name, cells)| cells.len() == count || knows(&name.path()).is_setting());
        let fields: Vec<_> = fields.collect();
        let has_titles = self.records.iter().any(|(_, title)| *title != self.records[0].1);
        let record = |(index, (place, title)): (usize, &(Place, &'f str))| {
            let own = fields.iter().map(|(name, cells)| (name.clone(), *cells.get(index).unwrap_or(&cells[0])));
            let mut cells = self.fixed.clone();
            cells.extend(by_metric(own.collect(), knows));
            // The table's own row for a dimension wins over the heading.
            let stated: Vec<Col> = cells
                .iter()
                .filter(|(_, cell)| !cell.is_missing())
                .filter_map(|(name, _)| knows(&name.path()).col())
                .collect();
            let said =
                self.heading.iter().filter(|(name, _)| knows(name).col().is_none_or(|col| !stated.contains(&col)));
            cells.extend(said.map(|(name, value)| (Name::new(name), Content::Text(value))));
            let load =
                headings::load(title).filter(|(name, ..)| knows(name).col().is_some_and(|col| !stated.contains(&col)));
            let load = load.filter(|(name, ..)| self.heading.iter().all(|(own, _)| own != name));
            let is_part = has_titles && load.as_ref().is_none_or(|(.., rest)| !rest.is_empty());
            cells.extend(load.map(|(name, value, _)| (Name::new(name), Content::Text(value))));
            cells.extend(is_part.then(|| (Name::new(super::SECTION), Content::Text(title))));
            (*place, cells)
        };
        self.records.iter().enumerate().map(record).collect()
    }
}

/// Brings the statistics of each metric together. A figure that is the same under each is the whole run's.
fn by_metric<'c>(mut cells: Vec<(Name, Content<'c>)>, knows: Knows) -> Vec<(Name, Content<'c>)> {
    cells.sort_by(|a, b| a.0.group.cmp(&b.0.group));
    let merged = |cells: &[(Name, Content<'c>)]| {
        let (metric, mut given) = (&cells[0].0.group, cells.iter().filter(|(_, cell)| !cell.is_missing()));
        let is_the_runs = |(name, first): &&(Name, Content)| {
            let is_typical = WORDS
                .statistic(&name.leaf, false)
                .is_some_and(|statistic| knows(&format!("ttft_ms {statistic}")).is_figure());
            is_typical
                && !knows(metric).is_bare_latency()
                && !matches!(knows(metric), crate::normalize::bind::Meaning::BareTokens(_))
                && cells.iter().all(|(_, cell)| cell.is_missing() || cell == first)
        };
        match given.find(is_the_runs).filter(|_| !metric.is_empty()) {
            Some((_, cell)) => vec![(Name::new(metric), *cell)],
            None => cells.to_vec(),
        }
    };
    cells.chunk_by(|a, b| a.0.group == b.0.group).flat_map(merged).collect()
}
