//! Resolves each distinct field name once: by the user's `fields`, then the format's dialect, then the vocabulary.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

use super::{Mapping, Mappings, Meaning, Target, VOCABULARY};
use crate::normalize::syntax::{Key, Value};
use crate::schema::{Col, Role};
use crate::text::words;

/// Names that a dialect can give a field besides those of the vocabulary. They cover all that lies inside it.
pub const EXTRA: &str = "<extra>";
pub const LABEL: &str = "<label>";
pub const SKIP: &str = "<skip>";

const PLANS_KEPT: usize = 64;

/// Where a format departs from the vocabulary.
pub struct Dialect {
    pub name: &'static str,
    /// Gives the vocabulary's name for a field's path, which comes in lower case with underscores.
    pub rename: fn(&str) -> Option<String>,
    /// Milliseconds per unit of the latencies whose names have none.
    pub latency_scale: Option<f64>,
    pub unknown: Unknown,
}

/// What a field is when neither the vocabulary nor its words tell.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unknown {
    /// Text and flags are settings, and numbers are results.
    ByType,
    /// A setting or the user's metadata, unless the format sees from [`Field::guess`] and its place that it is not.
    Label,
    Extra,
}

pub const HOME_MADE: Dialect =
    Dialect { name: "home-made", rename: |_| None, latency_scale: None, unknown: Unknown::ByType };

/// The top scope of each dialect. They hold the ids of one document's keys, so they live and die with it.
#[derive(Default)]
pub struct Scopes(Vec<Rc<Scope>>);

/// The fields of the objects at one path.
pub struct Scope {
    dialect: &'static Dialect,
    mappings: Arc<Mappings>,
    path: String,
    /// What the dialect said of the whole object.
    whole: Option<Meaning>,
    fields: RefCell<HashMap<Key, Rc<Field>>>,
    plans: RefCell<HashMap<Vec<Shape>, Rc<Plan>>>,
    /// Those of the last object, which the next mostly has too.
    last: RefCell<(Vec<Shape>, Option<Rc<Plan>>)>,
}

/// Twice a field's key, plus 1 if it holds an object. Plain numbers are the quickest to hash.
type Shape = u32;

/// What becomes of each field of the objects that have one header.
pub type Plan = [Slot];

/// A field among its siblings.
pub struct Slot {
    pub field: Rc<Field>,
    /// It holds a result for which no other field can compete.
    pub is_unrivalled: bool,
    pub plain: Option<Plain>,
}

/// Where a number goes whose value decides nothing else in the record.
#[derive(Clone, Copy)]
pub enum Plain {
    /// A figure or the load.
    Column(Target),
    Date,
    Extra,
}

pub struct Field {
    /// The dotted path, in lower case with underscores.
    pub name: Rc<str>,
    pub meaning: Meaning,
    /// The user's, if it says more than the meaning does.
    pub mapping: Option<Mapping>,
    /// Under [`Unknown::Label`], what the words of an unknown name suggest: `Label`, `Extra` or `Other`.
    pub guess: Option<Meaning>,
    pub is_prose: bool,
    pub is_command: bool,
    path: String,
    is_whole: bool,
    inside: OnceCell<Rc<Scope>>,
}

impl Scopes {
    pub fn of(&mut self, dialect: &'static Dialect, mappings: &Arc<Mappings>) -> Rc<Scope> {
        self.0.iter().find(|scope| scope.dialect.name == dialect.name).cloned().unwrap_or_else(|| {
            self.0.push(Scope::new(dialect, mappings, String::new(), None));
            self.0[self.0.len() - 1].clone()
        })
    }
}

impl Scope {
    fn new(dialect: &'static Dialect, mappings: &Arc<Mappings>, path: String, whole: Option<Meaning>) -> Rc<Self> {
        let (fields, plans, last) = Default::default();
        Rc::new(Self { dialect, mappings: mappings.clone(), path, whole, fields, plans, last })
    }

    pub fn inside(&self, field: &Field) -> Rc<Scope> {
        let whole = field.is_whole.then_some(field.meaning);
        field.inside.get_or_init(|| Self::new(self.dialect, &self.mappings, format!("{}.", field.path), whole)).clone()
    }

    /// Rows have few headers, so each is worked out once.
    pub fn plan(&self, object: Value) -> Rc<Plan> {
        let shapes = object.children().map(|value| 2 * value.key_id().0 + u32::from(value.is_object()));
        let (last_shapes, last_plan) = &mut *self.last.borrow_mut();
        let is_flat_like = |(value, shape): (Value, &Shape)| !value.is_container() && 2 * value.key_id().0 == *shape;
        let is_as_last = object.descendants().len() == last_shapes.len()
            && object.descendants().zip(&*last_shapes).all(is_flat_like);
        if let Some(plan) = last_plan.as_ref().filter(|_| is_as_last) {
            return plan.clone();
        }
        last_shapes.clear();
        last_shapes.extend(shapes);
        last_plan.insert(self.plan_of(object, last_shapes)).clone()
    }

