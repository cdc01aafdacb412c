//! The catalog: the names of hardware and models, and what hardware draws and costs.

pub mod checkpoint;
mod names;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::Result;
use chrono::NaiveDate;
use serde::Deserialize;

pub use names::{Names, hardware_key, is_vendor, model_key};

use crate::config;
use crate::error::usage;

pub static BUILT_IN_NAMES: LazyLock<Names> = LazyLock::new(|| Catalog::built_in().names());

const BUILT_IN: &str = include_str!("../../data/catalog.toml");
/// Well above any rack-scale part, and well below the same figure in watts.
const MOST_KW_PER_GPU: f64 = 50.0;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Catalog {
    pub hardware: BTreeMap<String, Hardware>,
    model: BTreeMap<String, Model>,
    /// The keys of the hardware names that the pipeline's catalog gives.
    #[serde(skip)]
    own: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Hardware {
    aliases: Vec<String>,
    pub tdp_w: Option<f64>,
    pub kw_per_gpu: Option<f64>,
    pub prices: Vec<Price>,
    pub source: Option<String>,
    pub vendor: Option<String>,
    pub generation: Option<String>,
}

/// Dollars per GPU-hour from one day on.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    #[serde(deserialize_with = "config::date")]
    pub from: NaiveDate,
    pub owned: Option<f64>,
    pub rented: Option<f64>,
    pub on_demand: Option<f64>,
    /// With the next three, the parts of an owned price.
    pub purchase_usd: Option<f64>,
    pub life_years: Option<f64>,
    pub usd_per_kwh: Option<f64>,
    pub other_usd_per_hour: Option<f64>,
}

impl Price {
    fn fault(&self, has_power: bool) -> Option<&'static str> {
        let parts = [self.purchase_usd, self.life_years, self.usd_per_kwh];
        if parts.iter().all(Option::is_none) && self.other_usd_per_hour.is_none() {
            None
        } else if self.owned.is_some() {
            Some("a price has both owned and its parts. Keep one")
        } else if parts.contains(&None) {
            Some("an owned price from its parts needs purchase_usd, life_years and usd_per_kwh. Add what is missing")
        } else if [self.usd_per_kwh, self.other_usd_per_hour].iter().flatten().any(|cost| !(0.0..1e9).contains(cost)) {
            Some("usd_per_kwh and other_usd_per_hour must be 0 or more")
        } else {
            (!has_power).then_some("an owned price from its parts needs the part's power. Add kw_per_gpu or tdp_w")
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Model {
    aliases: Vec<String>,
}

impl Catalog {
    pub fn built_in() -> Self {
        toml::from_str(BUILT_IN).expect("the built-in catalog is valid")
    }

    /// The built-in catalog with the file at `path` laid over it.
    pub fn load(path: &std::path::Path) -> Result<Self> {
        let (mut catalog, own) = (Self::built_in(), config::read::<Self>(path)?);
        for (id, part) in own.hardware {
            let prices = part
                .prices
                .iter()
                .flat_map(|price| [price.owned, price.rented, price.on_demand, price.purchase_usd, price.life_years]);
            if [part.tdp_w, part.kw_per_gpu]
                .into_iter()
                .chain(prices)
                .flatten()
                .any(|figure| !(figure.is_finite() && figure > 0.0))
            {
                return Err(usage!(
                    "{}: hardware.{id}: power and prices must be above 0. Leave out what is unknown.",
                    path.display()
                ));
            }
            if part.kw_per_gpu > Some(MOST_KW_PER_GPU) {
                return Err(usage!(
                    "{}: hardware.{id}: kw_per_gpu is over {MOST_KW_PER_GPU}. Give it in kilowatts, not watts.",
                    path.display()
                ));
            }
            let known = catalog.hardware.keys().find(|known| hardware_key(known) == hardware_key(&id)).cloned();
            let has_power = |part: &Hardware| part.tdp_w.or(part.kw_per_gpu).is_some();
            let has_power = has_power(&part) || known.as_ref().is_some_and(|known| has_power(&catalog.hardware[known]));
            if let Some(fault) = part.prices.iter().find_map(|price| price.fault(has_power)) {
                return Err(usage!("{}: hardware.{id}: {fault}.", path.display()));
            }
            catalog.overlay(known.unwrap_or_else(|| crate::text::slug(&id)), part);
        }
        own.model.into_iter().for_each(|(name, model)| catalog.overlay_model(name, model));
        Ok(catalog)
    }

    /// A known model that `own` names, or lists as an alias, becomes this one and brings its aliases along.
    fn overlay_model(&mut self, name: String, mut own: Model) {
        let taken: Vec<String> = own.aliases.iter().chain([&name]).map(|alias| model_key(alias)).collect();
        self.model.retain(|known, model| {
            model.aliases.retain(|alias| !taken.contains(&model_key(alias)));
            let is_taken = taken.contains(&model_key(known));
            if is_taken {
                own.aliases.append(&mut model.aliases);
            }
            !is_taken
        });
        self.model.insert(name, own);
    }

    fn overlay(&mut self, id: String, own: Hardware) {
        let taken: Vec<String> = own.aliases.iter().chain([&id]).map(|alias| hardware_key(alias)).collect();
        self.hardware.values_mut().for_each(|part| part.aliases.retain(|alias| !taken.contains(&hardware_key(alias))));
        self.own.extend(taken);
        let part = self.hardware.entry(id).or_default();
        if own.tdp_w.or(own.kw_per_gpu).is_some() || !own.prices.is_empty() {
            part.source = own.source.or(Some("the pipeline's catalog".to_owned()));
        }
        part.aliases.extend(own.aliases);
        part.vendor = own.vendor.or(part.vendor.take());
        part.generation = own.generation.or(part.generation.take());
        part.tdp_w = own.tdp_w.or(part.tdp_w);
        part.kw_per_gpu = own.kw_per_gpu.or(part.kw_per_gpu);
        // A team's own prices replace the list prices, or a newer list price would silently win over them.
        if !own.prices.is_empty() {
            part.prices = own.prices;
        }
    }

    pub fn names(&self) -> Names {
        let mut names = Names { own: self.own.clone(), ..Names::default() };
        names.hardware.extend(self.hardware.keys().map(|id| (hardware_key(id), id.clone())));
        for (id, part) in &self.hardware {
            names.hardware.extend(part.aliases.iter().map(|alias| (hardware_key(alias), id.clone())));
        }
        for (name, model) in &self.model {
            names.models.extend(model.aliases.iter().chain([name]).map(|alias| (model_key(alias), name.clone())));
        }
        names
    }
}
