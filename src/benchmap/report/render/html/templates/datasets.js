// Pointing at a dataset names it, and clicking opens its panel. Names are only ever set as text.
const details = JSON.parse(document.getElementById("details").textContent);
const panel = document.getElementById("dataset");
const picker = panel.querySelector("select");
const tip = document.getElementById("tip");
let openedFrom = null;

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
  panel.querySelector(".notes").replaceChildren(...notes.map((note) => element("li", note)));
  figure.hidden = !scatter;
  if (scatter) drawScatter(figure, scatter, details.steps);
  table.hidden = !scores.length;
  table.tBodies[0].replaceChildren(...scores.map(scoreRow));
  forgetOrder(table);
  markChosen(number);
}

function openPanel(source) {
  openedFrom = source.querySelector("button") ?? source;
  showDataset(source.dataset.dataset);
  panel.show();
  panel.querySelector("h2").focus();
  panel.scrollTop = 0;
}

function closePanel() {
  panel.close();
  markChosen(null);
  openedFrom?.focus({ preventScroll: true });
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
picker.addEventListener("change", () => showDataset(picker.value));
panel.querySelector(".close").addEventListener("click", closePanel);
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && panel.open) closePanel();
});
document.addEventListener("click", (event) => {
  const source = event.target.closest("[data-dataset]");
  if (source) openPanel(source);
});
for (const marker of document.querySelectorAll(".marker")) {
  for (const type of ["pointerenter", "focus"]) marker.addEventListener(type, () => showTip(marker));
  for (const type of ["pointerleave", "blur"]) marker.addEventListener(type, () => (tip.hidden = true));
  marker.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    openPanel(marker);
  });
}
