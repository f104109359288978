for (const header of document.querySelectorAll("th")) {
  header.addEventListener("click", () => {
    const direction = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of header.parentNode.children) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    const body = header.closest("table").tBodies[0];
    const rows = [...body.rows].sort((first, second) => {
      const [a, b] = [first, second].map((row) => row.cells[header.cellIndex]);
      const [hasA, hasB] = [a, b].map((cell) => "order" in cell.dataset);
      if (hasA !== hasB) return hasB - hasA; // empty cells go last either way
      return direction * (hasA ? a.dataset.order - b.dataset.order : a.textContent.localeCompare(b.textContent));
    });
    body.append(...rows);
  });
}
for (const box of document.querySelectorAll(".legend input")) {
  box.addEventListener("change", () => {
    box.closest("figure").querySelector(`[data-series="${box.value}"]`).classList.toggle("off", !box.checked);
  });
}
