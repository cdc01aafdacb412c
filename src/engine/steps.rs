//! The aggregate `lasting_steps(history, day, figure, …)`. It lists each `history` and `day` on which the level of a figure
//! changes, with the figure's `place` among the others, the `day_before`, the `level_before` and the `level`.

use std::sync::{Arc, LazyLock};

use arrow::array::{Array, ArrayRef, AsArray, Float64Array, Int64Array, NullArray, StructArray, new_empty_array};
use arrow::compute::cast;
use arrow::datatypes::DataType::{Float64, Int64};
use arrow::datatypes::{DataType, Date32Type, Field, FieldRef, Fields, Float64Type, Int64Type};
use chrono::Datelike;
use datafusion::common::utils::SingleRowListArrayBuilder;
use datafusion::error::Result;
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::{Accumulator, AggregateUDF, AggregateUDFImpl, Signature, Volatility};
use datafusion::scalar::ScalarValue;
use foldhash::HashMap;

use super::in_place::joined;
use crate::statistics::steps::{SHORTEST_LEVEL, Step, steps};

static STEP: LazyLock<Fields> = LazyLock::new(|| {
    let whole = ["history", "day", "day_before", "place"].map(|name| Field::new(name, Int64, true));
    whole.into_iter().chain(["level_before", "level"].map(|name| Field::new(name, Float64, true))).collect()
});

pub fn lasting_steps() -> AggregateUDF {
    LastingSteps(Signature::user_defined(Volatility::Immutable)).into()
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct LastingSteps(Signature);

impl AggregateUDFImpl for LastingSteps {
    fn name(&self) -> &str {
        "lasting_steps"
    }

    fn signature(&self) -> &Signature {
        &self.0
    }

    fn coerce_types(&self, given: &[DataType]) -> Result<Vec<DataType>> {
        Ok((0..given.len().max(2)).map(kind_of).collect())
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(DataType::new_list(DataType::Struct(STEP.clone()), true))
    }

    fn state_fields(&self, args: StateFieldsArgs) -> Result<Vec<FieldRef>> {
        let list = |at| Field::new(format!("{}[{at}]", args.name), DataType::new_list(kind_of(at), true), true);
        Ok((0..args.input_fields.len()).map(|at| list(at).into()).collect())
    }

    fn accumulator(&self, args: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        Ok(Box::new(Arguments(vec![Vec::new(); args.exprs.len()])))
    }
}

fn kind_of(argument: usize) -> DataType {
    if argument < 2 { Int64 } else { Float64 }
}

/// Each in the pieces that it came in.
#[derive(Debug)]
struct Arguments(Vec<Vec<ArrayRef>>);

#[derive(Clone, Copy)]
struct Entry {
    day: i32,
    month: i32,
    row: u32,
}

struct Found {
    history: i64,
    place: i64,
    day: i32,
    day_before: i32,
    step: Step,
}

impl Accumulator for Arguments {
    fn update_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        for (pieces, piece) in self.0.iter_mut().zip(values) {
            // Most formats lack most figures, and this array takes no memory.
            let is_empty = piece.null_count() == piece.len();
            pieces.push(if is_empty { Arc::new(NullArray::new(piece.len())) } else { piece.clone() });
        }
        Ok(())
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        let whole = |at| Ok(list(joined([vec![new_empty_array(&kind_of(at))], self.pieces(at)?].concat())?));
        (0..self.0.len()).map(whole).collect()
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        for row in 0..states[0].len() {
            self.update_batch(&Vec::from_iter(states.iter().map(|lists| lists.as_list::<i32>().value(row))))?;
        }
        Ok(())
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let histories = histories(&self.pieces(0)?, &self.pieces(1)?);
        let (mut found, mut logs, mut by_day) = (Vec::new(), Vec::new(), ByDay::default());
        for at in (2..self.0.len()).filter(|&at| self.0[at].iter().any(|piece| !piece.data_type().is_null())) {
            let log = |figure: Option<f64>| figure.filter(|figure| *figure > 0.0).map_or(f64::NAN, f64::ln);
            logs.clear();
            logs.reserve(self.0[at].iter().map(Array::len).sum());
            for piece in self.pieces(at)? {
                logs.extend(piece.as_primitive::<Float64Type>().iter().map(log));
            }
            for (history, rows) in &histories {
                by_day.fill(rows, &logs);
                by_day.search(*history, at as i64 - 1, &mut found);
            }
        }
        let whole = |get: fn(&Found) -> i64| Arc::new(Int64Array::from_iter_values(found.iter().map(get))) as ArrayRef;
        let level =
            |get: fn(&Found) -> f64| Arc::new(Float64Array::from_iter_values(found.iter().map(get))) as ArrayRef;
        let columns = vec![
            whole(|found| found.history),
            whole(|found| found.day.into()),
            whole(|found| found.day_before.into()),
            whole(|found| found.place),
            level(|found| found.step.before.exp()),
            level(|found| found.step.after.exp()),
        ];
        Ok(list(Arc::new(StructArray::try_new(STEP.clone(), columns, None)?)))
    }

    /// The values are left out, since they cannot spill and the scope bounds them.
    fn size(&self) -> usize {
        size_of_val(self)
    }
}

