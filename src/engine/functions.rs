//! The few functions that the SQL needs and DataFusion lacks. Each is NULL if an argument is, unless it says otherwise.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Float64Array, Int64Array, StringViewArray, UInt32Array, make_view};
use arrow::buffer::Buffer;
use arrow::compute::{cast, take};
use arrow::datatypes::{DataType, Float64Type, Int64Type};
use arrow::util::display::array_value_to_string;
use datafusion::error::Result;
use datafusion::logical_expr::{
    ColumnarValue, Expr, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};
use statrs::distribution::{ContinuousCDF, StudentsT};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::text::{hex, words};

pub fn functions() -> Vec<ScalarUDF> {
    let function = |name, arguments: Option<usize>, returns, body| {
        let signature = arguments
            .map_or(Signature::variadic_any(Volatility::Immutable), |n| Signature::any(n, Volatility::Immutable));
        ScalarUDF::from(Function { name, signature, returns, body })
    };
    vec![
        function("hash_key", None, DataType::Int64, row_hashes as Body),
        function("bits", None, DataType::Int64, |args| Ok(Arc::new(Int64Array::from(bits(args.iter())?)))),
        function("which", None, DataType::Utf8View, which),
        function("without_keys", None, DataType::Utf8View, without_keys),
        function("values_of", None, DataType::Utf8View, values_of),
        function("merged", Some(2), DataType::Utf8View, merged),
        function("slashed", Some(2), DataType::Utf8View, slashed),
        function("hex_id", Some(1), DataType::Utf8View, hex_id),
        function("printed_decimals", Some(1), DataType::Float64, |args| floats(args, |[value]| Some(decimals(value)))),
        function("percentile", Some(2), DataType::Float64, percentile),
        function("t_cdf", Some(2), DataType::Float64, |args| {
            floats(args, |[t, degrees]| Some(student(degrees)?.cdf(t)))
        }),
        function("t_quantile", Some(2), DataType::Float64, |args| {
            floats(args, |[p, degrees]| student(degrees).filter(|_| 0.0 < p && p < 1.0).map(|t| t.inverse_cdf(p)))
        }),
    ]
}

/// A call of the function of that name.
pub fn hash_key(arguments: Vec<Expr>) -> Expr {
    functions().iter().find(|function| function.name() == "hash_key").expect("it is listed").call(arguments)
}

type Body = fn(&[ArrayRef]) -> Result<ArrayRef>;

