//! Recognises the command that starts a server or a benchmark's client.

use std::sync::LazyLock;

use regex::Regex;

use super::options::Options;
use super::server;
use crate::lexicon::LEXICON;
use crate::schema::account::{Account, Basis};

pub const SERVERS: &str = r"vllm +serve|vllm\.entrypoints\.[a-z._]*api_server|sglang\.launch_server|sglang +serve|trtllm-serve(?: +serve)?|dynamo\.(?:vllm|sglang|trtllm)|text-generation-launcher|lmdeploy +serve +api_server";
pub const CLIENTS: &str = r"vllm +bench +serve|benchmark_serving\.py|(?:sglang\.)?bench_serving(?:\.py)?|sglang\.benchmark\.(?:serving|server_traffic)";

pub struct Command {
    /// The engine that it starts. A client starts none.
    pub engine: Option<String>,
    pub options: Options,
}

impl Command {
    /// The first command in `text`, with the lines that continue it.
    pub fn find(text: &str) -> Option<Self> {
        static PROGRAM: LazyLock<Regex> = LazyLock::new(|| {
            crate::text::regex(&format!(r#"(?:^|[\s/"'=])(?:(?<server>{SERVERS})|{CLIENTS})(?:\s|$)"#))
        });
        let text = text.replace("\\\r\n", " ").replace("\\\n", " ");
        let (found, line) = text.lines().filter(|line| !line.trim_start().starts_with('#')).find_map(|line| {
            let found = PROGRAM.captures(line)?;
            let rest = &line[found.get(0)?.end()..];
            Some((found, rest))
        })?;
        // Inside `sh -c "…"` the last quote closes what was opened before the program.
        let arguments = shlex::split(line).or_else(|| shlex::split(line.trim_end().trim_end_matches(['"', '\''])))?;
        // A sentence about a command has words where its options would be.
        let is_sentence = arguments.iter().take(2).all(|word| !word.starts_with(['-', '|', '&', '>']))
            && !matches!(&arguments[..], [model] if model.contains(['/', '-']));
        if is_sentence || arguments.first().is_some_and(|word| word.starts_with("disaggregated")) {
            return None;
        }
        let engine = found.name("server").map(|program| {
            let engine = LEXICON.engine_in(program.as_str()).unwrap_or("tgi");
            if program.as_str().starts_with("dynamo") { format!("dynamo-{engine}") } else { engine.to_owned() }
        });
        let mut options = Options::from_arguments(&arguments);
        if engine.is_none() {
            let program = found.get(0)?.as_str();
            settle_lengths(&mut options, program.contains("sglang") || program.contains("bench_serving"));
        }
        Some(Self { engine, options })
    }

    pub fn account(&self, location: &str) -> Account {
        match &self.engine {
            Some(engine) => server::account(Basis::Command, Some(engine), &self.options, location),
            None => server::load(Basis::Command, &self.options, location),
        }
    }
}

/// The nominal length of requests that SGLang draws evenly from `ratio` × `most` up to `most`. A narrow range goes by
/// its upper end, as InferenceX names it.
pub fn drawn_length(most: f64, ratio: f64) -> f64 {
    if ratio >= 0.8 { most } else { (most * (1.0 + ratio) / 2.0).round() }
}

/// Turns a client's lengths into those that it sends, as the readers of its results do.
fn settle_lengths(options: &mut Options, is_sglang: bool) {
    let number = |start: &str| options.setting(start).map_or(Some(0.0), |value| value.parse::<f64>().ok());
    let (ratio, prefix) = (number("random_range").filter(|_| is_sglang && options.is_whole), number("random_prefix"));
    for (name, added) in [("isl", prefix.unwrap_or(0.0)), ("osl", 0.0)] {
        if let Some(stated) = options.count(name) {
            options.add_known(name, 0, &(drawn_length(stated as f64, ratio.unwrap_or(1.0)) + added).to_string());
        }
    }
    if is_sglang && !options.has("dataset") {
        options.add_known("dataset", 0, "sharegpt");
    }
}

/// Words as one line that splits into the same again.
pub fn joined(words: &[String]) -> String {
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}
