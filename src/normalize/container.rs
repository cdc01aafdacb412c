//! Opens gzip, zstd, zip and tar in memory, within a limit on what one object may expand to.

use std::collections::HashSet;
use std::io::{self, BufRead, Cursor, Read};

use bytes::Bytes;
use bytesize::ByteSize;

use super::Rules;
use super::request_log::Log;
use super::stream::{self, LARGE};
use super::syntax::{Fault, is_zip};
use crate::text::file_name;

/// How many archives may lie one inside another, below the object itself.
const MAX_NESTING: usize = 2;
const MAX_COMPRESSIONS: usize = 3;
/// Up to this size a stream is simply read. A longer one is measured first, so that a bomb takes no memory.
const UNMEASURED: u64 = 32 << 20;

/// A file, or an archive that was opened.
pub struct Member {
    pub path: String,
    pub size: u64,
    pub content: Content,
}

pub enum Content {
    File(Bytes),
    /// A long list of requests that has streamed by, and the faults of its rows.
    Log(Box<Log>, Vec<Fault>),
    Archive(&'static str),
    Refused(Fault),
    /// Not fetched, since its name shows that it is no result.
    Unread,
}

/// The object and everything in it, each archive before its files. A file in an archive is named `archive/path`.
/// `taken` are the sorted names of other artifacts below `path`.
pub fn unpack(rules: &Rules, path: &str, bytes: Bytes, taken: &[String]) -> Vec<Member> {
    let size = bytes.len() as u64;
    let mut unpacker =
        Unpacker { rules, left: rules.max_size, held: 0, members: Vec::new(), taken, named: HashSet::new() };
    match unpacker.member(path.to_owned(), bytes, 0) {
        Ok(()) => unpacker.members,
        Err(fault) => vec![Member { path: path.to_owned(), size, content: Content::Refused(fault) }],
    }
}

pub fn too_large(limit: u64) -> Fault {
    let message =
        format!("over {} once decompressed. Split it, or raise max_artifact_size in the pipeline", ByteSize(limit));
    Fault::new("too_large", None, message)
}

/// It is no fault of the file, so it fails the run.
pub const OVER_MEMORY_LIMIT: &str = "over_memory_limit";

/// Refuses to hold `size` bytes of an object at once, if the memory limit does not allow it.
pub fn hold(size: u64, rules: &Rules) -> Result<(), Fault> {
    let (own, most) = (ByteSize(size), ByteSize(rules.max_held));
    let message =
        || format!("{own} of it must be read at once, and --memory-limit allows {most}. Raise it, or split the file");
    if own > most { Err(Fault::new(OVER_MEMORY_LIMIT, None, message())) } else { Ok(()) }
}

impl Content {
    /// Whether it may come to many times its size.
    pub fn is_packed(&self) -> bool {
        matches!(self, Self::File(bytes) if compression(bytes).is_some() || super::syntax::is_zip(bytes))
    }
}

pub fn compression(start: &[u8]) -> Option<&'static str> {
    match start {
        [0x1f, 0x8b, ..] => Some("gzip"),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some("zstd"),
        _ => None,
    }
}

pub fn decompressed<'a>(compression: Option<&str>, packed: impl BufRead + 'a) -> io::Result<Box<dyn Read + 'a>> {
    Ok(match compression {
        Some("gzip") => Box::new(flate2::bufread::MultiGzDecoder::new(packed)),
        Some(_) => Box::new(zstd::Decoder::with_buffer(packed)?),
        None => Box::new(packed),
    })
}

/// Whether results may lie inside a file that starts so.
pub fn is_packed(start: &[u8]) -> bool {
    is_zip(start) || is_tar(start) || compression(start).is_some() || unsupported(start).is_some()
}

fn is_tar(start: &[u8]) -> bool {
    start.get(257..262) == Some(b"ustar")
}

struct Unpacker<'a> {
    rules: &'a Rules,
    left: u64,
    held: u64,
    members: Vec<Member>,
    taken: &'a [String],
    named: HashSet<String>,
}

