//! Reads one file: its results, and what it says about the runs in or around it.

use std::sync::Arc;

use super::convert::{Reader, Record};
use super::formats::{power_log, side_files};
use super::syntax::{self, Document, Fault, Origin, Value, console, markdown};
use super::{describe, shape, stream, tables, walk};
use crate::schema::Col;
use crate::schema::account::{Account, Basis};
use crate::text::decode;

pub fn read(reader: &mut Reader, bytes: &[u8], document: &mut Document) -> Result<Arc<Vec<Account>>, Fault> {
    let outcome = results(reader, bytes, document).inspect_err(|_| document.clear());
    match reader.records {
        0 => account_for_others(reader, bytes, document.root(), outcome).map(Arc::new),
        _ => outcome.map(|()| account_for_own(reader, bytes, document.root())),
    }
}

fn results(reader: &mut Reader, bytes: &[u8], document: &mut Document) -> Result<(), Fault> {
    if side_files::skip_table(reader, bytes) {
        return Ok(());
    }
    let grids =
        syntax::parse(reader.artifact, bytes, &|grid| shape::judge(grid, &|name| reader.meaning(name)), document)?;
    if side_files::skip_sheets(reader, &grids) {
        return Ok(());
    }
    if let Some(first) = grids.first() {
        let label = (first.origin == Origin::Sheet).then_some("sheet");
        tables::read_all(reader, grids, label);
    } else if document.root().is_container() {
        walk::visit(reader, document.root(), reader.blank(), &mut None);
    } else if syntax::is_markdown(reader.artifact) {
        read_markdown(reader, &decode(bytes));
    }
    // A JSON log may hold a console block in one of its strings.
    if reader.format.is_none() && document.root().is_container() && console::is_console(&decode(bytes)) {
        document.clear();
        console::parse(&decode(bytes), document)?;
        walk::visit(reader, document.root(), reader.blank(), &mut None);
    }
    match reader.faults.iter().position(|fault| fault.code == "unparsable") {
        Some(at) if reader.records == 0 => Err(reader.faults.remove(at)),
        _ => Ok(()),
    }
}

/// Its tables mostly restate other files, so they are read only on request.
fn read_markdown(reader: &mut Reader, text: &str) {
    let mut grids = markdown::parse(text);
    grids.retain(|grid| shape::judge(grid, &|name| reader.meaning(name)).is_some_and(|fit| fit.has_figures));
    if reader.rules.reads_markdown {
        return tables::read_all(reader, grids, Some("section"));
    }
    let is_about_tokens = |grid: &&syntax::Grid| {
        grid.rows().take(40).any(|row| row.cells().any(|cell| reader.meaning(cell.text()).is_about_tokens()))
            || reader.meaning(&grid.name).is_about_tokens()
    };
    for place in grids.iter().filter(is_about_tokens).map(|grid| grid.row(0).place).collect::<Vec<_>>() {
        reader.note("markdown_table", "", &Record::default().inside(place), || {
            "a table of results in Markdown is not read, since most restate other files. To read it, set markdown = true on the source".to_owned()
        });
    }
}

/// What is said about a file's own runs, outside their records.
fn account_for_own(reader: &mut Reader, bytes: &[u8], root: Value) -> Arc<Vec<Account>> {
    let mut accounts = reader.accounts();
    if root.first().has(console::TITLE) {
        let lines = root.children().filter_map(|block| Some(block.place()?.number() as usize));
        Arc::make_mut(&mut accounts).extend(describe::around(&decode(bytes), &Vec::from_iter(lines)));
    }
    accounts
}

/// What a file without runs says about those around it.
fn account_for_others(
    reader: &mut Reader,
    bytes: &[u8],
    root: Value,
    outcome: Result<(), Fault>,
) -> Result<Vec<Account>, Fault> {
    let path = reader.artifact;
    // A file that is longer, and is no log, says in its start what it has to say.
    let text = decode(if syntax::is_log(path) { bytes } else { &bytes[..bytes.len().min(stream::LARGE as usize)] });
    let is_result = describe::looks_like_a_result(&text);
    match outcome {
        Err(fault) if is_result || !describe::is_meant_to_describe(path, &text) || fault.code == "too_large" => {
            return Err(fault);
        }
        Err(_) => return Ok(Vec::new()),
        Ok(()) => {}
    }
    let mut accounts = describe::file(path, &text, root);
    // A harness's file that gave no run says nothing about other runs.
    accounts.retain(|account| reader.format.is_none() || account.basis == Basis::System);
    // A server's own options have the words of a result too.
    let is_servers = |account: &Account| account.basis != Basis::Command && account.get(Col::Model).is_some();
    let is_settings = describe::is_named_as_settings(path) || accounts.iter().any(is_servers);
    if is_result && reader.format.is_none() && !is_settings && !describe::is_prose(path, &text) {
        // It may name a server, but only for itself.
        accounts.clear();
        if reader.findings.is_empty() && reader.faults.iter().all(|fault| fault.code != "unclear_shape") {
            reader.note("unread_result", "", &Default::default(), || {
                "it has the words and figures of a result, in a layout that is not read. `inferlake inspect FILE` shows what is found".to_owned()
            });
        }
    }
    if !is_result && reader.format.is_none() && !describe::is_prose(path, &text) {
        power_log::warn_if_unread(reader, &text, root, !accounts.is_empty());
    }
    if let Some(account) = accounts.first().filter(|_| reader.format.is_none()) {
        reader.format = Some(describe::format(account.basis));
    }
    Ok(accounts)
}
