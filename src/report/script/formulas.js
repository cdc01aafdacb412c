// Every formula that the page repeats from sql/, with the name of its model. A browser test holds them to `plan`.
/* global distinct, grouped, lake, sorted */
/* exported caveatsOf, frontierOf, knotOf, obstacleOf, offersOf, placeOf, readOff, speedOf, tokensPerDollar, tpsPerMw,
   ttftOf, usdPerMtok */

/**
 * What the reader asks. `rateOf` is what one GPU of a part takes: dollars an hour, kilowatts, or 1.
 * @typedef {{speed: Figure, maxTtft: Figure, percentile: Statistic | null, tokens: Tokens, demand: Figure,
 *   utilization: number, rateOf: (hardware: Name) => Figure}} Question
 * @typedef {{x: number, y: number, result: Result}} Knot  A speed, and the throughput per GPU at it.
 * @typedef {{series: Result, knots: Knot[], perGpu: number, onlyFaster: boolean, deployed: Result, replicas: Figure,
 *   gpus: Figure, caveats: string[], expense: Figure}} Offer
 */

/** questions/judged_points. @param {Result} result @param {Question} question */
function speedOf(result, { percentile }) {
  if (percentile === null) return result.interactivity_tps;
  if (percentile === "p50" && result.interactivity_basis === "reported") return result.interactivity_tps;
  const tpot = result[`tpot_${percentile}_ms`] ?? (percentile === "p50" ? result.tpot_mean_ms : null);
  if (tpot) return 1000 / tpot;
  return percentile === "p50" ? result.interactivity_tps : null;
}

/** @param {Result} result @param {Question} question */
function ttftOf(result, { percentile }) {
  return result[`ttft_${percentile ?? "p50"}_ms`];
}

/**
 * questions/judged_points: what keeps a result out of the ranking.
 * @param {Result} result
 * @param {Question} question
 */
function obstacleOf(result, question) {
  const ttft = ttftOf(result, question);
  if (result.blocked) return "blocked";
  if (result.gives_way) return "offline";
  if (result.model === null) return "no_model";
  if (result.hardware === null) return "no_hardware";
  if (!result[`${question.tokens}_tps_per_gpu`]) return result[`${question.tokens}_tps`] ? "no_count" : "no_throughput";
  if (question.maxTtft !== null && ttft === null) return "no_ttft";
  if (question.maxTtft !== null && ttft !== null && ttft > question.maxTtft) return "ttft";
  return speedOf(result, question) ? null : "no_speed";
}

/** @param {Result} result One with no obstacle. @param {Question} question @returns {Knot} */
function knotOf(result, question) {
  return { x: speedOf(result, question) ?? 0, y: result[`${question.tokens}_tps_per_gpu`] ?? 0, result };
}

/** marts/frontier and frontier/knots: the undominated, from slow to fast. @param {Knot[]} candidates */
function frontierOf(candidates) {
  /** @type {Knot[]} */
  const knots = [];
  const fastestFirst = sorted(
    candidates,
    ({ x }) => -x,
    ({ y }) => -y,
    ({ result }) => result.num_gpus,
  );
  for (const knot of fastestFirst) if (knots.length === 0 || knot.y > knots[0].y) knots.unshift(knot);
  return knots;
}

/**
 * frontier/frontier_curves and frontier/target_figures: Steffen's cubic through the knots.
 * @param {Knot[]} knots
 * @param {number} speed No higher than the last knot's.
 */
function readOff(knots, speed) {
  const at = knots.findLastIndex(({ x }) => x <= speed);
  if (at < 0 || knots[at].x === speed) return knots[Math.max(at, 0)].y;
  const widthAt = (/** @type {number} */ i) => knots[i + 1].x - knots[i].x;
  const secantAt = (/** @type {number} */ i) => (knots[i + 1].y - knots[i].y) / widthAt(i);
  const slopeAt = (/** @type {number} */ i) => {
    if (i === 0 || i === knots.length - 1) return null;
    const mean = (secantAt(i - 1) * widthAt(i) + secantAt(i) * widthAt(i - 1)) / (widthAt(i - 1) + widthAt(i));
    return Math.max(2 * secantAt(i - 1), 2 * secantAt(i), mean);
  };
  const [width, secant, along] = [widthAt(at), secantAt(at), speed - knots[at].x];
  const [left, right] = [slopeAt(at), slopeAt(at + 1)];
  const first = left ?? (3 * secant - (right ?? secant)) / 2;
  const last = right ?? (3 * secant - (left ?? secant)) / 2;
  const square = ((3 * secant - 2 * first - last) * along ** 2) / width;
  return knots[at].y + first * along + square + ((first + last - 2 * secant) * along ** 3) / width ** 2;
}

