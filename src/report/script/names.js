// Names deployments by what differs between them.
/* global counted, distinct, grouped, joined, number, partName, sorted, speculationName, stackName */
/* exported fullName, gpusName, namesOf, parallelismName, settingText, traitsOf */

/** @param {Result} result */
function parallelismName({ tp, pp, dp, ep }) {
  const degrees = Object.entries({ TP: tp, PP: pp, DP: dp, EP: ep });
  return joined(
    degrees.map(([name, degree]) => degree && (degree > 1 || name === "TP") && `${name}\u00a0${degree}`),
    ", ",
  );
}

/** @param {Result} result */
function gpusName({ num_gpus, serving, prefill_gpus, decode_gpus }) {
  const roles = prefill_gpus ? `${prefill_gpus} prefill + ${number(decode_gpus)} decode` : "disaggregated";
  return joined([num_gpus && counted(num_gpus, "GPU"), serving === "disagg" && roles], ", ");
}

/** @param {unknown} value */
function settingText(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** All that sets a deployment apart but its hardware, the most telling first. @param {Result} result */
function traitsOf(result) {
  const { model, framework, precision, variant, offline, setup, settings } = result;
  const own = { model, framework, precision, speculation: speculationName(result), variant };
  const layout = { offline: offline && "offline", gpus: gpusName(result), parallelism: parallelismName(result) };
  const labels = Object.entries(settings).map(([key, value]) => [`label ${key}`, `${key} ${settingText(value)}`]);
  return /** @type {Map<string, Name>} */ (
    new Map(Object.entries({ ...own, ...layout, ...Object.fromEntries(labels), setup }))
  );
}

/** Each path without the folders that all of them begin or end with. @param {string[]} paths */
function withoutSharedFolders(paths) {
  let folders = paths.map((path) => path.split("/"));
  const shared = (/** @type {number} */ at) =>
    folders.every((own) => own.length > 1 && own.at(at) === folders[0].at(at));
  while (shared(0)) folders = folders.map((own) => own.slice(1));
  while (shared(-1)) folders = folders.map((own) => own.slice(0, -1));
  return folders.map((own) => own.join("/"));
}

/**
 * What differs, for each result. A label or the setup is named only where nothing else tells two apart.
 * @param {Result[]} results One of each deployment.
 * @param {string} ignored A trait to leave out.
 */
function differencesOf(results, ignored = "") {
  const named = results.map((result) => ({ result, traits: traitsOf(result), words: /** @type {string[]} */ ([]) }));
  const keys = distinct(named.flatMap(({ traits }) => [...traits.keys()])).filter((key) => key !== ignored);
  const isMinor = (/** @type {string} */ key) => key === "setup" || key.startsWith("label ");
  for (const key of sorted(keys, (name) => Number(name === "setup"))) {
    const groups = grouped(named, ({ result, words }) => isMinor(key) && joined([result.hardware, ...words]));
    for (const alike of groups) {
      const texts = alike.map(({ traits }) => traits.get(key) || "");
      if (distinct(texts).length === 1) continue;
      (key === "setup" ? withoutSharedFolders(texts) : texts).forEach((text, at) => text && alike[at].words.push(text));
    }
  }
  return named.map(({ words }) => words);
}

/** @param {Result[]} results @param {string} [ignored] @returns {[title: string, detail: string][]} */
function namesOf(results, ignored) {
  const onePart = distinct(results.map((result) => result.hardware)).length === 1;
  return differencesOf(results, ignored).map((words, at) => {
    if (onePart && words.length > 0) return [joined(words), ""];
    return [partName(results[at].hardware), joined(words) || stackName(results[at])];
  });
}

/**
 * A deployment's whole name, with what sets it apart from others like it.
 * @param {Result} result
 * @param {Result[]} among
 */
function fullName(result, among) {
  const others = grouped(among, (other) => other.deployment_id).map(([first]) => first);
  const [words] = differencesOf([result, ...others.filter((other) => other.deployment_id !== result.deployment_id)]);
  const { hardware, model, framework, precision, variant, offline } = result;
  const stack = [words.includes(model ?? "") && model, framework, precision, speculationName(result), variant];
  const layout = [offline && "offline", gpusName(result), parallelismName(result)];
  return joined(distinct([hardware && partName(hardware), ...stack, ...layout, ...words])) || "Details";
}
