// Two learners side by side. Every test is looked up, and only each dataset's own lead is computed here.
const SWAPPED = [["a", "b"], ["wins", "losses"], ["failed_a", "failed_b"], ["a_better", "b_better"]];
const NEGATED = ["effect", "shift"].flatMap((name) => [[name, name], [`${name}_low`, `${name}_high`]]);

function negated(text) {
  return Number(text) === 0 ? text : text.startsWith("-") ? text.slice(1) : `-${text}`;
}

function pairOf({ pairs }, a, b) {
  const pair = pairs.find((each) => (each.a === a && each.b === b) || (each.a === b && each.b === a));
  if (!pair || pair.a === a) return pair;
  const turned = { ...pair };
  for (const [one, other] of SWAPPED) [turned[one], turned[other]] = [pair[other], pair[one]];
  for (const [one, other] of NEGATED) [turned[one], turned[other]] = [pair[other], pair[one]].map(negated);
  return turned;
}

// A dataset on which either learner failed has no lead, and comes last.
function leadsOf({ datasets, scores, tested, relative, tie }, a, b) {
  const rows = datasets.map((name, row) => {
    const [own, other] = [tested[a][row], tested[b][row]];
    const lead = (own - other) / ((relative && Math.max(Math.abs(own), Math.abs(other))) || 1);
    return {
      name,
      place: row,
      number: details.datasets.findIndex((each) => each.name === name),
      scores: [scores[a][row], scores[b][row]],
      lead: own === null || other === null ? null : Math.abs(lead) <= tie ? 0 : lead,
    };
  });
  return rows.sort((one, other) => (one.lead === null) - (other.lead === null) || other.lead - one.lead);
}

// A lead gets more digits rather than pass for zero.
function speltLead(lead, digits) {
  while (lead && digits < 12 && !Number(lead.toFixed(digits))) digits += 1;
  return lead.toFixed(digits);
}

function leadRow({ name, number, scores, lead }, digits) {
  const row = document.createElement("tr");
  row.appendChild(Object.assign(element("th", ""), { scope: "row" })).append(element("button", name));
  row.dataset.dataset = number;
  const cell = row.appendChild(element("td", lead === null ? "–" : speltLead(lead, digits)));
  cell.dataset.value = lead ?? "";
  cell.className = lead > 0 ? "for-a" : lead < 0 ? "for-b" : "";
  for (const score of scores) row.appendChild(element("td", score || "no score")).dataset.value = score;
  return row;
}

function factsOf(pair) {
  const estimate = (value, low, high) => (low ? `${value} [${low}, ${high}]` : value);
  return {
    ...pair,
    record: `${pair.wins} / ${pair.ties} / ${pair.losses}`,
    effect: estimate(pair.effect, pair.effect_low, pair.effect_high),
    shift: estimate(pair.shift, pair.shift_low, pair.shift_high),
    failed: pair.failed_a || pair.failed_b ? `${pair.failed_a} / ${pair.failed_b}` : "",
  };
}

function factRow(label, value) {
  const row = document.createElement("div");
  row.append(element("dt", label), element("dd", value));
  return row;
}

function showTest(view, { words, champion }, learners, a, b, pair) {
  const [winner, loser] = pair?.favours === b ? [b, a] : [a, b];
  const places = { a, b, winner, loser, champion };
  const filled = (sentence) => sentence.replace(/\{(\w+)\}/g, (_, key) => learners[places[key]]);
  const verdict = a === b ? "same" : (pair?.verdict ?? "absent");
  view.querySelector(".verdict").textContent = filled(words.verdicts[verdict]);
  const facts = pair ? factsOf(pair) : {};
  const known = Object.entries(words.facts).filter(([key]) => facts[key]);
  view.querySelector("dl").replaceChildren(...known.map(([key, label]) => factRow(label, facts[key])));
  const notes = pair && [
    filled(words.families[pair.family]),
    words.test,
    pair.a_better ? words.bayes : pair.verdict !== "apart" && words.unexamined,
    facts.failed && words.failures[champion === a || champion === b ? "champion" : "others"],
  ];
  view.querySelector(".basis").textContent = notes?.filter(Boolean).join(" ") ?? "";
}

function showDuel(view, { duel: data, escaped, copies }) {
  const pickers = [...view.querySelectorAll("select")];
  const learners = [...pickers[0].options].map((option) => option.textContent);
  const [a, b] = pickers.map((picker) => picker.selectedIndex);
  showTest(view, data, learners, a, b, pairOf(data, a, b));
  view.querySelector(".by-dataset").hidden = a === b;
  const rows = leadsOf(data, a, b);
  const table = view.querySelector("table");
  const [, , first, second] = table.querySelectorAll("thead button");
  [first.textContent, second.textContent] = [`A: ${learners[a]}`, `B: ${learners[b]}`];
  table.tBodies[0].replaceChildren(...rows.map((row) => leadRow(row, data.digits)));
  forgetOrder(table);
  copies.duel = {
    LaTeX: duelLatex(escaped.LaTeX, rows, [a, b], data.digits),
    CSV: duelCsv(escaped.CSV, rows, [a, b]),
  };
  view.querySelector(".take output").value = "";
  const scored = rows.filter(({ lead }) => lead !== null);
  drawDuel(view.querySelector("figure"), scored, [learners[a], learners[b]], data);
}

unpacked.then((data) => {
  if (!data.duel) return;
  const view = document.getElementById("duel");
  view.addEventListener("change", () => showDuel(view, data));
  view.querySelector(".swap").addEventListener("click", () => {
    const [a, b] = view.querySelectorAll("select");
    [a.selectedIndex, b.selectedIndex] = [b.selectedIndex, a.selectedIndex];
    showDuel(view, data);
  });
  showDuel(view, data);
});
