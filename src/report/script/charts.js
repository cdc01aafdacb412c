// How hardware and series look, and the one place that calls Plotly.
/* global allResults, capitalized, choose, chosen, chosenItem, distinct, html, picker, pin, svg */
/* exported chart, hover, keyOf, looksOf, releaseCharts, scaleChoice, traceStyle, withLegend */

/**
 * @typedef {{colour: string, dash: string, symbol: string}} Look
 * @typedef {{id: string, title: string, detail: string, look: Look}} Line
 * @typedef {{x: unknown[], customdata?: string[], [key: string]: unknown}} Trace  `customdata` holds the points' ids.
 * @typedef {{on: (event: string, listener: (event: {points: {customdata?: string}[]}) => void) => void}} Plot
 */

/**
 * @type {{newPlot: (element: Element, traces: object[], layout: object, config: object) => Promise<Plot>,
 *   purge: (element: Element) => void, Fx: {hover: (element: Element, points: object[]) => void}}}
 */
const plotly = Reflect.get(window, "Plotly");

// Those of Okabe and Ito's and Paul Tol's colours that lie furthest apart under each kind of colour blindness.
const COLOURS = new Map([
  ["h100", "#88ccee"],
  ["h200", "#cc6677"],
  ["b200", "#0072b2"],
  ["b300", "#e69f00"],
  ["gb200", "#997700"],
  ["gb300", "#332288"],
  ["vr200", "#000000"],
  ["rtx-pro-6000", "#6699cc"],
  ["mi300x", "#ddcc77"],
  ["mi325x", "#663333"],
  ["mi355x", "#aa3377"],
]);
// For other parts, and for the lines of a single part, in an order in which neighbours differ most.
const IN_TURN = ["#0072b2", "#e69f00", "#aa3377", "#88ccee", "#332288", "#997700", "#cc6677", "#000000"];
const DASHES = ["none", "7px,4px", "2px,3px", "9px,3px,2px,3px"];
// Plotly's markers, with their outlines for the legend.
const SYMBOLS = new Map([
  ["circle", "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0"],
  ["square", "M-3.5-3.5h7v7h-7z"],
  ["diamond", "M0-5l5 5-5 5-5-5z"],
  ["triangle-up", "M0-5l5 8h-10z"],
  ["triangle-down", "M0 5l5-8h-10z"],
]);

/** Lines of one colour differ in dash and marker. @param {Name[]} parts That of each line. @returns {Look[]} */
function looksOf(parts) {
  const all = distinct(parts).sort();
  const free = distinct([...IN_TURN, ...COLOURS.values()]).filter(
    (colour) => !all.some((part) => COLOURS.get(part ?? "") === colour),
  );
  const others = all.filter((part) => part !== null && !COLOURS.has(part));
  const colours = parts.map((part, at) => {
    if (all.length === 1 && parts.length > 1) return IN_TURN[at % IN_TURN.length];
    return COLOURS.get(part ?? "") ?? free[others.indexOf(part) % free.length] ?? "#8a94a1";
  });
  return colours.map((colour, at) => {
    const index = colours.slice(0, at).filter((other) => other === colour).length;
    return { colour, dash: DASHES[index % DASHES.length], symbol: [...SYMBOLS.keys()][index % SYMBOLS.size] };
  });
}

/** A name beside a sample of its line. @param {string} title @param {string} detail @param {Look} look */
function keyOf(title, detail, { colour, dash, symbol }) {
  const sample = svg(
    "svg",
    { width: 30, height: 10, viewBox: "-15 -5 30 10", "aria-hidden": "true" },
    dash && svg("path", { d: "M-15 0h30", stroke: colour, "stroke-width": 2, "stroke-dasharray": dash }),
    svg("path", { d: SYMBOLS.get(symbol) ?? "", fill: colour }),
  );
  const name = html("span", {}, html("b", {}, title), html("small", {}, detail));
  return html("span", { class: "series" }, sample, name);
}

/** Plotly reads hover text as HTML and does not wrap it. @param {string[]} lines The first is the title. */
function hover(lines) {
  const wrapped = (/** @type {string} */ line) => {
    const pieces = line.match(/.{1,42}(?:[\s/]|$)|.{42}/gsu) ?? [];
    return pieces.length > 4 ? [`${pieces[0]}…`, ...pieces.slice(-2)] : pieces;
  };
  const escaped = (/** @type {string} */ text) => text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  const [title, ...rest] = lines.filter(Boolean).map((line) => wrapped(line).map(escaped).join("<br>"));
  return [`<b>${title}</b>`, ...rest].join("<br>");
}

/**
 * A line is faint while the reader has picked another under `key`.
 * @param {Line} line
 * @param {Line[]} lines
 * @param {string} key
 */
