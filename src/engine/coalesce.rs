//! `coalesce` for the built-in SQL, which works out every argument for every row.
//!
//! DataFusion's own becomes a `case` that names each argument twice and picks rows apart for each. That is slow to
//! plan and to run, and only needed where a later argument could fail.

use std::sync::Arc;

use arrow::array::Array;
use arrow::compute::is_not_null;
use arrow::compute::kernels::zip::zip;
use arrow::datatypes::{DataType, FieldRef};
use datafusion::error::Result;
use datafusion::functions::core::coalesce;
use datafusion::logical_expr::{
    ColumnarValue, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature,
};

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

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let rows = call.number_rows;
        let mut found = call.args[0].to_array(rows)?;
        for next in &call.args[1..] {
            found = match (found.logical_null_count(), next) {
                (0, _) => break,
                (missing, _) if missing == rows => next.to_array(rows)?,
                (_, ColumnarValue::Array(next)) if next.logical_null_count() == rows => continue,
                (_, ColumnarValue::Array(next)) => zip(&is_not_null(&found)?, &found, next)?,
                (_, ColumnarValue::Scalar(next)) => zip(&is_not_null(&found)?, &found, &next.to_scalar()?)?,
            };
        }
        Ok(ColumnarValue::Array(found))
    }
}