    fn plan_of(&self, object: Value, shapes: &[Shape]) -> Rc<Plan> {
        let mut plans = self.plans.borrow_mut();
        if let Some(known) = plans.get(shapes) {
            return known.clone();
        }
        let fields: Vec<_> = object.children().map(|value| self.field(value)).collect();
        let column = |field: &Field| if let Meaning::Column(target) = field.meaning { Some(target.col) } else { None };
        let mut claims = [0; Col::COUNT];
        fields.iter().filter_map(|field| column(field)).for_each(|col| claims[col as usize] += 1);
        let is_whole_record = self.path.is_empty()
            && shapes.iter().all(|shape| shape % 2 == 0)
            && fields.iter().all(|field| field.mapping.is_none());
        // A name can state a dimension too, as `8 x H100` does.
        let is_unrivalled =
            |col: Col| is_whole_record && claims[col as usize] == 1 && !col.is_dimension() && col.is_measure();
        // Bare tokens and throughputs are settled by the other figures.
        let is_unclear =
            |field: &Rc<Field>| matches!(field.meaning, Meaning::BareTokens(_) | Meaning::UnclearThroughput);
        let is_clear = is_whole_record && !fields.iter().any(is_unclear);
        let is_alone = |col: Col| is_clear && claims[col as usize] == 1;
        let is_plain = |col: Col| {
            use Role::*;
            let is_figure = matches!(col.role(), Count | Amount | Length | Throughput | Latency | Reported);
            is_alone(col) && (col == Col::Concurrency || is_figure && col != Col::RequestsFailed)
        };
        // Its value tells of failures, of speculation or of the GPU count, and so decides more than `extra`.
        let is_a_sign = |name: &str| {
            let signals = VOCABULARY.signals();
            name.contains("accept")
                || name == "gpus_per_node"
                || signals.nodes.contains(name)
                || signals.failure_rates.iter().any(|word| name.contains(word))
        };
        let slot = |field: Rc<Field>| Slot {
            is_unrivalled: column(&field).is_some_and(is_unrivalled),
            plain: match field.meaning {
                Meaning::Column(target) if is_plain(target.col) && !target.over_rounds => Some(Plain::Column(target)),
                Meaning::Column(Target { col: Col::Date, .. }) if is_alone(Col::Date) => Some(Plain::Date),
                Meaning::Extra if is_clear && !field.is_prose && !is_a_sign(&field.name) => Some(Plain::Extra),
                _ => None,
            },
            field,
        };
        if plans.len() == PLANS_KEPT {
            plans.clear();
        }
        plans.entry(shapes.to_vec()).or_insert(fields.into_iter().map(slot).collect()).clone()
    }

    #[inline]
    pub fn field(&self, value: Value) -> Rc<Field> {
        let known = self.fields.borrow().get(&value.key_id()).cloned();
        known.unwrap_or_else(|| self.resolve(value))
    }

    #[cold]
    fn resolve(&self, value: Value) -> Rc<Field> {
        let path = format!("{}{}", self.path, value.key());
        let folded = words(&path).join("_");
        let renamed = (self.dialect.rename)(&folded);
        let mapping = self.mappings.get(&folded).or_else(|| self.mappings.get(value.folded_key()));
        let own = mapping.map(|mapping| mapping.meaning);
        let listed = VOCABULARY.meaning(renamed.as_deref().filter(|name| !name.starts_with('<')).unwrap_or(&path));
        let whole = match (renamed.as_deref(), listed) {
            (_, Meaning::Private) => Some(Meaning::Private),
            (Some(EXTRA), _) => Some(Meaning::Extra),
            (Some(LABEL), _) => Some(Meaning::Label),
            (Some(SKIP), _) => Some(Meaning::Skip),
            (Some(_), _) => None,
            (None, _) => self.whole,
        };
        let meaning = own.or(whole).unwrap_or(match (listed, self.dialect.unknown) {
            // The user's mapping comes first, then the shallowest field.
            (Meaning::Column(target), _) => {
                let (scale, depth) = (target.scale.or(self.dialect.latency_scale), self.path.matches('.').count());
                Meaning::Column(Target { scale, rank: 1 + target.rank + 100 * depth, ..target })
            }
            (Meaning::Other, Unknown::Label) => Meaning::Label,
            (Meaning::Other | Meaning::Label, Unknown::Extra) => Meaning::Extra,
            (other, _) => other,
        });
        let is_guessed = self.dialect.unknown == Unknown::Label && own.or(whole).is_none();
        let guess = match listed {
            _ if !is_guessed || VOCABULARY.is_bookkeeping(&path) || is_latency(&folded) => None,
            // Ratios, limits and targets are mostly chosen.
            Meaning::Other if VOCABULARY.is_unmeasured(&path) => Some(Meaning::Label),
            Meaning::Label | Meaning::Extra | Meaning::Other => Some(listed),
            _ => None,
        };
        let keys = self.path.split('.').chain([value.key()]).map(|key| words(key).join("_"));
        let is_prose = VOCABULARY.is_prose(&path) && own != Some(Meaning::Label);
        let field = Field {
            name: keys.filter(|key| !key.is_empty()).collect::<Vec<_>>().join(".").into(),
            meaning,
            mapping: mapping.filter(|mapping| !mapping.also.is_empty() || mapping.times.is_some()).cloned(),
            guess,
            is_prose,
            is_command: is_prose && ["cmd", "command", "argv"].iter().any(|word| folded.contains(word)),
            path,
            is_whole: !matches!(own, Some(Meaning::Column(_))) && own.or(whole).is_some(),
            inside: OnceCell::new(),
        };
        self.fields.borrow_mut().entry(value.key_id()).or_insert(Rc::new(field)).clone()
    }
}

/// Whether a name in lower case is that of some statistic of a latency, as vLLM and SGLang write them.
pub fn is_latency(name: &str) -> bool {
    name.ends_with("_ms") && ["ttft", "tpot", "itl", "e2e"].iter().any(|latency| name.contains(latency))
}