impl Unpacker<'_> {
    fn member(&mut self, path: String, bytes: Bytes, depth: usize) -> Result<(), Fault> {
        let size = bytes.len() as u64;
        let bytes = match self.decompress(&path, bytes, depth)? {
            Content::File(bytes) => bytes,
            content => {
                self.members.push(Member { path, size, content });
                return Ok(());
            }
        };
        let (kind, files) = match &bytes[..] {
            _ if is_zip(&bytes) => ("zip", self.unzip(&bytes, depth)?),
            tar if is_tar(tar) => ("tar", Some(untar(&bytes).map_err(|error| broken("tar", error))?)),
            _ => ("", None),
        };
        let Some(files) = files else {
            self.members.push(Member { path, size, content: Content::File(bytes) });
            return Ok(());
        };
        if depth > MAX_NESTING {
            let message = format!("an archive nested in archives more than {MAX_NESTING} times. Unpack the outer ones");
            return Err(Fault::new("nested_archive", None, message));
        }
        self.members.push(Member { path: path.clone(), size, content: Content::Archive(kind) });
        // An appended tar holds a name twice, and the last counts.
        let files: std::collections::BTreeMap<String, Bytes> = files.into_iter().collect();
        for (name, bytes) in
            files.into_iter().filter(|(name, _)| !name.is_empty() && !crate::schema::manifest::is_litter(name))
        {
            let (path, size) = (self.free_name(format!("{path}/{name}")), bytes.len() as u64);
            match self.member(path.clone(), bytes, depth + 1) {
                Err(fault) if !["too_large", OVER_MEMORY_LIMIT].contains(&fault.code) => {
                    self.members.push(Member { path, size, content: Content::Refused(fault) })
                }
                outcome => outcome?,
            }
        }
        Ok(())
    }

    /// `x.zip/r.json` may also lie in a folder named `x.zip`. Then the one in the archive becomes `x.zip/~r.json`.
    fn free_name(&mut self, mut path: String) -> String {
        let taken = self.taken;
        let is_taken = |path: &str| taken.binary_search_by(|other| other.as_str().cmp(path)).is_ok();
        let name = path.rfind('/').map_or(0, |slash| slash + 1);
        // What has taken the name of one of its folders may be an archive too.
        if path.match_indices('/').any(|(at, _)| is_taken(&path[..at])) {
            path.insert(name, '~');
        }
        while is_taken(&path) || !self.named.insert(path.clone()) {
            path.insert(name, '~');
        }
        path
    }

    fn decompress(&mut self, path: &str, mut bytes: Bytes, depth: usize) -> Result<Content, Fault> {
        if depth > 0
            && bytes.len() as u64 >= LARGE
            && let Some(streamed) = stream::packed(self.rules, path, &bytes, io::empty(), None)
        {
            return Ok(streamed?.0);
        }
        for _ in 0..=MAX_COMPRESSIONS {
            let Some(kind) = compression(&bytes) else {
                return unsupported(&bytes).map_or(Ok(Content::File(bytes)), Err);
            };
            bytes = match self.inflate(path, kind, &bytes)? {
                Content::File(bytes) => bytes,
                content => return Ok(content),
            };
        }
        Err(Fault::new(
            "nested_archive",
            None,
            format!("compressed more than {MAX_COMPRESSIONS} times over. Compress it once"),
        ))
    }

    fn inflate(&mut self, path: &str, kind: &str, packed: &[u8]) -> Result<Content, Fault> {
        let (broken, open) = (|error| broken(kind, error), || decompressed(Some(kind), packed));
        let (mut stream, mut bytes) = (open().map_err(broken)?, Vec::new());
        let mut head = stream.by_ref().take(LARGE).read_to_end(&mut bytes).map_err(broken)? as u64;
        if let Some(streamed) =
            (head == LARGE).then(|| stream::packed(self.rules, path, &bytes, &mut stream, Some(kind))).flatten()
        {
            let (content, size) = streamed?;
            return self.spend(size).map(|()| content);
        }
        let mut stream = stream.take(self.left.saturating_add(1).saturating_sub(head));
        head += stream.by_ref().take(UNMEASURED).read_to_end(&mut bytes).map_err(broken)? as u64;
        let size = head + io::copy(&mut stream, &mut io::sink()).map_err(broken)?;
        self.spend(size)?;
        self.hold(size)?;
        if size > head {
            bytes = Vec::with_capacity(size as usize + 1);
            open().and_then(|mut stream| stream.read_to_end(&mut bytes)).map_err(broken)?;
        }
        Ok(Content::File(bytes.into()))
    }

    /// The files of a zip archive, or `None` if it is a workbook.
    fn unzip(&mut self, bytes: &[u8], depth: usize) -> Result<Option<Vec<(String, Bytes)>>, Fault> {
        let broken = |error| broken("zip", error);
        let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(|error| broken(error.into()))?;
        let sizes = (0..archive.len()).map(|index| archive.by_index_raw(index).map_or(0, |file| file.size()));
        let size = sizes.fold(0, u64::saturating_add);
        self.spend(size)?;
        self.hold(size)?;
        let is_workbook = archive.index_for_name("xl/workbook.xml").is_some();
        let mut files = Vec::new();
        for index in (0..archive.len()).filter(|_| is_workbook || depth <= MAX_NESTING) {
            let mut file = archive.by_index(index).map_err(|error| broken(error.into()))?;
            let (name, size, mut content) = (tidy(file.name_raw()), file.size(), Vec::new());
            // The stated size was paid for, and a header can lie.
            if file.by_ref().take(size + 1).read_to_end(&mut content).map_err(broken)? as u64 > size {
                return Err(broken(io::Error::other("a file is larger than its header says")));
            }
            files.extend((file.is_file() && !is_workbook).then(|| (name, content.into())));
        }
        Ok((!is_workbook).then_some(files))
    }

    fn hold(&mut self, size: u64) -> Result<(), Fault> {
        self.held += size;
        hold(self.held, self.rules)
    }

    fn spend(&mut self, size: u64) -> Result<(), Fault> {
        self.left = self.left.checked_sub(size).ok_or_else(|| too_large(self.rules.max_size))?;
        Ok(())
    }
}

