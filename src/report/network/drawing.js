// The network and the heat map. A link is a pair in its likelier direction.

const MARGIN = 20, BOX_HEIGHT = 24;

// Names cannot be read at a smaller zoom.
const LEGIBLE = 0.65;

// Among more boxes there is seldom a way round.
const MOST_WITH_DETOURS = 150;

// Where the line towards `other` leaves a box.
function border(box, other, clearance) {
  const dx = other.x - box.x, dy = other.y - box.y;
  const share = Math.min((box.width / 2 + clearance) / Math.abs(dx), (box.height / 2 + clearance) / Math.abs(dy));
  return { x: box.x + share * dx, y: box.y + share * dy };
}

// The control point of the gentlest curve that misses every other box, or else of the straight line.
function detour(from, to, boxes) {
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  const control = (aside) => ({ x: (from.x + to.x) / 2 - (aside * (to.y - from.y)) / length, y: (from.y + to.y) / 2 + (aside * (to.x - from.x)) / length });
  const isClear = (middle) => {
    const along = (t, key) => (1 - t) ** 2 * from[key] + 2 * t * (1 - t) * middle[key] + t * t * to[key];
    const points = [0, 0.2, 0.4, 0.6, 0.8, 1].map((t) => ({ x: along(t, "x"), y: along(t, "y") }));
    return !boxes.some((box) => box !== from && box !== to && points.some((point, at) => at > 0 && passesThrough(points[at - 1], point, box)));
  };
  return (boxes.length > MOST_WITH_DETOURS ? undefined : [0, 25, -25, 50, -50, 80, -80, 120, -120].map(control).find(isClear)) ?? control(0);
}

function linkShape(link, boxes) {
  const [from, to] = [boxes[link.from], boxes[link.to]], middle = detour(from, to, boxes);
  const isStraight = Math.abs(side(from, to, middle.x, middle.y)) < 1;
  const [start, end] = [border(from, middle, 0), border(to, middle, link.directed ? 1.5 : 0)];
  const length = Math.hypot(to.x - middle.x, to.y - middle.y), [ux, uy] = [(to.x - middle.x) / length, (to.y - middle.y) / length];
  const at = ({ x, y }) => `${x.toFixed(1)},${y.toFixed(1)}`;
  const point = (back, aside) => at({ x: end.x - back * ux - aside * uy, y: end.y - back * uy + aside * ux });
  const colour = link.directed ? ACCENT : "#6b7684";
  return svg("g", { class: link.directed ? "link directed" : "link", opacity: (0.35 + 0.65 * link.adjacency).toFixed(2) },
    tooltip(`${link.label}: linked ${link.adjacency.toFixed(2)}, this way ${link.probability.toFixed(2)}`),
    svg("path", { d: `M${at(start)}${isStraight ? "L" : `Q${at(middle)} `}${point(link.directed ? 8 : 0, 0)}`, fill: "none", stroke: colour,
      "stroke-width": (0.7 + 1.1 * link.adjacency).toFixed(1), "stroke-dasharray": link.adjacency > 0.5 ? undefined : "5 3" }),
    link.directed && svg("path", { d: `M${point(0, 0)}L${point(10, 4)}L${point(10, -4)}Z`, fill: colour }));
}

function boxShape(box, onclick) {
  return svg("g", { class: "node", transform: `translate(${box.x.toFixed(1)},${box.y.toFixed(1)})`, onclick }, tooltip(box.name),
    svg("rect", { x: -box.width / 2, y: -box.height / 2, width: box.width, height: box.height, rx: 6, fill: "#f5f7fa", stroke: "#9aa7b4" }),
    svg("text", { y: 4.5, "text-anchor": "middle" }, clipped(box.name)));
}