impl Arguments {
    fn pieces(&self, at: usize) -> Result<Vec<ArrayRef>> {
        self.0[at].iter().map(|piece| Ok(cast(piece, &kind_of(at))?)).collect()
    }
}

fn list(items: ArrayRef) -> ScalarValue {
    SingleRowListArrayBuilder::new(items).build_list_scalar()
}

/// The rows of each history that is long enough, by day.
fn histories(keys: &[ArrayRef], days: &[ArrayRef]) -> Vec<(i64, Vec<Entry>)> {
    let (mut histories, mut months) = (HashMap::<_, Vec<Entry>>::default(), HashMap::default());
    let [keys, days] = [keys, days].map(|pieces| pieces.iter().flat_map(AsArray::as_primitive::<Int64Type>));
    for ((key, day), row) in keys.zip(days).zip(0..) {
        let Some((key, day)) = key.zip(day.map(|day| day as i32)) else { continue };
        let month = *months.entry(day).or_insert_with(|| {
            Date32Type::to_naive_date_opt(day).map_or(0, |date| 12 * date.year() + date.month0() as i32)
        });
        histories.entry(key).or_default().push(Entry { day, month, row });
    }
    let mut histories: Vec<_> = histories.into_iter().filter(|(_, rows)| rows.len() >= 2 * SHORTEST_LEVEL).collect();
    // One history's figures then lie in the cache lines that the last one read.
    histories.sort_unstable_by_key(|(_, rows)| rows[0].row);
    histories.iter_mut().for_each(|(_, rows)| rows.sort_by_key(|entry| entry.day));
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
    fn search(&self, history: i64, place: i64, found: &mut Vec<Found>) {
        let Self { days, logs } = self;
        for month in days.chunk_by(|a, b| a.month == b.month).map(|days| days[0].month) {
            let [start, end] = [month - 1, month + 2].map(|month| days.partition_point(|entry| entry.month < month));
            for step in steps(&logs[start..end]).into_iter().filter(|step| days[start + step.at].month == month) {
                let (day_before, day) = (days[start + step.at - 1].day, days[start + step.at].day);
                found.push(Found { history, place, day, day_before, step });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use arrow::util::pretty::pretty_format_batches;

    use crate::engine::{Resources, session};

    #[tokio::test]
    async fn partitions_find_together_what_none_holds_alone() {
        let sql = "select step['day'] as day, step['place'] as place, round(step['level']) as level from (
            select unnest(lasting_steps(7, day, null, case when day < 20 then 100 else 50 end)) as step
            from (select value as day from range(0, 40, 2) union all select value from range(1, 40, 2)))";
        let session = session(&Resources::new(Default::default()).unwrap(), 3);
        let found = pretty_format_batches(&session.sql(sql).await.unwrap().collect().await.unwrap()).unwrap();
        assert_eq!(Vec::from_iter(found.to_string().lines().skip(3).step_by(2)), ["| 20  | 2     | 50.0  |"]);
    }
}
