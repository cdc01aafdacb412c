//! Plans the columns that a select only passes on. DataFusion spells out the name of each item once for every other,
//! which takes most of the planning where a table has a hundred columns.

use std::convert::Infallible;
use std::ops::ControlFlow;
use std::sync::Arc;

use datafusion::common::{Column, TableReference, internal_err};
use datafusion::error::Result;
use datafusion::execution::SessionState;
use datafusion::logical_expr::expr_rewriter::normalize_col;
use datafusion::logical_expr::planner::{PlannedRelation, RelationPlanner, RelationPlannerContext, RelationPlanning};
use datafusion::logical_expr::utils::{expand_qualified_wildcard, expand_wildcard};
use datafusion::logical_expr::{Expr as Planned, LogicalPlan, Projection};
use datafusion::sql::sqlparser::ast::{
    Expr, GroupByExpr, Query, SelectItem, SetExpr, TableFactor, Value, VisitMut, VisitorMut, visit_expressions,
    visit_relations,
};

use super::{query, rewrite};

/// So many named columns are as slow as a `*`.
const MANY_COLUMNS: usize = 24;

/// `state` has [`WideSelects`], which DataFusion asks only about what stands in a `from`.
pub async fn plan(state: &SessionState, mut query: Query) -> Result<LogicalPlan> {
    let ControlFlow::Continue(()) = query.visit(&mut InlineWideTables);
    if !is_wide(&query) {
        return state.statement_to_plan(query::statement(query)).await;
    }
    let mut around = query::parse("select 1 from wide").expect("it is a query");
    rewrite::inline(&mut around, "wide", &query);
    let around = state.statement_to_plan(query::statement(around)).await?;
    Ok(around.inputs()[0].inputs()[0].clone())
}

#[derive(Debug)]
pub struct WideSelects;

impl RelationPlanner for WideSelects {
    fn plan_relation(&self, table: TableFactor, context: &mut dyn RelationPlannerContext) -> Result<RelationPlanning> {
        let (mut subquery, alias) = match table {
            TableFactor::Derived { lateral: false, subquery, alias, .. } if is_wide(&subquery) => (subquery, alias),
            other => return Ok(RelationPlanning::Original(other.into())),
        };
        let SetExpr::Select(select) = &mut *subquery.body else { return internal_err!("it is no select") };
        let items = std::mem::take(&mut select.projection);
        // It may compute nothing.
        let filler = SelectItem::ExprWithAlias { expr: Expr::value(Value::Null), alias: "".into() };
        select.projection.extend(items.iter().filter(|item| passed(item) == 0).cloned().chain([filler]));
        let narrow = context.plan(TableFactor::Derived { lateral: false, subquery, alias: None, sample: None })?;
        let LogicalPlan::Projection(Projection { expr, input, .. }) = narrow else {
            return internal_err!("a select is no projection");
        };

        let (mut computed, mut columns, schema) = (expr.into_iter(), Vec::new(), input.schema());
        for item in items {
            match item {
                SelectItem::Wildcard(_) => columns.extend(expand_wildcard(schema, &input, None)?),
                SelectItem::QualifiedWildcard(table, _) => {
                    let table = TableReference::from(table.to_string().trim_end_matches(".*"));
                    columns.extend(expand_qualified_wildcard(&table, schema, None)?);
                }
                SelectItem::UnnamedExpr(Expr::Identifier(name)) => {
                    let name = context.normalize_ident(name);
                    columns.push(match schema.qualified_field_with_unqualified_name(&name) {
                        Ok(field) => Planned::from(field),
                        // Both sides of a `using` have it.
                        Err(_) => normalize_col(Planned::Column(Column::from_name(name)), &input)?,
                    });
                }
                _ => columns.extend(computed.next()),
            }
        }
        let plan = LogicalPlan::Projection(Projection::try_new(columns, Arc::clone(&input))?);
        Ok(RelationPlanning::Planned(PlannedRelation::new(plan, alias).into()))
    }
}

