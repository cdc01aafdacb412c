//! One column of a row group: Arrow arrays in, Parquet pages and their metadata out.

use anyhow::{Result, bail};
use arrow::array::{Array, ArrayRef, AsArray, BooleanBufferBuilder};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::DataType;
use bytes::Bytes;
use parquet::basic::{Compression, Encoding, Type, ZstdLevel};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::statistics::Statistics;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;
use zstd::bulk::Compressor;
use zstd::zstd_safe::CParameter;

use super::hybrid;
use super::values::{Dictionary, Values};

const LEVEL: i32 = 1;
/// This level finds repeats but leaves the rest as it is. Paths and JSON are mostly repeats.
const QUICK_LEVEL: i32 = -4;
/// This one finds only long repeats, since the digits of measurements do not compress.
const NUMBERS_LEVEL: i32 = -32;
/// A reader sets up a codec for each column that has one, which takes longer than to read so many bytes.
const FEW_BYTES: usize = 2 << 10;
const SAMPLE_BYTES: usize = 32 << 10;
/// A longer text is no use for skipping a file, and would swell its footer.
const LONGEST_BOUND: usize = 128;

/// Encodes one column after another in the same memory.
#[derive(Default)]
pub struct Columns {
    zstd: Compressor<'static>,
    page: Vec<u8>,
}

