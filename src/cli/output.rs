//! Prints rows: readable in a table, exact in CSV and JSON.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use anyhow::Result;
use arrow::array::{Array, ArrayRef, AsArray, RecordBatch, StringArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Field, Float64Type, Schema, SchemaRef};
use arrow::json::writer::JsonArray;
use arrow::util::display::{ArrayFormatter, FormatOptions};
use clap::ValueEnum;
use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, Table, presets};

use crate::engine::Rows;

/// A table is laid out this many rows at a time, so that a large result streams.
const PAGE_ROWS: usize = 2000;
const NARROW: u16 = 120;
const SIGNIFICANT_DIGITS: i32 = 4;
/// Whole numbers that name something rather than count it.
const UNGROUPED: [&str; 6] = ["isl", "osl", "version", "year", "round", "concurrency"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Csv,
    Json,
    Markdown,
}

pub fn print(text: impl Display) -> Result<()> {
    let mut stdout = io::stdout().lock();
    unless_closed(write!(stdout, "{text}").and_then(|()| stdout.flush()).map_err(Into::into))
}

pub fn print_rows(rows: &Rows, format: Format) -> Result<()> {
    let mut printer = Printer::new(io::stdout(), format, rows.schema.clone());
    unless_closed(rows.batches.iter().try_for_each(|batch| printer.write(batch)).and_then(|()| printer.finish()))
}

/// A few rows as a table that fits a screen, by wrapping its longest texts.
pub fn print_narrow(rows: &Rows, format: Format) -> Result<()> {
    let (batch, fields) = (arrow::compute::concat_batches(&rows.schema, &rows.batches)?, rows.schema.fields());
    let columns = batch.columns().iter().zip(fields).map(|(column, field)| readable(column, field.name(), format));
    let columns = columns.collect::<Result<Vec<_>>>()?;
    let cells = (0..batch.num_rows()).map(|row| columns.iter().map(|column| column[row].clone()).collect());
    let mut table = table(&rows.schema, cells.collect(), format, true);
    if format == Format::Table {
        table.set_content_arrangement(ContentArrangement::Dynamic).set_width(NARROW);
        for (column, field) in table.column_iter_mut().zip(fields) {
            column.set_padding((0, 0));
            if field.data_type().is_numeric() || field.name() == "point_id" {
                column.set_constraint(ColumnConstraint::ContentWidth);
            }
        }
    }
    print(format_args!("{}\n", table.trim_fmt()))
}

/// A command goes on when nobody reads what it prints, since its exit status may still raise an alarm.
fn unless_closed(printed: Result<()>) -> Result<()> {
    printed.or_else(|error| if is_closed_pipe(&error) { Ok(()) } else { Err(error) })
}

/// Whether the reader of stdout has had enough, as `head` does.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    // Arrow's writers keep only the text of an I/O error.
    let from_stdout =
        error.downcast_ref::<io::Error>().is_some() || error.downcast_ref::<arrow::error::ArrowError>().is_some();
    from_stdout && error.chain().count() <= 2 && error.to_string().contains("Broken pipe")
}

pub enum Printer<W: Write> {
    Pages { output: BufWriter<W>, format: Format, schema: SchemaRef, page: Vec<Vec<String>>, is_first: bool },
    Csv { writer: Box<arrow::csv::Writer<BufWriter<W>>>, schema: SchemaRef },
    Json(arrow::json::Writer<BufWriter<W>, JsonArray>),
}

