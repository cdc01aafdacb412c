//! Which file describes which run: one that shares its stem, else those in its folder, else in the nearest above.

use foldhash::{HashMap, HashSet};

use super::names::{NameReader, Named};
use crate::catalog::Names;
use crate::lexicon::LEXICON;
use crate::schema::Col;
use crate::schema::account::{Account, Basis, Gap};
use crate::schema::manifest::Entry;
use crate::text::{without_extensions, words};

/// Where more different files describe the same runs, nothing tells which is meant.
const MOST_FILES: usize = 64;

/// A file that describes runs.
#[derive(Hash)]
pub struct File {
    pub artifact: String,
    pub accounts: Vec<Account>,
}

/// A file's place in the list, and how far it is from the run: folders up, then words less in the stem.
pub type Describer = (usize, (usize, usize));

/// The files of a folder and its `logs/`.
#[derive(Default)]
struct Home {
    files: Vec<usize>,
    by_stem: HashMap<String, Vec<usize>>,
    /// The stems that some result has.
    claimed: HashSet<String>,
    /// The letters of the first telling word in each result's name.
    initials: HashSet<String>,
}

type Homes<'a> = HashMap<(&'a str, &'a str), Home>;

/// The files, and for each entry those that describe it.
pub fn describers(entries: &[Entry], names: &Names) -> (Vec<File>, Vec<Vec<Describer>>) {
    let describing: Vec<&Entry> =
        entries.iter().filter(|entry| entry.records == 0 && !entry.accounts.is_empty()).collect();
    let stems: Vec<Vec<String>> = describing.iter().map(|entry| stems(name(&entry.artifact))).collect();
    let mut homes = Homes::default();
    for (at, entry) in describing.iter().enumerate() {
        let home = homes.entry((&entry.source, home(&entry.artifact))).or_default();
        home.files.push(at);
        stems[at].iter().for_each(|stem| home.by_stem.entry(stem.clone()).or_default().push(at));
    }
    for entry in entries.iter().filter(|entry| entry.records > 0 && !describing.is_empty()) {
        for (folder, own_names) in levels(&entry.artifact) {
            let Some(home) = homes.get_mut(&(&entry.source, folder)) else { continue };
            for name in own_names.map(name_words) {
                home.claimed.extend(prefixes(&name).filter(|prefix| home.by_stem.contains_key(prefix)));
                home.initials.extend(initial(&name));
            }
        }
    }

    let mut reader = NameReader::new(names);
    let named: Vec<_> = describing.iter().map(|entry| reader.read(name(&entry.artifact))).collect();
    let mut files: Vec<File> = describing.iter().zip(&named).map(|(entry, named)| File::new(entry, named)).collect();
    let mut parts = Vec::new();
    let mut distinct = |group: &mut Vec<usize>| {
        let mut kept: Vec<usize> = Vec::new();
        for &at in group.iter() {
            let repeats =
                |&other: &usize| files[at].repeats(&files[other]) && !disagree(&named[at], &named[other], names);
            match kept.iter().copied().find(repeats) {
                Some(first) if files[first].is_replica_of(&files[at]) => parts.push(first),
                None if kept.len() <= MOST_FILES => kept.push(at),
                _ => {}
            }
        }
        *group = if kept.len() > MOST_FILES { Vec::new() } else { kept };
    };
    for home in homes.values_mut() {
        let own_stem = |at: usize| stems[at].iter().find(|stem| home.claimed.contains(*stem));
        let with_stems: HashSet<Basis> =
            home.files.iter().filter(|&&at| own_stem(at).is_some()).map(|&at| files[at].basis()).collect();
        home.by_stem.iter_mut().for_each(|(stem, group)| group.retain(|&at| own_stem(at) == Some(stem)));
        home.files
            .retain(|&at| own_stem(at).is_none() && !files[at].is_another_runs(&with_stems, &home.initials, names));
        home.by_stem.values_mut().chain([&mut home.files]).for_each(&mut distinct);
    }
    for at in parts {
        for account in &mut files[at].accounts {
            account.retract(&[Col::NumGpus, Col::Replicas]);
            account.gaps.push(Gap::Replicas);
        }
    }

    let mut of = |entry: &Entry| {
        let mut found: Vec<Describer> = Vec::new();
        for (up, (folder, own_names)) in levels(&entry.artifact).enumerate() {
            let Some(home) = homes.get(&(&entry.source, folder)) else { continue };
            for prefix in own_names.flat_map(|name| prefixes(&name_words(name)).collect::<Vec<_>>()) {
                let distance = (up, usize::MAX - 1 - prefix.matches('-').count());
                found.extend(home.by_stem.get(&prefix).into_iter().flatten().map(|&at| (at, distance)));
            }
            let below = self::home(&entry.artifact).get(folder.len()..).filter(|_| !home.files.is_empty());
            let below = reader.read(below.unwrap_or_default());
            let applying = home.files.iter().filter(|&&at| !files[at].is_denied_by(&below, names));
            found.extend(applying.map(|&at| (at, (up, usize::MAX))));
        }
        found.sort_unstable();
        found.dedup_by_key(|(at, _)| *at);
        found.retain(|&(at, _)| {
            named[at].accounts.is_empty() || !disagree(&named[at], &reader.read(&entry.artifact), names)
        });
        found
    };
    let described = entries
        .iter()
        .map(|entry| if entry.records > 0 && !homes.is_empty() { of(entry) } else { Vec::new() })
        .collect();
    (files, described)
}

