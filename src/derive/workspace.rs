//! A set of named tables in which a model is run the first time that it is asked for.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, bail};
use arrow::util::pretty::pretty_format_batches;
use datafusion::catalog::TableProvider;
use datafusion::common::{DFSchema, TableReference};
use datafusion::datasource::ViewTable;
use datafusion::error::DataFusionError;
use datafusion::execution::{SendableRecordBatchStream, SessionState};
use datafusion::logical_expr::{EmptyRelation, Expr, LogicalPlan};
use datafusion::physical_plan::stream::EmptyRecordBatchStream;
use datafusion::physical_plan::{ExecutionPlan, execute_stream};
use datafusion::prelude::{DataFrame, SessionContext};
use datafusion::sql::parser::Statement;
use datafusion::sql::sqlparser::ast::Query;
use futures::future::BoxFuture;
use futures::{FutureExt, TryStreamExt};

use super::engine::Engine;
use super::input::{Input, filtered};
use super::models::{Kept, Model, Scope};
use super::parameters::Parameters;
use super::plans::{Held, HeldRows};
use super::user_sql::{self, UserSql};
use super::{query, rewrite, seed, wide};
use crate::engine::{self, Rows};
use crate::error::{describe, suggestion, usage};
use crate::lake::{Scan, Table};
use crate::progress::{Progress, Verbosity};
use crate::schema::{self, DECLARED};

/// Fewer rows than this are quicker on one thread.
const ROWS_FOR_THREADS: usize = 40_000;

pub(super) enum Models {
    BuiltIn(Scope),
    Users(UserSql),
}

pub struct Workspace {
    engine: Engine,
    session: SessionContext,
    threads: usize,
    pub parameters: Parameters,
    models: Models,
    inputs: HashMap<String, Input>,
    running: Vec<String>,
}

impl Workspace {
    pub(super) fn new(engine: &Engine, models: Models, parameters: Parameters, threads: usize) -> Self {
        let session = match models {
            Models::BuiltIn(scope) => {
                let mut session = engine::session_for_built_in(&engine.resources, threads);
                session.register_relation_planner(Arc::new(wide::WideSelects)).expect("it only adds to a list");
                // They slow all planning, so only a session that meets a user's predicate has them.
                if scope == Scope::Question || parameters.has_retractions() {
                    engine::allow_arrows(&mut session);
                }
                session
            }
            Models::Users(_) => engine::session(&engine.resources, threads),
        };
        engine.lake.store.register(&session);
        let (inputs, running) = Default::default();
        Self { engine: engine.clone(), session, threads, parameters, models, inputs, running }
    }

    pub fn silent(mut self) -> Self {
        self.engine.progress = Progress::new(Verbosity::Quiet);
        self
    }

    /// Provides a table, in place of any model of that name.
    pub fn hold(&mut self, name: &str, rows: Rows) -> Result<()> {
        let partitions = if rows.count() < ROWS_FOR_THREADS { 1 } else { self.threads };
        let provider: Arc<dyn TableProvider> = match rows.count() {
            // Told that a table is empty, the optimizer drops every branch of a query that depends on it.
            0 => {
                let schema = Arc::new(DFSchema::try_from(rows.schema.clone())?);
                let empty = LogicalPlan::EmptyRelation(EmptyRelation { produce_one_row: false, schema });
                Arc::new(ViewTable::new(empty, None))
            }
            count => Arc::new(Held::new(name, rows.schema.clone(), count, partitions)),
        };
        self.register(name, provider, Input::Held(rows))
    }

    /// Provides a table that is in the lake.
    pub fn attach(&mut self, name: &str, table: &Table) -> Result<()> {
        self.attach_where(name, table, None)
    }

    /// Provides those of its rows that meet a condition.
    pub fn attach_where(&mut self, name: &str, table: &Table, condition: Option<Expr>) -> Result<()> {
        if table.rows() == 0 {
            return self.hold(name, Rows::empty(table.schema()));
        }
        let scan = self.session.read_table(Arc::new(Scan::new(&self.engine.lake, table)))?;
        let view = filtered(scan, condition.as_ref())?.into_view();
        self.register(name, view, Input::Stored(table.clone(), condition.map(Box::new)))
    }

