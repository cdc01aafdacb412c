//! Checks the SQL predicates that users write.

use arrow::array::{RecordBatch, new_null_array};
use arrow::datatypes::{DataType, SchemaRef};
use datafusion::common::DFSchema;
use datafusion::common::tree_node::TreeNode;
use datafusion::error::Result;
use datafusion::logical_expr::{Expr, Volatility};
use datafusion::prelude::SessionContext;
use datafusion::sql::parser::DFParserBuilder;

/// To SQL a bare `2026-10-18` is a subtraction, with which `date > …` holds for every point.
pub fn check_dates(predicate: &str) -> Result<(), String> {
    let unquoted = predicate.split('\'').step_by(2);
    let mut words = unquoted.flat_map(|part| part.split(|c: char| !c.is_ascii_digit() && c != '-'));
    match words.find(|word| word.len() >= 8 && word.parse::<chrono::NaiveDate>().is_ok()) {
        Some(date) => Err(format!("put the date in single quotes: '{date}'")),
        None => Ok(()),
    }
}

/// Passes a text that is one condition on a row, and gives the same answer on any day. It can then stand in a query.
pub fn check_predicate(predicate: &str, schema: SchemaRef) -> Result<(), String> {
    check_dates(predicate)?;
    fault(&super::bracket_arrows(predicate), schema)
        .map_err(|error| super::complaint(&error))?
        .map_or(Ok(()), |fault| Err(fault.to_owned()))
}

fn fault(predicate: &str, schema: SchemaRef) -> Result<Option<&'static str>> {
    let (mut session, columns) = (SessionContext::new(), DFSchema::try_from(schema.clone())?);
    super::allow_arrows(&mut session);
    // In brackets, it has no alias and nothing after it.
    DFParserBuilder::new(predicate).build()?.parse_into_expr()?;
    let condition = session.parse_sql_expr(&format!("({predicate}\n)"), &columns)?;
    let varies = |part: &Expr| {
        Ok(matches!(part, Expr::ScalarFunction(call) if call.func.signature().volatility != Volatility::Immutable))
    };
    if condition.exists(varies)? {
        return Ok(Some("its answer would change from run to run. Write the date out."));
    }
    let row = schema.fields().iter().map(|field| new_null_array(field.data_type(), 1)).collect();
    let answer = session.create_physical_expr(condition, &columns)?.evaluate(&RecordBatch::try_new(schema, row)?)?;
    Ok((answer.data_type() != DataType::Boolean)
        .then_some("it is neither true nor false. Write it as column = 'value'."))
}
