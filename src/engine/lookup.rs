//! Runs a left join as a lookup, which adds columns to each batch of the left side.
//!
//! A hash join copies every column and shuffles the rows, although most left joins here find at most one partner.

use std::fmt;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, UInt32Array, UInt32Builder};
use arrow::buffer::NullBuffer;
use arrow::compute::{concat_batches, take, take_arrays};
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
use futures::TryStreamExt;
use tokio::sync::OnceCell;

use super::row_hashes;

type Plan = Arc<dyn ExecutionPlan>;
type Key = Vec<Arc<dyn PhysicalExpr>>;

#[derive(Debug)]
pub struct LeftJoinsAsLookups;

impl PhysicalOptimizerRule for LeftJoinsAsLookups {
    fn optimize(&self, plan: Plan, _: &ConfigOptions) -> Result<Plan> {
        let is_plain = |join: &&HashJoinExec| {
            (*join.join_type(), join.null_equality()) == (JoinType::Left, NullEquality::NullEqualsNothing)
                && join.filter().is_none()
                && !join.contains_projection()
        };
        plan.transform_up(|plan| {
            let Some(join) = plan.downcast_ref::<HashJoinExec>().filter(is_plain) else {
                return Ok(Transformed::no(plan));
            };
            let (sides, keys) = ([join.left().clone(), join.right().clone()], join.on().iter().cloned().unzip());
            Ok(Transformed::yes(Lookup::plan(sides, keys, join.schema())))
        })
        .data()
    }

    fn name(&self) -> &str {
        "left_joins_as_lookups"
    }

    fn schema_check(&self) -> bool {
        true
    }
}

#[derive(Clone, Debug)]
struct Lookup {
    sides: [Plan; 2],
    keys: (Key, Key),
    index: Arc<OnceCell<Index>>,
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
    fn plan(sides: [Plan; 2], keys: (Key, Key), schema: SchemaRef) -> Plan {
        let left = sides[0].properties();
        let partitioning = Partitioning::UnknownPartitioning(left.partitioning.partition_count());
        let properties =
            PlanProperties::new(EquivalenceProperties::new(schema), partitioning, left.emission_type, left.boundedness);
        Arc::new(Self { sides, keys, index: Arc::default(), properties: properties.into() })
    }

    async fn index(&self, context: Arc<TaskContext>) -> Result<Index> {
        let rows = concat_batches(&self.sides[1].schema(), &collect(self.sides[1].clone(), context).await?)?;
        let (mut first, mut next) = (foldhash::HashMap::default(), vec![None; rows.num_rows()]);
        first.reserve(next.len());
        for (row, key) in hashes(&self.keys.1, &rows)?.into_iter().enumerate().rev() {
            next[row] = key.and_then(|key| first.insert(key, row as u32));
        }
        Ok(Index { rows, first, next })
    }

    async fn widen(self: Arc<Self>, batch: RecordBatch, context: Arc<TaskContext>) -> Result<RecordBatch> {
        let index = self.index.get_or_try_init(|| self.index(context)).await?;
        let (rows, mut start) = (batch.num_rows(), 0);
        let (mut own, mut partners) = (Vec::with_capacity(rows), UInt32Builder::with_capacity(rows));
        // Neighbours mostly have the same key.
        for run in hashes(&self.keys.0, &batch)?.chunk_by(Option::eq) {
            let rows = start..start + run.len() as u32;
            start = rows.end;
            let first = run[0].and_then(|key| index.first.get(&key).copied());
            for partner in std::iter::successors(first, |&partner| index.next[partner as usize]) {
                own.extend(rows.clone());
                partners.append_value_n(partner, run.len());
            }
            if first.is_none() {
                own.extend(rows);
                partners.append_nulls(run.len());
            }
        }
        let mut columns = match own.len() == rows {
            true => batch.columns().to_vec(),
            false => take_arrays(batch.columns(), &UInt32Array::from(own), None)?,
        };
        let partners = partners.finish();
        for column in index.rows.columns() {
            let is_empty = column.null_count() == column.len() && column.len() >= partners.len();
            columns.push(if is_empty { column.slice(0, partners.len()) } else { take(column, &partners, None)? });
        }
        Ok(RecordBatch::try_new(self.schema(), columns)?)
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
            false => Self::plan(sides, self.keys.clone(), self.schema()),
        })
    }

    fn reset_state(self: Arc<Self>) -> Result<Plan> {
        Ok(Arc::new(Self { index: Arc::default(), ..(*self).clone() }))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let (lookup, left) = (Arc::new(self.clone()), self.sides[0].execute(partition, context.clone())?);
        let widened = left.and_then(move |batch| lookup.clone().widen(batch, context.clone()));
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), widened)))
    }
}

#[cfg(test)]
mod tests {
    use arrow::util::pretty::pretty_format_batches;

    use crate::engine::{Resources, session, session_for_built_in};

    #[tokio::test]
    async fn a_lookup_gives_the_rows_of_a_hash_join() {
        let sql = "select * from (values (1, 'a'), (2, 'b'), (2, 'c'), (null, 'a'), (3, 'a'), (1, 'a')) as l (k, t)
            left join (values (1, 'a', 10), (2, 'b', 20), (2, 'b', 21), (null, 'a', 30)) as r (k, t, v)
            on l.k = r.k and l.t = r.t order by 1, 2, 5";
        let mut printed = Vec::new();
        for (session, operator) in [(session as fn(&_, _) -> _, "HashJoinExec"), (session_for_built_in, "Lookup")] {
            let frame = session(&Resources::new(Default::default()).unwrap(), 1).sql(sql).await.unwrap();
            assert!(format!("{:?}", frame.clone().create_physical_plan().await.unwrap()).contains(operator));
            printed.push(pretty_format_batches(&frame.collect().await.unwrap()).unwrap().to_string());
        }
        assert_eq!(printed[0], printed[1]);
    }
}
