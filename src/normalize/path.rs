//! What an artifact's path says beyond doubt, and what is left of it to tell two setups apart.

use std::rc::Rc;
use std::sync::LazyLock;

use foldhash::HashMap;
use regex::Regex;

use super::bind::VOCABULARY;
use super::convert::Record;
use super::values::{self, Cell, Cells, Style};
use crate::schema::Col;
use crate::schema::account::Basis;
use crate::text::{slug, split_path};

/// Words that say what kind of file this is, not which experiment.
const FILE_WORDS: [&str; 29] = [
    "result",
    "results",
    "summary",
    "agg",
    "raw",
    "data",
    "bench",
    "benchmark",
    "benchmarks",
    "serve",
    "output",
    "outputs",
    "report",
    "metrics",
    "lifecycle",
    "profile",
    "export",
    "aiperf",
    "individual",
    "responses",
    "csv",
    "json",
    "log",
    "logs",
    "console",
    "run",
    "runs",
    "artifact",
    "artifacts",
];

/// Matched at the start of a slug that ends in a dash. Years end in 2039, or `2048_1024` would be a day.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let tokens = r"^(?:
        (?<date>20[1-3][0-9]-?(?:0[1-9]|1[0-2])-?[0-3][0-9]) (?:[t-]?[0-9]{2}-?[0-9]{2}-?[0-9]{2}(?:\.[0-9]+)?z?|t[0-9]{2}-?[0-9]{2}z?)?
      | (?:in|isl|ip|input)(?:-?len)?-?(?<isl>[0-9]+k?) -? (?:out|osl|op|output)(?:-?len)?-?(?<osl>[0-9]+k?)
      | (?<kin>[0-9]+k) -? (?<kout>[0-9]+k)
      | (?<noise> [0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12} | [0-9]{7,} | [0-9a-f]{7,}[0-9] | [0-9][0-9a-f]{7,} | [0-9a-f]{12,}
            | 20[1-3][0-9]-(?:0[1-9]|1[0-2]) | (?:np|num-prompts|seed)-?[0-9]+ | (?:request-rate|req-rate|rate|qps)-?inf | infqps
            | (?:job|build)-?[0-9]+ | run-?[0-9]{5,} | rerun | retry
            | (?:jan(?:uary)? | feb(?:ruary)? | mar(?:ch)? | apr(?:il)? | may | june? | july? | august | sept(?:ember)?
               | oct(?:ober)? | nov(?:ember)? | december) (?:-?20[2-9][0-9])? )
      | (?<load> (?:parallel|rate)-[0-9.]+-number-[0-9]+ | (?:max-)?(?:concurrency|conc|c|users|request-rate|req-rate|rate|qps|rps|stage)-?[0-9.]+ | [0-9.]+(?:c|-?users|-?qps|-?rps) )
      | (?:run|rep|repeat|round|trial|iter|iteration|attempt)-?(?<round>[0-9]{1,4}) | r-?(?<short_round>[0-9]{1,2})
      | (?<name>tp|pp|dp|ep|bs|gpus?)-?(?<number>[0-9]+)
      | (?<count>[0-9]+)(?<unit>-?gpus?)?
      | [^-]+
    )-";
    crate::text::regex(&format!("(?x){tokens}"))
});

enum Role {
    Word,
    /// A date, an id or a repeat: never part of the setup.
    Noise,
    /// Part of the setup only if the run did not take them, since it names its workload.
    Lengths,
    /// Part of the setup only while the run's load is unknown.
    Load,
    /// Part of the setup unless the run has this value.
    Says(Col, Cell),
}

struct Token {
    text: String,
    role: Role,
}

#[derive(Default)]
struct Segment {
    tokens: Vec<Token>,
    /// `key=value`, which the user meant.
    pairs: Cells,
    /// Dates, lengths and repeats, which count if the path has only one of each.
    hints: Cells,
}

/// Folder and file names repeat, so each is cut into tokens once.
#[derive(Default)]
pub struct Segments {
    known: HashMap<Box<str>, Rc<Segment>>,
    /// The last, and its own.
    folder: (String, Vec<Rc<Segment>>),
}