    /// Reads an attached table into memory, since several models need it.
    pub async fn load(&mut self, name: &str) -> Result<()> {
        let stream = self.session.table(name).await?.execute_stream().await?;
        self.keep(name, stream).await.map(drop)
    }

    /// The rows of a table that satisfy a user's predicate, and the columns that it names.
    pub async fn filter(&mut self, name: &str, predicate: &str) -> Result<(Rows, Vec<String>)> {
        let wrong = |error: DataFusionError| {
            usage!("the filter `{predicate}` is no SQL predicate on {name}: {}", engine::complaint(&error))
        };
        let table = self.session.table(name).await?;
        let predicate = table.parse_sql_expr(&engine::bracket_arrows(predicate)).map_err(wrong)?;
        let columns = predicate.column_refs().iter().map(|column| column.name.clone()).collect();
        let schema = table.schema().inner().clone();
        let plan = table.filter(predicate).map_err(wrong)?.into_unoptimized_plan();
        let batches = DataFrame::new(self.state(&[name.to_owned()]), plan).collect().await.map_err(wrong)?;
        Ok((Rows { schema: batches.first().map_or(schema, |batch| batch.schema()), batches }, columns))
    }

    /// A model's rows, which stay for the models that refer to it. If it is skipped, they have no columns.
    pub async fn rows(&mut self, name: &str) -> Result<Rows> {
        if let Some(Input::Held(rows)) = self.inputs.get(name) {
            return Ok(rows.clone());
        }
        let stream = self.stream(name).await?;
        self.keep(name, stream).await
    }

    /// A model's rows as they come, for one that no other reads.
    pub fn stream<'a>(&'a mut self, name: &'a str) -> BoxFuture<'a, Result<SendableRecordBatchStream>> {
        async move {
            if let Models::Users(own) = &self.models {
                return self.run_users(name, &own.tables[name].clone()).await;
            }
            let model = self.model(name)?;
            for needed in &model.needs {
                self.provide(needed).await?;
            }
            if !model.needs.is_empty() && model.needs.iter().all(|needed| self.inputs[*needed].size() == 0) {
                let columns = DECLARED.get(name).into_iter().flat_map(|table| &table.columns);
                return Ok(Box::pin(EmptyRecordBatchStream::new(schema::arrow_schema(columns))) as _);
            }
            self.run_built_in(model).await
        }
        .boxed()
    }

    /// Fails if the built-in or user's check of that name returns a row.
    pub async fn check(&mut self, name: &str) -> Result<()> {
        let mut stream = match &self.models {
            Models::Users(own) => self.run_users(&format!("checks/{name}"), &own.checks[name].clone()).await?,
            Models::BuiltIn(_) => self.stream(name).await?,
        };
        while let Some(batch) = stream.try_next().await.with_context(|| format!("cannot run the check {name}"))? {
            if batch.num_rows() > 0 {
                let first = pretty_format_batches(&[batch.slice(0, batch.num_rows().min(5))])?;
                bail!(
                    "the check {name} failed, so nothing is published. It must return no row, and its first are:\n{first}"
                );
            }
        }
        Ok(())
    }

    async fn keep(&mut self, name: &str, stream: SendableRecordBatchStream) -> Result<Rows> {
        let started = Instant::now();
        let rows = Rows::collect(stream).await.with_context(|| format!("cannot derive {name}"))?;
        self.engine.progress.detail(format_args!("{name}: {} rows in {:.1?}", rows.count(), started.elapsed()));
        self.hold(name, rows.clone())?;
        Ok(rows)
    }

