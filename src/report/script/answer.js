// The top of the page: what to run the model on, or what is missing to tell.
/* global capitalized, caveatsOf, caveatText, chosenNumber, counted, cutNote, distinct, exact, facts, figures, fullName,
   html, joined, knotOf, lake, leadersOf, linkTo, listed, loadName, MEASURES, modelName, money, number, obstacleOf,
   partName, peakOf, PER_GPU, PER_MW, percent, pinButton, PRICE_MEASURES, sorted, speedOf, throughputName, TIERS,
   tokensName, ttftOf, twoLines, warning, workloadName */
/* exported answerSection, paceName, standing */

/** @param {Scene} scene @returns {Child[]} */
function answerSection(scene) {
  const { views, results } = scene;
  const total = (/** @type {"series" | "points"} */ key) => views.reduce((sum, view) => sum + view[key], 0);
  const series = distinct(results.map((result) => result.line_id)).length;
  return [
    html("p", { class: "eyebrow" }, joined([modelName(scene), workloadName(scene.view.workload)])),
    ...(leadersOf(scene).length > 0 ? winnerAnswer(scene) : otherAnswer(scene)),
    checkpointsNote(scene),
    cutNote(series, total("series"), "series of this model and workload", "One of the others may be better."),
    cutNote(results.length, total("points"), "results of it", "With a limit or a demand, ask inferlake plan."),
  ];
}

/** Another checkpoint may well be the cheapest. @param {Scene} scene */
function checkpointsNote({ view, views }) {
  const others = lake.views.filter(
    (other) => other.base_model === view.base_model && other.workload === view.workload && !views.includes(other),
  );
  if (others.length === 0) return null;
  const link = html("a", { href: linkTo({ checkpoints: "all" }) }, "Compare them all.");
  return html("p", { class: "note" }, `Other checkpoints: ${listed(others.map(({ model }) => model ?? ""))}. `, link);
}

/** @param {Question} question */
function paceName({ speed, maxTtft, percentile }) {
  const pace = speed === null ? "with no minimum speed" : `at ${exact(speed)} tokens/s per user`;
  const wait = maxTtft !== null && `and the first token within ${exact(maxTtft)} ms`;
  return joined([pace, wait, percentile && `(${percentile})`], " ");
}

/** @param {Scene} scene @returns {Child[]} */
function winnerAnswer(scene) {
  const { offers, measure, question } = scene;
  const leaders = leadersOf(scene);
  const [best] = leaders;
  const partsOf = (/** @type {Offer[]} */ some) => distinct(some.map(({ series }) => partName(series.hardware)));
  const winners = partsOf(leaders);
  const rival = offers.find((offer) => offer.expense !== null && !winners.includes(partName(offer.series.hardware)));
  const unranked = partsOf(offers.filter((offer) => offer.expense === null));
  const claim = question.demand ? measure.fleetClaim : measure.claim;
  const verb = winners.length > 1 ? `tie for ${claim} on` : rival ? `has ${claim} for` : "serves";
  const subject = winners.length > 1 ? "the first " : "";
  const proviso = `, ${subject}measured only from ${number(best.knots[0].x)} tokens/s up`;
  const lonePace = question.speed === null && verb === "serves";
  const pace = lonePace ? `at ${number(speedOf(best.deployed, question))} tokens/s per user` : paceName(question);
  const headline = `${listed(winners)} ${verb} ${modelName(scene)} ${pace}`;
  const doubtful = offers.filter((offer) => offer.onlyFaster && offer.expense !== null && offer !== best);
  const threshold = percent(lake.totals[0].threshold_pct);
  const sentences = [
    leaders.length > 1 &&
      `${leaders.length} series are within ${threshold}, a tie. The figures are those of the first.`,
    rival && `The next best hardware is ${partName(rival.series.hardware)}, at ${standing(scene, rival)}.`,
    partsOf(offers).length === 1 && "No other hardware qualifies.",
    doubtful.length > 0 &&
      `Some series on ${listed(partsOf(doubtful))} ran only at higher speeds, and may do better than shown.`,
    unranked.length > 0 &&
      `Not ranked, for want of ${question.demand ? "a rate or a size" : measure.needs}: ${listed(unranked)}.`,
  ];
  return [
    html("h1", {}, headline, best.onlyFaster && html("span", { class: "proviso" }, proviso)),
    html("p", {}, joined(sentences, " ")),
    figures(headlineFigures(scene, best)),
    deploymentCard(scene, best),
    gapWarning(best, question),
    ownPricesWarning(scene),
    ...best.caveats.map((code) => warning(caveatText(code, null))),
  ];
}

