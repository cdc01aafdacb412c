// Numbers, dates and names as a reader would write them.
/* exported capitalized, caveatName, compact, counted, day, dollars, exact, hundredths, joined, listed, loadName,
   metricName, money, number, partName, percent, price, signedPercent, speculationName, stackName, throughputName,
   tokensName, workloadName */

/** @param {Intl.NumberFormatOptions} options @param {string} suffix */
function formatter(options, suffix = "") {
  const format = new Intl.NumberFormat("en-US", options);
  return (/** @type {Figure} */ value) => (value === null ? "–" : format.format(value).replace("-", "−") + suffix);
}

const number = formatter({ maximumSignificantDigits: 3, maximumFractionDigits: 0, roundingPriority: "morePrecision" });
const exact = formatter({ maximumSignificantDigits: 15 });
const compact = formatter({ notation: "compact", minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
const hundredths = formatter({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
const price = formatter({ style: "currency", currency: "USD" });
const percent = formatter({ maximumFractionDigits: 1 }, "%");
const signedPercent = formatter({ minimumFractionDigits: 1, maximumFractionDigits: 1, signDisplay: "exceptZero" }, "%");
const dollars = formatter({
  style: "currency",
  currency: "USD",
  minimumSignificantDigits: 3,
  maximumSignificantDigits: 3,
});

/** Cents matter only in a small sum. @param {Figure} sum */
function money(sum) {
  return sum !== null && sum >= 1000 ? `$${number(sum)}` : price(sum);
}

/** @param {string[]} names */
function listed(names) {
  return new Intl.ListFormat("en-GB").format(names);
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 || noun.endsWith("s") ? "" : "s"}`;
}

/** @param {Name} date */
function day(date) {
  if (date === null) return "undated";
  return new Date(date).toLocaleDateString("en-GB", { dateStyle: "medium", timeZone: "UTC" });
}

/** @param {string} text */
function capitalized(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** The parts that are known. @param {unknown[]} parts */
function joined(parts, separator = " · ") {
  return parts.filter(Boolean).join(separator);
}

/** @param {Name} hardware */
function partName(hardware) {
  return hardware?.toUpperCase() ?? "Unnamed hardware";
}

/** @param {Series} series */
function speculationName({ spec_decoding }) {
  return spec_decoding === "on" ? "speculative" : spec_decoding !== "off" && spec_decoding;
}

/** @param {Series} series */
function stackName(series) {
  return joined([
    series.framework,
    series.precision,
    speculationName(series),
    series.variant,
    series.offline && "offline",
  ]);
}

/** @param {Tokens} tokens */
function tokensName(tokens) {
  return tokens === "output" ? "output tokens" : "tokens";
}

/** @param {Throughput} column */
function throughputName(column) {
  return column === "request_rps" ? "requests/s" : column.replace("_tps", " tokens/s").replace("_per_gpu", " per GPU");
}

/** @param {string} code */
function caveatName(code) {
  return code.replaceAll("_", " ");
}

/** @param {Name} workload */
function workloadName(workload) {
  return workload?.replace(/^(\d+)\/(\d+)$/, "$1 in, $2 out") ?? "Unnamed workload";
}

/** @param {{concurrency: Figure, request_rate?: Figure}} load */
function loadName({ concurrency, request_rate }) {
  const rate = request_rate && `${number(request_rate)} requests/s`;
  return joined([concurrency && `concurrency ${number(concurrency)}`, rate], ", ");
}

const METRIC_WORDS = new Map([
  ["ttft", "time to first token"],
  ["tpot", "time per output token"],
  ["itl", "gap between chunks"],
  ["e2e", "end-to-end latency"],
  ["tps", "tokens/s"],
  ["rps", "rate"],
  ["gpu", "GPU"],
  ["ms", "(ms)"],
]);

/** @param {string} column */
function metricName(column) {
  const words = column.split("_").map((word) => METRIC_WORDS.get(word) ?? word);
  return capitalized(words.join(" "));
}
