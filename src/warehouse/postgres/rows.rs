//! Which of a table's rows a load replaces: the partitions whose files have changed.

use std::collections::BTreeMap;

use anyhow::Result;
use tokio_postgres::Transaction;

use super::ledger::Fingerprints;
use super::shape::Shape;
use super::{Loaded, copy};
use crate::lake::{DataFile, Lake};
use crate::schema::MONTH;
use crate::text::digest;

/// Makes the table's rows those of the lake, adds the work to `loaded` and returns what the table now holds.
pub async fn replace_changed(
    transaction: &Transaction<'_>,
    lake: &Lake,
    shape: &Shape<'_>,
    loaded: &mut Loaded,
) -> Result<Fingerprints> {
    let mut partitions: BTreeMap<&str, Vec<&DataFile>> = BTreeMap::new();
    for file in shape.table.files.iter().filter(|file| file.rows > 0) {
        partitions.entry(file.partition()).or_default().push(file);
    }

    let mut stale = row_counts(transaction, shape).await?;
    let (mut fingerprints, mut changed) = (Fingerprints::new(), Vec::new());
    for (partition, files) in partitions {
        let (fingerprint, rows) = (fingerprint(&files), files.iter().map(|file| file.rows).sum::<u64>());
        // The count tells whether someone has deleted or inserted rows since.
        if shape.reusable.get(partition) == Some(&fingerprint) && stale.get(partition) == Some(&rows) {
            stale.remove(partition);
            loaded.partitions_kept += 1;
        } else {
            changed.extend(files);
            loaded.partitions_copied += 1;
        }
        fingerprints.insert(partition.to_owned(), fingerprint);
    }
    let stale: Vec<String> = stale.into_keys().collect();
    loaded.partitions_removed += stale.iter().filter(|partition| !fingerprints.contains_key(*partition)).count() as u64;

    // All deletions come first, because a key may have moved to another month.
    if !stale.is_empty() {
        shape.identify_rows(transaction).await?;
        delete(transaction, shape, &stale).await?;
    }
    if !changed.is_empty() {
        loaded.rows_copied += copy::copy(transaction, lake, shape, &changed).await?;
    }
    Ok(fingerprints)
}

fn fingerprint(files: &[&DataFile]) -> String {
    let mut hashes: Vec<&str> = files.iter().map(|file| file.hash.as_str()).collect();
    hashes.sort_unstable();
    digest(hashes.join(" ")).to_string()
}

async fn row_counts(transaction: &Transaction<'_>, shape: &Shape<'_>) -> Result<BTreeMap<String, u64>> {
    let partition = if shape.table.partitioned { format!("coalesce({MONTH}, '')") } else { "''::text".to_owned() };
    let select = format!("select {partition}, count(*) from only {} group by 1", shape.relation);
    let mut counts = BTreeMap::new();
    for row in transaction.query(&select, &[]).await? {
        counts.insert(row.try_get(0)?, row.try_get::<_, i64>(1)?.unsigned_abs());
    }
    Ok(counts)
}

/// Never `truncate`, which blocks readers and shows an empty table to those who began earlier.
async fn delete(transaction: &Transaction<'_>, shape: &Shape<'_>, partitions: &[String]) -> Result<()> {
    let delete = format!("delete from only {}", shape.relation);
    if shape.table.partitioned {
        transaction.execute(&format!("{delete} where {MONTH} = any($1) or {MONTH} is null"), &[&partitions]).await?;
    } else {
        transaction.batch_execute(&delete).await?;
    }
    Ok(())
}
