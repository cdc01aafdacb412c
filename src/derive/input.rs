//! A table that models can read.

use std::collections::HashMap;
use std::sync::Arc;

use crate::engine::Rows;
use crate::lake::Table;

/// By name. Shared, since a template that is being expanded looks into them.
pub type Inputs = Arc<HashMap<String, Input>>;

#[derive(Clone)]
pub enum Input {
    Held(Rows),
    /// With the artifacts whose rows do not count.
    Stored(Table, Vec<i64>),
}

impl Input {
    pub fn size(&self) -> usize {
        match self {
            Self::Held(rows) => rows.count(),
            Self::Stored(table, _) => table.rows() as usize,
        }
    }

    pub fn held(&self) -> Option<&Rows> {
        if let Self::Held(rows) = self { Some(rows) } else { None }
    }
}
