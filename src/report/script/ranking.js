// The ranking behind the headline.
/* global bar, capitalized, caveatName, counted, distinct, gpusName, html, joined, keyOf, knownMeasures, lake, loadName,
   note, number, obstacleOf, paceName, parallelismName, partName, PER_GPU, percent, pinButton, placeOf, PRICE_MEASURES,
   seriesDetail, seriesLooks, standing, table, tokensName, twoLines */
/* exported rankingSection */

const OBSTACLES = new Map([
  ["blocked", "blocked by a caveat"],
  ["offline", "offline, where others were served"],
  ["no_model", "with no model"],
  ["no_hardware", "with no hardware (--set hardware=NAME)"],
  ["no_count", "with no GPU count (--set num_gpus=N)"],
  ["no_throughput", "with no throughput of these tokens"],
  ["no_ttft", "with no TTFT at this percentile"],
  ["ttft", "over the limit on TTFT"],
  ["no_speed", "with no speed per user at this percentile"],
]);

/** @param {Scene} scene @returns {Child[]} */
function rankingSection(scene) {
  const { offers, measure, question, qualified, results } = scene;
  if (offers.length === 0) return [];
  const lookOf = seriesLooks(scene);
  const tokens = tokensName(question.tokens);
  const least = offers[0].expense ?? 0;
  const name = (/** @type {Offer} */ { series, onlyFaster }) =>
    keyOf(partName(series.hardware) + (onlyFaster ? "\u00a0†" : ""), seriesDetail(scene, series), lookOf(series));
  const deployment = (/** @type {Offer} */ { deployed, caveats }) =>
    twoLines(
      pinButton(deployed, joined([gpusName(deployed), parallelismName(deployed), loadName(deployed)]) || "Details"),
      caveats.length > 0 && html("span", { class: "doubt" }, caveats.map(caveatName).join(", ")),
    );
  /** @type {(shown: Measure) => Column<Offer>} */
  const column = (shown) => {
    const classes = `number by-${shown.key} ${shown === measure && !question.demand ? "chosen" : "wide"}`;
    return [capitalized(shown.unit(tokens)), classes, shown.figure];
  };
  /** @type {Column<Offer>} */
  const fleet = [
    "Fleet",
    "number chosen fleet",
    (offer) =>
      twoLines(
        offer.expense === null ? "–" : standing(scene, offer),
        measure !== PER_GPU && offer.gpus !== null && counted(offer.gpus, "GPU"),
      ),
  ];
  const series = distinct(qualified.map((result) => result.line_id)).length;
  const leftOut = [...OBSTACLES].map(([obstacle, text]) => {
    const count = results.filter((result) => obstacleOf(result, question) === obstacle).length;
    return count > 0 && `${number(count)} ${text}`;
  });
  return [
    html("h2", {}, `Ranking ${paceName(question)}`),
    html(
      "p",
      {},
      `Read off each curve, never beyond it. Series within ${percent(lake.totals[0].threshold_pct)} share a place.`,
    ),
    table(offers, [
      ["", "place", (offer) => number(placeOf(offer, offers))],
      ["Hardware and software", "name", name],
      ["", "meter wide", (offer) => bar(offer.expense ? least / offer.expense : 0, lookOf(offer.series).colour)],
      ...(question.demand ? [fleet] : []),
      ...knownMeasures(scene).map(column),
      ["Deployment to use", "layout wide", deployment],
    ]),
    offers.some((offer) => offer.onlyFaster) &&
      note("† Measured only at higher speeds, so its slowest point counts. It may do better."),
    series > offers.length &&
      note(`Not measured at this speed or above: ${number(series - offers.length)} of ${counted(series, "series")}.`),
    qualified.length < results.length && note(`Results left out: ${joined(leftOut, "; ")}.`),
    scene.view.workload !== null &&
      html("p", { class: "note" }, "In a terminal: ", html("code", {}, planCommand(scene))),
  ];
}

/** @param {Scene} scene */
function planCommand({ view, views, measure, question }) {
  const { speed, maxTtft, percentile, tokens, demand, utilization } = question;
  const options = {
    model: view.model,
    workload: view.workload,
    interactivity: speed ?? (maxTtft === null ? 1e-9 : null),
    "max-ttft": maxTtft,
    percentile,
    tokens: tokens === "output" ? tokens : null,
    price: PRICE_MEASURES.includes(measure) ? measure.key : null,
    "demand-tps": demand,
    utilization: demand && utilization < 100 ? utilization : null,
  };
  const quoted = (/** @type {string} */ text) =>
    /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
  const given = Object.entries(options).map(([name, value]) => value !== null && `--${name} ${quoted(String(value))}`);
  return joined(["inferlake plan", ...given, views.length > 1 && "--any-checkpoint"], " ");
}
