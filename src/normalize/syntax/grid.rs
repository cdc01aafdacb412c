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

/// It has `cells` or `bounds`, never both.
#[derive(Default)]
struct Block {
    texts: String,
    cells: Vec<Item>,
    /// Where cells that are all text start and end in `texts`, which takes a third of the memory.
    bounds: Vec<u32>,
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
    cells: Cells<'g>,
}

#[derive(Clone, Copy)]
enum Cells<'g> {
    Items(&'g [Item]),
    Bounds(&'g [u32]),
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
        self.blocks[0].bounds.reserve(bytes / 4);
    }

    #[inline]
    pub fn push<'c>(&mut self, place: Place, own: impl IntoIterator<Item = Content<'c>>) {
        let Block { texts, cells, .. } = self.blocks.last_mut().expect("a grid has a block");
        let start = cells.len();
        cells.extend(own.into_iter().map(|cell| Item::of(cell, texts)));
        let end = cells.len();
        self.end_row(place, start, end);
    }

    /// The same for a grid of nothing but text. `whole` is what the parts were cut from, and is copied at once if they fill it.
    #[inline]
    pub fn push_parts<'c>(&mut self, place: Place, whole: &'c str, parts: impl Iterator<Item = &'c str> + Clone) {
        let Block { texts, bounds, .. } = self.blocks.last_mut().expect("a grid has a block");
        let (start, mut bound) = (bounds.len(), texts.len());
        bounds.push(bound as u32);
        bounds.extend(parts.clone().map(|part| {
            bound += part.len();
            bound as u32
        }));
        if bound == texts.len() + whole.len() {
            texts.push_str(whole)
        } else {
            texts.extend(parts)
        }
        let end = bounds.len();
        self.end_row(place, start, end);
    }

    #[inline(always)]
    fn end_row(&mut self, place: Place, start: usize, end: usize) {
        self.rows.push(Span { place, block: self.blocks.len() as u32 - 1, start: start as u32, end: end as u32 });
    }

    /// The rows of the parts of one file, whose cells stay where they are.
    pub fn joined(origin: Origin, parts: Vec<Self>) -> Self {
        let mut all = Self::new(origin);
        all.rows.reserve(parts.iter().map(Self::len).sum());
        for part in parts {
            let shift = all.blocks.len() as u32;
            all.rows.extend(part.rows.iter().map(|span| Span { block: span.block + shift, ..*span }));
            all.blocks.extend(part.blocks);
            (all.is_cut, all.fault) = (part.is_cut, part.fault);
        }
        all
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
        let (Block { texts, cells, bounds }, own) = (&self.blocks[block as usize], start as usize..end as usize);
        Row {
            place,
            texts,
            cells: if bounds.is_empty() { Cells::Items(&cells[own]) } else { Cells::Bounds(&bounds[own]) },
        }
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> + Clone {
        (0..self.len()).map(|at| self.row(at))
    }
}

impl<'g> Row<'g> {
    pub fn len(self) -> usize {
        match self.cells {
            Cells::Items(items) => items.len(),
            Cells::Bounds(bounds) => bounds.len() - 1,
        }
    }

    /// Null beyond the row's end.
    #[inline(always)]
    pub fn cell(self, at: usize) -> Content<'g> {
        match self.cells {
            _ if at >= self.len() => Content::Null,
            Cells::Items(items) => items[at].content(self.texts),
            Cells::Bounds(bounds) => Content::Text(&self.texts[bounds[at] as usize..bounds[at + 1] as usize]),
        }
    }

    pub fn cells(self) -> impl Iterator<Item = Content<'g>> + Clone {
        (0..self.len()).map(move |at| self.cell(at))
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
