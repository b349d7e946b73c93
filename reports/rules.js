// @ts-check
// Reads a filter: words, and rules as `--require` spells them.
"use strict";

/** @typedef {{text: string, name: string, sign: string, value: string}} Rule */

const SIZE_UNIT = "[kmgtp]?(?:i?b)?";
/** In seconds.
 * @type {[RegExp, number][]} */
const TIME_UNITS = [
  [/^(us|µs|μs)$/, 1e-6],
  [/^ms$/, 1e-3],
  [/^(s|sec|seconds?)$/, 1],
  [/^(m|min|minutes?)$/, 60],
  [/^(h|hours?)$/, 3600],
  [/^(d|days?)$/, 86400],
  [/^(w|weeks?)$/, 604800],
  [/^(y|years?)$/, 31557600],
];
/** A unit may stand apart from its number. */
const LOOSE_UNIT = `(?<=\\d) (?:${SIZE_UNIT}(?:/s)?|i?ops(?:/s)?|[umµμ]?s|min|h|hours?|days?|years?|%)(?![^\\s,])`;
const RULE = new RegExp(`([^\\s<>=!,]*) ?([<>=]+|!=) ?(1 in [\\d,]*\\d|\\S*(?:${LOOSE_UNIT})?)`, "g");

/** @param {string} typed @returns {{rules: Rule[], words: string[]}} */
function readFilter(typed) {
  const text = typed
    .toLowerCase()
    .replace(/--require|['"]/g, " ")
    .replaceAll("≥", ">=")
    .replaceAll("≤", "<=")
    .replace(/\braid[ -](?=z?\d)/g, "raid")
    // Only mount options have commas of their own.
    .replace(/(?<!options=\S*),(?=[^\s\d])/g, ", ")
    .replace(/\s+/g, " ");
  const rules = [...text.matchAll(RULE)].map(([all, name, sign, value]) => {
    const [whole, limit] = [all, value].map((part) => part.trim().replace(/,$/, ""));
    return { text: whole, name, sign, value: limit };
  });
  return { rules, words: text.replace(RULE, " ").split(/[\s,]+/).filter(Boolean) };
}

/** @param {string} text @returns {[number, string]} A number, or NaN, and its unit. */
function splitAmount(text) {
  const [, number, unit] = text.match(/^([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?) ?(.*)$/) ?? [];
  return [Number(number), unit ?? ""];
}

/** `TB` and `GB` are decimal only in a capacity.
 * @param {string} text @param {boolean} [isCapacity] */
function bytesOf(text, isCapacity) {
  const [count, unit] = splitAmount(text);
  if (!unit || !new RegExp(`^${SIZE_UNIT}$`).test(unit)) return NaN;
  return count * (isCapacity && /^.b$/.test(unit) ? 1000 : 1024) ** "bkmgtp".indexOf(unit[0]);
}

/** @param {string} text */
function secondsOf(text) {
  const [count, unit] = splitAmount(text);
  return count * (TIME_UNITS.find(([spelling]) => spelling.test(unit))?.[1] ?? NaN);
}

/** @param {string} text @param {RegExp} units */
function numberOf(text, units) {
  const [count, unit] = splitAmount(text);
  return units.test(unit) ? count : NaN;
}

/** @param {string} text */
function chanceOf(text) {
  return text.startsWith("1 in ") ? 1 / Number(text.slice(5).replaceAll(",", "")) : numberOf(text, /^%$/) / 100;
}

/** For each unit of a quantity: how a limit is read, which gives NaN if it cannot be, and an example.
 * @type {Record<string, [(text: string) => number, string]>} */
const LIMITS = {
  bytes_per_s: [(text) => bytesOf(text.replace(/\/s$/, "")), "500M/s"],
  ops_per_s: [(text) => numberOf(text, /^(i?ops)?(\/s)?$/), "2000/s"],
  microseconds: [(text) => secondsOf(text) * 1e6, "50ms"],
  bytes: [(text) => bytesOf(text, true), "40TB"],
  hours: [(text) => secondsOf(text) / 3600, "24h"],
  years: [(text) => secondsOf(text) / 31557600, "5y"],
  chance: [chanceOf, "1%"],
  money: [(text) => numberOf(text.replace(/[$€£¥]/g, ""), /^$/), "3000"],
};

/** @param {string} unit */
function limitIn(unit) {
  return LIMITS[unit] ?? [(/** @type {string} */ text) => numberOf(text, /^%?$/), "2"];
}

/** Whether a figure meets a limit. One that is not known, and so NaN, meets none.
 * @type {Record<string, (figure: number, limit: number) => boolean>} */
const SIGNS = {
  "<": (figure, limit) => figure < limit,
  "<=": (figure, limit) => figure <= limit,
  ">": (figure, limit) => figure > limit,
  ">=": (figure, limit) => figure >= limit,
  "=": (figure, limit) => figure === limit,
  "==": (figure, limit) => figure === limit,
  "!=": (figure, limit) => figure < limit || figure > limit,
};
