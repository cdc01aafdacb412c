//! What the names in a path say. A name is read whole or not at all, since half of one gives a wrong count.

mod hardware;
mod layout;
mod software;

use std::rc::Rc;
use std::sync::LazyLock;

use foldhash::HashMap;
use regex::Regex;

use layout::Layout;
use software::Software;

use crate::catalog::Names;
use crate::schema::Col;
use crate::schema::account::{Account, Basis};
use crate::text::{regex, split_path, without_extensions, words};

/// What one folder's or file's name says.
struct Reading {
    name: String,
    parts: Vec<hardware::Part>,
    layout: Layout,
    software: Software,
    /// Neighbouring numbers, which are the lengths if the run's own confirm them.
    lengths: Vec<Account>,
    requests: Option<u64>,
}

/// What a whole path says.
pub struct Named {
    pub accounts: Vec<Account>,
    pub possible_lengths: Vec<Account>,
}

/// Names repeat, so each is read once.
pub struct NameReader<'a> {
    names: &'a Names,
    readings: HashMap<String, Option<Rc<Reading>>>,
    /// By the addresses of the readings that say anything.
    paths: HashMap<Vec<usize>, Rc<Named>>,
    /// The last, and its readings.
    folder: (String, Vec<Rc<Reading>>),
}

impl<'a> NameReader<'a> {
    pub fn new(names: &'a Names) -> Self {
        Self { names, readings: HashMap::default(), paths: HashMap::default(), folder: Default::default() }
    }

    pub fn read(&mut self, path: &str) -> Rc<Named> {
        let mut reading = |name: &str| match self.readings.get(name) {
            Some(known) => known.clone(),
            None => self.readings.entry(name.to_owned()).or_insert(Reading::of(name, self.names).map(Rc::new)).clone(),
        };
        let (folder, name) = split_path(path);
        if self.folder.0 != folder {
            self.folder = (folder.to_owned(), folder.split_terminator('/').filter_map(&mut reading).collect());
        }
        let own = reading(name);
        let readings = self.folder.1.iter().chain(&own);
        let key = readings.clone().map(|reading| Rc::as_ptr(reading).addr()).collect();
        self.paths.entry(key).or_insert_with(|| combine(&Vec::from_iter(readings.cloned()), self.names).into()).clone()
    }
}

impl Named {
    pub fn get(&self, dimension: Col) -> Option<&str> {
        self.accounts.iter().find_map(|account| account.get(dimension))
    }
}

fn combine(readings: &[Rc<Reading>], names: &Names) -> Named {
    let mut account = Account::new(Basis::Name);
    hardware::state(&mut account, readings, names);
    layout::state(&mut account, readings);
    let details = software::state(&mut account, readings);
    if let Some((count, reading)) = readings.iter().rev().find_map(|reading| Some((reading.requests?, reading))) {
        account.state(Col::RequestsTotal, count, &reading.name);
    }
    let says_something = |account: &Account| !account.statements.is_empty() || !account.gaps.is_empty();
    Named {
        accounts: [account, details].into_iter().filter(says_something).collect(),
        possible_lengths: readings.iter().rev().flat_map(|reading| reading.lengths.clone()).collect(),
    }
}

/// The one thing of a kind that a path names, and where. A folder may list several, if a name below it picks one.
fn sole<'a, T>(
    readings: &'a [Rc<Reading>],
    found: impl Fn(&'a Reading) -> &'a [T],
    agree: impl Fn(&T, &T) -> bool,
) -> Option<(&'a T, &'a str)> {
    let single = |items: &'a [T]| items.first().filter(|first| items.iter().all(|other| agree(first, other)));
    let mut naming = readings.iter().rev().filter(|reading| !found(reading).is_empty());
    let deepest = naming.next()?;
    let item = single(found(deepest))?;
    naming.filter_map(|outer| single(found(outer))).all(|other| agree(item, other)).then_some((item, &deepest.name))
}

impl Reading {
    /// `None` if the name says nothing.
    fn of(name: &str, names: &Names) -> Option<Self> {
        static NOISE: LazyLock<Regex> = LazyLock::new(|| {
            regex(
                r"(?i)[0-9a-f]{8}(?:[-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}|20[1-3][0-9][-_]?[01][0-9][-_]?[0-3][0-9](?:[-_T]?[0-9]{6})?\b",
            )
        });
        static GLUED: LazyLock<Regex> = LazyLock::new(|| regex(r"(?i)([0-9])([tpde]p[0-9])"));
        static REQUESTS: LazyLock<Regex> =
            LazyLock::new(|| regex(r"\b(?:np|num-prompts|prompts)-?([1-9][0-9]{0,7})\b"));
        let name = crate::secrets::scrub(without_extensions(name));
        let text = NOISE.replace_all(&name, "/").replace('×', "x");
        let text = GLUED.replace_all(&GLUED.replace_all(&text, "${1}_$2"), "${1}_$2").into_owned();
        let (software, rest) = Software::of(&text, names);
        let (parts, line) = hardware::parts(&words(&rest), names);
        let requests = REQUESTS.captures(&line).and_then(|found| found[1].parse().ok());
        let (layout, lengths) = (Layout::of(&line, &parts), lengths(&line, &name));
        let is_mute = parts.is_empty() && layout == Layout::default() && software == Software::default();
        (!is_mute || !lengths.is_empty() || requests.is_some()).then_some(Self {
            name,
            parts,
            layout,
            software,
            lengths,
            requests,
        })
    }
}

