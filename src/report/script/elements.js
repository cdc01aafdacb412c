// The page's building blocks. Strings become text nodes, so no name is ever parsed as HTML.
/* global number */
/* exported bar, build, controlRow, cutNote, facts, figures, fill, folded, heading, html, keepingFocus, missing, note,
   svg, table, twoLines, warning */

/** @typedef {Node | string | null | false | undefined} Child */
/** @template Row @typedef {[heading: Child, classes: string, cell: (row: Row) => Child]} Column */

const ROWS_AT_FIRST = 12;
const MORE_ROWS = 500;
/** The summaries that the reader has opened, which a redraw leaves open. */
const unfolded = new Set();

/**
 * @template {Element} E
 * @param {E} element
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @param {string} tag @param {Record<string, string | number>} attributes @param {Child[]} children */
function html(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Record<string, string | number>} attributes @param {Child[]} children */
function svg(tag, attributes, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} id @param {Child[]} children */
function fill(id, children) {
  document.getElementById(id)?.replaceChildren(...children.flatMap((child) => child || []));
}

/** @param {string} text */
function note(text) {
  return html("p", { class: "note" }, text);
}

/** @param {string} text */
function warning(text) {
  return html("p", { class: "warning" }, text);
}

/** Replaces elements, and gives the focus to the successor of the one that had it. @param {() => void} replace */
function keepingFocus(replace) {
  const focused = document.activeElement?.id ?? "";
  replace();
  document.getElementById(focused)?.focus({ preventScroll: true });
}

/** @param {Child[]} controls */
function controlRow(...controls) {
  return html("div", { class: "controls" }, ...controls);
}

/**
 * A section's title and first sentence, beside its controls.
 * @param {Child} title
 * @param {string} text
 * @param {Child[]} controls
 */
function heading(title, text, ...controls) {
  return html("div", { class: "bar-of-tools" }, html("div", {}, title, html("p", {}, text)), controlRow(...controls));
}

/** Those that are known. @param {[term: string, description: Child][]} items */
function facts(items) {
  const known = items.filter(([, description]) => description);
  return html("dl", {}, ...known.flatMap(([term, description]) => [html("dt", {}, term), html("dd", {}, description)]));
}

/** @param {number} share @param {string} colour */
function bar(share, colour) {
  return html("div", { class: "bar", style: `width: ${100 * share}%; background: ${colour}` });
}

/** Stands where a chart or a table would be empty. @param {string} text */
function missing(text) {
  return html("p", { class: "missing" }, text);
}

/** @param {number} shown @param {number | undefined} available @param {string} what @param {string} detail */
function cutNote(shown, available, what, detail = "") {
  if (shown >= (available ?? 0)) return null;
  const text = `To stay small, this page holds ${number(shown)} of ${number(available ?? 0)} ${what}. ${detail}`;
  return html("p", { class: "cut" }, text);
}

/** @param {Child} first @param {Child} second */
function twoLines(first, second) {
  return html("div", {}, first, html("small", {}, second));
}

/** @param {[value: string, label: string][]} items */
function figures(items) {
  return html(
    "div",
    { class: "figures" },
    ...items.map(([value, label]) => twoLines(html("strong", {}, value), label)),
  );
}

/** @param {string} summary @param {Child[]} children */
function folded(summary, ...children) {
  const details = build(document.createElement("details"), {}, [html("summary", {}, summary), ...children]);
  details.open = unfolded.has(summary);
  details.ontoggle = () => (details.open ? unfolded.add(summary) : unfolded.delete(summary));
  return details;
}

/**
 * A column of class `wide` is left out on a phone.
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 */
function table(rows, columns) {
  const headings = columns.map(([name, classes]) => html("th", { class: classes, scope: "col" }, name));
  const line = (/** @type {Row} */ row) =>
    html("tr", {}, ...columns.map(([, classes, cell]) => html("td", { class: classes }, cell(row))));
  const [body, more] = [html("tbody"), html("button", { class: "more" })];
  const show = (/** @type {number} */ count) => {
    body.append(...rows.slice(body.children.length, body.children.length + count).map(line));
    const left = rows.length - body.children.length;
    more.textContent =
      left > MORE_ROWS ? `Show ${MORE_ROWS} more of ${number(rows.length)}` : `Show all ${number(rows.length)}`;
    more.hidden = left === 0;
  };
  more.onclick = () => show(MORE_ROWS);
  show(ROWS_AT_FIRST);
  const whole = html("table", {}, html("thead", {}, html("tr", {}, ...headings)), body);
  return html("div", {}, html("div", { class: "scroll" }, whole), more);
}