impl Segments {
    fn of(&mut self, path: &str) -> Vec<Rc<Segment>> {
        static DAY_FOLDERS: LazyLock<Regex> = LazyLock::new(|| {
            crate::text::regex(r"(?:year=)?(20[1-3][0-9])/(?:month=)?([01][0-9])/(?:day=)?([0-3][0-9])/")
        });
        if self.known.len() > 100_000 {
            self.known.clear();
        }
        let mut segment = |name: &str| match self.known.get(name) {
            Some(segment) => segment.clone(),
            None => self.known.entry(name.into()).or_insert(Rc::new(Segment::new(name))).clone(),
        };
        let (folder, name) = split_path(path);
        if self.folder.0 != folder {
            let segments = DAY_FOLDERS.replace(folder, "$1-$2-$3/").split_terminator('/').map(&mut segment).collect();
            self.folder = (folder.to_owned(), segments);
        }
        self.folder.1.iter().cloned().chain([segment(name)]).collect()
    }
}

pub struct Path {
    segments: Vec<Rc<Segment>>,
    /// The dimensions that it gives to records which lack them. The first for a column wins.
    pub hints: Vec<(Basis, Col, Cell)>,
}

impl Path {
    pub fn new(path: &str, trusts_names: bool, cache: &mut Segments) -> Self {
        let segments = cache.of(path);
        let found = || segments.iter().flat_map(|segment| &segment.hints);
        let differs = |col: Col| {
            let mut own = found().filter(|hint| hint.0 == col);
            own.next().is_some_and(|first| own.any(|hint| hint != first))
        };
        let (dates_differ, lengths_differ) = (differs(Col::Date), differs(Col::Isl) || differs(Col::Osl));
        let is_sole = |(col, _): &&(Col, Cell)| match col {
            Col::Date => !dates_differ,
            Col::Isl | Col::Osl => trusts_names && !lengths_differ,
            _ => true,
        };
        // A pair comes before the rest, and the deepest of each first.
        let pairs = segments.iter().flat_map(|segment| &segment.pairs).rev().map(|pair| (Basis::KeyValue, pair));
        let hints = pairs.chain(found().rev().filter(is_sole).map(|hint| (Basis::Name, hint)));
        let hints = hints.map(|(basis, (col, cell))| (basis, *col, cell.clone())).collect();
        Self { segments, hints }
    }

    /// Forgets the file's own folder and the one above it, if that has this name.
    pub fn drop_subfolder(&mut self, name: &str) {
        if let [.., above, _, _] = &self.segments[..]
            && above.tokens.iter().map(|token| token.text.as_str()).eq([name])
        {
            self.segments.drain(self.segments.len() - 3..self.segments.len() - 1);
        }
    }

    pub fn says(&self, col: Col) -> bool {
        let mut tokens = self.segments.iter().flat_map(|segment| &segment.tokens);
        tokens.any(|token| matches!(token.role, Role::Says(own, _) if own == col))
    }

    /// Noise parts the words around it, so it leaves a gap.
    pub fn without_noise(&self) -> String {
        let text =
            |token: &Token| if matches!(token.role, Role::Noise) { "-".into() } else { token.text.clone() + "-" };
        self.segments.iter().flat_map(|segment| segment.tokens.iter().map(text).chain(["/".into()])).collect()
    }

