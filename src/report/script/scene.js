// What the reader asks of one model and workload, and the answer to it.
/* global allResults, chosen, chosenItem, chosenNumber, compact, distinct, dollars, grouped, joined, knotOf, lake,
   listed, number, obstacleOf, offersOf, placeOf, sorted, stackName, tokensPerDollar, tpsPerMw, usdPerMtok */
/* exported assumed, chosenView, kinOf, knownMeasures, leadersOf, MEASURES, modelName, PER_GPU, PER_MW,
   PLAN_PERCENTILES, PRICE_MEASURES, sceneOf, seriesDetail, TIERS */

/**
 * `rate` is what one GPU of a part takes of the thing, and `yield` the tokens that one unit of it gives.
 * @typedef {{key: string, name: string, per: string, needs: string, claim: string, fleetClaim: string,
 *   rate: (hardware: Name) => Figure, yield: (rate: Figure, perGpu: number) => Figure,
 *   figure: (offer: Offer) => string, unit: (tokens: string) => string}} Measure
 * @typedef {{view: View, views: View[], results: Result[], question: Question, measure: Measure, qualified: Result[],
 *   offers: Offer[]}} Scene
 */

/** @type {[Tier, string][]} */
const TIERS = [
  ["owned", "owned"],
  ["rented", "rented"],
  ["on_demand", "on demand"],
];
/** @type {Statistic[]} */
const PLAN_PERCENTILES = ["p50", "p90", "p95", "p99"];
/** Of targets that compare equally well, the page opens at the nearest to this. */
const USUAL_SPEED_TPS = 50;

/** @param {Name} hardware */
function assumed(hardware) {
  return lake.assumptions.find((part) => part.hardware === hardware);
}

/** The reader's own price of a GPU-hour, else the catalog's. @param {Tier} tier @param {Name} hardware */
function priceOf(tier, hardware) {
  return chosenNumber(`${tier}.${hardware}`) ?? assumed(hardware)?.[`usd_per_hour_${tier}`] ?? null;
}

/** @param {Name} hardware */
function powerOf(hardware) {
  return assumed(hardware)?.kw_per_gpu ?? null;
}

/** @type {Measure[]} */
const PRICE_MEASURES = TIERS.map(([tier, name]) => ({
  key: tier,
  name: `Cost, ${name}`,
  per: `per dollar, ${name}`,
  needs: "a price",
  claim: "the lowest cost per token",
  fleetClaim: "the cheapest fleet",
  rate: (hardware) => priceOf(tier, hardware),
  yield: tokensPerDollar,
  figure: ({ series, perGpu }) => dollars(usdPerMtok(priceOf(tier, series.hardware), perGpu)),
  unit: (tokens) => `per million ${tokens}, ${name}`,
}));

/** @type {Measure} */
const PER_GPU = {
  key: "gpu",
  name: "GPUs",
  per: "a second per GPU",
  needs: "a GPU count",
  claim: "the most throughput per GPU",
  fleetClaim: "the smallest fleet",
  rate: () => 1,
  yield: (_, perGpu) => perGpu,
  figure: ({ perGpu }) => number(perGpu),
  unit: (tokens) => `${tokens}/s per GPU`,
};

/** @type {Measure} */
const PER_MW = {
  key: "mw",
  name: "Power",
  per: "a second per megawatt",
  needs: "a power figure",
  claim: "the most throughput per megawatt",
  fleetClaim: "the fleet with the least power",
  rate: powerOf,
  yield: tpsPerMw,
  figure: ({ series, perGpu }) => compact(tpsPerMw(powerOf(series.hardware), perGpu)),
  unit: (tokens) => `${tokens}/s per megawatt`,
};

const MEASURES = [...PRICE_MEASURES, PER_GPU, PER_MW];

/** The views of a model, or of all its checkpoints if the reader asks for that. @param {View} view */
function kinOf({ model, base_model }) {
  const together = chosen("checkpoints") === "all" && model !== null;
  return lake.views.filter((other) => (together ? other.base_model === base_model : other.model === model));
}

