const all = (selector, within = document) => [...within.querySelectorAll(selector)];
document.documentElement.classList.add("scripted");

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
for (const header of all("th[data-best-first]")) header.onclick = () => sortBy(header);

// An address opens on what it names. The chosen answer stays while the visitor looks at something else.
const answers = all(".answer");
const firstAnswer = document.querySelector(".answer.chosen");
function choose(answer) {
  for (const each of answers) each.classList.toggle("chosen", each === answer);
}
function follow() {
  const target = document.getElementById(location.hash.slice(1));
  const answer = location.hash ? target?.closest(".answer") : firstAnswer;
  if (answer) choose(answer);
  for (const card of all(":popover-open")) card.hidePopover();
  if (!target) return;
  const shown = target.popover ? document.querySelector(`table [popovertarget="${target.id}"]`) : target;
  for (let fold = shown.closest("details"); fold; fold = fold.parentNode.closest("details")) fold.open = true;
  shown.scrollIntoView({ block: target.popover ? "center" : "start" });
  if (target.popover) target.showPopover();
}
addEventListener("hashchange", follow);
follow();

// Each answer has its own copy of the menus, so the focus moves on to the same choice in the next one.
for (const link of all(".choices a")) {
  link.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    history.pushState(null, "", link.hash);
    choose(document.getElementById(link.hash.slice(1)));
    document.querySelector(`.answer.chosen [data-menu="${link.parentNode.dataset.menu}"] [aria-current]`).focus();
  };
}
// A link to the present address changes nothing, and must still leave its card.
for (const link of all("[popover] a[href^='#']")) link.onclick = () => link.hash === location.hash && follow();

if (navigator.clipboard) {
  for (const block of all(".command")) {
    const button = block.appendChild(document.createElement("button"));
    button.textContent = "Copy";
    button.onclick = async () => {
      await navigator.clipboard.writeText(block.querySelector("pre").textContent);
      button.textContent = "Copied";
    };
    button.onblur = () => (button.textContent = "Copy");
  }
}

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
