//! SQL as a syntax tree.

use anyhow::{Result, bail};
use datafusion::sql::parser::{DFParser, Statement};
use datafusion::sql::resolve::resolve_table_references;
use datafusion::sql::sqlparser::ast::{self, Query};

pub fn parse(sql: &str) -> Result<Query> {
    if let Some(Statement::Statement(statement)) = DFParser::parse_sql(&crate::engine::bracket_arrows(sql))?.pop_front()
        && let ast::Statement::Query(query) = *statement
    {
        return Ok(*query);
    }
    bail!("it is no query")
}

pub fn statement(query: Query) -> Statement {
    Statement::Statement(Box::new(ast::Statement::Query(Box::new(query))))
}

/// The tables that a statement reads, without those of its own `with`.
pub fn references(statement: &Statement) -> Result<Vec<String>> {
    let (tables, _) = resolve_table_references(statement, true)?;
    Ok(tables.iter().map(|table| table.table().to_owned()).collect())
}
