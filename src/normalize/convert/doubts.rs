//! Fields whose names leave their column open. The record's other figures settle them, or the user is asked.

use std::rc::Rc;

use super::{Reader, Record};
use crate::normalize::bind::{Field, Meaning, VOCABULARY};
use crate::normalize::syntax::Value;
use crate::schema::Col;

/// A figure this close to what the others come to is that figure.
const NEAR: f64 = 0.02;

impl Reader<'_> {
    pub(super) fn settle(&mut self, record: &mut Record, fields: &[(Rc<Field>, Value)]) {
        let (throughputs, tokens): (Vec<_>, Vec<_>) =
            fields.iter().partition(|(field, _)| field.meaning == Meaning::UnclearThroughput);
        let rates: Vec<f64> = throughputs.iter().filter_map(|(_, value)| value.number()).collect();
        self.settle_tokens(record, &tokens, &rates);
        // All are judged first, so that none is proved by another.
        let proved: Vec<_> = throughputs.iter().map(|(_, value)| proved(record, value.number()?)).collect();
        for ((field, value), col) in throughputs.into_iter().zip(proved) {
            match col {
                Some(col) if record.has(col) => self.keep(record, field, *value, Meaning::Extra),
                Some(col) => self.take(record, col, *value),
                None if VOCABULARY.is_scaled(&value.name()) => {
                    self.keep(record, field, *value, Meaning::Extra);
                    let name = value.name();
                    self.warn("no_factor", &name, record, || {
                        let mapping = format!("{name:?} = {{ column = \"output_tps\", factor = … }}");
                        format!("{name} is not in tokens/s of the whole deployment; kept in extra. Map it on the source: fields = {{ {mapping} }}")
                    });
                }
                None => {
                    let choices = "output_tps\", \"total_tps\", \"total_tps_per_gpu\" or \"interactivity_tps";
                    let doubt = "could be per user, per GPU or for the whole deployment";
                    self.doubt(record, field, *value, "unclear_throughput", doubt, choices);
                }
            }
        }
    }

    pub(super) fn doubt(
        &mut self,
        record: &mut Record,
        field: &Field,
        value: Value,
        code: &'static str,
        doubt: &str,
        choices: &str,
    ) {
        self.keep(record, field, value, Meaning::Extra);
        self.fate(value, || format!("extra: {code}"));
        // Under `{"8": {…}, "16": {…}}`, one mapping serves all loads.
        let name = Some(value.name()).filter(|name| !name.starts_with(|c: char| c.is_ascii_digit()));
        let name = name.unwrap_or_else(|| value.key().to_owned());
        self.warn(code, &name, record, || {
            format!("{name} {doubt}; kept in extra. Map it on the source: fields = {{ {name:?} = \"{choices}\" }}")
        });
    }

    /// A bare `output_tokens` is the run's total in one file and each request's length in the next.
    fn settle_tokens(&mut self, record: &mut Record, fields: &[&(Rc<Field>, Value)], rates: &[f64]) {
        let bare = |col| {
            fields
                .iter()
                .find(|(field, _)| field.meaning == Meaning::BareTokens(col))
                .and_then(|(_, value)| value.number())
        };
        let (tokens, duration) = (bare(Col::OutputTokens), record.number(Col::DurationS));
        let by_throughput =
            || Some(tokens? / duration? / record.number(Col::OutputTps)?).map(|share| (0.5..2.0).contains(&share));
        let by_speed = || {
            let seconds = tokens? * record.number(Col::TpotP50).or(record.number(Col::TpotMean))? / 1e3;
            (seconds > 1.5 * duration?).then_some(true)
        };
        let requests = record.number(Col::RequestsCompleted).or(record.number(Col::RequestsTotal));
        let by_rate = || {
            let sums = [tokens?, tokens? + bare(Col::InputTokens).unwrap_or(0.0)].map(|sum| Some(sum / duration?));
            let fits =
                |times: f64| rates.iter().any(|rate| sums.iter().flatten().any(|sum| is_near(*rate, sum * times)));
            fits(1.0).then_some(true).or_else(|| fits(requests?).then_some(false))
        };
        // Beside a count of requests, thousands of tokens may well be their sum.
        let longest = requests.map_or(32_768.0, |requests| (16.0 * requests).clamp(4096.0, 32_768.0));
        let by_absence =
            || (duration.is_none() && tokens.or(bare(Col::InputTokens)).unwrap_or(0.0) <= longest).then_some(false);
        let by_rivals = [(Col::OutputTokens, false), (Col::Osl, true)]
            .iter()
            .find(|(col, _)| record.has(*col))
            .map(|(_, totals)| *totals);
        let are_totals = by_throughput().or_else(by_speed).or(by_rivals).or_else(by_rate).or_else(by_absence);
        for (field, value) in fields {
            let (total, length) = match field.meaning {
                Meaning::BareTokens(Col::InputTokens) => (Col::InputTokens, Col::Isl),
                _ => (Col::OutputTokens, Col::Osl),
            };
            match are_totals.map(|are_totals| if are_totals { total } else { length }) {
                Some(col) if record.has(col) || record.number(length) == value.number() => {
                    self.keep(record, field, *value, Meaning::Extra)
                }
                Some(col) => self.take(record, col, *value),
                None => {
                    let choices = format!("{}\" or \"{}", total.name(), length.name());
                    let doubt = "could be the run's total or each request's length";
                    self.doubt(record, field, *value, "unclear_tokens", doubt, &choices);
                }
            }
        }
    }
}

