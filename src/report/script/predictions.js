// Predicted against measured: one panel per predictor.
/* global chart, controlRow, counted, cutNote, hover, html, joined, keyOf, lake, loadName, looksOf, metricName, missing,
   note, number, partName, percent, picker */
/* exported predictionsSection */

/** @returns {Child[]} */
function predictionsSection() {
  const title = html("h2", {}, "Predicted against measured");
  const all = lake.accuracy;
  if (all.length === 0) return [];

  const nameOf = (/** @type {Accuracy} */ row) => `${row.source}/${row.artifact}`;
  const [study, studyPicker] = picker("study", "Study", all, (row) => [nameOf(row), nameOf(row)]);
  const ofStudy = all.filter((row) => nameOf(row) === nameOf(study));
  const [{ metric }, metricPicker] = picker("predicted", "Metric", ofStudy, (row) => [
    row.metric,
    metricName(row.metric),
  ]);
  const panels = ofStudy.filter((row) => row.metric === metric);
  const points = lake.predictions.filter((point) => panels.some((panel) => panel.panel_id === point.panel_id));
  const parts = [...new Set(points.map((point) => point.hardware))].sort();
  const looks = looksOf(parts);
  const colourOf = (/** @type {Name} */ part) => looks[parts.indexOf(part)].colour;
  const keys = parts.map((part) => keyOf(partName(part), "", { colour: colourOf(part), dash: "", symbol: "circle" }));
  return [
    title,
    html("p", {}, "A perfect prediction lies on the diagonal; one above it is too high."),
    controlRow(studyPicker, metricPicker),
    html("div", { class: "panels" }, ...panels.map((panel) => predictorPanel(panel, points, colourOf))),
    html("div", { class: "legend inline" }, ...keys),
    points.some((point) => point.unit === "relative") &&
      note("Values are relative to the measurement at each curve's lowest concurrency."),
    points.some((point) => point.status !== "success") &&
      note("Hollow points did not finish, and are left out of the errors."),
    cutNote(all.length, all[0].available, "combinations of study, metric and predictor"),
  ];
}

/**
 * @param {Accuracy} panel
 * @param {Prediction[]} inAllPanels These set the scale, so that panels compare.
 * @param {(part: Name) => string} colourOf
 */
function predictorPanel(panel, inAllPanels, colourOf) {
  const points = inAllPanels.filter((point) => point.panel_id === panel.panel_id);
  const values = inAllPanels.flatMap((point) => [point.measured, point.predicted]);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const axis = least > 0 && most > 30 * least ? { type: "log", dtick: 1, tickformat: ",~g" } : {};
  const diagonal = {
    x: [least, most],
    y: [least, most],
    mode: "lines",
    hoverinfo: "skip",
    line: { color: "#8a94a1", width: 1 },
  };
  const dots = {
    mode: "markers",
    hoverinfo: "text",
    x: points.map((point) => point.measured),
    y: points.map((point) => point.predicted),
    marker: {
      size: points.length > 100 ? 5 : 9,
      opacity: 0.7,
      color: points.map((point) => colourOf(point.hardware)),
      symbol: points.map((point) => (point.status === "success" ? "circle" : "circle-open")),
    },
    text: points.map((point) =>
      hover([
        joined([partName(point.hardware), point.model]),
        joined([point.workload, loadName(point)]),
        `Predicted ${number(point.predicted)}, measured ${number(point.measured)}`,
      ]),
    ),
  };
  const errors = [
    panel.shape_error_pct !== null && `${percent(panel.shape_error_pct)} in the shape of a curve`,
    `${counted(panel.points ?? 0, "point")}, ${percent(panel.coverage_pct)} of all`,
  ];
  const x = { ...axis, showgrid: true, title: { text: "Measured", font: { size: 12 } } };
  return html(
    "div",
    {},
    html(
      "h3",
      {},
      joined([panel.predictor, panel.mape_pct !== null && `off by ${percent(panel.mape_pct)} on average`], ": "),
    ),
    html("small", {}, joined(errors)),
    points.length > 0
      ? chart("Predicted", [diagonal, dots], { x, y: axis })
      : missing("No point has both a prediction and a measurement."),
    cutNote(points.length, points[0]?.available, "predictions", "The errors cover all."),
  );
}