function traceStyle(line, lines, key) {
  const { colour, dash, symbol } = line.look;
  const focus = chosenItem(key, lines, ({ id }) => id) ?? line;
  return {
    meta: line.id,
    mode: "lines+markers",
    hoverinfo: focus === line ? "text" : "skip",
    opacity: focus === line ? 1 : 0.12,
    line: { color: colour, dash: dash === "none" ? "solid" : dash, width: 2 },
    marker: { color: colour, symbol, size: 7 },
  };
}

/** @param {string} section @param {Line[]} lines @param {string} key @param {HTMLElement} drawing */
function withLegend(section, lines, key, drawing) {
  const buttons = lines.map(({ id, title, detail, look }) => {
    const pressed = chosen(key) === id;
    const button = html(
      "button",
      { id: `${section}-${id}`, "aria-pressed": String(pressed) },
      keyOf(title, detail, look),
    );
    button.onclick = () => choose({ [key]: pressed ? null : id });
    return button;
  });
  return html("div", { class: "keyed" }, drawing, html("div", { class: "legend" }, ...buttons));
}

/** An axis, linear or logarithmic, and the list that chooses. @param {string} key @returns {[object, HTMLElement]} */
function scaleChoice(key) {
  const [type, list] = picker(key, "Scale", ["linear", "log"], (name) => [name, capitalized(name)]);
  return [type === "log" ? { type, tickformat: ",~r", nticks: 5 } : { rangemode: "tozero" }, list];
}

/**
 * @param {string} title What the vertical axis shows.
 * @param {Trace[]} traces
 * @param {{x?: object, y?: object, marks?: {x: number | string, text: string}[]}} layout Holds no user's text.
 */
function chart(title, traces, { x, y, marks = [] }) {
  const canvas = html("div", { class: "chart", role: "group", "aria-label": title });
  const family = getComputedStyle(document.body).fontFamily;
  const axis = { automargin: true, gridcolor: "#edf0f3", zeroline: false, ticklabelstandoff: 6 };
  const layout = {
    font: { family, size: 12, color: "#5b6675" },
    margin: { t: 24, r: 12, b: 30, l: 30 },
    xaxis: { ...axis, showgrid: false, linecolor: "#b6bec9", ...x },
    yaxis: { ...axis, ...y },
    showlegend: false,
    // A finger that drags must scroll the page.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
    hovermode: "closest",
    hoverlabel: {
      align: "left",
      bgcolor: "#fff",
      bordercolor: "#b6bec9",
      font: { family, size: 12, color: "#17202b" },
    },
    shapes: marks.map((mark) => ({
      type: "line",
      layer: "below",
      x0: mark.x,
      x1: mark.x,
      yref: "paper",
      y0: 0,
      y1: 1,
      line: { color: "#8a94a1", width: 1 },
      label: { text: mark.text, textposition: "end", textangle: 0, yanchor: "bottom" },
    })),
  };
  const modeBarButtons = [["zoomIn2d", "zoomOut2d", "pan2d", "zoom2d", "autoScale2d"]];
  const config = { modeBarButtons, displaylogo: false, showTips: false, responsive: true };
  // Plotly needs the element's size, which it has only once it is on the page.
  queueMicrotask(async () => makePinnable(canvas, await plotly.newPlot(canvas, traces, layout, config), traces));
  return html("div", {}, html("p", { class: "axis" }, title), canvas);
}

/**
 * A click pins a point, and so do the arrow keys, in turn.
 * @param {HTMLElement} canvas
 * @param {Plot} plot
 * @param {Trace[]} traces
 */
function makePinnable(canvas, plot, traces) {
  const stops = traces.flatMap(({ customdata = [] }, curveNumber) =>
    customdata.map((id, pointNumber) => ({ id, curveNumber, pointNumber })),
  );
  if (stops.length === 0) return;
  let current = -1;
  const stopAt = (/** @type {number} */ index) => {
    current = index;
    const result = allResults.find(({ point_id }) => point_id === stops[index]?.id);
    if (result) pin(result);
  };
  plot.on("plotly_click", ({ points }) => stopAt(stops.findIndex(({ id }) => id === points[0].customdata)));
  canvas.tabIndex = 0;
  canvas.onkeydown = (event) => {
    const step = { ArrowRight: 1, ArrowLeft: -1, Enter: 0 }[event.key];
    if (step === undefined || event.target !== canvas) return;
    event.preventDefault();
    stopAt(current < 0 ? 0 : (current + step + stops.length) % stops.length);
    plotly.Fx.hover(canvas, [stops[current]]);
  };
}

/** Plotly's resize listeners would keep a replaced chart alive. @param {string} id */
function releaseCharts(id) {
  document.querySelectorAll(`#${id} .chart`).forEach((canvas) => plotly.purge(canvas));
}
