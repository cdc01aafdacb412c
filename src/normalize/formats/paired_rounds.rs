//! Cases × variants × rounds, with the medians and changes that the artifact worked out, checks and failed streams.

use foldhash::HashMap;

use super::Format;
use crate::normalize::bind::{Dialect, EXTRA, SKIP, Unknown, VOCABULARY};
use crate::normalize::convert::{Kind, Reader, Record, Request};
use crate::normalize::syntax::Value;
use crate::schema::Col;
use crate::schema::base::Base;

pub const FORMAT: Format = Format::new("paired-rounds", recognises, read);

const TOP: Dialect = Dialect { name: "paired-rounds", rename: top_names, latency_scale: None, unknown: Unknown::Extra };
const CASE: Dialect = Dialect { name: "paired-rounds-case", rename: case_names, unknown: Unknown::ByType, ..TOP };
const ROUND: Dialect = Dialect { name: "paired-rounds-round", rename: |_| None, ..TOP };

fn recognises(root: Value) -> bool {
    root.get("cases")
        .children()
        .any(|case| case.get("variants").children().any(|variant| variant.get("rounds").is_array()))
}

fn top_names(name: &str) -> Option<String> {
    ["cases", "functions", "totals", "failed_streams", "image_digests"].contains(&name).then(|| SKIP.to_owned())
}

fn case_names(name: &str) -> Option<String> {
    let renamed = match name {
        "input_tokens" => "isl",
        "output_tokens" => "osl",
        _ if name == "variants" || name.ends_with("_change_pct") => SKIP,
        _ if name.starts_with("all_requests") => EXTRA,
        _ => return None,
    };
    Some(renamed.to_owned())
}

fn read(reader: &mut Reader, root: Value, mut top: Record) {
    reader.absorb(&mut top, root, &TOP);
    let mut streams: HashMap<_, Vec<Value>> = HashMap::default();
    for variant in root.get("failed_streams").children() {
        for stream in variant.children() {
            streams.entry((variant.key(), stream.get("case").text(), repeat(stream))).or_default().push(stream);
        }
    }
    for (index, case) in root.get("cases").children().enumerate() {
        let mut in_case = top.inside(format_args!("cases[{index}]"));
        reader.absorb(&mut in_case, case, &CASE);
        let (mut arms, mut days) = (Vec::new(), Vec::new());
        for variant in case.get("variants").children() {
            let mut arm = in_case.inside(format_args!("variants.{}", variant.key()));
            reader.name(&mut arm, Col::Variant, variant.key());
            arm.set_text(Col::Parent, arm.location().to_owned());
            arm.kind = Kind::Round;
            for (index, round) in variant.get("rounds").children().enumerate().filter(|(_, round)| round.is_object()) {
                let mut record = arm.inside(format_args!("rounds[{index}]"));
                reader.absorb(&mut record, round, &ROUND);
                days.push(record.number(Col::Date));
                let failed =
                    streams.remove(&(variant.key(), case.get("case").text(), repeat(round))).unwrap_or_default();
                failed.iter().for_each(|stream| reader.fate(*stream, || "requests".to_owned()));
                let request = |stream: &Value| {
                    let [input_tokens, output_tokens] =
                        ["usage/prompt_tokens", "usage/completion_tokens"].map(|path| stream.at(path).number());
                    Request { succeeded: Some(false), input_tokens, output_tokens, ..Request::default() }
                };
                reader.emit_with_requests(record, &failed.iter().map(request).collect::<Vec<_>>());
            }
            arms.push((arm, variant));
        }
        // Days may be derived apart, and the audit would then see only some of the rounds.
        if days.iter().all(|day| *day == days[0]) {
            for (arm, variant) in arms {
                claims(reader, &arm, variant, "median", |name| name.strip_prefix("median_"));
            }
            claims(reader, &in_case, case, "change", |name| name.strip_suffix("_change_pct"));
        }
    }
    if !streams.is_empty() {
        reader.warn("orphan_requests", "failed_streams", &top, || {
            "some failed streams name a case or repeat that has no round; left out".to_owned()
        });
    }
    probes(reader, root.get("functions"), &top);
}

fn repeat(object: Value) -> Option<i64> {
    object.get("repeat").number().map(|number| number as i64)
}

/// Emits the fields of `object` whose names `metric` can reduce to a column's.
fn claims(reader: &mut Reader, about: &Record, object: Value, method: &str, metric: fn(&str) -> Option<&str>) {
    for field in object.children() {
        if let Some(target) = metric(field.folded_key()).and_then(|name| VOCABULARY.target(name)) {
            let scale = if method == "median" { target.scale } else { Some(1.0) };
            reader.emit_claim(about, method, target.col.name(), field, scale);
        }
    }
}

fn probes(reader: &mut Reader, functions: Value, top: &Record) {
    for (variant, suite) in
        functions.children().flat_map(|variant| variant.children().map(move |suite| (variant, suite)))
    {
        for (index, check) in suite.get("checks").children().enumerate() {
            let mut probe = top.inside(format_args!("functions.{}.{}.checks[{index}]", variant.key(), suite.key()));
            reader.name(&mut probe, Col::Variant, variant.key());
            reader.name(&mut probe, Col::Suite, suite.key());
            reader.take_all(&mut probe, check, &[(Col::Name, "name"), (Col::Passed, "pass")]);
            reader.emit(Base::Probes, probe);
        }
    }
}
