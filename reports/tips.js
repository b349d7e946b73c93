// @ts-check
// A point, a bar or a cell tells its value to a pointer, a finger and the keyboard.
"use strict";

const TELLING = ".marks rect, td[title], td[data-tip]";
const tip = document.body.appendChild(make("div", { id: "tip", role: "tooltip", hidden: true }));
/** In pixels, how far from a point a pointer still means it. */
const NEAR = 14;
/** The mark that the tip is about, and where on the page it was.
 * @type {{mark: Element, spot: string} | undefined} */
let told;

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
    const whose = names.slice(0, figure).map(nameIn);
    const name = headingOf(row.closest("table")?.rows[0].cells[mark.cellIndex]);
    mark.dataset.tip = `${whose.join(", ")}\n${name}: ${mark.title}`;
    mark.setAttribute("aria-description", mark.title);
    mark.removeAttribute("title");
  }
  return mark.dataset.tip ?? "";
}

/** @param {Element} mark */
function spotOf(mark) {
  const { left, top } = mark.getBoundingClientRect();
  return `${Math.round(left + scrollX)} ${Math.round(top + scrollY)}`;
}

/** What is under a pointer or, in a plot, the nearest point.
 * @param {MouseEvent} event */
function pointedAt({ target, clientX, clientY }) {
  if (!(target instanceof SVGElement) || target.closest(TELLING)) return target;
  const marks = [...(target.closest("svg")?.querySelectorAll(TELLING) ?? [])].map((mark) => {
    const { left, top, width, height } = mark.getBoundingClientRect();
    return { mark, distance: Math.hypot(left + width / 2 - clientX, top + height / 2 - clientY) };
  });
  return marks.filter(({ distance }) => distance < NEAR).sort((a, b) => a.distance - b.distance)[0]?.mark ?? null;
}

/** @param {EventTarget | null} target */
function tell(target) {
  const mark = target instanceof Element ? target.closest(TELLING) : null;
  tip.hidden = !mark;
  told = mark ? { mark, spot: spotOf(mark) } : undefined;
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
    next.focus({ preventScroll: true });
    if (group instanceof HTMLElement) {
      // The first column stays where it is, and would cover the cell.
      group.style.scrollPaddingLeft = `${group.querySelector("th")?.offsetWidth}px`;
    }
    next.scrollIntoView({ block: "nearest", inline: "nearest" });
    tell(next);
  });
}

document.addEventListener("pointermove", (event) => tell(pointedAt(event)));
document.addEventListener("click", (event) => tell(pointedAt(event)));
document.addEventListener("focusin", (event) => tell(event.target));
// A table that scrolls takes the cell away from under its tip.
document.addEventListener("scroll", () => told && told.spot !== spotOf(told.mark) && tell(null), true);
document.addEventListener("keydown", (event) => event.key === "Escape" && tell(null));
document.querySelectorAll("svg, .table").forEach(addArrowKeys);