fn lengths(line: &str, name: &str) -> Vec<Account> {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| regex(r"([0-9]+)(k?)"));
    const SHORTEST_INPUT: u64 = 16;
    let number = |found: regex::Captures| {
        let number: u64 = found[1].parse().ok().filter(|number| *number < 10_000_000).unwrap_or(0);
        // People mean either by `k`.
        if found[2].is_empty() { vec![number] } else { vec![number * 1024, number * 1000] }
    };
    let numbers: Vec<Vec<u64>> = NUMBER.captures_iter(line).map(number).collect();
    let pairs =
        numbers.windows(2).flat_map(|pair| pair[0].iter().flat_map(|&isl| pair[1].iter().map(move |&osl| (isl, osl))));
    let account = |(isl, osl): (u64, u64)| {
        let mut account = Account::new(Basis::Name);
        account.state(Col::Isl, isl, name);
        account.state(Col::Osl, osl, name);
        account
    };
    pairs.filter(|&(isl, osl)| isl >= SHORTEST_INPUT && osl > 0).map(account).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(path: &str, dimension: Col) -> Option<String> {
        let names = crate::catalog::Catalog::built_in().names();
        let named = NameReader::new(&names).read(path);
        match dimension {
            Col::NumGpus => named.accounts.first()?.gpus().map(|gpus| gpus.to_string()),
            Col::Hardware => named.get(dimension).map(|name| names.hardware(name)),
            _ => named.get(dimension).map(str::to_owned),
        }
    }

    /// Each line is a path and what it gives, or `-`.
    fn check(dimension: Col, cases: &str) {
        for (path, expected) in cases.lines().filter_map(|line| line.trim().rsplit_once(' ')) {
            assert_eq!(read(path, dimension).as_deref().unwrap_or("-"), expected, "{path}");
        }
    }

    #[test]
    fn a_count_comes_from_a_whole_name_only() {
        check(
            Col::NumGpus,
            "run_TP4_DP2_c32.json 8
            tp4pp2/c8.json 8
            tp4/dp2/c8.json 8
            Chat-7B_tp_2_qps4.json 2
            4 x L40S/c8.json 4
            l40sx2/c8.json 2
            h200_x_8_Chat-7B.txt 8
            pro6000-2x.txt 2
            8xH100-80GB-SXM/Mixtral-8x22B_tp8.json 8
            2gpu/c8.json 2
            tp8-ep8-dpafalse_disagg-false.json 8
            Mixtral-8x7B/http2/c4.json -
            dsr1_mtp3.json -
            MI300X_192/c8.json -
            gpu1/c8.json -
            pp512_tg128.json -
            8xH100/tp4/c8.json -
            tp2_vs_tp4.json -
            1p4d/tp4.json -
            prefill_tp4_decode_tp8.json -
            2replicas/tp4.json -
            tp4x2.json -
            2nodes/8xH100.json -
            2x8xH100/c8.json -
            tp8_dp8_dp-attn.json -
            tp1_ep8.json -
            draft_tp1.json -",
        );
    }

    #[test]
    fn hardware_comes_from_a_name_that_has_one_part() {
        check(
            Col::Hardware,
            "exp/h100/tuned.json h100
            h100/h100-pcie/c8.json h100-pcie
            rtx4090_x_2.json rtx-4090
            results_nvidia-5090/c8.json rtx-5090
            amd-r9700/c8.json radeon-ai-pro-r9700
            pro6000_l40s_h100/l40s_x_2.json l40s
            t4_small/c8.json t4
            h100/b128.json h100
            c8_t4.json -
            port_5090.json -
            in4090_4090_200.json -
            h100-vs-mi300x/c8.json -
            h100_vs_acme_z1.json -
            h100/mi300x/c8.json -
            h900/h100_b100.json -
            3fa85f64-5717-a100-b3fc-2c963f66afa6/c8.json -
            7f3e-b200-9c1d/c8.json -
            Qwen3.5-122B-A10B/c8.json -",
        );
    }

    #[test]
    fn a_client_or_a_kernel_is_no_engine() {
        check(
            Col::Framework,
            "sgl-c16.json sglang
            trt-c16.json trtllm
            a/vllm/c8.json vllm
            dynamo-vllm/c8.json dynamo-vllm
            tgi_vs_vllm/tgi_raw.txt tgi
            sglang/vllm_bench_serve.log sglang
            vllm-infqps-Chat-7B-20260101-120000.json -
            vllm-4.0qps-Chat-7B.json -
            vllm_vs_ours/c8.json -
            vllm/sglang/c8.json -
            trtllm_mla/c8.json -",
        );
    }

    #[test]
    fn models_precision_and_speculation() {
        check(
            Col::Model,
            "meta-llama_Llama-3.1-8B-Instruct_tp2.json Llama-3.1-8B-Instruct
            Chat-7B-FP8/c8.json Chat-7B-FP8
            DeepSeek-R1-0528-c64.json DeepSeek-R1-0528
            llama3/8b/c8.json -
            Chat-7B_vs_Chat-70B.json -",
        );
        check(Col::Precision, "fp8/c8.json fp8\nbf16_kv-fp8.json bf16\nfp8_vs_bf16.json -\nfp8/baseline.json -");
        check(Col::SpecDecoding, "vllm+eagle/c8.json eagle\nmtp3.json mtp\nno_mtp.json -\nmtp/mtp0.json -");
    }
}
