//! The tables that JSON and YAML hold: lists of rows, parallel lists, and objects with a field for each run.

use foldhash::HashMap;

use super::words::WORDS;
use super::{Frame, Knows, Name, frame};
use crate::normalize::bind::VOCABULARY;
use crate::normalize::syntax::{Content, Fault, Grid, Key, Origin, Place, Value};

/// Rows whose fields all have names of their own would make a table of quadratic size.
const MOST_COLUMNS: usize = 256;
/// So many items show what a list holds.
const SAMPLE: usize = 40;

/// The first `most` objects of a list, with a column for each field at any depth.
pub fn of_objects(list: Value, most: usize) -> Frame {
    let (mut columns, mut grid) = (Columns::default(), Grid::new(Origin::Made).named(list.key()));
    let mut cells = Vec::new();
    for (index, item) in list.children().enumerate().filter(|(_, item)| item.is_object()).take(most) {
        cells.clear();
        columns.flatten(item, 0, &mut cells);
        grid.push(item.place().unwrap_or(frame::place(index)), cells.iter().copied());
    }
    Frame::new(columns.paths.into_iter().map(Name::new).collect(), grid)
}

#[derive(Default)]
struct Columns {
    paths: Vec<String>,
    /// By the path that holds it, counted from 1, and its key: its column, or the number of its own path.
    known: HashMap<(usize, Key, bool), usize>,
    holders: Vec<String>,
}

impl Columns {
    fn flatten<'v>(&mut self, object: Value<'v>, holder: usize, cells: &mut Vec<Content<'v>>) {
        for field in object.children().filter(|field| !field.is_array()) {
            let id = (holder, field.key_id(), field.is_object());
            if !self.known.contains_key(&id) && self.paths.len() + self.holders.len() < MOST_COLUMNS {
                let path = holder
                    .checked_sub(1)
                    .map_or_else(|| field.key().to_owned(), |at| format!("{}.{}", self.holders[at], field.key()));
                let list = if field.is_object() { &mut self.holders } else { &mut self.paths };
                list.push(path);
                self.known.insert(id, list.len() - 1);
            }
            match self.known.get(&id) {
                Some(&at) if field.is_object() => self.flatten(field, at + 1, cells),
                Some(&at) => {
                    cells.resize(cells.len().max(at + 1), Content::Null);
                    cells[at] = field.content();
                }
                None => {}
            }
        }
    }
}

/// Whether the items of a list are no records, but rows of cells, or each a metric or a percentile.
pub fn is_table(list: Value, knows: Knows) -> bool {
    let first = list.first();
    let names_a_figure = |cell: Value| knows(cell.text()).is_figure();
    if first.is_array() {
        return list.children().take(SAMPLE).any(|row| row.children().take(MOST_COLUMNS).any(names_a_figure));
    }
    let has_figures = || first.fields().any(|field| knows(field.key()).is_figure()) || knows(list.key()).is_figure();
    first.fields().any(|field| {
        let is_statistic = || WORDS.statistic(&field.content().shown(), WORDS.statistic.has(field.key())).is_some();
        let column = || list.children().take(SAMPLE).map(|row| row.get(field.folded_key()));
        (WORDS.statistic.has(field.key()) || WORDS.metric.has(field.key())) && is_statistic() && has_figures()
            || WORDS.metric.has(field.key())
                && !first.fields().any(|field| field.is_container() || knows(field.key()).is_about_tokens())
                && column().any(names_a_figure)
    })
}

pub fn list_grid(list: Value) -> Grid {
    let mut grid = Grid::new(Origin::Made).named(list.key());
    if list.first().is_array() {
        push_rows(&mut grid, list);
        return grid;
    }
    let objects = of_objects(list, usize::MAX);
    grid.push(Place::Record(0), objects.names.iter().map(|name| Content::Text(&name.leaf)));
    objects.rows().for_each(|row| grid.push(row.place, row.cells()));
    grid
}

