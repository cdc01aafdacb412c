//! Shape: turns grids into frames, which have a record in each row. Of the vocabulary it only asks what a name means.
//! Where a shape is in doubt it adds the fault `unclear_shape`, and keeps the runs apart or leaves them out.

mod frame;
mod header;
mod headings;
mod layout;
mod lists;
mod merged;
mod pivot;
mod sections;
mod slices;
pub mod trees;
mod words;

pub use frame::{Frame, Name};
pub use header::Header;
pub use slices::{is_phase, is_warm_up, sums_up_rounds, without_warm_up};
pub use words::Knows;

use layout::Layout;

use super::syntax::{Fault, Fit, Grid, Origin};

/// The labels that keep runs apart when nothing else does.
const APART: &str = "heading";
const SECTION: &str = "part";

pub fn judge(grid: &Grid, knows: Knows) -> Option<Fit> {
    header::find(grid, knows).map(|(_, fit)| fit)
}

pub fn header(grid: &Grid, knows: Knows) -> Option<Header> {
    header::find(grid, knows).map(|(header, _)| header)
}

pub fn frames(grid: Grid, knows: Knows, faults: &mut Vec<Fault>) -> Vec<Frame> {
    let Some((header, fit)) = header::find(&grid, knows) else { return Vec::new() };
    let (origin, mut own) = (grid.origin, Vec::new());
    let (mut frames, mut to_pivot) = (Vec::new(), Vec::new());
    for (header, mut frame) in sections::split(grid, header, knows, &mut own) {
        if origin != Origin::Made && fit.has_figures {
            frame = merged::fill_down(frame, header.metric, knows, &mut own);
        }
        let layout = Layout::of(&frame, header.metric, knows, &mut own);
        if layout.as_ref().is_none_or(|layout| layout.metric.is_none() && layout.statistic.is_none()) {
            sections::drop_footers(&mut frame, &mut own);
        }
        match layout {
            Some(layout) => to_pivot.push((frame, layout)),
            None => frames.push(frame),
        }
    }
    frames.retain(|frame| {
        let Some(clock) = slices::clock(frame, knows) else { return frame.len() > 0 };
        let message = format!(
            "its rows differ only in {clock}, at even steps, so they are taken for moments of one run; left out. \
             If they are runs, number them in a column `round`"
        );
        Fault::at(frame.row(0).place, "unclear_shape", message).add_to(&mut own);
        false
    });
    sections::label_by_title(&mut frames);
    frames.extend(pivot::pivot(&to_pivot, knows, &mut own).into_iter().filter(|frame| frame.len() > 0));
    for mut fault in own {
        let is_all_broken = frames.is_empty() && fit.has_figures && fault.code == "bad_row" && origin != Origin::Drawn;
        fault.code = if is_all_broken { "unparsable" } else { fault.code };
        fault.add_to(faults);
    }
    let finished = |frame: Frame| {
        let mut frame = lists::unnest(frame, knows, faults);
        frame.learn_style(origin == Origin::Delimited(b';'), knows);
        frame
    };
    frames.into_iter().map(finished).collect()
}

/// The rows of a block from the midst of a table that has a record in each row, and the header at its end.
pub fn block(grid: Grid, header: Header, knows: Knows, faults: &mut Vec<Fault>) -> (Vec<Frame>, Option<Header>) {
    let (mut headers, mut frames): (Vec<Header>, Vec<Frame>) =
        sections::split(grid, header, knows, faults).into_iter().unzip();
    frames.iter_mut().for_each(|frame| sections::drop_footers(frame, faults));
    (frames, headers.pop().map(|header| Header { body: 0, ..header }))
}
