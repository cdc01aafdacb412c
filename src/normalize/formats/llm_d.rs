//! The llm-d benchmark report, versions 0.1 and 0.2, which wraps another harness's figures.

use super::inference_perf::{self, LATENCIES, THROUGHPUTS};
use super::{Format, corrections};
use crate::normalize::convert::{Kind, Reader, Record};
use crate::normalize::syntax::Value;
use crate::normalize::values::time_unit;
use crate::schema::{Col, Latency};

pub const FORMAT: Format = Format::new("llm-d", recognises, read);

const NEWEST_SCHEMA: &str = "0.2.1";
const AGGREGATE: &str = "results/request_performance/aggregate";

/// Accelerators that play one role.
struct Pool<'a> {
    role: &'a str,
    accelerator: Value<'a>,
    replicas: f64,
}

impl Pool<'_> {
    /// An engine may span several pods, its `workers`. `count` is one pod's, unless it is more than a pod's share.
    fn gpus(&self) -> Option<f64> {
        let count = self.accelerator.get("count").number().filter(|count| *count > 0.0)?;
        let size = |name: &str| self.accelerator.get("parallelism").get(name).number().unwrap_or(1.0).max(1.0);
        let is_one_pods = count <= size("tp") * size("pp") * size("dp_local");
        Some(count * self.replicas * if is_one_pods { size("workers") } else { 1.0 })
    }
}

fn recognises(report: Value) -> bool {
    report.has("version") && report.get("scenario").is_object() && report.any(&["metrics", AGGREGATE]).has("requests")
}

fn read(reader: &mut Reader, report: Value, mut record: Record) {
    let (scenario, figures) = (report.get("scenario"), report.any(&["metrics", AGGREGATE]));
    reader.track();
    reader.check_schema(&record, report.get("version"), NEWEST_SCHEMA);
    deployment(reader, scenario, &mut record);
    if speculates(scenario) && !record.has(Col::SpecDecoding) {
        record.set_text(Col::SpecDecoding, "on");
    }
    let load = scenario.get("load");
    reader.take(&mut record, Col::Concurrency, load.any(&["standardized/concurrency", "args/max_concurrency"]));
    if !record.has(Col::Concurrency) {
        reader.take(&mut record, Col::RequestRate, load.any(&["standardized/rate_qps", "args/request_rate"]));
    }
    reader.take(&mut record, Col::Date, report.any(&["metrics/time/start", "run/time/start"]));

    // Its durations cover only the sending, or the whole job, so the duration is left to be derived.
    let requests = figures.get("requests");
    reader.take_all(
        &mut record,
        requests,
        &[(Col::RequestsFailed, "failures"), (Col::IslMean, "input_length/mean"), (Col::OslMean, "output_length/mean")],
    );
    let unfinished =
        record.number(Col::RequestsFailed).unwrap_or(0.0) + requests.get("incomplete").number().unwrap_or(0.0).max(0.0);
    reader.take(&mut record, Col::RequestsCompleted, requests.get("total"));
    record.set(
        Col::RequestsCompleted,
        record.number(Col::RequestsCompleted).map(|total| total - unfinished).filter(|count| *count >= 0.0),
    );
    reader.take_all(&mut record, figures.get("throughput"), &THROUGHPUTS);
    let rates = [
        (Col::RequestRps, "request_rate/mean"),
        (Col::InputTps, "input_token_rate/mean"),
        (Col::OutputTps, "output_token_rate/mean"),
        (Col::TotalTps, "total_token_rate/mean"),
    ];
    reader.take_all(&mut record, figures.get("throughput"), &rates);
    corrections::forget_uncounted_prompts(reader, &mut record);

    // Names are copied from the harness, and these two call TPOT inter-token latency.
    let harness = load.any(&["standardized/tool", "name"]).text().to_lowercase();
    let calls_tpot_itl = harness.contains("guidellm") || harness.contains("aiperf");
    for (latency, name) in LATENCIES {
        let latency = match latency {
            Latency::Tpot if calls_tpot_itl => continue,
            Latency::Itl if calls_tpot_itl => Latency::Tpot,
            latency => latency,
        };
        let block = figures.get("latency").get(name);
        reader.take_statistics(&mut record, latency, block, time_unit(block.get("units").text()));
    }
    if harness == "inference-perf" {
        inference_perf::mend_halved_tpot(reader, &mut record);
    }
    reader.keep_rest(&mut record, figures, &["description", "metadata"]);
    inference_perf::twin(reader, &mut record);
    record.kind = Kind::Round;
    reader.emit_run(record);
}

