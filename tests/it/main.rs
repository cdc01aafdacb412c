//! Drives the real executable in scratch folders. It is one binary, since each would link DataFusion.

#[cfg(feature = "cluster")]
mod cluster;
mod comparing;
mod compatibility;
mod containers;
mod crashes;
mod ddl;
mod delta;
mod docs;
mod expected;
mod incremental;
mod lakes;
mod large_files;
mod library;
mod memory;
mod operations;
mod privacy;
mod properties;
mod report;
mod samples;
mod saved_files;
mod shapes;
mod sql_command;
mod steps;
mod stores;
mod support;
mod warehouse;
mod web;
