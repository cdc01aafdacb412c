//! What each engine needs to be told about one table.

use super::Dialect;
use super::place::Place;
use crate::lake::Table;
use crate::schema::{self, Column, MONTH};
use crate::warehouse::{DEFAULT_SCHEMA, double_quoted};

const STAGE: &str = "lake";

/// What has to exist before the tables in `current`.
pub fn preamble(dialect: Dialect, current: &Place) -> Vec<String> {
    let schema = format!("create schema if not exists {DEFAULT_SCHEMA}");
    match dialect {
        Dialect::Duckdb | Dialect::Clickhouse | Dialect::Spark => Vec::new(),
        Dialect::Athena | Dialect::Trino | Dialect::Bigquery => vec![schema],
        Dialect::Snowflake => {
            let url = dialect.literal(&format!("{}/", current.url(dialect)));
            let stage = format!("{DEFAULT_SCHEMA}.{STAGE}");
            vec![schema, format!("create stage if not exists {stage} url = {url} storage_integration = inferlake")]
        }
    }
}

pub struct Declaration<'a> {
    pub dialect: Dialect,
    pub name: &'a str,
    pub table: &'a Table,
    /// The table's folder.
    pub place: Place,
}

impl Declaration<'_> {
    pub fn statements(&self) -> Vec<String> {
        let relation = self.dialect.relation(self.name);
        match self.dialect {
            Dialect::Duckdb => self.duckdb(&relation),
            Dialect::Clickhouse => vec![self.clickhouse(&relation)],
            Dialect::Spark => self.spark(&relation),
            Dialect::Athena => self.athena(&relation),
            Dialect::Trino => self.trino(&relation),
            Dialect::Bigquery => vec![self.bigquery(&relation)],
            Dialect::Snowflake => self.snowflake(&relation),
        }
    }

    fn duckdb(&self, relation: &str) -> Vec<String> {
        let columns = listed(self.table.columns.iter().map(|column| self.identifier(column)));
        let files = self.dialect.literal(&self.files().url(self.dialect));
        let hive =
            if self.table.partitioned { format!("true, hive_types = {{'{MONTH}': varchar}}") } else { "false".into() };
        let files = format!("read_parquet({files}, hive_partitioning = {hive})");
        let mut statements = vec![format!("create or replace view {relation} as\nselect{columns}from {files}")];
        statements.extend(self.table_comment().map(|text| format!("comment on view {relation} is {text}")));
        for column in &self.table.columns {
            let name = self.identifier(column);
            statements
                .extend(self.comment(column).map(|text| format!("comment on column {relation}.{name} is {text}")));
        }
        statements
    }

    fn clickhouse(&self, relation: &str) -> String {
        // Its own reading of `key=value` folders guesses their types, and differs between releases.
        let column = |column: &Column| match self.identifier(column) {
            name if self.is_in_path(column) => format!("extract(_path, '{MONTH}=([^/]+)/[^/]+$') as {name}"),
            name => name,
        };
        let (columns, files) = (listed(self.table.columns.iter().map(column)), self.files().table_function());
        format!("create or replace view {relation} as\nselect{columns}from {files}\nsettings use_hive_partitioning = 0")
    }

    fn spark(&self, relation: &str) -> Vec<String> {
        let create = lines([
            Some(format!(
                "create table if not exists {relation} ({})",
                self.definitions(self.columns_with_month_last())
            )),
            Some("using parquet".to_owned()),
            self.if_partitioned(format!("partitioned by (`{MONTH}`)")),
            self.table_comment().map(|text| format!("comment {text}")),
            Some(format!("location {}", self.folder())),
        ]);
        // Either also makes Spark forget the files that it has listed.
        let refresh = self.if_partitioned(format!("msck repair table {relation} sync partitions"));
        vec![create, refresh.unwrap_or_else(|| format!("refresh table {relation}"))]
    }

    fn athena(&self, relation: &str) -> Vec<String> {
        let columns = self.definitions(self.table.file_columns());
        let mut statements = vec![lines([
            Some(format!("create external table if not exists {relation} ({columns})")),
            self.table_comment().map(|text| format!("comment {text}")),
            self.if_partitioned(format!("partitioned by (`{MONTH}` string)")),
            Some(format!("stored as parquet\nlocation {}", self.folder())),
        ])];
        statements.extend(self.if_partitioned(format!("msck repair table {relation}")));
        statements
    }

    fn trino(&self, relation: &str) -> Vec<String> {
        let properties = [
            Some("format = 'PARQUET'".to_owned()),
            Some(format!("external_location = {}", self.folder())),
            self.if_partitioned(format!("partitioned_by = array['{MONTH}']")),
        ];
        let mut statements = vec![lines([
            Some(format!(
                "create table if not exists {relation} ({})",
                self.definitions(self.columns_with_month_last())
            )),
            self.table_comment().map(|text| format!("comment {text}")),
            Some(format!("with ({})", listed(properties.into_iter().flatten()))),
        ])];
        let name = self.dialect.literal(&self.dialect.table_name(self.name));
        let sync = format!("call system.sync_partition_metadata('{DEFAULT_SCHEMA}', {name}, 'FULL')");
        statements.extend(self.if_partitioned(sync));
        statements
    }

    fn bigquery(&self, relation: &str) -> String {
        let options = [
            Some("format = 'PARQUET'".to_owned()),
            Some(format!("uris = [{}]", self.dialect.literal(&self.place.join("*").url(self.dialect)))),
            self.if_partitioned(format!("hive_partition_uri_prefix = {}", self.folder())),
            self.table_comment().map(|text| format!("description = {text}")),
        ];
        let columns = self.definitions(self.table.file_columns());
        lines([
            Some(format!("create or replace external table {relation} ({columns})")),
            self.if_partitioned(format!("with partition columns (`{MONTH}` string)")),
            Some(format!("options ({})", listed(options.into_iter().flatten()))),
        ])
    }

    fn snowflake(&self, relation: &str) -> Vec<String> {
        let folder = self.dialect.literal(&format!("@{DEFAULT_SCHEMA}.{STAGE}/{}/", self.name));
        let create = lines([
            Some(format!("create external table if not exists {relation} ({})", self.definitions(&self.table.columns))),
            self.if_partitioned(format!("partition by ({})", self.dialect.identifier(MONTH))),
            Some(format!("location = {folder}\nauto_refresh = false\nfile_format = (type = parquet)")),
            self.table_comment().map(|text| format!("comment = {text}")),
        ]);
        vec![create, format!("alter external table {relation} refresh")]
    }

    fn definitions<'c>(&self, columns: impl IntoIterator<Item = &'c Column>) -> String {
        listed(columns.into_iter().map(|column| self.definition(column)))
    }

    fn definition(&self, column: &Column) -> String {
        let kind = self.dialect.type_name(column.kind);
        let value = match self.dialect {
            Dialect::Snowflake if self.is_in_path(column) => {
                format!(" as (split_part(split_part(metadata$filename, '{MONTH}=', -1), '/', 1))")
            }
            Dialect::Snowflake => format!(" as (value:{}::{kind})", double_quoted(&column.name)),
            _ => String::new(),
        };
        let comment = match (self.comment(column), self.dialect) {
            (Some(text), Dialect::Bigquery) => format!(" options (description = {text})"),
            (Some(text), _) => format!(" comment {text}"),
            (None, _) => String::new(),
        };
        format!("{} {kind}{value}{comment}", self.identifier(column))
    }

    fn columns_with_month_last(&self) -> Vec<&Column> {
        let mut columns: Vec<&Column> = self.table.columns.iter().collect();
        columns.sort_by_key(|column| self.is_in_path(column));
        columns
    }

    fn is_in_path(&self, column: &Column) -> bool {
        self.table.partitioned && column.name == MONTH
    }

    fn if_partitioned(&self, text: String) -> Option<String> {
        self.table.partitioned.then_some(text)
    }

    fn identifier(&self, column: &Column) -> String {
        self.dialect.identifier(&column.name)
    }

    fn comment(&self, column: &Column) -> Option<String> {
        schema::description(self.name, &column.name).map(|text| self.dialect.literal(text))
    }

    fn table_comment(&self) -> Option<String> {
        schema::table_description(self.name).map(|text| self.dialect.literal(&text))
    }

    fn folder(&self) -> String {
        self.dialect.literal(&format!("{}/", self.place.url(self.dialect)))
    }

    fn files(&self) -> Place {
        self.place.join(if self.table.partitioned { "*/*.parquet" } else { "*.parquet" })
    }
}

/// A list with each item on an indented line of its own.
fn listed(items: impl Iterator<Item = String>) -> String {
    format!("\n    {}\n", items.collect::<Vec<_>>().join(",\n    "))
}

fn lines(clauses: impl IntoIterator<Item = Option<String>>) -> String {
    clauses.into_iter().flatten().collect::<Vec<_>>().join("\n")
}
