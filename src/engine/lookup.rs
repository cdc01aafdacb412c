//! Runs a left join or an `in (select …)` as a lookup, which adds columns to each batch of the left side or filters it.
//!
//! A hash join copies every column and shuffles the rows, although most rows here find one partner.

use std::fmt;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, RecordBatch, UInt32Array, UInt32Builder};
use arrow::buffer::NullBuffer;
use arrow::compute::{concat_batches, filter_record_batch, take, take_arrays};
use arrow::datatypes::{Int64Type, SchemaRef};
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::common::{JoinType, NullEquality};
use datafusion::config::ConfigOptions;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::EquivalenceProperties;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::joins::HashJoinExec;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, Partitioning, PhysicalExpr, PlanProperties, collect,
};
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use tokio::sync::OnceCell;

use super::{BATCH_ROWS, row_hashes, scans_a_file};

type Plan = Arc<dyn ExecutionPlan>;
type Batches = BoxStream<'static, Result<RecordBatch>>;
type Key = Vec<Arc<dyn PhysicalExpr>>;

#[derive(Debug)]
pub struct JoinsAsLookups;

impl PhysicalOptimizerRule for JoinsAsLookups {
    fn optimize(&self, plan: Plan, _: &ConfigOptions) -> Result<Plan> {
        plan.transform_up(|plan| {
            let is_plain = |join: &&HashJoinExec| {
                // A hash join tells a file's scan which rows it wants.
                (*join.join_type() == JoinType::Left || *join.join_type() == JoinType::LeftSemi && !scans_a_file(&plan))
                    && join.null_equality() == NullEquality::NullEqualsNothing
                    && join.filter().is_none()
                    && !join.contains_projection()
            };
            let Some(join) = plan.downcast_ref::<HashJoinExec>().filter(is_plain) else {
                return Ok(Transformed::no(plan));
            };
            let (sides, keys) = ([join.left().clone(), join.right().clone()], join.on().iter().cloned().unzip());
            Ok(Transformed::yes(Lookup::plan(sides, keys, *join.join_type(), join.schema())))
        })
        .data()
    }

    fn name(&self) -> &str {
        "joins_as_lookups"
    }

    fn schema_check(&self) -> bool {
        true
    }
}

#[derive(Clone, Debug)]
struct Lookup {
    sides: [Plan; 2],
    keys: (Key, Key),
    kind: JoinType,
    index: Arc<OnceCell<Arc<Index>>>,
    properties: Arc<PlanProperties>,
}

/// The right side, with the rows of each key chained from the first.
#[derive(Debug)]
struct Index {
    rows: RecordBatch,
    first: foldhash::HashMap<i64, u32>,
    next: Vec<Option<u32>>,
}

impl Lookup {
    fn plan(sides: [Plan; 2], keys: (Key, Key), kind: JoinType, schema: SchemaRef) -> Plan {
        let left = sides[0].properties();
        let partitioning = Partitioning::UnknownPartitioning(left.partitioning.partition_count());
        let properties =
            PlanProperties::new(EquivalenceProperties::new(schema), partitioning, left.emission_type, left.boundedness);
        Arc::new(Self { sides, keys, kind, index: Arc::default(), properties: properties.into() })
    }

    async fn index(&self, context: Arc<TaskContext>) -> Result<Arc<Index>> {
        let rows = concat_batches(&self.sides[1].schema(), &collect(self.sides[1].clone(), context).await?)?;
        let (mut first, mut next) = (foldhash::HashMap::default(), vec![None; rows.num_rows()]);
        first.reserve(next.len());
        for (row, key) in hashes(&self.keys.1, &rows)?.into_iter().enumerate().rev() {
            next[row] = key.and_then(|key| first.insert(key, row as u32));
        }
        Ok(Arc::new(Index { rows, first, next }))
    }

    async fn join(self: Arc<Self>, batch: RecordBatch, context: Arc<TaskContext>) -> Result<Batches> {
        let index = self.index.get_or_try_init(|| self.index(context)).await?.clone();
        let (keys, schema) = (hashes(&self.keys.0, &batch)?, self.schema());
        if self.kind == JoinType::LeftSemi {
            let is_found = keys.iter().map(|key| key.is_some_and(|key| index.first.contains_key(&key)));
            let found = filter_record_batch(&batch, &BooleanArray::new(is_found.collect(), None))?;
            return Ok(stream::iter((found.num_rows() > 0).then_some(Ok(found))).boxed());
        }
        let (own, partners) = index.partners(&keys);
        if own.len() == batch.num_rows() {
            return Ok(stream::iter([index.widen(schema, batch.columns().to_vec(), &partners)]).boxed());
        }
        // A row can have any number of partners.
        let pieces = (0..own.len()).step_by(BATCH_ROWS).map(move |start| {
            let [own, partners] = [&own, &partners].map(|rows| rows.slice(start, BATCH_ROWS.min(rows.len() - start)));
            index.widen(schema.clone(), take_arrays(batch.columns(), &own, None)?, &partners)
        });
        Ok(stream::iter(pieces).boxed())
    }
}

