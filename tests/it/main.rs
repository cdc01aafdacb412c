//! Drives the real executable in scratch folders. It is one binary, since each would link DataFusion.

mod bad_input;
mod catalog;
#[cfg(feature = "cluster")]
mod cluster;
mod comparing;
mod compatibility;
mod containers;
mod context;
mod corpus;
mod crashes;
mod ddl;
mod docs;
mod energy;
mod expected;
mod harnesses;
mod history;
mod home_made;
mod incremental;
mod lakes;
mod library;
mod look_alikes;
mod operations;
mod own_sql;
mod pitfalls;
mod planning;
mod privacy;
mod properties;
mod report;
mod samples;
mod saved_files;
mod sql_command;
mod stores;
mod support;
mod warehouse;
mod warnings;
mod web;