// Returns its `element`, and `highlight` for one variable or none. `choose` is told of clicks.
function networkView(names, links, choose) {
  const boxes = names.map((name) => ({ name, width: Math.ceil(textWidth(clipped(name))) + 16, height: BOX_HEIGHT, x: 0, y: 0 }));
  const viewport = html("div", { class: "viewport", tabindex: 0 });
  const slider = html("input", { type: "range", id: "threshold", min: 0.05, max: 0.99, step: 0.01, value: 0.5, oninput: drawLinks });
  const reading = html("output", { for: "threshold" });
  const overview = note("This is an overview. Click or find a variable to read the names around it, and drag to move.");
  const shown = () => links.filter((link) => link.adjacency > Number(slider.value));
  let size, zoom, picture, linkLayer, boxShapes, drawnLinks, chosen;

  function drawLinks() {
    drawnLinks = shown().map((link) => [link, linkShape(link, boxes)]);
    linkLayer.replaceChildren(svg("g", {}, drawnLinks.map(([, shape]) => shape)));
    reading.textContent = `${Number(slider.value).toFixed(2)} (${counted(drawnLinks.length, "link")})`;
    fade();
  }

  function fade() {
    const near = new Set([chosen]);
    for (const [{ from, to }, shape] of drawnLinks) {
      const touches = from === chosen || to === chosen;
      if (touches) near.add(from).add(to);
      shape.classList.toggle("faded", chosen !== undefined && !touches);
    }
    boxShapes.forEach((shape, index) => shape.classList.toggle("faded", chosen !== undefined && !near.has(index)));
  }

  // `centre` is the point of the drawing that ends in the middle of the viewport.
  function setZoom(next, centre) {
    const { scrollLeft, scrollTop, clientWidth, clientHeight } = viewport;
    const { x, y } = centre ?? { x: (scrollLeft + clientWidth / 2) / zoom, y: (scrollTop + clientHeight / 2) / zoom };
    zoom = Math.min(3, Math.max(0.05, next));
    picture.style.width = `${Math.floor(zoom * size.width)}px`;
    overview.hidden = zoom >= LEGIBLE;
    viewport.classList.toggle("overview", zoom < LEGIBLE / 2);
    viewport.scrollTo(x * zoom - viewport.clientWidth / 2, y * zoom - viewport.clientHeight / 2);
  }

  function fit() {
    const byHeight = (parseFloat(getComputedStyle(viewport).maxHeight) - 4) / size.height;
    setZoom(Math.min(1.2, (viewport.offsetWidth - 4) / size.width, byHeight), { x: 0, y: 0 });
  }

  function arrange() {
    const { width, height, unlinkedTop } = layOut(boxes, shown().map(({ from, to, directed }) => ({ ends: [boxes[from], boxes[to]], directed })));
    size = { width: Math.ceil(width) + 2 * MARGIN, height: Math.ceil(height) + 2 * MARGIN };
    linkLayer = svg("g");
    boxShapes = boxes.map((box, index) => boxShape(box, () => choose(index === chosen ? undefined : index)));
    picture = canvas(size.width, size.height, "The consensus network", svg("g", { transform: `translate(${MARGIN},${MARGIN})` },
      unlinkedTop && svg("text", { y: unlinkedTop - 10, fill: SOFT }, `No link above ${Number(slider.value).toFixed(2)}`), linkLayer, boxShapes));
    picture.firstChild.addEventListener("click", () => choose(undefined));
    viewport.replaceChildren(picture);
    drawLinks();
    fit();
  }

  function highlight(variable) {
    chosen = variable;
    fade();
    if (chosen !== undefined) setZoom(zoom < LEGIBLE ? 1 : zoom, { x: boxes[chosen].x + MARGIN, y: boxes[chosen].y + MARGIN });
  }

  viewport.addEventListener("pointermove", (event) => {
    if (event.buttons === 1 && event.pointerType === "mouse" && event.target !== viewport) viewport.scrollBy(-event.movementX, -event.movementY);
  });
  const finder = html("input", { type: "search", id: "find", list: "names", placeholder: "Find a variable", "aria-label": "Find a variable",
    oninput: () => (names.includes(finder.value) || !finder.value) && choose(finder.value ? names.indexOf(finder.value) : undefined) });
  const controls = html("div", { class: "controls" },
    html("label", { for: "threshold" }, "Show links above"), slider, reading,
    names.length > 20 && [finder, html("datalist", { id: "names" }, names.map((value) => html("option", { value })))],
    html("button", { class: "push", onclick: arrange, title: "Lay the network out for the links now shown" }, "Rearrange"),
    html("button", { onclick: () => setZoom(zoom / 1.4), "aria-label": "Zoom out" }, "−"),
    html("button", { onclick: () => setZoom(zoom * 1.4), "aria-label": "Zoom in" }, "+"),
    html("button", { onclick: fit }, "Fit"));
  const caption = "An arrow is a direction that the data can tell. A grey line is a link whose direction it cannot. "
    + "Fainter is less likely, and dashed is less likely than not. Click a variable for its details.";
  return { element: html("div", {}, controls, overview, figure("network", caption, viewport)), arrange, highlight };
}

