//! Reads the tables of a file. Their rows become objects a block at a time, so that formats see them as any record.

use std::ops::Range;

use rayon::prelude::*;

use super::bind::requests;
use super::convert::{Reader, Record};
use super::shape::{self, Frame};
use super::syntax::{Grid, Origin};
use super::{formats, request_log, walk};
use crate::schema::Col;

/// So many rows are objects at a time, and so many are one thread's task.
const ROWS: (usize, usize) = (1024, 1 << 15);

/// `label` is the name under which each of several tables' names is kept.
pub fn read_all(reader: &mut Reader, grids: Vec<Grid>, label: Option<&'static str>) {
    let mut tables: Vec<_> = grids.into_iter().map(|grid| (grid.name.clone(), frames(reader, grid))).collect();
    tables.retain(|(_, frames)| !frames.is_empty());
    let has_several = tables.iter().any(|(name, _)| *name != tables[0].0);
    for (name, frames) in tables {
        for mut frame in frames {
            frame.constants.extend(label.filter(|_| has_several).map(|label| (label, name.clone())));
            read(reader, &frame, reader.blank());
        }
    }
}

pub fn frames(reader: &mut Reader, grid: Grid) -> Vec<Frame> {
    let mut faults = std::mem::take(&mut reader.faults);
    let frames = shape::frames(grid, &|name| reader.meaning(name), &mut faults);
    reader.faults = faults;
    frames
}

pub fn read(reader: &mut Reader, frame: &Frame, top: Record) {
    let mut blocks = split(0..frame.len(), ROWS.0);
    let first = blocks.next().unwrap_or_default();
    let (is_one_result, has_a_harness) = reader.peek(frame, first.start..first.end.min(16), |list| {
        (formats::recognise(list).is_some(), list.children().any(|row| formats::recognise(row).is_some()))
    });
    if is_one_result {
        return reader.with_rows(frame, 0..frame.len(), |reader, list| walk::visit(reader, list, top, &mut None));
    }
    if !has_a_harness && requests::is_log(frame, &|name| reader.meaning(name)) {
        return request_log::read(reader, frame, top, false);
    }
    let read_block = |reader: &mut Reader, top: &Record, rows: Range<usize>| {
        reader
            .with_rows(frame, rows, |reader, list| walk::rows(reader, list, top, frame.is_one_record(), has_a_harness));
    };
    read_block(reader, &top, first.clone());
    // Only the rows of a CSV file are sure to have places of their own, and nothing around them.
    let may_name_a_variant = frame.names.iter().any(|name| reader.meaning(&name.path()).col() == Some(Col::Variant));
    match reader
        .fork(may_name_a_variant)
        .filter(|_| matches!(frame.grid.origin, Origin::Delimited(_)) && frame.len() > ROWS.1)
    {
        Some(fork) => {
            let task = |rows| {
                fork.run(|reader| split(rows, ROWS.0).for_each(|rows| read_block(reader, &reader.blank(), rows)))
            };
            let tallies: Vec<_> =
                split(first.end..frame.len(), ROWS.1).collect::<Vec<_>>().into_par_iter().map(task).collect();
            tallies.into_iter().for_each(|tally| reader.join(tally));
        }
        None => blocks.for_each(|rows| read_block(reader, &top, rows)),
    }
}

fn split(rows: Range<usize>, most: usize) -> impl Iterator<Item = Range<usize>> {
    rows.clone().step_by(most).map(move |start| start..rows.end.min(start + most))
}
