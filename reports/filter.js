// @ts-check
// Which rows of a table a filter leaves, and what it has to say of the parts that it cannot use.
"use strict";

/** @typedef {(row: HTMLTableRowElement) => boolean} Test */
/** Without a test, the rule was not understood.
 * @typedef {{test?: Test, note?: string}} Reading */
/** @typedef {{key: string, unit: string, place: number}} Field */

/** 4K is no part of 64K, nor raid1 of raid10.
 * @param {string} word */
function asWholeWord(word) {
  const escaped = word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  return new RegExp(`(?<![\\p{L}\\p{N}_]|\\d\\.)${escaped}(?![\\p{L}\\p{N}_]|\\.\\d)`, "iu");
}

/** @param {HTMLElement} element @returns {string[][]} Each axis with its value. */
function settingsOf(element) {
  const lines = element.dataset.settings?.toLowerCase().split("\n") ?? [];
  return lines.map((line) => line.split(/=(.*)/, 2));
}

/** @param {HTMLTableRowElement} row */
function wordsOf(row) {
  const texts = [...row.cells].filter((cell) => !cell.dataset.value).map((cell) => cell.textContent);
  return [...texts, row.dataset.description, ...settingsOf(row).map(([, value]) => value)].join("\n");
}

class Filter {
  /** @param {HTMLElement} region @param {HTMLTableRowElement[]} rows */
  constructor(region, rows) {
    this.rows = rows;
    this.shared = settingsOf(region);
    /** @type {{key: string, unit: string}[]} */
    const quantities = JSON.parse(region.dataset.quantities ?? "[]");
    this.quantities = quantities.map(({ key, unit }, place) => ({ key: key.toLowerCase(), unit, place }));
    this.columns = [...region.querySelectorAll("th")].map((header, place) => ({
      key: (header.dataset.key ?? headingOf(header).replaceAll(" ", "_")).toLowerCase(),
      unit: header.querySelector("small")?.textContent ?? "",
      isNumber: header.classList.contains("number"),
      place,
    }));
  }

  /** @param {string} typed @returns {{test: Test, notes: string[]}} */
  read(typed) {
    const { rules, words } = readFilter(typed);
    const terms = [
      ...rules.map((rule) => ({ text: rule.text, ...this.ofRule(rule) })),
      ...words.map((word) => ({ text: word, ...this.ofWord(word) })),
    ];
    const notes = terms.flatMap(({ text, test, note }) => {
      if (!test) return [`“${text}” was not understood, and is left out: ${note}.`];
      return [...(note ? [note] : []), ...(this.rows.some(test) ? [] : [`No row has “${text}”.`])];
    });
    return { test: (row) => terms.every(({ test }) => !test || test(row)), notes: [...new Set(notes)] };
  }

  /** @param {string} word @returns {Reading} */
  ofWord(word) {
    const patterns = word.split("|").filter(Boolean).map(asWholeWord);
    return { test: (row) => patterns.some((pattern) => pattern.test(wordsOf(row))) };
  }

  /** @param {Rule} rule @returns {Reading} */
  ofRule(rule) {
    if (!rule.name || !rule.value || !SIGNS[rule.sign]) return { note: "a rule is a name, one of < <= = != >= >, and a value" };
    const name = rule.name.replace(/\.rate$/, "").replace(/^param_/, "");
    const [quantities, columns] = [named(this.quantities, name), named(this.columns, name)];
    // A bare number is read as the table shows it.
    const isAsShown = columns.length > 0 && (/^[\d.]+$/.test(rule.value) || !quantities.length);
    if (quantities.length && !(isAsShown && columns.some(({ unit }) => !/ops/i.test(unit)))) {
      return this.ofQuantities(rule, quantities);
    }
    if (columns.length) return columns[0].isNumber ? this.ofNumbers(rule, columns) : this.ofText(rule, columns[0]);
    const axes = new Set([...this.shared, ...this.rows.flatMap(settingsOf)].map(([axis]) => axis));
    if (axes.has(name)) return this.ofSetting({ ...rule, name });
    const own = this.rows.flatMap(settingsOf).map(([axis]) => axis);
    const known = new Set([...own, ...[...this.columns, ...this.quantities].map(({ key }) => key)]);
    return { note: `this table knows ${[...known].slice(0, 30).join(", ")}` };
  }

