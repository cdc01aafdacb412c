//! The `parquet` crate's reader is the judge here. The integration tests add DuckDB, Polars, Spark and others.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, Float64Array, Int32Array, Int64Array, RecordBatch, StringViewArray};
use arrow::compute::{cast, concat_batches};
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::file::statistics::Statistics;

use super::Encoder;
use crate::schema::Type;

const GROUP_ROWS: usize = 131_072;

fn encoded(table: &RecordBatch, rows_at_once: usize) -> ParquetRecordBatchReaderBuilder<bytes::Bytes> {
    let mut encoder = Encoder::new("", &table.schema(), GROUP_ROWS).unwrap();
    for start in (0..table.num_rows()).step_by(rows_at_once) {
        encoder.write(&table.slice(start, rows_at_once.min(table.num_rows() - start))).unwrap();
    }
    let (rows, file) = encoder.finish().unwrap();
    assert_eq!(rows as usize, table.num_rows());
    let options = ArrowReaderOptions::new().with_schema(table.schema());
    ParquetRecordBatchReaderBuilder::try_new_with_options(file, options).unwrap()
}

/// A column of each type, all with the same pattern of values.
fn table_of(numbers: &[Option<i32>]) -> RecordBatch {
    let whole: ArrayRef = Arc::new(Int64Array::from_iter(numbers.iter().map(|n| n.map(|n| i64::from(n) << 20))));
    let float = |n: i32| [0.0, -0.0, f64::NAN].get(n as usize).copied().unwrap_or(f64::from(n) / 7.0);
    let text = |n: i32| format!("{}{}", "é".repeat(n.unsigned_abs() as usize % 11), n / 2).replace('0', "");
    let columns: [(&str, ArrayRef); 6] = [
        ("text", Arc::new(StringViewArray::from_iter(numbers.iter().map(|n| n.map(text))))),
        ("date", cast(&Int32Array::from(numbers.to_vec()), &Type::Date.arrow()).unwrap()),
        ("whole", whole.clone()),
        ("float", Arc::new(Float64Array::from_iter(numbers.iter().map(|n| n.map(float))))),
        ("flag", Arc::new(BooleanArray::from_iter(numbers.iter().map(|n| n.map(|n| n % 2 == 0))))),
        ("time", cast(&whole, &Type::Timestamp.arrow()).unwrap()),
    ];
    RecordBatch::try_from_iter_with_nullable(columns.map(|(name, array)| (name, array, true))).unwrap()
}

fn assert_survives(numbers: &[Option<i32>], rows_at_once: usize) {
    let table = table_of(numbers);
    let batches: Vec<_> = encoded(&table, rows_at_once).build().unwrap().map(Result::unwrap).collect();
    assert!(concat_batches(&table.schema(), &batches).unwrap() == table, "{} rows by {rows_at_once}", numbers.len());
}

#[test]
fn every_pattern_of_values_and_nulls_reads_back() {
    let mut random = fastrand::Rng::with_seed(1);
    for rows in [0, 1, 7, 8, 9, 503, 504, 505, 513, 9000] {
        for distinct in [1, 2, 3, 256, 257, 1025, 100_000] {
            for (longest_run, share_of_nulls) in [(1, 0.0), (1, 0.3), (40, 0.0), (40, 0.5), (1, 1.0)] {
                let runs = std::iter::repeat_with(|| {
                    let number = (random.f64() >= share_of_nulls).then(|| random.i32(0..distinct) - distinct / 3);
                    std::iter::repeat_n(number, random.usize(1..=longest_run))
                });
                let numbers: Vec<_> = runs.flatten().take(rows).collect();
                assert_survives(&numbers, random.usize(rows / 9 + 1..=rows + 1));
            }
        }
    }
}

#[test]
fn a_long_table_reads_back_from_several_row_groups() {
    let numbers: Vec<_> = (0..GROUP_ROWS as i32 + 5).map(|n| (n % 1000 > 0).then_some(n / 20)).collect();
    assert_eq!(encoded(&table_of(&numbers), 50_000).metadata().num_row_groups(), 2);
    assert_survives(&numbers, 50_000);
}

#[test]
fn a_range_is_true_or_absent() {
    let statistics = |numbers: &[Option<i32>], column: usize| {
        encoded(&table_of(numbers), 100).metadata().row_group(0).column(column).statistics().unwrap().clone()
    };
    let few = [Some(22), None, Some(-3), Some(44), None];
    assert_eq!(statistics(&few, 0).min_bytes_opt(), Some("11".as_bytes()));
    assert_eq!(statistics(&few, 0).max_bytes_opt(), Some("ééé-1".as_bytes()));
    let Statistics::Int32(dates) = statistics(&few, 1) else { panic!("a date is a 32-bit integer") };
    assert_eq!((dates.min_opt(), dates.max_opt(), dates.null_count_opt()), (Some(&-3), Some(&44), Some(2)));
    let Statistics::Int64(whole) = statistics(&few, 2) else { panic!("a whole number is a 64-bit integer") };
    assert_eq!((whole.min_opt(), whole.max_opt()), (Some(&(-3 << 20)), Some(&(44 << 20))));

    let many: Vec<_> = (0..20_000).map(Some).collect();
    assert!((0..6).all(|column| statistics(&many, column).max_bytes_opt().is_none()));
}
