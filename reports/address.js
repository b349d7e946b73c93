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

/** All that is typed into one field is one step for Back.
 * @param {string} name @param {string} value @param {boolean} [isTyped] */
function choose(name, value, isTyped) {
  if (value) choices.set(name, value);
  else choices.delete(name);
  const address = new URL(location.href);
  address.search = choices.toString();
  try {
    history[isTyped && lastChosen === name ? "replaceState" : "pushState"](null, "", address);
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
