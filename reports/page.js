// @ts-check
"use strict";

/** @param {Element} group */
function addTabs(group) {
  const tabs = [...group.querySelectorAll("section")];
  if (tabs.length < 2) return;
  const bar = document.createElement("nav");
  const buttons = tabs.map((tab) => {
    const button = bar.appendChild(document.createElement("button"));
    button.textContent = tab.dataset.name ?? "";
    button.onclick = () => {
      tabs.forEach((other) => other.classList.toggle("closed", other !== tab));
      buttons.forEach((other) => other.setAttribute("aria-pressed", String(other === button)));
    };
    return button;
  });
  group.prepend(bar);
  buttons[0].click();
}

/** @param {HTMLTableElement} table @param {HTMLTableCellElement} header */
function sortBy(table, header) {
  const numeric = header.classList.contains("number");
  const was = header.getAttribute("aria-sort");
  const descending = was ? was === "ascending" : numeric;
  table.querySelectorAll("th").forEach((other) => other.removeAttribute("aria-sort"));
  header.setAttribute("aria-sort", descending ? "descending" : "ascending");

  const words = new Intl.Collator("en", { numeric: true });
  const cells = [...table.tBodies[0].rows].map((row) => row.cells[header.cellIndex]);
  cells.sort((one, other) => {
    // Empty cells go last either way.
    const emptiness = Number(!one.textContent) - Number(!other.textContent);
    const order = numeric
      ? Number(one.dataset.value ?? 0) - Number(other.dataset.value ?? 0)
      : words.compare(one.textContent ?? "", other.textContent ?? "");
    return emptiness || (descending ? -order : order);
  });
  table.tBodies[0].append(...cells.flatMap((cell) => cell.parentElement ?? []));
}

/** @param {HTMLInputElement} filter */
function addSortAndFilter(filter) {
  const table = filter.nextElementSibling?.querySelector("table");
  if (!table) return;
  for (const header of table.querySelectorAll("th")) {
    header.tabIndex = 0;
    header.onclick = () => sortBy(table, header);
    header.addEventListener("keydown", (event) => event.key === "Enter" && header.click());
  }
  filter.oninput = () => {
    const wanted = filter.value.toLowerCase().split(" ");
    for (const row of table.tBodies[0].rows) {
      const text = [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
      row.hidden = !wanted.every((word) => text.includes(word));
    }
  };
}

document.querySelectorAll(".tabs").forEach(addTabs);
document.querySelectorAll("input").forEach(addSortAndFilter);
