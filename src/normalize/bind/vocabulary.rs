//! What a field's name means, by the names in `data/fields.toml` and the words in `data/vocabulary.toml`.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::{Meaning, Target};
use crate::normalize::values::time_unit;
use crate::schema::{Col, Latency, Role};
use crate::text;

const SOURCE: &str = include_str!("../../../data/vocabulary.toml");

pub static VOCABULARY: LazyLock<Vocabulary> =
    LazyLock::new(|| Vocabulary::new(toml::from_str(SOURCE).expect("the vocabulary is valid")));

const SCALED: &str = "scaled";
const STATISTICS: [&str; 6] = ["mean", "p50", "p75", "p90", "p95", "p99"];
/// How rounds are summed up. `p50` is not among them, as people keep it for requests.
const CENTRES: [&str; 5] = ["median", "med", "mean", "avg", "average"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Lists {
    fillers: HashSet<String>,
    sections: HashSet<String>,
    list_words: HashSet<String>,
    round_lists: HashSet<String>,
    unclear_throughputs: Vec<String>,
    secret_words: HashSet<String>,
    prose_words: HashSet<String>,
    swept_words: HashSet<String>,
    unmeasured_words: HashSet<String>,
    record_words: HashSet<String>,
    setting_words: HashSet<String>,
    result_words: HashSet<String>,
    synonyms: HashMap<String, Vec<String>>,
    phrases: BTreeMap<String, Vec<String>>,
    signals: Signals,
    requests: RequestNames,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Signals {
    pub statuses: Names,
    pub failures: Names,
    pub unfinished: Names,
    pub verdicts: Names,
    pub failure_rates: Vec<String>,
    pub nodes: Names,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RequestNames {
    pub ids: Names,
    pub errors: Names,
    pub statuses: Names,
    pub settings: Names,
    own_words: Names,
}

type Names = foldhash::HashSet<String>;

type Words = BTreeSet<String>;

pub struct Vocabulary {
    lists: Lists,
    synonyms: HashMap<String, String>,
    /// Padded with spaces, the longest first.
    phrases: Vec<(String, String)>,
    names: HashMap<Words, Meaning>,
    /// In a list of requests, `start_time` is no date and `cached_tokens` no extra.
    of_requests: HashMap<Words, Target>,
}

impl Vocabulary {
    fn new(lists: Lists) -> Self {
        let synonyms = lists
            .synonyms
            .iter()
            .flat_map(|(word, others)| others.iter().map(move |other| (other.clone(), word.clone())));
        let phrases = lists
            .phrases
            .iter()
            .flat_map(|(word, others)| others.iter().map(move |other| (format!(" {other} "), format!(" {word} "))));
        let mut phrases: Vec<_> = phrases.collect();
        phrases.sort_by_key(|(phrase, _)| std::cmp::Reverse(phrase.len()));
        let (names, of_requests) = Default::default();
        let mut vocabulary = Self { synonyms: synonyms.collect(), phrases, names, of_requests, lists };

        let targets = Col::all().flat_map(|col| {
            col.field().names.iter().enumerate().map(move |(rank, name)| (*name, Target { rank, ..Target::plain(col) }))
        });
        let (of_requests, of_runs): (Vec<_>, Vec<_>) =
            targets.partition(|(_, target)| target.col.role() == Role::Request);
        vocabulary.of_requests = of_requests
            .into_iter()
            .rev()
            .map(|(name, target)| (vocabulary.words(name).into_iter().collect(), target))
            .collect();
        let columns = of_runs.into_iter().map(|(name, target)| (name, Meaning::Column(target)));
        let unclear =
            vocabulary.lists.unclear_throughputs.iter().map(|name| (name.as_str(), Meaning::UnclearThroughput));
        let bare = [("input tokens", Col::InputTokens), ("output tokens", Col::OutputTokens)]
            .map(|(name, col)| (name, Meaning::BareTokens(col)));
        let mut names = HashMap::new();
        for (name, meaning) in columns.chain(unclear).chain(bare) {
            names.entry(vocabulary.words(name).into_iter().collect()).or_insert(meaning);
        }
        vocabulary.names = names;
        vocabulary
    }

    /// The names to suggest when one is misspelt.
    pub fn column_names<'a>(&self) -> impl Iterator<Item = &'a str> {
        let is_named =
            |col: &Col| col.role() == Role::Latency || col.role() != Role::Request && !col.field().names.is_empty();
        Col::all().filter(is_named).map(|col| col.name())
    }

    pub fn signals(&self) -> &Signals {
        &self.lists.signals
    }

    pub fn requests(&self) -> &RequestNames {
        &self.lists.requests
    }

    /// The column that only a request has, if the name is of one. A time without a unit has no scale.
    pub fn of_request(&self, name: &str) -> Option<Target> {
        let (units, words): (Words, Words) = self.words(name).into_iter().partition(|word| time_unit(word).is_some());
        let counted = || self.of_requests.get(&words.iter().filter(|word| *word != "count").cloned().collect());
        let target = *self.of_requests.get(&words).or_else(counted)?;
        match (target.col, units.first()) {
            (Col::StartS, unit) => {
                Some(Target { scale: unit.and_then(|unit| time_unit(unit)).map(|ms| ms / 1e3), ..target })
            }
            (_, unit) => unit.is_none().then_some(target),
        }
    }

    /// Whether a field of a list of requests says something about its own request, rather than about the run.
    pub fn is_a_requests_own(&self, name: &str) -> bool {
        self.is_prose(name) || self.words(name).iter().any(|word| self.lists.requests.own_words.contains(word))
    }

    /// `tp4` or `prefix_ratio_50` as a name and its number. `c` and `r` are short for the load and the repeat.
    pub fn numbered(&self, text: &str) -> Option<(String, String)> {
        static NUMBERED: LazyLock<Regex> = LazyLock::new(|| text::regex(r"^([a-z_]+?)_?([0-9]+(?:\.[0-9]+)?)$"));
        let folded = text::words(text).join("_");
        let found = NUMBERED.captures(&folded)?;
        let name = match &found[1] {
            "c" => Col::Concurrency.name(),
            "r" | "run" => Col::Round.name(),
            other => other,
        };
        Some((name.to_owned(), found[2].to_owned()))
    }

    pub fn is_list_of_rounds(&self, folded_key: &str) -> bool {
        self.lists.round_lists.contains(folded_key)
    }

    /// What the field with this name, or dotted path, is.
    pub fn meaning(&self, name: &str) -> Meaning {
        if self.is_secret(name) {
            return Meaning::Private;
        }
        let words = self.words(name);
        self.known(&words)
            .or_else(|| self.over_rounds(name))
            .or_else(|| self.in_section(name))
            .unwrap_or_else(|| self.unknown(name, &words))
    }

    /// The column that a name stands for, if it is clear.
    pub fn target(&self, name: &str) -> Option<Target> {
        match (self.meaning(name), Col::named(name)) {
            (Meaning::Column(target), _) => Some(target),
            (Meaning::BareTokens(col), Some(_)) => Some(Target::plain(col)),
            _ => None,
        }
    }

    /// Whether the name is of a figure that needs a factor, as `tokens/min` and `per node` do.
    pub fn is_scaled(&self, name: &str) -> bool {
        self.words(name).iter().any(|word| word == SCALED)
    }

    /// Whether text in this field may be a prompt, an answer or a command line.
    pub fn is_prose(&self, name: &str) -> bool {
        split(name).iter().any(|word| self.lists.prose_words.contains(word))
    }

    pub fn is_unmeasured(&self, name: &str) -> bool {
        let words = split(name);
        let has_number = words.iter().any(|word| {
            word.trim_start_matches(char::is_alphabetic).starts_with(|c: char| c.is_ascii_digit())
                && !is_percentile(word)
                && word != "e2e"
        });
        // `target_qps_4` and `prefix_ratio_50` name what was swept, and `ratio_b200_vs_h100` a comparison.
        let is_swept = |word: &String| {
            has_number
                && self.lists.swept_words.contains(word)
                && self.numbered(name).is_some_and(|(name, _)| !name.contains("_vs_"))
        };
        words.iter().any(|word| self.lists.unmeasured_words.contains(word) && !is_swept(word))
            || words.concat().contains("warmup")
    }

    /// Whether an object under this key only groups its parent's fields, as `metrics`, `latency_ms` and `p95` do.
    pub fn is_grouping(&self, key: &str) -> bool {
        let groups = ["latency", "thr", "tok", "req", "mean", "min", "max", "std"];
        self.words(key)
            .iter()
            .all(|word| groups.contains(&&**word) || word.len() > 2 && is_percentile(word) || time_unit(word).is_some())
    }

    /// Whether the key says only that records follow, as `rows` and `main_cases` do.
    pub fn is_list_name(&self, key: &str) -> bool {
        self.words(key).iter().all(|word| self.lists.list_words.contains(word))
    }

    /// Whether the name is of an id, a file, a time or a note: about the record rather than the experiment.
    pub fn is_bookkeeping(&self, name: &str) -> bool {
        split(name).iter().any(|word| self.lists.record_words.contains(word))
    }

    fn is_secret(&self, name: &str) -> bool {
        name.split('.').map(split).any(|words| {
            let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&&**word));
            let ends_in = |last: &str| words.last().is_some_and(|word| word == last);
            words.iter().any(|word| self.lists.secret_words.contains(word))
                || (ends_in("key") || ends_in("keys")) && !has(&["hardware", "model", "color", "sort"])
                || has(&["key"]) && has(&["api", "access", "private"])
                || ends_in("token")
                    && !has(&["first", "per", "last", "inter", "second", "output", "input", "total", "ms", "s"])
        })
    }

    fn words(&self, name: &str) -> Vec<String> {
        let words = split(name);
        let synonym = |at: usize| words.get(at).map_or("", |word| self.synonyms.get(word).unwrap_or(word));
        // `throughput (in tokens/s)` names a unit, not the input.
        let is_preposition = |at: usize| {
            words[at] == "in" && at > 0 && synonym(at - 1) == "thr" && ["tok", "req"].contains(&synonym(at + 1))
        };
        let line = (0..words.len()).filter(|&at| !is_preposition(at)).map(synonym).collect::<Vec<_>>().join(" ");
        let line = self.phrases.iter().fold(format!(" {line} "), |line, (phrase, word)| line.replace(phrase, word));
        let is_rate = line.contains(" thr ");
        let line = if is_rate { line.replace(" per req ", " user ") } else { line };
        // A throughput is in tokens unless it says requests, so there the word tells the two apart.
        let implies_tokens = is_rate && !line.contains(" req ");
        let is_latency = line.contains(" latency ") || Latency::ALL.iter().any(|latency| line.contains(latency.name()));
        let kept = line
            .split_whitespace()
            .filter(|word| !(self.lists.fillers.contains(*word) || implies_tokens && *word == "tok"));
        // In a latency's name a bare number is a percentile: `95th`, `50.00`.
        let percentile = |word: &str| {
            word.trim_start_matches(['p', 'q']).trim_end_matches("th").parse::<f64>().ok().filter(|_| is_latency)
        };
        kept.map(|word| percentile(word).map_or_else(|| word.to_owned(), |number| format!("p{number}"))).collect()
    }

    fn known(&self, words: &[String]) -> Option<Meaning> {
        let all: Words = words.iter().cloned().collect();
        let without =
            |dropped: &[&str]| all.iter().filter(|word| !dropped.contains(&word.as_str())).cloned().collect::<Words>();
        // `tp_size` is `tp`, but `model_size` is not `model`.
        let is_number = |meaning: &&Meaning| {
            matches!(meaning, Meaning::Column(target) if target.col.is_measure())
                || matches!(meaning, Meaning::BareTokens(_))
        };
        let listed =
            self.names.get(&all).or_else(|| self.names.get(&without(&["count", "size"])).filter(is_number)).copied();
        let in_milliseconds = || {
            let Meaning::Column(target) = *self.names.get(&without(&["ms"]))? else { return None };
            (target.col == Col::DurationS).then_some(Meaning::Column(Target { scale: Some(1e-3), ..target }))
        };
        let as_share = || {
            let in_percent = without(&["share"]).into_iter().chain(["pct".to_owned()]).collect::<Words>();
            let Meaning::Column(target) = *self.names.get(&in_percent)? else { return None };
            Some(Meaning::Column(Target { scale: Some(100.0), ..target }))
        };
        let scaled = || {
            let unscaled = self.names.get(&without(&[SCALED])).filter(|_| all.contains(SCALED))?;
            unscaled.col().is_some_and(Col::is_token_throughput).then_some(Meaning::UnclearThroughput)
        };
        listed
            .or_else(in_milliseconds)
            .or_else(|| all.contains("share").then(as_share)?)
            .or_else(scaled)
            .or_else(|| self.latency(&all))
    }

    fn latency(&self, words: &Words) -> Option<Meaning> {
        let mut rest: Vec<&str> = words.iter().map(String::as_str).collect();
        let mut take =
            |wanted: &dyn Fn(&str) -> bool| rest.iter().position(|word| wanted(word)).map(|at| rest.remove(at));
        let says_latency = take(&|word| word == "latency").is_some();
        let named = |word: &str| Latency::ALL.into_iter().find(|latency| latency.name() == word);
        let named = take(&|word| named(word).is_some()).and_then(named);
        let statistic = take(&|word| STATISTICS.contains(&word));
        let scale = take(&|word| time_unit(word).is_some()).and_then(time_unit);
        take(&|word| word == "req" || word == "time");
        // TPOT in `ms/token` is still TPOT, but a whole latency per token is another figure.
        take(&|word| word == "tok" && matches!(named, Some(Latency::Tpot | Latency::Itl)));
        let latency = named.or(says_latency.then_some(Latency::E2e)).filter(|_| rest.is_empty())?;
        Some(match STATISTICS.iter().position(|known| Some(*known) == statistic) {
            Some(at) => Meaning::Column(Target {
                scale,
                rank: usize::from(named.is_none()),
                ..Target::plain(latency.columns()[at])
            }),
            None => Meaning::BareLatency { latency, scale },
        })
    }

    /// `median_p95_ttft_ms` or `output_tps.median`: a metric, and how its rounds were summed up.
    fn over_rounds(&self, name: &str) -> Option<Meaning> {
        let (mut words, leaf) = (split(name), split(name.rsplit('.').next()?));
        let is_centre = |word: &String| CENTRES.contains(&&**word);
        let is_suffix = is_centre(leaf.last()?) && (leaf.len() == 1 || !is_centre(&leaf[0]));
        let centre = if is_suffix { Some(words.len() - 1) } else { words.iter().position(is_centre) };
        let word = words.remove(centre.or_else(|| words.iter().position(|word| word == "p50"))?);
        match self.known(&self.words(&words.join(" ")))? {
            // A percentile of throughputs is usually of each request's own.
            Meaning::Column(target) if centre.is_none() && target.col.is_token_throughput() => {
                Some(Meaning::UnclearThroughput)
            }
            Meaning::Column(target)
                if target.col.is_figure()
                    || target.col.role() == Role::Length
                    || target.col == Col::DurationS && centre.is_some() =>
            {
                let rank = target.rank + if word.starts_with("med") || centre.is_none() { 20 } else { 40 };
                Some(Meaning::Column(Target { rank, over_rounds: true, ..target }))
            }
            Meaning::UnclearThroughput => Some(Meaning::UnclearThroughput),
            _ => None,
        }
    }

    fn in_section(&self, name: &str) -> Option<Meaning> {
        let (section, rest) = name.split_once('.')?;
        if !self.words(section).iter().all(|word| self.lists.sections.contains(word)) {
            return None;
        }
        match self.known(&self.words(rest)).or_else(|| self.in_section(rest))? {
            // A machine has GPUs that do not serve.
            Meaning::Column(target)
                if target.col == Col::NumGpus && ["system", "machine", "platform", "cluster"].contains(&section) =>
            {
                None
            }
            Meaning::Column(target) if target.col.is_dimension() => {
                Some(Meaning::Column(Target { rank: target.rank + 20, ..target }))
            }
            tokens @ Meaning::BareTokens(_) => Some(tokens),
            _ => None,
        }
    }

    fn unknown(&self, name: &str, words: &[String]) -> Meaning {
        let is_result = words.iter().any(|word| self.lists.result_words.contains(word) || is_percentile(word));
        // `max_tokens` is asked for, and `tokens_max` is observed.
        if is_result || self.is_bookkeeping(name) || words.last().is_none_or(|word| word == "max") {
            Meaning::Extra
        } else if words.iter().any(|word| self.lists.setting_words.contains(word) || word == "max") {
            Meaning::Label
        } else {
            Meaning::Other
        }
    }
}

fn is_percentile(word: &str) -> bool {
    word.strip_prefix('p').is_some_and(|number| number.parse::<f64>().is_ok())
}

/// Cuts a name at punctuation and at the humps of camel case.
fn split(name: &str) -> Vec<String> {
    let chars: Vec<char> = name.replace("GPUs", "Gpus").chars().collect();
    let mut spaced = String::with_capacity(name.len() + 8);
    for (at, &c) in chars.iter().enumerate() {
        let (before, after) = (at.checked_sub(1).map(|at| chars[at]), chars.get(at + 1));
        let is_hump =
            before.is_some_and(char::is_lowercase) && at > 1 || after.is_some_and(|after| after.is_lowercase());
        match c {
            '/' => spaced.push_str(" per "),
            '%' => spaced.push_str(" pct "),
            '#' => spaced.push_str(" num "),
            c if c.is_uppercase() && is_hump => spaced.extend([' ', c]),
            c => spaced.push(c),
        }
    }
    text::words(&spaced)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn column(name: &str) -> Option<(&'static str, Option<f64>)> {
        VOCABULARY.target(name).map(|target| (target.col.name(), target.scale))
    }

    #[test]
    fn a_name_reads_in_any_order_and_case() {
        for (name, col, scale) in [
            ("p95_ttft_ms", "ttft_p95_ms", 1.0),
            ("ttft_s_p95", "ttft_p95_ms", 1e3),
            ("TTFT P95 (s)", "ttft_p95_ms", 1e3),
            ("medianTtftMs", "ttft_p50_ms", 1.0),
            ("metrics.ttft_ms.p95", "ttft_p95_ms", 1.0),
            ("99th percentile time to first token (ns)", "ttft_p99_ms", 1e-6),
            ("Mean E2E Latency (ms)", "e2e_mean_ms", 1.0),
            ("median_p95_tpot_ms", "tpot_p95_ms", 1.0),
            ("output_tok_s", "output_tps", 1.0),
            ("Output token throughput (tok/s)", "output_tps", 1.0),
            ("output_tps.median", "output_tps", 1.0),
            ("Request throughput (req/s)", "request_rps", 1.0),
            ("numGPUs", "num_gpus", 1.0),
            ("GPU", "hardware", 1.0),
            ("tensor_parallel_size", "tp", 1.0),
            ("serving.tp", "tp", 1.0),
            ("mean TTFT in seconds", "ttft_mean_ms", 1e3),
            ("Mean TPOT (ms/token)", "tpot_mean_ms", 1.0),
            ("p50_ttft_ms_mean", "ttft_p50_ms", 1.0),
            ("median.mean_ttft_ms", "ttft_mean_ms", 1.0),
            ("mean_ttft_ms.median", "ttft_mean_ms", 1.0),
        ] {
            assert_eq!(column(name), Some((col, Some(scale))), "{name}");
        }
    }

    #[test]
    fn every_column_is_known_by_its_own_name() {
        for name in VOCABULARY.column_names() {
            assert_eq!(column(name).map(|(col, _)| col), Some(name));
        }
    }

    #[test]
    fn look_alikes_are_not_taken_for_columns() {
        for name in [
            "max_concurrent_requests",
            "max_output_tokens_per_s",
            "p99.9_ttft_ms",
            "std_ttft_ms",
            "slo.ttft_p99_ms",
            "p90_intvty",
            "latency_ms_per_token_p50",
            "request_tokens_per_second",
            "output_tokens_max",
        ] {
            assert_eq!(VOCABULARY.meaning(name), Meaning::Extra, "{name}");
        }
        assert_eq!(column("median_ttft"), Some(("ttft_p50_ms", None)));
        assert_eq!(VOCABULARY.meaning("tokens_per_second"), Meaning::UnclearThroughput);
        assert_eq!(VOCABULARY.meaning("output_tps_p50"), Meaning::UnclearThroughput);
        assert_eq!(VOCABULARY.meaning("model_size"), Meaning::Label);
        assert_eq!(VOCABULARY.meaning("server.hf_token"), Meaning::Private);
    }
}
