// The reader's choices. They live in the URL's fragment, so a link shows what its sender saw.
/* global build, html */
/* exported choose, chosen, chosenItem, chosenNumber, dropDown, linkTo, numberField, picker */

/** @param {string} key */
function chosen(key) {
  return new URLSearchParams(location.hash.slice(1)).get(key);
}

/** @param {string} key @returns {Figure} Null unless it is a number above 0. */
function chosenNumber(key) {
  const value = Number(chosen(key));
  return value > 0 && Number.isFinite(value) ? value : null;
}

/** The fragment with these choices made, or withdrawn where they are null. @param {Record<string, Name>} changes */
function linkTo(changes) {
  const choices = new URLSearchParams(location.hash.slice(1));
  for (const [key, value] of Object.entries(changes)) {
    if (value === null) choices.delete(key);
    else choices.set(key, value);
  }
  // An empty fragment would scroll to the top.
  return `#${choices.toString() || "-"}`;
}

/** @param {Record<string, Name>} changes */
function choose(changes) {
  location.hash = linkTo(changes);
}

/**
 * The item that the URL names, in whatever case.
 * @template Item
 * @param {string} key
 * @param {Item[]} items
 * @param {(item: Item) => string} valueOf
 */
function chosenItem(key, items, valueOf) {
  const value = chosen(key);
  const exact = items.find((item) => valueOf(item) === value);
  return exact ?? items.find((item) => valueOf(item).toLowerCase() === value?.toLowerCase());
}

/**
 * A drop-down list.
 * @param {string} key
 * @param {string} label
 * @param {[value: string, text: string][]} options Of several with one value, one is shown.
 * @param {string} current
 * @param {(value: string) => Record<string, Name>} changesOf
 */
function dropDown(key, label, options, current, changesOf = (value) => ({ [key]: value })) {
  const select = document.createElement("select");
  select.id = `choose-${key}`;
  for (const [value, text] of new Map(options)) select.add(new Option(text, value, false, value === current));
  select.onchange = () => choose(changesOf(select.value));
  return html("label", {}, label, select);
}

/**
 * A drop-down list and its current item: the one that the URL names, else `fallback`, else the first.
 * @template Item
 * @param {string} key
 * @param {string} label
 * @param {Item[]} items
 * @param {(item: Item) => [value: string, text: string]} describe
 * @param {Item} [fallback]
 * @returns {[Item, HTMLElement]}
 */
function picker(key, label, items, describe, fallback = items[0]) {
  const current = chosenItem(key, items, (item) => describe(item)[0]) ?? fallback;
  return [current, dropDown(key, label, items.map(describe), describe(current)[0])];
}

/**
 * A field for a number above 0.
 * @param {string} key
 * @param {string} label
 * @param {Figure} value
 * @param {Record<string, string | number>} attributes
 */
function numberField(key, label, value, attributes) {
  const usual = {
    id: `choose-${key}`,
    type: "number",
    step: "any",
    min: 1e-9,
    inputmode: "decimal",
    value: value ?? "",
  };
  const input = build(document.createElement("input"), { ...usual, ...attributes }, []);
  input.onchange = () => input.reportValidity() && choose({ [key]: input.value });
  return html("label", {}, label, input);
}
