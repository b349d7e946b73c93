// @ts-check
// Any two configurations, or two values of one axis, side by side.
"use strict";

/** @typedef {{axes: string[], measures: Measure[], entries: Side[], first: number[], widenings: number[]}} Pairs */

/** The other axes that only ever change together with this one, as fullness may with age.
 * @param {Pairs} pairs @param {number} axis @param {string[]} values */
function companions(pairs, axis, values) {
  return pairs.axes.filter((_, other) => {
    const [ones, others] = values.map(
      (value) => new Set(pairs.entries.filter((one) => one.values[axis] === value).map((one) => one.values[other])),
    );
    return other !== axis && !ones.has("") && !others.has("") && ![...ones].some((value) => others.has(value));
  });
}

/** Like for like: the sides in groups that agree on every other axis that applies to all of them.
 * @param {Pairs} pairs @param {number} axis @param {string[]} values */
function matched(pairs, axis, values) {
  const all = pairs.entries.filter((entry) => values.includes(entry.values[axis]));
  const free = [pairs.axes[axis], ...companions(pairs, axis, values)];
  const applies = pairs.axes.map((name, other) => !free.includes(name) && all.every((one) => one.values[other]));
  /** @type {Map<string, Side[]>} */
  const groups = new Map();
  for (const entry of all) {
    const key = entry.values.filter((_, other) => applies[other]).join("\n");
    groups.set(key, [...(groups.get(key) ?? []), entry]);
  }
  return [...groups.values()]
    .map((group) => values.map((value) => group.filter((entry) => entry.values[axis] === value)))
    .filter((sides) => sides.every((side) => side.length));
}

/** The names that the filter of All figures leaves out. */
function filteredOut() {
  const rows = /** @type {HTMLTableRowElement[]} */ ([...document.querySelectorAll('[data-filter="all-figures"] tbody tr')]);
  const names = new Set(rows.map((row) => nameIn(row.cells[0])));
  rows.filter((row) => !row.hidden).forEach((row) => names.delete(nameIn(row.cells[0])));
  return names;
}

/** The rows of the table, and the sentences above it.
 * @param {Pairs} pairs @param {string[]} labels */
function twoRows(pairs, labels) {
  const sides = labels.flatMap((label) => pairs.entries.find((entry) => entry.label === label) ?? []);
  const [one, other] = sides;
  const contest = one.verdict === other.verdict ? { widening: pairs.widenings[one.verdict], areTied: one.tied && other.tied } : undefined;
  // The score comes first.
  const rows = pairs.measures.flatMap((measure, at) => pairRow([[[one], [other]]], measure, at, at ? undefined : contest));
  const notes = sides.map((side, which) => `${"AB"[which]} is ${side.label}${side.description ? `: “${side.description}”` : "."}`);
  const judged = "The score is judged as in the ranking, which allows for having many to pick from; each other figure by itself.";
  return { rows, notes: contest && one.figures[0]?.[1] ? [...notes, judged] : notes };
}

/** @param {Pairs} pairs @param {number} axis @param {string[]} values */
function twoValues(pairs, axis, values) {
  const [groups, also] = [matched(pairs, axis, values), companions(pairs, axis, values)];
  const [a, b] = values.map((value) => `${pairs.axes[axis]}=${value || "not set"}`);
  const count = groups.flat(2).length;
  const notes = [`A is ${a}, and B is ${b}.`];
  if (!count) notes.push("They were never measured with the other settings alike.");
  if (count > 2) notes.push(`These are means over ${count} configurations, paired so that their other settings are alike.`);
  if (also.length) notes.push(`They also differ in ${also.join(" and ")}.`);
  return { rows: pairs.measures.flatMap((measure, at) => pairRow(groups, measure, at)), notes };
}

/** @param {HTMLElement} place @param {Pairs} pairs */
function addPairs(place, pairs) {
  /** @param {number} axis */
  const valuesOf = (axis) => [...new Set(pairs.entries.map((entry) => entry.values[axis]))];
  const axes = pairs.axes.filter((_, axis) => valuesOf(axis).length > 1);
  const [kind, ...sides] = ["Compare", "A", "B"].map((name) => make("select", { name }));
  kind.append(new Option("two rows", ""), ...axes.map((axis) => new Option(`two values of ${axis}`, axis)));
  const labels = [kind, ...sides].map((select) => make("label", { hidden: select === kind && !axes.length }, select.name, select));
  const said = make("p", { className: "caption", role: "status" });
  const headers = ["figure", "A", "B", "A ÷ B", "verdict"].map((name, column) =>
    make("th", { scope: "col", className: column % 4 ? "number" : "" }, name),
  );
  const body = make("tbody", {});
  const table = make("table", {}, make("thead", {}, make("tr", {}, ...headers)), body);
  const region = make("div", { className: "table", role: "region", ariaLabel: "Side by side", tabIndex: 0 }, table);
  place.append(make("div", { className: "controls" }, ...labels.filter((label) => !label.hidden)), said, region);

  kind.onchange = () => choose("pair", kind.value, place, true);
  for (const side of sides) {
    side.onchange = () => choose("pair", [kind.value, ...sides.map((one) => one.value)].join("\n"), place, true);
  }
  const show = () => {
    const [name, ...wanted] = (choices.get("pair") ?? "").split("\n");
    const axis = axes.includes(name) ? pairs.axes.indexOf(name) : -1;
    const values = axis < 0 ? pairs.entries.map((entry) => entry.label) : valuesOf(axis);
    const chosen = [0, 1].map((which) => (values.includes(wanted[which]) ? wanted[which] : values[axis < 0 ? pairs.first[which] : which]));
    const hidden = axis < 0 ? filteredOut() : new Set();
    const offered = values.flatMap((value, at) => {
      const entry = axis < 0 ? pairs.entries[at] : undefined;
      const text = entry?.description ? `${value}: ${entry.description.slice(0, 70)}` : value || "not set";
      return hidden.has(entry?.name) && !chosen.includes(value) ? [] : [[text, value]];
    });
    kind.value = pairs.axes[axis] ?? "";
    sides.forEach((side, which) => {
      // An open list that is filled anew loses its place.
      if ([...side.options].map((option) => option.value).join("\n") !== offered.map(([, value]) => value).join("\n")) {
        side.replaceChildren(...offered.map(([text, value]) => new Option(text, value)));
      }
      side.value = chosen[which];
    });
    const { rows, notes } =
      chosen[0] === chosen[1]
        ? { rows: [], notes: ["A and B are the same, so choose another for one of them."] }
        : axis < 0
          ? twoRows(pairs, chosen)
          : twoValues(pairs, axis, chosen);
    body.replaceChildren(...rows);
    region.hidden = !rows.length;
    if (rows.some((row) => row.cells[0].textContent?.includes("latency"))) notes.push("For a latency, less is better.");
    if (hidden.size) notes.push("The lists follow the filter of All figures.");
    said.textContent = notes.join(" ");
  };
  follow("pair", show);
  follow("all-figures.filter", show);
  addArrowKeys(region);
}

const [pairsPlace, pairsFigures] = ["pairs", "figures"].map((id) => document.getElementById(id));
if (pairsPlace && pairsFigures) addPairs(pairsPlace, JSON.parse(pairsFigures.textContent ?? ""));
