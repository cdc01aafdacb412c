//! The one order that decides each dimension of a run, and what may not be mixed.

use std::collections::BTreeMap;

use super::spellings;
use crate::catalog::{Names, checkpoint, model_key};
use crate::lexicon::LEXICON;
use crate::schema::Col;
use crate::schema::account::{Account, Basis, Statement};

/// An account that may hold for a run.
#[derive(Clone, Copy, Hash)]
pub struct Voice<'a> {
    pub account: &'a Account,
    /// The file that gives it, unless that is the run's own.
    pub file: Option<&'a str>,
    pub distance: (usize, usize),
    /// Whether the run's own figures allow the lengths and the number of requests that it states.
    pub lengths_fit: bool,
    pub requests_fit: bool,
}

/// A statement, and the place of its voice.
pub type Said<'a> = (usize, &'a Statement);

pub struct Decider<'a> {
    pub names: &'a Names,
    /// In order, without those that are about another deployment.
    pub voices: Vec<Voice<'a>>,
    pub chosen: BTreeMap<Col, Said<'a>>,
    /// Each a finding's code, field and message.
    pub doubts: Vec<(&'static str, Col, String)>,
    /// The checkpoint that the server loaded, if that is known.
    pub checkpoint: Option<&'a Account>,
}

impl<'a> Voice<'a> {
    /// Of the run's own file or path.
    pub fn own(account: &'a Account) -> Self {
        Self { account, file: None, distance: (0, 0), lengths_fit: true, requests_fit: true }
    }

    /// Lower comes first, and equals must agree.
    pub fn rank(&self) -> (u8, (usize, usize), Basis) {
        let tier = match (self.account.basis, self.file) {
            (Basis::Set, _) => 0,
            (Basis::Path, _) => 1,
            (Basis::Artifact, _) => 2,
            (Basis::KeyValue, _) => 4,
            (Basis::Name, _) => 6,
            // Text in the run's own file ranks as the artifact.
            (_, None) => 3,
            // The nearest file first, then a server log, a command, settings or a manifest, a system description.
            (_, Some(_)) => 5,
        };
        (tier, self.distance, if self.account.basis == Basis::Manifest { Basis::Settings } else { self.account.basis })
    }

    pub fn basis(&self) -> Basis {
        if self.rank().0 == 3 { Basis::Artifact } else { self.account.basis }
    }

    pub fn says(&self, col: Col) -> Option<&'a Statement> {
        let fits = match col {
            Col::Isl | Col::Osl => self.lengths_fit,
            Col::RequestsTotal => self.requests_fit,
            // One command beside a sweep is that of one of its loads.
            Col::Concurrency | Col::RequestRate => self.file.is_none(),
            _ => true,
        };
        self.account.statement(col).filter(|_| fits)
    }
}

impl<'a> Decider<'a> {
    pub fn new(mut voices: Vec<Voice<'a>>, names: &'a Names) -> Self {
        voices.sort_by_key(Voice::rank);
        let mut decider = Self { names, voices, chosen: BTreeMap::new(), doubts: Vec::new(), checkpoint: None };
        decider.leave_out_other_deployments();
        decider
    }

    /// Everything but the layout of the GPUs.
    pub fn decide(&mut self) {
        let names = self.names;
        self.pick_by(Col::Model, |_| true, |a, b| is_same_model(a, b, names));
        self.pick(Col::Framework, |_| true);
        let engine = self.value(Col::Framework);
        self.pick(Col::FrameworkVersion, |voice| {
            voice.rank().0 < 3
                || voice
                    .account
                    .get(Col::Framework)
                    .is_none_or(|own| engine.is_some_and(|engine| is_same_engine(own, engine)))
        });
        self.hardware();
        // A name that was copied from another family of models kept its details too.
        let model = self.value(Col::Model).map(model_key);
        let is_about_model = |voice: &Voice| {
            voice.account.basis != Basis::Name
                || voice
                    .account
                    .aliases
                    .iter()
                    .all(|family| model.as_ref().is_none_or(|model| model.contains(family.as_str())))
        };
        [Col::Precision, Col::SpecDecoding].into_iter().for_each(|col| self.pick(col, is_about_model));
        self.name_the_speculation(is_about_model);
        for col in [Col::Serving, Col::Isl, Col::Osl, Col::RequestsTotal, Col::Concurrency, Col::RequestRate] {
            self.pick(col, |_| true);
        }
        self.pick_by(Col::Command, |_| true, |_, _| true);
    }

