//! The report: one HTML page that holds its data, its script and its chart library.

use std::sync::Arc;

use anyhow::{Context, Result};
use arrow::array::RecordBatch;
use arrow::datatypes::Schema;
use arrow::json::writer::JsonArray;
use arrow::json::{StructMode, WriterBuilder};
use datafusion::datasource::MemTable;
use datafusion::prelude::SessionContext;
use serde_json::{Value, json};

use crate::derive::Parameters;
use crate::lake::Snapshot;

/// With the chart library's 4.7 MB, this keeps the page under 15 MB.
const MAX_DATA_BYTES: usize = 10_000_000;
/// `rows` in the queries, each of which limits itself to a share of it.
const MAX_ROWS: usize = 16_000;

/// A query can read the result of an earlier one as `report_<name>`.
const QUERIES: &str = "totals views series points deployments files origins caveats speeds progress steps \
    comparisons overall accuracy predictions rejects omissions findings audit assumptions";

const SCRIPT: &str = concat!(
    include_str!("script/data.js"),
    include_str!("script/text.js"),
    include_str!("script/elements.js"),
    include_str!("script/charts.js"),
    include_str!("script/selection.js"),
    include_str!("script/formulas.js"),
    include_str!("script/names.js"),
    include_str!("script/scene.js"),
    include_str!("script/controls.js"),
    include_str!("script/details.js"),
    include_str!("script/answer.js"),
    include_str!("script/ranking.js"),
    include_str!("script/curves.js"),
    include_str!("script/progress.js"),
    include_str!("script/load.js"),
    include_str!("script/overview.js"),
    include_str!("script/results.js"),
    include_str!("script/comparisons.js"),
    include_str!("script/predictions.js"),
    include_str!("script/provenance.js"),
    include_str!("script/page.js"),
);

/// The page for one version of a lake.
pub async fn render(snapshot: &Snapshot) -> Result<String> {
    let mut rows = MAX_ROWS;
    let mut data = page_data(snapshot, rows).await?;
    // Names can be of any length, so a number of rows alone does not bound the bytes.
    while data.len() > MAX_DATA_BYTES && rows > 0 {
        rows /= 2;
        data = page_data(snapshot, rows).await?;
    }
    let (style, plotly) = (include_str!("page.css"), plotly_element()?);
    Ok(format!(include_str!("page.html"), style = style, plotly = plotly, data = data, script = SCRIPT))
}

/// The result of every query, as JSON that is safe inside a `<script>` element.
async fn page_data(snapshot: &Snapshot, rows: usize) -> Result<String> {
    let session = snapshot.as_declared().session()?;
    let mut tables = serde_json::Map::new();
    let parameters = Parameters::default().with("rows", rows);
    for name in QUERIES.split_whitespace() {
        let table = query(&session, name, &parameters.expand(&format!("report/{name}.sql"))?).await;
        tables.insert(name.to_string(), table.with_context(|| format!("cannot query the report's {name}"))?);
    }
    let commit = &snapshot.commit;
    let data = json!({ "version": commit.version, "published_on": commit.created_at.date_naive(), "tables": tables });
    Ok(data.to_string().replace('<', "\\u003c"))
}

async fn query(session: &SessionContext, name: &str, sql: &str) -> Result<Value> {
    let frame = session.sql(sql).await?;
    let planned = Arc::clone(frame.schema().inner());
    let batches = frame.collect().await?;
    let schema = batches.first().map_or(planned, RecordBatch::schema);
    let table = to_json(&schema, &batches)?;
    session.register_table(format!("report_{name}"), Arc::new(MemTable::try_new(schema, vec![batches])?))?;
    Ok(table)
}

/// Rows are lists, which take half the room of objects.
fn to_json(schema: &Schema, batches: &[RecordBatch]) -> Result<Value> {
    let mut writer = WriterBuilder::new().with_struct_mode(StructMode::ListOnly).build::<_, JsonArray>(Vec::new());
    batches.iter().try_for_each(|batch| writer.write(batch))?;
    writer.finish()?;
    let rows: Value = serde_json::from_slice(&writer.into_inner())?;
    let columns: Vec<&String> = schema.fields().iter().map(|field| field.name()).collect();
    Ok(json!({ "columns": columns, "rows": rows }))
}

/// The crate offers plotly.js only together with MathJax, which is 2 MB and would typeset names that hold `$`.
fn plotly_element() -> Result<String> {
    let elements = plotly::Plot::offline_js_sources();
    let plotly = elements.split_inclusive("</script>").find(|element| element.contains("plotly.js v"));
    plotly.map(str::to_owned).context("the plotly crate holds no plotly.js")
}
