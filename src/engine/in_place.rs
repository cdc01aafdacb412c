//! Runs a window by adding its column to the rows as they lie.
//!
//! DataFusion sorts every column and then slices each for every partition, although the tables here are wide and their
//! partitions small. Aggregates and other windows with a frame are left to it.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, UInt32Array};
use arrow::compute::{LexicographicalComparator, SortColumn, concat, take, take_arrays};
use arrow::datatypes::{Int64Type, SchemaRef};
use datafusion::common::Statistics;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::config::ConfigOptions;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::EquivalenceProperties;
use datafusion::physical_expr::window::{StandardWindowExpr, WindowExpr};
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::windows::{BoundedWindowAggExec, WindowAggExec};
use datafusion::physical_plan::{
    ChildStats, DisplayAs, DisplayFormatType, ExecutionPlan, Partitioning, PhysicalExpr, PlanProperties,
    StatisticsArgs, collect_partitioned,
};
use futures::{TryFutureExt, stream};
use rayon::prelude::*;

use super::{row_hashes, scans_a_file};

type Plan = Arc<dyn ExecutionPlan>;
type Window = Arc<dyn WindowExpr>;

/// Fewer are not worth another thread.
const FEWEST_PARTITIONS: usize = 32;

#[derive(Debug)]
pub struct WindowsInPlace {
    /// Nothing may then bound the rows of a scan, and only DataFusion's sort can spill them.
    pub is_limited: bool,
}

impl PhysicalOptimizerRule for WindowsInPlace {
    fn optimize(&self, plan: Plan, _: &ConfigOptions) -> Result<Plan> {
        plan.transform_up(|plan| {
            let bounded = plan.downcast_ref::<BoundedWindowAggExec>().map(BoundedWindowAggExec::window_expr);
            let windows = bounded.or(plan.downcast_ref::<WindowAggExec>().map(WindowAggExec::window_expr));
            let has_no_frame = |window: &Window| {
                let evaluator = standard(window).map(|own| own.get_standard_func_expr().create_evaluator());
                matches!(evaluator, Some(Ok(evaluator)) if !evaluator.uses_window_frame())
            };
            let may_spill = windows.is_some() && self.is_limited && scans_a_file(&plan);
            Ok(match windows.filter(|windows| !may_spill && windows.iter().all(has_no_frame)) {
                Some(windows) => Transformed::yes(InPlace::plan(plan.children()[0], windows, plan.schema())),
                None => Transformed::no(plan),
            })
        })
        .data()
    }

    fn name(&self) -> &str {
        "windows_in_place"
    }

    fn schema_check(&self) -> bool {
        true
    }
}

fn standard(window: &Window) -> Option<&StandardWindowExpr> {
    window.as_any().downcast_ref()
}

#[derive(Clone, Debug)]
struct InPlace {
    input: Plan,
    windows: Vec<Window>,
    properties: Arc<PlanProperties>,
}

impl InPlace {
    fn plan(input: &Plan, windows: &[Window], schema: SchemaRef) -> Plan {
        let (columns, partitions) = (EquivalenceProperties::new(schema), Partitioning::UnknownPartitioning(1));
        let properties = PlanProperties::new(columns, partitions, EmissionType::Final, Boundedness::Bounded).into();
        Arc::new(Self { input: input.clone(), windows: windows.to_vec(), properties })
    }

    async fn widened(self, context: Arc<TaskContext>) -> Result<Vec<RecordBatch>> {
        let mut batches = collect_partitioned(self.input.clone(), context).await?.concat();
        batches.retain(|batch| batch.num_rows() > 0);
        if batches.is_empty() {
            return Ok(batches);
        }
        let mut added = Vec::new();
        for alike in self.windows.chunk_by(|a, b| a.partition_by() == b.partition_by() && a.order_by() == b.order_by())
        {
            added.extend(evaluate(alike, &batches)?);
        }
        let mut start = 0;
        let widen = |batch: &RecordBatch| {
            let own = Vec::from_iter(added.iter().map(|column| column.slice(start, batch.num_rows())));
            start += batch.num_rows();
            Ok(RecordBatch::try_new(self.schema(), [batch.columns(), &own].concat())?)
        };
        batches.iter().map(widen).collect()
    }
}