fn push_rows(grid: &mut Grid, rows: Value) {
    for (index, row) in rows.children().enumerate() {
        grid.push(frame::place(index), row.children().map(Value::content));
    }
}

/// The table that some fields of an object make together, and those fields.
pub fn in_object<'v>(object: Value<'v>, knows: Knows, faults: &mut Vec<Fault>) -> Option<(Grid, Vec<Value<'v>>)> {
    with_header(object, knows).or_else(|| by_run(object, knows)).or_else(|| zipped(object, knows, faults))
}

/// `{"columns": […], "data": [[…], …]}`.
fn with_header<'v>(object: Value<'v>, knows: Knows) -> Option<(Grid, Vec<Value<'v>>)> {
    let header = object.fields().find(|field| field.is_array() && WORDS.header_keys.has(field.key()))?;
    let body = object.fields().find(|field| field.first().is_array() && WORDS.body_keys.has(field.key()))?;
    let (index, mut grid) = (object.get("index"), Grid::new(Origin::Made).named(object.key()));
    // pandas keeps the names of the rows apart, and they may be the metrics.
    let is_named = index.children().take(SAMPLE).any(|name| !name.text().is_empty() && name.number().is_none());
    let mut names = index.children().map(Value::content);
    grid.push(
        Place::Record(0),
        is_named.then_some(Content::Text("")).into_iter().chain(header.children().map(Value::content)),
    );
    for (index, row) in body.children().enumerate() {
        let name = is_named.then(|| names.next().unwrap_or(Content::Null));
        grid.push(frame::place(index), name.into_iter().chain(row.children().map(Value::content)));
    }
    super::judge(&grid, knows).is_some_and(|fit| fit.has_figures).then(|| (grid, vec![header, body, index]))
}

/// `{"output_tps": {"old": 1004, "new": 1255}, …}`.
fn by_run<'v>(object: Value<'v>, knows: Knows) -> Option<(Grid, Vec<Value<'v>>)> {
    let names_a_run = |cell: Value| {
        let key = cell.key();
        let is_part = || {
            WORDS.statistic(key, false).is_some()
                || WORDS.value.has(key)
                || WORDS.unit.has(key)
                || VOCABULARY.is_grouping(key)
        };
        !cell.is_container() && (key.parse::<f64>().is_ok() || !is_part() && knows(key).col().is_none())
    };
    let is_by_run = |field: &Value| {
        let has_parts = || {
            field.children().any(|cell| {
                knows(&format!("{}.{}", field.key(), cell.key()))
                    .col()
                    .is_some_and(|col| Some(col) != knows(field.key()).col())
            })
        };
        field.is_object()
            && knows(field.key()).is_about_tokens()
            && field.children().nth(1).is_some()
            && field.children().all(names_a_run)
            && !has_parts()
    };
    let first = object.fields().find(is_by_run)?;
    let keys = || first.children().map(Value::key_id);
    let is_alike = |field: &Value| field.is_object() && field.children().map(Value::key_id).eq(keys());
    let (fields, mut grid) =
        (object.fields().filter(is_alike).collect::<Vec<_>>(), Grid::new(Origin::Made).named(object.key()));
    // pandas numbers the rows of a table that it writes by column.
    if first.children().enumerate().all(|(index, cell)| cell.key() == index.to_string()) {
        return Some((zip(&fields, &[], object), fields));
    }
    grid.push(Place::Record(0), ["metric"].into_iter().chain(first.children().map(Value::key)).map(Content::Text));
    for (index, field) in fields.iter().enumerate() {
        grid.push(
            frame::place(index),
            [Content::Text(field.key())].into_iter().chain(field.children().map(Value::content)),
        );
    }
    Some((grid, fields))
}