#[derive(Debug)]
struct Function {
    name: &'static str,
    signature: Signature,
    returns: DataType,
    body: Body,
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Function {}

impl Hash for Function {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl ScalarUDFImpl for Function {
    fn name(&self) -> &str {
        self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(self.returns.clone())
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let takes_names = ["which", "without_keys", "values_of"].contains(&self.name);
        let args = call.args.into_iter().map(|arg| {
            let is_name = takes_names && arg.data_type().is_string() && matches!(arg, ColumnarValue::Scalar(_));
            arg.into_array(if is_name { 1 } else { call.number_rows })
        });
        (self.body)(&args.collect::<Result<Vec<_>>>()?).map(ColumnarValue::Array)
    }
}

/// A hash of the arguments that is the same in every release. NULL is a value like any other.
pub fn row_hashes(args: &[ArrayRef]) -> Result<ArrayRef> {
    let mut hashes = vec![0u64; args[0].len()];
    for arg in args {
        if arg.null_count() == arg.len() {
            hashes.iter_mut().for_each(mix_null);
        } else if arg.data_type().is_string() {
            let texts = cast(arg, &DataType::Utf8View)?;
            let texts = texts.as_string_view();
            mix(&mut hashes, arg, texts.views(), |row| texts.value(row));
        } else {
            let kind = if arg.data_type().is_floating() { DataType::Float64 } else { DataType::Int64 };
            let numbers = cast(arg, &kind)?;
            let data = numbers.to_data();
            let bits = data.buffer::<u64>(0);
            mix(&mut hashes, &numbers, bits, |row| bits[row].to_le_bytes());
        }
    }
    Ok(Arc::new(Int64Array::from_iter_values(hashes.into_iter().map(|hash| hash as i64))))
}

/// Mixes a column into each row's hash. Rows whose `marks` are equal have equal values, and neighbours often do.
fn mix<M: Copy + Eq, B: AsRef<[u8]>>(hashes: &mut [u64], column: &ArrayRef, marks: &[M], bytes: impl Fn(usize) -> B) {
    let whole = column.nulls().is_none().then_some((0, column.len()));
    let mut done = 0;
    for (start, end) in column.nulls().into_iter().flat_map(|nulls| nulls.valid_slices()).chain(whole) {
        hashes[done..start].iter_mut().for_each(mix_null);
        let (mut last, mut mixed) = ((!hashes[start], marks[start]), 0);
        for (row, (hash, &mark)) in (start..).zip(hashes[start..end].iter_mut().zip(&marks[start..end])) {
            if last != (*hash, mark) {
                (last, mixed) = ((*hash, mark), xxh3_64_with_seed(bytes(row).as_ref(), *hash));
            }
            *hash = mixed;
        }
        done = end;
    }
    hashes[done..].iter_mut().for_each(mix_null);
}

fn mix_null(hash: &mut u64) {
    *hash = hash.rotate_left(7).wrapping_add(1);
}

/// A key as sixteen hexadecimal digits, which no spreadsheet or JSON reader rounds.
fn hex_id(args: &[ArrayRef]) -> Result<ArrayRef> {
    let keys = cast(&args[0], &DataType::Int64)?;
    let keys = keys.as_primitive::<Int64Type>();
    let (mut digits, mut views) = (Vec::with_capacity(16 * keys.len()), Vec::with_capacity(keys.len()));
    for run in keys.values().chunk_by(i64::eq) {
        let id = hex(run[0] as u64);
        views.extend(std::iter::repeat_n(make_view(&id, 0, digits.len() as u32), run.len()));
        digits.extend_from_slice(&id);
    }
    // SAFETY: each view is of sixteen ASCII digits in the one buffer.
    Ok(Arc::new(unsafe { StringViewArray::new_unchecked(views.into(), [Buffer::from(digits)], keys.nulls().cloned()) }))
}

/// Conditions as the bits of a number, the first lowest. NULL is false.
fn bits<'a>(conditions: impl Iterator<Item = &'a ArrayRef>) -> Result<Vec<i64>> {
    let mut numbers = Vec::new();
    for (bit, condition) in conditions.enumerate() {
        let condition = cast(condition, &DataType::Boolean)?;
        let (holds, known) = (condition.as_boolean().values(), condition.nulls());
        numbers.resize(holds.len(), 0);
        let holds = known.map_or_else(|| holds.clone(), |known| holds & known.inner());
        holds.set_indices().for_each(|row| numbers[row] |= 1 << bit);
    }
    Ok(numbers)
}

/// `which('a', x > 1, 'b', y > 1)`: the names whose conditions hold, with commas between them. NULL if none does.
fn which(args: &[ArrayRef]) -> Result<ArrayRef> {
    let names = names(args.iter().step_by(2))?;
    texts_of(&bits(args.iter().skip(1).step_by(2))?, |bits| {
        let holding = names.iter().enumerate().filter(|(bit, _)| bits >> bit & 1 == 1);
        (bits != 0).then(|| holding.map(|(_, name)| name.as_str()).collect::<Vec<_>>().join(", "))
    })
}

/// The names in either of two lists that `which` made. NULL is an empty one.
fn merged(args: &[ArrayRef]) -> Result<ArrayRef> {
    let (left, right) = (cast(&args[0], &DataType::Utf8View)?, cast(&args[1], &DataType::Utf8View)?);
    texts_of(&Vec::from_iter(left.as_string_view().iter().zip(right.as_string_view())), |(left, right)| {
        let mut names: Vec<&str> = left.iter().flat_map(|list| list.split(", ")).collect();
        let others: Vec<&str> =
            right.iter().flat_map(|list| list.split(", ")).filter(|name| !names.contains(name)).collect();
        names.extend(others);
        (!names.is_empty()).then(|| names.join(", "))
    })
}

type Object = serde_json::Map<String, serde_json::Value>;

/// `without_keys(labels, 'build', 'git_commit')`: a JSON object less those keys, however they are spelt or nested.
fn without_keys(args: &[ArrayRef]) -> Result<ArrayRef> {
    by_keys(args, |text, named, others| match named.is_empty() {
        true => Some(text.to_owned()),
        false => (!others.is_empty()).then(|| serde_json::Value::Object(others).to_string()),
    })
}

/// The values of those keys, with spaces between them.
fn values_of(args: &[ArrayRef]) -> Result<ArrayRef> {
    by_keys(args, |_, named, _| {
        let values = named.values().map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        (!named.is_empty()).then(|| values.collect::<Vec<_>>().join(" "))
    })
}

/// `text` gets each object as written, its fields that the other arguments name, and the rest.
fn by_keys(args: &[ArrayRef], text: fn(&str, Object, Object) -> Option<String>) -> Result<ArrayRef> {
    let (objects, names) = (cast(&args[0], &DataType::Utf8View)?, names(args[1..].iter())?);
    let is_named = |key: &str| names.contains(&words(key.rsplit('.').next().unwrap_or(key)).join("_"));
    if objects.null_count() == objects.len() {
        return Ok(objects);
    }
    texts_of(&Vec::from_iter(objects.as_string_view()), |written| {
        let object: Object = serde_json::from_str(written?).unwrap_or_default();
        let (named, others) = object.into_iter().partition(|(key, _)| is_named(key));
        text(written?, named, others)
    })
}

fn names<'a>(args: impl Iterator<Item = &'a ArrayRef>) -> Result<Vec<String>> {
    args.map(|name| Ok(array_value_to_string(name, 0)?)).collect()
}

