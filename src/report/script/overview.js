// Every model and workload, with the answer that its own page gives.
/* global caveatName, chosen, cutNote, distinct, gpusName, grouped, html, joined, lake, leadersOf, linkTo, listed,
   modelName, number, paceName, partName, peakOf, sceneOf, seriesDetail, stackName, standing, table, throughputName,
   twoLines, workloadName */
/* exported overviewSection */

/** @param {Scene} current @returns {Child[]} */
function overviewSection(current) {
  const cut = cutNote(lake.views.length, lake.totals[0].views, "combinations of model and workload");
  if (lake.views.length < 2) return [cut];
  const together = chosen("checkpoints") === "all";
  const views = grouped(lake.views, (view) => JSON.stringify([together ? view.base_model : view.model, view.workload]));
  const link = (/** @type {Scene} */ scene) => {
    const { model, workload } = scene.view;
    const href = linkTo({ model: model ?? "", workload: workload ?? "" });
    const anchor = html("a", { href, "aria-current": String(scene.views.includes(current.view)) }, modelName(scene));
    anchor.onclick = () => scrollTo(0, 0);
    return twoLines(anchor, workloadName(workload));
  };
  const rows = views.map(([view]) => sceneOf(view));
  return [
    html("h2", {}, "Every model and workload"),
    html("p", {}, "The winner of each or, where nothing is ranked, the highest throughput."),
    table(rows, [
      ["Model and workload", "prose third", link],
      ["Best", "prose third", (scene) => twoLines(...bestOf(scene).who)],
      ["", "figure", (scene) => twoLines(...bestOf(scene).figure)],
      ["Results", "number wide", (scene) => number(scene.results.length)],
    ]),
    cut,
  ];
}

/** @param {Scene} scene @returns {{who: [Child, Child], figure: [Child, Child]}} */
function bestOf(scene) {
  const leaders = leadersOf(scene);
  if (leaders.length > 0) {
    const [best] = leaders;
    const parts = distinct(leaders.map(({ series }) => partName(series.hardware)));
    const detail = leaders.length > 1 ? `a tie of ${leaders.length} series` : seriesDetail(scene, best.series);
    const pace = joined(
      [paceName(scene.question), best.onlyFaster && "measured only faster", ...best.caveats.map(caveatName)],
      ", ",
    );
    return { who: [html("b", {}, listed(parts)), detail], figure: [standing(scene, best), pace] };
  }
  const peak = peakOf(scene.results);
  if (!peak) return { who: ["–", null], figure: ["–", null] };
  const { result, throughput } = peak;
  const why =
    scene.qualified.length > 0 && scene.offers.length === 0 && `nothing qualifies ${paceName(scene.question)}`;
  return {
    who: [partName(result.hardware), joined([stackName(result), gpusName(result)])],
    figure: [`${number(result[throughput])} ${throughputName(throughput)}`, joined(["not ranked", why], ": ")],
  };
}
