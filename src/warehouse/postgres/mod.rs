//! Makes a PostgreSQL schema equal to one lake version, in one transaction.

mod connect;
mod copy;
mod encoding;
mod ledger;
mod names;
mod passfile;
mod rows;
mod service;
mod settings;
mod shape;
mod tls;

use std::fmt;

use anyhow::{Context, Result};
use serde::Serialize;
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, IsolationLevel, Transaction};

use crate::config::filled;
use crate::error::usage;
use crate::lake::Snapshot;
use crate::text::{counted, grouped};
use encoding::Encoding;
use ledger::{Entry, Ledger};
use settings::Settings;
use shape::Shape;

/// What a load did. A table without months is one partition, and an empty one is none.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Loaded {
    pub version: u64,
    pub schema: String,
    pub rows_copied: u64,
    pub partitions_copied: u64,
    pub partitions_kept: u64,
    pub partitions_removed: u64,
}

/// Loads `snapshot` into `schema`. What `url` leaves out, or all if it is empty, comes from the `PG*` variables.
pub async fn load(snapshot: &Snapshot, url: &str, schema: &str) -> Result<Loaded> {
    let (url, schema) = (filled(url)?, filled(schema)?);
    if schema.is_empty() || schema.starts_with("pg_") || schema.len() > names::LONGEST {
        return Err(usage!("`{schema}` is no usable schema name. Use 1 to 63 bytes that do not start with pg_."));
    }
    let mut client = connect::connect(&Settings::resolve(url)?).await?;
    load_atomically(&mut client, snapshot, schema).await.map_err(with_remedy)
}

async fn load_atomically(client: &mut Client, snapshot: &Snapshot, schema: &str) -> Result<Loaded> {
    // At a stricter level, a load that waited for another would not see what that one did.
    let transaction = client.build_transaction().isolation_level(IsolationLevel::ReadCommitted).start().await?;
    exclude_other_loads(&transaction, schema).await?;
    let ledger = Ledger::open(&transaction, schema).await?;
    let mut before = ledger.read().await?;

    let encoding = Encoding::of_database(&transaction).await?;
    let mut shapes = Vec::new();
    for (name, table) in &snapshot.commit.tables {
        let entry = before.remove(&names::stored(name));
        shapes.push(Shape::inspect(&transaction, schema, name, table, entry, &encoding).await?);
    }
    // Altering or dropping a table makes its readers wait for the commit, so that comes last.
    shapes.sort_by_key(Shape::blocks_readers);

    let mut loaded = Loaded { version: snapshot.commit.version, schema: schema.to_owned(), ..Loaded::default() };
    let mut after = Vec::new();
    for shape in &shapes {
        let entry = load_table(&transaction, snapshot, shape, &mut loaded).await;
        after.push(entry.with_context(|| format!("table {}", shape.relation))?);
    }
    for vanished in before.values() {
        transaction.batch_execute(&format!("drop table {}", names::relation(schema, &vanished.name))).await?;
        loaded.partitions_removed += vanished.partitions.len() as u64;
    }
    ledger.write(loaded.version, &after).await?;
    transaction.commit().await?;
    Ok(loaded)
}

async fn load_table(
    transaction: &Transaction<'_>,
    snapshot: &Snapshot,
    shape: &Shape<'_>,
    loaded: &mut Loaded,
) -> Result<Entry> {
    shape.prepare(transaction).await?;
    let partitions = rows::replace_changed(transaction, &snapshot.lake, shape, loaded).await?;
    shape.finish(transaction).await?;
    if shape.is_new {
        shape.identify_rows(transaction).await?;
    }
    Ok(Entry { name: names::stored(shape.name), columns: shape.column_names(), partitions })
}

async fn exclude_other_loads(transaction: &Transaction<'_>, schema: &str) -> Result<()> {
    let key = xxhash_rust::xxh3::xxh3_64(format!("inferlake load {schema}").as_bytes()).cast_signed();
    let is_free: bool = transaction.query_one("select pg_try_advisory_xact_lock($1)", &[&key]).await?.try_get(0)?;
    if !is_free {
        crate::progress::say(format_args!("Waiting for another load into schema {schema}."));
        transaction.execute("select pg_advisory_xact_lock($1)", &[&key]).await?;
    }
    Ok(())
}

fn with_remedy(error: anyhow::Error) -> anyhow::Error {
    let Some(cause) = error.downcast_ref::<tokio_postgres::Error>() else { return error };
    let remedy = match cause.code() {
        Some(&SqlState::DEPENDENT_OBJECTS_STILL_EXIST) => {
            "Something depends on a table or column that this version removes or retypes. Drop it and load again"
        }
        Some(&SqlState::DUPLICATE_COLUMN) => "A column added by hand has the name of a new one. Rename it",
        Some(&SqlState::FOREIGN_KEY_VIOLATION) => "A foreign key refers to rows that are replaced. Drop that key",
        Some(&SqlState::INSUFFICIENT_PRIVILEGE) => {
            "Load as the role that owns the tables. It needs CREATE on the schema, or on the database for a new schema"
        }
        Some(&SqlState::READ_ONLY_SQL_TRANSACTION) => "The server is read-only. Connect to the primary",
        Some(&SqlState::UNTRANSLATABLE_CHARACTER) => {
            "The database's encoding cannot hold a name. Rename that schema, table or column, or use a UTF8 database"
        }
        Some(_) => "Nothing was changed. Load again once the cause is removed",
        None => "The connection was lost, and the schema holds one whole version. Load again",
    };
    error.context(format!("cannot load the warehouse. {remedy}"))
}

impl fmt::Display for Loaded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Loaded version {} into schema {}: {} in {} copied, {} kept, {} removed.",
            self.version,
            self.schema,
            counted(self.rows_copied, "row"),
            counted(self.partitions_copied, "partition"),
            grouped(self.partitions_kept),
            grouped(self.partitions_removed),
        )
    }
}
