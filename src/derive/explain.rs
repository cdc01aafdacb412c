//! A model as a reader wants it: its SQL with the column lists written out, and what it reads.

use std::fmt::Write;

use anyhow::Result;

use super::models::{MODELS, Model, Scope, template};
use super::{Parameters, UserSql, query};
use crate::error::{suggestion, usage};
use crate::schema::table_description;

const WIDTH: usize = 120;

/// Comments and one query.
pub fn explain(name: &str, parameters: &Parameters, user_sql: &UserSql) -> Result<String> {
    let name = name.to_lowercase();
    let (mut text, reads) = match (user_sql.tables.get(&name), of_runs().find(|model| model.name == name)) {
        (Some(own), _) if own.is_csv() => (format!("-- The rows of {}\n", own.file.display()), Vec::new()),
        (Some(own), _) => {
            let parsed = query::parse(&own.sql).map_err(|error| usage!("{}: {error}", own.file.display()))?;
            (format!("-- {}\n{}\n", own.file.display(), own.sql.trim()), query::references(&query::statement(parsed))?)
        }
        (_, Some(model)) => {
            (format!("-- sql/{}\n{}", model.path, tidy(&parameters.render(model)?)), reads(model, parameters)?)
        }
        _ => {
            let known = of_runs().map(|model| model.name).chain(user_sql.tables.keys().map(String::as_str));
            return Err(usage!("no query makes `{name}`. {}", suggestion(&name, known)));
        }
    };
    text += if reads.is_empty() { "" } else { "\n-- It reads:\n" };
    for table in reads {
        let header = Model::named(&table).and_then(|model| template(model.path)?.lines().next()?.strip_prefix("-- "));
        let about = match table_description(&table) {
            _ if user_sql.tables.contains_key(&table) => "Your own table.".to_owned(),
            Some(about) => about,
            None => header.map_or("What the run read or was given.", first_clause).to_owned(),
        };
        writeln!(text, "--   {table}: {about}")?;
    }
    Ok(text)
}

fn of_runs() -> impl Iterator<Item = &'static Model> {
    MODELS.iter().filter(|model| model.scopes[0] != Scope::Question)
}

/// By the names of their models, in any scope of a run.
fn reads(model: &Model, parameters: &Parameters) -> Result<Vec<String>> {
    let mut tables = Vec::new();
    for name in query::references(&query::statement(query::parse(&parameters.render(model)?)?))? {
        let scopes = model.scopes.iter().filter(|scope| **scope != Scope::Question);
        tables.extend(scopes.map(|scope| Model::find(&name, *scope).map_or(name.clone(), |other| other.name.into())));
    }
    tables.retain(|table| table != "range");
    tables.sort();
    tables.dedup();
    Ok(tables)
}

fn first_clause(header: &str) -> &str {
    header.split([':', '.']).next().unwrap_or(header)
}

/// Without the lines that Jinja leaves blank, and with long lists wrapped.
fn tidy(sql: &str) -> String {
    let (mut text, mut before) = (String::new(), "--");
    for line in sql.lines() {
        if line.trim().is_empty() && (!line.is_empty() || before.is_empty() || before.starts_with("--")) {
            continue;
        }
        let (indent, mut width, mut quotes) = (line.len() - line.trim_start().len(), 0, 0);
        for part in line.split_inclusive(", ") {
            if width > indent && width + part.len() > WIDTH && quotes % 2 == 0 && !line.contains("-- ") {
                text.truncate(text.trim_end().len());
                text += &format!("\n{:indent$}", "");
                width = indent;
            }
            text += part;
            (width, quotes) = (width + part.len(), quotes + part.matches('\'').count());
        }
        text += "\n";
        before = line;
    }
    text
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn what_is_printed_is_the_query_that_runs() {
        let parameters = Parameters::default();
        for model in of_runs() {
            let printed = explain(model.name, &parameters, &UserSql::default()).unwrap();
            assert_eq!(query::parse(&printed).unwrap(), query::parse(&parameters.render(model).unwrap()).unwrap());
        }
    }

    /// A mart is a box, and so is each folder of other models.
    #[test]
    fn the_picture_of_the_lineage_is_current() {
        let node = |model: &Model| match model.path.rsplit('/').nth(1).unwrap() {
            "marts" => format!("{0}[{0}]", model.name),
            "checks" => "quality_([quality/])".to_owned(),
            folder => format!("{folder}_([{folder}/])"),
        };
        let mut edges = BTreeSet::new();
        for model in of_runs().filter(|model| !model.path.starts_with("quality/")) {
            let tables = reads(model, &Parameters::default()).unwrap();
            let from = tables.iter().map(|table| Model::named(table).map_or("read_[(as read)]".to_owned(), node));
            edges
                .extend(from.filter(|from| *from != node(model)).map(|from| format!("  {from} --> {}\n", node(model))));
        }
        let file = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/sql.md");
        let page = std::fs::read_to_string(file).unwrap();
        let picture = format!("```mermaid\nflowchart TD\n{}```", String::from_iter(edges));
        let current = crate::text::regex("(?s)```mermaid.*?```").replace(&page, picture.as_str()).into_owned();
        if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
            std::fs::write(file, &current).unwrap();
        }
        assert!(std::fs::read_to_string(file).unwrap().contains(&picture), "run with UPDATE_SNAPSHOTS=1");
    }
}
