// Okabe and Ito's colours, which the colour-blind can tell apart. Shapes differ too.
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#333333"];
const SHAPES = ["m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0", "m0-3.8l3.6 6.4h-7.2z", "m-2.7-2.7h5.4v5.4h-5.4z"];
const FRAME = { x: 22, y: 2, width: 376, height: 266 };
const INSET = 8;

function addShape(parent, name, attributes, text = "") {
  const shape = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) shape.setAttribute(key, value);
  shape.textContent = text;
  return parent.appendChild(shape);
}

function addPoint(parent, label, x, y) {
  const d = `M${x} ${y}${SHAPES[label % SHAPES.length]}`;
  addShape(parent, "path", { class: "point", d, fill: COLOURS[label % COLOURS.length] });
}

function drawScatter(figure, { axes: [x, y], labels, classes, caption }, steps) {
  const plot = figure.querySelector(".plot svg");
  const left = FRAME.x + INSET;
  const right = FRAME.x + FRAME.width - INSET;
  const top = FRAME.y + INSET;
  const bottom = FRAME.y + FRAME.height - INSET;
  plot.replaceChildren();
  addShape(plot, "rect", FRAME);
  labels.forEach((label, row) => {
    const across = left + ((right - left) * x.places[row]) / steps;
    addPoint(plot, label, across, bottom - ((bottom - top) * y.places[row]) / steps);
  });
  for (const [end, anchor, across, up] of [["low", "start", left, bottom], ["high", "end", right, top]]) {
    addShape(plot, "text", { x: across, y: bottom + INSET + 16, "text-anchor": anchor }, x[end]);
    const transform = `translate(${FRAME.x - 6} ${up}) rotate(-90)`;
    addShape(plot, "text", { transform, "text-anchor": anchor }, y[end]);
  }
  figure.querySelector(".x").textContent = x.name;
  figure.querySelector(".y").textContent = y.name;
  figure.querySelector("figcaption").textContent = caption;
  const entries = classes.map((name, label) => {
    const entry = document.createElement("li");
    addPoint(addShape(entry, "svg", { viewBox: "-5 -5 10 10" }), label, 0, 0);
    entry.append(name);
    return entry;
  });
  figure.querySelector(".legend").replaceChildren(...entries);
}
