//! The values of a column that are not NULL: as keys into a dictionary while few are distinct, and else one by one.

use std::hash::BuildHasher;
use std::ops::Range;

use arrow::array::StringViewArray;
use arrow::datatypes::{ArrowNativeType, ToByteSlice};
use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// Beyond this many distinct values, a column is taken for measurements or ids, unless they are long texts that repeat.
const MOST_NUMBERS: usize = 1024;
const MOST_TEXTS: usize = 4096;
/// Longer than an id.
const LONG_TEXT: usize = 32;
/// Only documents, such as those of `extra`, make a dictionary of this size.
const LARGE_BYTES: usize = 512 << 10;
const MOST_GROWTH: usize = 24;

pub struct Values<'a> {
    /// Gets the values once there are too many for a dictionary.
    page: &'a mut Vec<u8>,
    dictionary: Option<Dictionary>,
    is_text: bool,
}

#[derive(Default)]
pub struct Dictionary {
    /// The distinct values, in Parquet's plain encoding.
    pub page: Vec<u8>,
    /// For each value, which of them it is.
    pub keys: Vec<u16>,
    places: Vec<Range<usize>>,
    /// With a part of each hash, so that growing need not read the values again.
    index: HashTable<(u32, u16)>,
    hasher: RandomState,
}

impl Dictionary {
    pub fn is_large(&self) -> bool {
        self.page.len() > LARGE_BYTES
    }

    pub fn entries(&self) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        self.places.iter().map(|place| &self.page[place.clone()])
    }
}

impl<'a> Values<'a> {
    pub fn new(page: &'a mut Vec<u8>, is_text: bool, count: usize) -> Self {
        let (keys, index) = (Vec::with_capacity(count), HashTable::with_capacity(count.min(MOST_NUMBERS)));
        Self { page, dictionary: Some(Dictionary { keys, index, ..Dictionary::default() }), is_text }
    }

    /// Floats come as their bits, so that 0 and -0 stay apart.
    pub fn extend_numbers<T: ArrowNativeType + Eq>(&mut self, numbers: &[T]) {
        let (mut runs, mut done) = (numbers.chunk_by(T::eq), 0);
        while self.dictionary.is_some()
            && let Some(run) = runs.next()
        {
            self.push(run[0].to_byte_slice(), run.len());
            done += run.len();
        }
        self.page.extend_from_slice(numbers[done..].to_byte_slice());
    }

    pub fn extend_texts(&mut self, texts: &StringViewArray, rows: Range<usize>) {
        let mut row = rows.start;
        for run in texts.views()[rows].chunk_by(u128::eq) {
            self.push(texts.value(row).as_bytes(), run.len());
            row += run.len();
        }
    }

    /// `None` if the values are all on the page, or there are none.
    pub fn into_dictionary(self) -> Option<Dictionary> {
        self.dictionary.filter(|dictionary| !dictionary.keys.is_empty())
    }

    #[inline(always)]
    fn push(&mut self, value: &[u8], times: usize) {
        let Some(Dictionary { page, keys, places, index, hasher }) = &mut self.dictionary else {
            return (0..times).for_each(|_| append(value, self.is_text, self.page));
        };
        let (short, spread) = (hasher.hash_one(value) as u32, |short: u32| u64::from(short) << 32 | u64::from(short));
        let is_same = |&(own, key): &(u32, u16)| own == short && page[places[key as usize].clone()] == *value;
        if let Some(&(_, key)) = index.find(spread(short), is_same) {
            return keys.resize(keys.len() + times, key);
        }
        let key = places.len() as u16;
        index.insert_unique(spread(short), (short, key), |&(own, _)| spread(own));
        if page.len() > LARGE_BYTES && page.capacity() - page.len() < 4 + value.len() {
            // Doubling would copy it again and again.
            page.reserve(page.len() * (keys.capacity() / keys.len().max(1)).min(MOST_GROWTH));
        }
        append(value, self.is_text, page);
        places.push(page.len() - value.len()..page.len());
        keys.resize(keys.len() + times, key);
        let distinct = places.len();
        let is_worth_it = page.len() > LONG_TEXT * distinct && keys.len() > 2 * distinct && key < u16::MAX;
        if distinct > if self.is_text { MOST_TEXTS } else { MOST_NUMBERS } && !is_worth_it {
            self.spell_out();
        }
    }

    #[cold]
    fn spell_out(&mut self) {
        let Some(Dictionary { page, keys, places, .. }) = self.dictionary.take() else { return };
        // Growing would copy it.
        self.page.reserve((page.len() / places.len() * keys.capacity()).min(MOST_GROWTH * page.len()));
        keys.into_iter().for_each(|key| append(&page[places[key as usize].clone()], self.is_text, self.page));
    }
}

#[inline(always)]
fn append(value: &[u8], is_text: bool, page: &mut Vec<u8>) {
    if is_text {
        page.extend_from_slice(&(value.len() as u32).to_le_bytes());
    }
    page.extend_from_slice(value);
}