/// About how many columns an item passes on.
fn passed(item: &SelectItem) -> usize {
    match item {
        SelectItem::Wildcard(_) | SelectItem::QualifiedWildcard(..) => MANY_COLUMNS,
        SelectItem::UnnamedExpr(Expr::Identifier(_)) => 1,
        _ => 0,
    }
}

/// Whether it passes on many columns, and only works on one row at a time.
fn is_wide(query: &Query) -> bool {
    let Some(select) = query.body.as_select().filter(|_| query.order_by.is_none() && query.limit_clause.is_none())
    else {
        return false;
    };
    let spans_rows = |expr: &Expr| match expr {
        Expr::Function(call) if call.over.is_some() || call.name.to_string() == "unnest" => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    };
    let has_options = |item: &SelectItem| passed(item) > 1 && !item.to_string().ends_with('*');
    select.projection.iter().map(passed).sum::<usize>() >= MANY_COLUMNS
        && matches!(&select.group_by, GroupByExpr::Expressions(keys, _) if keys.is_empty())
        && (select.distinct.is_none() && select.qualify.is_none())
        && !select.projection.iter().any(has_options)
        && visit_expressions(&select.projection, spans_rows).is_continue()
}

/// Moves each wide table of a `with` to the one place that reads it.
struct InlineWideTables;

impl VisitorMut for InlineWideTables {
    type Break = Infallible;

    fn post_visit_query(&mut self, query: &mut Query) -> ControlFlow<Infallible> {
        let mut kept = Vec::new();
        while let Some(later) = query.with.as_mut().filter(|with| !with.cte_tables.is_empty()) {
            let table = later.cte_tables.remove(0);
            let name = &table.alias.name.value;
            if table.alias.columns.is_empty() && is_wide(&table.query) && readers(query, name) == 1 {
                rewrite::inline(query, name, &table.query);
            } else {
                kept.push(table);
            }
        }
        query.with = query.with.take().filter(|_| !kept.is_empty());
        query.with.iter_mut().for_each(|with| with.cte_tables.append(&mut kept));
        ControlFlow::Continue(())
    }
}

fn readers(query: &Query, name: &str) -> usize {
    let mut count = 0;
    let ControlFlow::<Infallible>::Continue(()) = visit_relations(query, |table| {
        count += usize::from(table.to_string() == name);
        ControlFlow::Continue(())
    });
    count
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::{Resources, session_for_built_in};

    #[tokio::test]
    async fn the_plan_is_datafusions_own() {
        let tables = "with t (a, b) as (values (1, 2)), u (a, c) as (values (1, 3))";
        let names = Vec::from_iter((0..MANY_COLUMNS).map(|at| format!("c{at}"))).join(", ");
        let many = names.replace('c', "a as c");
        for rest in [
            ", v as (select b + 1 as d, t.*, c from t left join u on t.a = u.a) select *, d * 2 as e from v where c > 0",
            ", v as (select * from t join u using (a)) select v.*, w.b as e from v join v as w on v.a = w.a",
            ", v as (select *, sum(a) over () as d from t) select *, unnest([a, d]) as e from v",
            ", v as (select * exclude (b) from t) select distinct * from v",
            &format!(", v as (select a, {many} from t) select {names}, a, c + 1 as d from v join u using (a)"),
        ] {
            let session = session_for_built_in(&Resources::new(Default::default()).unwrap(), 1);
            let query = query::parse(&format!("{tables}{rest}")).unwrap();
            let expected = session.state().statement_to_plan(query::statement(query.clone())).await.unwrap();
            session.register_relation_planner(Arc::new(WideSelects)).unwrap();
            let found = plan(&session.state(), query).await.unwrap();
            assert_eq!(found.display_indent_schema().to_string(), expected.display_indent_schema().to_string());
        }
    }
}