    /// The path, less what is noise and what `record` holds as a dimension.
    pub fn setup(&self, record: &Record) -> Option<String> {
        use Col::*;
        let names = [
            ModelRaw,
            Model,
            HardwareRaw,
            Framework,
            Precision,
            Variant,
            CaseName,
            Workload,
            Scenario,
            FrameworkVersion,
        ];
        let mut setup = String::new();
        for segment in &self.segments {
            let (mut rest, mut separator) = (&segment.tokens[..], '/');
            while let [token, ..] = rest {
                let is_kept = match &token.role {
                    Role::Word => true,
                    Role::Noise => false,
                    Role::Lengths => !record.has(Col::Isl) && !record.has(Col::Osl),
                    Role::Load => !record.has_load(),
                    Role::Says(col, cell) => record.cell(*col).as_ref() != Some(cell),
                };
                let named = || names.iter().filter_map(|&col| spelled_by(record.text(col)?, rest)).max();
                let skipped = if is_kept { named() } else { Some(1) };
                if skipped.is_none() {
                    setup.extend((!setup.is_empty()).then_some(separator));
                    setup.push_str(&token.text);
                    separator = '-';
                }
                rest = &rest[skipped.unwrap_or(1)..];
            }
        }
        Some(setup).filter(|setup| !setup.is_empty())
    }
}

/// How many leading `tokens` spell `name`, if they do.
fn spelled_by(name: &str, tokens: &[Token]) -> Option<usize> {
    fn letters(text: &str) -> impl Iterator<Item = u8> {
        text.bytes()
            .filter(|byte| !byte.is_ascii() || byte.is_ascii_alphanumeric())
            .map(|byte| byte.to_ascii_lowercase())
    }
    let mut wanted = letters(name).peekable();
    for (index, token) in tokens.iter().enumerate() {
        if !letters(&token.text).all(|letter| wanted.next() == Some(letter)) {
            return None;
        }
        if wanted.peek().is_none() {
            return Some(index + 1);
        }
    }
    None
}

impl Segment {
    fn new(name: &str) -> Self {
        let mut segment = Self::default();
        let name = crate::secrets::scrub(crate::text::without_extensions(name));
        let mut parts = name.split('=').peekable();
        let first = parts.next().unwrap_or_default();
        let (before, mut key) = if parts.peek().is_some() { split_key(first, true) } else { (first, "") };
        segment.words(before);
        while let Some(part) = parts.next() {
            let (value, next_key) = if parts.peek().is_some() { split_key(part, false) } else { (part, "") };
            // vLLM's sweeps join the server's settings and the client's with this word.
            segment.pair(key, value.trim_end_matches("-BENCH"));
            key = next_key;
        }
        segment
    }

    fn pair(&mut self, key: &str, value: &str) {
        let value = percent_encoding::percent_decode_str(value).decode_utf8_lossy();
        let col = VOCABULARY.target(if key == "run" { "round" } else { key }).map(|target| target.col);
        let cells =
            col.filter(|col| col.is_dimension()).and_then(|col| values::cells(col, &value, Style::default()).ok());
        let role = match (col, cells.as_deref()) {
            (Some(Col::RequestsTotal), _) | (_, Some([] | [(Col::Date | Col::Round, _), ..])) => Role::Noise,
            (_, Some([(Col::Isl | Col::Osl, _), ..])) => Role::Lengths,
            (_, Some([(col, cell), ..])) => Role::Says(*col, cell.clone()),
            _ => return self.words(&format!("{key}-{value}")),
        };
        self.tokens.push(Token { text: slug(&format!("{key}-{value}")), role });
        self.pairs.extend(cells.into_iter().flatten());
    }

    fn words(&mut self, text: &str) {
        let line = slug(text) + "-";
        let mut rest = line.as_str();
        while let Some(found) = TOKEN.captures(rest) {
            let text = found[0].trim_end_matches('-');
            let group = |name| found.name(name).map(|group| group.as_str());
            let mut hint =
                |col, text: &str| self.hints.extend(values::cells(col, text, Style::default()).into_iter().flatten());
            let says =
                |col, number: &str| number.parse().map_or(Role::Word, |number| Role::Says(col, Cell::Number(number)));
            let follows_deepseek = self.tokens.last().is_some_and(|token| ["deepseek", "ds"].contains(&&*token.text));
            let role = if let Some(date) = group("date") {
                hint(Col::Date, &date.replace('-', ""));
                Role::Noise
            } else if let Some((isl, osl)) = group("isl").zip(group("osl")).or(group("kin").zip(group("kout"))) {
                hint(Col::Isl, isl);
                hint(Col::Osl, osl);
                Role::Lengths
            } else if let Some(round) =
                group("round").or(group("short_round")).filter(|_| !(follows_deepseek && text == "r1"))
            {
                hint(Col::Round, round);
                Role::Noise
            } else if let Some((name, number)) = group("name").zip(group("number")) {
                says(Col::named(name).unwrap_or(if name == "bs" { Col::Concurrency } else { Col::NumGpus }), number)
            } else if let Some(count) = group("count") {
                says(if group("unit").is_some() { Col::NumGpus } else { Col::Concurrency }, count)
            } else if group("load").is_some() {
                Role::Load
            } else if group("noise").is_some() || FILE_WORDS.contains(&text) {
                Role::Noise
            } else {
                Role::Word
            };
            self.tokens.push(Token { text: text.to_owned(), role });
            rest = &rest[found[0].len()..];
        }
    }
}

