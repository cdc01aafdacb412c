//! Window functions that pass over a partition once, where plain SQL would join it with itself.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Int64Array, ListArray};
use arrow::datatypes::DataType::{Boolean, Float64, Int64};
use arrow::datatypes::{DataType, Field, FieldRef, Float64Type, Int64Type};
use datafusion::error::Result;
use datafusion::logical_expr::function::{PartitionEvaluatorArgs, WindowUDFFieldArgs};
use datafusion::logical_expr::{PartitionEvaluator, Signature, Volatility, WindowUDF, WindowUDFImpl};

pub fn windows() -> [WindowUDF; 3] {
    let window = |kind, arguments: &[DataType]| {
        WindowUDF::from(Window(kind, Signature::exact(arguments.to_vec(), Volatility::Immutable)))
    };
    [
        window(Kind::IsUndominated, &[Float64, Float64]),
        window(Kind::UndominatedDays, &[Float64, Float64, Int64, Int64]),
        window(Kind::NextCoveringDay, &[Float64, Int64, Boolean]),
    ]
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Kind {
    /// `is_undominated(x, y)`: no other row is at least as high in both, and higher in one.
    IsUndominated,
    /// `undominated_days(x, y, day, gone_on)`: the days of the partition on which that holds among the rows of the time.
    UndominatedDays,
    /// `next_covering_day(x, day, counts)`: the first later day whose rows that count span `x`.
    NextCoveringDay,
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Window(Kind, Signature);

impl WindowUDFImpl for Window {
    fn name(&self) -> &str {
        match self.0 {
            Kind::IsUndominated => "is_undominated",
            Kind::UndominatedDays => "undominated_days",
            Kind::NextCoveringDay => "next_covering_day",
        }
    }

    fn signature(&self) -> &Signature {
        &self.1
    }

    fn partition_evaluator(&self, _: PartitionEvaluatorArgs) -> Result<Box<dyn PartitionEvaluator>> {
        Ok(Box::new(self.0))
    }

    fn field(&self, arguments: WindowUDFFieldArgs) -> Result<FieldRef> {
        let returns = match self.0 {
            Kind::IsUndominated => Boolean,
            Kind::UndominatedDays => DataType::new_list(Int64, true),
            Kind::NextCoveringDay => Int64,
        };
        Ok(Arc::new(Field::new(arguments.name(), returns, true)))
    }
}

impl PartitionEvaluator for Kind {
    fn evaluate_all(&mut self, values: &[ArrayRef], rows: usize) -> Result<ArrayRef> {
        Ok(match self {
            Self::IsUndominated => {
                let mut is_undominated = vec![false; rows];
                let mut points = (0..rows).filter_map(|row| Point::of(values, row, None)).collect();
                draw(&mut points, |row| is_undominated[row] = true);
                Arc::new(BooleanArray::from(is_undominated))
            }
            Self::UndominatedDays => Arc::new(undominated_days(values, rows)),
            Self::NextCoveringDay => Arc::new(next_covering_day(values, rows)),
        })
    }
}

#[derive(Clone, Copy)]
struct Point {
    x: f64,
    y: f64,
    gone_on: i64,
    row: usize,
}

impl Point {
    fn of(values: &[ArrayRef], row: usize, gone_on: Option<i64>) -> Option<Self> {
        let (x, y) = (float(&values[0], row)?, float(&values[1], row)?);
        Some(Self { x, y, gone_on: gone_on.unwrap_or(i64::MAX), row })
    }

    /// `self` is at least as high in x. Points that are equal in both stand or fall together.
    fn beats(&self, other: &Self) -> bool {
        self.y >= other.y && (self.x, self.y) != (other.x, other.y)
    }
}

/// Reports the rows on the frontier, and forgets those that are beaten by one that lasts as long.
fn draw(points: &mut Vec<Point>, mut report: impl FnMut(usize)) {
    points.sort_by(|a, b| b.x.total_cmp(&a.x).then(b.y.total_cmp(&a.y)));
    let (mut best, mut best_lasting) = (None::<Point>, None::<Point>);
    points.retain(|point| {
        if !best.is_some_and(|best| best.beats(point)) {
            best = Some(*point);
            report(point.row);
        }
        let is_hopeless =
            [best, best_lasting].iter().flatten().any(|other| other.beats(point) && other.gone_on >= point.gone_on);
        if !is_hopeless && point.gone_on == i64::MAX {
            best_lasting = Some(*point);
        }
        !is_hopeless
    });
}

fn undominated_days(values: &[ArrayRef], rows: usize) -> ListArray {
    let (gone_on, mut points, mut found) = (values[3].as_primitive::<Int64Type>(), Vec::new(), Vec::new());
    let gone_on: Vec<Option<i64>> = gone_on.iter().collect();
    for rows in by_day(&values[2]).chunk_by(|a, b| a.0 == b.0) {
        let day = rows[0].0;
        points.retain(|point: &Point| point.gone_on > day);
        points.extend(rows.iter().filter_map(|&(_, row)| Point::of(values, row, gone_on[row])));
        draw(&mut points, |row| found.push((row, day)));
    }
    found.sort_unstable();
    let mut rest = &found[..];
    ListArray::from_iter_primitive::<Int64Type, _, _>((0..rows).map(|row| {
        let own = rest.split_off(..rest.iter().take_while(|(own, _)| *own == row).count());
        own.map(|days| days.iter().map(|&(_, day)| Some(day)))
    }))
}

fn next_covering_day(values: &[ArrayRef], rows: usize) -> Int64Array {
    // The bits of floats that are not negative are in their order.
    let bits = |row: usize| float(&values[0], row).map(|x| x.abs().to_bits());
    let (counts, mut found) = (values[2].as_boolean(), vec![None; rows]);
    // From the last day back: the day that covers each stretch of x, by where the stretch starts.
    let mut covers = BTreeMap::new();
    let cover = |covers: &BTreeMap<u64, Option<i64>>, x: u64| *covers.range(..=x).next_back()?.1;
    for rows in by_day(&values[1]).chunk_by(|a, b| a.0 == b.0).rev() {
        rows.iter().for_each(|&(_, row)| found[row] = bits(row).and_then(|x| cover(&covers, x)));
        let span = rows.iter().filter(|(_, row)| counts.value(*row)).filter_map(|(_, row)| bits(*row));
        if let Some((lowest, highest)) = span.clone().min().zip(span.max()) {
            let beyond = cover(&covers, highest + 1);
            covers.extract_if(lowest..=highest, |_, _| true).for_each(drop);
            covers.extend([(lowest, Some(rows[0].0)), (highest + 1, beyond)]);
        }
    }
    found.into()
}

fn by_day(days: &ArrayRef) -> Vec<(i64, usize)> {
    let days = days.as_primitive::<Int64Type>().iter().zip(0..);
    let mut rows: Vec<_> = days.filter_map(|(day, row)| Some((day?, row))).collect();
    // They come in a few sorted stretches, which this sort merges.
    rows.sort();
    rows
}

fn float(values: &ArrayRef, row: usize) -> Option<f64> {
    values.is_valid(row).then(|| values.as_primitive::<Float64Type>().value(row))
}
