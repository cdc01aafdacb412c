//! The names of a table's files.

use std::collections::HashMap;

use crate::schema::MONTH;

/// How many files each folder has been given.
#[derive(Default)]
pub struct Parts(HashMap<String, usize>);

impl Parts {
    /// The next of `folder/month=2026-10/part-0.parquet`, `part-1.parquet` and so on.
    pub fn next(&mut self, folder: &str, month: Option<&str>) -> String {
        let folder = month.map_or_else(|| folder.to_owned(), |month| format!("{folder}/{MONTH}={month}"));
        let part = self.0.entry(folder.clone()).and_modify(|last| *last += 1).or_default();
        format!("{folder}/part-{part}.parquet")
    }
}