impl File {
    /// The log of `replica0` or of a decode worker shows only a part of the deployment.
    fn new(entry: &Entry, named: &Named) -> Self {
        let own = name_words(name(&entry.artifact));
        let has = |wanted: &[&str]| own.iter().any(|word| wanted.contains(&letters(word)));
        let signs = [
            (Gap::Replicas, &["replica", "instance"][..]),
            (Gap::Nodes, &["worker", "node", "rank"]),
            (Gap::Roles, &["prefill", "decode"]),
        ];
        let gaps = signs.iter().filter(|(_, words)| has(words)).map(|(gap, _)| gap);
        let gaps: Vec<Gap> = gaps.chain(named.accounts.iter().flat_map(|account| &account.gaps)).copied().collect();
        let mut accounts = entry.accounts.to_vec();
        let of_servers =
            accounts.iter_mut().filter(|account| matches!(account.basis, Basis::ServerLog | Basis::Command));
        of_servers.for_each(|account| account.gaps.extend(&gaps));
        Self { artifact: entry.artifact.clone(), accounts }
    }

    fn basis(&self) -> Basis {
        self.accounts[0].basis
    }

    fn repeats(&self, other: &Self) -> bool {
        self.accounts.len() == other.accounts.len()
            && self.accounts.iter().zip(&other.accounts).all(|(a, b)| a.repeats(b))
    }

    /// Whether two files that say the same may be of two servers: `vllm_0.log` and `vllm_1.log`, or two Deployments.
    fn is_replica_of(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|file| name_words(name(&file.artifact)));
        let is_numbered = |word: &str| (1..=2).contains(&(word.len() - word.trim_end_matches(char::is_numeric).len()));
        let mut differing = own.iter().zip(&others).filter(|(a, b)| a != b);
        let is_serial = |(a, b): (&String, &String)| {
            is_numbered(a)
                && is_numbered(b)
                && letters(a) == letters(b)
                && ["", "gpu", "server", "vllm", "sglang"].contains(&letters(a))
        };
        let places = [self, other].map(|file| file.accounts[0].statement(Col::NumGpus).map(|said| &said.location));
        match self.basis() {
            // A date has several numbers.
            Basis::ServerLog => {
                own.iter().filter(|word| word.ends_with(char::is_numeric) && letters(word).is_empty()).count() < 2
                    && own.len() == others.len()
                    && differing.next().is_some_and(is_serial)
                    && differing.next().is_none()
            }
            Basis::Manifest => places[0] != places[1],
            _ => false,
        }
    }

    /// Whether the folders between it and a result name another engine or GPU than all that it describes.
    fn is_denied_by(&self, below: &Named, names: &Names) -> bool {
        let denies = |account: &Account| {
            let both = |col: Col| account.get(col).zip(below.get(col));
            both(Col::Framework).is_some_and(|(a, b)| !super::decide::is_same_engine(a, b))
                || both(Col::Hardware).is_some_and(|(a, b)| are_other_parts(a, b, names))
        };
        self.accounts.iter().all(denies)
    }

    /// Whether a file whose stem no result has is of a run all the same, such as one that crashed.
    fn is_another_runs(&self, with_stems: &HashSet<Basis>, initials: &HashSet<String>, names: &Names) -> bool {
        let all = name_words(name(&self.artifact));
        let stem = &all[..suffix_start(&all)];
        let is_common = |word: &String| LEXICON.suffixes.contains(word) || LEXICON.plain_words.contains(word);
        let models = self.accounts.iter().flat_map(|account| {
            account.get(Col::ModelRaw).into_iter().chain(account.aliases.iter().map(String::as_str))
        });
        let known = crate::catalog::model_key(&models.chain([home(&self.artifact)]).collect::<String>());
        let is_explained = |word: &String| {
            is_common(word)
                || word.len() > 2 && known.contains(word.as_str())
                || !word.contains(char::is_alphabetic)
                || ["prefill", "decode", "tp", "pp", "dp", "ep", "fp", "bf", "gpu", "gpus"].contains(&letters(word))
                || LEXICON.engine_in(word).is_some()
                || names.known_hardware(word).is_some()
        };
        let is_of_one_run = self.basis() == Basis::ServerLog || all.iter().any(|word| word.starts_with("meta"));
        !all.iter().all(is_common) && with_stems.contains(&self.basis())
            || initial(stem).is_some_and(|initial| initials.contains(&initial) && LEXICON.engine_in(&initial).is_none())
            || is_of_one_run && !stem.iter().all(is_explained)
    }
}

