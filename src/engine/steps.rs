//! The window function `lasting_steps(history, day, figure, …)`. On the first row of a history's day, it lists each
//! figure whose level changes then: its `place` among the figures, `day_before`, `level_before` and `level`.

use std::sync::{Arc, LazyLock};

use arrow::array::{Array, ArrayRef, AsArray, Float64Array, Int64Array, ListArray, StructArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::cast;
use arrow::datatypes::DataType::{Float64, Int64};
use arrow::datatypes::{DataType, Date32Type, Field, FieldRef, Fields, Float64Type, Int64Type};
use chrono::Datelike;
use datafusion::error::Result;
use datafusion::logical_expr::function::{PartitionEvaluatorArgs, WindowUDFFieldArgs};
use datafusion::logical_expr::{PartitionEvaluator, Signature, Volatility, WindowUDF, WindowUDFImpl};
use foldhash::HashMap;

use crate::statistics::steps::{SHORTEST_LEVEL, Step, steps};

static STEP: LazyLock<Fields> = LazyLock::new(|| {
    let fields = [("place", Int64), ("day_before", Int64), ("level_before", Float64), ("level", Float64)];
    fields.into_iter().map(|(name, kind)| Field::new(name, kind, true)).collect()
});

pub fn lasting_steps() -> WindowUDF {
    LastingSteps(Signature::variadic_any(Volatility::Immutable)).into()
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct LastingSteps(Signature);

impl WindowUDFImpl for LastingSteps {
    fn name(&self) -> &str {
        "lasting_steps"
    }

    fn signature(&self) -> &Signature {
        &self.0
    }

    fn partition_evaluator(&self, _: PartitionEvaluatorArgs) -> Result<Box<dyn PartitionEvaluator>> {
        Ok(Box::new(self.clone()))
    }

    fn field(&self, arguments: WindowUDFFieldArgs) -> Result<FieldRef> {
        Ok(Arc::new(Field::new(arguments.name(), DataType::new_list(DataType::Struct(STEP.clone()), true), true)))
    }
}

#[derive(Clone, Copy)]
struct Entry {
    day: i32,
    month: i32,
    row: u32,
}

struct Found {
    row: usize,
    place: i64,
    day_before: i64,
    step: Step,
}

impl PartitionEvaluator for LastingSteps {
    fn evaluate_all(&mut self, values: &[ArrayRef], rows: usize) -> Result<ArrayRef> {
        let (histories, mut found) = (histories(&cast(&values[0], &Int64)?, &cast(&values[1], &Int64)?), Vec::new());
        for (figures, place) in values[2..].iter().zip(1..).filter(|(figures, _)| figures.null_count() < rows) {
            let figures = cast(figures, &Float64)?;
            let log = |figure: Option<f64>| figure.filter(|figure| *figure > 0.0).map_or(f64::NAN, f64::ln);
            let (logs, mut by_day) =
                (Vec::from_iter(figures.as_primitive::<Float64Type>().iter().map(log)), ByDay::default());
            for history in &histories {
                by_day.fill(history, &logs);
                by_day.search(place, &mut found);
            }
        }
        found.sort_by_key(|found| found.row);
        let mut counts = vec![0; rows];
        found.iter().for_each(|found| counts[found.row] += 1);
        let whole = |get: fn(&Found) -> i64| Arc::new(Int64Array::from_iter_values(found.iter().map(get))) as ArrayRef;
        let level =
            |get: fn(&Found) -> f64| Arc::new(Float64Array::from_iter_values(found.iter().map(get))) as ArrayRef;
        let columns = vec![
            whole(|found| found.place),
            whole(|found| found.day_before),
            level(|found| found.step.before.exp()),
            level(|found| found.step.after.exp()),
        ];
        let steps = StructArray::try_new(STEP.clone(), columns, None)?;
        let (item, has_any) = (Field::new_list_field(steps.data_type().clone(), true), counts.iter().map(|n| *n > 0));
        let nulls = NullBuffer::from_iter(has_any);
        Ok(Arc::new(ListArray::try_new(item.into(), OffsetBuffer::from_lengths(counts), Arc::new(steps), Some(nulls))?))
    }
}

/// The rows of each history that is long enough, by day.
fn histories(keys: &ArrayRef, days: &ArrayRef) -> Vec<Vec<Entry>> {
    let (mut histories, mut months) = (HashMap::<_, Vec<Entry>>::default(), HashMap::default());
    for ((key, day), row) in keys.as_primitive::<Int64Type>().iter().zip(days.as_primitive::<Int64Type>()).zip(0..) {
        let Some(day) = day.map(|day| day as i32) else { continue };
        let month = *months.entry(day).or_insert_with(|| {
            Date32Type::to_naive_date_opt(day).map_or(0, |date| 12 * date.year() + date.month0() as i32)
        });
        histories.entry(key).or_default().push(Entry { day, month, row });
    }
    let mut histories: Vec<_> = histories.into_values().filter(|rows| rows.len() >= 2 * SHORTEST_LEVEL).collect();
    // One history's figures then lie in the cache lines that the last one read.
    histories.sort_unstable_by_key(|rows| rows[0].row);
    histories.iter_mut().for_each(|rows| rows.sort_by_key(|entry| entry.day));
    histories
}

/// One figure of one history: the days that have it, and its mean log on each.
#[derive(Default)]
struct ByDay {
    days: Vec<Entry>,
    logs: Vec<f64>,
}

impl ByDay {
    /// `logs` are by row, and NaN where the figure is missing.
    fn fill(&mut self, history: &[Entry], logs: &[f64]) {
        self.days.clear();
        self.logs.clear();
        for rows in history.chunk_by(|a, b| a.day == b.day) {
            let known = rows.iter().map(|entry| logs[entry.row as usize]).filter(|log| !log.is_nan());
            let (sum, count) = known.fold((0.0, 0), |(sum, count), log| (sum + log, count + 1));
            if count > 0 {
                self.days.push(rows[0]);
                self.logs.push(if count == 1 { sum } else { sum / f64::from(count) });
            }
        }
    }

    /// A month's steps are sought among its own days and those of the months beside it, so no other month can move them.
    fn search(&self, place: i64, found: &mut Vec<Found>) {
        let Self { days, logs } = self;
        for month in days.chunk_by(|a, b| a.month == b.month).map(|days| days[0].month) {
            let [start, end] = [month - 1, month + 2].map(|month| days.partition_point(|entry| entry.month < month));
            for step in steps(&logs[start..end]).into_iter().filter(|step| days[start + step.at].month == month) {
                let (day_before, row) = (days[start + step.at - 1].day.into(), days[start + step.at].row as usize);
                found.push(Found { row, place, day_before, step });
            }
        }
    }
}