/** questions/fleets: the replicas that meet the demand. @param {Result} result @param {Question} question */
function fleetOf(result, { demand, tokens, utilization }) {
  const tps = result[`${tokens}_tps`];
  if (!demand || !tps || !result.num_gpus || caveatsOf(result).includes("exceeds_load")) {
    return { replicas: null, gpus: null };
  }
  const replicas = Math.ceil((demand / tps / (utilization / 100)) * (1 - 1e-12));
  return { replicas, gpus: replicas * result.num_gpus };
}

/** questions/plan: one series, if it is fast enough. @param {Knot[]} candidates @param {Question} question */
function offerOf(candidates, question) {
  const speed = question.speed ?? 0;
  const knots = frontierOf(candidates);
  const faster = knots.find(({ x }) => x >= speed);
  if (!faster) return [];
  const slower = knots.findLast(({ x }) => x <= speed) ?? faster;
  const [{ result: deployed }] = sorted(
    candidates.filter(({ x }) => x >= speed),
    ({ result }) => fleetOf(result, question).gpus,
    ({ y }) => -y,
    ({ result }) => result.num_gpus,
  );
  const [perGpu, fleet] = [readOff(knots, speed), fleetOf(deployed, question)];
  return {
    series: deployed,
    knots,
    perGpu,
    onlyFaster: question.speed !== null && speed < knots[0].x,
    deployed,
    ...fleet,
    caveats: distinct([deployed, slower.result, faster.result].flatMap(caveatsOf)),
    expense: product(question.rateOf(deployed.hardware), question.demand ? fleet.gpus : 1 / perGpu),
  };
}

/** questions/plan: the best first. @param {Result[]} results @param {Question} question @returns {Offer[]} */
function offersOf(results, question) {
  const qualified = results.filter((result) => obstacleOf(result, question) === null);
  const offers = grouped(qualified, (result) => result.line_id).flatMap((own) =>
    offerOf(
      own.map((result) => knotOf(result, question)),
      question,
    ),
  );
  return sorted(
    offers,
    (offer) => offer.expense,
    (offer) => offer.gpus,
    (offer) => product(question.rateOf(offer.series.hardware), 1 / offer.perGpu),
    (offer) => -offer.perGpu,
  );
}

/**
 * One more than those that beat it by the threshold, so that a tie shares a place.
 * @param {Offer} offer
 * @param {Offer[]} all
 */
function placeOf({ expense }, all) {
  if (expense === null) return null;
  const margin = 1 + lake.totals[0].threshold_pct / 100;
  return 1 + all.filter((other) => other.expense !== null && other.expense * margin < expense).length;
}

/** marts/points. @param {Figure} usdPerHour @param {number} perGpu */
function usdPerMtok(usdPerHour, perGpu) {
  return product(usdPerHour, 1e6 / (3600 * perGpu));
}

/** @param {Figure} usdPerHour @param {number} perGpu */
function tokensPerDollar(usdPerHour, perGpu) {
  return usdPerHour ? (3600 * perGpu) / usdPerHour : null;
}

/** marts/points. @param {Figure} kwPerGpu @param {number} perGpu */
function tpsPerMw(kwPerGpu, perGpu) {
  return kwPerGpu ? (perGpu * 1000) / kwPerGpu : null;
}

/** @param {Figure} a @param {Figure} b */
function product(a, b) {
  return a === null || b === null ? null : a * b;
}

/** @param {{caveats: Name}} row */
function caveatsOf({ caveats }) {
  return caveats?.split(", ") ?? [];
}