/// Whether two names are of different deployments, as `server_tp2.log` and `tp4_c8.json` are.
fn disagree(a: &Named, b: &Named, names: &Names) -> bool {
    let both = |col: Col| a.get(col).zip(b.get(col));
    let gpus = |named: &Named| named.accounts.first().and_then(Account::gpus);
    [Col::Tp, Col::NumGpus, Col::Framework, Col::Precision].into_iter().filter_map(both).any(|(a, b)| a != b)
        || gpus(a).zip(gpus(b)).is_some_and(|(own, other)| own > other || own < other && a.get(Col::NumGpus).is_some())
        || both(Col::Hardware).is_some_and(|(a, b)| are_other_parts(a, b, names))
}

fn are_other_parts(a: &str, b: &str, names: &Names) -> bool {
    names.hardware(a) != names.hardware(b) && !names.is_vaguer(a, b) && !names.is_vaguer(b, a)
}

/// The folder whose runs a file can describe: its own, or the one above `logs/`.
pub fn home(path: &str) -> &str {
    let folder = &path[..path.len() - name(path).len()];
    let last = name(folder.trim_end_matches('/'));
    if ["logs", "log"].iter().any(|logs| logs.eq_ignore_ascii_case(last)) {
        &folder[..folder.len() - last.len() - 1]
    } else {
        folder
    }
}

/// From a result's own folder upwards: each folder, and the names that the result goes by there.
fn levels(path: &str) -> impl Iterator<Item = (&str, impl Iterator<Item = &str>)> {
    let ends = home(path).rmatch_indices('/').map(|(at, _)| at + 1).chain([0]);
    ends.map(move |end| {
        let below = path[end..].split_once('/').map(|(folder, _)| folder).filter(|_| end < home(path).len());
        (&path[..end], below.into_iter().chain([name(path)]))
    })
}

fn name(path: &str) -> &str {
    crate::text::split_path(path).1
}

fn name_words(name: &str) -> Vec<String> {
    words(without_extensions(name))
}

fn letters(word: &str) -> &str {
    word.trim_matches(|c: char| !c.is_alphabetic())
}

fn initial(words: &[String]) -> Option<String> {
    let telling = words.iter().find(|word| !LEXICON.plain_words.contains(*word) && !LEXICON.suffixes.contains(*word));
    telling.map(|word| letters(word).to_owned())
}

/// Where a suffix such as `_server`, `_vllm_log` or `_gpu_monitor_20260430` starts.
fn suffix_start(words: &[String]) -> usize {
    let is_suffix = |word: &String| LEXICON.suffixes.contains(word);
    let is_number = |word: &String| !word.contains(char::is_alphabetic);
    let belongs = |at: &usize| {
        let word = &words[*at];
        is_suffix(word)
            || LEXICON.plain_words.contains(word)
            || LEXICON.engine_in(word).is_some()
            || is_number(word) && words[..*at].iter().rfind(|word| !is_number(word)).is_some_and(is_suffix)
    };
    (0..words.len()).rev().take_while(belongs).last().unwrap_or(words.len())
}

/// What a file's name may share with a result's, the longest first. `server_a` goes with `result_a_c8` too.
fn stems(name: &str) -> Vec<String> {
    let words = name_words(name);
    let ends = (suffix_start(&words)..=words.len()).rev();
    let spans = ends.flat_map(|end| starts(&words).filter(move |&start| start < end).map(move |start| start..end));
    spans.map(|span| words[span].join("-")).collect()
}

fn prefixes(words: &[String]) -> impl Iterator<Item = String> {
    starts(words).flat_map(move |start| (start + 1..=words.len()).map(move |end| words[start..end].join("-")))
}

fn starts(words: &[String]) -> impl Iterator<Item = usize> + use<> {
    let common =
        words.iter().take_while(|word| LEXICON.suffixes.contains(*word) || LEXICON.plain_words.contains(*word)).count();
    std::iter::once(0).chain(Some(common).filter(|common| *common > 0))
}