/// `{"concurrency": [1, 8], "output_tps": [90, 640]}`.
fn zipped<'v>(object: Value<'v>, knows: Knows, faults: &mut Vec<Fault>) -> Option<(Grid, Vec<Value<'v>>)> {
    let is_list =
        |field: &Value| field.is_array() && field.children().next().is_some_and(|first| !first.is_container());
    let lists: Vec<Value> = object.fields().filter(is_list).collect();
    let has_figures = |list: &&Value| {
        let is_titled = WORDS.value.has(list.key())
            && lists.iter().any(|other| WORDS.statistic.has(other.key()) || WORDS.metric.has(other.key()));
        (knows(list.key()).is_figure() || is_titled) && list.children().take(SAMPLE).any(|item| item.number().is_some())
    };
    let names_figures = |list: &&Value| {
        WORDS.metric.has(list.key())
            && lists.len() > 1
            && list.children().take(SAMPLE).any(|item| knows(item.text()).is_about_tokens())
    };
    let first = *lists
        .iter()
        .filter(has_figures)
        .max_by_key(|list| knows(list.key()).is_about_tokens())
        .or_else(|| lists.iter().find(names_figures))?;
    let length = first.children().count();
    let (even, uneven): (Vec<Value>, Vec<Value>) = lists.iter().partition(|list| list.children().count() == length);
    let is_load = |list: &Value| is_load(*list, knows);
    // Gaps between chunks outnumber the requests that they belong to.
    let matters =
        |list: &&Value| (knows(list.key()).is_figure() || is_load(list)) && !knows(list.key()).is_bare_latency();
    if let Some(other) = uneven.iter().find(matters) {
        let (name, count) = (other.key(), other.children().count());
        let message = format!(
            "{} has {length} values and {name} {count}, so it is unclear which belong together; left out. Give the lists one length",
            first.key()
        );
        Fault::new("unclear_shape", Some(first.name()), message).add_to(faults);
        return None;
    }
    let is_shared = |list: &Value| is_load(list) && !object.has(list.folded_key()) && list.children().count() == length;
    let shared = object.siblings().filter(is_list).filter(is_shared);
    // `"ttft_ms": {"p50": [40, 90], "p99": [60, 190]}`.
    let fits = |list: Value| {
        is_list(&list) && list.children().count() == length && WORDS.statistic(list.key(), false).is_some()
    };
    let holds_lists =
        |field: &Value| field.fields().all(fits) && field.fields().any(|list| knows(&list.name()).is_figure());
    let holders: Vec<Value> = object.fields().filter(holds_lists).collect();
    Some((zip(&Vec::from_iter(shared.chain(even.iter().copied())), &holders, object), [even, holders].concat()))
}

fn is_load(list: Value, knows: Knows) -> bool {
    knows(list.key()).col().is_some_and(|col| col.is_dimension() && col.is_measure())
}

/// The lists of loads that stand once, above the lists of figures of several objects.
pub fn shared_loads<'v>(object: Value<'v>, knows: Knows) -> Vec<Value<'v>> {
    let is_used = |loads: &Value| {
        let fits = |list: Value| {
            list.is_array() && knows(list.key()).is_figure() && list.children().count() == loads.children().count()
        };
        object.fields().any(|child| child.fields().any(fits))
    };
    object.fields().filter(|field| field.is_array() && is_load(*field, knows)).filter(is_used).collect()
}

/// The lists inside `holders` are named after them.
fn zip(fields: &[Value], holders: &[Value], object: Value) -> Grid {
    let mut grid = Grid::new(Origin::Made).named(object.key());
    let held = || holders.iter().flat_map(|holder| holder.fields());
    let names: Vec<String> = fields.iter().map(|field| field.key().to_owned()).chain(held().map(Value::name)).collect();
    grid.push(Place::Record(0), names.iter().map(|name| Content::Text(name)));
    let mut items: Vec<_> = fields.iter().copied().chain(held()).map(|field| field.children()).collect();
    for index in 0..fields.first().map_or(0, |field| field.children().count()) {
        grid.push(
            frame::place(index),
            items.iter_mut().map(|items| items.next().map_or(Content::Null, Value::content)),
        );
    }
    grid
}
