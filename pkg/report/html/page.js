"use strict";

// Without this script the page shows every finding, unfiltered.
const shownAtFirst = 5;
const one = (selector) => document.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const isPressed = (element) => element.getAttribute("aria-pressed") === "true";

const tiles = all("button.tile");
const shapes = all("[data-findings]");
const groups = all(".group").map((element) => {
  const heading = element.querySelector("h3").textContent;
  return {
    element,
    more: element.querySelector(".more"),
    effects: element.querySelector(".effects"),
    isExpanded: false,
    findings: all(".finding", element).map((finding) => ({
      element: finding,
      isEffect: finding.closest(".effects") !== null,
      text: `${heading} ${finding.textContent}`.toLowerCase(),
    })),
  };
});
const total = groups.reduce((sum, group) => sum + group.findings.length, 0);

function update() {
  const words = one("#search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const category = one("#category").value;
  const statuses = tiles.filter(isPressed).map((tile) => tile.dataset.status);
  const shape = shapes.find(isPressed);
  const picked = shape && new Set(shape.dataset.findings.split(" "));

  const isFiltered = Boolean(words.length || category || statuses.length || picked);
  let matched = 0;
  for (const group of groups) {
    let causes = 0;
    let effects = 0;
    for (const { element, text, isEffect } of group.findings) {
      const data = element.dataset;
      const isWanted = (!category || category === data.category) && (!statuses.length || statuses.includes(data.status));
      const matches = isWanted && (!picked || picked.has(element.id)) && words.every((word) => text.includes(word));
      if (matches && isEffect) effects++;
      if (matches && !isEffect) causes++;
      element.hidden = !matches || (!isEffect && causes > shownAtFirst && !group.isExpanded);
    }
    group.element.hidden = causes + effects === 0;
    group.more.hidden = causes <= shownAtFirst || group.isExpanded;
    group.more.textContent = `Show all ${causes}`;
    if (group.effects) {
      group.effects.hidden = effects === 0;
      group.effects.open ||= isFiltered;
    }
    matched += causes + effects;
  }

  one("#shown").textContent = isFiltered ? `${matched} of ${total}` : total;
  one("#clear").hidden = !isFiltered;
  one("#no-match").hidden = matched > 0 || total === 0;
}

function press(element, others) {
  const wasPressed = isPressed(element);
  for (const other of others) other.setAttribute("aria-pressed", false);
  element.setAttribute("aria-pressed", !wasPressed);
  update();
}

for (const tile of tiles) tile.addEventListener("click", () => press(tile, []));
for (const shape of shapes) {
  const pick = () => {
    press(shape, shapes);
    one("#findings").scrollIntoView();
  };
  shape.addEventListener("click", pick);
  shape.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    pick();
  });
}
for (const group of groups) {
  group.more.addEventListener("click", () => {
    group.isExpanded = true;
    update();
  });
}
one("#search").addEventListener("input", update);
one("#category").addEventListener("change", update);
one("#clear").addEventListener("click", () => {
  one("#search").value = one("#category").value = "";
  for (const element of [...tiles, ...shapes]) element.setAttribute("aria-pressed", false);
  update();
});
// A link to a cause must reach it, even if a filter or "Show all" hides it.
for (const link of all(".finding a")) {
  link.addEventListener("click", () => {
    const target = document.getElementById(link.hash.slice(1));
    groups.find((group) => group.element.contains(target)).isExpanded = true;
    one("#clear").click();
    target.open = true;
    target.closest(".effects")?.setAttribute("open", "");
  });
}
window.addEventListener("beforeprint", () => {
  for (const group of groups) group.isExpanded = true;
  for (const effects of all(".effects")) effects.open = true;
  update();
});

one(".finding")?.setAttribute("open", "");
update();
