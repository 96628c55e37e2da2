// Sorting tables, and selecting their rows.

function sortTable(heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.children) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const body = heading.closest("table").tBodies[0];
  const sorted = [...body.rows].sort((...rows) => {
    const [a, b] = rows.map((row) => row.cells[heading.cellIndex]);
    const blanksLast = (a.textContent === "–") - (b.textContent === "–");
    const byNumber = a.dataset.sortKey - b.dataset.sortKey;
    const byText = a.textContent.localeCompare(b.textContent, "en", { numeric: true });
    return blanksLast || sign * (Number.isNaN(byNumber) ? byText : byNumber);
  });
  body.append(...sorted);
}

for (const heading of document.querySelectorAll("th")) heading.onclick = () => sortTable(heading);

function addRowListener(id, onSelect) {
  for (const row of getElement(id)?.tBodies[0].rows ?? []) row.onclick = () => onSelect(+row.dataset.row);
}

function markRow(id, index) {
  for (const row of getElement(id)?.tBodies[0].rows ?? []) {
    row.ariaCurrent = +row.dataset.row === index ? "true" : null;
  }
}
