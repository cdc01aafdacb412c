//! A program's options, from its command line or from the arguments that it logs.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use crate::lexicon::LEXICON;
use crate::normalize::bind::{Meaning, VOCABULARY};
use crate::text::{digest, words};

#[derive(Clone, Default)]
pub struct Options {
    /// By their names in the lexicon, each with the rank of its spelling.
    known: BTreeMap<&'static str, (usize, String)>,
    /// Those that change how a server runs.
    settings: BTreeMap<String, String>,
    /// Whether an option that is absent has its default. It does not in a line that was cut, or before a shell expands it.
    pub is_whole: bool,
}

/// What the lexicon calls an option, and the rank of this spelling.
pub fn known_as(key: &str) -> Option<(&'static str, usize)> {
    static NAMES: LazyLock<HashMap<&str, (&str, usize)>> = LazyLock::new(|| {
        let spellings = |(name, spellings): (&'static String, &'static Vec<String>)| {
            spellings.iter().enumerate().map(move |(rank, spelling)| (spelling.as_str(), (name.as_str(), rank)))
        };
        LEXICON.options.iter().flat_map(spellings).collect()
    });
    NAMES.get(key).copied()
}

impl Options {
    /// `MODEL --tp 4 --enforce-eager --port=80`, up to the end of the command.
    pub fn from_arguments(arguments: &[String]) -> Self {
        let is_flag =
            |word: &str| word.starts_with('-') && word.trim_start_matches('-').starts_with(char::is_alphabetic);
        let is_end = |word: &&String| word.trim_start_matches(['1', '2']).starts_with(['|', '&', ';', '>']);
        let mut arguments = arguments.iter().take_while(|word| !is_end(word)).peekable();
        let mut options = Self { is_whole: true, ..Self::default() };
        if let Some(model) = arguments.next_if(|word| !is_flag(word)) {
            options.add("model_tag", model);
        }
        while let Some(word) = arguments.next() {
            match word.split_once('=') {
                _ if !is_flag(word) => options.is_whole &= !is_placeholder(word) && !word.ends_with("..."),
                Some((flag, value)) => options.add(flag, value),
                None => {
                    let value = arguments.next_if(|word| !is_flag(word)).map_or("true", String::as_str);
                    // After a switch, `$EXTRA` may be more options.
                    options.is_whole &= !(is_placeholder(value) && known_as(&words(word).join("_")).is_none())
                        || VOCABULARY.is_bookkeeping(word);
                    options.add(word, value);
                }
            }
        }
        options.is_whole &= options.get("config").is_none();
        options
    }

    /// What follows the bracket of `Namespace(a=1, b='x')` or `{'a': 1, 'b': 'x'}`, or a bare `a=1 b='x'`.
    pub fn from_python(text: &str) -> Self {
        let (mut options, mut key) = (Self::default(), None);
        let (mut depth, mut quote, mut start, mut is_escaped) = (0, None, 0, false);
        for (at, c) in text.char_indices().chain([(text.len(), ',')]) {
            let piece = text[start..at].trim().trim_matches(['\'', '"']);
            match (quote, c) {
                _ if std::mem::take(&mut is_escaped) => {}
                (Some(_), '\\') => is_escaped = true,
                (Some(open), _) => quote = (c != open).then_some(open),
                (None, '\'' | '"') => quote = Some(c),
                (None, '(' | '[' | '{' | '<') => depth += 1,
                (None, ')' | ']' | '}' | '>') if depth > 0 => depth -= 1,
                (None, '=' | ':') if depth == 0 && key.is_none() => (key, start) = (Some(piece), at + 1),
                (None, ',' | ' ' | ')' | '}') if depth == 0 && (c != ' ' || key.is_some() && !piece.is_empty()) => {
                    key.take().into_iter().for_each(|key| options.add(key, piece));
                    start = (at + 1).min(text.len());
                    if matches!(c, ')' | '}') {
                        options.is_whole = true;
                        break;
                    }
                }
                _ => {}
            }
        }
        options
    }

