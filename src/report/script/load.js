// Throughput and latency against load, which need no hardware and no GPU count.
/* global bar, capitalized, caveatName, caveatsOf, chart, counted, descending, distinct, folded, grouped, heading, html,
   joined, keyOf, LATENCIES, loadName, looksOf, namesOf, note, number, picker, pinButton, resultHover, scaleChoice,
   settingText, sorted, STATISTICS, table, throughputName, traceStyle, traitsOf, twoLines, withLegend */
/* exported bestCovered, doubtsOf, loadSection, peakOf, THROUGHPUTS */

/** @typedef {{key: string, name: string, of: (result: Result) => Figure}} Load */

/** @type {Throughput[]} */
const THROUGHPUTS = ["output_tps", "total_tps", "output_tps_per_gpu", "total_tps_per_gpu", "request_rps"];
const MOST_LINES = 24;

/**
 * The first of those that the most results have.
 * @template Item
 * @param {Item[]} items
 * @param {Result[]} results
 * @param {(result: Result, item: Item) => Figure} read
 */
function bestCovered(items, results, read) {
  return sorted(items, (item) => -results.filter((result) => read(result, item) !== null).length)[0];
}

/** @param {Result[]} results */
function usualThroughput(results) {
  return bestCovered(THROUGHPUTS, results, (result, throughput) => result[throughput]);
}

/** The sound result with the highest throughput. @param {Result[]} results */
function peakOf(results) {
  const throughput = usualThroughput(results);
  const sound = results.filter((result) => !result.blocked && result[throughput] !== null);
  const [result] = sorted(sound, (one) => descending(one[throughput]));
  return result ? { result, throughput } : null;
}

/** What varies as a load does: the usual two, and a setting such as a batch size. @param {Result[]} results */
function loadsOf(results) {
  const batches = distinct(results.flatMap((result) => Object.keys(result.settings))).filter((key) =>
    /^batch/i.test(key),
  );
  /** @type {Load[]} */
  const loads = [
    { key: "concurrency", name: "Concurrency", of: (result) => result.concurrency },
    { key: "request_rate", name: "Requests/s offered", of: (result) => result.request_rate },
    ...batches.map((key) => ({
      key: `label ${key}`,
      name: "Batch size",
      of: (/** @type {Result} */ result) => Number(result.settings[key]) || null,
    })),
  ];
  return loads.filter((load) => distinct(results.flatMap((result) => load.of(result) ?? [])).length > 1);
}

/** The highest peak first. @param {Result[]} results @param {Load | undefined} load @param {Throughput} throughput */
function deploymentLines(results, load, throughput) {
  // A setting that stands for the load would make each point a deployment of its own.
  const identity = (/** @type {Result} */ result) =>
    load?.key.startsWith("label ")
      ? JSON.stringify([result.line_id, ...[...traitsOf(result)].filter(([key]) => key !== load.key)])
      : result.deployment_id;
  const height = (/** @type {Result} */ result) => (result.blocked ? null : descending(result[throughput]));
  const groups = grouped(sorted(results, height), identity);
  const names = namesOf(
    groups.map(([peak]) => peak),
    load?.key,
  );
  const looks = looksOf(groups.map(([peak]) => peak.hardware));
  return groups.map((own, at) => {
    const [[title, detail], [peak]] = [names[at], own];
    return { id: peak.deployment_id, title, detail, look: looks[at], peak, results: own };
  });
}

/** @param {Scene} scene @returns {Child[]} */
function loadSection({ results, offers }) {
  const title = html("h2", {}, "Throughput and latency under load");
  const has = (/** @type {Throughput | `${Latency}_${Statistic}_ms`} */ column) =>
    results.some((result) => result[column] !== null);
  const throughputs = THROUGHPUTS.filter(has);
  const statistics = STATISTICS.filter((name) => LATENCIES.some(([latency]) => has(`${latency}_${name}_ms`)));
  const loads = loadsOf(results);
  const usualStatistic = bestCovered(
    sorted(STATISTICS, (name) => Number(name !== "p50")),
    results,
    (result, name) => result[`ttft_${name}_ms`] ?? result[`tpot_${name}_ms`] ?? result[`e2e_${name}_ms`],
  );
  const [throughput, throughputPicker] = picker(
    "throughput",
    "Throughput",
    throughputs,
    (key) => [key, capitalized(throughputName(key))],
    usualThroughput(results),
  );
  const [statistic, statisticPicker] = picker(
    "statistic",
    "Latency at",
    statistics,
    (key) => [key, key],
    usualStatistic,
  );
  const usualLoad = bestCovered(loads, results, (result, load) => load.of(result));
  const [load, loadPicker] = usualLoad ? picker("load", "Load", loads, ({ key, name }) => [key, name], usualLoad) : [];
  const [scale, scalePicker] = scaleChoice("load_scale");
  const lines = deploymentLines(results, load, throughput);

  const latencies = LATENCIES.filter(([latency]) => has(`${latency}_${statistic}_ms`));
  /** @type {[Throughput | `${Latency}_${Statistic}_ms`, string][]} */
  const panels = latencies.map(([latency, name]) => [`${latency}_${statistic}_ms`, `${name}, ${statistic}, ms`]);
  if (has(throughput)) panels.unshift([throughput, capitalized(throughputName(throughput))]);
  const pickers = [throughputs.length > 1 && throughputPicker, statistics.length > 1 && statisticPicker];
  if (!load)
    return [
      heading(title, "The load does not vary, so each deployment is a row.", ...pickers),
      peaksTable(lines, panels),
    ];

  const drawn = sorted(leadingLines(lines), (line) => joined([line.title, line.detail]));
  const unplaced = results.filter((result) => load.of(result) === null).length;
  const charts = panels.map(([column, quantity]) => loadChart(drawn, load, column, quantity, scale));
  const peaks = peaksTable(lines, panels);
  return [
    heading(
      title,
      "A line for each deployment, named by what sets it apart.",
      ...pickers,
      loads.length > 1 && loadPicker,
      scalePicker,
    ),
    withLegend("load", drawn, "deployment", html("div", { class: "panels" }, ...charts)),
    drawn.length < lines.length &&
      note(`The charts draw ${drawn.length} of ${number(lines.length)} deployments: the highest of each part.`),
    unplaced > 0 && note(`Not drawn, for want of this kind of load: ${counted(unplaced, "result")}.`),
    results.some((result) => result.blocked) && note("A cross is a result that a caveat blocks."),
    offers.length > 0 && results.length >= 2 * lines.length
      ? folded("Each deployment at its peak", peaks)
      : html("div", {}, html("h3", {}, "Each deployment at its peak"), peaks),
  ];
}

