//! Applies the catalog's names to base rows: hardware ids, model aliases, and hardware that only the path names.

use std::sync::LazyLock;

use anyhow::Result;
use arrow::array::{Array, AsArray, RecordBatch, StringViewArray, UInt32Array};
use arrow::compute::take;
use foldhash::HashMap;
use regex::Regex;

use crate::catalog::Names;
use crate::schema::base::Col;

const COLS: [Col; 4] = [Col::Model, Col::Hardware, Col::HardwareRaw, Col::Setup];
/// No name in a path is longer, in words.
const LONGEST_NAME: usize = 6;

type Row<T> = [Option<T>; COLS.len()];

pub fn apply(batch: &RecordBatch, names: &Names) -> Result<RecordBatch> {
    let Ok(indices) = COLS.iter().map(|col| batch.schema().index_of(col.name())).collect::<Result<Vec<_>, _>>() else {
        return Ok(batch.clone());
    };
    let read: Vec<_> = indices.iter().map(|&index| batch.column(index).as_string_view()).collect();
    let text = |at: usize, row: usize| read[at].is_valid(row).then(|| read[at].value(row));
    let is_repeat = |row: usize| {
        let is_same = |texts: &&StringViewArray| {
            texts.views()[row] == texts.views()[row - 1] && texts.is_valid(row) == texts.is_valid(row - 1)
        };
        row > 0 && read.iter().all(is_same)
    };
    // Each distinct row is named once, and `places` says which each row is.
    let (mut named, mut known, mut place) = (Vec::new(), HashMap::default(), 0);
    let places = UInt32Array::from_iter_values((0..batch.num_rows()).map(|row| {
        if !is_repeat(row) {
            place = *known.entry(std::array::from_fn(|at| text(at, row))).or_insert_with_key(|&row: &Row<&str>| {
                named.push(name(row, names));
                named.len() as u32 - 1
            });
        }
        place
    }));
    let mut columns = batch.columns().to_vec();
    for (at, index) in indices.into_iter().enumerate() {
        columns[index] = take(&StringViewArray::from_iter(named.iter().map(|row| row[at].as_deref())), &places, None)?;
    }
    Ok(RecordBatch::try_new(batch.schema(), columns)?)
}

fn name([model, hardware, hardware_raw, setup]: Row<&str>, names: &Names) -> Row<String> {
    let model = model.map(|model| names.model(model));
    let segments: Vec<Vec<Mention>> =
        setup.into_iter().flat_map(|setup| setup.split('/')).map(|segment| mentions(segment, names)).collect();
    let mut parts =
        segments.iter().flatten().filter(|mention| mention.hardware.is_some() || looks_like_a_part(&mention.text));
    let first = parts.next().filter(|first| parts.all(|other| other.hardware == first.hardware));
    let (hardware, hardware_raw) = match (hardware, first) {
        (Some(stated), _) => (Some(names.hardware(stated)), hardware_raw),
        (None, Some(Mention { text, hardware: Some(id), .. })) => (Some((*id).to_owned()), Some(text.as_str())),
        (None, _) => (None, None),
    };
    let rest = |mention: &Mention| match mention {
        Mention { hardware: id @ Some(_), count, .. } if *id == hardware.as_deref() => count.clone(),
        Mention { text, .. } if Some(names.model(text)) == model => None,
        Mention { text, .. } => Some(text.clone()),
    };
    let segments = segments.iter().map(|mentions| mentions.iter().filter_map(rest).collect::<Vec<_>>().join("-"));
    let setup = segments.filter(|segment| !segment.is_empty()).collect::<Vec<_>>().join("/");
    [model.map(str::to_owned), hardware, hardware_raw.map(str::to_owned), Some(setup).filter(|setup| !setup.is_empty())]
}

/// A word of a path, or the several that make a hardware name.
struct Mention<'a> {
    text: String,
    hardware: Option<&'a str>,
    /// The `8x` of `8xh100`, which still tells setups apart.
    count: Option<String>,
}

fn mentions<'a>(segment: &str, names: &'a Names) -> Vec<Mention<'a>> {
    static COUNTED: LazyLock<Regex> = LazyLock::new(|| crate::text::regex("^(?:([0-9]+)x)?(.+?)(?:x([0-9]+))?$"));
    let part = |words: &[&str]| {
        let text = words.join("-");
        let found = COUNTED.captures(&text)?;
        let count = found.get(1).or(found.get(3)).map(|count| format!("{}x", count.as_str()));
        let hardware = Some(names.known_hardware(&found[2])?);
        Some((words.len(), Mention { hardware, count, text: text.clone() }))
    };
    let (words, mut mentions): (Vec<&str>, _) = (segment.split('-').collect(), Vec::new());
    let mut rest = &words[..];
    while let [word, ..] = rest {
        let longest = (1..=rest.len().min(LONGEST_NAME)).rev().find_map(|length| part(&rest[..length]));
        let (length, mention) =
            longest.unwrap_or((1, Mention { text: (*word).to_owned(), hardware: None, count: None }));
        mentions.push(mention);
        rest = &rest[length..];
    }
    mentions
}

/// A part that the catalog lacks makes a known one in the same path doubtful.
fn looks_like_a_part(word: &str) -> bool {
    static PART: LazyLock<Regex> =
        LazyLock::new(|| crate::text::regex("^(?:[0-9]+x)?(?:(?:[ahbv]|g[bh]|mi)[0-9]{3}|rtx|gaudi|tpu|pcie$|nvl$)"));
    PART.is_match(word)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_path_gives_hardware_only_if_it_names_exactly_one() {
        let names = crate::catalog::Catalog::built_in().names();
        for (setup, hardware, rest) in [
            ("exp/h100/tuned", Some("h100"), Some("exp/tuned")),
            ("8xh200", Some("h200"), Some("8x")),
            ("h100-pcie", Some("h100-pcie"), None),
            ("h100-vs-mi300x", None, Some("h100-vs-mi300x")),
            ("h800-vs-mi300x", None, Some("h800-vs-mi300x")),
        ] {
            let [_, found, _, left] = super::name([None, None, None, Some(setup)], &names);
            assert_eq!((found.as_deref(), left.as_deref()), (hardware, rest), "{setup}");
        }
    }
}
