// @ts-check
// Added to a report by browser.rs. It uses the page as a reader would, and leaves what it saw.
"use strict";

{
  const table = /** @type {HTMLTableElement} */ (document.querySelector(".interactive table"));
  const filter = /** @type {HTMLInputElement} */ (document.querySelector("input"));
  const headers = [...table.querySelectorAll("th")];
  const column = headers.findIndex((header) => header.textContent?.endsWith("ops/s"));

  /** @returns {string} */
  const rates = () =>
    [...table.tBodies[0].rows]
      .filter((row) => row.offsetHeight > 0)
      .map((row) => row.cells[column].textContent)
      .join(" ");

  /** @type {string[]} */
  const seen = [];
  for (let click = 0; click < 2; click++) {
    headers[column].click();
    seen.push(rates());
  }
  filter.value = "16k";
  filter.dispatchEvent(new Event("input"));
  seen.push(rates());
  seen.push(`${performance.getEntriesByType("resource").length} requests`);
  document.title = seen.join(", ");
}
