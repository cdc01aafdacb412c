//! `inferlake sql`.

use std::io::{IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use clap::Args;
use datafusion::error::DataFusionError;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::physical_plan::memory::MemoryStream;
use datafusion::prelude::SessionContext;
use datafusion::sql::parser::{DFParser, Statement};
use datafusion::sql::sqlparser::ast;
use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::tokenizer::{Token, Tokenizer};
use futures::TryStreamExt;
use rustyline::error::ReadlineError;

use super::arguments::{Common, Version};
use super::files::{write_file, write_parquet};
use super::output::{Format, Printer, text_rows};
use crate::engine::{self, Rows};
use crate::error::{describe, suggestion, usage};
use crate::lake::Snapshot;
use crate::progress::say;
use crate::schema;

/// Query the lake with DataFusion SQL, or open a prompt
#[derive(Args)]
#[command(after_help = "\
Examples:
  inferlake sql \"select hardware, max(total_tps_per_mw) from frontier group by hardware\"
  inferlake sql \"describe points\"
  inferlake sql --file query.sql --output result.parquet")]
pub struct Sql {
    /// The query [default: from stdin, or a prompt on a terminal]
    #[arg(conflicts_with = "file", allow_hyphen_values = true)]
    query: Option<String>,
    /// Read the query from this file
    #[arg(short, long)]
    file: Option<PathBuf>,
    /// Write the result to a .csv, .json, .md or .parquet file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// How to print rows [default: table]
    #[arg(long)]
    format: Option<Format>,
    /// Run on the Ballista scheduler at df://HOST:PORT
    #[arg(long, value_name = "URL")]
    cluster: Option<String>,
    #[command(flatten)]
    version: Version,
}

struct Shell {
    snapshot: Snapshot,
    session: SessionContext,
    format: Format,
}

impl Sql {
    pub async fn run(self, common: &Common) -> Result<()> {
        if let Some(option) =
            self.query.as_ref().filter(|query| query.starts_with('-') && query.len() > 1 && !query.contains('\n'))
        {
            return Err(usage!("there is no option {option}. See `inferlake sql --help`."));
        }
        let snapshot = self.version.snapshot(common).await?;
        let session = match &self.cluster {
            Some(url) => on_cluster(url, &snapshot).await?,
            None => snapshot.session()?,
        };
        let shell = Shell { snapshot, session, format: self.format.unwrap_or_default() };
        let text = match (self.query.filter(|query| query != "-"), &self.file) {
            (Some(query), _) => query.into_bytes(),
            (None, Some(file)) => std::fs::read(file)
                .map_err(|error| usage!("cannot read {}: {error}. Check the path.", file.display()))?,
            (None, None) if std::io::stdin().is_terminal() && self.output.is_none() => return shell.prompt().await,
            (None, None) => {
                let mut text = Vec::new();
                std::io::stdin().read_to_end(&mut text)?;
                text
            }
        };
        let mut statements = parse(&crate::text::decode(&text))?;
        match (&self.output, statements.len()) {
            (_, 0) => Err(usage!("there is no query. Pass one, or try `inferlake sql \"show tables\"`.")),
            (None, _) => shell.print(statements).await,
            (Some(file), 1) => shell.export(statements.remove(0), file, self.format).await,
            (Some(_), count) => Err(usage!("--output takes one query, and there are {count}. Run them one at a time.")),
        }
    }
}

impl Shell {
    async fn print(&self, statements: Vec<Statement>) -> Result<()> {
        for statement in statements {
            drain(self.execute(statement).await?, std::io::stdout(), self.format).await?;
        }
        Ok(())
    }

    async fn export(&self, statement: Statement, file: &Path, format: Option<Format>) -> Result<()> {
        let extension = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let format = match (&*extension, format) {
            ("parquet", _) => None,
            (_, Some(format)) => Some(format),
            ("csv", _) => Some(Format::Csv),
            ("json", _) => Some(Format::Json),
            ("md", _) => Some(Format::Markdown),
            _ => {
                return Err(usage!(
                    "cannot tell a format from {}. End it in .csv, .json or .parquet, or pass --format.",
                    file.display()
                ));
            }
        };
        let stream = self.execute(statement).await?;
        write_file(&self.snapshot, file, async |output| match format {
            Some(format) => drain(stream, output, format).await,
            None => write_parquet(stream, output).await,
        })
        .await
    }

    async fn execute(&self, statement: Statement) -> Result<SendableRecordBatchStream> {
        if let Statement::Statement(own) = &statement
            && let Some(Rows { schema, batches }) = self.dictionary(own)?
        {
            return Ok(Box::pin(MemoryStream::try_new(batches, schema, None)?));
        }
        let state = self.session.state();
        let is_missing = |name: &&str| {
            !self.snapshot.commit.tables.contains_key(*name) && !state.table_functions().contains_key(*name)
        };
        let references = state.resolve_table_references(&statement)?;
        let unknown =
            references.iter().filter(|table| table.schema().is_none()).map(|table| table.table()).find(is_missing);
        let plan = state.statement_to_plan(statement).await.map_err(|error| match unknown {
            Some(name) if error.to_string().contains("not found") => self.no_table(name),
            _ => wrong_query(error),
        })?;
        engine::read_only().verify_plan(&plan).map_err(|_| {
            usage!("only queries are allowed: `sql` cannot change the lake. To save a result, use --output.")
        })?;
        Ok(engine::with_json_as_text(self.session.execute_logical_plan(plan).await?)?.execute_stream().await?)
    }

    /// The answer to `show tables` or `describe TABLE`, with the descriptions that DataFusion does not know.
    fn dictionary(&self, statement: &ast::Statement) -> Result<Option<Rows>> {
        let tables = &self.snapshot.commit.tables;
        let rows: Vec<[String; 3]> = match statement {
            ast::Statement::ShowTables { .. } => {
                let about = |name| schema::table_description(name).unwrap_or("From the pipeline's own SQL.".into());
                tables.iter().map(|(name, table)| [name.clone(), table.rows().to_string(), about(name)]).collect()
            }
            ast::Statement::ExplainTable { table_name, .. } => {
                let name = table_name.to_string().trim_matches('"').to_lowercase();
                let columns = &tables.get(&name).ok_or_else(|| self.no_table(&name))?.columns;
                let about = |column| schema::description(&name, column).unwrap_or_default().to_owned();
                columns
                    .iter()
                    .map(|column| {
                        [column.name.clone(), format!("{:?}", column.kind).to_lowercase(), about(&column.name)]
                    })
                    .collect()
            }
            _ => return Ok(None),
        };
        let names = match statement {
            ast::Statement::ShowTables { .. } => ["table_name", "rows", "description"],
            _ => ["column_name", "data_type", "description"],
        };
        text_rows(names, &rows.iter().map(|row| row.each_ref().map(String::as_str)).collect::<Vec<_>>()).map(Some)
    }

    fn no_table(&self, name: &str) -> anyhow::Error {
        usage!(
            "there is no table `{name}`. {}",
            suggestion(name, self.snapshot.commit.tables.keys().map(String::as_str))
        )
    }

    async fn prompt(&self) -> Result<()> {
        let mut editor = rustyline::DefaultEditor::new()?;
        let history = std::env::home_dir().map(|home| home.join(".inferlake_history"));
        // There is none the first time.
        history.iter().for_each(|file| drop(editor.load_history(file)));
        let Snapshot { lake, commit } = &self.snapshot;
        say(format_args!(
            "Version {} of {}. End a query with `;`. Try `show tables;`, or `quit`.",
            commit.version, lake.store
        ));
        let mut text = String::new();
        loop {
            match editor.readline(if text.is_empty() { "inferlake> " } else { "        -> " }) {
                Ok(line) if text.is_empty() && ["quit", "exit", "\\q"].contains(&line.trim().trim_end_matches(';')) => {
                    break;
                }
                Ok(line) if text.is_empty() && line.trim().is_empty() => {}
                Ok(line) => text.push_str(&format!("{line}\n")),
                Err(ReadlineError::Interrupted) => text.clear(),
                Err(ReadlineError::Eof) => break,
                Err(error) => return Err(error.into()),
            }
            if is_whole(&text) {
                editor.add_history_entry(text.trim_end())?;
                let outcome = tokio::select! {
                    outcome = async { self.print(parse(&text)?).await } => outcome,
                    _ = tokio::signal::ctrl_c() => Err(anyhow!("cancelled")),
                };
                outcome.unwrap_or_else(|error| say(format_args!("error: {}", describe(&error))));
                text.clear();
            }
        }
        history.iter().try_for_each(|file| {
            editor.save_history(file).with_context(|| format!("cannot save the history to {}", file.display()))
        })
    }
}

/// Whether the text ends with a semicolon that is in no quotation or comment.
fn is_whole(text: &str) -> bool {
    let tokens = Tokenizer::new(&GenericDialect {}, text).tokenize().unwrap_or_default();
    tokens.iter().rfind(|token| !matches!(token, Token::Whitespace(_))) == Some(&Token::SemiColon)
}

fn parse(text: &str) -> Result<Vec<Statement>> {
    Ok(DFParser::parse_sql(&engine::bracket_arrows(text)).map_err(wrong_query)?.into())
}

fn wrong_query(error: DataFusionError) -> anyhow::Error {
    usage!("{}", engine::complaint(&error))
}

async fn drain(mut stream: SendableRecordBatchStream, output: impl Write, format: Format) -> Result<()> {
    let mut printer = Printer::new(output, format, stream.schema());
    while let Some(batch) = stream.try_next().await? {
        printer.write(&batch)?;
    }
    printer.finish()
}

#[cfg(feature = "cluster")]
async fn on_cluster(url: &str, snapshot: &Snapshot) -> Result<SessionContext> {
    let cluster = crate::cluster::Cluster::connect(url, &snapshot.lake.store).await?;
    let session = cluster.session().await?;
    for (name, table) in &snapshot.commit.tables {
        session.register_table(
            datafusion::common::TableReference::bare(name.as_str()),
            cluster.scan(&session, table)?.into_view(),
        )?;
    }
    Ok(session)
}

#[cfg(not(feature = "cluster"))]
async fn on_cluster(_: &str, _: &Snapshot) -> Result<SessionContext> {
    Err(engine::no_cluster())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_prompt_waits_for_a_semicolon_that_ends_the_query() {
        for (text, is_whole) in [
            ("select 1\n", false),
            ("select 'a;\n", false),
            ("select 1 -- a;\n", false),
            ("select 1; -- it's done\n", true),
            ("select 1 as \"it's\";\n", true),
        ] {
            assert_eq!(super::is_whole(text), is_whole, "{text}");
        }
    }
}
