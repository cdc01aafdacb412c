// The results of sql/report/, as the page carries them.
/* exported allResults, descending, distinct, edition, grouped, lake, sorted */

/**
 * @typedef {number | null} Figure
 * @typedef {string | null} Name
 * @typedef {{available: number}} Counted  `available` is the number of rows before the cut.
 * @typedef {{view_id: number, model: Name, base_model: Name, workload: Name, series: number, points: number}} View
 * @typedef {{line_id: number, view_id: number, series_id: string, hardware: Name, framework: Name, precision: Name,
 *   spec_decoding: Name, variant: Name, offline: boolean}} Series
 * @typedef {{deployment_no: number, line_id: number, deployment_id: string, serving: Name, num_gpus: Figure,
 *   prefill_gpus: Figure, decode_gpus: Figure, tp: Figure, pp: Figure, dp: Figure, ep: Figure, setup: Name,
 *   labels: Name}} Deployment
 * @typedef {{file_no: number, source: string, artifact: string}} Artifact
 * @typedef {"total" | "output"} Tokens
 * @typedef {"mean" | "p50" | "p75" | "p90" | "p95" | "p99"} Statistic
 * @typedef {"ttft" | "tpot" | "e2e"} Latency
 * @typedef {`${Tokens}_tps` | `${Tokens}_tps_per_gpu` | "request_rps"} Throughput
 * @typedef {Record<Throughput | `${Latency}_${Statistic}_ms`, Figure> & {point_id: string, deployment_no: number,
 *   file_no: number, location: Name, date: Name, case_name: Name, framework_version: Name, concurrency: Figure,
 *   request_rate: Figure, rounds_used: Figure, requests_failed: Figure, caveats: Name, blocked: boolean,
 *   gives_way: boolean, gpu_count_basis: Name, interactivity_tps: Figure, interactivity_basis: Name}} Point
 * @typedef {Point & Deployment & Series & Artifact & {model: Name, workload: Name,
 *   settings: Record<string, unknown>}} Result
 * @typedef {{file_no: number, dimension: string, value: string, basis: string, from_artifact: Name,
 *   location: Name}} Origin
 * @typedef {{code: string, point_id: Name, message: Name}} Caveat
 * @typedef {Counted & {line_id: number, target_tps: number, date: string, framework_version: Name,
 *   total_tps_per_gpu: Figure}} Advance
 * @typedef {Counted & {line_id: number, date: string, concurrency: Figure, request_rate: Figure, num_gpus: Figure,
 *   metric: string, change_pct: Figure, verdict: string, version_before: Name, version_after: Name}} Step
 * @typedef {Counted & {model: Name, baseline: Name, candidate: Name, metric: string, change_pct: Figure,
 *   ci_low_pct: Figure, ci_high_pct: Figure, verdict: string}} Change
 * @typedef {Change & {date: Name, hardware: Name, workload: Name, case_name: Name, concurrency: Figure,
 *   request_rate: Figure, baseline_value: Figure, candidate_value: Figure, reason: Name, caveats: Name}} Comparison
 * @typedef {Change & {pairs: number, withheld: number, fewest_rounds: Figure, most_rounds: Figure,
 *   baseline_failed: Figure, candidate_failed: Figure}} Overall
 * @typedef {Counted & {panel_id: number, source: string, artifact: string, metric: string, predictor: string,
 *   points: Figure, coverage_pct: Figure, mape_pct: Figure, shape_error_pct: Figure}} Accuracy
 * @typedef {Counted & {panel_id: number, model: Name, hardware: Name, workload: Name, concurrency: Figure, unit: Name,
 *   status: string, measured: number, predicted: number}} Prediction
 * @typedef {{source: string, artifact: string, location: Name, message: string}} Reject
 * @typedef {Counted & {kind: string, source: string, artifact: string, location: Name, reason: Name}} Omission
 * @typedef {Counted & {severity: string, code: string, occurrences: number, example_artifact: Name,
 *   example: string}} Finding
 * @typedef {{figure: string, checked: number, mismatched: number, max_difference: Figure}} Audit
 * @typedef {"owned" | "rented" | "on_demand"} Tier
 * @typedef {Counted & Record<`usd_per_hour_${Tier}`, Figure> & {hardware: string, tdp_w: Figure, kw_per_gpu: Figure,
 *   power_basis: Name, priced_on: Name, reference: Name}} Assumption
 * @typedef {{points: number, current_points: number, copies: number, first_date: Name, last_date: Name, loaded: number,
 *   rejected: number, skipped: number, duplicates: number, figures: number, checked: Figure, mismatched: Figure,
 *   views: number, errors: number, threshold_pct: number}} Totals
 */

/** @type {{version: number, published_on: string, tables: Record<string, {columns: string[], rows: unknown[][]}>}} */
const edition = JSON.parse(document.getElementById("data")?.textContent ?? "");

/**
 * @type {{totals: Totals[], views: View[], series: Series[], points: Point[], deployments: Deployment[],
 *   files: Artifact[], origins: Origin[], caveats: Caveat[], speeds: {target_tps: number}[], progress: Advance[],
 *   steps: Step[], comparisons: Comparison[], overall: Overall[], accuracy: Accuracy[], predictions: Prediction[],
 *   rejects: Reject[], omissions: Omission[], findings: Finding[], audit: Audit[], assumptions: Assumption[]}}
 */
const lake = /** @type {any} */ (
  Object.fromEntries(
    Object.entries(edition.tables).map(([name, { columns, rows }]) => [
      name,
      rows.map((row) => Object.fromEntries(columns.map((column, index) => [column, row[index]]))),
    ]),
  )
);

/** Each point with all that is known of it. The queries number their rows from 1. @type {Result[]} */
const allResults = lake.points.map((point) => {
  const deployment = lake.deployments[point.deployment_no - 1];
  const series = lake.series[deployment.line_id - 1];
  const { model, workload } = lake.views[series.view_id - 1];
  const settings = JSON.parse(deployment.labels ?? "{}");
  return { model, workload, ...series, ...deployment, ...point, ...lake.files[point.file_no - 1], settings };
});

/** @template Row @param {Row[]} rows @param {(row: Row) => unknown} keyOf @returns {Row[][]} */
function grouped(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) {
    const key = keyOf(row);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(row);
  }
  return [...groups.values()];
}

/** @template Value @param {Value[]} values */
function distinct(values) {
  return [...new Set(values)];
}

const collator = new Intl.Collator("en", { numeric: true });

/**
 * Sorted by each key in turn, with the unknown last.
 * @template Row
 * @param {Row[]} rows
 * @param {((row: Row) => Figure | Name)[]} keys
 */
function sorted(rows, ...keys) {
  const compare = (/** @type {Figure | Name} */ a, /** @type {Figure | Name} */ b) => {
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return typeof a === "number" && typeof b === "number" ? a - b : collator.compare(String(a), String(b));
  };
  return [...rows].sort((a, b) => keys.reduce((order, key) => order || compare(key(a), key(b)), 0));
}

/** As a key of `sorted`, the largest first. @param {Figure} value */
function descending(value) {
  return value === null ? null : -value;
}
