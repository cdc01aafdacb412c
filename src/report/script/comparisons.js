// Did the change help? Each comparison with its interval.
/* global caveatName, caveatsOf, counted, cutNote, day, heading, html, joined, lake, loadName, metricName, note, number,
   partName, percent, picker, signedPercent, sorted, svg, table, twoLines, workloadName */
/* exported comparisonsSection, verdictWord */

const VERDICTS = ["worse", "better", "same", "inconclusive", "withheld"];

/** @param {Change} row */
function comparisonName({ model, candidate, baseline }) {
  return joined([model, `${candidate ?? "unnamed"} against ${baseline ?? "unnamed"}`], ": ");
}

/** @param {{verdict: string}} row */
function verdictWord({ verdict }) {
  return html("span", { class: verdict }, verdict);
}

/** @param {Change[]} rows */
function tally(rows) {
  const counts = VERDICTS.map((verdict) => {
    const count = rows.filter((row) => row.verdict === verdict).length;
    return count && `${number(count)} ${verdict}`;
  });
  return joined(counts, ", ");
}

/** @returns {Child[]} */
function comparisonsSection() {
  const all = lake.comparisons;
  if (all.length === 0) return [];
  const [pair, pairPicker] = picker("comparison", "Comparison", all, (row) => [
    comparisonName(row),
    comparisonName(row),
  ]);
  const isOfPair = (/** @type {Change} */ row) => comparisonName(row) === comparisonName(pair);
  const threshold = percent(lake.totals[0].threshold_pct);
  const rule = `Better or worse: by ${threshold} or more, and beyond the noise. Same: within ${threshold} for sure.`;
  return [
    heading(html("h2", {}, "Did the change help?"), rule, pairPicker),
    ...overallPart(lake.overall.filter(isOfPair)),
    ...casesPart(all.filter(isOfPair)),
    cutNote(all.length, all[0].available, "comparisons", "It keeps what got worse, then the newest."),
    cutNote(lake.overall.length, lake.overall[0]?.available, "overall verdicts"),
  ];
}

/** @param {Overall[]} rows */
function overallVerdict(rows) {
  const [better, worse, same] = ["better", "worse", "same"].map(
    (verdict) => rows.filter((row) => row.verdict === verdict).length,
  );
  const metrics = counted(rows.length, "metric");
  if (better > 0) return `Better in ${better} of ${metrics}, and worse in ${worse || "none"}`;
  if (worse > 0) return `Worse in ${worse} of ${metrics}, and better in none`;
  return same === rows.length ? "It made no difference" : "These runs cannot tell";
}

/** @param {Overall[]} rows One for each metric. @returns {Child[]} */
function overallPart(rows) {
  if (rows.length === 0) return [];
  const [{ pairs, withheld, fewest_rounds, most_rounds, baseline_failed, candidate_failed }] = sorted(
    rows,
    (row) => -row.pairs - row.withheld,
  );
  const rounds = joined(
    [fewest_rounds !== most_rounds && number(fewest_rounds), counted(most_rounds ?? 0, "round")],
    " to ",
  );
  const failures =
    baseline_failed === null && candidate_failed === null
      ? "Failed requests were not reported."
      : `Failed requests: ${number(baseline_failed)} in the baseline, ${number(candidate_failed)} in the candidate.`;
  const failsMore = (candidate_failed ?? 0) > (baseline_failed ?? 0);
  const sentences = [
    `Metrics: ${tally(rows)}.`,
    `It rests on ${counted(pairs + withheld, "pair")} of results, with ${rounds} a side.`,
    withheld > 0 && `${number(withheld)} of them ${withheld === 1 ? "is" : "are"} withheld.`,
    failures,
  ];
  return [
    html("p", { class: "verdict" }, overallVerdict(rows), failsMore && ", but more requests failed"),
    html("p", {}, joined(sentences, " ")),
    html(
      "div",
      { class: "overall" },
      changesTable(rows, [["Metric, over all pairs", "", (row) => metricName(row.metric)]]),
    ),
  ];
}

/** @param {Comparison[]} ofPair @returns {Child[]} */
function casesPart(ofPair) {
  const metrics = ofPair.map((row) => row.metric).sort();
  const usual = metrics.find((metric) => metric === "output_tps");
  const [metric, metricPicker] = picker("compared", "Metric", metrics, (name) => [name, metricName(name)], usual);
  const rows = ofPair.filter((row) => row.metric === metric);
  // What every row shares is said once, above the table.
  const contextOf = (/** @type {Comparison} */ row) => [
    row.hardware && partName(row.hardware),
    row.date && day(row.date),
  ];
  const shared = contextOf(rows[0]).filter((fact) => rows.every((row) => contextOf(row).includes(fact)));
  const setting = (/** @type {Comparison} */ row) => {
    const context = contextOf(row).filter((fact) => !shared.includes(fact));
    const doubts = [...caveatsOf(row).map(caveatName), row.reason];
    return twoLines(row.case_name ?? workloadName(row.workload), joined([loadName(row), ...context, ...doubts]));
  };
  const cases = changesTable(rows, [
    ["Case", "prose", setting],
    ["Baseline", "number wide", (row) => number(row.baseline_value)],
    ["Candidate", "number wide", (row) => number(row.candidate_value)],
  ]);
  return [
    heading(
      html("h3", {}, "Case by case"),
      `${joined([metricName(metric), ...shared])}: ${tally(rows)}.`,
      metricPicker,
    ),
    html("div", { class: "cases" }, cases),
    rows.some((row) => row.verdict === "inconclusive") &&
      note("Inconclusive: too few rounds, or too much noise, to tell."),
  ];
}

/** What got worse comes first. @template {Change} Row @param {Row[]} rows @param {Column<Row>[]} first */
function changesTable(rows, first) {
  const ends = rows.flatMap((row) => [row.change_pct ?? 0, row.ci_low_pct ?? 0, row.ci_high_pct ?? 0]);
  const [least, most] = [Math.min(-1, ...ends), Math.max(1, ...ends)];
  const range = (/** @type {Change} */ row) =>
    row.ci_low_pct !== null && `${signedPercent(row.ci_low_pct)} to ${signedPercent(row.ci_high_pct)}`;
  return table(
    sorted(rows, (row) => VERDICTS.indexOf(row.verdict)),
    [
      ...first,
      ["Change, with its 95% interval", "number", (row) => twoLines(signedPercent(row.change_pct), range(row))],
      ["", "graphic wide", (row) => interval(row, least, most)],
      ["Verdict", "", verdictWord],
    ],
  );
}

/**
 * A change and its interval, on a scale from `least` to `most`.
 * @param {Change} row
 * @param {number} least
 * @param {number} most
 */
function interval({ change_pct, ci_low_pct, ci_high_pct, verdict }, least, most) {
  const at = (/** @type {number} */ value) => `${(100 * (value - least)) / (most - least)}%`;
  return svg(
    "svg",
    { class: `interval ${verdict}`, "aria-hidden": "true" },
    svg("line", { class: "zero", x1: at(0), x2: at(0), y1: -19, y2: 41 }),
    ci_low_pct !== null &&
      ci_high_pct !== null &&
      svg("line", { x1: at(ci_low_pct), x2: at(ci_high_pct), y1: 11, y2: 11, "stroke-width": 2 }),
    change_pct !== null && svg("circle", { cx: at(change_pct), cy: 11, r: 3.5 }),
  );
}