    fn model(&self, name: &str) -> Result<&'static Model> {
        let Models::BuiltIn(scope) = self.models else { bail!("there is no table {name}") };
        Model::find(name, scope).with_context(|| format!("there is no model {name} in the scope {scope}"))
    }

    async fn provide(&mut self, name: &str) -> Result<()> {
        match &self.models {
            _ if self.inputs.contains_key(name) || self.session.table_function(name).is_ok() => Ok(()),
            Models::Users(own) if !own.tables.contains_key(name) => Err(anyhow!(
                "there is no table `{name}`. {}",
                suggestion(name, self.inputs.keys().chain(own.tables.keys()).map(String::as_str))
            )),
            _ => self.rows(name).await.map(drop),
        }
    }

    /// A model's query, with its views inside it and the other tables that it reads provided.
    fn fitted(&mut self, model: &'static Model) -> BoxFuture<'_, Result<Query>> {
        async move {
            let sql = self.parameters.render(model)?;
            let mut query = query::parse(&sql).with_context(|| format!("cannot parse {}", model.path))?;
            for name in query::references(&query::statement(query.clone()))? {
                let view = self.model(&name).ok().filter(|other| other.kept == Kept::View);
                if let Some(view) = view.filter(|_| !self.inputs.contains_key(&name)) {
                    rewrite::inline(&mut query, &name, &self.fitted(view).await?);
                    continue;
                }
                self.provide(&name).await?;
                let Some(input) = self.inputs.get(&name) else { continue };
                if input.is_skipped() {
                    rewrite::leave_out(&mut query, &name);
                }
                input.months().inspect(|months| rewrite::list_months(&mut query, &name, months));
            }
            Ok(query)
        }
        .boxed()
    }

    fn run_built_in(&mut self, model: &'static Model) -> BoxFuture<'_, Result<SendableRecordBatchStream>> {
        async move {
            let statement = query::statement(self.fitted(model).await?);
            let references = query::references(&statement)?;
            // A skipped model that could not be left out is run after all, for its columns.
            for name in &references {
                if self.inputs.get(name).is_some_and(Input::is_skipped) {
                    let stream = self.run_built_in(self.model(name)?).await?;
                    self.keep(name, stream).await?;
                }
            }
            with_room(self.run(model.name, statement, &references)).await
        }
        .boxed()
    }

    async fn run_users(&mut self, name: &str, query: &user_sql::Query) -> Result<SendableRecordBatchStream> {
        let named = |error: anyhow::Error| match error.downcast_ref::<DataFusionError>() {
            _ if error.is::<crate::UsageError>() => error,
            Some(cause) => usage!("{}: {}", query.file.display(), engine::complaint(cause)),
            None => usage!("{}: {}", query.file.display(), describe(&error)),
        };
        let run = async {
            if query.is_csv() {
                return Ok(seed::rows(&query.sql)
                    .map_err(|error| anyhow!("{error}. Save it as CSV with a header."))?
                    .stream());
            }
            if self.running.iter().any(|running| running == name) {
                bail!("tables refer to each other in a circle: {} → {name}", self.running.join(" → "));
            }
            let statement =
                self.session.state().sql_to_statement(&engine::bracket_arrows(&query.sql), &Default::default())?;
            let references = query::references(&statement)?;
            self.running.push(name.to_owned());
            for name in &references {
                self.provide(name).await?;
            }
            self.running.pop();
            with_room(self.run(name, statement, &references)).await
        };
        run.await.map_err(named)
    }

    async fn run(&self, model: &str, statement: Statement, references: &[String]) -> Result<SendableRecordBatchStream> {
        let (started, mut state) = (Instant::now(), self.state(references));
        let options = state.config_mut().options_mut();
        if references.iter().filter_map(|name| self.inputs.get(name)).all(|input| input.size() < ROWS_FOR_THREADS) {
            options.execution.target_partitions = 1;
        }
        // A join that wants few of the stored points then decodes only those. Such a plan is not used again.
        // The deployment scope wants most points of the months that it reads.
        let is_choosy = matches!(self.models, Models::BuiltIn(scope) if scope != Scope::Deployment);
        let scans_points = |name: &String| name == "points" && matches!(self.inputs.get(name), Some(Input::Stored(..)));
        if references.iter().any(scans_points) && is_choosy {
            options.set("datafusion.optimizer.enable_dynamic_filter_pushdown", "true")?;
            options.execution.parquet.pushdown_filters = true;
        }
        // Shuffling what each partition has gathered of them would copy every timing.
        if references.iter().any(|name| name == "requests") && matches!(self.models, Models::BuiltIn(_)) {
            options.optimizer.repartition_aggregations = false;
            self.engine.resources.make_room_for(self.inputs["requests"].size(), &mut state)?;
        }
        let planned = async {
            #[cfg(feature = "cluster")]
            if let Some(stream) = self.distribute(&statement.to_string(), references).await? {
                return Ok(stream);
            }
            anyhow::Ok(execute_stream(self.plan(&state, statement, references).await?, state.task_ctx())?)
        };
        let stream = planned.await.with_context(|| format!("cannot plan {model}"))?;
        self.engine.progress.detail(format_args!("{model}: planned in {:.1?}", started.elapsed()));
        Ok(stream)
    }

    /// A state in which plans find the rows of these tables.
    fn state(&self, tables: &[String]) -> SessionState {
        let held = |name: &String| Some((name.clone(), self.inputs.get(name)?.held()?.batches.clone()));
        let mut state = self.session.state();
        state.config_mut().set_extension(Arc::new(HeldRows(tables.iter().filter_map(held).collect())));
        state
    }

    async fn plan(
        &self,
        state: &SessionState,
        statement: Statement,
        tables: &[String],
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let shape = |name: &String| {
            let rows = self.inputs.get(name)?.held()?;
            Some((rows.schema.clone(), rows.count().checked_ilog10().map(|digits| digits / 3)))
        };
        let shapes =
            tables.iter().map(shape).collect::<Option<_>>().filter(|_| matches!(self.models, Models::BuiltIn(_)));
        let shape = shapes.map(|tables| (statement.to_string(), state.config().target_partitions(), tables));
        let plan = async {
            let plan = match self.models {
                Models::BuiltIn(_) => wide::plan(state, query::of(statement).expect("each model is a query")).await?,
                Models::Users(_) => state.statement_to_plan(statement).await?,
            };
            engine::read_only().verify_plan(&plan)?;
            match self.models {
                Models::BuiltIn(_) => state.create_physical_plan(&plan).await,
                Models::Users(_) => {
                    engine::with_json_as_text(DataFrame::new(state.clone(), plan))?.create_physical_plan().await
                }
            }
        };
        Ok(match shape {
            Some(shape) => self.engine.plans.get(shape, plan).await?,
            None => plan.await?,
        })
    }

    /// Sends a model to the cluster if it reads a table from the lake, since only those can outgrow a machine.
    /// The cluster lacks the JSON arrows.
    #[cfg(feature = "cluster")]
    async fn distribute(&self, sql: &str, references: &[String]) -> Result<Option<SendableRecordBatchStream>> {
        let inputs: Vec<_> = references.iter().filter_map(|name| self.inputs.get_key_value(name)).collect();
        let is_large = inputs.iter().any(|(_, input)| matches!(input, Input::Stored(..)));
        let Some(cluster) = self.engine.cluster.as_ref().filter(|_| is_large && !sql.contains("->")) else {
            return Ok(None);
        };
        let session = cluster.session().await?;
        for (name, input) in inputs {
            let table = match input {
                Input::Held(rows) => cluster.stage(&session, rows).await?,
                Input::Stored(table, condition) => filtered(cluster.scan(&session, table)?, condition.as_deref())?,
            };
            session.register_table(TableReference::bare(name.as_str()), table.into_view())?;
        }
        Ok(Some(cluster.run(session.sql_with_options(sql, engine::read_only()).await?).await?))
    }

    fn register(&mut self, name: &str, provider: Arc<dyn TableProvider>, input: Input) -> Result<()> {
        self.session.deregister_table(TableReference::bare(name))?;
        self.session.register_table(TableReference::bare(name), provider)?;
        self.inputs.insert(name.to_owned(), input);
        Ok(())
    }
}

/// Planning recurses deeper than the threads of a program that calls the library may allow. The box keeps its syntax
/// trees out of every future around it.
fn with_room<T>(planning: impl Future<Output = T>) -> impl Future<Output = T> {
    const STACK_BYTES: usize = 4 << 20;
    let mut planning = Box::pin(planning);
    std::future::poll_fn(move |context| {
        stacker::maybe_grow(STACK_BYTES, 2 * STACK_BYTES, || planning.poll_unpin(context))
    })
}
