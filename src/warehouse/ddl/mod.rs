//! Statements that declare the lake's tables to another engine.

mod dialect;
mod place;
mod statements;

use std::collections::BTreeMap;

use anyhow::{Result, bail};

pub use dialect::Dialect;

use crate::lake::Snapshot;
use place::Place;
use statements::Declaration;

/// Through what an engine finds a table's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// The fixed names under `current/`.
    Current,
    /// The table's Delta log.
    Delta,
}

impl Layout {
    fn folder(self) -> &'static str {
        match self {
            Self::Current => "current",
            Self::Delta => "tables",
        }
    }
}

/// A script in which an empty line follows every statement but the last. It drops no table that holds data.
pub fn ddl(snapshot: &Snapshot, dialect: Dialect, layout: Layout) -> Result<String> {
    let lake = Place::of(snapshot.lake.store.location());
    let (place, note) = match Place::stand_in(dialect, &lake) {
        Some(stand_in) => {
            (stand_in, "-- This engine cannot read the lake where it is. Copy it, and replace YOUR-BUCKET.\n")
        }
        None => (lake, ""),
    };
    let place = place.join(layout.folder());

    let mut script = statements::preamble(dialect, layout, &place);
    let mut taken = BTreeMap::new();
    for (name, table) in &snapshot.commit.tables {
        if let Some(other) = taken.insert(dialect.table_name(name).to_lowercase(), name) {
            bail!("tables `{other}` and `{name}` would have the same name in this engine. Rename one's SQL file.");
        }
        script.extend(Declaration { dialect, layout, name, table, place: place.join(name) }.statements());
    }
    Ok(format!("{note}{};\n", script.join(";\n\n")))
}
