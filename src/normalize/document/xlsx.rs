//! Excel workbooks: every sheet that holds a table.

use std::collections::BTreeMap;
use std::io::Cursor;

use calamine::{DataRef, Reader, Xlsx, XlsxError};

use super::header::{self, Knows, TOP_ROWS};
use super::table::Table;
use super::{Document, Fault, Item, Key};
use crate::normalize::values::Evidence;

/// Cells further right than this hold no benchmark result, and a row is as wide as its last cell.
const MAX_COLUMNS: usize = 1024;

/// Shared texts and empty cells take no room in the file, so its size does not bound what it holds.
const MAX_BYTES: usize = 1 << 30;

#[derive(Default)]
struct Row {
    cells: Vec<String>,
    numbers: Vec<(usize, f64)>,
}

type Rows = BTreeMap<u32, Row>;

pub fn parse(bytes: &[u8], knows: Knows, document: &mut Document) -> Result<(), Fault> {
    let sheets = sheets(bytes).map_err(|error| {
        Fault::new("unparsable", None, format!("not a readable workbook ({error}). Save it again as .xlsx or CSV"))
    })?;
    let with_header = |(name, rows): (String, Rows)| {
        let top: Vec<Vec<String>> = rows.values().take(TOP_ROWS).map(|row| row.cells.clone()).collect();
        Some((name, header::find(&top, knows)?, rows))
    };
    let tables: Vec<_> = sheets.into_iter().filter_map(with_header).collect();
    let root = document.push(Key::default(), Item::Array(0));
    let mut evidence = Evidence::default();
    for (name, header, rows) in &tables {
        let mut table = Table::new(document, &mut evidence, &header.names, knows);
        table.constant = (tables.len() > 1).then_some(("sheet", name));
        for (index, row) in rows.iter().skip(header.rows_before_data) {
            let mut cells: Vec<&str> = row.cells.iter().map(String::as_str).collect();
            // A sheet has no ragged rows: a cell beside the table is a note.
            cells.resize(header.names.len(), "");
            table.numbers = &row.numbers;
            table.row(*index as usize + 1, &cells, false);
        }
        table.finish();
    }
    document.style = evidence.style(false);
    document.close(root);
    Ok(())
}

/// Reads cell by cell, since a sheet's declared range can be vast and empty.
fn sheets(bytes: &[u8]) -> Result<Vec<(String, Rows)>, XlsxError> {
    let mut workbook = Xlsx::new(Cursor::new(bytes))?;
    let (mut sheets, mut size) = (Vec::new(), 0);
    for name in workbook.sheet_names() {
        let mut cells = match workbook.worksheet_cells_reader(&name) {
            Err(XlsxError::NotAWorksheet(_)) => continue,
            other => other?,
        };
        let mut rows = Rows::new();
        while let Some(cell) = cells.next_cell()? {
            let ((row, column), text) = (cell.get_position(), text(cell.get_value()));
            let column = column as usize;
            if text.is_empty() || column >= MAX_COLUMNS {
                continue;
            }
            let row = rows.entry(row).or_default();
            size += text.len() + (column + 1).saturating_sub(row.cells.len()) * size_of::<String>();
            if size > MAX_BYTES {
                return Err(XlsxError::Unexpected("its cells hold over 1 GiB"));
            }
            row.cells.resize(row.cells.len().max(column + 1), String::new());
            row.cells[column] = text;
            if let DataRef::Float(number) = cell.get_value() {
                row.numbers.push((column, *number));
            }
        }
        sheets.push((name, rows));
    }
    Ok(sheets)
}

fn text(cell: &DataRef) -> String {
    match cell {
        // So many days make calamine panic.
        DataRef::DateTime(moment) if !(-3e6..3e6).contains(&moment.as_f64()) => moment.as_f64().to_string(),
        DataRef::DateTime(moment) => moment.as_datetime().map(|moment| moment.to_string()).unwrap_or_default(),
        other => calamine::Data::from(other.clone()).to_string(),
    }
}