fn is_near(rate: f64, expected: f64) -> bool {
    (rate / expected - 1.0).abs() <= NEAR
}

/// The column whose value the record's other figures put at `rate`. A reported speed per user proves nothing, since
/// people work it out from this very figure.
fn proved(record: &Record, rate: f64) -> Option<Col> {
    use Col::*;
    let any = |cols: &[Col]| cols.iter().find_map(|col| record.number(*col));
    let over_time = |col: Col| Some(any(&[col])? / any(&[DurationS])?);
    // By Little's law, a closed loop completes its open requests once in each request's time.
    let looped = || Some(any(&[Concurrency])? * 1e3 / any(&[E2eMean, E2eP50])?);
    let counted = any(&[RequestRps]).or_else(|| over_time(RequestsCompleted)).or_else(|| over_time(RequestsTotal));
    let side = |own: Col, other: Col, tokens: Col, lengths: [Col; 2]| {
        let rest = || Some(any(&[TotalTps])? - any(&[other])?);
        any(&[own])
            .or_else(|| over_time(tokens))
            .or_else(rest)
            .or_else(|| Some(counted.or_else(looped)? * any(&lengths)?))
    };
    let input = side(InputTps, OutputTps, InputTokens, [IslMean, Isl]);
    let output = side(OutputTps, InputTps, OutputTokens, [OslMean, Osl]);
    let output = output.or_else(|| Some(any(&[Concurrency])? * 1e3 / any(&[TpotMean, TpotP50])?));
    let total = any(&[TotalTps]).or_else(|| Some(input? + output?));
    let per_gpu = |rate: Option<f64>| Some(rate? / any(&[NumGpus])?);
    let speed = |tpot: Col| Some(1e3 / any(&[tpot])?);
    // Where two fit, as at equal lengths, both have this value, and the earlier is what people mean.
    let expected = [
        (OutputTps, output),
        (TotalTps, total),
        (RequestRps, counted.or_else(looped)),
        (ReportedInteractivityTps, speed(TpotP50)),
        (ReportedMeanInteractivityTps, speed(TpotMean)),
        (ReportedTotalTpsPerGpu, per_gpu(total)),
        (ReportedOutputTpsPerGpu, per_gpu(output)),
    ];
    let fitting = expected
        .into_iter()
        .filter_map(|(col, expected)| Some((col, expected.filter(|expected| is_near(rate, *expected))?)));
    // With short prompts the total is near the output too, and then only the closer one is proved.
    fitting.min_by_key(|(_, expected)| ((rate / expected - 1.0).abs() * 1e3) as u32).map(|(col, _)| col)
}
