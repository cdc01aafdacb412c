//! Rows of cells, before anything says which of them is a header.

use super::tree::Item;
use super::{Content, Fault, Place};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// With this between its cells. Only such a grid has rows that are too short or too long.
    Delimited(u8),
    Sheet,
    /// Boxes, aligned columns or Markdown.
    Drawn,
    /// Made of a tree or of another grid.
    Made,
}

pub struct Grid {
    pub origin: Origin,
    /// The name of its sheet, or the heading or key that it stands under.
    pub name: String,
    /// The file ends in the middle of the last row's line.
    pub is_cut: bool,
    pub fault: Option<Fault>,
    /// Rows are added to the last.
    blocks: Vec<Block>,
    rows: Vec<Span>,
}

#[derive(Default)]
struct Block {
    texts: String,
    cells: Vec<Item>,
}

/// Where a row lies in the file, and its cells in a block.
#[derive(Clone, Copy)]
struct Span {
    place: Place,
    block: u32,
    start: u32,
    end: u32,
}

#[derive(Clone, Copy)]
pub struct Row<'g> {
    pub place: Place,
    texts: &'g str,
    cells: &'g [Item],
}

impl Grid {
    pub fn new(origin: Origin) -> Self {
        Self {
            origin,
            name: String::new(),
            is_cut: false,
            fault: None,
            blocks: vec![Block::default()],
            rows: Vec::new(),
        }
    }

    pub fn named(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    /// Growing would copy, and what is reserved but never written costs no memory.
    pub fn reserve(&mut self, bytes: usize) {
        self.blocks[0].texts.reserve(bytes);
        self.blocks[0].cells.reserve(bytes / 4);
    }

    #[inline]
    pub fn push<'c>(&mut self, place: Place, own: impl IntoIterator<Item = Content<'c>>) {
        self.push_with(place, |Block { texts, cells }| cells.extend(own.into_iter().map(|cell| Item::of(cell, texts))));
    }

    /// The same for cells that are parts of one text, which is then copied at once.
    #[inline]
    pub fn push_parts<'c>(&mut self, place: Place, whole: &'c str, parts: impl Iterator<Item = &'c str>) {
        self.push_with(place, |Block { texts, cells }| {
            let shift = texts.len().wrapping_sub(whole.as_ptr() as usize);
            let start = |part: &str| shift.wrapping_add(part.as_ptr() as usize) as u32;
            cells.extend(parts.map(|part| Item::Text { start: start(part), len: part.len() as u32 }));
            texts.push_str(whole);
        });
    }

    #[inline(always)]
    fn push_with(&mut self, place: Place, fill: impl FnOnce(&mut Block)) {
        let block = self.blocks.len() - 1;
        let start = self.blocks[block].cells.len() as u32;
        fill(&mut self.blocks[block]);
        self.rows.push(Span { place, block: block as u32, start, end: self.blocks[block].cells.len() as u32 });
    }

    /// With the rows of a later part of the same file, whose cells stay where they are.
    pub fn followed_by(mut self, later: Self) -> Self {
        let shift = self.blocks.len() as u32;
        self.rows.extend(later.rows.iter().map(|span| Span { block: span.block + shift, ..*span }));
        self.blocks.extend(later.blocks);
        Self { is_cut: later.is_cut, fault: later.fault, ..self }
    }

    pub fn has_comma(&self) -> bool {
        self.blocks.iter().any(|block| memchr::memchr(b',', block.texts.as_bytes()).is_some())
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    #[inline]
    pub fn row(&self, at: usize) -> Row<'_> {
        let Span { place, block, start, end } = self.rows[at];
        let Block { texts, cells } = &self.blocks[block as usize];
        Row { place, texts, cells: &cells[start as usize..end as usize] }
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> + Clone {
        (0..self.len()).map(|at| self.row(at))
    }
}

impl<'g> Row<'g> {
    pub fn len(self) -> usize {
        self.cells.len()
    }

    /// Null beyond the row's end.
    #[inline(always)]
    pub fn cell(self, at: usize) -> Content<'g> {
        self.cells.get(at).map_or(Content::Null, |cell| cell.content(self.texts))
    }

    pub fn cells(self) -> impl Iterator<Item = Content<'g>> + Clone {
        self.cells.iter().map(|cell| cell.content(self.texts))
    }

    pub fn filled(self) -> impl Iterator<Item = Content<'g>> + Clone {
        self.cells().filter(|cell| !cell.is_empty())
    }

    /// What it says if it says one thing: a title or a note, perhaps merged across the table.
    pub fn lone_text(self) -> Option<&'g str> {
        let first = self.filled().next()?;
        (self.filled().all(|cell| cell == first) && !first.is_numeric()).then(|| first.text())
    }
}
