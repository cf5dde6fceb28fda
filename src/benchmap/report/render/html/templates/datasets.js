// Pointing at a dataset names it, and clicking opens its panel. Names are only ever set as text.
const details = JSON.parse(document.getElementById("details").textContent);
const panel = document.getElementById("dataset");
const picker = panel.querySelector("select");
const tip = document.getElementById("tip");

function element(name, text) {
  return Object.assign(document.createElement(name), { textContent: text });
}

function scoreRow([learner, score, sd, rank]) {
  const row = document.createElement("tr");
  row.append(Object.assign(element("th", details.learners[learner]), { scope: "row" }));
  for (const [value, absent] of [[score, "no score"], [sd, ""], [rank, ""]]) {
    row.appendChild(element("td", value || absent)).dataset.value = value;
  }
  return row;
}

// A note's words and code come in turns.
function noteItem(pieces) {
  const item = document.createElement("li");
  item.append(...pieces.map((piece, place) => (place % 2 ? element("code", piece) : piece)));
  return item;
}

function markChosen(number) {
  for (const each of document.querySelectorAll("[data-dataset]")) {
    each.classList.toggle("chosen", each.dataset.dataset === number);
  }
}

function showDataset(number) {
  const { name, facts, notes, scores, scatter } = details.datasets[number];
  const figure = panel.querySelector("figure");
  const table = panel.querySelector("table");
  picker.value = number;
  panel.querySelector("h2").textContent = name;
  panel.querySelector(".facts").textContent = facts;
  panel.querySelector(".notes").replaceChildren(...notes.map(noteItem));
  figure.hidden = !scatter;
  if (scatter) drawScatter(figure, scatter, details.steps);
  table.hidden = !scores.length;
  table.tBodies[0].replaceChildren(...scores.map(scoreRow));
  forgetOrder(table);
  markChosen(String(number));
}

// The open panel is an entry of the history, so that Back closes it.
function openPanel(number) {
  history[history.state?.dataset === undefined ? "pushState" : "replaceState"]({ dataset: number }, "");
  followHistory();
}

function followHistory() {
  const number = history.state?.dataset;
  if (!details.datasets[number]) return panel.close();
  showDataset(number);
  if (!panel.open) panel.showModal();
  tip.hidden = true;
  panel.scrollTop = 0;
}

// A modal dialog keeps the focus from the page, but would let it go to the browser's own controls.
function keepFocus(event) {
  const stops = [...panel.querySelectorAll("select, button")].filter((each) => each.offsetParent);
  const [from, to] = event.shiftKey ? [stops[0], stops.at(-1)] : [stops.at(-1), stops[0]];
  if (event.key !== "Tab" || document.activeElement !== from) return;
  event.preventDefault();
  to.focus();
}

function showTip(marker) {
  tip.firstChild.textContent = details.datasets[marker.dataset.dataset].name;
  tip.lastChild.textContent = marker.dataset.place;
  tip.hidden = false;
  tip.style.left = "0";
  const box = marker.getBoundingClientRect();
  const room = document.documentElement.clientWidth - tip.offsetWidth - 8;
  tip.style.left = `${scrollX + Math.max(8, Math.min(box.left - tip.offsetWidth / 2, room))}px`;
  tip.style.top = `${scrollY + box.top - tip.offsetHeight - 8}px`;
}

picker.append(...details.datasets.map(({ name }, number) => new Option(name, number)));
picker.addEventListener("change", () => openPanel(picker.value));
panel.querySelector(".close").addEventListener("click", () => panel.close());
panel.addEventListener("keydown", keepFocus);
panel.addEventListener("close", () => {
  if (panel.open) return;
  markChosen(null);
  if (history.state?.dataset !== undefined) history.back();
});
addEventListener("popstate", followHistory);
followHistory();

document.addEventListener("click", (event) => {
  const source = event.target.closest("[data-dataset]");
  if (!source) return;
  // On closing, the dialog returns the focus to where it was.
  (source.querySelector("button") ?? source).focus({ preventScroll: true });
  openPanel(source.dataset.dataset);
});
document.addEventListener("keydown", (event) => {
  if (!event.target.matches(".marker") || (event.key !== "Enter" && event.key !== " ")) return;
  event.preventDefault();
  openPanel(event.target.dataset.dataset);
});
for (const type of ["pointerover", "focusin"]) {
  document.addEventListener(type, ({ target }) => target.dataset?.place && showTip(target));
}
for (const type of ["pointerout", "focusout"]) document.addEventListener(type, () => (tip.hidden = true));
