"use strict";
// Names are hostile, so they reach the page only as text nodes. The page's policy forbids the other ways.

const PAGE_SIZE = 25;
const STATUS_ORDER = ["high", "medium", "low", "info", "error", "skipped"];

const byId = (id) => document.getElementById(id);
const number = (n) => n.toLocaleString("en-US");

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function size(bytes) {
  if (bytes < 0) return "";
  if (bytes < 1024) return `${bytes} B`;
  const power = Math.floor(Math.log2(bytes) / 10);
  return `${(bytes / 1024 ** power).toFixed(1)} ${" KMGTPE"[power]}iB`;
}

let noticeTimer;
async function copy(command) {
  const notice = byId("notice");
  clearTimeout(noticeTimer);
  notice.textContent = command;
  try {
    await navigator.clipboard.writeText(command);
    notice.textContent = `Copied: ${command}`;
    noticeTimer = setTimeout(() => notice.replaceChildren(), 4000);
  } catch {
    // Plain HTTP has no clipboard. The command stays selected, to be copied by hand.
    getSelection().selectAllChildren(notice);
  }
}

function detailRow(row, advice) {
  const list = element("dl", "");
  for (const [term, words] of [["Runs in", advice.engines], ["Reason", advice.reason], ["Remedy", advice.remedy]]) {
    if (words) list.append(element("dt", "", term), element("dd", "", words));
  }
  const cell = element("td", "", list);
  cell.colSpan = 6;
  if (row.command) {
    const button = element("button", "button screen", "Copy");
    button.dataset.copy = row.command;
    cell.append(element("p", "command", element("code", "", row.command), button));
  }
  return element("tr", "detail", cell);
}

function tableRow(row, advice) {
  const name = element("button", "", element("code", "", row.name));
  const types = [element("code", "", row.stored)];
  if (row.real !== row.stored) types.push(element("span", "arrow", " → "), element("code", "", row.real));
  const tr = element("tr", "",
    element("td", "", element("span", `status ${row.status}`, row.status)),
    element("td", "", name),
    element("td", "", ...row.rules.split(" ").map((rule) => element("div", "", rule))),
    element("td", "", ...types),
    element("td", "number date", size(row.size)),
    element("td", "date", row.modified.slice(0, 10)));
  name.setAttribute("aria-expanded", false);
  name.addEventListener("click", () => {
    const open = name.getAttribute("aria-expanded") === "true";
    name.setAttribute("aria-expanded", !open);
    if (open) tr.nextSibling.remove();
    else tr.after(detailRow(row, advice));
  });
  return tr;
}

function startTable({ rows, advice }) {
  const table = byId("table");
  let matching = rows;
  let first = 0;

  function show() {
    const page = matching.slice(first, first + PAGE_SIZE);
    table.tBodies[0].replaceChildren(...page.map((row) => tableRow(row, advice[row.advice])));
    byId("shown").textContent = page.length
      ? `${number(first + 1)} to ${number(first + page.length)} of ${number(matching.length)}`
      : "No object in this table matches.";
    // A disabled button would drop the keyboard's focus.
    byId("previous").setAttribute("aria-disabled", first === 0);
    byId("following").setAttribute("aria-disabled", first + PAGE_SIZE >= matching.length);
  }

  function filter() {
    const words = byId("search").value.toLowerCase().split(/\s+/);
    const status = byId("status").value;
    const rule = byId("rule").value;
    const onlyDangerous = byId("only-dangerous").checked;
    matching = rows.filter((row) =>
      (!status || row.status === status) && (!rule || row.rules.split(" ").includes(rule)) &&
      (!onlyDangerous || row.dangerous) && words.every((word) => row.words.includes(word)));
    first = 0;
    show();
  }

  function sort(button) {
    const field = button.dataset.sort;
    const key = (row) => (field === "status" ? STATUS_ORDER.indexOf(row.status) : row[field]);
    const sign = button.parentNode.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const th of table.tHead.rows[0].cells) th.removeAttribute("aria-sort");
    button.parentNode.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    rows.sort((a, b) => sign * ((key(a) > key(b)) - (key(a) < key(b))));
    filter();
  }

  function turn(step) {
    if (first + step >= 0 && first + step < matching.length) first += step;
    show();
  }

  for (const row of rows) row.words = [row.name, row.rules, row.stored, row.real, row.modified].join("\n").toLowerCase();
  const statuses = STATUS_ORDER.filter((status) => rows.some((row) => row.status === status));
  const rules = [...new Set(rows.flatMap((row) => row.rules.split(" ")))].sort();
  byId("status").append(...statuses.map((status) => new Option(status)));
  byId("rule").append(...rules.map((rule) => new Option(rule)));

  document.querySelector(".filters").addEventListener("input", filter);
  for (const button of table.querySelectorAll("[data-sort]")) button.addEventListener("click", () => sort(button));
  byId("previous").addEventListener("click", () => turn(-PAGE_SIZE));
  byId("following").addEventListener("click", () => turn(PAGE_SIZE));
  filter();
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-copy]");
  if (button) copy(button.dataset.copy);
  else if (target !== byId("notice")) byId("notice").replaceChildren();
});

// Paper cannot be unfolded.
let unfolded = [];
addEventListener("beforeprint", () => {
  unfolded = [...document.querySelectorAll("details:not([open])")];
  for (const details of unfolded) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of unfolded) details.open = false;
});

if (byId("table")) startTable(JSON.parse(byId("data").textContent));