/// Splits what precedes an `=` into the text before the key, and the key.
fn split_key(part: &str, is_first: bool) -> (&str, &str) {
    if is_first && !part.contains("--") && VOCABULARY.target(part).is_some() {
        return ("", part);
    }
    let cuts = || part.match_indices(['-', ',', ' ', '_', '&']).map(|(at, _)| at);
    let known = cuts()
        .find(|&at| !part[at + 1..].contains(['-', ',', ' ', '&']) && VOCABULARY.target(&part[at + 1..]).is_some());
    let last = || part.rfind(['-', ',', ' ', '&']).or(part.find('_').filter(|_| !is_first));
    // In `max_num_seqs=8` or `draft_model=x` the whole key is unknown, and its tail must not pass for it.
    let is_value = |&at: &usize| !part[at..].starts_with('_') || !is_first && !part[..at].contains(['-', '_']);
    match known.filter(is_value).or_else(last) {
        Some(at) => (part[..at].trim_end_matches('-'), &part[at + 1..]),
        None => ("", part),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(path: &str) -> (Option<String>, Record) {
        let (path, mut record) = (Path::new(path, true, &mut Segments::default()), Record::default());
        record.set_text(Col::Model, "DeepSeek-R1");
        record.set(Col::Concurrency, 64.0);
        path.hints.iter().rev().for_each(|(_, col, cell)| record.set_cells(&[(*col, cell.clone())]));
        (path.setup(&record), record)
    }

    #[test]
    fn the_setup_keeps_only_what_tells_experiments_apart() {
        for (path, setup) in [
            ("deepseek-r1/tuned/20260211_140427/BENCH--max_concurrency=64-num_prompts=640/run=2.json", Some("tuned")),
            ("deepseek-r1/tuned/20260211_140427/summary.csv", Some("tuned")),
            ("pd/1p3d_conc64_in2048_out128_20250923_033822.json", Some("pd/1p3d")),
            ("hardware=h100/num_gpus=8/2026-01-02/DeepSeek-R1-c64-r2.json.gz", None),
            ("SERVE--max_num_seqs=32-BENCH--max_concurrency=64/run=0.json", Some("max-num-seqs-32")),
            ("tp4/64.json", Some("tp4")),
            ("build-412/marlin/october-2026-rerun.json", Some("marlin")),
        ] {
            assert_eq!(read(path).0.as_deref(), setup, "{path}");
        }
    }

    #[test]
    fn a_path_gives_only_what_is_beyond_doubt() {
        let (_, record) = read("num_gpus=8/2026/10/27/tp4_8k1k-r2.json");
        let numbers = [Col::NumGpus, Col::Tp, Col::Isl, Col::Osl, Col::Round, Col::Date].map(|col| record.number(col));
        assert_eq!(numbers, [Some(8.0), None, Some(8192.0), Some(1024.0), Some(2.0), Some(20753.0)]);
        let (_, record) = read("2026-10-01/1k1k/8k1k_20261002.json");
        assert!(![Col::Date, Col::Isl, Col::Osl].iter().any(|&col| record.has(col)));
    }
}