impl Columns {
    /// The file starts after `lead` bytes.
    pub fn encode(
        &mut self,
        descriptor: ColumnDescPtr,
        arrays: &[&ArrayRef],
        (file, lead): (&mut Vec<u8>, usize),
    ) -> Result<ColumnChunkMetaData> {
        let kind = descriptor.physical_type();
        let (rows, nulls) = self.start_page(arrays);
        let dictionary = self.add_values(kind, arrays, rows - nulls)?;

        let holds_ids = dictionary.is_none() && descriptor.name().ends_with("_id");
        let (encoding, level) = match (&dictionary, kind) {
            (Some(_), _) => (Encoding::RLE_DICTIONARY, LEVEL),
            (None, Type::BYTE_ARRAY) if holds_ids => (Encoding::PLAIN, LEVEL),
            (None, Type::BYTE_ARRAY) => (Encoding::PLAIN, QUICK_LEVEL),
            (None, _) => (Encoding::PLAIN, NUMBERS_LEVEL),
        };
        self.zstd.set_compression_level(level)?;
        // Ids have no repeats worth finding. With the smallest table the search gives up, and only their digits are coded.
        self.zstd.set_parameter(CParameter::HashLog(if holds_ids { 6 } else { 0 }))?;
        let size = self.page.len();
        // Readers are quicker without a codec that saves little. Of many numbers, the end shows whether it will.
        let saves = |packed: &[u8], size: usize, share: usize| packed.len() < size - size / share;
        let is_in_vain = size + dictionary.as_ref().map_or(0, |dictionary| dictionary.page.len()) <= FEW_BYTES
            || level == NUMBERS_LEVEL
                && size > 4 * SAMPLE_BYTES
                && !saves(&self.zstd.compress(&self.page[size - SAMPLE_BYTES..])?, SAMPLE_BYTES, 3);
        let packed = (!is_in_vain).then(|| self.zstd.compress(&self.page)).transpose()?;
        let page = Bytes::from(std::mem::take(&mut self.page));
        let (compression, data) = match packed.filter(|packed| dictionary.is_some() || saves(packed, size, 16)) {
            Some(packed) => (Compression::ZSTD(ZstdLevel::default()), packed.into()),
            None => (Compression::UNCOMPRESSED, page.clone()),
        };

        let (start, mut uncompressed) = ((file.len() - lead) as i64, 0);
        let mut output = TrackedWrite::new(file);
        let mut write = |page: Page, size: usize| {
            let written = SerializedPageWriter::new(&mut output).write_page(CompressedPage::new(page, size))?;
            uncompressed += written.uncompressed_size;
            anyhow::Ok(start + written.offset as i64)
        };
        let dictionary_offset = dictionary.as_ref().map(|dictionary| {
            self.zstd.set_compression_level(if dictionary.is_large() { QUICK_LEVEL } else { LEVEL })?;
            let buf = if is_in_vain { dictionary.page.clone() } else { self.zstd.compress(&dictionary.page)? }.into();
            let num_values = dictionary.entries().len() as u32;
            let page = Page::DictionaryPage { buf, num_values, encoding: Encoding::PLAIN, is_sorted: false };
            write(page, dictionary.page.len())
        });
        let dictionary_offset = dictionary_offset.transpose()?;
        let data = Page::DataPage {
            buf: data,
            num_values: rows as u32,
            encoding,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        let data_offset = write(data, size)?;
        self.page = page.into();

        let metadata = ColumnChunkMetaData::builder(descriptor)
            .set_compression(compression)
            .set_encodings(vec![Encoding::PLAIN, Encoding::RLE, encoding])
            .set_num_values(rows as i64)
            .set_total_compressed_size(output.bytes_written() as i64)
            .set_total_uncompressed_size(uncompressed as i64)
            .set_dictionary_page_offset(dictionary_offset)
            .set_data_page_offset(data_offset)
            .set_statistics(statistics(kind, &dictionary.filter(|own| !own.is_large()).unwrap_or_default(), nulls))
            .build()?;
        output.into_inner()?;
        Ok(metadata)
    }

    /// A data page starts with which rows have a value, after the length of that. Returns the rows and the NULLs.
    fn start_page(&mut self, arrays: &[&ArrayRef]) -> (usize, usize) {
        let rows = arrays.iter().map(|array| array.len()).sum();
        let (nulls, mut levels) = (arrays.iter().map(|array| array.null_count()).sum(), Vec::new());
        if nulls == 0 || nulls == rows {
            hybrid::run((nulls == 0).into(), rows, 1, &mut levels);
        } else {
            let mut is_present = BooleanBufferBuilder::new(rows);
            for array in arrays {
                match array.nulls() {
                    Some(nulls) => is_present.append_buffer(nulls.inner()),
                    None => is_present.append_n(array.len(), true),
                }
            }
            hybrid::bits(is_present.as_slice(), rows, &mut levels);
        }
        self.page.clear();
        self.page.extend((levels.len() as u32).to_le_bytes().into_iter().chain(levels));
        (rows, nulls)
    }

    /// Ends the data page with the values, or with their keys if it returns a dictionary.
    fn add_values(&mut self, kind: Type, arrays: &[&ArrayRef], count: usize) -> Result<Option<Dictionary>> {
        if kind == Type::BOOLEAN {
            let flags: BooleanBuffer = arrays.iter().flat_map(|array| array.as_boolean()).flatten().collect();
            self.page.extend_from_slice(flags.values());
            return Ok(None);
        }
        let mut values = Values::new(&mut self.page, kind == Type::BYTE_ARRAY, count);
        for array in arrays.iter().filter(|array| array.null_count() < array.len()) {
            let (data, whole) = (array.to_data(), array.nulls().is_none().then_some((0, array.len())));
            for (start, end) in array.nulls().into_iter().flat_map(|nulls| nulls.valid_slices()).chain(whole) {
                match array.data_type() {
                    DataType::Utf8View => values.extend_texts(array.as_string_view(), start..end),
                    DataType::Date32 => values.extend_numbers(&data.buffer::<u32>(0)[start..end]),
                    DataType::Int64 | DataType::Float64 | DataType::Timestamp(..) => {
                        values.extend_numbers(&data.buffer::<u64>(0)[start..end])
                    }
                    other => bail!("a lake does not store the type {other}"),
                }
            }
        }
        Ok(values.into_dictionary().inspect(|dictionary| {
            let width = (dictionary.entries().len() - 1).max(1).ilog2() + 1;
            self.page.push(width as u8);
            hybrid::keys(&dictionary.keys, width as usize, &mut self.page);
        }))
    }
}

/// The range of values lets a reader skip the file. It is given where a dictionary makes it cheap, but not for
/// floats, since readers disagree on where NaN belongs.
fn statistics(kind: Type, dictionary: &Dictionary, nulls: usize) -> Statistics {
    fn range<T: Ord>(values: impl Iterator<Item = T> + Clone) -> (Option<T>, Option<T>) {
        (values.clone().min(), values.max())
    }
    let (entries, nulls) = (dictionary.entries(), Some(nulls as u64));
    match kind {
        Type::BOOLEAN => Statistics::boolean(None, None, None, nulls, false),
        Type::INT32 => {
            let (min, max) = range(entries.flat_map(<[u8; 4]>::try_from).map(i32::from_le_bytes));
            Statistics::int32(min, max, None, nulls, false)
        }
        Type::INT64 => {
            let (min, max) = range(entries.flat_map(<[u8; 8]>::try_from).map(i64::from_le_bytes));
            Statistics::int64(min, max, None, nulls, false)
        }
        Type::BYTE_ARRAY => {
            let (min, max) = range(entries);
            let bounds = min.zip(max).filter(|(min, max)| min.len().max(max.len()) <= LONGEST_BOUND);
            let (min, max) = bounds.map(|(min, max)| (min.to_vec().into(), max.to_vec().into())).unzip();
            Statistics::byte_array(min, max, None, nulls, false)
        }
        _ => Statistics::double(None, None, None, nulls, false),
    }
}
