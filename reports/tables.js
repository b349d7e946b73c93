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

/** @param {HTMLElement} region @param {HTMLTableElement} table @param {HTMLTableRowElement[]} rows */
function addSort(region, table, rows) {
  const sort = `${region.id}.sort`;
  for (const header of table.rows[0].cells) {
    const place = header.cellIndex + 1;
    const first = header.classList.contains("number") ? -place : place;
    const onclick = () => choose(sort, `${Number(choices.get(sort)) === first ? -first : first}`, region);
    header.append(make("button", { onclick }, ...header.childNodes));
  }
  follow(sort, (order) => {
    if (order || table.querySelector("[aria-sort]")) sortRows(table, rows, Number(order));
  });
}

/** A row that was found by its description shows that.
 * @param {HTMLTableRowElement} row @param {boolean} isShown */
function showDescription(row, isShown) {
  row.querySelector(".description")?.remove();
  const words = row.dataset.description;
  if (words && isShown) row.cells[0].append(make("small", { className: "description" }, words));
}

/** @param {HTMLElement} region @param {HTMLTableRowElement[]} rows */
function addFilter(region, rows) {
  const [name, filter] = [`${region.dataset.filter}.filter`, new Filter(region, rows)];
  const setting = rows[0].dataset.settings?.split("\n").find((one) => !one.includes(" "));
  const examples = filter.quantities.slice(0, 1).map(({ key, unit }) => `${key}>${limitIn(unit)[1]}`);
  const input = make("input", {
    type: "search",
    placeholder: ["Filter by words", ...(setting ? [setting] : []), ...examples].join(", "),
    ariaLabel: `Filter ${region.ariaLabel}`,
  });
  input.oninput = () => choose(name, input.value, region, true);
  const [count, said, fold] = [make("output", {}), make("p", { role: "status" }), region.closest("details")];
  const [folded, hits] = [fold?.querySelector("summary"), make("span", {})];
  folded?.append(hits);
  region.before(make("div", { className: "controls filter" }, input, count, said));
  follow(name, (typed) => {
    if (input.value !== typed) input.value = typed;
    const [{ test, notes }, isFiltered] = [filter.read(typed), typed.trim() !== ""];
    rows.forEach((row) => showDescription(row, false));
    const left = new Set(rows.filter(test));
    for (const row of rows) {
      row.hidden = !left.has(row);
      showDescription(row, isFiltered && !row.hidden);
    }
    count.value = isFiltered ? `${left.size} of ${rows.length} rows` : `${rows.length} rows`;
    count.toggleAttribute("data-filtered", isFiltered);
    hits.textContent = isFiltered ? ` (${left.size} pass the filter)` : "";
    said.textContent = notes.join(" ");
  });
}

for (const region of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".interactive"))) {
  const table = /** @type {HTMLTableElement} */ (region.querySelector("table"));
  const rows = [...table.tBodies[0].rows];
  addSort(region, table, rows);
  const siblings = document.querySelectorAll(`[data-filter="${region.dataset.filter}"] tbody tr`);
  if (siblings.length > 2) addFilter(region, rows);
  if (location.hash === `#${region.id}`) region.closest("details")?.setAttribute("open", "");
}
