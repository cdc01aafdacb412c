//! `->` and `->>`, which take a value from JSON text.

use std::sync::Arc;

use datafusion::common::DFSchema;
use datafusion::error::Result;
use datafusion::execution::FunctionRegistry;
use datafusion::logical_expr::planner::{ExprPlanner, PlannerResult, RawBinaryExpr};
use datafusion::logical_expr::{Expr, Operator};
use datafusion::prelude::SessionContext;
use datafusion::sql::sqlparser::ast::BinaryOperator;
use datafusion_functions_json::udfs::{json_as_text_udf, json_get_udf};

pub fn register(session: &mut SessionContext) {
    session.register_expr_planner(Arc::new(ArrowsBindTightly)).expect("a session takes planners");
    datafusion_functions_json::register_all(session).expect("a session takes functions");
}

/// The parser reads `labels->>'a' = 'x'` as `labels->>('a' = 'x')`. This gives an arrow the operands next to it.
#[derive(Debug)]
struct ArrowsBindTightly;

impl ExprPlanner for ArrowsBindTightly {
    fn plan_binary_op(&self, mut raw: RawBinaryExpr, _: &DFSchema) -> Result<PlannerResult<RawBinaryExpr>> {
        let function = match raw.op {
            BinaryOperator::Arrow => json_get_udf(),
            BinaryOperator::LongArrow => json_as_text_udf(),
            _ => return Ok(PlannerResult::Original(raw)),
        };
        if last_operand(&mut raw.left).is_none() && first_operand(&mut raw.right).is_none() {
            return Ok(PlannerResult::Original(raw));
        }
        let (mut left, mut right) = (raw.left, raw.right);
        let joins_text = matches!(&right, Expr::BinaryExpr(binary) if binary.op == Operator::StringConcat);
        let (json, key) = (innermost(&mut left, last_operand), innermost(&mut right, first_operand));
        let value = function.call(vec![json.clone(), key.clone()]);
        // `||` binds tighter than any comparison on the other side.
        Ok(PlannerResult::Planned(if joins_text {
            *key = value;
            *json = right;
            left
        } else {
            *json = value;
            *key = left;
            right
        }))
    }
}

fn innermost(mut expr: &mut Expr, operand: fn(&mut Expr) -> Option<&mut Expr>) -> &mut Expr {
    while operand(expr).is_some() {
        expr = operand(expr).expect("it has one");
    }
    expr
}

fn first_operand(expr: &mut Expr) -> Option<&mut Expr> {
    match expr {
        Expr::BinaryExpr(binary) => Some(&mut binary.left),
        Expr::Like(like) | Expr::SimilarTo(like) => Some(&mut like.expr),
        Expr::Between(between) => Some(&mut between.expr),
        Expr::InList(list) => Some(&mut list.expr),
        Expr::InSubquery(query) => Some(&mut query.expr),
        Expr::IsNull(operand) | Expr::IsNotNull(operand) => Some(operand),
        _ => None,
    }
}

fn last_operand(expr: &mut Expr) -> Option<&mut Expr> {
    match expr {
        Expr::BinaryExpr(binary) => Some(&mut binary.right),
        Expr::Like(like) | Expr::SimilarTo(like) => Some(&mut like.pattern),
        Expr::Between(between) => Some(&mut between.high),
        _ => None,
    }
}
