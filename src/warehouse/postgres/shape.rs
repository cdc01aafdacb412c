//! One table's columns, comments, key and indexes. A table is altered in place, so that views and grants survive.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};
use tokio_postgres::Transaction;

use super::encoding::Encoding;
use super::ledger::{Entry, Fingerprints};
use super::names;
use crate::lake::Table;
use crate::schema::{self, Column, DECLARED, MONTH, Type};
use crate::text::sql_literal;
use crate::warehouse::double_quoted;

/// What built-in tables are joined and sliced by. Free text stays out, as a B-tree refuses a long value.
const INDEXED: [&str; 5] = [MONTH, "date", "point_id", "run_id", "series_id"];

/// A lake table, and how its copy in PostgreSQL has to change to hold it.
pub struct Shape<'a> {
    pub name: &'a str,
    pub table: &'a Table,
    /// Qualified and quoted.
    pub relation: String,
    pub is_new: bool,
    pub encoding: &'a Encoding,
    /// What the last load copied, unless those rows lack a column.
    pub reusable: Fingerprints,
    added: Vec<&'a Column>,
    dropped: Vec<String>,
}

impl<'a> Shape<'a> {
    pub async fn inspect(
        transaction: &Transaction<'_>,
        schema: &str,
        name: &'a str,
        table: &'a Table,
        entry: Option<Entry>,
        encoding: &'a Encoding,
    ) -> Result<Self> {
        let relation = names::relation(schema, name);
        let present = column_types(transaction, &relation).await?;
        ensure!(
            entry.is_some() || present.is_empty(),
            "{relation} exists and inferlake did not create it, so nothing was loaded. \
             Rename it, or load into another schema with --schema."
        );
        let is_new = entry.is_none();
        let (ours, mut reusable) = entry.map(|entry| (entry.columns, entry.partitions)).unwrap_or_default();

        let mut dropped: Vec<String> = ours.into_iter().filter(|name| present.contains_key(name)).collect();
        let mut added = Vec::new();
        for column in &table.columns {
            let stored = names::stored(&column.name);
            // A retyped column is replaced, since `alter type` rewrites the table and older snapshots see it empty.
            if dropped.contains(&stored) && present[&stored] == type_name(column.kind) {
                dropped.retain(|name| *name != stored);
            } else {
                added.push(column);
                reusable.clear();
            }
        }
        Ok(Self { name, table, relation, is_new, encoding, reusable, added, dropped })
    }

    pub fn column_names(&self) -> Vec<String> {
        self.table.columns.iter().map(|column| names::stored(&column.name)).collect()
    }

    pub fn blocks_readers(&self) -> bool {
        !(self.is_new || self.added.is_empty() && self.dropped.is_empty())
    }

    /// Creates or alters the table, so that it can take the rows.
    pub async fn prepare(&self, transaction: &Transaction<'_>) -> Result<()> {
        let definition = |column: &&Column| format!("{} {}", names::identifier(&column.name), type_name(column.kind));
        let added: Vec<String> = self.added.iter().map(definition).collect();
        if self.is_new {
            transaction.batch_execute(&format!("create table {} ({})", self.relation, added.join(", "))).await?;
        } else if self.blocks_readers() {
            let drops = self.dropped.iter().map(|name| format!("drop column {}", double_quoted(name)));
            let changes: Vec<String> = drops.chain(added.iter().map(|column| format!("add column {column}"))).collect();
            transaction.batch_execute(&format!("alter table {} {}", self.relation, changes.join(", "))).await?;
        }
        Ok(())
    }

    /// A table in a publication refuses deletions unless a key, or else all columns, identify a row.
    pub async fn identify_rows(&self, transaction: &Transaction<'_>) -> Result<()> {
        let lacks_identity = "select from pg_class join pg_namespace on pg_namespace.oid = relnamespace
            where pg_class.oid = $1::text::regclass and relreplident = 'd'
                and not exists (select from pg_index where indrelid = pg_class.oid and indisprimary)
                and exists (select from pg_publication_tables where schemaname = nspname and tablename = relname)";
        if transaction.query_opt(lacks_identity, &[&self.relation]).await?.is_some() {
            transaction.batch_execute(&format!("alter table {} replica identity full", self.relation)).await?;
        }
        Ok(())
    }

    /// Describes and indexes what is new. An index is built much faster over its rows than row by row.
    pub async fn finish(&self, transaction: &Transaction<'_>) -> Result<()> {
        let Some(declared) = DECLARED.get(self.name) else { return Ok(()) };
        let relation = &self.relation;
        let added: HashSet<&str> = self.added.iter().map(|column| column.name.as_str()).collect();
        let literal = |text: &str| sql_literal(&self.encoding.storable(text));
        let mut statements = Vec::new();
        if let Some(text) = schema::table_description(self.name).filter(|_| self.is_new) {
            statements.push(format!("comment on table {relation} is {}", literal(&text)));
        }
        for column in &self.added {
            if let Some(text) = schema::description(self.name, &column.name) {
                let column = names::identifier(&column.name);
                statements.push(format!("comment on column {relation}.{column} is {}", literal(text)));
            }
        }
        // A lake that another release wrote may lack some of the key's columns.
        let (columns, key) = (self.column_names(), &declared.key);
        if key.iter().all(|name| columns.contains(name)) && key.iter().any(|name| added.contains(name.as_str())) {
            statements.push(format!("alter table {relation} add primary key ({})", names::list(key)));
        }
        for name in INDEXED {
            if added.contains(name) && key.first().is_none_or(|first| first != name) {
                statements.push(format!("create index on {relation} ({})", names::identifier(name)));
            }
        }
        if !statements.is_empty() {
            transaction.batch_execute(&statements.join(";\n")).await?;
        }
        Ok(())
    }
}

/// Empty if there is no such relation.
async fn column_types(transaction: &Transaction<'_>, relation: &str) -> Result<HashMap<String, String>> {
    let select = "select attname::text, format_type(atttypid, atttypmod) from pg_attribute
        where attrelid = to_regclass($1::text) and not attisdropped";
    let mut types = HashMap::new();
    for row in transaction.query(select, &[&relation]).await? {
        types.insert(row.try_get(0)?, row.try_get(1)?);
    }
    Ok(types)
}

/// As `format_type` spells it.
fn type_name(kind: Type) -> &'static str {
    match kind {
        Type::Text => "text",
        Type::Json => "jsonb",
        Type::Integer => "bigint",
        Type::Float => "double precision",
        Type::Boolean => "boolean",
        Type::Date => "date",
        Type::Timestamp => "timestamp with time zone",
    }
}
