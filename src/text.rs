//! Small conversions of text that several stages share.

use std::borrow::Cow;
use std::sync::LazyLock;

use arrayvec::ArrayString;
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};
use regex::Regex;
use unicode_normalization::UnicodeNormalization;

/// Decodes a file as people save it: UTF-8 or UTF-16, with or without a byte-order mark, else Windows-1252.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let (encoding, mark) = match (Encoding::for_bom(bytes), bytes) {
        (Some(marked), _) => marked,
        (None, [1..=127, 0, 1..=127, 0, ..]) => (UTF_16LE, 0),
        (None, [0, 1..=127, 0, 1..=127, ..]) => (UTF_16BE, 0),
        (None, _) => match std::str::from_utf8(bytes) {
            Ok(text) => return Cow::Borrowed(text),
            Err(_) => (WINDOWS_1252, 0),
        },
    };
    encoding.decode_without_bom_handling(&bytes[mark..]).0
}

/// A pattern that is written in the code.
pub fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the built-in patterns are valid")
}

/// `text` without a terminal's colour codes.
pub fn uncoloured(text: &str) -> Cow<'_, str> {
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| regex(r"(?:\x1b|\\u001b)\[[0-9;]*[A-Za-z]"));
    COLOUR.replace_all(text, "")
}

/// `text` as it reads: no colours or invisible characters, full-width letters as ASCII, accents composed, single spaces between words.
pub fn plain(text: &str) -> String {
    let ordinary = |c: char| match c {
        '\u{200b}' | '\u{feff}' => None,
        '\u{ff01}'..='\u{ff5e}' => c.nfkc().next(),
        c if c.is_control() => Some(' '),
        c => Some(c),
    };
    uncoloured(text).nfc().filter_map(ordinary).collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ")
}

/// `text` with each accent joined to its letter, which macOS writes apart in the names of files.
pub fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfc().collect::<String>().into() }
}

/// A file's name as text. Bytes that are not UTF-8 are spelt as `\xC8`, so that two names never become one.
pub fn file_name(bytes: &[u8]) -> String {
    if let Ok(name) = str::from_utf8(bytes) {
        return name.to_owned();
    }
    bytes.utf8_chunks().fold(String::new(), |name, chunk| {
        chunk.invalid().iter().fold(name + chunk.valid(), |name, byte| format!("{name}\\x{byte:02X}"))
    })
}

/// A path's folder with its trailing slash, and its file name.
#[inline]
pub fn split_path(path: &str) -> (&str, &str) {
    path.split_at(memchr::memrchr(b'/', path.as_bytes()).map_or(0, |slash| slash + 1))
}

/// The runs of letters and digits in `text`, in lower case. A dot between digits stays, as in `2.5`.
pub fn words(text: &str) -> Vec<String> {
    let chars: Vec<char> = composed(text).chars().flat_map(char::to_lowercase).collect();
    let is_digit = |at: usize| chars.get(at).is_some_and(char::is_ascii_digit);
    let kept = |(at, &c): (usize, &char)| match c {
        '.' if at > 0 && is_digit(at - 1) && is_digit(at + 1) => c,
        c if c.is_alphanumeric() => c,
        _ => ' ',
    };
    chars.iter().enumerate().map(kept).collect::<String>().split_whitespace().map(str::to_owned).collect()
}

/// A file's name without the extensions that say how it is stored.
pub fn without_extensions(mut name: &str) -> &str {
    const EXTENSIONS: [&str; 19] = [
        "json", "jsonl", "ndjson", "yaml", "yml", "csv", "tsv", "xlsx", "txt", "log", "out", "gz", "gzip", "zst",
        "zstd", "zip", "tar", "tgz", "tzst",
    ];
    let is_known = |extension: &str| EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension));
    while let Some((stem, _)) = name.rsplit_once('.').filter(|(_, extension)| is_known(extension)) {
        name = stem;
    }
    name
}

/// `Dynamo vLLM` as `dynamo-vllm`.
pub fn slug(text: &str) -> String {
    words(text).join("-")
}

/// `1200` as `1,200`.
pub fn grouped(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// `1 run`, `1,200 runs`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// A SQL string literal that holds exactly `text`.
pub fn sql_literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// A 128-bit hash in hexadecimal. Each artifact has several, so it takes no memory of its own.
pub type Digest = ArrayString<32>;

pub fn digest(bytes: impl AsRef<[u8]>) -> Digest {
    digest_of(xxhash_rust::xxh3::xxh3_128(bytes.as_ref()))
}

pub fn digest_of(hash: u128) -> Digest {
    let halves = [hex((hash >> 64) as u64), hex(hash as u64)];
    Digest::from_byte_string(&std::array::from_fn(|at| halves[at / 16][at % 16])).expect("digits are text")
}

/// Sixteen hexadecimal digits. `format!` takes longer than hashing a small file.
#[inline]
pub fn hex(number: u64) -> [u8; 16] {
    std::array::from_fn(|at| b"0123456789abcdef"[(number >> (60 - 4 * at)) as usize & 15])
}
