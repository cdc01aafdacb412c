//! What each engine needs to be told about one table.

use super::place::Place;
use super::{Dialect, Layout};
use crate::lake::Table;
use crate::schema::{self, Column, MONTH};
use crate::warehouse::{DEFAULT_SCHEMA, double_quoted};

/// What has to exist before the tables in `folder`.
pub fn preamble(dialect: Dialect, layout: Layout, folder: &Place) -> Vec<String> {
    let schema = format!("create schema if not exists {DEFAULT_SCHEMA}");
    match dialect {
        Dialect::Duckdb | Dialect::Clickhouse | Dialect::Spark => Vec::new(),
        Dialect::Athena | Dialect::Trino | Dialect::Bigquery => vec![schema],
        Dialect::Snowflake => {
            let url = dialect.literal(&format!("{}/", folder.url(dialect)));
            let stage = stage(layout);
            vec![schema, format!("create stage if not exists {stage} url = {url} storage_integration = inferlake")]
        }
    }
}

/// Snowflake's name for the folder of the tables.
fn stage(layout: Layout) -> String {
    format!("{DEFAULT_SCHEMA}.{}", if layout == Layout::Delta { "lake_delta" } else { "lake" })
}

pub struct Declaration<'a> {
    pub dialect: Dialect,
    pub layout: Layout,
    pub name: &'a str,
    pub table: &'a Table,
    /// The table's folder.
    pub place: Place,
}

impl Declaration<'_> {
    pub fn statements(&self) -> Vec<String> {
        let relation = self.dialect.relation(self.name);
        match (self.dialect, self.layout) {
            (Dialect::Duckdb, _) => self.duckdb(&relation),
            (Dialect::Snowflake, _) => self.snowflake(&relation),
            (Dialect::Clickhouse, Layout::Current) => vec![self.clickhouse(&relation)],
            (Dialect::Spark, Layout::Current) => self.spark(&relation),
            (Dialect::Athena, Layout::Current) => self.athena(&relation),
            (Dialect::Trino, Layout::Current) => self.trino(&relation),
            (Dialect::Bigquery, Layout::Current) => vec![self.bigquery(&relation)],
            // These take the columns and their comments from the log.
            (Dialect::Clickhouse, Layout::Delta) => {
                vec![format!(
                    "create or replace view {relation} as\nselect * from {}",
                    self.place.table_function(self.layout)
                )]
            }
            (Dialect::Spark, Layout::Delta) => {
                vec![format!("create table if not exists {relation}\nusing delta\nlocation {}", self.folder())]
            }
            (Dialect::Athena, Layout::Delta) => vec![format!(
                "create external table if not exists {relation}\nlocation {}\ntblproperties ('table_type' = 'DELTA')",
                self.folder()
            )],
            (Dialect::Trino, Layout::Delta) => {
                let name = self.dialect.literal(&self.dialect.table_name(self.name));
                vec![format!("call system.register_table('{DEFAULT_SCHEMA}', {name}, {})", self.folder())]
            }
            (Dialect::Bigquery, Layout::Delta) => vec![format!(
                "create or replace external table {relation}\nwith connection default\noptions (format = 'DELTA_LAKE', uris = [{}])",
                self.dialect.literal(&self.place.url(self.dialect))
            )],
        }
    }

    fn duckdb(&self, relation: &str) -> Vec<String> {
        let select = match self.layout {
            Layout::Delta => format!(" * from delta_scan({})", self.dialect.literal(&self.place.url(self.dialect))),
            Layout::Current => {
                let columns = listed(self.table.columns.iter().map(|column| self.identifier(column)));
                let files = self.dialect.literal(&self.files().url(self.dialect));
                let hive = self.if_partitioned(format!("true, hive_types = {{'{MONTH}': varchar}}"));
                format!(
                    "{columns}from read_parquet({files}, hive_partitioning = {})",
                    hive.as_deref().unwrap_or("false")
                )
            }
        };
        let mut statements = vec![format!("create or replace view {relation} as\nselect{select}")];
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
        let (columns, files) =
            (listed(self.table.columns.iter().map(column)), self.files().table_function(self.layout));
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
        let folder = format!("@{}/{}/", stage(self.layout), self.name);
        // A stage's path takes no quotes. Only a name that would end it early gets them.
        let is_plain = self.name.chars().all(|c| c == '_' || c == '-' || c.is_ascii_alphanumeric());
        let folder = if is_plain { folder } else { self.dialect.literal(&folder) };
        let create = lines([
            Some(format!("create external table if not exists {relation} ({})", self.definitions(&self.table.columns))),
            self.if_partitioned(format!("partition by ({})", self.dialect.identifier(MONTH))),
            Some(format!("location = {folder}\nauto_refresh = false\nfile_format = (type = parquet)")),
            (self.layout == Layout::Delta).then(|| "refresh_on_create = false\ntable_format = delta".to_owned()),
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
