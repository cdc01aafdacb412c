//! A commit's table as DataFusion scans it: the files by name, so that no listing can mix versions.

use std::sync::Arc;

use arrow::array::{AsArray, RecordBatch, StringViewArray};
use arrow::datatypes::{Field, SchemaRef};
use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::stats::Precision;
use datafusion::common::{DFSchema, Statistics, exec_datafusion_err};
use datafusion::datasource::listing::PartitionedFile;
use datafusion::datasource::physical_plan::parquet::DefaultParquetFileReaderFactory;
use datafusion::datasource::physical_plan::{FileGroup, FileScanConfigBuilder, ParquetSource};
use datafusion::datasource::source::DataSourceExec;
use datafusion::datasource::table_schema::TableSchema;
use datafusion::error::Result;
use datafusion::logical_expr::utils::conjunction;
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::empty::EmptyExec;
use datafusion::scalar::ScalarValue;

use super::at_hand::{AtHand, Readers};
use super::{DataFile, Lake, Table};
use crate::schema::{self, MONTH, Type};
use crate::store::Store;

#[derive(Debug)]
pub struct Scan {
    store: Store,
    at_hand: AtHand,
    table: Table,
    schema: SchemaRef,
    /// The same columns with the partition key last, as DataFusion lays them out.
    layout: TableSchema,
}

impl Scan {
    pub fn new(lake: &Lake, table: &Table) -> Self {
        let month = table.partitioned.then(|| Arc::new(Field::new(MONTH, Type::Text.arrow(), true)));
        let layout = TableSchema::builder(schema::arrow_schema(table.file_columns()));
        let layout = layout.with_table_partition_cols(Vec::from_iter(month)).build();
        let (store, at_hand) = (lake.store.clone(), lake.at_hand.clone());
        Self { store, at_hand, table: table.only(|file| file.rows > 0), schema: table.schema(), layout }
    }

    fn is_on_month(&self, filter: &Expr) -> bool {
        self.table.partitioned
            && !filter.is_volatile()
            && filter.column_refs().iter().all(|column| column.name == MONTH)
    }

    /// The files in the partitions that `filters` allow.
    fn files(&self, state: &dyn Session, filters: &[Expr]) -> Result<Vec<&DataFile>> {
        let files = &self.table.files;
        let Some(filter) = conjunction(filters.iter().cloned()) else { return Ok(files.iter().collect()) };
        let months = StringViewArray::from_iter_values(files.iter().map(DataFile::partition));
        let months = RecordBatch::try_from_iter([(MONTH, Arc::new(months) as _)])?;
        let filter = state.create_physical_expr(filter, &DFSchema::try_from(months.schema())?)?;
        let allowed = filter.evaluate(&months)?.into_array(files.len())?;
        Ok(files
            .iter()
            .zip(allowed.as_boolean())
            .filter(|(_, allowed)| *allowed == Some(true))
            .map(|(file, _)| file)
            .collect())
    }

    fn source(&self, state: &dyn Session, files: &[&DataFile]) -> Result<ParquetSource> {
        let held = |file: &&DataFile| Some((self.store.absolute(&file.path).ok()?, self.at_hand.get(&file.path)?));
        let others = DefaultParquetFileReaderFactory::new(state.runtime_env().object_store(self.store.url())?);
        let readers = Readers { at_hand: files.iter().filter_map(held).collect(), others };
        Ok(ParquetSource::new(self.layout.clone()).with_parquet_file_reader_factory(Arc::new(readers)))
    }

    fn partitioned_file(&self, file: &DataFile) -> Result<PartitionedFile> {
        let mut partitioned = PartitionedFile::new("", file.bytes);
        partitioned.object_meta.location =
            self.store.absolute(&file.path).map_err(|error| exec_datafusion_err!("{error}"))?;
        let month = file.month.iter().map(|month| ScalarValue::Utf8View(Some(month.clone())));
        Ok(partitioned.with_partition_values(month.collect()))
    }
}

#[async_trait]
impl TableProvider for Scan {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    fn supports_filters_pushdown(&self, filters: &[&Expr]) -> Result<Vec<TableProviderFilterPushDown>> {
        use TableProviderFilterPushDown::{Exact, Unsupported};
        Ok(filters.iter().map(|filter| if self.is_on_month(filter) { Exact } else { Unsupported }).collect())
    }

    async fn scan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let wanted =
            Arc::new(projection.map_or_else(|| Ok((*self.schema).clone()), |columns| self.schema.project(columns))?);
        let files = self.files(state, filters)?;
        if files.is_empty() {
            return Ok(Arc::new(EmptyExec::new(wanted)));
        }
        let columns = wanted.fields().iter().map(|field| self.layout.table_schema().index_of(field.name()));
        let rows = files.iter().map(|file| file.rows as usize).sum();
        let statistics = Statistics::new_unknown(self.layout.table_schema()).with_num_rows(Precision::Exact(rows));
        let source = self.source(state, &files)?;
        let group = FileGroup::new(files.into_iter().map(|file| self.partitioned_file(file)).collect::<Result<_>>()?);
        let config = FileScanConfigBuilder::new(self.store.url(), Arc::new(source))
            .with_file_groups(group.split_files(state.config().target_partitions()))
            .with_projection_indices(Some(columns.collect::<Result<_, _>>()?))?
            .with_statistics(statistics)
            .with_limit(limit);
        Ok(DataSourceExec::from_data_source(config.build()))
    }
}
