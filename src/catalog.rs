//! The catalog: the names of hardware and models, and what hardware draws and costs.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use chrono::NaiveDate;
use serde::Deserialize;

use crate::config;
use crate::error::usage;
use crate::text::words;

const BUILT_IN: &str = include_str!("../data/catalog.toml");
/// Well above any rack-scale part, and well below the same figure in watts.
const MOST_KW_PER_GPU: f64 = 50.0;
const VENDORS: [&str; 9] = ["nvidia", "amd", "instinct", "geforce", "intel", "tesla", "google", "gpu", "gpus"];

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Catalog {
    pub hardware: BTreeMap<String, Hardware>,
    model: BTreeMap<String, Model>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Hardware {
    aliases: Vec<String>,
    pub tdp_w: Option<f64>,
    pub kw_per_gpu: Option<f64>,
    pub prices: Vec<Price>,
    pub source: Option<String>,
}

/// Dollars per GPU-hour from one day on.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    #[serde(deserialize_with = "config::date")]
    pub from: NaiveDate,
    pub owned: Option<f64>,
    pub rented: Option<f64>,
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
            let prices = part.prices.iter().flat_map(|price| [price.owned, price.rented]);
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
        let part = self.hardware.entry(id).or_default();
        if own.tdp_w.or(own.kw_per_gpu).is_some() || !own.prices.is_empty() {
            part.source = own.source.or(Some("the pipeline's catalog".to_owned()));
        }
        part.aliases.extend(own.aliases);
        part.tdp_w = own.tdp_w.or(part.tdp_w);
        part.kw_per_gpu = own.kw_per_gpu.or(part.kw_per_gpu);
        // A team's own prices replace the list prices, or a newer list price would silently win over them.
        if !own.prices.is_empty() {
            part.prices = own.prices;
        }
    }

    pub fn names(&self) -> Names {
        let mut names = Names::default();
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

/// Looks names up, whatever their case and punctuation.
#[derive(Default)]
pub struct Names {
    hardware: HashMap<String, String>,
    models: HashMap<String, String>,
}

impl Names {
    pub fn known_hardware(&self, name: &str) -> Option<&str> {
        self.hardware.get(&hardware_key(name)).map(String::as_str)
    }

    /// The catalog id, or a slug of an unknown name.
    pub fn hardware(&self, name: &str) -> String {
        // Memory and socket follow a part's name without making it another part, unlike `PCIe` or `NVL`.
        let is_detail = |word: &String| {
            let stem = word.trim_matches(|c: char| c.is_ascii_digit());
            ["gb", "g", "sxm", "oam"].contains(&stem) && !word.starts_with('g') || word.starts_with("hbm")
        };
        let words = without_vendor(name);
        let core = words.iter().filter(|word| !is_detail(word)).cloned().collect::<Vec<_>>().join(" ");
        self.known_hardware(name).or_else(|| self.known_hardware(&core)).map_or_else(|| words.join("-"), str::to_owned)
    }

    pub fn model<'a>(&'a self, name: &'a str) -> &'a str {
        self.models.get(&model_key(name)).map_or(name, String::as_str)
    }
}

fn without_vendor(name: &str) -> Vec<String> {
    let all = words(name);
    let own: Vec<String> = all.iter().filter(|word| !VENDORS.contains(&word.as_str())).cloned().collect();
    if own.is_empty() { all } else { own }
}

fn hardware_key(name: &str) -> String {
    without_vendor(name).concat()
}

/// The same for two spellings that differ only in case and punctuation.
pub fn model_key(name: &str) -> String {
    words(name).concat()
}

#[cfg(test)]
mod tests {
    #[test]
    fn hardware_names_find_their_part_and_no_other() {
        let names = super::Catalog::built_in().names();
        for (name, id) in [
            ("NVIDIA H100 80GB HBM3", "h100"),
            ("NVIDIA H200 141GB", "h200"),
            ("NVIDIA H100 PCIe", "h100-pcie"),
            ("NVIDIA H20-3e", "h20-3e"),
            ("AMD Instinct MI300X OAM", "mi300x"),
            ("NVIDIA GeForce RTX 4090", "rtx-4090"),
            ("GB300 NVL72", "gb300"),
            ("Acme X1 Turbo", "acme-x1-turbo"),
        ] {
            assert_eq!(names.hardware(name), id);
        }
    }
}
