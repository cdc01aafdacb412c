//! Writes the rows that are read. Each thread has files of its own, so that it also encodes them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, ThreadId};

use anyhow::Result;
use futures::future::try_join_all;
use tokio::runtime::Handle;

use super::{base_tables, requests};
use crate::lake::DataFile;
use crate::normalize::{Chunk, Sink};
use crate::publish::{Area, TableWriter, Writer};
use crate::schema::base::Base;

/// For each base table and thread. Sources are mostly in order of time, so few months are being read at once.
const OPEN_FILES: usize = 3;

#[derive(Clone)]
pub struct Files {
    writer: Writer,
    idle: Arc<Mutex<HashMap<(ThreadId, Base), TableWriter>>>,
}

impl Files {
    pub fn new(writer: &Writer) -> Self {
        Self { writer: writer.clone(), idle: Arc::default() }
    }

    /// It blocks.
    pub fn sink(&self) -> Sink {
        let (files, runtime) = (self.clone(), Handle::current());
        Arc::new(move |chunk| runtime.block_on(files.write(chunk)))
    }

    /// Begins to close the files at once.
    pub fn finish(self) -> impl Future<Output = Result<Vec<(Base, DataFile)>>> {
        let tables = std::mem::take(&mut *self.idle.lock().unwrap_or_else(PoisonError::into_inner));
        let finish = |((_, base), table): ((_, Base), TableWriter)| {
            let files = tokio::spawn(table.finish());
            async move { anyhow::Ok(files.await??.into_iter().map(move |file| (base, file))) }
        };
        let closing = try_join_all(tables.into_iter().map(finish).collect::<Vec<_>>());
        async { Ok(closing.await?.into_iter().flatten().collect()) }
    }

    async fn write(&self, Chunk { base, month, batch }: Chunk) -> Result<()> {
        let (key, idle) = ((thread::current().id(), base), || self.idle.lock().unwrap_or_else(PoisonError::into_inner));
        let table = idle().remove(&key);
        let mut table = table.unwrap_or_else(|| match base {
            Base::Requests => self.writer.table(Area::Tables, requests::NAME, &requests::empty_table()),
            _ => self.writer.table(Area::State, base.name(), &base_tables::empty_table(base)),
        });
        let batch = if base == Base::Requests { requests::published(&batch).await? } else { batch };
        table.write_into(month.as_deref(), &batch).await?;
        table.close_all_but(OPEN_FILES).await?;
        idle().insert(key, table);
        Ok(())
    }
}
