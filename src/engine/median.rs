//! A quicker `median` of floats in many small groups, such as the rounds of each point.
//!
//! DataFusion's own keeps a list for each group. This one keeps one for all, and sorts it by group at the end.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Float64Array, ListArray};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::{DataType, Field, FieldRef, Float64Type};
use datafusion::error::Result;
use datafusion::functions_aggregate::median::Median;
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::{Accumulator, AggregateUDF, AggregateUDFImpl, EmitTo, GroupsAccumulator, Signature};

pub fn flat_median() -> AggregateUDF {
    Flat(Median::new()).into()
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Flat(Median);

impl AggregateUDFImpl for Flat {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn signature(&self) -> &Signature {
        self.0.signature()
    }

    fn return_type(&self, types: &[DataType]) -> Result<DataType> {
        self.0.return_type(types)
    }

    fn state_fields(&self, args: StateFieldsArgs) -> Result<Vec<FieldRef>> {
        self.0.state_fields(args)
    }

    fn accumulator(&self, args: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        self.0.accumulator(args)
    }

    fn groups_accumulator_supported(&self, args: AccumulatorArgs) -> bool {
        self.0.groups_accumulator_supported(args)
    }

    fn create_groups_accumulator(&self, args: AccumulatorArgs) -> Result<Box<dyn GroupsAccumulator>> {
        match args.expr_fields[0].data_type() {
            DataType::Float64 => Ok(Box::new(Groups::default())),
            _ => self.0.create_groups_accumulator(args),
        }
    }
}

#[derive(Default)]
struct Groups {
    count: usize,
    /// Each value has its group at the same place.
    values: Vec<f64>,
    groups: Vec<u32>,
}

impl Groups {
    /// The values of the first groups, one group after the other, and where each ends.
    fn take(&mut self, emit_to: EmitTo) -> (Vec<f64>, Vec<usize>) {
        let taken = if let EmitTo::First(count) = emit_to { count } else { self.count };
        let Self { count, values, groups } = std::mem::take(self);
        self.count = count - taken;
        let mut ends = vec![0; taken];
        groups.iter().filter(|&&group| (group as usize) < taken).for_each(|&group| ends[group as usize] += 1);
        // Each is the start of its group until that is filled.
        let mut sorted = vec![0.0; ends.iter_mut().fold(0, |start, end| start + std::mem::replace(end, start))];
        for (value, group) in values.into_iter().zip(groups) {
            if let Some(end) = ends.get_mut(group as usize) {
                sorted[*end] = value;
                *end += 1;
            } else {
                self.push(value, group as usize - taken);
            }
        }
        (sorted, ends)
    }

    fn push(&mut self, value: f64, group: usize) {
        self.values.push(value);
        self.groups.push(group as u32);
    }
}

impl GroupsAccumulator for Groups {
    fn update_batch(
        &mut self,
        values: &[ArrayRef],
        groups: &[usize],
        filter: Option<&BooleanArray>,
        total: usize,
    ) -> Result<()> {
        let values = values[0].as_primitive::<Float64Type>();
        self.count = total;
        if values.null_count() == 0 && filter.is_none() {
            self.values.extend_from_slice(values.values());
            self.groups.extend(groups.iter().map(|&group| group as u32));
        } else if values.null_count() < values.len() {
            let passes = |row: usize| filter.is_none_or(|filter| filter.is_valid(row) && filter.value(row));
            let rows = (0..values.len()).filter(|&row| values.is_valid(row) && passes(row));
            rows.for_each(|row| self.push(values.value(row), groups[row]));
        }
        Ok(())
    }

    fn merge_batch(&mut self, states: &[ArrayRef], groups: &[usize], total: usize) -> Result<()> {
        let lists = states[0].as_list::<i32>();
        let values = lists.values().as_primitive::<Float64Type>().values();
        self.count = total;
        for (row, bounds) in lists.offsets().windows(2).enumerate().filter(|(row, _)| lists.is_valid(*row)) {
            values[bounds[0] as usize..bounds[1] as usize].iter().for_each(|&value| self.push(value, groups[row]));
        }
        Ok(())
    }

    fn state(&mut self, emit_to: EmitTo) -> Result<Vec<ArrayRef>> {
        let (values, ends) = self.take(emit_to);
        let offsets = OffsetBuffer::new([0].into_iter().chain(ends.into_iter().map(|end| end as i32)).collect());
        let item = Field::new_list_field(DataType::Float64, true).into();
        Ok(vec![Arc::new(ListArray::try_new(item, offsets, Arc::new(Float64Array::from(values)), None)?)])
    }

    fn convert_to_state(&self, values: &[ArrayRef], filter: Option<&BooleanArray>) -> Result<Vec<ArrayRef>> {
        let (mut each, rows) = (Self::default(), values[0].len());
        each.update_batch(values, &Vec::from_iter(0..rows), filter, rows)?;
        each.state(EmitTo::All)
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> Result<ArrayRef> {
        let ((mut values, ends), mut start) = (self.take(emit_to), 0);
        let median = |end: usize| {
            let own = &mut values[std::mem::replace(&mut start, end)..end];
            own.sort_unstable_by(f64::total_cmp);
            let (middle, is_even) = (own.len() / 2, own.len().is_multiple_of(2));
            own.get(middle).map(|&upper| if is_even { (own[middle - 1] + upper) / 2.0 } else { upper })
        };
        Ok(Arc::new(Float64Array::from_iter(ends.into_iter().map(median))))
    }

    fn size(&self) -> usize {
        self.values.capacity() * size_of::<f64>() + self.groups.capacity() * size_of::<u32>()
    }
}

#[cfg(test)]
mod tests {
    use arrow::util::pretty::pretty_format_batches;

    use crate::engine::{Resources, session, session_for_built_in};

    #[tokio::test]
    async fn the_medians_are_datafusions_own() {
        let rows = "select value as id, nullif(value * 13 % 11, 3) / 7.0 as v";
        let parts = format!("{rows} from range(0, 9000) union all {rows} from range(9000, 9500)");
        let medians = "median(v), median(v) filter (where id % 5 = 0), median(id), median(cast(null as double))";
        // Sorted groups are handed on as they end.
        for table in [
            format!("select *, id % 1300 as k from ({parts})"),
            format!("select *, id / 6 as k from ({parts}) order by k limit 9400"),
        ] {
            let (sql, mut printed) =
                (format!("select k, {medians} from ({table}) where k < 1500 group by k order by k"), Vec::new());
            for (session, partitions) in
                [(session as fn(&_, _) -> _, 1), (session_for_built_in, 1), (session_for_built_in, 3)]
            {
                let frame = session(&Resources::new(Default::default()).unwrap(), partitions).sql(&sql).await.unwrap();
                printed.push(pretty_format_batches(&frame.collect().await.unwrap()).unwrap().to_string());
            }
            assert!(printed.iter().all(|own| *own == printed[0]) && printed[0].lines().count() > 1300);
        }
    }
}