/// Two whole numbers as `8192/1024`. Casts and `||` say the same, but would spell each repeat out again.
fn slashed(args: &[ArrayRef]) -> Result<ArrayRef> {
    let (left, right) = (cast(&args[0], &DataType::Int64)?, cast(&args[1], &DataType::Int64)?);
    let pairs = left.as_primitive::<Int64Type>().iter().zip(right.as_primitive::<Int64Type>());
    let pairs: Vec<_> = pairs.map(|(left, right)| left.zip(right)).collect();
    texts_of(&pairs, |pair| pair.map(|(left, right)| format!("{left}/{right}")))
}

/// A text for each of `values`, which is made and stored once however often the value occurs.
fn texts_of<V: Copy + Eq + Hash>(values: &[V], text: impl Fn(V) -> Option<String>) -> Result<ArrayRef> {
    let (mut texts, mut places, mut known) =
        (Vec::new(), Vec::with_capacity(values.len()), foldhash::HashMap::default());
    for run in values.chunk_by(PartialEq::eq) {
        let place = *known.entry(run[0]).or_insert_with(|| {
            texts.push(text(run[0]));
            texts.len() as u32 - 1
        });
        places.resize(places.len() + run.len(), place);
    }
    Ok(take(&StringViewArray::from(texts), &UInt32Array::from(places), None)?)
}

/// How many decimals a number was written with. Twelve digits are kept, so that a change of unit adds none.
fn decimals(value: f64) -> f64 {
    let mut decimals = 11 - value.abs().log10().floor().max(-290.0) as i32;
    let mut digits = (value.abs() * 10f64.powi(decimals)).round() as u64;
    while decimals > 0 && digits.is_multiple_of(10) {
        (digits, decimals) = (digits / 10, decimals - 1);
    }
    decimals.max(0).into()
}

/// `percentile(list, 0.95)`, interpolated linearly as NumPy does. DataFusion's own rounds the weight.
fn percentile(args: &[ArrayRef]) -> Result<ArrayRef> {
    let lists = cast(&args[0], &DataType::new_list(DataType::Float64, true))?;
    let shares = cast(&args[1], &DataType::Float64)?;
    let one = |(list, share): (Option<ArrayRef>, Option<f64>)| {
        let mut values: Vec<f64> = list?.as_primitive::<Float64Type>().iter().flatten().collect();
        crate::statistics::percentile(&mut values, share?)
    };
    Ok(Arc::new(
        lists.as_list::<i32>().iter().zip(shares.as_primitive::<Float64Type>()).map(one).collect::<Float64Array>(),
    ))
}

fn student(degrees: f64) -> Option<StudentsT> {
    StudentsT::new(0.0, 1.0, degrees).ok()
}

fn floats<const N: usize>(args: &[ArrayRef], function: impl Fn([f64; N]) -> Option<f64>) -> Result<ArrayRef> {
    let args = args.iter().map(|arg| cast(arg, &DataType::Float64)).collect::<Result<Vec<_>, _>>()?;
    let args: Vec<&Float64Array> = args.iter().map(AsArray::as_primitive).collect();
    let one = |row| {
        let known = args.iter().all(|arg| arg.is_valid(row) && !arg.value(row).is_nan());
        known.then(|| function(std::array::from_fn(|at| args[at].value(row))))?
    };
    Ok(Arc::new((0..args[0].len()).map(one).collect::<Float64Array>()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn decimals_are_those_written() {
        for (value, expected) in [
            (12.5, 1.0),
            (300.0, 0.0),
            (0.0017, 4.0),
            (0.297 * 1000.0, 0.0),
            (0.0, 0.0),
            (-1.25, 2.0),
            (1000.0, 0.0),
            (0.001, 3.0),
            (0.1 + 0.2, 1.0),
            (1.0 / 3.0, 12.0),
            (1e20, 0.0),
            (2.5e-9, 10.0),
        ] {
            assert_eq!(super::decimals(value), expected, "{value}");
        }
    }
}
