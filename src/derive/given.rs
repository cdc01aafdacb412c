//! Runs one built-in model on rows that are given, as the cases in `tests/cases` do.

use anyhow::{Context, Result};
use arrow::array::RecordBatch;

use super::{Engine, Model, Parameters};
use crate::budget::Budget;
use crate::engine::{self, Resources, Rows};
use crate::lake::Lake;
use crate::progress::{Progress, Verbosity};
use crate::schema::{self, DECLARED};
use crate::store::{Location, Store};

/// `given` has the name of a table and a query for its rows. A published table's other columns are NULL.
pub async fn model_on(model: &str, given: &[(String, String)]) -> Result<Vec<RecordBatch>> {
    let store = Store::open(&Location::Local(std::env::temp_dir()))?;
    let scope = Model::named(model).with_context(|| format!("there is no model {model}"))?.scopes[0];
    let engine = Engine::new(&Lake::new(store), Budget::default(), &Progress::new(Verbosity::Quiet))?;
    let mut workspace = engine.workspace(scope, &Parameters::default(), 1);
    let session = engine::session(&Resources::new(Budget::default())?, 1);
    for (name, query) in given {
        let frame = session.sql(query).await?;
        let mut columns = schema::columns_of(frame.schema().as_arrow())?;
        for declared in DECLARED.get(name).into_iter().flat_map(|table| &table.columns) {
            columns.retain(|column| column.name != declared.name);
            columns.push(declared.clone());
        }
        let schema = schema::arrow_schema(&columns);
        let batches =
            frame.collect().await?.iter().map(|batch| schema::conform(batch, &schema)).collect::<Result<_>>()?;
        workspace.hold(name, Rows { schema, batches })?;
    }
    Ok(workspace.rows(model).await?.batches)
}
