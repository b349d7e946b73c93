// @ts-check
// Tabs over the plots, a button that copies code, and the way in for a shared link.
"use strict";

/** @param {Element} group */
function addTabs(group) {
  const tabs = [...group.querySelectorAll("section")];
  if (tabs.length < 2) return;
  const names = tabs.map((tab) => tab.dataset.name ?? "");
  const buttons = names.map((name) => make("button", { onclick: () => choose(group.id, name, group) }, name));
  group.prepend(make("div", { className: "controls", role: "group", ariaLabel: "Which plots" }, ...buttons));
  follow(group.id, (name) => {
    const open = Math.max(0, names.indexOf(name));
    tabs.forEach((tab, place) => tab.classList.toggle("closed", place !== open));
    buttons.forEach((button, place) => (button.ariaPressed = `${place === open}`));
  });
}

/** @param {HTMLPreElement} code */
function addCopyButton(code) {
  const said = make("output", {});
  const onclick = async () => {
    try {
      await navigator.clipboard.writeText(`${code.textContent}\n`);
      said.value = "Copied.";
    } catch {
      // A page that came over plain HTTP has no clipboard.
      getSelection()?.selectAllChildren(code);
      said.value = "It is selected: copy it with Ctrl+C.";
    }
  };
  code.before(make("div", { className: "controls" }, make("button", { onclick }, `Copy ${code.dataset.name}`), said));
}

document.querySelectorAll(".tabs").forEach(addTabs);
[...document.querySelectorAll("pre")].filter((code) => code.dataset.name).forEach(addCopyButton);
const sharing = "The address keeps what you filter, sort and choose here, so you can share it.";
document.querySelector(".contents")?.append(make("p", { className: "caption" }, sharing));
// The controls have moved everything since the browser looked for the place.
if (location.search) document.getElementById(location.hash.slice(1))?.scrollIntoView();
