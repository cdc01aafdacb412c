//! Reads what describes runs rather than measures them: server logs, commands, settings, manifests and system
//! descriptions. What cannot be understood gives no account and no error.

mod command;
mod container;
mod log;
mod manifest;
mod options;
mod server;
mod settings;
mod system;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Regex, RegexSet};

pub use command::drawn_length;

use command::Command;
use log::Placed;
use options::Options;

use super::syntax;
use super::syntax::{Content, Value, console};
use crate::lexicon::{LEXICON, mentions};
use crate::schema::Col;
use crate::schema::account::{Account, Basis};
use crate::text::{regex, uncoloured, words};

const LARGEST_SETTINGS: usize = 64 << 10;
const LARGEST_MANIFEST: usize = 1 << 20;
/// A log that starts more different servers describes no one run.
const MOST_ACCOUNTS: usize = 64;
const PROSE: [&str; 7] = ["readme", "notes", "note", "todo", "changelog", "makefile", "dockerfile"];

/// A pattern for the lines of a log that can describe a run.
pub fn signs() -> String {
    format!("{}|{}", *log::SIGNS, system::MAKES)
}

/// What a file that holds no result says. `root` is the file as parsed, if it could be.
pub fn file(path: &str, text: &str, root: Value) -> Vec<Account> {
    let (name, extension) = (syntax::stem(path), syntax::extension(path));
    if name.is_empty() || is_prose(path, text) {
        return Vec::new();
    }
    let is_machine =
        mentions(name, &LEXICON.machine_words) || words(name).iter().any(|word| word == "gpu") && name.contains("info");
    let is_tree = root.is_container() && !syntax::is_table(path) && !syntax::is_log(path);
    let is_settings = text.len() <= LARGEST_SETTINGS && (is_named_as_settings(path) || !looks_like_a_result(text));
    let mut accounts = match is_tree && text.len() <= LARGEST_MANIFEST {
        true => manifest::accounts(root)
            .or_else(|| (is_settings && root.first().place().is_none()).then(|| settings::accounts(root, is_machine))),
        false => None,
    }
    .unwrap_or_default();
    if !syntax::is_tree(path) {
        let text = uncoloured(text);
        let lines: Vec<_> = console::lines(&text).collect();
        if accounts.is_empty()
            && is_settings
            && ["txt", "cfg", "conf", "ini"].contains(&&*extension)
            && is_named_as_settings(path)
        {
            accounts = settings::accounts_in_lines(&lines, is_machine);
        }
        let with_commands = syntax::is_log(path) || mentions(name, &LEXICON.suffixes);
        accounts.extend(log::accounts(&lines, with_commands).into_iter().map(|(_, account)| account));
        accounts.extend(listed_gpus(&lines));
    }
    let mut distinct: Vec<Account> = Vec::new();
    for account in accounts.into_iter().filter(|account| !account.statements.is_empty()) {
        if !distinct.iter().any(|known| known.repeats(&account)) {
            distinct.push(account);
        }
        if distinct.len() > MOST_ACCOUNTS {
            return Vec::new();
        }
    }
    distinct
}

/// What the text around the results in a log says. `results` are the lines on which they start.
pub fn around(text: &str, results: &[usize]) -> Vec<Account> {
    let text = console::as_printed(text);
    let lines: Vec<_> = console::lines(&text).collect();
    let mut results = results.to_vec();
    results.sort_unstable();
    let mut kinds: BTreeMap<(Basis, bool), Vec<Placed>> = BTreeMap::new();
    for (line, account) in log::accounts(&lines, true) {
        let is_client = account.basis == Basis::Command && account.get(Col::Framework).is_none();
        kinds.entry((account.basis, is_client)).or_default().push((line, account));
    }
    let placed = kinds.into_iter().flat_map(|((_, is_client), accounts)| place(accounts, &results, is_client));
    placed.chain(listed_gpus(&lines)).collect()
}

