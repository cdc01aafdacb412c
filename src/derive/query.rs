//! SQL as a syntax tree.

use anyhow::{Context, Result};
use datafusion::sql::parser::{DFParser, Statement};
use datafusion::sql::resolve::resolve_table_references;
use datafusion::sql::sqlparser::ast::{self, Query};

pub fn parse(sql: &str) -> Result<Query> {
    let first = DFParser::parse_sql(&crate::engine::bracket_arrows(sql))?.pop_front();
    first.and_then(of).context("it is no query")
}

pub fn of(statement: Statement) -> Option<Query> {
    let Statement::Statement(statement) = statement else { return None };
    if let ast::Statement::Query(query) = *statement { Some(*query) } else { None }
}

pub fn statement(query: Query) -> Statement {
    Statement::Statement(Box::new(ast::Statement::Query(Box::new(query))))
}

/// The tables that a statement reads, without those of its own `with`.
pub fn references(statement: &Statement) -> Result<Vec<String>> {
    let (tables, _) = resolve_table_references(statement, true)?;
    Ok(tables.iter().map(|table| table.table().to_owned()).collect())
}
