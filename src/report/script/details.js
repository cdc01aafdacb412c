// The panel with all that is known of one result.
/* global capitalized, caveatName, caveatsOf, counted, day, facts, fill, gpusName, grouped, hover, html, joined, lake,
   loadName, number, parallelismName, partName, settingText, stackName, twoLines, warning, workloadName */
/* exported caveatText, LATENCIES, pin, pinButton, resultHover, STATISTICS */

const COUNT_BASES = new Map([
  ["set", "the pipeline, or --set"],
  ["path", "the path template"],
  ["artifact", "the file itself"],
  ["key_value", "a key=value in the path"],
  ["server_log", "the server's log"],
  ["command", "the server's command"],
  ["settings", "a settings file"],
  ["manifest", "a manifest"],
  ["system", "a description of the machine"],
  ["name", "a name alone"],
]);
/** @type {Statistic[]} */
const STATISTICS = ["mean", "p50", "p75", "p90", "p95", "p99"];
/** @type {[Latency, string][]} */
const LATENCIES = [
  ["ttft", "Time to first token"],
  ["tpot", "Time per output token"],
  ["e2e", "End-to-end latency"],
];

/** @param {string} code @param {Name} pointId */
function caveatText(code, pointId) {
  const known = lake.caveats.find((row) => row.code === code && (row.point_id ?? pointId) === pointId);
  return joined([capitalized(caveatName(code)), known?.message], ": ");
}

/** @param {Result} result */
function countOrigin({ num_gpus, gpu_count_basis: basis, file_no, artifact }) {
  if (num_gpus === null) return "not stated";
  const statements = lake.origins
    .filter((origin) => origin.file_no === file_no && origin.basis === basis)
    .filter(({ dimension, value }) => dimension !== "num_gpus" || Number(value) === num_gpus);
  const whereOf = (/** @type {Origin} */ { from_artifact, location }) =>
    joined([from_artifact !== artifact && from_artifact, location]);
  const places = grouped(statements, whereOf).map((own) => {
    const stated = own.map(({ dimension, value }) => `${dimension} ${value}`).join(", ");
    return html("small", {}, joined([whereOf(own[0]), stated], ": "));
  });
  const from = basis && `from ${COUNT_BASES.get(basis) ?? basis}`;
  return html("div", {}, joined([number(num_gpus), from], ", "), ...places);
}

/** @param {Result} result @param {Latency} latency */
function latencyList(result, latency) {
  const known = STATISTICS.filter((statistic) => result[`${latency}_${statistic}_ms`] !== null);
  return joined(known.map((statistic) => `${statistic}\u00a0${number(result[`${latency}_${statistic}_ms`])}`));
}

/** @param {Result} result */
function pin(result) {
  const opener = document.activeElement;
  const close = html("button", { class: "more" }, "Close");
  close.onclick = () => {
    fill("pinned", []);
    if (opener instanceof HTMLElement) opener.focus({ preventScroll: true });
  };
  const throughput = (/** @type {Tokens} */ tokens) => {
    const [all, perGpu] = [result[`${tokens}_tps`], result[`${tokens}_tps_per_gpu`]];
    return joined([all !== null && number(all), perGpu !== null && `${number(perGpu)} per GPU`]);
  };
  const settings = Object.entries(result.settings).map(([key, value]) => `${key} ${settingText(value)}`);
  fill("pinned", [
    html("div", { class: "bar-of-tools" }, html("h2", {}, partName(result.hardware)), close),
    html("p", {}, joined([result.model, workloadName(result.workload), stackName(result), result.framework_version])),
    ...caveatsOf(result).map((code) => warning(caveatText(code, result.point_id))),
    facts([
      ["Deployment", joined([gpusName(result), parallelismName(result), result.setup])],
      ["Load", joined([loadName(result), result.case_name])],
      ["Total tokens/s", throughput("total")],
      ["Output tokens/s", throughput("output")],
      ["Tokens/s per user", result.interactivity_tps !== null && number(result.interactivity_tps)],
      ["TTFT, ms", latencyList(result, "ttft")],
      ["TPOT, ms", latencyList(result, "tpot")],
      ["End to end, ms", latencyList(result, "e2e")],
      ["Measured", joined([day(result.date), result.rounds_used !== null && counted(result.rounds_used, "round")])],
      ["Failed requests", result.requests_failed !== null && number(result.requests_failed)],
      ["File", twoLines(`${result.source}/${result.artifact}`, result.location)],
      ["GPU count", countOrigin(result)],
      ["Settings", joined(settings)],
    ]),
  ]);
}

/** @param {Result} result @param {Child} content */
function pinButton(result, content) {
  const button = html("button", { class: "pin", title: "Show the details" }, content);
  button.onclick = () => pin(result);
  return button;
}

/** @param {Result} result @param {string} title @param {string[]} lines */
function resultHover(result, title, lines) {
  return hover([
    title,
    ...lines,
    joined([gpusName(result), parallelismName(result), loadName(result)]),
    joined(caveatsOf(result).map(caveatName), ", "),
    `${result.source}/${result.artifact}`,
  ]);
}