// Depth first along the likely links, so that linked variables stand together.
function neighbourlyOrder(count, links) {
  const around = Array.from({ length: count }, () => []);
  for (const { from, to } of links.filter((link) => link.adjacency > 0.5)) {
    around[from].push(to);
    around[to].push(from);
  }
  const byDegree = (a, b) => around[b].length - around[a].length;
  const [order, pending] = [new Set(), [...around.keys()].sort(byDegree).reverse()];
  while (pending.length > 0) {
    const variable = pending.pop();
    if (!order.has(variable)) pending.push(...around[variable].toSorted(byDegree));
    order.add(variable);
  }
  return [...order];
}

function heatMap(names, arcs, links) {
  const order = neighbourlyOrder(names.length, links), places = new Map(order.map((variable, place) => [variable, place]));
  const cell = Math.min(30, Math.max(names.length <= 90 ? 11 : 0, 620 / names.length)), isLabelled = cell >= 11;
  const fontSize = Math.min(12, cell - 2), side = cell * names.length, mark = Math.max(cell - 1, 2.5);
  const edge = 28 + (isLabelled ? largest(names.map((name) => textWidth(clipped(name), fontSize))) : 0);
  const at = (variable) => Number((edge + cell * places.get(variable)).toFixed(1));
  const labels = (variable) => [
    svg("text", { x: edge - 5, y: at(variable) + cell / 2 + 3.5, "text-anchor": "end" }, clipped(names[variable])),
    svg("text", { transform: `translate(${at(variable) + cell / 2 + 3.5},${edge - 5}) rotate(-90)` }, clipped(names[variable])),
    svg("path", { d: `M${edge},${at(variable) - 0.5}h${side}M${at(variable) - 0.5},${edge}v${side}`, stroke: "#fff" }),
  ];
  const key = [1, 0.75, 0.5, 0.25, 0].map((share, row) => [
    svg("rect", { x: edge + side + 20, y: edge + 20 * row, width: 14, height: 14, fill: ACCENT, "fill-opacity": share, stroke: RULE }),
    svg("text", { x: edge + side + 40, y: edge + 20 * row + 11, fill: SOFT }, share.toFixed(2)),
  ]);
  const picture = canvas(edge + side + 72, edge + Math.max(side, 100) + 4, "The probability of each arc",
    svg("rect", { x: edge, y: edge, width: side, height: side, fill: "#f1f4f8" }),
    svg("text", { x: edge + side / 2, y: 12, "text-anchor": "middle", fill: SOFT }, "To"),
    svg("text", { transform: `translate(12,${edge + side / 2}) rotate(-90)`, "text-anchor": "middle", fill: SOFT }, "From"),
    isLabelled && svg("g", { "font-size": fontSize }, order.map(labels)), key,
    svg("g", { fill: ACCENT }, arcs.slice(0, 10000).map((arc) =>
      svg("rect", { x: at(arc.to), y: at(arc.from), width: mark, height: mark, opacity: arc.probability },
        tooltip(`${arc.label}: ${arc.probability.toFixed(2)}`)))));
  return figure("heat-map", "The probability of an arc from each row's variable to each column's. Linked variables stand together. Point at a cell for its names.", picture);
}
