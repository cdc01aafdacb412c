//! Large files, which are judged by their start and then pass by without being held.

use std::io::{self, Read};

use xxhash_rust::xxh3::Xxh3;

use super::container::{self, Content};
use super::request_log::Layout;
use super::syntax::{self, Fault};
use super::{Input, Rules, excerpt};

/// From this size on, a file is not simply read whole.
pub const LARGE: u64 = 4 << 20;
const START: usize = 512 << 10;

enum Kind {
    Requests(Box<Layout>),
    Log,
}

impl<'a> Input<'a> {
    /// Reads as much of an object as it takes, and holds no more than it must. It fails only if `file` does.
    pub fn open(rules: &Rules, path: &'a str, size: u64, file: impl Read) -> io::Result<Self> {
        let mut file = Watched { file, hash: Xxh3::new(), failure: None };
        let (content, is_whole) = open(rules, path, size, &mut file);
        let hash = is_whole.then(|| crate::text::digest_of(file.hash.digest128()));
        file.failure.map_or(Ok(Self { path, size, content, hash, beside: &[], taken: &[] }), Err)
    }
}

/// Takes the digest of what is read through it, and tells a failure to read from damage in what is read.
struct Watched<R> {
    file: R,
    hash: Xxh3,
    failure: Option<io::Error>,
}

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read(buffer).map_err(|error| self.failure.insert(error).kind())?;
        self.hash.update(&buffer[..length]);
        Ok(length)
    }
}

/// What is kept of an object, and whether it was read to its end.
fn open(rules: &Rules, path: &str, size: u64, mut file: impl Read) -> (Content, bool) {
    let mut opened = || {
        let mut bytes = Vec::new();
        file.by_ref().take(START as u64).read_to_end(&mut bytes).map_err(|error| container::broken("file's", error))?;
        let is_large = size >= LARGE;
        let (compression, mut start) = (container::compression(&bytes), Vec::new());
        // The start of a compressed file breaks off.
        _ = container::decompressed(compression, &bytes[..])
            .and_then(|text| text.take(START as u64).read_to_end(&mut start));
        if is_large && !container::is_packed(&bytes) && syntax::is_binary(&crate::text::decode(&bytes)) {
            return Ok((Content::File(bytes.into()), false));
        }
        let kind = is_large.then(|| Kind::of(rules, path, &start)).flatten();
        let broken = |error| container::broken(compression.unwrap_or("file's"), error);
        let limit = kind.as_ref().map_or(rules.max_size, |kind| kind.limit(rules));
        if size > limit {
            return Err(container::too_large(limit));
        }
        if let Some(kind) = kind {
            let text =
                container::decompressed(compression, io::BufReader::new(bytes.chain(file.by_ref()))).map_err(broken)?;
            return Ok((kind.read(rules, text, compression)?.0, true));
        }
        container::hold(size, rules)?;
        bytes.reserve(size as usize);
        file.read_to_end(&mut bytes).map_err(broken)?;
        Ok((Content::File(bytes.into()), true))
    };
    opened().unwrap_or_else(|fault| (Content::Refused(fault), false))
}

/// The same for a file that was in an archive or small until it was decompressed. `None` if it is read whole.
/// It also returns how many bytes count against the object's limit.
pub(super) fn packed(
    rules: &Rules,
    path: &str,
    start: &[u8],
    rest: impl Read,
    compression: Option<&str>,
) -> Option<Result<(Content, u64), Fault>> {
    Some(Kind::of(rules, path, &start[..start.len().min(START)])?.read(rules, start.chain(rest), compression))
}

impl Kind {
    fn of(rules: &Rules, path: &str, start: &[u8]) -> Option<Self> {
        // Without its mark, UTF-16 could not be cut into lines.
        let is_text = !start[..start.len().min(4096)].contains(&0) || encoding_rs::Encoding::for_bom(start).is_some();
        if !is_text || container::is_packed(start) {
            return None;
        }
        // The last character may be cut in two.
        let whole = memchr::memrchr(b'\n', start)
            .map_or(start.len(), |end| end + 1 + usize::from(start.starts_with(b"\xff\xfe")));
        let text = crate::text::decode(&start[..whole.min(start.len())]);
        let requests = Layout::of(rules, path, &text).map(|layout| Self::Requests(layout.into()));
        requests.or_else(|| excerpt::is_log(rules, path, &text).then_some(Self::Log))
    }

    fn limit(&self, rules: &Rules) -> u64 {
        if matches!(self, Self::Requests(_)) { rules.max_log_size } else { rules.max_size }
    }

    fn read(self, rules: &Rules, text: impl Read, compression: Option<&str>) -> Result<(Content, u64), Fault> {
        let limit = self.limit(rules);
        let mut text = text.take(limit.saturating_add(1));
        let decoded =
            encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(text.by_ref());
        let (content, is_counted) = match self {
            Self::Requests(layout) => (
                layout.read(rules, decoded).map(|(log, faults)| Content::Log(log.into(), faults)),
                limit == rules.max_size,
            ),
            Self::Log => (excerpt::of(decoded).map(|excerpt| Content::File(excerpt.into())), true),
        };
        let size = limit.saturating_add(1) - text.limit();
        match content.map_err(|error| container::broken(compression.unwrap_or("file's"), error)) {
            _ if size > limit => Err(container::too_large(limit)),
            content => Ok((content?, if is_counted { size } else { 0 })),
        }
    }
}
