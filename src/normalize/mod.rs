//! Normalize: turns an object's bytes into rows of the base tables.
//!
//! `container` and `stream` open it. For each file, `syntax` gives a tree or grids, `shape` makes frames of grids,
//! `bind` says what their names mean and `convert` fills the columns. `walk` and `tables` hand each record to its
//! format. `describe` reads what a file says about the runs in or around it.

mod bind;
mod container;
mod convert;
mod describe;
mod excerpt;
mod file;
mod findings;
mod formats;
pub mod inspect;
mod path;
mod request_log;
mod rules;
mod shape;
mod stream;
mod syntax;
mod tables;
mod template;
mod values;
mod walk;

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Result, ensure};
use bytes::Bytes;
use foldhash::HashMap;

pub use container::Content;
pub use convert::{Chunk, Sink};
pub use findings::Finding;
pub use formats::beside;
pub use rules::Rules;
pub use values::lengths;

use container::Member;
use convert::{Memo, Reader, Rows};
use syntax::Document;

use crate::schema::manifest::{Entry, Status};
use crate::text::{Digest, digest};

/// Files that are known by name to hold no results, and can be too large to download for nothing.
const BINARY_EXTENSIONS: [&str; 20] = [
    "png",
    "jpg",
    "jpeg",
    "gif",
    "svg",
    "pdf",
    "mp4",
    "safetensors",
    "gguf",
    "pt",
    "pth",
    "onnx",
    "engine",
    "npy",
    "npz",
    "pkl",
    "sqlite",
    "nsys-rep",
    "whl",
    "so",
];

/// An object to read.
pub struct Input<'a> {
    pub path: &'a str,
    pub size: u64,
    pub content: Content,
    /// The [`digest`] of its bytes, if they were all read.
    pub hash: Option<Digest>,
    /// The files that [`beside`] asked for and that exist.
    pub beside: &'a [(String, Bytes)],
    /// The sorted names of other artifacts below its own, which no file in it may take.
    pub taken: &'a [String],
}

/// What an object comes to if its name and size show that it need not be fetched.
pub fn unfetched(path: &str, size: u64, rules: &Rules) -> Option<Content> {
    let is_too_large = size > rules.max_size && (size < stream::LARGE || syntax::extension(path) == "zip");
    let refused = || is_too_large.then(|| Content::Refused(container::too_large(rules.max_size)));
    has_binary_name(path).then_some(Content::Unread).or_else(refused)
}

/// Whether an object goes through [`Input::open`]. A document is held anyway, so one of modest size is fetched whole.
pub fn is_streamed(path: &str, size: u64, rules: &Rules) -> bool {
    let is_document = || ["json", "yaml", "yml", "xlsx", "zip"].contains(&&*syntax::extension(path));
    size >= stream::LARGE
        && (!is_document() || size > rules.max_size.min(16 * stream::LARGE))
        && unfetched(path, size, rules).is_none()
}

fn has_binary_name(path: &str) -> bool {
    let extension = memchr::memrchr(b'.', path.as_bytes()).map(|dot| &path[dot + 1..]);
    extension.is_some_and(|extension| BINARY_EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension)))
}

/// Reads objects one after another on one thread, and hands their rows to a sink.
pub struct Normalizer {
    document: Document,
    /// By source. They hold the ids of the document's keys, so they live and die with it.
    memos: hashbrown::HashMap<String, Memo, foldhash::fast::RandomState>,
    rows: Rows,
    /// Those of the last entry, which the next mostly has too.
    source: Arc<str>,
    months: Arc<BTreeSet<String>>,
    models: Arc<BTreeSet<String>>,
    /// What became of each file and its values, if `inspect` is asking.
    inspected: Option<Vec<inspect::Inspected>>,
}

/// It drops the rows.
impl Default for Normalizer {
    fn default() -> Self {
        Self::new(Arc::new(|_| Ok(())))
    }
}

impl Normalizer {
    pub fn new(sink: Sink) -> Self {
        let (document, memos, source, months, models) = Default::default();
        Self { document, memos, rows: Rows::new(sink), source, months, models, inspected: None }
    }

