// A click on a column's heading sorts its table. Gaps stay last in both directions.
const byText = new Intl.Collator("en", { numeric: true }).compare;

function sortBy(heading) {
  const table = heading.closest("table");
  const way = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const numeric = heading.classList.contains("number");
  const keyed = [...table.tBodies[0].rows].map((row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, key: numeric ? cell.dataset.value : cell.textContent };
  });
  keyed.sort(({ key: a }, { key: b }) => {
    if (a === "" || b === "") return (a === "") - (b === "");
    return way * (numeric ? (+a > +b) - (+a < +b) : byText(a, b));
  });
  table.tBodies[0].append(...keyed.map(({ row }) => row));
  forgetOrder(table);
  heading.setAttribute("aria-sort", way > 0 ? "ascending" : "descending");
}

function forgetOrder(table) {
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
}

for (const heading of document.querySelectorAll("thead th")) {
  heading.addEventListener("click", () => sortBy(heading));
}

// Open the folded tables while the page is printed.
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  for (const each of folded) each.open = true;
  addEventListener("afterprint", () => folded.forEach((each) => (each.open = false)), { once: true });
});
