// Progress over time, and the lasting steps in it.
/* global chart, counted, cutNote, day, distinct, exact, grouped, hover, html, joined, lake, loadName, metricName, note,
   number, partName, seriesLines, signedPercent, sorted, stackName, table, traceStyle, twoLines, verdictWord, withLegend
   */
/* exported progressSection */

/** @param {Scene} scene @returns {Child[]} */
function progressSection(scene) {
  const steps = lake.steps.filter((step) => scene.results.some((result) => result.line_id === step.line_id));
  const drawing = progressChart(scene, steps);
  const cuts = [
    cutNote(
      lake.progress.length,
      lake.progress[0]?.available,
      "changes over all models",
      "It keeps the newest of the leading series.",
    ),
    cutNote(lake.steps.length, lake.steps[0]?.available, "change points over all models", "It keeps the newest."),
  ];
  if (drawing.length === 0 && steps.length === 0 && !cuts.some(Boolean)) return [];
  return [html("h2", {}, "Progress over time"), ...drawing, ...stepsTable(steps), ...cuts];
}

/** @param {Scene} scene @param {Step[]} steps @returns {Child[]} */
function progressChart(scene, steps) {
  const { measure, question } = scene;
  const [target] = sorted(lake.speeds, ({ target_tps }) => Math.abs(target_tps - (question.speed ?? 0)));
  const advances = lake.progress.filter((advance) => advance.target_tps === target.target_tps);
  const advancesOf = (/** @type {{series: Series}} */ { series }) =>
    sorted(
      advances.filter((advance) => advance.line_id === series.line_id),
      (advance) => advance.date,
    );
  const lines = seriesLines(scene).filter((line) => advancesOf(line).length > 0);
  const days = distinct(
    [...lines.flatMap(advancesOf), ...steps, ...scene.qualified].flatMap(({ date }) => date ?? []),
  ).sort();
  if (lines.length === 0 || days.length < 2) return [];

  const quantity = `Tokens ${measure.per}`;
  const traces = lines.map((line) => {
    const own = advancesOf(line);
    const style = traceStyle(line, lines, "series");
    const valueOf = (/** @type {Advance} */ { total_tps_per_gpu: perGpu }) =>
      perGpu === null ? null : measure.yield(measure.rate(line.series.hardware), perGpu);
    // A result stands until the next replaces it, so each line runs on to the last day.
    const drawn = [...own, own[own.length - 1]];
    return {
      ...style,
      line: { ...style.line, shape: "hv" },
      marker: { ...style.marker, size: [...own.map(() => 8), 0], opacity: 1, line: { width: 0 } },
      x: [...own.map((advance) => advance.date), days[days.length - 1]],
      y: drawn.map(valueOf),
      text: drawn.map((advance) =>
        hover([
          joined([line.title, line.detail]),
          `${quantity}: ${number(valueOf(advance))}`,
          joined([`Since ${day(advance.date)}`, advance.framework_version]),
        ]),
      ),
    };
  });
  const marks = grouped(steps, (step) => step.date).map((ofDay) => ({
    x: ofDay[0].date,
    text: distinct(ofDay.map(({ verdict }) => (verdict === "better" ? "▲" : "▼"))).join(""),
  }));
  const what = `The best point measured at ${exact(target.target_tps)} tokens/s per user or faster`;
  return [
    html("p", {}, `${what}, whatever its TTFT. All tokens count, and prices are held fixed.`),
    withLegend(
      "progress",
      lines,
      "series",
      chart(quantity, traces, { x: { type: "date", nticks: 7 }, y: { rangemode: "tozero" }, marks }),
    ),
    marks.length > 0 && note("A lasting step: ▲ for the better, ▼ for the worse."),
  ];
}

/** @param {Step[]} steps @returns {Child[]} */
function stepsTable(steps) {
  if (steps.length === 0) return [];
  const where = (/** @type {Step} */ step) => {
    const series = lake.series[step.line_id - 1];
    return twoLines(
      partName(series.hardware),
      joined([stackName(series), step.num_gpus && counted(step.num_gpus, "GPU"), loadName(step)]),
    );
  };
  const versions = (/** @type {Step} */ { version_before: before, version_after: after }) =>
    before !== after && `${before ?? "unknown"} → ${after ?? "unknown"}`;
  return [
    html("h3", {}, "Change points"),
    table(steps, [
      ["From", "prose", (step) => twoLines(day(step.date), versions(step))],
      ["Deployment", "", where],
      ["Metric", "", (step) => metricName(step.metric)],
      ["Change", "number", (step) => twoLines(signedPercent(step.change_pct), verdictWord(step))],
    ]),
  ];
}
