//! Power samples from `nvidia-smi`, `amd-smi` and InferenceX's collector. SQL ties them to the runs in their folder.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::Format;
use crate::normalize::convert::{Reader, Record};
use crate::normalize::syntax::{self, Value};
use crate::normalize::values::with_unit;
use crate::schema::Col;
use crate::text;

pub const FORMAT: Format = Format::new("power-log", recognises, read);

const POWER: [&str; 9] = [
    "power_draw_w",
    "power_draw",
    "power_draw_average_w",
    "power_draw_average",
    "power_draw_instant_w",
    "power_draw_instant",
    "socket_power",
    "power_usage",
    "power_w",
];
const TIME: [&str; 4] = ["timestamp", "timestamp_unix", "time", "datetime"];
const GPU: [&str; 6] = ["index", "gpu_index", "uuid", "gpu_uuid", "gpu", "pci_bus_id"];
/// Rows of one tick lie closer together than any logger's interval, in seconds.
const ONE_TICK: f64 = 0.09;
/// More is in milliwatts, a whole host's, or a driver's mark for "unknown".
const MOST_WATTS: f64 = 5000.0;
const NEWEST_COLLECTOR_SCHEMA: &str = "3";
const HOW_TO_LOG: &str = "Log with `nvidia-smi --query-gpu=timestamp,index,power.draw --format=csv -l 1`, \
    `nvidia-smi dmon -o DT` or `amd-smi monitor -p -w 1`";

fn recognises(rows: Value) -> bool {
    let row = rows.first();
    row.is_object() && power_name(row).is_some() && !is_about_tokens(row)
}

/// The object that holds a row's draw. `amd-smi metric --json` has a group for it.
fn holder(row: Value<'_>) -> Value<'_> {
    Some(row.get("power")).filter(|group| group.has("socket_power")).unwrap_or(row)
}

fn power_name(row: Value) -> Option<&'static str> {
    let holder = holder(row);
    POWER.into_iter().find(|name| holder.has(name))
}

fn is_about_tokens(value: Value) -> bool {
    ["tok", "ttft", "tpot", "tps", "throughput"].iter().any(|word| value.folded_key().contains(word))
        || value.children().any(is_about_tokens)
}

fn read(reader: &mut Reader, rows: Value, mut sample: Record) {
    let first = rows.first();
    let Some(power) = power_name(first) else { return };
    let column = |names: &[&'static str]| names.iter().copied().find(|name| first.has(name));
    let (time, gpu) = (column(&TIME), column(&GPU));
    if first.has("scrape_seq") {
        reader.check_schema(&sample, first.get("schema_version"), NEWEST_COLLECTOR_SCHEMA);
    }
    let times = times(reader, rows, time, &mut sample);
    if times.iter().all(Option::is_none) {
        return;
    }
    let crowded = times
        .windows(2)
        .filter(|pair| pair[0].zip(pair[1]).is_some_and(|(earlier, later)| later - earlier < ONE_TICK))
        .count();
    if gpu.is_none() && crowded * 10 > times.len()
        || first.children().filter(|field| field.folded_key() == power).count() > 1
    {
        return reader.warn("unclear_power_log", "", &sample, || {
            "the log does not show which reading is which GPU's draw, so it is not used. Log with a header and the index column".to_owned()
        });
    }
    for (row, at) in rows.children().zip(times).filter(|(_, at)| at.is_some()) {
        let draw = holder(row).get(power);
        // A GPU whose sensor cannot be read may be said to draw 0.
        let watts = watts(draw).filter(|watts| *watts != 0.0);
        let plausible = watts.filter(|watts| (0.0..=MOST_WATTS).contains(watts));
        if watts != plausible {
            reader.warn("bad_value", power, &sample, || {
                format!("{power} is no GPU's draw in some rows, so their readings are left out. Log it in watts")
            });
        }
        sample.set_text(Col::Gpu, gpu_name(row, gpu));
        sample.set(Col::At, at);
        sample.set(Col::Watts, plausible);
        reader.emit_power(&sample);
        reader.fate(draw, || "power samples".to_owned());
    }
}

/// Each row's instant, with a finding if any has none.
fn times(reader: &mut Reader, rows: Value, name: Option<&str>, sample: &mut Record) -> Vec<Option<f64>> {
    let findings = reader.findings.count();
    let mut times = Vec::new();
    for row in rows.children() {
        sample.set(Col::At, None);
        reader.take(sample, Col::At, name.map_or(row.absent(), |name| row.get(name)));
        times.push(sample.number(Col::At));
    }
    if !times.contains(&None) || reader.findings.count() > findings {
        return times;
    }
    if let Some(name) = name.filter(|_| times.iter().any(Option::is_some)) {
        reader.warn("bad_value", name, sample, || {
            format!("{name} is no time in some rows, so their readings are left out")
        });
    } else if is_snapshot(rows) {
        reader.not_a_result(sample, "power readings without a time cannot be tied to a run");
    } else {
        reader.warn("unclear_power_log", "", sample, || {
            format!("the power readings have no date and time, so they cannot be tied to a run. {HOW_TO_LOG}")
        });
    }
    times
}

/// Whether it lists each GPU once, as a description of the host does.
fn is_snapshot(rows: Value) -> bool {
    let (gpu, mut seen) = (GPU.into_iter().find(|name| rows.first().has(name)), HashSet::new());
    gpu.is_none() && rows.first().has("name") || rows.children().all(|row| seen.insert(gpu_name(row, gpu)))
}

/// An index is unique only within one host.
fn gpu_name(row: Value, column: Option<&str>) -> String {
    let id = column.map_or(row.absent(), |name| row.get(name));
    let id = id.number().map_or_else(|| id.text().to_owned(), |number| number.to_string());
    format!("{}/{id}", row.get("hostname").text())
}

/// From `500`, `500.00 W` or `{"value": 500, "unit": "W"}`.
fn watts(draw: Value) -> Option<f64> {
    if draw.is_object() {
        return draw.get("value").number().filter(|_| draw.get("unit").text() == "W");
    }
    draw.number().or_else(|| with_unit(draw.text()).filter(|(_, unit)| *unit == "W")?.0.parse().ok())
}

/// Says so if a file that gave nothing looks like a power log. One that `describes` a host may well show its draw.
pub fn warn_if_unread(reader: &mut Reader, content: &str, root: Value, describes: bool) {
    static SIGN: LazyLock<Regex> =
        LazyLock::new(|| text::regex(r"(?i-u:power[._ ](?:draw|usage)|socket_power|power [(\[]w[)\]]|\bpwr[ ,])"));
    let start = &content[..content.floor_char_boundary(64 << 10)];
    let is_named =
        || text::words(syntax::stem(reader.artifact)).iter().any(|word| ["power", "dmon"].contains(&word.as_str()));
    let is_series = || match syntax::is_tree(reader.artifact) {
        true => root.is_array(),
        false => start.lines().filter(|line| line.contains(|c: char| c.is_ascii_digit())).nth(2).is_some(),
    };
    if (is_named() || !describes && SIGN.is_match(start)) && is_series() {
        reader.warn("unclear_power_log", "", &Record::default(), || {
            format!("it looks like a power log, but has no readings in a layout that is read. {HOW_TO_LOG}")
        });
    }
}
