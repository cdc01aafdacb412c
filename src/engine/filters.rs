//! Lets a filter pass on each batch as it comes. DataFusion gathers small ones into large, which copies every column,
//! although most filters here keep all rows.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::config::ConfigOptions;
use datafusion::error::Result;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::filter::FilterExec;

type Plan = Arc<dyn ExecutionPlan>;

#[derive(Debug)]
pub struct FiltersKeepBatches;

impl PhysicalOptimizerRule for FiltersKeepBatches {
    fn optimize(&self, plan: Plan, _: &ConfigOptions) -> Result<Plan> {
        // The copy frees the text of the rows that were read from a file for nothing.
        if super::scans_a_file(&plan) {
            return Ok(plan);
        }
        plan.transform_up(|plan| match plan.downcast_ref::<FilterExec>() {
            Some(filter) => Ok(Transformed::yes(Arc::new(filter.with_batch_size(1)?) as Plan)),
            None => Ok(Transformed::no(plan)),
        })
        .data()
    }

    fn name(&self) -> &str {
        "filters_keep_batches"
    }

    fn schema_check(&self) -> bool {
        true
    }
}