    pub fn add(&mut self, key: &str, value: &str) {
        // Python takes the start of an option for the whole.
        let is_abbreviation =
            |whole: &&str| key.starts_with("--") && key.len() > 7 && whole.starts_with(&words(key).join("_"));
        let whole =
            ["tensor_parallel_size", "pipeline_parallel_size", "data_parallel_size"].into_iter().find(is_abbreviation);
        let key = whole.map_or_else(|| words(key).join("_"), str::to_owned);
        if let Some((name, rank)) = known_as(&key) {
            self.add_known(name, rank, value);
        }
        let is_incidental = VOCABULARY.is_bookkeeping(&key)
            || VOCABULARY.meaning(&key) == Meaning::Private
            || ["addr", "address", "ip", "ports", "rank", "log"]
                .iter()
                .any(|word| key.split('_').any(|own| own == *word))
            || known_as(&key).is_some_and(|(name, _)| ["model", "role"].contains(&name))
            || value.contains(" at 0x");
        if !is_incidental {
            self.settings.insert(key, crate::secrets::scrub(value));
        }
    }

    /// As on a command line, the later of two spellings that are alike counts.
    pub fn add_known(&mut self, name: &'static str, rank: usize, value: &str) {
        let rank = if is_off(value) { usize::MAX } else { rank };
        if self.known.get(name).is_none_or(|(held, _)| rank <= *held) {
            self.known.insert(name, (rank, value.to_owned()));
        }
    }

    /// Takes the options that these lack from `other`.
    pub fn fill_from(&mut self, other: &Self) {
        other.known.iter().for_each(|(name, value)| _ = self.known.entry(name).or_insert_with(|| value.clone()));
    }

    pub fn is_empty(&self) -> bool {
        self.known.is_empty()
    }

    /// Whether both give one option, with different values.
    pub fn contradicts(&self, other: &Self) -> bool {
        self.known.iter().any(|(name, (_, own))| other.known.get(name).is_some_and(|(_, value)| value != own))
    }

    /// Whether the option is given at all, even as `None` or as a variable.
    pub fn has(&self, name: &str) -> bool {
        self.known.contains_key(name)
    }

    /// The option's value, unless it is off.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.known.get(name).map(|(_, value)| value.as_str()).filter(|value| !is_off(value))
    }

    /// An option that the lexicon does not name, by the start of its name, since Python accepts any such start.
    pub fn setting(&self, start: &str) -> Option<&str> {
        self.settings.iter().find(|(name, _)| name.starts_with(start)).map(|(_, value)| value.as_str())
    }

    pub fn count(&self, name: &str) -> Option<u64> {
        self.get(name)?.parse().ok().filter(|count| *count > 0)
    }

    /// The same for two starts of a server that differ only in addresses, files, seeds and keys.
    pub fn fingerprint(&self) -> String {
        digest(format!("{:?}", self.settings))[..16].to_owned()
    }
}

fn is_off(value: &str) -> bool {
    ["", "none", "null", "false", "off", "no"].iter().any(|off| off.eq_ignore_ascii_case(value))
}

/// `$TP`, `$(MODEL)` or `{{ .Values.tp }}`: the value is not in the file.
pub fn is_placeholder(value: &str) -> bool {
    value.contains('$') || value.contains("{{") || value.starts_with('<')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_values_do_not_pass_for_options() {
        let options = Options::from_python(
            "model='a/b', speculative_config=Spec(method='eagle', model='draft'), x={'tp': 2}, tp_size=4) tp_size=8",
        );
        assert_eq!((options.get("model"), options.count("tp"), options.is_whole), (Some("a/b"), Some(4), true));
        let cut = Options::from_python("'model': 'a, b', 'tensor_parallel_size': 2, 'data_par");
        assert_eq!((cut.get("model"), cut.count("tp"), cut.is_whole), (Some("a, b"), Some(2), false));
        assert_eq!(Options::from_python("model='a' tensor_parallel_size=8 x=1").count("tp"), Some(8));
    }

    #[test]
    fn a_fingerprint_ignores_order_and_what_is_incidental() {
        let of = |line: &str| Options::from_arguments(&shlex::split(line).unwrap()).fingerprint();
        assert_eq!(of("m --tp 2 --enforce-eager --port 1"), of("m --enforce_eager --tp=2 --api-key k > log"));
        assert_ne!(of("m --tp 2 --enforce-eager"), of("m --tp 2"));
    }
}