/// Each window's value for each row of `batches`. All have the same partitions and order.
fn evaluate(windows: &[Window], batches: &[RecordBatch]) -> Result<Vec<ArrayRef>> {
    let window = &windows[0];
    let column = |expr: &Arc<dyn PhysicalExpr>| {
        joined(batches.iter().map(|batch| expr.evaluate(batch)?.into_array(batch.num_rows())).collect::<Result<_>>()?)
    };
    let columns = |exprs: &[Arc<dyn PhysicalExpr>]| exprs.iter().map(column).collect::<Result<Vec<_>>>();
    let keys =
        window.order_by().iter().map(|key| Ok(SortColumn { values: column(&key.expr)?, options: Some(key.options) }));
    let order = LexicographicalComparator::try_new(&keys.collect::<Result<Vec<_>>>()?)?;
    let compare = |a: &u32, b: &u32| order.compare(*a as usize, *b as usize);

    let mut partitions = partitions(&columns(window.partition_by())?, batches.iter().map(RecordBatch::num_rows).sum())?;
    if !window.order_by().is_empty() {
        partitions.iter_mut().for_each(|rows| rows.sort_by(compare));
    }
    let sorted = UInt32Array::from(partitions.concat());
    let mut places = vec![0; sorted.len()];
    sorted.values().iter().zip(0..).for_each(|(&row, place)| places[row as usize] = place);
    let (places, bounds) = (UInt32Array::from(places), stretches(partitions.iter().map(Vec::len)));

    let of_window = |window: &Window| {
        let arguments = take_arrays(&columns(&window.expressions())?, &sorted, None)?;
        let function = standard(window).expect("the rule takes no other").get_standard_func_expr();
        let of_partition = |rows: &Range<usize>| {
            let mut evaluator = function.create_evaluator()?;
            if evaluator.include_rank() {
                let peers = sorted.values()[rows.clone()].chunk_by(|a, b| compare(a, b).is_eq());
                return evaluator.evaluate_all_with_rank(rows.len(), &stretches(peers.map(<[u32]>::len)));
            }
            let own = Vec::from_iter(arguments.iter().map(|argument| argument.slice(rows.start, rows.len())));
            evaluator.evaluate_all(&own, rows.len())
        };
        let values = bounds.par_iter().with_min_len(FEWEST_PARTITIONS).map(of_partition).collect::<Result<_>>()?;
        Ok(take(&joined(values)?, &places, None)?)
    };
    windows.iter().map(of_window).collect()
}

/// The rows that agree in `keys`, in their order.
fn partitions(keys: &[ArrayRef], rows: usize) -> Result<Vec<Vec<u32>>> {
    if keys.is_empty() {
        return Ok(vec![Vec::from_iter(0..rows as u32)]);
    }
    let (mut partitions, mut places, mut start) = (Vec::<Vec<u32>>::new(), foldhash::HashMap::default(), 0);
    for run in row_hashes(keys)?.as_primitive::<Int64Type>().values().chunk_by(i64::eq) {
        let place = *places.entry(run[0]).or_insert(partitions.len());
        partitions.resize_with(places.len(), Vec::new);
        partitions[place].extend(start..start + run.len() as u32);
        start += run.len() as u32;
    }
    Ok(partitions)
}

/// Of these lengths, one after the other.
fn stretches(lengths: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    lengths.scan(0, |end, length| Some(std::mem::replace(end, *end + length)..*end)).collect()
}

pub(super) fn joined(pieces: Vec<ArrayRef>) -> Result<ArrayRef> {
    Ok(concat(&Vec::from_iter(pieces.iter().map(AsRef::as_ref)))?)
}

impl DisplayAs for InPlace {
    fn fmt_as(&self, _: DisplayFormatType, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl ExecutionPlan for InPlace {
    fn name(&self) -> &str {
        "InPlace"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Plan> {
        vec![&self.input]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, inputs: Vec<Plan>) -> Result<Plan> {
        Ok(Arc::new(Self { input: inputs[0].clone(), ..(*self).clone() }))
    }

    fn child_stats_requests(&self, _: Option<usize>) -> Vec<ChildStats> {
        vec![ChildStats::At(None)]
    }

    fn statistics_from_inputs(&self, inputs: &[Arc<Statistics>], _: &StatisticsArgs) -> Result<Arc<Statistics>> {
        Ok(Statistics::new_unknown(&self.schema()).with_num_rows(inputs[0].num_rows).into())
    }

    fn execute(&self, _: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let batches = self.clone().widened(context).map_ok(|batches| stream::iter(batches.into_iter().map(Ok)));
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), batches.try_flatten_stream())))
    }
}

#[cfg(test)]
mod tests {
    use arrow::util::pretty::pretty_format_batches;

    use crate::engine::{Resources, session, session_for_built_in};

    #[tokio::test]
    async fn windows_in_place_give_the_values_of_datafusions_own() {
        let rows = "select value as id, nullif(value * 7 % 5, 0) as k, 'part ' || (value % 3) as t, nullif(value * 13 % 11, 3) as v";
        let sql = format!(
            "select id,
                rank() over (partition by k, t order by v desc nulls last),
                dense_rank() over (order by t, v),
                row_number() over (partition by t order by v nulls first, id),
                lag(t) over (partition by k order by v, id),
                lead(v, 2, -1) over (partition by k order by v, id),
                is_undominated(v, id % 17) over (partition by k),
                first_value(v) over (partition by t order by id desc)
            from ({rows} from range(0, 9000) union all {rows} from range(9000, 9500) union all {rows} from range(0, 0))
            order by id"
        );
        let mut printed = Vec::new();
        for (session, is_in_place) in [(session as fn(&_, _) -> _, false), (session_for_built_in, true)] {
            let frame = session(&Resources::new(Default::default()).unwrap(), 2).sql(&sql).await.unwrap();
            let plan = frame.clone().create_physical_plan().await.unwrap();
            assert_eq!(format!("{plan:?}").contains("InPlace"), is_in_place);
            printed.push(pretty_format_batches(&frame.collect().await.unwrap()).unwrap().to_string());
        }
        assert!(printed[0] == printed[1] && printed[0].lines().count() > 9500);
    }
}