impl<W: Write> Printer<W> {
    pub fn new(output: W, format: Format, schema: SchemaRef) -> Self {
        let output = BufWriter::with_capacity(1 << 16, output);
        match format {
            Format::Table | Format::Markdown => {
                Self::Pages { output, format, schema, page: Vec::new(), is_first: true }
            }
            Format::Csv => Self::Csv { writer: Box::new(arrow::csv::Writer::new(output)), schema },
            Format::Json => Self::Json(arrow::json::WriterBuilder::new().with_explicit_nulls(true).build(output)),
        }
    }

    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        match self {
            Self::Csv { writer, .. } => writer.write(&inert(batch)?)?,
            Self::Json(writer) => writer.write(batch)?,
            Self::Pages { output, format, schema, page, is_first } => {
                let columns = batch
                    .columns()
                    .iter()
                    .zip(schema.fields())
                    .map(|(column, field)| readable(column, field.name(), *format));
                let mut columns = columns.map(|cells| cells.map(Vec::into_iter)).collect::<Result<Vec<_>>>()?;
                for _ in 0..batch.num_rows() {
                    page.push(columns.iter_mut().filter_map(Iterator::next).collect());
                    if page.len() == PAGE_ROWS {
                        writeln!(
                            output,
                            "{}",
                            table(schema, std::mem::take(page), *format, std::mem::take(is_first)).trim_fmt()
                        )?;
                    }
                }
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        let mut output = match self {
            Self::Pages { mut output, format, schema, page, is_first } => {
                if is_first || !page.is_empty() {
                    writeln!(output, "{}", table(&schema, page, format, is_first).trim_fmt())?;
                }
                output
            }
            Self::Csv { mut writer, schema } => {
                // Even no rows have a header.
                writer.write(&inert(&RecordBatch::new_empty(schema))?)?;
                writer.into_inner()
            }
            Self::Json(mut writer) => {
                writer.finish()?;
                let mut output = writer.into_inner();
                writeln!(output)?;
                output
            }
        };
        Ok(output.flush()?)
    }
}

fn table(schema: &Schema, rows: Vec<Vec<String>>, format: Format, is_first: bool) -> Table {
    let mut table = Table::new();
    table.load_preset(if format == Format::Markdown { presets::ASCII_MARKDOWN } else { presets::UTF8_HORIZONTAL_ONLY });
    if format == Format::Table {
        use comfy_table::TableComponent::*;
        for line in [
            HorizontalLines,
            MiddleIntersections,
            TopBorder,
            TopBorderIntersections,
            BottomBorder,
            BottomBorderIntersections,
        ] {
            table.remove_style(line);
        }
        table.set_style(HeaderLines, '─').set_style(MiddleHeaderIntersections, ' ');
    }
    if is_first || format == Format::Table {
        table.set_header(schema.fields().iter().map(|field| shown(field.name(), format)));
    }
    table.add_rows(rows);
    for (column, field) in table.column_iter_mut().zip(schema.fields()) {
        column.set_cell_alignment(if field.data_type().is_numeric() {
            CellAlignment::Right
        } else {
            CellAlignment::Left
        });
        column.set_padding(if format == Format::Table { (0, 1) } else { (1, 1) });
    }
    table
}

fn readable(column: &ArrayRef, name: &str, format: Format) -> Result<Vec<String>> {
    if column.data_type().is_floating() {
        let numbers = cast(column, &DataType::Float64)?;
        return Ok(numbers
            .as_primitive::<Float64Type>()
            .iter()
            .map(|number| number.map(rounded).unwrap_or_default())
            .collect());
    }
    let formatter = ArrayFormatter::try_new(column, &FormatOptions::default())?;
    let is_count = column.data_type().is_integer() && !UNGROUPED.contains(&name);
    let cell = |row| match formatter.value(row).to_string() {
        digits if is_count && digits.len() > 4 => with_commas(&digits),
        text => shown(&text, format),
    };
    Ok((0..column.len()).map(cell).collect())
}

pub fn rounded(number: f64) -> String {
    let magnitude = number.abs().log10().floor();
    if !(-6.0..15.0).contains(&magnitude) {
        return if number == 0.0 { "0".to_owned() } else { format!("{number:.3e}") };
    }
    let text = format!("{number:.*}", (SIGNIFICANT_DIGITS - 1 - magnitude as i32).max(0) as usize);
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { with_commas(&text) }
}

fn with_commas(digits: &str) -> String {
    let sign = if digits.starts_with('-') { "-" } else { "" };
    digits
        .trim_start_matches('-')
        .parse()
        .map_or_else(|_| digits.to_owned(), |number| format!("{sign}{}", crate::text::grouped(number)))
}

/// Text that can neither drive a terminal nor become markup.
pub fn shown(text: &str, format: Format) -> String {
    let is_plain = |c: char| !c.is_control() || c == '\n' && format == Format::Table;
    let escape = |c: char| match c {
        '|' | '<' | '>' | '[' | ']' | '*' | '`' | '\\' | '&' | '@' if format == Format::Markdown => format!("\\{c}"),
        c if is_plain(c) => c.to_string(),
        _ => " ".to_owned(),
    };
    text.chars().map(escape).collect()
}

/// The batch with a `'` before any text that a spreadsheet would run as a formula, and with lists as text.
fn inert(batch: &RecordBatch) -> Result<RecordBatch> {
    let guard = |text: &str| match text.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r']) {
        true => format!("'{text}"),
        false => text.to_owned(),
    };
    let (mut fields, mut columns) = (Vec::new(), Vec::new());
    for (field, column) in batch.schema().fields().iter().zip(batch.columns()) {
        let kind = column.data_type();
        let column = if kind.is_primitive() || *kind == DataType::Boolean {
            column.clone()
        } else {
            let formatter = ArrayFormatter::try_new(column, &FormatOptions::default())?;
            Arc::new(
                (0..column.len()).map(|row| Some(guard(&formatter.value(row).to_string()))).collect::<StringArray>(),
            )
        };
        fields.push(Field::new(guard(field.name()), column.data_type().clone(), true));
        columns.push(column);
    }
    Ok(RecordBatch::try_new(Arc::new(Schema::new(fields)), columns)?)
}

/// Rows of text under the given column names.
pub fn text_rows<const N: usize>(names: [&str; N], rows: &[[&str; N]]) -> Result<Rows> {
    let column = |at: usize| Arc::new(StringArray::from_iter_values(rows.iter().map(|row| row[at]))) as ArrayRef;
    Ok(RecordBatch::try_from_iter(names.iter().enumerate().map(|(at, name)| (name, column(at))))?.into())
}

/// The rows with only the columns that `is_wanted` by name, and that hold a value in some row.
pub fn filled_columns(rows: &Rows, is_wanted: impl Fn(&str) -> bool) -> Result<Rows> {
    let is_filled = |at: usize| {
        rows.count() == 0 || rows.batches.iter().any(|batch| batch.column(at).null_count() < batch.num_rows())
    };
    let kept: Vec<usize> = (0..rows.schema.fields().len())
        .filter(|&at| is_wanted(rows.schema.field(at).name()) && is_filled(at))
        .collect();
    let batches = rows.batches.iter().map(|batch| batch.project(&kept)).collect::<Result<_, _>>()?;
    Ok(Rows { schema: Arc::new(rows.schema.project(&kept)?), batches })
}

/// Whether the named column holds more than one value.
pub fn varies(rows: &Rows, name: &str) -> bool {
    let columns = rows.batches.iter().filter_map(|batch| batch.column_by_name(name));
    let mut cells = columns.flat_map(|column| readable(column, name, Format::Table).unwrap_or_default());
    cells.next().is_some_and(|first| cells.any(|cell| cell != first))
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_in_a_table_are_readable() {
        for (number, text) in [
            (1450622.019, "1,450,622"),
            (442.1875, "442.2"),
            (1.086769, "1.087"),
            (-0.00123456, "-0.001235"),
            (8.0, "8"),
            (100.0, "100"),
        ] {
            assert_eq!(super::rounded(number), text);
        }
    }
}
