//! Encodes and stores tables in the background, while the next are derived.

use anyhow::{Context, Result};
use arrow::array::RecordBatch;
use datafusion::execution::SendableRecordBatchStream;
use futures::TryStreamExt;
use tokio::task::JoinSet;

use super::Shared;
use crate::derive::{Scope, Workspace};
use crate::engine::{self, Rows};
use crate::lake::{Table, Tables};
use crate::publish::{Area, Writer};
use crate::schema::{self, DECLARED, UNDATED};

pub struct Output {
    writer: Writer,
    writes: JoinSet<Result<(String, Table)>>,
    written: Tables,
}

impl Output {
    pub fn new(writer: &Writer) -> Self {
        Self { writer: writer.clone(), writes: JoinSet::new(), written: Tables::new() }
    }

    /// Derives every model of a scope that is published or kept, and runs the scope's checks.
    pub async fn of(scope: Scope, workspace: &mut Workspace, shared: &Shared) -> Result<Self> {
        let mut output = Self::new(&shared.build.writer);
        // Under a tight limit, they take turns.
        let runs_alongside = !shared.build.budget.is_tight();
        for model in scope.stored() {
            let rows = match model.is_alongside {
                true => workspace.stream(model.name).await?,
                false => workspace.rows(model.name).await?.stream(),
            };
            output.built_in(model.name, scope <= Scope::History, rows)?;
            if !runs_alongside {
                output.wait().await?;
            }
        }
        for check in scope.checks() {
            workspace.check(check.name).await?;
        }
        Ok(output)
    }

    /// A table from the user's SQL, published with the columns that it has.
    pub fn own(&mut self, name: &str, rows: Rows) -> Result<()> {
        let table = Table { columns: schema::columns_of(&rows.schema)?, ..Table::default() };
        self.start(Area::Tables, name, table, rows.stream());
        Ok(())
    }

    pub async fn finish(mut self) -> Result<Tables> {
        self.wait().await.map(|()| self.written)
    }

    /// Adds its tables to `tables`, and the one of `next` that is needed at once. It goes on with the rest of `next`.
    pub async fn pass_on(&mut self, mut next: Self, name: &str, tables: &mut Tables) -> Result<()> {
        while !next.written.contains_key(name) {
            merge(
                [next.writes.join_next().await.with_context(|| format!("{name} is not written"))???],
                &mut next.written,
            );
        }
        merge(next.written.remove_entry(name), tables);
        merge(std::mem::replace(self, next).finish().await?, tables);
        Ok(())
    }

    /// A table that is not declared is state, for later scopes and runs.
    pub fn built_in(&mut self, name: &str, partitioned: bool, rows: SendableRecordBatchStream) -> Result<()> {
        if let Some(declared) = DECLARED.get(name) {
            // A column that the SQL forgot would be published as NULL.
            declared.columns.iter().try_for_each(|column| rows.schema().index_of(&column.name).map(drop))?;
            let table =
                Table { columns: declared.columns.clone(), partitioned: declared.partitioned, files: Vec::new() };
            self.start(Area::Tables, name, table, rows);
        } else {
            let table = Table { columns: schema::columns_of(&rows.schema())?, partitioned, files: Vec::new() };
            self.start(Area::State, name, table, rows);
        }
        Ok(())
    }

    fn start(&mut self, area: Area, name: &str, mut table: Table, mut rows: SendableRecordBatchStream) {
        let (name, mut files) = (name.to_owned(), self.writer.table(area, name, &table));
        self.writes.spawn(async move {
            while let Some(batch) = rows.try_next().await.with_context(|| format!("cannot derive {name}"))? {
                files.write(&batch).await?;
            }
            table.files = files.finish().await?;
            Ok((name, table))
        });
        engine::share_work();
    }

    async fn wait(&mut self) -> Result<()> {
        while let Some(written) = self.writes.join_next().await {
            merge([written??], &mut self.written);
        }
        Ok(())
    }
}

/// Adds the files of `written` to the tables of the same names. Only one with rows is sure to know its columns.
pub fn merge(written: impl IntoIterator<Item = (String, Table)>, tables: &mut Tables) {
    for (name, table) in written {
        let all = tables.entry(name).or_default();
        if all.files.is_empty() {
            *all = table;
        } else {
            all.files.extend(table.files);
        }
    }
}

/// A reader with a glob needs one file to learn the columns from.
pub async fn fill_if_empty(writer: &Writer, name: &str, table: &mut Table) -> Result<()> {
    if table.files.is_empty() {
        let mut files = writer.table(Area::Tables, name, table);
        files.write_into(table.partitioned.then_some(UNDATED), &RecordBatch::new_empty(table.schema())).await?;
        table.files = files.finish().await?;
    }
    Ok(())
}
