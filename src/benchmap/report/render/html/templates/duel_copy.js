// The table of two learners as LaTeX and as CSV. The names arrive escaped for each format.
const ROWS_IN_FLOAT = 40;

function duelCsv({ datasets, learners }, rows, sides) {
  const heading = ['"dataset"', '"lead"', ...sides.map((side) => learners[side])];
  const body = rows.map(({ place, lead, scores }) => [datasets[place], lead ?? "", ...scores]);
  return [heading, ...body].map((cells) => `${cells.join(",")}\n`).join("");
}

function duelLatex({ datasets, learners, preface, caption }, rows, sides, digits) {
  const [a, b] = sides.map((side) => learners[side]);
  const number = (text) => (text ? text.replace(/^-/, "\\ensuremath{-}") : "--");
  const lines = rows.map(({ place, lead, scores }) => {
    const numbers = [lead === null ? "" : speltLead(lead, digits), ...scores].map(number);
    return `${[datasets[place], ...numbers].join(" & ")} \\\\`;
  });
  const floats = [];
  for (let start = 0; start < lines.length; start += ROWS_IN_FLOAT) {
    const title = `${a} (A) against ${b} (B)${start ? ", continued" : ""}`;
    floats.push(
      "\\begin{table}[tp]",
      `\\benchmapTable{\\caption[Two learners]{${title}. ${caption}}}`,
      "{\\begin{tabular}{@{}lrrr@{}}\n\\toprule\nDataset & Lead of A & A & B \\\\\n\\midrule",
      ...lines.slice(start, start + ROWS_IN_FLOAT),
      "\\bottomrule\n\\end{tabular}}\n\\end{table}",
    );
  }
  return `${preface}${floats.join("\n")}\n`;
}
