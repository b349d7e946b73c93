// @ts-check
// Sorting and filtering.
"use strict";

/** `order` is a column's place counted from 1, negative for descending, or 0 for none.
 * @param {HTMLTableElement} table @param {HTMLTableRowElement[]} rows @param {number} order */
function sortRows(table, rows, order) {
  const [headers, column] = [[...table.rows[0].cells], Math.abs(order) - 1];
  headers.forEach((header) => header.removeAttribute("aria-sort"));
  const sorted = [...rows];
  if (headers[column]) {
    headers[column].setAttribute("aria-sort", order < 0 ? "descending" : "ascending");
    const words = new Intl.Collator("en", { numeric: true });
    sorted.sort((first, second) => {
      const [one, other] = [first.cells[column], second.cells[column]];
      // Empty cells go last either way.
      const emptiness = Number(!one.textContent) - Number(!other.textContent);
      const difference = one.dataset.value
        ? Number(one.dataset.value) - Number(other.dataset.value)
        : words.compare(one.textContent ?? "", other.textContent ?? "");
      return emptiness || Math.sign(order) * difference;
    });
  }
  const scroller = /** @type {HTMLElement} */ (table.parentElement);
  const [place, page] = [{ left: scroller.scrollLeft, top: scroller.scrollTop }, scrollY];
  table.tBodies[0].append(...sorted);
  scroller.scrollTo(place);
  scrollTo({ top: page });
}

/** `axis=value` must be that value, or one of several with `|` between them.
 * @param {string} word @param {string[]} settings @param {string} text */
function matches(word, settings, text) {
  const [axis, values] = word.split(/=(.*)/);
  if (!values || !settings.some((setting) => setting.startsWith(`${axis}=`))) {
    // 4K is no part of 64K.
    const before = text.split(word).slice(0, -1);
    return before.some((start) => !(/^\d/.test(word) && /[\d.]$/.test(start)));
  }
  return values.split("|").some((value) => settings.includes(`${axis}=${value}`));
}

/** @param {HTMLElement} region */
function addSortAndFilter(region) {
  const table = /** @type {HTMLTableElement} */ (region.querySelector("table"));
  const rows = [...table.tBodies[0].rows];
  const [sort, filter] = [`${region.id}.sort`, `${region.id}.filter`];
  for (const header of table.rows[0].cells) {
    const place = header.cellIndex + 1;
    const first = header.classList.contains("number") ? -place : place;
    const onclick = () => choose(sort, `${Number(choices.get(sort)) === first ? -first : first}`);
    header.append(make("button", { onclick }, ...header.childNodes));
  }
  follow(sort, (order) => {
    if (order || table.querySelector("[aria-sort]")) sortRows(table, rows, Number(order));
  });
  if (rows.length < 3) return;

  const example = rows[0].dataset.settings?.split("\n").find((setting) => !setting.includes(" "));
  const input = make("input", {
    type: "search",
    placeholder: example ? `Filter by text, or like ${example}` : "Filter by text",
    ariaLabel: `Filter ${region.ariaLabel}`,
  });
  input.oninput = () => choose(filter, input.value, true);
  const count = make("output", {});
  region.before(make("div", { className: "controls" }, input, count));
  follow(filter, (typed) => {
    if (input.value !== typed) input.value = typed;
    const words = typed.toLowerCase().replace(/\s*=\s*/g, "=").split(/\s+/).filter(Boolean);
    /** @param {HTMLTableRowElement} row */
    const isWanted = (row) => {
      const settings = `${region.dataset.settings}\n${row.dataset.settings}`.toLowerCase().split("\n");
      const text = [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
      return words.every((word) => matches(word, settings, text));
    };
    rows.forEach((row) => (row.hidden = words.length > 0 && !isWanted(row)));
    const left = rows.filter((row) => !row.hidden).length;
    count.value = words.length ? `${left} of ${rows.length} rows` : `${rows.length} rows`;
    count.toggleAttribute("data-filtered", words.length > 0);
  });
}

/** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".interactive")).forEach(addSortAndFilter);