/** The parts take turns. @template {{peak: Result}} Row @param {Row[]} lines */
function leadingLines(lines) {
  const turns = grouped(lines, (line) => line.peak.hardware).flatMap((own) =>
    own.map((line, turn) => ({ line, turn })),
  );
  return sorted(turns, ({ turn }) => turn)
    .slice(0, MOST_LINES)
    .map(({ line }) => line);
}

/**
 * @param {(Line & {results: Result[]})[]} lines
 * @param {Load} load
 * @param {Throughput | `${Latency}_${Statistic}_ms`} column
 * @param {string} quantity
 * @param {object} scale
 */
function loadChart(lines, load, column, quantity, scale) {
  const traces = lines.map((line) => {
    const own = sorted(
      line.results.filter((result) => load.of(result) !== null && result[column] !== null),
      load.of,
    );
    const style = traceStyle(line, lines, "deployment");
    return {
      ...style,
      marker: { ...style.marker, symbol: own.map((result) => (result.blocked ? "x" : line.look.symbol)) },
      x: own.map(load.of),
      y: own.map((result) => result[column]),
      customdata: own.map((result) => result.point_id),
      text: own.map((result) =>
        resultHover(result, joined([line.title, line.detail]), [`${quantity}: ${number(result[column])}`]),
      ),
    };
  });
  const loads = distinct(traces.flatMap((trace) => trace.x.map(Number)));
  return chart(quantity, traces, {
    x: { ...loadAxis(loads), title: { text: load.name, font: { size: 12 } } },
    y: scale,
  });
}

/** Loads usually double, so a wide range is logarithmic, with ticks at those measured. @param {number[]} loads */
function loadAxis(loads) {
  const range = Math.max(...loads) / Math.min(...loads);
  if (!(range >= 16 && range < Infinity)) return {};
  /** @type {number[]} */
  const ticks = [];
  for (const load of sorted(loads, Number)) if (load >= (ticks.at(-1) ?? 0) * range ** (1 / 8)) ticks.push(load);
  return { type: "log", tickvals: ticks, ticktext: ticks.map(number) };
}

/** @param {(Line & {peak: Result})[]} lines @param {[Throughput | `${Latency}_${Statistic}_ms`, string][]} panels */
function peaksTable(lines, panels) {
  const [first] = panels[0] ?? ["output_tps"];
  const share = (/** @type {Result} */ peak) =>
    peak.blocked ? 0 : (peak[first] ?? 0) / (lines[0].peak[first] || Infinity);
  /** @type {Column<Line & {peak: Result}>[]} */
  const measured = panels.map(([column, name], at) => [
    name,
    at === 0 ? "number chosen" : "number wide",
    ({ peak }) => number(peak[column]),
  ]);
  return table(lines, [
    [
      "Deployment",
      "name",
      ({ title, detail, look, peak }) => twoLines(pinButton(peak, keyOf(title, detail, look)), doubtsOf(peak)),
    ],
    ["", "meter wide", ({ peak, look }) => THROUGHPUTS.some((key) => key === first) && bar(share(peak), look.colour)],
    ...measured,
    ["Load", "number wide", ({ peak }) => loadName(peak) || batchName(peak)],
  ]);
}

/** @param {Result} result */
function batchName({ settings }) {
  return settings.batch_size ? `batch ${settingText(settings.batch_size)}` : "–";
}

/** @param {Result} result */
function doubtsOf(result) {
  const failures = result.requests_failed && counted(result.requests_failed, "failed request");
  return html("span", { class: "doubt" }, joined([...caveatsOf(result).map(caveatName), failures], ", "));
}