/** They travel in a link, and `plan` does not know them. @param {Scene} scene */
function ownPricesWarning({ results }) {
  const prices = distinct(results.map((result) => result.hardware)).flatMap((part) =>
    TIERS.flatMap(([tier, name]) => {
      const own = chosenNumber(`${tier}.${part}`);
      return own === null ? [] : `${partName(part)} ${name} at $${exact(own)}`;
    }),
  );
  return prices.length > 0 && warning(`Prices per GPU-hour typed in, in place of the catalog's: ${listed(prices)}.`);
}

/** A curve is a guess between points that lie far apart. @param {Offer} offer @param {Question} question */
function gapWarning({ knots, perGpu }, { speed }) {
  const at = knots.findIndex(({ x }) => x >= (speed ?? 0));
  if (perGpu < 2 * knots[at].y) return null;
  const between = `${number(knots[at - 1].x)} and ${number(knots[at].x)} tokens/s per user`;
  return warning(`The curve has no point between ${between}, so its figures are rough. Measure a load in between.`);
}

/** The figure on which an offer is ranked, with its unit. @param {Scene} scene @param {Offer} offer */
function standing({ measure, question }, offer) {
  if (!question.demand) return `${measure.figure(offer)} ${measure.unit(tokensName(question.tokens))}`;
  if (measure === PER_GPU) return counted(offer.gpus ?? 0, "GPU");
  return measure === PER_MW ? `${number(offer.expense)} kW` : `${money(offer.expense)} an hour`;
}

/** @param {Scene} scene @param {Offer} best @returns {[string, string][]} */
function headlineFigures({ measure, question }, best) {
  const [{ hardware }, tokens] = [best.series, tokensName(question.tokens)];
  const known = MEASURES.filter(({ rate }) => rate(hardware) !== null);
  /** @type {[string, string][]} */
  const shown = sorted(known, (other) => Number(other !== measure)).map(({ figure, unit }) => [
    figure(best),
    unit(tokens),
  ]);
  if (question.utilization < 100 && PRICE_MEASURES.includes(measure)) {
    const partlyUsed = { ...best, perGpu: (best.perGpu * question.utilization) / 100 };
    shown.splice(1, 0, [measure.figure(partlyUsed), `the same at ${percent(question.utilization)} utilization`]);
  }
  return shown;
}

/** @param {Scene} scene @param {Offer} offer */
function deploymentCard(scene, offer) {
  const { deployed, perGpu, replicas, gpus } = offer;
  const { question, measure } = scene;
  const tokens = tokensName(question.tokens);
  const [ttft, measured] = [ttftOf(deployed, question), knotOf(deployed, question)];
  const how = joined([
    loadName(deployed),
    `${number(measured.x)} tokens/s per user`,
    ttft !== null && `TTFT ${question.percentile ?? "p50"} ${number(ttft)} ms`,
    `${number(measured.y)} ${PER_GPU.unit(tokens)}`,
  ]);
  const asMeasured = `${measure.figure({ ...offer, perGpu: measured.y })} ${measure.unit(tokens)}`;
  const between =
    measured.y < perGpu * 0.995 && `This point gives ${asMeasured}. The figures above are read off the curve.`;
  const load = `For ${exact(question.demand)} ${tokens}/s, at ${percent(question.utilization)} utilization.`;
  const cost = measure !== PER_GPU && standing(scene, offer);
  return facts([
    ["Deploy", pinButton(deployed, fullName(deployed, scene.results))],
    ["As measured", twoLines(capitalized(how), between)],
    [
      "Fleet",
      replicas !== null && twoLines(joined([counted(replicas, "replica"), counted(gpus ?? 0, "GPU"), cost]), load),
    ],
  ]);
}

