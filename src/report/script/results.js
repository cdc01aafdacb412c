// The table of results, which can be sorted, searched and saved.
/* global allResults, bestCovered, build, chosenItem, counted, cutNote, doubtsOf, gpusName, heading, html, joined,
   keepingFocus, lake, LATENCIES, note, number, parallelismName, partName, picker, pinButton, sorted, stackName,
   STATISTICS, table, THROUGHPUTS, twoLines, workloadName */
/* exported resultsSection */

/** The columns of the CSV, as `current_points` names them. */
const SAVED_COLUMNS = /** @type {(keyof Result)[]} */ ([
  ..."model workload hardware framework precision spec_decoding variant offline serving num_gpus".split(" "),
  ..."prefill_gpus decode_gpus tp pp dp ep setup labels case_name framework_version date".split(" "),
  ...["concurrency", "request_rate", "interactivity_tps", ...THROUGHPUTS],
  ...LATENCIES.flatMap(([latency]) => STATISTICS.map((statistic) => `${latency}_${statistic}_ms`)),
  ..."rounds_used requests_failed caveats blocked source artifact location point_id".split(" "),
]);

/** A spreadsheet would run text that starts like a formula, so that gets an apostrophe. @param {unknown} value */
function csvCell(value) {
  if (typeof value !== "string") return String(value ?? "");
  return `"${value.replace(/^(?=\s*[=+\-@]|[\t\r])/, "'").replaceAll('"', '""')}"`;
}

/** @param {Result[]} results */
function saveAsCsv(results) {
  const rows = [SAVED_COLUMNS, ...results.map((result) => SAVED_COLUMNS.map((column) => csvCell(result[column])))];
  // Without the byte order mark, Excel does not read UTF-8.
  const file = new Blob(["\ufeff", ...rows.map((row) => `${row.join(",")}\r\n`)], { type: "text/csv" });
  html("a", { href: URL.createObjectURL(file), download: "results.csv" }).click();
}

/** @param {Result} result */
function deploymentText(result) {
  return joined([stackName(result), gpusName(result), parallelismName(result), result.setup]);
}

/**
 * Those that some result fills.
 * @returns {[heading: string, classes: string, key: (row: Result) => Figure | Name, cell?: (row: Result) => Child][]}
 */
function resultColumns() {
  /** @type {(latency: Latency, name: string) => [string, string, (result: Result) => Figure]} */
  const latencyColumn = (latency, name) => {
    const usual = bestCovered(
      /** @type {Statistic[]} */ (["p50", "mean"]),
      allResults,
      (result, key) => result[`${latency}_${key}_ms`],
    );
    const statistic = chosenItem("statistic", STATISTICS, String) ?? usual;
    return [`${name} ${statistic}, ms`, "number", (result) => result[`${latency}_${statistic}_ms`]];
  };
  /** @type {ReturnType<typeof resultColumns>} */
  const columns = [
    [
      "Model and workload",
      "subject",
      (result) => joined([result.model ?? "Unnamed model", result.workload]),
      (result) => twoLines(result.model ?? "Unnamed model", workloadName(result.workload)),
    ],
    [
      "Deployment",
      "name prose",
      (result) => joined([partName(result.hardware), deploymentText(result)]),
      (result) =>
        twoLines(pinButton(result, partName(result.hardware)), twoLines(deploymentText(result), doubtsOf(result))),
    ],
    ["Concurrency", "number", (result) => result.concurrency],
    ["Requests/s offered", "number", (result) => result.request_rate],
    ["Batch size", "number", (result) => Number(result.settings.batch_size) || null],
    ["Output tokens/s", "number", (result) => result.output_tps],
    ["Total tokens/s", "number", (result) => result.total_tps],
    ["Total per GPU", "number", (result) => result.total_tps_per_gpu],
    latencyColumn("ttft", "TTFT"),
    latencyColumn("tpot", "TPOT"),
    latencyColumn("e2e", "End to end"),
  ];
  return columns
    .slice(lake.views.length > 1 ? 0 : 1)
    .filter(([, , key]) => allResults.some((result) => key(result) !== null));
}

/** Searching and sorting redraw the table alone, so they are not in the URL. */
const resultsOrder = { search: "", column: -1, reversed: false };

/** @param {Scene} scene @returns {Child[]} */
function resultsSection(scene) {
  const scopes = [
    { key: "all", name: "Every model and workload", results: sorted(allResults, (result) => result.view_id) },
    { key: "chosen", name: "The chosen one", results: scene.results },
  ];
  const [scope, scopePicker] = picker("results", "Show", scopes, ({ key, name }) => [key, name]);
  const columns = resultColumns();
  const search = build(
    document.createElement("input"),
    { id: "search", type: "search", value: resultsOrder.search },
    [],
  );
  const save = html("button", { id: "save", class: "action" }, "Save as CSV");
  const body = html("div");

  const draw = () => {
    const words = resultsOrder.search.toLowerCase().split(/\s+/).filter(Boolean);
    const isFound = (/** @type {Result} */ result) => {
      const { model, workload, hardware, labels, case_name, caveats, date, artifact } = result;
      const text = joined([
        model ?? "Unnamed model",
        workload,
        hardware,
        partName(hardware),
        deploymentText(result),
        String(result.concurrency ?? ""),
        String(result.request_rate ?? ""),
        labels,
        case_name,
        caveats,
        date,
        artifact,
      ]).toLowerCase();
      return words.every((word) => text.includes(word));
    };
    const key = columns[resultsOrder.column]?.[2] ?? (() => 0);
    const ordered = sorted(words.length > 0 ? scope.results.filter(isFound) : scope.results, key);
    const rows = resultsOrder.reversed ? sorted(ordered.reverse(), (result) => Number(key(result) === null)) : ordered;
    save.onclick = () => saveAsCsv(rows);
    /** @type {Column<Result>[]} */
    const shown = columns.map(([name, classes, value, cell], at) => [
      sortButton(name, at, draw),
      classes,
      cell ?? ((result) => number(/** @type {Figure} */ (value(result)))),
    ]);
    keepingFocus(() =>
      body.replaceChildren(
        table(rows, shown),
        note(`${number(rows.length)} of ${counted(scope.results.length, "result")}.`),
      ),
    );
  };
  search.oninput = () => {
    resultsOrder.search = search.value;
    draw();
  };
  draw();
  return [
    heading(
      html("h2", {}, "Results"),
      "The newest of each deployment at each load.",
      html("label", {}, "Search", search),
      lake.views.length > 1 && scopePicker,
      save,
    ),
    body,
    cutNote(allResults.length, lake.totals[0].current_points, "results", "inferlake sql has them all."),
  ];
}

/** @param {string} name @param {number} column @param {() => void} draw */
function sortButton(name, column, draw) {
  const isCurrent = resultsOrder.column === column;
  const button = html(
    "button",
    { id: `sort-${column}`, class: "sort" },
    name,
    isCurrent && (resultsOrder.reversed ? "\u00a0↓" : "\u00a0↑"),
  );
  button.onclick = () => {
    Object.assign(resultsOrder, { column, reversed: isCurrent && !resultsOrder.reversed });
    draw();
  };
  return button;
}