/** The view that the URL names, and a word on what it names in vain. */
function chosenView() {
  const ofModel = chosenItem("model", lake.views, (view) => view.model ?? "");
  const offered = sorted(kinOf(ofModel ?? lake.views[0]), (view) => Number(view.model !== (ofModel ?? view).model));
  const ofWorkload = chosenItem("workload", offered, (view) => view.workload ?? "");
  const unknown = Object.entries({ model: ofModel, workload: ofWorkload })
    .filter(([key, found]) => !found && chosen(key) !== null)
    .map(([key]) => `the ${key} “${chosen(key)}”`);
  const stray = unknown.length > 0 && `The link asks for ${listed(unknown)}, which is not here. This is another.`;
  return { view: ofWorkload ?? offered[0], stray };
}

/** What the reader has left open is filled in as suits this view. @param {View} view @returns {Scene} */
function sceneOf(view) {
  const views = kinOf(view).filter((other) => other.workload === view.workload);
  const viewIds = new Set(views.map((other) => other.view_id));
  const results = allResults.filter((result) => viewIds.has(result.view_id));
  const has = (/** @type {Tokens} */ kind) =>
    results.some((result) => result[`${kind}_tps_per_gpu`] ?? result[`${kind}_tps`]);
  const usualTokens = has("output") && !has("total") ? "output" : "total";
  /** @type {Question} */
  const open = {
    speed: null,
    maxTtft: chosenNumber("ttft"),
    percentile: chosenItem("percentile", PLAN_PERCENTILES, String) ?? null,
    tokens: chosenItem("tokens", /** @type {Tokens[]} */ (["total", "output"]), String) ?? usualTokens,
    demand: chosenNumber("demand"),
    utilization: Math.min(chosenNumber("utilization") ?? 100, 100),
    rateOf: PER_GPU.rate,
  };
  const qualified = results.filter((result) => obstacleOf(result, open) === null);
  const speed = chosen("speed") === "" ? null : (chosenNumber("speed") ?? usualSpeed(qualified, open));
  const fastEnough = qualified.filter((result) => knotOf(result, open).x >= (speed ?? 0));
  const parts = distinct((fastEnough.length > 0 ? fastEnough : qualified).map((result) => result.hardware));
  const measure = chosenItem("per", MEASURES, ({ key }) => key) ?? usualMeasure(parts);
  const question = { ...open, speed, rateOf: measure.rate };
  return { view, views, results, question, measure, qualified, offers: offersOf(results, question) };
}

/**
 * The target that the most parts were measured on both sides of.
 * @param {Result[]} qualified
 * @param {Question} question
 */
function usualSpeed(qualified, question) {
  const parts = grouped(qualified, (result) => result.hardware).map((own) => own.map((one) => knotOf(one, question).x));
  const reaching = (/** @type {number} */ target) => parts.filter((speeds) => speeds.some((x) => x >= target));
  const [usual] = sorted(
    lake.speeds.map((row) => row.target_tps).filter((target) => reaching(target).length > 0),
    (target) => -reaching(target).filter((speeds) => speeds.some((x) => x <= target)).length,
    (target) => -reaching(target).length,
    (target) => Math.abs(target - USUAL_SPEED_TPS),
  );
  return usual ?? null;
}

/** The first tier that prices every part. Failing that, one that leaves no part out. @param {Name[]} parts */
function usualMeasure(parts) {
  return PRICE_MEASURES.find(({ rate }) => parts.every((part) => rate(part) !== null)) ?? PER_GPU;
}

/** The offers that share the first place. @param {Scene} scene */
function leadersOf({ offers }) {
  return offers.filter((offer) => placeOf(offer, offers.slice(0, 1)) === 1);
}

/** Those of the measures that some offer has a figure for, and the chosen one. @param {Scene} scene */
function knownMeasures({ offers, measure }) {
  return MEASURES.filter(
    (other) => other === measure || offers.some(({ series }) => other.rate(series.hardware) !== null),
  );
}

/** A series' software, and its checkpoint where several compete. @param {Scene} scene @param {Result} series */
function seriesDetail({ views }, series) {
  return joined([views.length > 1 && series.model, stackName(series)]);
}

/** @param {Scene} scene */
function modelName({ view, views }) {
  return (views.length > 1 ? view.base_model : view.model) ?? "Unnamed model";
}
