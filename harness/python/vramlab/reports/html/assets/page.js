// What every page has: the theme, tabs, filters, stacks and copying; and helpers for the pictures.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const contentOf = (figure) => JSON.parse(figure.querySelector(".content").textContent);
const grouped = (number) => number.toLocaleString("en");

// `spec` is a name with any classes. Children that are strings stay text.
function element(spec, attributes = {}, ...children) {
  const [name, ...classes] = spec.split(".");
  const made = ["svg", "line"].includes(name)
    ? document.createElementNS("http://www.w3.org/2000/svg", name)
    : document.createElement(name);
  made.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  made.append(...children);
  return made;
}

function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  const unit = [bytes === 1 ? "byte" : "bytes", "KiB", "MiB", "GiB", "TiB"][power];
  return `${Number((bytes / 1024 ** power).toFixed(2))} ${unit}`;
}

// A picture in a closed part has no width, and so costs nothing until it is opened.
function onWidth(figure, draw) {
  let width = 0;
  new ResizeObserver(() => {
    if (!figure.clientWidth || figure.clientWidth === width) return;
    width = figure.clientWidth;
    requestAnimationFrame(() => draw(width));
  }).observe(figure);
}

// Where a key takes `index` among `count` things, or undefined.
function moved(event, index, count) {
  const leap = Math.ceil(count / 20);
  const step = event.shiftKey ? leap : 1;
  const moves = { ArrowLeft: -step, ArrowRight: step, PageUp: -leap, PageDown: leap, Home: -count, End: count };
  if (!(event.key in moves) || event.altKey || event.ctrlKey || event.metaKey) return undefined;
  event.preventDefault();
  return Math.max(0, Math.min(count - 1, index + moves[event.key]));
}

function setUpTheme(button) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const apply = (isDark) => {
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
    button.textContent = isDark ? "Light theme" : "Dark theme";
    dispatchEvent(new Event("themechange"));
  };
  button.addEventListener("click", () => apply(document.documentElement.dataset.theme !== "dark"));
  system.addEventListener("change", () => apply(system.matches));
  apply(system.matches);
}

function setUpTabs(list, number) {
  const tabs = [...list.children];
  const panels = all(":scope > [role=tabpanel]", list.parentElement);
  const select = (chosen) =>
    tabs.forEach((tab, index) => {
      tab.setAttribute("aria-selected", index === chosen);
      tab.tabIndex = index === chosen ? 0 : -1;
      panels[index].hidden = index !== chosen;
    });
  tabs.forEach((tab, index) => {
    tab.id = `tab-${number}-${index}`;
    panels[index].setAttribute("aria-labelledby", tab.id);
    tab.addEventListener("click", () => select(index));
    tab.addEventListener("keydown", (event) => {
      const next = tabs[moved(event, index, tabs.length)];
      next?.click();
      next?.focus();
    });
  });
  select(panels.findIndex((panel) => !panel.hidden));
}

function setUpFilter(area) {
  const [search, only, shown] = [".search", ".only", ".shown"].map((one) => area.querySelector(one));
  const rows = all("[data-row]", area).filter((row) => row.closest(".filterable") === area);
  area.firstElementChild.addEventListener("input", () => {
    const words = search.value.toLowerCase().split(/\s+/);
    for (const row of rows) {
      const text = (row.querySelector("summary") ?? row).textContent.toLowerCase();
      row.hidden = (only.checked && !row.dataset.row) || !words.every((word) => text.includes(word));
    }
    shown.textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
  });
}

function showFrames(stack) {
  const { frames, stacks } = JSON.parse(stack.closest(".result").querySelector(":scope > .frames").textContent);
  const rows = stacks[stack.dataset.stack].map((index) => frames[index]);
  stack.append(element("ol", {}, ...rows.map(([text, own]) => element(own ? "li.own" : "li", {}, text))));
}

async function copy(button) {
  const code = button.parentElement.querySelector("code");
  getSelection().selectAllChildren(code);
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected"; // the clipboard is closed to some pages
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

setUpTheme(document.querySelector(".theme"));
all("[role=tablist]").forEach(setUpTabs);
all(".filterable").forEach(setUpFilter);
for (const button of all(".copy")) button.addEventListener("click", () => copy(button));
for (const stack of all(".stack")) stack.addEventListener("toggle", () => showFrames(stack), { once: true });
