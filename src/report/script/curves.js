// Throughput against speed: each series' frontier, drawn as the cubic that the ranking reads.
/* global capitalized, chart, distinct, exact, frontierOf, grouped, heading, html, joined, knotOf, looksOf, missing,
   note, number, partName, readOff, resultHover, scaleChoice, seriesDetail, sorted, tokensName, traceStyle, withLegend
   */
/* exported frontierSection, seriesLines, seriesLooks */

const SAMPLES_PER_CURVE = 120;

/** One result of each series that qualifies, in the legend's order. @param {Scene} scene */
function seriesOf(scene) {
  const series = grouped(scene.qualified, (result) => result.line_id).map(([first]) => first);
  return sorted(
    series,
    (one) => one.hardware,
    (one) => seriesDetail(scene, one),
  );
}

/** @param {Scene} scene @returns {(series: Series) => Look} */
function seriesLooks(scene) {
  const series = seriesOf(scene);
  const looks = looksOf(series.map((one) => one.hardware));
  return ({ line_id }) => looks[series.findIndex((one) => one.line_id === line_id)];
}

/** The series that the measure has a rate for. @param {Scene} scene @returns {(Line & {series: Result})[]} */
function seriesLines(scene) {
  const lookOf = seriesLooks(scene);
  return seriesOf(scene)
    .filter((series) => scene.measure.rate(series.hardware))
    .map((series) => ({
      series,
      id: series.series_id,
      title: partName(series.hardware),
      detail: seriesDetail(scene, series),
      look: lookOf(series),
    }));
}

/**
 * The speeds at which a curve is drawn: its knots, the speed asked for, and enough between.
 * @param {Knot[]} knots
 * @param {Figure} asked
 */
function sampledSpeeds(knots, asked) {
  const [first, last] = [knots[0].x, knots[knots.length - 1].x];
  const even = Array.from({ length: SAMPLES_PER_CURVE }, (_, at) => first * (last / first) ** (at / SAMPLES_PER_CURVE));
  const speeds = distinct([...knots.map(({ x }) => x), ...even, asked ?? first]);
  return speeds.filter((x) => x >= first && x <= last).sort((a, b) => a - b);
}

/** @param {Scene} scene @returns {Child[]} */
function frontierSection(scene) {
  const { measure, question, qualified } = scene;
  // A lone point is no curve, and compares with nothing.
  const isLone = seriesOf(scene).length < 2 && frontierOf(qualified.map((one) => knotOf(one, question))).length < 2;
  if (isLone) return [];
  const title = html("h2", {}, "Throughput against speed");
  const lines = seriesLines(scene);
  const lacking = distinct(
    qualified.filter(({ hardware }) => !measure.rate(hardware)).map(({ hardware }) => partName(hardware)),
  );
  const lackingText = `Not drawn, for want of ${measure.needs}: ${lacking.join(", ")}.`;
  if (lines.length === 0) return [title, missing(lackingText)];

  const quantity = capitalized(`${tokensName(question.tokens)} ${measure.per}`);
  const traces = lines.flatMap((line) => {
    const own = qualified
      .filter((result) => result.line_id === line.series.line_id)
      .map((result) => knotOf(result, question));
    const [knots, rate] = [frontierOf(own), measure.rate(line.series.hardware)];
    const style = traceStyle(line, lines, "series");
    const speeds = sampledSpeeds(knots, question.speed);
    const curve = {
      ...style,
      mode: "lines",
      hoverinfo: "skip",
      x: speeds,
      y: speeds.map((x) => measure.yield(rate, readOff(knots, x))),
    };
    const dots = {
      ...style,
      mode: "markers",
      marker: { ...style.marker, opacity: own.map((knot) => (knots.includes(knot) ? 1 : 0.25)), line: { width: 0 } },
      x: own.map(({ x }) => x),
      y: own.map(({ y }) => measure.yield(rate, y)),
      customdata: own.map(({ result }) => result.point_id),
      text: own.map(({ x, y, result }) =>
        resultHover(result, joined([line.title, line.detail]), [
          `${quantity}: ${number(measure.yield(rate, y))}`,
          `Tokens/s per user: ${number(x)}`,
        ]),
      ),
    };
    return [curve, dots];
  });
  const [scale, scalePicker] = scaleChoice("scale");
  const marks = question.speed === null ? [] : [{ x: question.speed, text: `${exact(question.speed)} tokens/s` }];
  const x = { ...scale, title: { text: "Speed: tokens/s per user", font: { size: 12 } } };
  return [
    heading(title, "Higher and further right is better. Faint points are beaten on both counts.", scalePicker),
    withLegend("frontier", lines, "series", chart(quantity, traces, { x, y: scale, marks })),
    note("Click a point for its details, or step through them with the arrow keys. Drag to zoom."),
    lacking.length > 0 && note(lackingText),
  ];
}
