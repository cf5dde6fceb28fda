// One learner's scores against another's. Its styles are attributes, so that it can be saved as a file.
const SQUARE = { x: 66, y: 8, width: 326, height: 326 };
const LONGEST_LABEL = 24;

// Scores that span orders of magnitude, as errors with units do, get a logarithmic axis.
function scaleOver(values) {
  const [least, most] = values.length ? [Math.min(...values), Math.max(...values)] : [0, 1];
  const isLog = least > 0 && most > 100 * least;
  const [from, to] = isLog ? [least, most].map(Math.log10) : [least, most];
  const pad = 0.05 * (to - from || Math.abs(to) || 1);
  const [low, high] = [from - pad, to + pad];
  const power = 10 ** Math.floor(Math.log10((high - low) / 6));
  const factor = [1, 2, 5].find((each) => (high - low) / (each * power) <= 6) ?? 10;
  const step = Math.max(factor * power, isLog ? 1 : 0);
  const ticks = [];
  for (let count = Math.ceil(low / step); count * step <= high; count += 1) {
    ticks.push(Number((isLog ? 10 ** (count * step) : count * step).toPrecision(12)));
  }
  return { isLog, ticks, share: (value) => ((isLog ? Math.log10(value) : value) - low) / (high - low) };
}

function tickLabel(value) {
  return value && (Math.abs(value) >= 1e6 || Math.abs(value) < 1e-3) ? value.toExponential() : String(value);
}

// Variants of a learner tend to differ at the end, so a long name loses its middle.
function shortened(name) {
  const letters = [...name];
  const half = LONGEST_LABEL / 2;
  if (letters.length <= LONGEST_LABEL) return name;
  return [...letters.slice(0, half), "…", ...letters.slice(1 - half)].join("");
}

function drawDuel(figure, rows, names, { words, sign }) {
  const plot = figure.querySelector("svg");
  const { isLog, ticks, share } = scaleOver(rows.flatMap(({ scores }) => scores.map(Number)));
  const [left, top, right, bottom] = [SQUARE.x, SQUARE.y, SQUARE.x + SQUARE.width, SQUARE.y + SQUARE.height];
  const across = (value) => (left + share(value) * SQUARE.width).toFixed(1);
  const up = (value) => (bottom - share(value) * SQUARE.height).toFixed(1);
  const write = (text, style) => addShape(plot, "text", { "text-anchor": "middle", ...style }, text);
  plot.replaceChildren();
  addShape(plot, "rect", { ...SQUARE, fill: "none", stroke: "#97a2ac" });
  addShape(plot, "path", { d: `M${left} ${bottom}L${right} ${top}`, stroke: "#97a2ac" });
  for (const tick of ticks) {
    addShape(plot, "path", { d: `M${across(tick)} ${bottom}v4M${left} ${up(tick)}h-4`, stroke: "#97a2ac" });
    write(tickLabel(tick), { x: across(tick), y: bottom + 18 });
    write(tickLabel(tick), { x: left - 6, y: up(tick), dy: 4, "text-anchor": "end" });
  }
  const [a, b] = names.map(shortened);
  const unit = words.axis + (isLog ? ", logarithmic axes" : "");
  write(a, { "font-weight": 600, transform: `translate(14 ${(top + bottom) / 2}) rotate(-90)` });
  write(b, { "font-weight": 600, x: (left + right) / 2, y: bottom + 37 });
  write(unit, { x: (left + right) / 2, y: bottom + 54 });
  const corners = [
    { x: left + 8, y: top + 18, "text-anchor": "start" },
    { x: right - 8, y: bottom - 10, "text-anchor": "end" },
  ];
  if (sign < 0) corners.reverse();
  write(`${a} is better`, { ...corners[0], fill: "#0068a3" });
  write(`${b} is better`, { ...corners[1], fill: "#a85400" });
  for (const { number, scores: [own, other], lead } of rows) {
    const fill = lead > 0 ? "#0068a3" : lead < 0 ? "#d97f00" : "#56626d";
    const point = addShape(plot, "circle", { cx: across(+other), cy: up(+own), r: 4.5, fill, opacity: 0.7 });
    Object.assign(point.dataset, { dataset: number, place: `${a} ${own}, ${b} ${other}` });
  }
  const file = new XMLSerializer().serializeToString(plot);
  figure.querySelector("[download]").href = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(file)}`;
}
