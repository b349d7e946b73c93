// @ts-check
// What the reader has chosen lives in the address, so that Back and a pasted link work.
"use strict";

/** @type {(() => void)[]} */
const views = [];
let choices = new URLSearchParams(location.search);
let lastChosen = "";

/** Shows what is chosen under this name, now and whenever it changes.
 * @param {string} name @param {(value: string) => void} show */
function follow(name, show) {
  /** @type {string | undefined} */
  let shown;
  const view = () => {
    const value = choices.get(name) ?? "";
    if (value !== shown) show((shown = value));
  };
  views.push(view);
  view();
}

/** A link then opens at `place`. What is chosen by typing or by the arrow keys comes in a `stream`,
 * which is one step for Back.
 * @param {string} name @param {string} value @param {Element} place @param {boolean} [stream] */
function choose(name, value, place, stream) {
  if (value) choices.set(name, value);
  else choices.delete(name);
  const address = new URL(location.href);
  address.search = choices.toString();
  address.hash = place.id;
  try {
    history[stream && lastChosen === name ? "replaceState" : "pushState"](null, "", address);
  } catch {
    // A mail program's preview has no address of its own.
  }
  lastChosen = name;
  views.forEach((view) => view());
}

addEventListener("popstate", () => {
  [choices, lastChosen] = [new URLSearchParams(location.search), ""];
  views.forEach((view) => view());
});

/** @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag @param {Partial<HTMLElementTagNameMap[K] & {role: string}>} properties
 * @param {(Node | string)[]} children */
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Without the unit below it.
 * @param {Element | undefined} header */
function headingOf(header) {
  return (header?.querySelector("button") ?? header)?.firstChild?.textContent?.trim() ?? "";
}

/** The text of a cell, without a description below it.
 * @param {Element} cell */
function nameIn(cell) {
  return [...cell.childNodes].map((node) => (node.nodeName === "SMALL" ? "" : node.textContent)).join("");
}
