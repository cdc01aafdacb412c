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
  if (!canRank) return [controlRow(modelList, workloadList, checkpointsList(view))];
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

/** @param {View} view */
function checkpointsList({ base_model }) {
  const count = distinct(lake.views.filter((view) => view.base_model === base_model).map(({ model }) => model)).length;
  const names = { one: "This one", all: `All ${count}` };
  return count > 1 && dropDown("checkpoints", "Checkpoints", Object.entries(names), chosen("checkpoints") ?? "one");
}

/** @param {Scene} scene */
function finerControls({ view, results, question, measure }) {
  const [tier, tierName] = TIERS.find(([key]) => key === measure.key) ?? TIERS[0];
  const parts = distinct(results.flatMap((result) => result.hardware ?? [])).sort();
  const priceField = (/** @type {string} */ part) =>
    numberField(`${tier}.${part}`, partName(part), chosenNumber(`${tier}.${part}`), {
      placeholder: assumed(part)?.[`usd_per_hour_${tier}`]?.toFixed(2) ?? "no price",
    });
  const tokens = Object.entries({ total: "Input and output", output: "Output only" });
  const percentiles = ["", ...PLAN_PERCENTILES];
  return [
    controlRow(
      dropDown("tokens", "Tokens that count", tokens, question.tokens),
      picker("percentile", "Speed and TTFT at", percentiles, (name) => [name, name || "The default"])[1],
      checkpointsList(view),
      numberField("demand", "Demand, tokens/s", question.demand, { placeholder: "none" }),
      numberField("utilization", "Utilization, %", chosenNumber("utilization"), { placeholder: 100, min: 1, max: 100 }),
    ),
    note(`Dollars per GPU-hour, ${tierName}`),
    html("div", { class: "controls prices" }, ...parts.map(priceField)),
  ];
}