    /// Accepted drafts show that a run speculated, and only another voice says how.
    fn name_the_speculation(&mut self, is_heard: impl Fn(&Voice) -> bool) {
        let is_method =
            |(at, said): &Said| is_heard(&self.voices[*at]) && !["on", "off"].contains(&said.value.as_str());
        let method = self.said(Col::SpecDecoding).find(is_method);
        if let Some(method) = method.filter(|_| self.value(Col::SpecDecoding) == Some("on")) {
            self.chosen.insert(Col::SpecDecoding, method);
        }
    }

    pub fn value(&self, col: Col) -> Option<&'a str> {
        self.chosen.get(&col).map(|(_, said)| said.value.as_str())
    }

    pub fn voice(&self, col: Col) -> Option<Voice<'a>> {
        self.chosen.get(&col).map(|(at, _)| self.voices[*at])
    }

    pub fn is_in_conflict(&self, col: Col) -> bool {
        self.doubts.iter().any(|(code, own, _)| *code == CONFLICT && *own == col)
    }

    /// The precision in the name of the checkpoint, which counts where nothing but another name gives one.
    pub fn precision_of_checkpoint(&self) -> Option<String> {
        let stated = self.voices.iter().filter(|voice| voice.account.basis != Basis::Name).map(|voice| voice.account);
        let names = self.checkpoint.into_iter().chain(stated).filter_map(|account| account.get(Col::Model));
        let own = names.chain(self.value(Col::Model)).find_map(checkpoint::precision)?;
        match self.voice(Col::Precision).map(|voice| voice.account.basis) {
            None if !self.is_in_conflict(Col::Precision) => Some(own),
            // An engine can quantize plain weights as it loads them, but not undo a quantization.
            Some(Basis::Name) if !checkpoint::is_unquantized(&own) => Some(own),
            _ => None,
        }
    }

    pub fn pick(&mut self, col: Col, is_heard: impl Fn(&Voice) -> bool) {
        self.pick_by(col, is_heard, |a, b| a == b);
    }

    fn pick_by(&mut self, col: Col, is_heard: impl Fn(&Voice) -> bool, agree: impl Fn(&str, &str) -> bool) {
        let said: Vec<Said> = self.said(col).filter(|(at, _)| is_heard(&self.voices[*at])).collect();
        let Some(&first) = said.first() else { return };
        // Names never conflict: the deepest of several that fit is as good as any.
        let is_equal = |(at, _): &&Said| {
            self.voices[*at].rank() == self.voices[first.0].rank() && self.voices[*at].account.basis != Basis::Name
        };
        match said.iter().take_while(is_equal).find(|other| !agree(&first.1.value, &other.1.value)) {
            Some(&other) => self.conflict(first, other),
            None => _ = self.chosen.insert(col, first),
        }
    }

    pub fn said(&self, col: Col) -> impl Iterator<Item = Said<'a>> {
        self.voices.iter().enumerate().filter_map(move |(at, voice)| Some((at, voice.says(col)?)))
    }

    fn conflict(&mut self, one: Said, other: Said) {
        let (col, name) = (one.1.dimension, one.1.dimension.name());
        let message = format!(
            "{name} is {} in {}, but {} in {}; left empty. Start each file's name with the stem of the results that it describes, or exclude the one that is stale",
            one.1.value,
            self.place(one),
            other.1.value,
            self.place(other)
        );
        self.doubts.push((CONFLICT, col, message));
    }

    /// Where something is said, for a message.
    pub fn place(&self, (at, said): Said) -> String {
        match (self.voices[at].file, said.location.as_str()) {
            (None, name) if self.voices[at].account.basis == Basis::Name => format!("the name {name}"),
            (file, "") => file.unwrap_or("the file").to_owned(),
            (file, location) => format!("{} ({location})", file.unwrap_or("the file")),
        }
    }

    /// What the user states wins, but a folder of several deployments is easily given one count or part by mistake.
    pub fn overridden(&mut self, col: Col, stated: &str, other: &str, said: Said) {
        let message = format!(
            "{} is {other} in {}, but `set` or `path` says {stated}, which wins. If the file is right, leave that out",
            col.name(),
            self.place(said)
        );
        self.doubts.push(("overridden", col, message));
    }

    /// A file that names another model or engine than a higher voice does not apply.
    fn leave_out_other_deployments(&mut self) {
        let (mut models, mut engine): (Vec<&str>, Option<&str>) = (Vec::new(), None);
        let (all, names) = (std::mem::take(&mut self.voices), self.names);
        for equals in all.chunk_by(|a, b| a.rank() == b.rank()) {
            let applies = |voice: &&Voice| {
                let is_known = |name: &str| models.iter().any(|model| is_same_model(name, model, names));
                let has_other_model = !models.is_empty()
                    && voice.account.get(Col::Model).is_some()
                    && !model_names(voice.account).any(is_known);
                let has_other_engine =
                    engine.zip(voice.account.get(Col::Framework)).is_some_and(|(a, b)| !is_same_engine(a, b));
                // A log in the run's own file is of that run, under whatever name the client knew the model.
                let is_own_log = voice.file.is_none() && voice.account.basis != Basis::Manifest;
                is_own_log || !has_other_model && !has_other_engine
            };
            let kept: Vec<Voice> = equals.iter().filter(applies).copied().collect();
            for account in kept.iter().map(|voice| voice.account).filter(|account| account.basis != Basis::Name) {
                models.extend(model_names(account));
                // What the user states may be a name of their own.
                engine = engine.or(account.get(Col::Framework).filter(|name| LEXICON.engine_in(name).is_some()));
            }
            self.voices.extend(kept);
        }
        let is_server = |account: &&Account| {
            account.basis > Basis::KeyValue && account.basis != Basis::Name && account.get(Col::Framework).is_some()
        };
        let with_model =
            || self.voices.iter().map(|voice| voice.account).filter(|account| account.get(Col::Model).is_some());
        let own = with_model().find(|account| account.basis == Basis::Artifact);
        self.checkpoint = with_model().find(is_server).or(own).or(with_model().next());
    }

    /// Apart from `set`, a vaguer name never replaces a more precise one.
    fn hardware(&mut self) {
        let names = self.names;
        let is_part =
            |(at, said): &Said| self.voices[*at].account.basis == Basis::Set || names.is_hardware(&said.value);
        let said: Vec<Said> = self.said(Col::Hardware).filter(is_part).collect();
        let Some(&first) = said.first() else { return };
        let (rank, is_set) = (self.voices[first.0].rank(), self.voices[first.0].account.basis == Basis::Set);
        let is_drivers = |(at, _): Said| self.voices[at].account.basis == Basis::System;
        let (mut best, mut is_precise) = (first, is_set || names.is_precise(&first.1.value, is_drivers(first)));
        for &other in &said[1..] {
            let (held, name, voice) = (&*best.1.value, &*other.1.value, self.voices[other.0]);
            if names.hardware(held) == names.hardware(name) {
                is_precise |= names.is_precise(name, is_drivers(other));
            } else if names.is_vaguer(held, name) && !is_precise {
                (best, is_precise) = (other, names.is_precise(name, is_drivers(other)));
            } else if names.is_vaguer(name, held) {
            } else if voice.rank() == rank || voice.rank() == self.voices[best.0].rank() {
                return self.conflict(best, other);
            } else if rank.0 < 2 && voice.rank().0 >= 2 && voice.account.basis != Basis::Name {
                self.overridden(Col::Hardware, &names.hardware(held), &names.hardware(name), other);
                break;
            }
        }
        self.chosen.insert(Col::Hardware, best);
    }
}

const CONFLICT: &str = "conflicting_evidence";

fn model_names(account: &Account) -> impl Iterator<Item = &str> {
    account.get(Col::Model).into_iter().chain(account.aliases.iter().map(String::as_str))
}

fn is_same_model(a: &str, b: &str, names: &Names) -> bool {
    let key = |name: &str| model_key(names.model(&spellings::key(name)));
    a == b || key(a) == key(b)
}

/// `dynamo-vllm` runs vLLM.
pub fn is_same_engine(a: &str, b: &str) -> bool {
    a == b || LEXICON.engine_in(a).is_some_and(|engine| LEXICON.engine_in(b) == Some(engine))
}