/// A log prints all its accounts of one kind above their results, or all below. A server describes every result
/// up to the next server, and a client's command only the one beside it.
fn place(accounts: Vec<Placed>, results: &[usize], is_client: bool) -> Vec<Account> {
    let is_above = accounts.first().zip(results.first()).is_some_and(|((line, _), result)| line < result);
    // By the number of results before them.
    let mut gaps: BTreeMap<usize, Vec<Account>> = BTreeMap::new();
    for (line, account) in accounts {
        let gap = gaps.entry(results.partition_point(|result| *result < line)).or_default();
        if is_client && is_above {
            gap.clear();
        }
        if gap.len() < if is_client { 1 } else { MOST_ACCOUNTS } && !gap.iter().any(|known| known.repeats(&account)) {
            gap.push(account);
        }
    }
    for (index, line) in results.iter().enumerate() {
        let (own, nearest) = match is_above {
            true => (index, gaps.range_mut(..=index).next_back()),
            false => (index + 1, gaps.range_mut(index + 1..).next()),
        };
        let described =
            nearest.filter(|(gap, _)| !is_client || **gap == own).into_iter().flat_map(|(_, accounts)| accounts);
        described.for_each(|account| account.runs.push(format!("line {line}")));
    }
    gaps.into_values().flatten().filter(|account| !account.runs.is_empty()).collect()
}

/// What a field such as `server_cmd` says. Even a command that is not understood tells two servers apart.
pub fn command_field(name: &str, value: Value) -> Option<Account> {
    let line =
        scalar(value).or_else(|| Some(command::joined(&value.children().map(scalar).collect::<Option<Vec<_>>>()?)))?;
    match Command::find(&line) {
        Some(command) if command.engine.is_none() => None,
        Some(command) => {
            let mut account = command.account(name);
            account.state(Col::Command, command.options.fingerprint(), name);
            if !account.gaps.is_empty() {
                account.retract(&server::PARALLELISM);
            }
            Some(account)
        }
        None if name.contains("serve") || name.contains("launch") => {
            let mut account = Account::new(Basis::Command);
            let mut options = Options::from_arguments(&shlex::split(&line)?);
            options.add("program", line.split(" -").next()?);
            account.state(Col::Command, options.fingerprint(), name);
            Some(account)
        }
        None => None,
    }
}

/// The fingerprint of a server's settings, as it reports them.
pub fn fingerprint<'a>(settings: impl Iterator<Item = Value<'a>>) -> String {
    let mut options = Options::default();
    settings.for_each(|setting| options.add(setting.key(), &scalar(setting).unwrap_or_default()));
    options.fingerprint()
}

/// Whether the text has figures under two of the names that results have.
pub fn looks_like_a_result(text: &str) -> bool {
    static NAMES: LazyLock<RegexSet> = LazyLock::new(|| {
        let names = [
            "ttft|first[-_ ]token",
            r"tpot|\bitl\b|_itl|inter[-_ ]token",
            "tok(?:ens?)?(?:/|[_ ]per[_ ])s|throughput|avg_ts",
            "latency|stddev",
        ];
        RegexSet::new(names.map(|name| format!("(?i-u:{name})"))).expect("the built-in patterns are valid")
    });
    static FIGURE: LazyLock<Regex> = LazyLock::new(|| regex(r"[0-9]\.[0-9]"));
    NAMES.matches(text).iter().count() >= 2 && FIGURE.is_match(text)
}

/// Whether its name ends as that of a file that describes runs.
pub fn is_named_as_settings(path: &str) -> bool {
    words(syntax::stem(path)).last().is_some_and(|word| LEXICON.suffixes.contains(word))
}

/// Whether a file that cannot be parsed is settings or a template of a manifest, and so no loss.
pub fn is_meant_to_describe(path: &str, text: &str) -> bool {
    is_named_as_settings(path)
        || text.lines().any(|line| line.starts_with("apiVersion:") || line.starts_with("services:"))
}

/// The `format` of a file that gives such accounts.
pub fn format(basis: Basis) -> &'static str {
    match basis {
        Basis::ServerLog => "server-log",
        Basis::System => "system-description",
        other => other.name(),
    }
}

/// Prose and scripts quote commands that may never have run.
pub fn is_prose(path: &str, text: &str) -> bool {
    syntax::is_prose_or_code(path)
        || text.starts_with("#!")
        || words(syntax::stem(path)).iter().any(|word| PROSE.contains(&&**word))
}

fn listed_gpus(lines: &[(usize, &str)]) -> Vec<Account> {
    system::accounts(lines.iter().map(|(number, line)| (number, *line)), |number| format!("line {number}"))
}

/// A plain value as text.
fn scalar(value: Value) -> Option<String> {
    match value.content() {
        Content::Null | Content::Array | Content::Object => None,
        plain => Some(plain.shown().into_owned()),
    }
}