/// Whether an engine was started with an option such as `--speculative-config`.
fn speculates(scenario: Value) -> bool {
    let engines = scenario.get("stack").children().chain(scenario.at("platform/engine").children());
    let mut options = engines.flat_map(|engine| engine.any(&["native/args", "args"]).fields());
    let is_set = |option: Value| !option.is_missing() && option.flag() != Some(false);
    options.any(|option| option.folded_key().starts_with("speculative") && is_set(option))
}

fn deployment(reader: &mut Reader, scenario: Value, record: &mut Record) {
    let mut roles = scenario.at("host/type").children().map(Value::text);
    let hosts = scenario.at("host/accelerator").children().map(|accelerator| Pool {
        role: roles.next().unwrap_or_default(),
        accelerator,
        replicas: 1.0,
    });
    let is_engine = |part: &Value| part.any(&["metadata/kind", "standardized/kind"]).text() == "inference_engine";
    let engines: Vec<Value> =
        scenario.get("stack").children().filter(is_engine).map(|part| part.get("standardized")).collect();
    let stacked = engines.iter().map(|engine| Pool {
        role: engine.get("role").text(),
        accelerator: engine.get("accelerator"),
        replicas: engine.get("replicas").number().unwrap_or(1.0),
    });
    let pools: Vec<Pool> = hosts.chain(stacked).collect();

    let (model, engine) = engines
        .first()
        .map_or((scenario.get("model"), scenario.at("platform/engine/0")), |engine| (engine.get("model"), *engine));
    reader.take_all(record, model, &[(Col::Model, "name"), (Col::Precision, "quantization")]);
    // Some reports put the container image where the engine's name belongs.
    let name = engine.any(&["name", "tool"]);
    reader.take(record, if name.text().contains(['/', ':']) { Col::FrameworkVersion } else { Col::Framework }, name);
    reader.take(record, Col::FrameworkVersion, engine.any(&["version", "tool_version"]));

    let [first, rest @ ..] = &pools[..] else { return };
    if rest.iter().all(|pool| pool.accelerator.get("model").text() == first.accelerator.get("model").text()) {
        reader.take(record, Col::Hardware, first.accelerator.get("model"));
    } else {
        reader.warn("mixed_hardware", "accelerator", record, || {
            "the deployment mixes accelerators, so it has no one hardware; left empty".to_owned()
        });
    }
    let gpus = |role: Option<&str>| {
        pools.iter().filter(|pool| role.is_none_or(|role| role == pool.role)).map(Pool::gpus).sum::<Option<f64>>()
    };
    record.set_checked(Col::NumGpus, gpus(None));
    if pools.iter().any(|pool| pool.role == "prefill") {
        record.set_text(Col::Serving, "disagg");
        record.set_checked(Col::PrefillGpus, gpus(Some("prefill")));
        record.set_checked(Col::DecodeGpus, gpus(Some("decode")));
    } else {
        record.set_text(Col::Serving, "agg");
        let parallelism = [(Col::Tp, "tp"), (Col::Pp, "pp"), (Col::Dp, "dp"), (Col::Ep, "ep")];
        reader.take_all(
            record,
            first.accelerator.get("parallelism"),
            if record.has(Col::NumGpus) { &parallelism } else { &[] },
        );
    }
}
