//! The files that commands write.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use arrow::array::RecordBatch;
use arrow::compute::cast;
use datafusion::execution::SendableRecordBatchStream;
use futures::TryStreamExt;
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, ZstdLevel};
use parquet::file::properties::WriterProperties;

use crate::error::usage;
use crate::lake::Snapshot;
use crate::publish::draft_of;
use crate::schema;
use crate::store::Location;

/// Writes a file whole or not at all, and never into the lake.
pub async fn write_file(
    snapshot: &Snapshot,
    path: &Path,
    write: impl AsyncFnOnce(&mut File) -> Result<()>,
) -> Result<()> {
    let failed = || format!("cannot write {}. Check that its folder exists and is writable", path.display());
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        return write(&mut File::create(path).with_context(failed)?).await;
    }
    let target = Location::parse(&path.to_string_lossy(), Path::new("."))?;
    let Some(path) = target.folder().filter(|_| snapshot.lake.store.location().path_to(&target).is_none()) else {
        return Err(usage!("{target} is in the lake or in a bucket. Write to a local file outside the lake."));
    };
    let mut file = draft_of(path).with_context(failed)?;
    write(file.as_file_mut()).await?;
    file.persist(path).map(drop).with_context(failed)
}

/// Unlike a lake's tables, a query's result may have columns of any type.
pub async fn write_parquet(mut rows: SendableRecordBatchStream, output: &mut File) -> Result<()> {
    let properties = WriterProperties::builder().set_compression(Compression::ZSTD(ZstdLevel::default())).build();
    let schema = Arc::new(schema::with_plain_strings(&rows.schema()));
    let mut writer = ArrowWriter::try_new(output, schema.clone(), Some(properties))?;
    while let Some(batch) = rows.try_next().await? {
        let columns =
            batch.columns().iter().zip(schema.fields()).map(|(column, field)| cast(column, field.data_type()));
        writer.write(&RecordBatch::try_new(schema.clone(), columns.collect::<Result<_, _>>()?)?)?;
    }
    Ok(writer.close().map(drop)?)
}