/** Where nothing is ranked, the highest throughput still says something. @param {Scene} scene @returns {Child[]} */
function otherAnswer(scene) {
  const { results, qualified, offers, measure, question } = scene;
  if (offers.length > 0) {
    const remedy =
      measure.rate(offers[0].series.hardware) === null
        ? `No hardware that qualifies has ${measure.needs}. Rank by GPUs, or supply one below or in a catalog file.`
        : "No result that qualifies can size a fleet. Clear the demand.";
    return [html("h1", {}, `${modelName(scene)} cannot be ranked by this measure`), html("p", {}, remedy)];
  }
  if (qualified.length > 0 || results.some((result) => obstacleOf(result, question) === "ttft")) {
    const fastest = Math.max(...qualified.map((result) => knotOf(result, question).x));
    const remedy =
      qualified.length > 0 ? `The fastest gives ${number(fastest)} tokens/s per user.` : "Allow a longer TTFT.";
    return [html("h1", {}, `Nothing measured serves ${modelName(scene)} ${paceName(question)}`), html("p", {}, remedy)];
  }
  return [...peakAnswer(scene), gapsPanel(scene)];
}

/** @param {Scene} scene @returns {Child[]} */
function peakAnswer(scene) {
  const peak = peakOf(scene.results);
  if (!peak) return [html("h1", {}, `${counted(scene.results.length, "result")} for ${modelName(scene)}`)];
  const { result, throughput } = peak;
  const headline = [
    modelName(scene),
    scene.results.length > 1 ? "peaks at" : "reaches",
    `${number(result[throughput])} ${throughputName(throughput)}`,
    result.hardware && `on ${partName(result.hardware)}`,
  ];
  /** @type {[Figure, string][]} */
  const measured = [
    [result.total_tps, "total tokens/s"],
    [result.output_tps_per_gpu, "output tokens/s per GPU"],
    [result.total_tps_per_gpu, "total tokens/s per GPU"],
    [result.interactivity_tps, "tokens/s per user"],
    [result.ttft_p50_ms, "ms to the first token, p50"],
  ];
  const others = measured.filter(([value]) => value !== null && value !== result[throughput]);
  return [
    html("h1", {}, joined(headline, " ")),
    others.length > 0 && figures(others.map(([value, label]) => [number(value), label])),
    facts([
      ["Deployment", pinButton(result, fullName(result, scene.results))],
      ["Load", capitalized(loadName(result))],
    ]),
    ...caveatsOf(result).map((code) => warning(caveatText(code, result.point_id))),
  ];
}

/** All that the results lack for a ranking, each with the line that supplies it. @param {Scene} scene */
function gapsPanel({ results, question }) {
  const { tokens, percentile } = question;
  const lacksSpeed = (/** @type {Result} */ result) => !speedOf(result, question);
  /** @type {[lacks: (result: Result) => boolean, what: string, line: string][]} */
  const gaps = [
    [(result) => result.model === null, "no model. Run again with", "--set model=NAME"],
    [(result) => result.hardware === null, "no hardware. Run again with", "--set hardware=NAME"],
    [
      (result) => !result.num_gpus && !result[`${tokens}_tps_per_gpu`],
      "no GPU count. Run again with",
      "--set num_gpus=N",
    ],
    [
      (result) => !result[`${tokens}_tps`] && !result[`${tokens}_tps_per_gpu`],
      `no ${tokens} throughput. If the files hold it, name it in the pipeline:`,
      `fields = { NAME = "${tokens}_tps" }`,
    ],
    [
      (result) => result.offline && lacksSpeed(result),
      "no speed per user, which an offline test does not measure.",
      "",
    ],
    [
      (result) => !result.offline && lacksSpeed(result),
      `no speed per user${percentile ? ` at ${percentile}` : ""}. If the files hold a time per output token, name it in the pipeline:`,
      `fields = { NAME = "tpot_${percentile ?? "p50"}_ms" }`,
    ],
    [(result) => obstacleOf(result, question) === "no_ttft", "no TTFT to hold to the limit.", ""],
    [(result) => result.blocked, "a caveat that blocks it. Data health says which.", ""],
  ];
  const items = gaps.map(([lacks, what, line]) => {
    const count = results.filter(lacks).length;
    const subject =
      count === results.length && count > 1 ? `All ${counted(count, "result")}` : counted(count, "result");
    return (
      count > 0 && html("li", {}, `${subject} ${count === 1 ? "has" : "have"} ${what} `, line && html("code", {}, line))
    );
  });
  const title = html("strong", {}, "No ranking by cost, GPUs or power yet");
  return html("div", { class: "missing" }, title, html("ul", {}, ...items));
}
