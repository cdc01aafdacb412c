//! llama.cpp's `llama-bench`: a row for each test of one sequence, with no server.

use std::sync::LazyLock;

use regex::Regex;

use super::Format;
use crate::normalize::bind::Meaning;
use crate::normalize::convert::{Json, Kind, Reader, Record};
use crate::normalize::syntax::{Content, Value};
use crate::schema::Col;
use crate::text::regex;

pub const FORMAT: Format = Format::new("llama-bench", recognises, read);

/// What it can sweep or was built with, and then the short names that its table has for some.
const SETTINGS: &str = "backends n_batch n_ubatch n_threads cpu_mask cpu_strict poll type_k type_v n_gpu_layers \
    n_cpu_moe split_mode main_gpu no_kv_offload flash_attn devices tensor_split tensor_buft_overrides load_mode \
    lazy_mode use_mmap use_direct_io defrag_thold embeddings no_op_offload no_host fit_target fit_min_ctx \
    backend ngl threads sm nkvo fa lm mmap embd nopo noh dev ts ot fitt fitc";
/// Texts that are no settings.
const OTHER_TEXTS: &str =
    "build_commit gpu_info model_filename model_type test_time rpc_servers model size params test t_s";

fn recognises(row: Value) -> bool {
    row.has("avg_ts") && row.has("n_prompt") && row.has("n_gen")
        || row.has("t_s") && row.has("params") && row.has("backend") && lengths(row).is_some()
}

fn read(reader: &mut Reader, row: Value, mut record: Record) {
    let Some(lengths @ [prompt, generated, _]) = lengths(row) else {
        return reader.not_a_result(&record, "the test has neither a prompt nor generated tokens");
    };
    reader.track();
    record.set_flag(Col::Offline, true);
    record.set(Col::Concurrency, 1.0);
    software(reader, row, &mut record);
    hardware(reader, row, &mut record);
    workload(lengths, &mut record);
    reader.take(&mut record, Col::Date, row.get("test_time"));

    // The speed counts all the tokens of the test, so with both kinds it says nothing about either phase.
    let stated = row.any(&["avg_ts", "t_s"]);
    let speed = stated.number().or_else(|| stated.text().split('±').next()?.trim().parse().ok());
    let share = |tokens: f64| speed.map(|speed| speed * (tokens / (prompt + generated)));
    reader.fate(stated, || Col::TotalTps.name().to_owned());
    record.set_checked(Col::TotalTps, speed);
    if generated > 0.0 {
        record.set_checked(Col::OutputTps, share(generated));
    }
    if prompt > 0.0 {
        record.set_checked(Col::InputTps, share(prompt));
    } else {
        record.set_checked(Col::ReportedMeanInteractivityTps, speed);
    }
    reader.take_scaled(&mut record, Col::E2eMean, row.get("avg_ns"), Some(1e-6));
    record.kind = Kind::Summary;
    record.set_checked(Col::Rounds, Some(row.get("samples_ns").children().count() as f64));

    settings(reader, row, &mut record);
    reader.keep_rest(&mut record, row, &["rpc_servers", "model_filename"]);
    reader.emit_run(record);
}

/// The tokens of the prompt, those generated, and those that were in the cache before.
fn lengths(row: Value) -> Option<[f64; 3]> {
    static TEST: LazyLock<Regex> = LazyLock::new(|| regex(r"^(?:pp ?([0-9]+))?\+?(?:tg ?([0-9]+))?(?: @ d([0-9]+))?$"));
    let lengths: [Option<f64>; 3] = match row.has("n_gen") {
        true => ["n_prompt", "n_gen", "n_depth"].map(|name| row.get(name).number()),
        false => {
            let found = TEST.captures(row.get("test").text())?;
            [1, 2, 3].map(|group| found.get(group)?.as_str().parse().ok())
        }
    };
    Some(lengths.map(Option::unwrap_or_default)).filter(|[prompt, generated, _]| prompt + generated > 0.0)
}

/// A test of one phase, or at some depth, keeps the name that llama-bench's table gives it.
fn workload([prompt, generated, depth]: [f64; 3], record: &mut Record) {
    record.set_checked(Col::Isl, Some(prompt));
    record.set_checked(Col::Osl, Some(generated));
    let phases = [("pp", prompt), ("tg", generated)].into_iter().filter(|(_, tokens)| *tokens > 0.0);
    let phases: Vec<String> = phases.map(|(phase, tokens)| format!("{phase}{tokens}")).collect();
    if depth > 0.0 {
        record.set_text(Col::Workload, format!("{} @ d{depth}", phases.join("+")));
    } else if let [phase] = &phases[..] {
        record.set_text(Col::Workload, phase.as_str());
    }
}

fn software(reader: &mut Reader, row: Value, record: &mut Record) {
    static EXTENSION: LazyLock<Regex> = LazyLock::new(|| regex(r"(?:-[0-9]{5}-of-[0-9]{5})?\.gguf$"));
    let model = row.any(&["model_filename", "model_type", "model"]);
    reader.name(record, Col::Model, &EXTENSION.replace(model.text(), ""));
    reader.fate(model, || Col::Model.name().to_owned());
    record.set_text(Col::Framework, "llamacpp");
    if let Some(build) = row.get("build_number").number().filter(|build| *build > 0.0) {
        record.set_text(Col::FrameworkVersion, format!("b{build}"));
    }
    reader.take_label(record, "commit", row.get("build_commit"));
}

/// It lists the GPUs that it sees, used or not, so they give no count.
fn hardware(reader: &mut Reader, row: Value, record: &mut Record) {
    let listed = row.get("gpu_info");
    if listed.is_missing() || row.get("n_gpu_layers").number() == Some(0.0) {
        return;
    }
    let mut names: Vec<&str> = listed.text().split([',', '/']).map(str::trim).collect();
    names.dedup();
    if let [name] = names[..] {
        reader.name(record, Col::Hardware, name);
        reader.fate(listed, || Col::Hardware.name().to_owned());
    } else if !reader.outside.is_stated(Col::Hardware) {
        reader.warn("ambiguous_value", "gpu_info", record, || {
            "gpu_info lists different GPUs, of which any may have run the test; left empty. Set hardware".to_owned()
        });
    }
}

fn settings(reader: &mut Reader, row: Value, record: &mut Record) {
    let is_in = |names: &str, field: Value| names.split(' ').any(|name| name == field.folded_key());
    for field in row.fields().filter(|field| !field.is_missing() && !field.is_container()) {
        let (name, meaning, is_setting) = (field.folded_key(), reader.meaning(field.key()), is_in(SETTINGS, field));
        let is_unknown = !is_setting && !is_in(OTHER_TEXTS, field) && meaning != Meaning::Private;
        match (meaning.col().filter(|col| col.is_dimension()), field.content()) {
            // What a user added to the row.
            (Some(col), _) if is_unknown && !name.starts_with("n_") => reader.take(record, col, field),
            // Its CSV writes them as numbers.
            (_, Content::Bool(flag)) => {
                record.labels.push((name.into(), Json::Whole(flag.into())));
                reader.fate(field, || "labels".to_owned());
            }
            _ if is_setting || is_unknown && field.number().is_none() => reader.take_label(record, name, field),
            _ => {}
        }
    }
}
