const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function sortBy(header, order) {
  for (const other of header.parentNode.children) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", order);
  const body = header.closest("table").tBodies[0];
  const rows = [...body.rows].sort((first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[header.cellIndex]);
    const [hasA, hasB] = [a, b].map((cell) => "order" in cell.dataset);
    const gap = hasA ? a.dataset.order - b.dataset.order : a.textContent.localeCompare(b.textContent);
    // Leagues stay apart, and empty cells go last either way.
    return first.className.localeCompare(second.className) || hasB - hasA || (order === "ascending" ? gap : -gap);
  });
  body.append(...rows);
}
for (const header of all("th")) {
  header.onclick = () => sortBy(header, header.ariaSort === "ascending" ? "descending" : "ascending");
}

const form = document.getElementById("choose");
function choose() {
  const { dataset, track, size } = Object.fromEntries(new FormData(form));
  for (const section of all("section")) {
    const headers = all("th[data-size]", section);
    for (const header of headers) {
      const table = header.closest("table");
      for (const row of table.rows) row.cells[header.cellIndex].hidden = size && header.dataset.size !== size;
      if (header.dataset.size === size) sortBy(header, table.dataset.bestFirst);
      else if (header.ariaSort) sortBy(table.rows[0].cells[0], "ascending");
    }
    section.hidden =
      (dataset && section.dataset.dataset !== dataset) ||
      (track && section.dataset.track !== track) ||
      (size && headers.every((header) => header.hidden));
  }
  for (const part of all(".part")) part.hidden = !part.querySelector("section:not([hidden])");
  for (const across of all("article")) across.hidden = dataset || track || size;
  document.getElementById("nothing").hidden = all(".part").some((part) => !part.hidden);
}
form.onchange = choose;
function reveal(hash) {
  const target = document.getElementById(decodeURIComponent(hash.slice(1)));
  if (!target?.closest("[hidden]")) return;
  form.reset();
  choose();
  target.scrollIntoView();
}
addEventListener("hashchange", () => reveal(location.hash));
for (const link of all("nav a")) link.onclick = () => reveal(link.hash);

function centre(element) {
  const box = element.getBoundingClientRect();
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}
for (const figure of all("figure")) {
  const [plot, reading] = all(".plot, .reading", figure);
  // Dots cover each other, so all that lie at a place are read out, the nearest first.
  function read(place, reach) {
    const dots = all("g:not(.off) .dot", plot)
      .map((dot) => ({ dot, away: Math.hypot(centre(dot).x - place.x, centre(dot).y - place.y) }))
      .sort((a, b) => a.away - b.away)
      .filter(({ away }, _, [nearest]) => away <= reach && away <= nearest.away + 2)
      .map(({ dot }) => dot);
    for (const dot of all(".dot", plot)) dot.classList.toggle("read", dots.includes(dot));
    reading.textContent = dots.map((dot) => dot.getAttribute("aria-label")).join("\n");
    reading.hidden = !dots.length;
    const box = plot.getBoundingClientRect();
    reading.style.left = `${Math.max(0, Math.min(place.x - box.x - 40, box.width - reading.offsetWidth))}px`;
    reading.style.top = `${place.y - box.y + 14}px`;
  }
  plot.onpointermove = plot.onpointerdown = (event) => read(event, 24);
  plot.onmousedown = (event) => event.preventDefault(); // or the topmost dot would take the focus
  plot.onpointerleave = (event) => event.pointerType === "mouse" && read(event, -1);
  addEventListener("pointerdown", (event) => reading.hidden || plot.contains(event.target) || read({}, -1));
  plot.addEventListener("focusin", (event) => read(centre(event.target), 0));
  plot.addEventListener("focusout", () => read({}, -1));
  for (const box of all(".legend input", figure)) {
    box.onchange = () => {
      figure.querySelector(`[data-series="${box.value}"]`).classList.toggle("off", !box.checked);
      read({}, -1);
    };
  }
}
