//! The catalog as the two tables that `hardware.sql` reads, and the one that it gives.

use std::sync::Arc;

use anyhow::Result;
use arrow::array::{ArrayRef, Date32Array, Float64Array, Int64Array, RecordBatch, StringViewArray};
use arrow::datatypes::Date32Type;

use super::{Engine, Parameters, Scope};
use crate::catalog::{Catalog, Price};
use crate::engine::Rows;

pub async fn hardware(engine: Engine, catalog: Catalog, parameters: Parameters) -> Result<Rows> {
    let mut workspace = engine.workspace(Scope::Artifact, &parameters, 1);
    catalog_tables(&catalog)?.into_iter().try_for_each(|(name, rows)| workspace.hold(name, rows))?;
    workspace.rows("hardware").await
}

fn catalog_tables(catalog: &Catalog) -> Result<[(&'static str, Rows); 2]> {
    let parts = || catalog.hardware.values();
    let parts = RecordBatch::try_from_iter([
        ("hardware", Arc::new(StringViewArray::from_iter_values(catalog.hardware.keys())) as ArrayRef),
        ("tdp_w", Arc::new(parts().map(|part| part.tdp_w).collect::<Float64Array>())),
        ("kw_per_gpu", Arc::new(parts().map(|part| part.kw_per_gpu).collect::<Float64Array>())),
        ("reference", Arc::new(parts().map(|part| part.source.as_deref()).collect::<StringViewArray>())),
        ("vendor", Arc::new(parts().map(|part| part.vendor.as_deref()).collect::<StringViewArray>())),
        ("generation", Arc::new(parts().map(|part| part.generation.as_deref()).collect::<StringViewArray>())),
    ])?;
    let prices: Vec<_> =
        catalog.hardware.iter().flat_map(|(id, part)| part.prices.iter().map(move |price| (id, price))).collect();
    let figure =
        |get: fn(&Price) -> Option<f64>| Arc::new(prices.iter().map(|(_, price)| get(price)).collect::<Float64Array>());
    let prices = RecordBatch::try_from_iter([
        ("hardware", Arc::new(StringViewArray::from_iter_values(prices.iter().map(|(id, _)| id))) as ArrayRef),
        ("entry", Arc::new(Int64Array::from_iter_values(0..prices.len() as i64))),
        (
            "priced_on",
            Arc::new(Date32Array::from_iter_values(
                prices.iter().map(|(_, price)| Date32Type::from_naive_date(price.from)),
            )),
        ),
        ("usd_per_hour_owned", figure(|price| price.owned)),
        ("usd_per_hour_rented", figure(|price| price.rented)),
        ("usd_per_hour_on_demand", figure(|price| price.on_demand)),
        ("purchase_usd", figure(|price| price.purchase_usd)),
        ("life_years", figure(|price| price.life_years)),
        ("usd_per_kwh", figure(|price| price.usd_per_kwh)),
        ("other_usd_per_hour", figure(|price| price.other_usd_per_hour)),
    ])?;
    Ok([("catalog_parts", parts.into()), ("catalog_prices", prices.into())])
}
