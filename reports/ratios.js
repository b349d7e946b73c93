// @ts-check
// One figure of two sides: their ratio, and whether that is clear.
"use strict";

/** @typedef {[estimate: number, halfWidth: number | null, isSpoiled: number, flags: string[]]} Figure */
/** @typedef {{label: string, name: string, description: string | null, verdict: number, tied: boolean,
 *   tool: string | null, values: string[], figures: (Figure | null)[]}} Side */
/** @typedef {{name: string, unit: string, lower_is_better: boolean, needs_one_tool: boolean}} Measure */
/** How a ranking judges two of its rows.
 * @typedef {{widening: number, areTied: boolean}} Contest */

/** An interval wider than this, on the log scale, could hide a difference that matters. */
const VAGUE = Math.log(1.25);

/** The geometric mean of independent figures.
 * @param {Figure[]} figures @returns {Figure} */
function meanOf(figures) {
  const logs = figures.reduce((sum, [estimate]) => sum + Math.log(estimate), 0);
  const squares = figures.reduce((sum, [, half]) => sum + (half ?? NaN) ** 2, 0);
  const half = Number.isNaN(squares) ? null : Math.sqrt(squares) / figures.length;
  const flags = [...new Set(figures.flatMap((one) => one[3]))];
  return [Math.exp(logs / figures.length), half, Math.max(...figures.map((one) => one[2])), flags];
}

/** @param {number} value @param {number} digits */
function rounded(value, digits) {
  return value >= 10 ** digits ? value.toFixed(0) : value.toPrecision(digits);
}

/** @param {Figure} figure @param {string} unit */
function figureCell([estimate, half, isSpoiled, flags], unit) {
  const bounds = [-1, 1].map((sign) => rounded(estimate * Math.exp(sign * (half ?? 0)), 5));
  const range = half === null ? "no interval without repeats" : `95% interval ${bounds.join(" to ")}`;
  const mark = isSpoiled ? "!" : flags.length ? "*" : "";
  const cell = make("td", { title: `${rounded(estimate, 5)} ${unit} (${range})` }, mark + rounded(estimate, 3));
  cell.dataset.value = `${estimate}`;
  return cell;
}

/** @param {Side[][][]} groups @param {Measure} measure @param {number} place @param {Contest} [contest] */
function pairRow(groups, measure, place, contest) {
  const name = make("td", {}, `${measure.name} (${measure.unit})`);
  const all = groups.map((sides) => sides.map((side) => side.map((one) => one.figures[place]).flatMap((one) => (one ? [one] : []))));
  const measured = all.filter((sides) => sides.every((side) => side.length));
  if (!measured.length) {
    const own = [0, 1].map((side) => all.flatMap((sides) => sides[side]));
    const cells = own.map((side) => (side.length ? figureCell(meanOf(side), measure.unit) : make("td", {})));
    const why = own.every((side) => side.length) ? "never with the other settings alike" : `only ${own[0].length ? "A" : "B"} has it`;
    const verdict = make("td", {}, `cannot tell: ${why}`);
    return own.flat().length ? [make("tr", {}, name, ...cells, make("td", {}), verdict)] : [];
  }
  const [one, other] = [0, 1].map((side) => meanOf(measured.map((sides) => meanOf(sides[side]))));
  const ratio = one[0] / other[0];
  const half = one[1] === null || other[1] === null ? null : Math.hypot(one[1], other[1]) * (contest?.widening ?? 1);
  const isBetter = ratio > 1 !== measure.lower_is_better;
  const verdict = make("td", {});
  const tools = new Set(groups.flat(2).map((side) => side.tool));
  if (one[2] || other[2]) verdict.append("cannot tell: flagged");
  else if (measure.needs_one_tool && tools.size > 1) verdict.append("cannot tell: different tools");
  else if (half === null) verdict.append("cannot tell: too few repeats");
  else if (contest?.areTied) verdict.append("tied");
  else if (Math.abs(Math.log(ratio)) <= half + 0.001) {
    verdict.append(half > VAGUE ? "cannot tell: too noisy" : "no clear difference");
  } else {
    verdict.className = isBetter ? "better" : "worse";
    verdict.append(`${isBetter ? "A" : "B"} is clearly better`);
  }
  const flags = new Set([...one[3], ...other[3]]);
  if (flags.size) verdict.append(` (${[...flags].join(", ")})`);
  const figures = [one, other].map((side) => figureCell(side, measure.unit));
  return [make("tr", {}, name, ...figures, figureCell([ratio, half, 0, []], "times"), verdict)];
}
