//! The lake in other databases: copied into PostgreSQL, or declared to an engine that reads Parquet in place.

mod ddl;
mod postgres;

pub use ddl::{Dialect, Layout, ddl};
pub use postgres::load;

pub const DEFAULT_SCHEMA: &str = "inferlake";

/// A standard SQL identifier that is exactly `name`.
fn double_quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}
