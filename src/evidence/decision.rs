//! What is decided for one run: its dimensions, where they come from, and the doubts that remain.

use std::borrow::Borrow;

use super::decide::{Decider, Voice};
use super::{Evidence, layout, setup, spellings};
use crate::catalog::checkpoint;
use crate::schema::Col;
use crate::schema::account::Basis;

/// A run lists no more statements for one dimension, however many files make one.
const MOST_ORIGINS: usize = 8;

pub struct Decision {
    /// The cells that differ from the record's own.
    pub cells: Vec<(Col, Option<String>)>,
    pub origins: Vec<Origin>,
    pub doubts: Vec<(&'static str, Col, String)>,
}

/// A statement from outside the record.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    pub dimension: Col,
    pub basis: Basis,
    /// Unless it is the run's own.
    pub file: Option<String>,
    pub location: String,
    pub value: String,
    pub used: bool,
}

impl Origin {
    fn statement(&self) -> impl PartialEq {
        (self.dimension, self.basis, &self.file, &self.location, &self.value)
    }
}

impl Decision {
    /// One of `voices` is the record's own.
    pub fn new(voices: Vec<Voice>, evidence: &Evidence) -> Self {
        let names = &evidence.names;
        let own = voices.iter().map(|voice| voice.account).find(|account| account.basis == Basis::Artifact);
        let own = |col: Col| own.and_then(|own| own.get(col));
        let mut decider = Decider::new(voices, names);
        decider.decide();
        let count_basis = layout::decide(&mut decider);
        let precision = decider.precision_of_checkpoint();
        if precision.is_some() {
            decider.chosen.remove(&Col::Precision);
        }
        let mut origins = origins(&decider);
        origins.extend(precision.iter().map(|precision| Origin {
            dimension: Col::Precision,
            basis: Basis::Name,
            file: None,
            location: "the model's name".to_owned(),
            value: precision.clone(),
            used: true,
        }));
        tidy(&mut origins);

        let spelling =
            |of: Col, col: Col| decider.voice(of).and_then(|voice| voice.account.get(col)).map(str::to_owned);
        let (model, base_model) = decider.value(Col::Model).map(|name| evidence.spellings.of(name, names)).unzip();
        let hardware = decider.value(Col::Hardware).map(|name| names.hardware(name));
        let stated = |col: Col| {
            decider
                .said(col)
                .find(|(at, _)| decider.voices[*at].account.basis <= Basis::KeyValue)
                .map(|(_, said)| said.value.as_str())
        };
        let loaded = decider.checkpoint.and_then(|account| account.get(Col::Model)).map(spellings::key);
        let publisher = decider.checkpoint.and_then(|account| checkpoint::publisher(account.get(Col::ModelRaw)?));
        let mut cells = vec![
            (
                Col::Setup,
                own(Col::Setup).and_then(|words| {
                    setup::trimmed(words, stated(Col::Model), stated(Col::Hardware), hardware.as_deref(), names)
                }),
            ),
            (Col::Model, model),
            (Col::ModelRaw, spelling(Col::Model, Col::ModelRaw)),
            (Col::BaseModel, base_model),
            (Col::Hardware, hardware),
            (Col::HardwareRaw, spelling(Col::Hardware, Col::HardwareRaw)),
            (Col::HardwareBasis, decider.voice(Col::Hardware).map(|voice| voice.basis().name().to_owned())),
            (Col::Precision, precision.or(decider.value(Col::Precision).map(str::to_owned))),
            (Col::GpuCountBasis, count_basis.map(|basis| basis.name().to_owned())),
            (Col::Checkpoint, loaded),
            (Col::Publisher, publisher),
        ];
        let rest = Col::all().filter(|col| col.is_described() && !cells.iter().any(|(known, _)| known == col));
        let rest: Vec<_> = rest.map(|col| (col, decider.value(col).map(str::to_owned))).collect();
        cells.extend(rest);
        cells.retain(|(col, value)| value.as_deref() != own(*col));
        Self { cells, origins, doubts: decider.doubts }
    }
}

/// Of two that say the same, the one that is used stays.
pub fn tidy<T: Borrow<Origin>>(origins: &mut Vec<T>) {
    origins.sort_unstable_by(|a, b| b.borrow().cmp(a.borrow()));
    origins.dedup_by(|a, b| T::borrow(a).statement() == T::borrow(b).statement());
}

fn origins(decider: &Decider) -> Vec<Origin> {
    let mut origins: Vec<Origin> = Vec::new();
    for (at, voice) in decider.voices.iter().enumerate().filter(|(_, voice)| voice.account.basis != Basis::Artifact) {
        let shown = voice.account.statements.iter().filter(|said| said.is_shown());
        for said in shown.filter(|said| voice.says(said.dimension).is_some()) {
            // The others, such as a date, were applied as the file was read.
            let used = !said.dimension.is_described()
                || decider.chosen.get(&said.dimension).is_some_and(|(chosen, _)| *chosen == at);
            let earlier = || origins.iter().filter(|origin| origin.dimension == said.dimension);
            let is_echo = voice.account.basis == Basis::Name
                && earlier()
                    .any(|origin| origin.basis == Basis::KeyValue && origin.value.eq_ignore_ascii_case(&said.value));
            if used || !is_echo && earlier().count() < MOST_ORIGINS {
                let (file, location, value) =
                    (voice.file.map(str::to_owned), said.location.clone(), said.value.clone());
                let value = if said.dimension == Col::Hardware { decider.names.hardware(&value) } else { value };
                origins.push(Origin { dimension: said.dimension, basis: voice.basis(), file, location, value, used });
            }
        }
    }
    origins
}
