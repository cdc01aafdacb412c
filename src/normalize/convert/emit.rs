//! Completes a record with what is known from outside the file, and hands it to its table.

use std::rc::Rc;

use chrono::{DateTime, TimeDelta};

use super::rows::Keys;
use super::{Json, Kind, Reader, Record, Request, Requests, Run, Span};
use crate::normalize::bind::Dialect;
use crate::normalize::findings::Finding;
use crate::normalize::shape::is_warm_up;
use crate::normalize::syntax::Value;
use crate::normalize::values::Cell;
use crate::schema::base::{self, Base};
use crate::schema::{Col, UNDATED};

/// Data sets whose names say nothing about the lengths or the content.
const ANONYMOUS_DATASETS: [&str; 5] = ["random", "random-ids", "synthetic", "custom", "hf"];

impl Reader<'_> {
    pub fn emit_run(&mut self, mut record: Record) {
        self.push_run(&mut record);
        if let Some(wanted) = &mut self.last_run {
            *wanted = Some(record);
        }
    }

    /// Makes a complete run, perhaps of another artifact, one of the list that lies in `top`.
    pub(super) fn adopt(&mut self, record: &mut Record, top: &Record, dialect: &'static Dialect) {
        [Col::Artifact, Col::Folder].into_iter().for_each(|col| record.set_cell(col, top.cell(col).as_ref()));
        self.format.get_or_insert(dialect.name);
        self.note_model(record);
        self.give_first_variant(record);
    }

    /// `filled` are the columns in which the complete `record` has a value.
    pub(super) fn store_run(&mut self, record: &Record, filled: &[Col]) -> (Keys, Rc<str>) {
        let (keys, month) = (self.keys(record), self.month(record.number(Col::Date)));
        self.rows.push_some(Base::Runs, &month, keys, record, filled);
        if !self.months.last().is_some_and(|last| Rc::ptr_eq(last, &month)) {
            self.months.insert(month.clone());
        }
        (keys, month)
    }

    /// Emits a run whose `count` requests follow. If they all have one start, it is the run's stamp and not theirs.
    pub fn start_run(&mut self, mut record: Record, starts: Span, count: usize) -> Run {
        let (keys, month) = self.push_run(&mut record);
        Run {
            key: keys.run,
            month: month.to_string(),
            first_start: if starts.0 < starts.1 || count == 1 { starts.0 } else { f64::NAN },
        }
    }

    pub fn emit_with_requests(&mut self, record: Record, requests: &[Request]) {
        if requests.is_empty() {
            return self.emit_run(record);
        }
        let requests = Requests::of(requests, record.location(), &mut self.findings);
        let starts = requests.column(Col::StartS).iter().copied().fold(Span::EMPTY, Span::with);
        let run = self.start_run(record, starts, requests.runs.len());
        let chunks = requests.into_chunks(&self.rules.source, self.artifact, &[run]);
        self.check(chunks.and_then(|chunks| chunks.into_iter().try_for_each(&*self.rows.sink)));
    }

    /// Emits a prediction, a claim, a probe or an evaluation.
    pub fn emit(&mut self, base: Base, mut record: Record) {
        self.complete(&mut record);
        self.records += u64::from(base != Base::Claims);
        self.rows.push(base, &UNDATED.into(), Keys { artifact: self.key, run: 0 }, &record);
    }

    /// Emits a figure that the artifact derived itself, and the `method` by which the audit recomputes it.
    pub fn emit_claim(&mut self, about: &Record, method: &str, metric: &str, value: Value, scale: Option<f64>) {
        let mut claim = about.clone();
        self.take_scaled(&mut claim, Col::Value, value, scale);
        self.fate(value, || "audit".to_owned());
        if claim.has(Col::Value) {
            claim.set_text(Col::Figure, value.key());
            claim.set_text(Col::Method, method);
            claim.set_text(Col::Metric, metric);
            self.emit(Base::Claims, claim);
        }
    }

    /// Emits a power sample. One near the turn of a month goes to both, since a run may be dated in either.
    pub fn emit_power(&mut self, sample: &Record) {
        let day = |shift: f64| sample.number(Col::At).map(|seconds| (seconds / 86_400.0 + shift).floor());
        let mut months = vec![self.month(day(-1.0)), self.month(day(1.0))];
        months.dedup();
        for month in months {
            self.rows.push(Base::Power, &month, Keys { artifact: self.key, run: 0 }, sample);
            self.months.insert(month);
        }
    }

    /// Ends the artifact: emits its findings and returns them.
    pub fn emit_findings(&mut self) -> Vec<Finding> {
        if let Some(template) =
            self.rules.template.as_ref().filter(|_| !self.outside.matches_template && self.records > 0)
        {
            self.warn("path_mismatch", "", &Record::default(), || {
                format!("the path does not fit the template \"{}\", so it gives no dimensions. Mend the template or move the file", template.text)
            });
        }
        let findings = std::mem::take(&mut self.findings).into_vec();
        for finding in &findings {
            let mut record = self.blank();
            finding.fill(&mut record);
            self.rows.push(Base::Findings, &UNDATED.into(), Keys { artifact: self.key, run: 0 }, &record);
        }
        findings
    }

    fn push_run(&mut self, record: &mut Record) -> (Keys, Rc<str>) {
        if record.location().is_empty() {
            record.set_text(Col::Location, "record 1");
        }
        self.mind_warm_up(record);
        self.complete(record);
        // Only a numbered repeat is known to be one.
        let kind = match record.kind {
            Kind::Pooled => "pooled",
            Kind::Summary => "summary",
            Kind::Single if record.has(Col::Rounds) || record.has(Col::RoundsUsed) => "summary",
            Kind::Single if !record.has(Col::Round) => "single",
            _ => "round",
        };
        record.set_text(Col::Kind, kind);
        self.give_first_variant(record);
        self.store_run(record, &record.filled())
    }

    fn give_first_variant(&mut self, record: &mut Record) {
        self.first_variant = self.first_variant.take().or_else(|| record.cell(Col::Variant));
        record.set_cell(Col::FirstVariant, self.first_variant.as_ref());
    }

    fn note_model(&mut self, record: &Record) {
        if !self.models.contains(record.text(Col::Model).unwrap_or_default()) {
            self.models.insert(record.shared_text(Col::Model).cloned().unwrap_or_default());
        }
    }

    /// A file or folder of that name may as well hold a run that had a warm-up.
    fn mind_warm_up(&mut self, record: &mut Record) {
        let is_label = |(name, value): &(Rc<str>, Json)| {
            ["label", "tag"].contains(&&**name) && matches!(value, Json::Text(text) if is_warm_up(text))
        };
        if record.kind == Kind::Pooled {
            return;
        }
        if record.labels.iter().any(is_label) {
            record.kind = Kind::Pooled;
            self.not_a_result(record, "its label calls it a warm-up, which is not a measurement");
        } else if self.is_named_as_warm_up {
            self.note("perhaps_warm_up", "", record, || {
                "its path calls it a warm-up, and it counts as a result. If it is one, exclude it on the source"
                    .to_owned()
            });
        }
    }

    /// Counts a run.
    fn keys(&mut self, record: &Record) -> Keys {
        let mut run = base::key_within(self.key, &[record.location()]);
        // A key that is written twice gives two runs one location.
        if !self.memo.run_keys.insert(run) {
            run = base::key_within(run, &[&self.records.to_string()]);
        }
        self.records += 1;
        Keys { artifact: self.key, run }
    }

    fn complete(&mut self, record: &mut Record) {
        let dataset = |record: &Record| {
            record
                .shared_text(Col::Dataset)
                .filter(|name| !ANONYMOUS_DATASETS.contains(&&*name.to_lowercase()))
                .cloned()
        };
        let names_its_workload = dataset(record).is_some() || record.has(Col::Scenario);
        let covered = self.outside.cover(record, names_its_workload);

        // What does not become the workload or the variant still keeps setups apart, as a label.
        let has_lengths = record.has(Col::Isl) && record.has(Col::Osl);
        if let Some(Cell::Text(scenario)) =
            record.cell(Col::Scenario).filter(|_| has_lengths || record.has(Col::Workload))
        {
            record.label("scenario", &scenario);
        }
        match dataset(record) {
            Some(dataset) if has_lengths || record.has(Col::Scenario) || record.has(Col::Workload) => {
                record.label("dataset", &dataset)
            }
            Some(dataset) => record.set_text(Col::Scenario, dataset),
            None => {}
        }
        if let Some(group) = record.group.take() {
            match group.parse::<f64>() {
                Ok(number)
                    if [Col::Concurrency, Col::RequestRate].iter().any(|&col| record.number(col) == Some(number)) => {}
                Err(_) if !record.has(Col::Variant) => self.name(record, Col::Variant, &group),
                _ => record.label("group", &group),
            }
        }
        if record.number(Col::AttentionDp) == Some(1.0) {
            record.labels.push(("dp_attention".into(), Json::Flag(true)));
        }
        if let Some(labels) = self.memo.labels.object(&std::mem::take(&mut record.labels)) {
            record.set_text(Col::Labels, labels);
        }
        if let Some(extra) = self.memo.extra.object(&record.extra) {
            record.set_text(Col::Extra, extra);
        }
        if let Some(setup) = self.outside.path.setup(record) {
            record.set_text(Col::Setup, setup);
        }
        self.note_model(record);
        covered.iter().rev().for_each(|(col, own)| record.set_cell(*col, own.as_ref()));
    }

    fn month(&mut self, days: Option<f64>) -> Rc<str> {
        let name = || match days {
            Some(days) => (DateTime::UNIX_EPOCH + TimeDelta::days(days as i64)).format("%Y-%m").to_string().into(),
            None => UNDATED.into(),
        };
        self.memo.months.entry(days.map_or(i32::MIN, |days| days as i32)).or_insert_with(name).clone()
    }
}
