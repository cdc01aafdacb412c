//! Derive: runs the SQL in `sql/`. Each file is one `SELECT`, named after its table, and is run when something refers to it.

mod catalog;
mod engine;
mod explain;
mod given;
mod input;
mod models;
mod parameters;
mod plans;
mod projection;
mod query;
mod rewrite;
mod seed;
mod user_sql;
mod wide;
mod workspace;

pub use catalog::hardware;
pub use engine::Engine;
pub use explain::explain;
pub use given::model_on;
pub use models::{Model, Scope, fingerprint};
pub use parameters::{Parameters, THRESHOLD_PCT};
pub use projection::Projection;
pub use user_sql::UserSql;
pub use workspace::Workspace;