    /// Returns an entry for the object and for each file in it. Their versions are left for the caller.
    pub fn read(&mut self, rules: &Rules, input: Input) -> Result<Vec<Entry>> {
        let Input { path, size, content, hash, beside, taken } = input;
        let is_plain = matches!(&content, Content::File(bytes) if container::compression(bytes).is_none());
        let members = match content {
            Content::File(bytes) => container::unpack(rules, path, bytes, taken),
            content => vec![Member { path: path.to_owned(), size, content }],
        };
        if let Content::Refused(fault) = &members[0].content {
            ensure!(fault.code != container::OVER_MEMORY_LIMIT, "{}/{path}: {}", rules.source, fault.message);
        }
        let files: HashMap<String, Bytes> = members
            .iter()
            .skip(1)
            .filter_map(|member| match &member.content {
                Content::File(bytes) => Some((member.path.clone(), bytes.clone())),
                _ => None,
            })
            .collect();

        let mut entries = Vec::with_capacity(members.len());
        for member in members {
            // A file and its compressed copy are duplicates.
            let hash = match &member.content {
                Content::File(own) if !is_plain || member.path != path => Some(digest(own)),
                Content::Log(log, _) => Some(log.digest),
                _ => hash.filter(|_| member.path == path),
            };
            let packed_beside =
                || formats::beside(&member.path).into_iter().filter_map(|path| files.get_key_value(&path));
            let packed: Option<Vec<_>> = (member.path != path)
                .then(|| packed_beside().map(|(path, bytes)| (path.clone(), bytes.clone())).collect());
            let size_bytes = if member.path == path { size } else { member.size };
            entries.push(Entry {
                size_bytes,
                object: path.to_owned(),
                content_hash: hash,
                ..self.member(rules, member, packed.as_deref().unwrap_or(beside))
            });
        }
        // An archive is loaded if anything in it is.
        for at in (0..entries.len()).rev() {
            let (archive, rest) = entries[at..].split_at_mut(1);
            let inside = rest.iter().take_while(|entry| {
                entry.artifact.strip_prefix(&archive[0].artifact).is_some_and(|rest| rest.starts_with('/'))
            });
            if inside.into_iter().any(|entry| entry.status == Status::Loaded) {
                archive[0].status = Status::Loaded;
            }
        }
        self.rows.outcome().map(|()| entries)
    }

    pub fn finish(self) -> Result<()> {
        self.rows.finish()
    }

    fn member(&mut self, rules: &Rules, member: Member, beside: &[(String, Bytes)]) -> Entry {
        let Member { path, size, content } = member;
        let memo = self.memos.entry_ref(&rules.source).or_default();
        let mut reader = Reader::new(rules, memo, &mut self.rows, &path, beside);
        reader.fates = self.inspected.as_ref().map(|_| Default::default());
        let mut accounts = None;
        let outcome = match content {
            Content::File(bytes) => {
                file::read(&mut reader, &bytes, &mut self.document).map(|found| accounts = Some(found))
            }
            Content::Log(log, faults) => {
                let top = reader.blank();
                log.emit(&mut reader, top, false);
                (reader.faults, accounts) = (faults, Some(reader.accounts()));
                Ok(())
            }
            Content::Archive(kind) => {
                reader.format = Some(kind);
                Ok(())
            }
            Content::Unread => Ok(()),
            Content::Refused(fault) => Err(fault),
        };
        let accounts: Arc<Vec<_>> = accounts.unwrap_or_default();
        let is_loaded = reader.records > 0 || !reader.months.is_empty();
        let mut faults = [&mut self.document.faults, &mut reader.faults].map(std::mem::take).concat();
        let is_rejected = outcome.is_err()
            || !is_loaded
                && accounts.is_empty()
                && reader.format.is_some()
                && faults.iter().any(|fault| fault.code == "bad_row");
        // The bad rows of a file that holds no results are nobody's loss.
        faults.retain(|fault| is_loaded || is_rejected && outcome.is_ok() || fault.code == "unclear_shape");
        faults.into_iter().chain(outcome.err()).for_each(|fault| reader.findings.add_fault(fault));
        let findings = reader.emit_findings();
        if *self.source != rules.source {
            self.source = rules.source.as_str().into();
        }
        let entry = Entry {
            source: self.source.clone(),
            format: reader.format.map(Into::into),
            status: if is_loaded {
                Status::Loaded
            } else if is_rejected {
                Status::Rejected
            } else {
                Status::Skipped
            },
            size_bytes: size,
            records: reader.records,
            months: shared(&mut self.months, reader.months.iter()),
            context: reader.outside.count(),
            accounts,
            models: shared(&mut self.models, reader.models.iter()),
            artifact: path.clone(),
            object: String::new(),
            version: Digest::new(),
            substance: Digest::new(),
            content_hash: None,
            described_as: 0,
            expired: false,
            duplicate_of: None,
        };
        if let Some((inspected, fates)) = self.inspected.as_mut().zip(reader.fates.take()) {
            inspected.push(inspect::Inspected::new(&entry, self.document.root(), fates, findings));
        }
        self.document.clear();
        if self.document.is_bloated() || self.memos.values().any(Memo::is_bloated) {
            (self.document, self.memos) = Default::default();
        }
        entry
    }
}

fn shared<'a>(
    last: &mut Arc<BTreeSet<String>>,
    names: impl ExactSizeIterator<Item = &'a Rc<str>> + Clone,
) -> Arc<BTreeSet<String>> {
    if names.len() != last.len() || !names.clone().all(|name| last.contains(&**name)) {
        *last = Arc::new(names.map(ToString::to_string).collect());
    }
    last.clone()
}