impl Index {
    /// The rows of the left side and their partners, pair by pair.
    fn partners(&self, keys: &[Option<i64>]) -> (UInt32Array, UInt32Array) {
        let (mut own, mut partners) = (Vec::with_capacity(keys.len()), UInt32Builder::with_capacity(keys.len()));
        let mut start = 0;
        // Neighbours mostly have the same key.
        for run in keys.chunk_by(Option::eq) {
            let rows = start..start + run.len() as u32;
            start = rows.end;
            let first = run[0].and_then(|key| self.first.get(&key).copied());
            for partner in std::iter::successors(first, |&partner| self.next[partner as usize]) {
                own.extend(rows.clone());
                partners.append_value_n(partner, run.len());
            }
            if first.is_none() {
                own.extend(rows);
                partners.append_nulls(run.len());
            }
        }
        (own.into(), partners.finish())
    }

    fn widen(&self, schema: SchemaRef, mut columns: Vec<ArrayRef>, partners: &UInt32Array) -> Result<RecordBatch> {
        for column in self.rows.columns() {
            let is_empty = column.null_count() == column.len() && column.len() >= partners.len();
            columns.push(if is_empty { column.slice(0, partners.len()) } else { take(column, partners, None)? });
        }
        Ok(RecordBatch::try_new(schema, columns)?)
    }
}

/// `None` where a part of the key is NULL.
fn hashes(key: &Key, batch: &RecordBatch) -> Result<Vec<Option<i64>>> {
    let parts = key.iter().map(|part| part.evaluate(batch)?.into_array(batch.num_rows()));
    let parts: Vec<ArrayRef> = parts.collect::<Result<_>>()?;
    let known = parts.iter().fold(None, |known, part| NullBuffer::union(known.as_ref(), part.logical_nulls().as_ref()));
    let hashes = row_hashes(&parts)?;
    let hashes = hashes.as_primitive::<Int64Type>().values().iter().enumerate();
    Ok(hashes.map(|(row, hash)| known.as_ref().is_none_or(|known| known.is_valid(row)).then_some(*hash)).collect())
}

impl DisplayAs for Lookup {
    fn fmt_as(&self, _: DisplayFormatType, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl ExecutionPlan for Lookup {
    fn name(&self) -> &str {
        "Lookup"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Plan> {
        self.sides.iter().collect()
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, sides: Vec<Plan>) -> Result<Plan> {
        let sides = [sides[0].clone(), sides[1].clone()];
        Ok(match Arc::ptr_eq(sides[0].properties(), self.sides[0].properties()) {
            // With new properties, every step above it would work out its own again.
            true => Arc::new(Self { sides, index: Arc::default(), ..(*self).clone() }),
            false => Self::plan(sides, self.keys.clone(), self.kind, self.schema()),
        })
    }

    fn reset_state(self: Arc<Self>) -> Result<Plan> {
        Ok(Arc::new(Self { index: Arc::default(), ..(*self).clone() }))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let (lookup, left) = (Arc::new(self.clone()), self.sides[0].execute(partition, context.clone())?);
        let joined = left.and_then(move |batch| lookup.clone().join(batch, context.clone())).try_flatten();
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), joined)))
    }
}

#[cfg(test)]
mod tests {
    use arrow::util::pretty::pretty_format_batches;

    use crate::engine::{Resources, session, session_for_built_in};

    #[tokio::test]
    async fn a_lookup_gives_the_rows_of_a_hash_join() {
        let tables = "with l (k, t) as (values (1, 'a'), (2, 'b'), (2, 'c'), (null, 'a'), (3, 'a'), (1, 'a')),
            r (k, t, v) as (values (1, 'a', 10), (2, 'b', 20), (2, 'b', 21), (null, 'a', 30)),
            many as (select value % 4 as k, value as v from range(0, 9000))";
        for query in [
            "select * from l left join r on l.k = r.k and l.t = r.t order by 1, 2, 5",
            "select * from l left join many on l.k = many.k order by 1, 2, 4",
            "select * from (select nullif(k, 0) as k, v from many) where k in (select nullif(k, 3) from many) order by v",
        ] {
            let mut printed = Vec::new();
            for (session, operator) in [(session as fn(&_, _) -> _, "HashJoinExec"), (session_for_built_in, "Lookup")] {
                let session = session(&Resources::new(Default::default()).unwrap(), 1);
                let frame = session.sql(&format!("{tables} {query}")).await.unwrap();
                assert!(format!("{:?}", frame.clone().create_physical_plan().await.unwrap()).contains(operator));
                printed.push(pretty_format_batches(&frame.collect().await.unwrap()).unwrap().to_string());
            }
            assert!(printed[0] == printed[1], "{query}");
        }
    }
}