/// Results may lie in such a file, so it is not passed over in silence.
fn unsupported(bytes: &[u8]) -> Option<Fault> {
    let kind = match bytes {
        [0xfd, b'7', b'z', b'X', b'Z', ..] => "xz",
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => "bzip2",
        [0x04, 0x22, 0x4d, 0x18, ..] => "lz4",
        [b'7', b'z', 0xbc, 0xaf, ..] => "7z",
        [b'R', b'a', b'r', b'!', 0x1a, ..] => "rar",
        _ => return None,
    };
    Some(Fault::new(
        "unsupported",
        None,
        format!("{kind} is not read. Use gzip, zstd, zip or tar, or exclude the file"),
    ))
}

fn untar(bytes: &Bytes) -> io::Result<Vec<(String, Bytes)>> {
    let mut files = Vec::new();
    for entry in tar::Archive::new(&bytes[..]).entries()? {
        let entry = entry?;
        let start = entry.raw_file_position() as usize;
        let end = start.checked_add(entry.size() as usize).filter(|&end| end <= bytes.len());
        if entry.header().entry_type().is_file() {
            let end = end.ok_or(io::ErrorKind::UnexpectedEof)?;
            files.push((tidy(&entry.path_bytes()), bytes.slice(start..end)));
        }
    }
    Ok(files)
}

/// A backslash parts folders only in a name that is text, since it can be half of a character in Shift JIS or GBK.
fn tidy(name: &[u8]) -> String {
    let is_text = str::from_utf8(name).is_ok();
    let segments = name.split(|byte| *byte == b'/' || is_text && *byte == b'\\').map(file_name);
    let path = segments.filter(|segment| !["", ".", ".."].contains(&&**segment)).collect::<Vec<_>>().join("/");
    path.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() }).collect()
}

pub fn broken(kind: &str, error: io::Error) -> Fault {
    let code = if error.kind() == io::ErrorKind::UnexpectedEof { "truncated" } else { "unparsable" };
    Fault::new(code, None, format!("the {kind} data cannot be read ({error}). Upload it again"))
}
