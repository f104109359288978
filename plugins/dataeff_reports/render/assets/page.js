const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// Sorting. The first click puts the best on top.
function sortBy(header) {
  const order = { ascending: "descending", descending: "ascending" }[header.ariaSort] ?? header.dataset.bestFirst;
  for (const other of header.parentNode.children) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", order);
  // Each league has a body of its own, and so stays apart. Empty cells go last either way.
  for (const body of header.closest("table").tBodies) {
    const rows = all("tr:not(.heading)", body).sort((first, second) => {
      const [a, b] = [first, second].map((row) => row.cells[header.cellIndex]);
      const [hasA, hasB] = [a, b].map((cell) => "order" in cell.dataset);
      const gap = hasA ? a.dataset.order - b.dataset.order : a.textContent.localeCompare(b.textContent);
      return hasB - hasA || (order === "ascending" ? gap : -gap);
    });
    body.append(...rows);
  }
}
for (const header of all("th")) header.onclick = () => sortBy(header);

// The menus. The address holds their choices, so that a reload and Back keep them.
const { data, labels } = document.getElementById("choose")?.elements ?? {};
const isChosen = (element) => JSON.parse(element.dataset.of).includes(data.value);
function choose(wantedData, wantedSize) {
  data.value = wantedData;
  if (data.selectedIndex < 0) data.selectedIndex = 0;
  const { sizes, usual, isKind } = JSON.parse(data.selectedOptions[0].dataset.menu);
  labels.replaceChildren(...sizes.map(([size, text]) => new Option(text, size)));
  labels.value = sizes.some(([size]) => size === wantedSize) ? wantedSize : usual;
  for (const part of all(".needs-sizes")) part.hidden = !sizes.length;
  document.getElementById("budgets").classList.toggle("brief", isKind);
  for (const budget of all(".budget")) budget.hidden = !isChosen(budget) || budget.dataset.size !== labels.value;
  for (const board of all(".board")) board.hidden = !isChosen(board);
  for (const part of all(".part")) part.hidden = !part.querySelector(".board:not([hidden])");
  const boards = all(".board:not([hidden], .across)");
  if (boards.length && (!isKind || boards.length < 4)) boards[0].open = true;
}
const address = (hash = "") => `?${new URLSearchParams({ data: data.value, labels: labels.value })}${hash}`;
function follow() {
  const query = new URLSearchParams(location.search);
  if (data) choose(query.get("data"), query.get("labels"));
  const target = document.getElementById(location.hash.slice(1));
  const board = target?.closest(".board");
  if (board?.hidden) {
    choose(JSON.parse(board.dataset.of)[0], labels.value);
    history.replaceState(null, "", address(location.hash));
  }
  if (target?.closest("details")) {
    target.closest("details").open = true;
    target.scrollIntoView();
  }
}
if (data) {
  data.form.onchange = () => {
    choose(data.value, labels.value);
    history.pushState(null, "", address());
  };
}
addEventListener("popstate", follow);
follow();

// Charts. Each is one tab stop, within which the arrow keys move.
function centre(element) {
  const box = element.getBoundingClientRect();
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}
for (const figure of all("figure")) {
  const [plot, reading] = all(".plot, .reading", figure);
  const [lines, boxes] = [all("[data-series]", plot), all(".legend input", figure)];
  let [line, step] = [0, 0];
  function show(dots, place) {
    for (const dot of all(".dot", plot)) dot.classList.toggle("read", dots.includes(dot));
    reading.textContent = dots.map((dot) => dot.dataset.reading).join("\n");
    if (!dots.length) return;
    const box = figure.getBoundingClientRect();
    reading.style.left = `${Math.max(0, Math.min(place.x - box.x - 40, box.width - reading.offsetWidth))}px`;
    reading.style.top = `${place.y - box.y + 14}px`;
  }
  // Dots cover each other, so all that lie at a place are read out, the nearest first.
  function readAt(place) {
    const dots = all("g:not(.off) .dot", plot)
      .map((dot) => ({ dot, away: Math.hypot(centre(dot).x - place.x, centre(dot).y - place.y) }))
      .sort((a, b) => a.away - b.away)
      .filter(({ away }, _, [nearest]) => away <= 24 && away <= nearest.away + 2);
    show(dots.map(({ dot }) => dot), place);
  }
  function drawTicked() {
    lines.forEach((each, i) => each.classList.toggle("off", !boxes[i].checked));
    show([]);
  }
  function move(across, down) {
    line = (line + down + lines.length) % lines.length;
    const dots = all(".dot", lines[line]);
    step = Math.max(0, Math.min(step + across, dots.length - 1));
    drawTicked();
    lines[line].classList.remove("off");
    if (dots.length) show([dots[step]], centre(dots[step]));
    reading.scrollIntoView({ block: "nearest" });
  }
  plot.onkeydown = (event) => {
    const way = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1], " ": [0, 0] }[event.key];
    if (!way || event.altKey) return;
    event.preventDefault();
    if (event.key === " ") boxes[line].checked = !boxes[line].checked;
    move(...way);
  };
  plot.onfocus = () => plot.matches(":focus-visible") && move(0, 0);
  plot.onblur = drawTicked;
  plot.onpointermove = (event) => event.pointerType === "mouse" && readAt(event);
  plot.onpointerleave = (event) => event.pointerType === "mouse" && show([]);
  plot.onclick = (event) => {
    readAt(event);
    reading.scrollIntoView({ block: "nearest" });
  };
  addEventListener("click", (event) => reading.textContent && !plot.contains(event.target) && show([]));
  addEventListener("keydown", (event) => event.key === "Escape" && reading.textContent && drawTicked());
  figure.onchange = drawTicked;
}
