//! Plans a query once, since each batch of months runs the same SQL on tables of the same shape.
//!
//! A plan names the tables that it reads from memory, and gets their rows only when it is run.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::stats::Precision;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{Statistics, exec_datafusion_err, project_schema};
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::{Expr, TableType};
use datafusion::physical_expr::EquivalenceProperties;
use datafusion::physical_plan::coop::cooperative;
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType, SchedulingType, reset_plan_states};
use datafusion::physical_plan::memory::MemoryStream;
use datafusion::physical_plan::statistics::StatisticsArgs;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, Partitioning, PhysicalExpr, PlanProperties,
};
use tokio::sync::OnceCell;

type Plan = Arc<dyn ExecutionPlan>;

/// A query, its partitions, and each table's columns and size: no rows, some, thousands or millions.
pub type Shape = (String, usize, Vec<(SchemaRef, Option<u32>)>);

#[derive(Clone, Default)]
pub struct Plans(Arc<Mutex<HashMap<Shape, Arc<OnceCell<Plan>>>>>);

/// The rows of the tables that a plan names, as an extension of the session's settings.
pub struct HeldRows(pub HashMap<String, Vec<RecordBatch>>);

impl Plans {
    /// Of batches that want the same plan at once, one makes it, and the others leave their cores to other work.
    pub async fn get(&self, shape: Shape, plan: impl Future<Output = Result<Plan>>) -> Result<Plan> {
        let known = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(shape).or_default().clone();
        let plan = known.get_or_try_init(|| plan).await?.clone();
        crate::engine::share_work();
        reset_plan_states(plan)
    }
}

/// A table in memory, and a scan of it.
#[derive(Clone, Debug)]
pub struct Held {
    name: String,
    rows: usize,
    projection: Option<Vec<usize>>,
    properties: Arc<PlanProperties>,
}

impl Held {
    pub fn new(name: &str, schema: SchemaRef, rows: usize, partitions: usize) -> Self {
        let (columns, partitions) = (EquivalenceProperties::new(schema), Partitioning::UnknownPartitioning(partitions));
        let properties = PlanProperties::new(columns, partitions, EmissionType::Incremental, Boundedness::Bounded)
            .with_scheduling_type(SchedulingType::Cooperative);
        Self { name: name.to_owned(), rows, projection: None, properties: properties.into() }
    }

    fn partitions(&self) -> usize {
        self.properties.partitioning.partition_count()
    }
}

#[async_trait]
impl TableProvider for Held {
    fn schema(&self) -> SchemaRef {
        self.properties.eq_properties.schema().clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Temporary
    }

    async fn scan(&self, _: &dyn Session, columns: Option<&Vec<usize>>, _: &[Expr], _: Option<usize>) -> Result<Plan> {
        let schema = project_schema(&TableProvider::schema(self), columns)?;
        Ok(Arc::new(Self {
            projection: columns.cloned(),
            ..Self::new(&self.name, schema, self.rows, self.partitions())
        }))
    }
}

impl DisplayAs for Held {
    fn fmt_as(&self, _: DisplayFormatType, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}

impl ExecutionPlan for Held {
    fn name(&self) -> &str {
        "Held"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Plan> {
        Vec::new()
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, _: Vec<Plan>) -> Result<Plan> {
        Ok(self)
    }

    /// Inexact, or `count(*)` would become a constant of the plan.
    fn statistics_from_inputs(&self, _: &[Arc<Statistics>], _: &StatisticsArgs) -> Result<Arc<Statistics>> {
        Ok(Statistics::new_unknown(&ExecutionPlan::schema(self)).with_num_rows(Precision::Inexact(self.rows)).into())
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let held = context.session_config().get_extension::<HeldRows>();
        let batches = held.as_ref().and_then(|held| held.0.get(&self.name));
        let batches = batches.ok_or_else(|| exec_datafusion_err!("{} is gone", self.name))?;
        let share = batches.chunks(batches.len().div_ceil(self.partitions()).max(1)).nth(partition).unwrap_or_default();
        let rows = MemoryStream::try_new(share.to_vec(), ExecutionPlan::schema(self), self.projection.clone())?;
        Ok(Box::pin(cooperative(rows)))
    }
}
