// @ts-check
// Any two configurations, or two values of one axis, side by side.
"use strict";

/** @typedef {[estimate: number, halfWidth: number | null, flagged: number] | null} Figure */
/** @typedef {{label: string, tool: string | null, values: string[], figures: Figure[]}} Side */
/** @typedef {{name: string, unit: string, lower_is_better: boolean, needs_one_tool: boolean}} Measure */
/** @typedef {{axes: string[], measures: Measure[], entries: Side[], first: number[]}} Pairs */

/** An interval wider than this, on the log scale, could hide a difference that matters. */
const VAGUE = Math.log(1.25);

/** The geometric mean of independent figures.
 * @param {NonNullable<Figure>[]} figures @returns {NonNullable<Figure>} */
function meanOf(figures) {
  const logs = figures.reduce((sum, [estimate]) => sum + Math.log(estimate), 0);
  const squares = figures.reduce((sum, [, half]) => sum + (half ?? NaN) ** 2, 0);
  const half = Number.isNaN(squares) ? null : Math.sqrt(squares) / figures.length;
  return [Math.exp(logs / figures.length), half, Math.max(...figures.map((one) => one[2]))];
}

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

/** @param {number} value @param {number} digits */
function rounded(value, digits) {
  return value >= 10 ** digits ? value.toFixed(0) : value.toPrecision(digits);
}

/** @param {NonNullable<Figure>} figure @param {string} unit */
function figureCell([estimate, half], unit) {
  const bounds = [-1, 1].map((sign) => rounded(estimate * Math.exp(sign * (half ?? 0)), 5));
  const range = half === null ? "no interval without repeats" : `95% interval ${bounds.join(" to ")}`;
  const cell = make("td", { title: `${rounded(estimate, 5)} ${unit} (${range})` }, rounded(estimate, 3));
  cell.dataset.value = `${estimate}`;
  return cell;
}

/** @param {Side[][][]} groups @param {Measure} measure @param {number} place */
function pairRow(groups, measure, place) {
  const measured = groups
    .map((sides) => sides.map((side) => side.map((one) => one.figures[place]).flatMap((one) => (one ? [one] : []))))
    .filter((sides) => sides.every((side) => side.length));
  if (!measured.length) return [];
  const [one, other] = [0, 1].map((side) => meanOf(measured.map((sides) => meanOf(sides[side]))));
  const ratio = one[0] / other[0];
  const half = one[1] === null || other[1] === null ? null : Math.hypot(one[1], other[1]);
  const isBetter = ratio > 1 !== measure.lower_is_better;
  const verdict = make("td", {});
  const tools = new Set(groups.flat(2).map((side) => side.tool));
  if (one[2] || other[2]) verdict.append("cannot tell: flagged");
  else if (measure.needs_one_tool && tools.size > 1) verdict.append("cannot tell: different tools");
  else if (half === null) verdict.append("cannot tell: too few repeats");
  else if (Math.abs(Math.log(ratio)) <= half + 0.001) {
    verdict.append(half > VAGUE ? "cannot tell: too noisy" : "no clear difference");
  } else {
    verdict.className = isBetter ? "better" : "worse";
    verdict.append(`${isBetter ? "A" : "B"} is clearly better`);
  }
  const name = make("td", {}, `${measure.name} (${measure.unit})`);
  const figures = [one, other].map((side) => figureCell(side, measure.unit));
  return [make("tr", {}, name, ...figures, figureCell([ratio, half, 0], "times"), verdict)];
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

  kind.onchange = () => choose("pair", kind.value);
  for (const side of sides) {
    side.onchange = () => choose("pair", [kind.value, ...sides.map((one) => one.value)].join("\n"));
  }
  follow("pair", (chosen) => {
    const [name, ...wanted] = chosen.split("\n");
    const axis = axes.includes(name) ? pairs.axes.indexOf(name) : -1;
    const values = axis < 0 ? pairs.entries.map((entry) => entry.label) : valuesOf(axis);
    if (kind.dataset.listed !== `${axis}`) {
      for (const side of sides) {
        side.replaceChildren(...values.map((value) => new Option(value || "not set", value)));
      }
    }
    [kind.value, kind.dataset.listed] = [pairs.axes[axis] ?? "", `${axis}`];
    sides.forEach((side, which) => {
      const found = values.indexOf(wanted[which]);
      side.selectedIndex = found >= 0 ? found : axis < 0 ? pairs.first[which] : which;
    });
    const groups =
      axis < 0
        ? [sides.map((side) => [pairs.entries[side.selectedIndex]])]
        : matched(pairs, axis, sides.map((side) => side.value));
    body.replaceChildren(...pairs.measures.flatMap((measure, at) => pairRow(groups, measure, at)));
    const [a, b] = sides.map((side) => (axis < 0 ? "" : `${name}=`) + side.selectedOptions[0].text);
    const means = axis >= 0 && groups.flat(2).length > 2;
    const how = !body.rows.length
      ? " They were never measured at the same work, with the other settings alike."
      : means
        ? ` These are means over ${groups.flat(2).length} configurations, paired so that their other settings are alike.`
        : "";
    const also = axis < 0 ? [] : companions(pairs, axis, sides.map((side) => side.value));
    const confounded = also.length ? ` They also differ in ${also.join(" and ")}.` : "";
    said.textContent = `A is ${a}, and B is ${b}.${how}${confounded} For a latency, less is better.`;
  });
  addArrowKeys(region);
}

const [pairsPlace, pairsFigures] = ["pairs", "figures"].map((id) => document.getElementById(id));
if (pairsPlace && pairsFigures) addPairs(pairsPlace, JSON.parse(pairsFigures.textContent ?? ""));
