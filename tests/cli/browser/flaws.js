// @ts-check
// What a reader would find wrong with the layout of a page, in words.
"use strict";

/** @param {string} selector */
function seen(selector) {
  return [...document.querySelectorAll(selector)].filter((one) => one.getClientRects().length);
}

/** Numbers anywhere, and on paper also words and the options of commands. */
function splitWords() {
  const number = /(?<![\w.-])[+-]?\d[\d,.]*\d%?(?![\w-])/g;
  const word = /(?<!\S)[\w=.,%+-]{2,24}(?!\S)/g;
  const isPaper = matchMedia("print").matches;
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const split = [];
  while (texts.nextNode()) {
    const text = texts.currentNode;
    if (text.parentElement?.closest(isPaper ? "script, svg" : "pre, script, svg")) continue;
    const pattern = isPaper && text.parentElement?.closest("table, pre") ? word : number;
    for (const found of text.textContent?.matchAll(pattern) ?? []) {
      const range = new Range();
      range.setStart(text, found.index ?? 0);
      range.setEnd(text, range.startOffset + found[0].length);
      const lines = new Set([...range.getClientRects()].map((box) => Math.round(box.top)));
      if (lines.size > 1) split.push(`${found[0]} is split across lines`);
    }
  }
  return split;
}

function tooSmallOrWide() {
  const small = seen("td, th, th small, pre, p").filter((one) => parseFloat(getComputedStyle(one).fontSize) < 11);
  const wide = seen("td").filter((cell) => cell.clientWidth > document.documentElement.clientWidth);
  const low = seen("nav a").filter((link) => link.getBoundingClientRect().height < 24);
  return [...small, ...wide, ...low].map((one) => `${one.textContent} is too small or too wide`);
}

function cutOff() {
  const edge = document.documentElement.clientWidth;
  const scrolls = !matchMedia("print").matches;
  const flaws = document.documentElement.scrollWidth > edge ? ["the page scrolls sideways"] : [];
  for (const box of seen(scrolls ? "pre, figure" : "pre, figure, .table")) {
    const overflows = box.scrollWidth > box.clientWidth + 1 || box.scrollHeight > box.clientHeight + 1;
    if (overflows) flaws.push(`${box.tagName} ${box.ariaLabel} is cut off`);
  }
  for (const label of seen("svg text")) {
    const [box, plot] = [label, label.closest("svg") ?? label].map((one) => one.getBoundingClientRect());
    if (box.left < plot.left - 1 || box.right > plot.right + 1) flaws.push(`${label.textContent} leaves its plot`);
  }
  return flaws;
}

function tableFlaws() {
  return [...document.querySelectorAll("table")].flatMap((table) => {
    const rows = [...table.tBodies[0].rows];
    const empty = [...table.rows[0].cells].filter((head) => rows.every((row) => !row.cells[head.cellIndex]?.textContent));
    const areDistinct = new Set(rows.map((row) => row.textContent)).size === rows.length;
    return [...empty.map((head) => `${head.textContent} is empty`), ...(areDistinct ? [] : ["two rows are alike"])];
  });
}

function flaws() {
  const backticks = seen("p, h2, td").filter((one) => one.textContent?.includes("`"));
  return [...cutOff(), ...splitWords(), ...tooSmallOrWide(), ...tableFlaws(), ...backticks.map((one) => `backticks in ${one.textContent}`)];
}