  /** @param {Rule} rule @param {Field[]} fields @returns {Reading} */
  ofQuantities({ name, sign, value }, fields) {
    const limits = fields.map((field) => ({ ...field, limit: limitIn(field.unit)[0](value) }));
    const usable = limits.filter(({ limit }) => !Number.isNaN(limit));
    if (!usable.length) return { note: `write it like ${name}${sign}${limitIn(fields[0].unit)[1]}` };
    return {
      test: (row) => {
        const values = row.dataset.values?.split(" ") ?? [];
        return usable.every(({ place, limit }) => SIGNS[sign](Math.fround(Number(values[place])), Math.fround(limit)));
      },
    };
  }

  /** @param {Rule} rule @param {Field[]} columns @returns {Reading} */
  ofNumbers({ name, sign, value }, columns) {
    const [[limit, typed], { unit }] = [splitAmount(value), columns[0]];
    if (Number.isNaN(limit) || !["", "%", unit.toLowerCase()].includes(typed)) {
      return { note: `${name} takes a plain number${unit && ` of ${unit}`}` };
    }
    /** @param {HTMLTableCellElement} cell */
    const shown = (cell) => parseFloat(cell.textContent?.replace(/^\*/, "") ?? "");
    return {
      test: (row) => columns.every(({ place }) => SIGNS[sign](shown(row.cells[place]), limit)),
      note: /\/s$|^[µm]?s$/.test(unit) && !typed ? `${name} is taken in ${unit}.` : undefined,
    };
  }

  /** @param {Rule} rule @param {Field} column @returns {Reading} */
  ofText({ name, sign, value }, { place }) {
    if (/[<>]/.test(sign)) return { note: `${name} is no number, so use = or !=` };
    const patterns = value.split("|").map(asWholeWord);
    return { test: (row) => patterns.some((one) => one.test(row.cells[place].textContent ?? "")) !== (sign === "!=") };
  }

  /** @param {Rule} rule @returns {Reading} */
  ofSetting({ name, sign, value }) {
    /** @param {HTMLTableRowElement} row */
    const own = (row) => [...this.shared, ...settingsOf(row)].find(([axis]) => axis === name)?.[1] ?? "";
    /** @param {string} text */
    const magnitude = (text) => bytesOf(text) || numberOf(text, /^%?$/);
    if (!/[<>]/.test(sign)) {
      /** @param {string} one */
      const isWanted = (one) => value.split("|").some((other) => one === other || magnitude(one) === magnitude(other));
      return { test: (row) => isWanted(own(row)) !== (sign === "!=") };
    }
    const example = this.rows.map(own).find((one) => !Number.isNaN(magnitude(one)));
    if (!example) return { note: `${name} is no number, so use = or !=` };
    if (Number.isNaN(magnitude(value)) || Number.isNaN(bytesOf(value)) !== Number.isNaN(bytesOf(example))) {
      return { note: `write it like ${name}${sign}${example.toUpperCase()}` };
    }
    return { test: (row) => SIGNS[sign](magnitude(own(row)), magnitude(value)) };
  }
}

/** A name also covers the workloads that its lists made, as `db` does `db-4K` and `db-64K`.
 * @template {Field} F @param {F[]} fields @param {string} name */
function named(fields, name) {
  const exact = fields.filter(({ key }) => key === name);
  const [stem, figure = ""] = name.split(/(?=\.[^.]*$)/);
  const isOfFamily = (/** @type {F} */ { key }) =>
    key.startsWith(`${stem}-`) && (figure ? key.endsWith(figure) : !key.includes("."));
  return exact.length ? exact : fields.filter(isOfFamily);
}
