//! One spelling for each model in the lake, whatever its case or `org--` prefix.

use std::collections::{BTreeMap, BTreeSet};

use crate::catalog::Names;
use crate::catalog::checkpoint::{base, without_publisher};

pub struct Spellings {
    models: BTreeMap<String, String>,
    bases: BTreeMap<String, String>,
}

impl Spellings {
    /// What runs state themselves comes before what only `described` files and names say.
    pub fn new(stated: BTreeSet<&str>, described: BTreeSet<String>, names: &Names) -> Self {
        let mut models = chosen(described.iter().map(|name| names.model(name)));
        models.extend(chosen(stated.into_iter().map(|name| names.model(name))));
        let all: Vec<String> = models.values().map(|model| names.model(&base(model)).to_owned()).collect();
        let mut bases = chosen(all.iter().map(String::as_str));
        bases.extend(models.iter().map(|(key, model)| (key.clone(), without_publisher(model).to_owned())));
        Self { models, bases }
    }

    /// The model and its base model.
    pub fn of(&self, name: &str, names: &Names) -> (String, String) {
        let name = names.model(name);
        let model = self.models.get(&key(name)).map_or(name, String::as_str);
        let base = base(model);
        let base = names.model(&base);
        (model.to_owned(), self.bases.get(&key(base)).map_or(base, String::as_str).to_owned())
    }
}

pub fn key(name: &str) -> String {
    without_publisher(name).to_lowercase()
}

/// A model with one spelling keeps it, since users filter on it. Of several, mixed case is most likely its maker's.
fn chosen<'a>(names: impl Iterator<Item = &'a str>) -> BTreeMap<String, String> {
    let mut spellings: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
    names.for_each(|name| _ = spellings.entry(key(name)).or_default().insert(name));
    let best = |all: &BTreeSet<&'a str>| {
        let bare = all.iter().map(|name| if all.len() > 1 { without_publisher(name) } else { name });
        bare.min_by_key(|name| (!name.contains(char::is_lowercase), !name.contains(char::is_uppercase), *name))
    };
    spellings.iter().filter_map(|(key, all)| Some((key.clone(), best(all)?.to_owned()))).collect()
}
