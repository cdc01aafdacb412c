//! The actions of the Delta protocol that a log needs, at reader version 1 and writer version 2.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::lake::{Commit, DataFile, Table};
use crate::publish::Area;
use crate::schema::{self, Column, MONTH, Type};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Action {
    CommitInfo(Value),
    Protocol(Value),
    MetaData(Metadata),
    Add(Add),
    Remove(Remove),
    Txn(Transaction),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Metadata {
    id: String,
    name: String,
    description: Option<String>,
    format: Value,
    schema_string: String,
    partition_columns: Vec<String>,
    configuration: BTreeMap<String, String>,
    created_time: i64,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Add {
    /// Below the table's folder. It is a URI, but has no character that needs escaping.
    pub path: String,
    pub partition_values: BTreeMap<String, String>,
    pub size: u64,
    pub modification_time: i64,
    pub data_change: bool,
    pub stats: String,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Remove {
    pub path: String,
    pub deletion_timestamp: i64,
    pub data_change: bool,
}

/// Names the lake's version in a way that outlasts a checkpoint.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Transaction {
    app_id: String,
    pub version: u64,
}

impl Action {
    pub fn protocol() -> Self {
        Self::Protocol(json!({ "minReaderVersion": 1, "minWriterVersion": 2 }))
    }

    pub fn transaction(version: u64) -> Self {
        Self::Txn(Transaction { app_id: "inferlake".to_owned(), version })
    }

    /// What readers show as the table's history.
    pub fn information(commit: &Commit) -> Self {
        Self::CommitInfo(json!({
            "timestamp": commit.created_at.timestamp_millis(),
            "operation": "WRITE",
            "operationParameters": { "mode": "Overwrite" },
            "engineInfo": format!("inferlake/{}", crate::VERSION),
            "userMetadata": format!("lake version {}", commit.version),
            "lakeVersion": commit.version,
        }))
    }
}

impl Metadata {
    /// It keeps the identity of `before`.
    pub fn of(name: &str, table: &Table, before: Option<&Self>, time: i64) -> Self {
        let field = |column: &Column| {
            let metadata = schema::description(name, &column.name).map_or(json!({}), |text| json!({ "comment": text }));
            json!({ "name": column.name, "type": type_name(column.kind), "nullable": true, "metadata": metadata })
        };
        let fields: Vec<Value> = table.columns.iter().map(field).collect();
        Self {
            id: before.map_or_else(|| uuid::Uuid::new_v4().to_string(), |before| before.id.clone()),
            name: name.to_owned(),
            description: schema::table_description(name),
            format: json!({ "provider": "parquet", "options": {} }),
            schema_string: json!({ "type": "struct", "fields": fields }).to_string(),
            partition_columns: Vec::from_iter(table.partitioned.then(|| MONTH.to_owned())),
            configuration: BTreeMap::new(),
            created_time: before.map_or(time, |before| before.created_time),
        }
    }
}

impl Add {
    pub fn of(table: &str, file: &DataFile, time: i64) -> Result<Self> {
        let folder = format!("{}/{table}/", Area::Tables.folder());
        let path = file.path.strip_prefix(&folder).with_context(|| format!("{} is not in {folder}", file.path))?;
        Ok(Self {
            path: path.to_owned(),
            partition_values: file.month.iter().map(|month| (MONTH.to_owned(), month.clone())).collect(),
            size: file.bytes,
            modification_time: time,
            data_change: true,
            stats: json!({ "numRecords": file.rows }).to_string(),
        })
    }

    pub fn says_the_same_as(&self, other: &Self) -> bool {
        self.partition_values == other.partition_values && self.size == other.size && self.stats == other.stats
    }
}

pub fn to_lines(actions: &[Action]) -> Result<Vec<u8>> {
    let mut lines = Vec::new();
    for action in actions {
        serde_json::to_writer(&mut lines, action)?;
        lines.push(b'\n');
    }
    Ok(lines)
}

pub fn from_lines(lines: &[u8]) -> Result<Vec<Action>> {
    Ok(serde_json::Deserializer::from_slice(lines).into_iter::<Action>().collect::<Result<_, _>>()?)
}

fn type_name(kind: Type) -> &'static str {
    match kind {
        Type::Text | Type::Json => "string",
        Type::Integer => "long",
        Type::Float => "double",
        Type::Boolean => "boolean",
        Type::Date => "date",
        Type::Timestamp => "timestamp",
    }
}
