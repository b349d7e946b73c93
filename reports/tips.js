// @ts-check
// A point, a bar or a cell tells its value to a pointer, a finger and the keyboard.
"use strict";

const TELLING = ".marks rect, td[title], td[data-tip]";
const tip = document.body.appendChild(make("div", { id: "tip", role: "tooltip", hidden: true }));

/** The title is taken away, or the browser would show it as well.
 * @param {HTMLElement | SVGElement} mark */
function tipOf(mark) {
  const title = mark.querySelector("title");
  if (title) {
    mark.dataset.tip = title.textContent ?? "";
    mark.setAttribute("role", "img");
    mark.setAttribute("aria-label", mark.dataset.tip);
    title.remove();
  } else if (mark instanceof HTMLTableCellElement && mark.title) {
    const row = /** @type {HTMLTableRowElement} */ (mark.parentElement);
    const names = [...row.cells].slice(0, mark.cellIndex);
    const figure = row.closest("table")?.rows[0].cells[1].textContent === "figure" ? 2 : 1;
    const whose = names.slice(0, figure).map((cell) => cell.textContent);
    const column = row.closest("table")?.rows[0].cells[mark.cellIndex];
    const name = (column?.querySelector("button") ?? column)?.firstChild?.textContent?.trim();
    mark.dataset.tip = `${whose.join(", ")}\n${name}: ${mark.title}`;
    mark.setAttribute("aria-description", mark.title);
    mark.removeAttribute("title");
  }
  return mark.dataset.tip ?? "";
}

/** @param {EventTarget | null} target */
function tell(target) {
  const mark = target instanceof Element ? target.closest(TELLING) : null;
  tip.hidden = !mark;
  if (!(mark instanceof HTMLElement || mark instanceof SVGElement)) return;
  tip.textContent = tipOf(mark);
  tip.style.left = "0";
  const box = mark.getBoundingClientRect();
  const farthest = document.documentElement.clientWidth - tip.offsetWidth - 8;
  const left = Math.min(box.left + (box.width - tip.offsetWidth) / 2, farthest);
  const top = box.top > tip.offsetHeight + 8 ? box.top - tip.offsetHeight - 6 : box.bottom + 6;
  tip.style.left = `${scrollX + Math.max(8, left)}px`;
  tip.style.top = `${scrollY + top}px`;
}

/** The mark that an arrow key leads to. In a table, up and down keep to the column.
 * @param {Element} group @param {Element} from @param {string} key */
function neighbour(group, from, key) {
  const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[key];
  if (!step) return undefined;
  const column = from instanceof HTMLTableCellElement && /Up|Down/.test(key) ? from.cellIndex : -1;
  const marks = [...group.querySelectorAll(TELLING)].filter(
    (mark) =>
      !mark.closest("[hidden]") &&
      (column < 0 || (mark instanceof HTMLTableCellElement && mark.cellIndex === column)),
  );
  return marks[marks.indexOf(from) + step];
}

/** A plot or a table is one stop for Tab, and the arrow keys go through it.
 * @param {Element} group */
function addArrowKeys(group) {
  if (!group.querySelector(TELLING)) return;
  if (group instanceof SVGElement) {
    group.tabIndex = 0;
    group.setAttribute("role", "group");
    group.setAttribute("aria-label", "Its values, by the arrow keys");
  }
  group.addEventListener("keydown", (event) => {
    if (!(event instanceof KeyboardEvent && event.target instanceof Element) || event.altKey) return;
    const next = neighbour(group, event.target, event.key);
    if (!(next instanceof HTMLElement || next instanceof SVGElement)) return;
    event.preventDefault();
    tipOf(next);
    next.tabIndex = -1;
    next.focus();
  });
}

for (const name of ["pointerover", "click", "focusin"]) {
  document.addEventListener(name, (event) => tell(event.target));
}
document.addEventListener("keydown", (event) => event.key === "Escape" && tell(null));
document.querySelectorAll("svg, .table").forEach(addArrowKeys);
