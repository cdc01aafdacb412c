//! A quicker `coalesce` that works out every argument for every row, where none of them can fail.
//!
//! DataFusion's own becomes a `case` that names each argument twice and picks rows apart for each, which is slow to
//! plan and to run.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, PrimitiveArray};
use arrow::buffer::NullBuffer;
use arrow::compute::kernels::zip::zip;
use arrow::compute::{interleave, is_not_null};
use arrow::datatypes::{ArrowPrimitiveType, DataType, FieldRef, Float64Type, Int64Type};
use datafusion::common::tree_node::TreeNode;
use datafusion::error::Result;
use datafusion::functions::core::coalesce;
use datafusion::logical_expr::simplify::{ExprSimplifyResult, SimplifyContext};
use datafusion::logical_expr::{
    BinaryExpr, Cast, ColumnarValue, Expr, Operator, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl,
    Signature,
};

const INFALLIBLE: [&str; 10] =
    ["coalesce", "nullif", "greatest", "least", "slashed", "hash_key", "printed_decimals", "round", "log2", "power"];

pub fn eager_coalesce() -> ScalarUDF {
    ScalarUDF::from(Eager(coalesce()))
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Eager(Arc<ScalarUDF>);

impl ScalarUDFImpl for Eager {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn signature(&self) -> &Signature {
        self.0.signature()
    }

    fn coerce_types(&self, types: &[DataType]) -> Result<Vec<DataType>> {
        self.0.coerce_types(types)
    }

    fn return_type(&self, types: &[DataType]) -> Result<DataType> {
        self.0.return_type(types)
    }

    fn return_field_from_args(&self, arguments: ReturnFieldArgs) -> Result<FieldRef> {
        self.0.return_field_from_args(arguments)
    }

    fn simplify(&self, arguments: Vec<Expr>, context: &SimplifyContext) -> Result<ExprSimplifyResult> {
        for argument in arguments.iter().skip(1) {
            if argument.exists(|part| can_fail(part, context))? {
                return self.0.simplify(arguments, context);
            }
        }
        Ok(ExprSimplifyResult::Original(arguments))
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let rows = call.number_rows;
        let mut found = call.args[0].to_array(rows)?;
        for next in &call.args[1..] {
            found = match (found.logical_null_count(), next) {
                (0, _) => break,
                (_, ColumnarValue::Scalar(next)) if next.is_null() => continue,
                (missing, _) if missing == rows => next.to_array(rows)?,
                (_, ColumnarValue::Array(next)) if next.logical_null_count() == rows => continue,
                _ if next.data_type() == DataType::Float64 => fill::<Float64Type>(&found, &next.to_array(rows)?),
                _ if next.data_type() == DataType::Int64 => fill::<Int64Type>(&found, &next.to_array(rows)?),
                _ if next.data_type() == DataType::Boolean => fill_flags(&found, &next.to_array(rows)?),
                (_, ColumnarValue::Array(next)) => {
                    let is_known = is_not_null(&found)?;
                    let places =
                        Vec::from_iter(is_known.values().iter().map(|is_known| usize::from(!is_known)).zip(0..));
                    interleave(&[&found, next], &places)?
                }
                (_, ColumnarValue::Scalar(next)) => zip(&is_not_null(&found)?, &found, &next.to_scalar()?)?,
            };
        }
        Ok(ColumnarValue::Array(found))
    }
}

/// `zip` copies a stretch at a time, and the gaps of numbers are scattered.
fn fill<T: ArrowPrimitiveType>(gappy: &ArrayRef, other: &ArrayRef) -> ArrayRef {
    let Some(known) = gappy.nulls() else { return gappy.clone() };
    let (mut values, others) = (gappy.as_primitive::<T>().values().to_vec(), other.as_primitive::<T>().values());
    (!known.inner()).set_indices().for_each(|row| values[row] = others[row]);
    let nulls = other.nulls().map(|others| NullBuffer::new(known.inner() | others.inner()));
    Arc::new(PrimitiveArray::<T>::new(values.into(), nulls))
}

fn fill_flags(gappy: &ArrayRef, other: &ArrayRef) -> ArrayRef {
    let Some(known) = gappy.nulls().map(NullBuffer::inner) else { return gappy.clone() };
    let values = &(gappy.as_boolean().values() & known) | &(other.as_boolean().values() & &!known);
    Arc::new(BooleanArray::new(values, other.nulls().map(|others| NullBuffer::new(known | others.inner()))))
}

fn can_fail(part: &Expr, context: &SimplifyContext) -> Result<bool> {
    Ok(match part {
        Expr::BinaryExpr(BinaryExpr { op: Operator::Divide | Operator::Modulo, .. }) => {
            !context.get_data_type(part)?.is_floating()
        }
        Expr::Cast(Cast { expr, .. }) => {
            let (from, to) = (context.get_data_type(expr)?, context.get_data_type(part)?);
            !(from == to || from.is_null() || to.is_string() || from.is_numeric() && to.is_floating())
        }
        Expr::ScalarFunction(function) => !INFALLIBLE.contains(&function.name()),
        _ => false,
    })
}

#[cfg(test)]
mod tests {
    use arrow::array::AsArray;
    use arrow::datatypes::Int64Type;

    use crate::engine::{Resources, session_for_built_in};

    #[tokio::test]
    async fn an_argument_that_is_not_needed_cannot_fail() {
        let sql = "select coalesce(a, 6 / b), coalesce(a, cast(c as bigint)) from (values (1, 0, 'x'), (null, 2, '3')) as t (a, b, c)";
        let session = session_for_built_in(&Resources::new(Default::default()).unwrap(), 1);
        let batches = session.sql(sql).await.unwrap().collect().await.unwrap();
        for column in batches[0].columns() {
            assert_eq!(column.as_primitive::<Int64Type>().values(), &[1, 3]);
        }
    }
}
