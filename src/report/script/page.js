// Draws the page, and again whenever the selection changes.
/* global allResults, answerSection, assumptionsSection, chosenView, comparisonsSection, controlsSection, counted,
   cutNote, day, distinct, edition, fill, frontierSection, healthSection, html, joined, keepingFocus, lake, loadSection,
   overviewSection, predictionsSection, progressSection, rankingSection, releaseCharts, resultsSection, sceneOf, warning
   */

/** @returns {Record<string, Child[]>} The content of each section that follows the chosen model and workload. */
function sceneSections() {
  if (allResults.length === 0) {
    const cut = cutNote(0, lake.totals[0].current_points, "results");
    return {
      answer: [
        html("h1", {}, "No results to show"),
        cut ?? html("p", {}, "Data health says what became of each file."),
      ],
    };
  }
  const { view, stray } = chosenView();
  const scene = sceneOf(view);
  return {
    answer: [stray && warning(stray), ...answerSection(scene)],
    controls: controlsSection(scene),
    frontier: frontierSection(scene),
    ranking: rankingSection(scene),
    load: scene.results.length > 1 ? loadSection(scene) : [],
    progress: progressSection(scene),
    overview: overviewSection(scene),
    results: resultsSection(scene),
  };
}

function drawSelection() {
  const sections = { ...sceneSections(), comparisons: comparisonsSection(), predictions: predictionsSection() };
  keepingFocus(() => {
    for (const [id, content] of Object.entries(sections)) {
      releaseCharts(id);
      fill(id, content);
    }
  });
}

function drawPage() {
  const [{ current_points, first_date, last_date }] = lake.totals;
  const period = first_date && distinct([first_date, last_date]).map(day).join(" to ");
  fill("edition", [
    joined([
      counted(current_points, "result"),
      period,
      `lake version ${edition.version} of ${day(edition.published_on)}`,
    ]),
  ]);
  fill("health", healthSection());
  fill("assumptions", assumptionsSection());
  drawSelection();
}

drawPage();
addEventListener("hashchange", drawSelection);
addEventListener("keydown", (event) => event.key === "Escape" && fill("pinned", []));
