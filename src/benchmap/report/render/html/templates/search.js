// The search marks the datasets on the map whose names match, and lists them.
const MOST_FOUND = 8;

function matching(text) {
  const wanted = text.trim().toLowerCase();
  const found = details.datasets.map(({ name }, number) => ({ name, number, folded: name.toLowerCase() }));
  const closeness = ({ name, folded }) => (name === text.trim()) + (folded === wanted);
  return found
    .filter(({ folded }) => wanted && folded.includes(wanted))
    .sort((one, other) => closeness(other) - closeness(one));
}

function showFound(form) {
  const text = form.elements.name.value;
  const found = matching(text);
  const numbers = new Set(found.map(({ number }) => String(number)));
  for (const marker of document.querySelectorAll(".marker")) {
    marker.classList.toggle("found", numbers.has(marker.dataset.dataset));
    marker.classList.toggle("faded", found.length > 0 && !numbers.has(marker.dataset.dataset));
  }
  const buttons = found.slice(0, MOST_FOUND).map(datasetButton);
  const rest = found.length > MOST_FOUND ? `and ${found.length - MOST_FOUND} more` : "";
  const none = text.trim() && !found.length ? "No dataset has such a name." : "";
  form.querySelector("output").replaceChildren(...buttons, rest, none);
}

function datasetButton({ name, number }) {
  const button = Object.assign(element("button", name), { type: "button" });
  button.dataset.dataset = number;
  return button;
}

for (const form of document.querySelectorAll("form[role=search]")) {
  form.querySelector("datalist").append(...details.datasets.map(({ name }) => new Option("", name)));
  form.addEventListener("input", () => showFound(form));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const [best] = matching(form.elements.name.value);
    if (best) openPanel(best.number);
  });
}
