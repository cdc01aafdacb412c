//! The scrolling tables of `nvidia-smi dmon` and `amd-smi monitor`, as a list of power readings.

use super::{Document, Key, console};

/// What `amd-smi` prints before it starts to watch, whatever the syntax that follows.
const BANNER: &str = "'CTRL' + 'C' to stop watching output:";
/// The first header lies within so many lines.
const TOP: usize = 5;

/// Where a header puts the cells. Up to the power, each is one word.
struct Columns {
    date: Option<usize>,
    time: Option<usize>,
    gpu: usize,
    power: usize,
    /// `amd-smi` writes a unit after each figure instead, so its rows have no fixed number of words.
    width: Option<usize>,
}

pub fn without_banner(text: &str) -> &str {
    text.strip_prefix(BANNER).unwrap_or(text)
}

/// Fills `document` if most of `text` is such a table, and says whether it is.
pub fn parse(text: &str, document: &mut Document) -> bool {
    let top = &text[..text.floor_char_boundary(4096)];
    if !top.lines().take(TOP).any(|line| Columns::of(line).is_some()) {
        return false;
    }
    // A logger that is killed may stop in the middle of a figure.
    let whole = text.rsplit_once('\n').map_or(text, |(lines, _)| lines);
    let list = document.open_array(Key::default());
    let (mut columns, mut own, mut foreign) = (None::<Columns>, 0_usize, 0_usize);
    for (number, line) in console::lines(whole).filter(|(_, line)| !line.trim().is_empty()) {
        let cells = cells(line);
        if cells.iter().take(3).any(|cell| cell.eq_ignore_ascii_case("gpu")) {
            // It may head a table of processes, whose rows are no readings.
            columns = Columns::of(line);
        } else if let Some(columns) = columns.as_ref().filter(|columns| columns.fit(&cells)) {
            columns.push(&cells, number, document);
            own += 1;
        } else if !line.starts_with('#') && cells.first().is_some_and(|cell| cell.parse::<u64>().is_err()) {
            foreign += 1;
        }
    }
    document.close(list);
    if own <= foreign {
        document.clear();
    }
    own > foreign
}

fn cells(line: &str) -> Vec<&str> {
    let line = line.trim_start().trim_start_matches('#');
    match line.contains(',') {
        true => line.split(',').map(|cell| cell.split_whitespace().next().unwrap_or_default()).collect(),
        false => line.split_whitespace().collect(),
    }
}

impl Columns {
    fn of(line: &str) -> Option<Self> {
        let names = cells(line);
        let at = |name: &str| names.iter().position(|own| *own == name);
        if line.trim_start().starts_with('#') || at("gtemp").is_some() {
            let (date, time, width) = (at("Date"), at("Time"), Some(names.len()));
            return Some(Self { date, time, gpu: at("gpu").filter(|gpu| *gpu < 3)?, power: at("pwr")?, width });
        }
        let gpu = at("GPU").filter(|gpu| *gpu < 2 && !line.contains(','))?;
        Some(Self {
            date: None,
            time: at("TIMESTAMP").filter(|time| *time < gpu),
            gpu,
            power: at("POWER")?,
            width: None,
        })
    }

    fn fit(&self, cells: &[&str]) -> bool {
        let has_watts = || cells.get(self.power + 1) == Some(&"W") || cells.get(self.power) == Some(&"N/A");
        self.width.map_or_else(has_watts, |width| cells.len() == width)
            && cells.get(self.gpu).is_some_and(|gpu| gpu.parse::<u32>().is_ok())
    }

    fn push(&self, cells: &[&str], line: usize, document: &mut Document) {
        let stamp = [self.date, self.time].into_iter().flatten().map(|at| cells[at]).collect::<Vec<_>>().join(" ");
        let reading = [("timestamp", stamp.as_str()), ("gpu", cells[self.gpu]), ("power_w", cells[self.power])];
        console::block(document, line, reading.into_iter());
    }
}
