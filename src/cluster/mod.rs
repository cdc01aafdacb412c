//! Runs queries on Apache DataFusion Ballista, and is its scheduler and executor.
//!
//! Functions and stores must be known in every process, which is why all three are this one binary.

mod processes;
mod settings;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use ballista::prelude::SessionContextExt;
use datafusion::common::exec_datafusion_err;
use datafusion::datasource::file_format::parquet::ParquetFormat;
use datafusion::datasource::listing::{ListingOptions, ListingTable, ListingTableConfig, ListingTableUrl};
use datafusion::execution::SendableRecordBatchStream;
use datafusion::logical_expr::{Expr, ident, lit};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::prelude::{DataFrame, SessionContext};
use datafusion::scalar::ScalarValue;
use futures::StreamExt;
use url::Url;

pub use processes::{executor, scheduler};

use settings::{config, state};

use crate::engine::{self, Rows};
use crate::lake::Table;
use crate::schema::{self, MONTH};
use crate::store::{STAGING, Store};

const LONGEST_WAIT: Duration = Duration::from_secs(25);

pub struct Cluster {
    url: String,
    store: Store,
}

impl Cluster {
    pub async fn connect(url: &str, store: &Store) -> Result<Self> {
        let address = url.split_once("://").map_or(url, |(_, address)| address).trim_end_matches('/');
        let reached = tokio::time::timeout(LONGEST_WAIT, tokio::net::TcpStream::connect(address)).await;
        reached.map_err(std::io::Error::from).flatten().with_context(|| {
            format!("cannot reach a scheduler at {url}. Start one with `inferlake cluster scheduler`, and name it as df://HOST:PORT")
        })?;
        let cluster = Self { url: format!("df://{address}"), store: store.clone() };
        // A scheduler that has no executor would keep a query waiting for ever.
        let probe = async { anyhow::Ok(cluster.session().await?.sql("select 1").await?.collect().await?) };
        let idle = || format!("no executor of {url} took a task. Start one with `inferlake cluster executor`");
        tokio::time::timeout(LONGEST_WAIT, probe).await.with_context(idle)?.with_context(idle)?;
        Ok(cluster)
    }

    pub async fn session(&self) -> Result<SessionContext> {
        let session = SessionContext::remote_with_state(&self.url, state(config())?).await?;
        // Ballista has just replaced the state's functions with its own.
        engine::register_functions(&session, usize::MAX);
        self.store.register(&session);
        Ok(session)
    }

    /// A table of the lake, in terms that Ballista can send: a scan of each month's files by name.
    pub fn scan(&self, session: &SessionContext, table: &Table) -> Result<DataFrame> {
        let months: std::collections::BTreeSet<_> = table.files.iter().map(|file| &file.month).collect();
        let mut scans = months.into_iter().map(|month| {
            let files = table.files.iter().filter(|file| file.month == *month).map(|file| file.path.as_str());
            let column = |name: &str| -> Expr {
                if table.partitioned && name == MONTH {
                    lit(ScalarValue::Utf8View(month.clone())).alias(MONTH)
                } else {
                    ident(name)
                }
            };
            let scan = self.files(session, files, schema::arrow_schema(table.file_columns()))?;
            anyhow::Ok(scan.select(table.columns.iter().map(|own| column(&own.name)))?)
        });
        let first = scans.next().context("a table has no file")??;
        scans.try_fold(first, |all, scan| Ok(all.union(scan?)?))
    }

    /// Puts rows that are in memory where the executors can read them. `vacuum` deletes them later.
    pub async fn stage(&self, session: &SessionContext, rows: &Rows) -> Result<DataFrame> {
        let mut writer = parquet::arrow::ArrowWriter::try_new(Vec::new(), rows.schema.clone(), None)?;
        rows.batches.iter().try_for_each(|batch| writer.write(batch))?;
        let path = format!("{STAGING}/{}.parquet", uuid::Uuid::new_v4().simple());
        self.store.put(&path, writer.into_inner()?.into()).await?;
        self.files(session, [path.as_str()], rows.schema.clone())
    }

    /// Runs a query, and gives its batches the types that its plan promised.
    pub async fn run(&self, query: DataFrame) -> Result<SendableRecordBatchStream> {
        let fields = query.schema().fields().iter().map(|field| field.as_ref().clone().with_nullable(true));
        let schema = Arc::new(arrow::datatypes::Schema::new(fields.collect::<Vec<_>>()));
        let promised = schema.clone();
        let batches = query
            .execute_stream()
            .await?
            .map(move |batch| schema::conform(&batch?, &promised).map_err(|error| exec_datafusion_err!("{error}")));
        Ok(Box::pin(RecordBatchStreamAdapter::new(schema, batches)))
    }

    fn files<'a>(
        &self,
        session: &SessionContext,
        paths: impl IntoIterator<Item = &'a str>,
        schema: arrow::datatypes::SchemaRef,
    ) -> Result<DataFrame> {
        let url = |path: &str| {
            let mut url: Url = Url::parse(self.store.url().as_str())?;
            url.path_segments_mut()
                .map_err(|()| anyhow!("{} has no paths", self.store))?
                .clear()
                .extend(self.store.absolute(path)?.as_ref().split('/'));
            anyhow::Ok(ListingTableUrl::try_new(url, None)?)
        };
        let options = ListingOptions::new(Arc::new(ParquetFormat::default()));
        let config = ListingTableConfig::new_with_multi_paths(paths.into_iter().map(url).collect::<Result<_>>()?);
        Ok(session
            .read_table(Arc::new(ListingTable::try_new(config.with_listing_options(options).with_schema(schema))?))?)
    }
}
