// How far the figures can be trusted: what was read, what was checked and what was assumed.
/* global allResults, caveatsOf, caveatText, counted, cutNote, day, figures, folded, html, hundredths, joined, lake,
   note, number, partName, pinButton, price, table, twoLines */
/* exported assumptionsSection, healthSection */

const OMISSIONS = [
  ["skipped", "Skipped files", "It holds no benchmark result."],
  ["duplicate", "Duplicate files", ""],
  ["run", "Runs left out of the medians", "The findings say why."],
];

/** @param {string} kind @param {string} name @param {string} usualReason */
function omissionsList(kind, name, usualReason) {
  const rows = lake.omissions.filter((row) => row.kind === kind);
  if (rows.length === 0) return null;
  return folded(
    `${name}: ${number(rows[0].available)}`,
    table(rows, [
      ["File", "prose", (row) => twoLines(`${row.source}/${row.artifact}`, row.location)],
      ["Reason", "prose", (row) => row.reason ?? usualReason],
    ]),
    cutNote(rows.length, rows[0].available, "of them"),
  );
}

function blockedList() {
  const rows = allResults.filter((result) => result.blocked);
  if (rows.length === 0) return null;
  return folded(
    `Results that a caveat keeps out of every ranking: ${number(rows.length)}`,
    table(rows, [
      ["File", "prose", (row) => twoLines(pinButton(row, `${row.source}/${row.artifact}`), row.location)],
      [
        "Reason",
        "prose",
        (row) =>
          joined(
            caveatsOf(row).map((code) => caveatText(code, row.point_id)),
            ". ",
          ),
      ],
    ]),
  );
}

/** @returns {Child[]} */
function healthSection() {
  const { rejects, findings, audit } = lake;
  const [totals] = lake.totals;
  const passedOver = [
    totals.copies && `${counted(totals.copies, "run")} that another file restates`,
    totals.points > totals.current_points &&
      `${counted(totals.points - totals.current_points, "result")} of earlier days`,
  ];
  const rejectsTable = table(rejects, [
    ["File", "prose", (row) => twoLines(`${row.source}/${row.artifact}`, row.location)],
    ["Reason", "prose", (row) => row.message],
  ]);
  const findingsTable = table(findings, [
    ["Severity", "", (row) => html("span", { class: row.severity }, row.severity)],
    [
      "Finding, with an example",
      "prose",
      (row) => twoLines(row.code, joined([row.example_artifact, row.example], ": ")),
    ],
    ["Times", "number", (row) => number(row.occurrences)],
  ]);
  const auditTable = table(audit, [
    ["Reported figure", "prose", (row) => row.figure],
    ["Recomputed", "number", (row) => number(row.checked)],
    ["Differ", "number", (row) => html("span", { class: row.mismatched > 0 ? "error" : "" }, number(row.mismatched))],
    ["Largest difference", "number wide", (row) => (row.mismatched > 0 ? number(row.max_difference) : "–")],
  ]);
  return [
    html("h2", {}, "Data health"),
    html("p", {}, "Figures that a file derives are recomputed from its raw values, and compared."),
    figures([
      [number(totals.loaded), "files read"],
      [number(totals.rejected), "files rejected"],
      [number(totals.checked ?? 0), "reported figures recomputed"],
      [number(totals.mismatched ?? 0), "of them differ"],
    ]),
    passedOver.some(Boolean) && note(`In the lake, but not among the results: ${joined(passedOver, "; ")}.`),
    rejects.length > 0 && html("div", {}, html("h3", {}, "Rejected files and rows"), rejectsTable),
    cutNote(rejects.length, totals.errors, "rejections"),
    ...OMISSIONS.map(([kind, name, reason]) => omissionsList(kind, name, reason)),
    blockedList(),
    findings.length > 0
      ? folded(`Findings: ${counted(findings.length, "kind")}`, findingsTable)
      : note("There are no findings."),
    cutNote(findings.length, findings[0]?.available, "kinds of finding"),
    audit.length > 0 && folded(`Audit: ${counted(audit.length, "kind")} of figure`, auditTable),
    cutNote(audit.length, totals.figures, "kinds of audited figure"),
  ];
}

/** @returns {Child[]} */
function assumptionsSection() {
  const title = html("h2", {}, "Power and price assumptions");
  const parts = lake.assumptions;
  if (parts.length === 0) return [];
  const estimated = (/** @type {Assumption} */ part) => part.power_basis === "tdp_estimate";
  return [
    title,
    html(
      "p",
      {},
      "Power is what is provisioned for one GPU, with its share of host, network and cooling. Prices are per GPU-hour.",
    ),
    table(parts, [
      ["Hardware", "", (part) => partName(part.hardware)],
      ["Rated W", "number wide", (part) => number(part.tdp_w)],
      ["All-in kW", "number", (part) => (estimated(part) ? "≈ " : "") + hundredths(part.kw_per_gpu)],
      ["Owned", "number", (part) => price(part.usd_per_hour_owned)],
      ["Rented", "number", (part) => price(part.usd_per_hour_rented)],
      ["On demand", "number", (part) => price(part.usd_per_hour_on_demand)],
      ["Priced on", "number wide", (part) => (part.priced_on ? day(part.priced_on) : "–")],
      ["Source", "prose wide", (part) => html("small", {}, part.reference ?? "–")],
    ]),
    parts.some(estimated) && note("≈ Estimated from the rated power."),
    parts.some((part) => part.kw_per_gpu === null || part.usd_per_hour_owned === null) &&
      note("– Not in the catalog, so that part has no figure per megawatt or per dollar."),
    cutNote(parts.length, parts[0].available, "parts"),
  ];
}
