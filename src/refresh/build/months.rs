//! Months by their names, as in `2026-10`.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use arrow::array::{ArrayRef, RecordBatch, StringViewArray};

use crate::engine::Rows;
use crate::schema::MONTH;

/// Counted from the year 0. The undated have none.
fn number(month: &str) -> Option<i32> {
    let (year, month) = month.split_once('-')?;
    Some(12 * year.parse::<i32>().ok()? + month.parse::<i32>().ok()? - 1)
}

fn name(number: i32) -> String {
    format!("{:04}-{:02}", number / 12, number % 12 + 1)
}

/// The dated ones, each with the month before and the month after it, in order.
pub fn with_neighbours<'a>(months: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    let numbers = months.into_iter().filter_map(|month| number(month)).flat_map(|number| number - 1..=number + 1);
    numbers.collect::<BTreeSet<_>>().into_iter().map(name).collect()
}

/// Every month after `traced` up to the last of `months`. If nothing dated is traced, they start with their first.
pub fn following(traced: Option<&str>, months: &[String]) -> Vec<String> {
    let numbers = || months.iter().filter_map(|month| number(month));
    let first = traced.and_then(number).map(|number| number + 1).or(numbers().min());
    first.zip(numbers().max()).into_iter().flat_map(|(first, last)| first..=last).map(name).collect()
}

pub fn table<'a>(months: impl IntoIterator<Item = &'a String>) -> Result<Rows> {
    let months = StringViewArray::from_iter_values(months);
    Ok(RecordBatch::try_from_iter([(MONTH, Arc::new(months) as ArrayRef)])?.into())
}
