//! inferlake's readers, mounted from its sources so that fuzzing does not have to build DataFusion.

#![allow(dead_code, unused_imports)]

#[path = "../../src/catalog/mod.rs"]
mod catalog;
#[path = "../../src/config.rs"]
mod config;
#[path = "../../src/error.rs"]
mod error;
#[path = "../../src/lexicon.rs"]
mod lexicon;
#[path = "../../src/normalize/mod.rs"]
mod normalize;
mod pipeline;
#[path = "../../src/schema/mod.rs"]
mod schema;
#[path = "../../src/secrets.rs"]
mod secrets;
#[path = "../../src/statistics/mod.rs"]
mod statistics;
#[path = "../../src/text.rs"]
mod text;

use std::cell::RefCell;

use bytes::Bytes;
use serde_json::{Value, json};

use normalize::{Content, Input, Normalizer, Rules};
use pipeline::Source;

const READERS: &str = "fuzz";
const MAX_SIZE: Option<u64> = Some(4 << 20);
const READS_PER_NORMALIZER: u32 = 1000;

thread_local! {
    // Making these anew would take longer than reading most inputs. A run keeps them from one object to the next too.
    static RULES: Rules = Rules::new(&Source { markdown: true, ..Source::default() }, MAX_SIZE).expect("the default source is valid");
    static NORMALIZER: RefCell<(Normalizer, u32)> = RefCell::default();
}

/// Reads an artifact as a run does. It may be rejected, but nothing may panic.
pub fn read(path: &str, bytes: &[u8]) {
    read_beside(path, bytes, &[]);
}

/// The same, with each file beside it that its format asks for holding `beside`.
pub fn read_beside(path: &str, bytes: &[u8], beside: &[u8]) {
    RULES.with(|rules| read_by(rules, path, bytes, beside));
}

/// Reads a result at `path`, by a template if that is valid.
pub fn read_path(path: &str, template: Option<&str>) {
    let result = br#"{"model": "m1", "concurrency": 8, "output_tps": 1000}"#;
    let Some(template) = template else { return read(path, result) };
    if let Ok(rules) = Rules::new(&Source { path: Some(template.to_owned()), ..Source::default() }, MAX_SIZE) {
        read_by(&rules, path, result, &[]);
    }
}

fn read_by(rules: &Rules, path: &str, bytes: &[u8], beside: &[u8]) {
    let content = Content::File(Bytes::copy_from_slice(bytes));
    let beside: Vec<_> = normalize::beside(path).into_iter().map(|path| (path, Bytes::copy_from_slice(beside))).collect();
    NORMALIZER.with_borrow_mut(|(normalizer, reads)| {
        let entries = normalizer.read(rules, Input { path, size: bytes.len() as u64, content, hash: None, beside: &beside, taken: &[] });
        assert!(!entries.expect("the rows fit their tables").is_empty(), "the object has no row in `artifacts`");
        *reads += 1;
        if *reads % READS_PER_NORMALIZER == 0 {
            std::mem::take(normalizer).finish().expect("the rows fit their tables");
        }
    });
}

/// Reads it as a file that is large enough to be streamed.
pub fn stream(path: &str, bytes: &[u8]) {
    RULES.with(|rules| {
        let input = Input::open(rules, path, 4 << 20, bytes).expect("memory can be read");
        NORMALIZER.with_borrow_mut(|(normalizer, _)| normalizer.read(rules, input)).expect("the rows fit their tables");
    });
}

/// Reads a record that has `text` in each of the fields `names`.
pub fn read_fields(names: &[&str], text: &str) {
    let mut record = json!({ "output_tps": 1000 });
    names.iter().for_each(|&name| record[name] = Value::from(text));
    read("result.json", record.to_string().as_bytes());
}
