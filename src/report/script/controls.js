// The fields in which the reader puts the question.
/* global assumed, chosen, chosenItem, chosenNumber, controlRow, distinct, dropDown, folded, html, kinOf, lake,
   MEASURES, note, numberField, partName, picker, PLAN_PERCENTILES, sorted, TIERS, workloadName */
/* exported controlsSection */

/** @param {Scene} scene @returns {Child[]} */
function controlsSection(scene) {
  const { view, results, question, measure } = scene;
  const model = chosenItem("model", lake.views, (other) => other.model ?? "") ?? view;
  const hasWorkload = (/** @type {string} */ name) =>
    lake.views.some((other) => (other.model ?? "") === name && other.workload === view.workload);
  const modelList = dropDown(
    "model",
    "Model",
    sorted(lake.views, (other) => other.model).map((other) => [other.model ?? "", other.model ?? "Unnamed model"]),
    model.model ?? "",
    (name) => ({ model: name, workload: hasWorkload(name) ? (view.workload ?? "") : null }),
  );
  const workloadList = dropDown(
    "workload",
    "Workload",
    sorted(kinOf(view), (other) => other.workload).map(({ workload }) => [workload ?? "", workloadName(workload)]),
    view.workload ?? "",
  );
  const canRank = results.some(
    (result) => result.hardware && result.interactivity_tps && (result.total_tps_per_gpu ?? result.output_tps_per_gpu),
  );
  if (!canRank) return [controlRow(modelList, workloadList)];
  const targets = lake.speeds.map(({ target_tps }) => html("option", { value: target_tps }));
  return [
    controlRow(
      modelList,
      workloadList,
      numberField("speed", "Tokens/s per user", question.speed, { placeholder: "any", list: "targets" }),
      numberField("ttft", "Longest TTFT, ms", question.maxTtft, { placeholder: "any" }),
      picker("per", "Rank by", MEASURES, ({ key, name }) => [key, name], measure)[1],
    ),
    html("datalist", { id: "targets" }, ...targets),
    folded("Tokens, percentile, demand and your own prices", ...finerControls(scene)),
  ];
}

/** @param {Scene} scene */
function finerControls({ view, results, question, measure }) {
  const checkpoints = distinct(lake.views.filter((other) => other.base_model === view.base_model).map(({ model }) => model));
  const [tier, tierName] = TIERS.find(([key]) => key === measure.key) ?? TIERS[0];
  const parts = distinct(results.flatMap((result) => result.hardware ?? [])).sort();
  const priceField = (/** @type {string} */ part) =>
    numberField(`${tier}.${part}`, partName(part), chosenNumber(`${tier}.${part}`), {
      placeholder: assumed(part)?.[`usd_per_hour_${tier}`]?.toFixed(2) ?? "no price",
    });
  /** @type {[string, string][]} */
  const tokens = [
    ["total", "Input and output"],
    ["output", "Output only"],
  ];
  /** @type {[string, string][]} */
  const scopes = [
    ["one", "This one"],
    ["all", `All ${checkpoints.length}`],
  ];
  const percentiles = ["", ...PLAN_PERCENTILES];
  return [
    controlRow(
      dropDown("tokens", "Tokens that count", tokens, question.tokens),
      picker("percentile", "Speed and TTFT at", percentiles, (name) => [name, name || "The default"])[1],
      checkpoints.length > 1 && dropDown("checkpoints", "Checkpoints", scopes, chosen("checkpoints") ?? "one"),
      numberField("demand", "Demand, tokens/s", question.demand, { placeholder: "none" }),
      numberField("utilization", "Utilization, %", chosenNumber("utilization"), { placeholder: 100, min: 1, max: 100 }),
    ),
    note(`Dollars per GPU-hour, ${tierName}`),
    html("div", { class: "controls prices" }, ...parts.map(priceField)),
  ];
}
