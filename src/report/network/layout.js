// Places boxes so that linked ones are near, arrows point down, and little overlaps or crosses.
// A box has `width` and `height`, and gets `x` and `y` for its centre. A link has `ends` and `directed`.

const ROW = 64, GAP = 12;

// Bounds the tests that untangling one component makes.
const UNTANGLING_WORK = 3e7;

// Larger components are held together by their near pairs and by this many landmarks.
const ALL_PAIRS = 500, LANDMARKS = 60;

function seededRandom(state) {
  return () => (state = (state * 48271) % 2147483647) / 2147483647;
}

function distancesFrom(start, around, most = Infinity) {
  const distances = new Map([[start, 0]]);
  for (const [box, distance] of distances) {
    if (distance < most) for (const next of around.get(box)) if (!distances.has(next)) distances.set(next, distance + 1);
  }
  return distances;
}

// Stochastic gradient descent on stress, in units of one link.
function spread(boxes, links, around, random) {
  const pairs = [];
  boxes.forEach((box, index) => {
    box.order = index;
    [box.x, box.y] = [random(), random()];
  });
  const stride = Math.ceil(boxes.length / LANDMARKS);
  for (const box of boxes) {
    const reach = boxes.length <= ALL_PAIRS || box.order % stride === 0 ? Infinity : 3;
    for (const [other, distance] of distancesFrom(box, around, reach)) {
      if (other.order > box.order || (boxes.length > ALL_PAIRS && distance > 3)) pairs.push([random(), box, other, distance]);
    }
  }
  pairs.sort((a, b) => a[0] - b[0]);
  const widest = largest(pairs.map((pair) => pair[3])) ** 2, rounds = 30;
  for (let round = 0; round < rounds; round++) {
    const rate = widest * (0.05 / widest) ** (round / (rounds - 1));
    for (const [, a, b, distance] of pairs) {
      const dx = a.x - b.x, dy = a.y - b.y, length = Math.sqrt(dx * dx + dy * dy) || 1e-6;
      const step = (Math.min(1, rate / (distance * distance)) * (length - distance)) / (2 * length);
      a.x -= step * dx; a.y -= step * dy; b.x += step * dx; b.y += step * dy;
    }
    // In a large component, forcing arrows down would fold it flat.
    for (const { ends: [from, to], directed } of boxes.length <= 120 ? links : []) {
      const short = directed ? Math.max(0, 0.7 - (to.y - from.y)) / 2 : 0;
      from.y -= short; to.y += short;
    }
  }
}

const side = (a, b, x, y) => (b.x - a.x) * (y - a.y) - (b.y - a.y) * (x - a.x);
const crosses = (a, b, c, d) => side(a, b, c.x, c.y) * side(a, b, d.x, d.y) < 0 && side(c, d, a.x, a.y) * side(c, d, b.x, b.y) < 0;
const overlaps = (a, b) => Math.abs(a.x - b.x) < (a.width + b.width) / 2 + GAP && Math.abs(a.y - b.y) < a.height + GAP;

function passesThrough(a, b, box) {
  const halfWidth = box.width / 2 + 5, halfHeight = box.height / 2 + 5;
  return box !== a && box !== b
    && Math.abs(2 * box.x - a.x - b.x) < Math.abs(a.x - b.x) + 2 * halfWidth
    && Math.abs(2 * box.y - a.y - b.y) < Math.abs(a.y - b.y) + 2 * halfHeight
    && Math.abs(side(a, b, box.x, box.y)) < Math.abs(b.x - a.x) * halfHeight + Math.abs(b.y - a.y) * halfWidth;
}

// What is wrong with the drawing around one box.
function flaws(box, own, boxes, links, unit) {
  let sum = 0;
  for (const other of boxes) if (other !== box && overlaps(box, other)) sum += 30;
  for (const { ends } of links) if (passesThrough(ends[0], ends[1], box)) sum += 4;
  for (const { ends: [from, to], directed } of own) {
    const dx = Math.abs(to.x - from.x), dy = to.y - from.y;
    sum += 0.8 * (Math.sqrt((dx / unit.x) ** 2 + (dy / unit.y) ** 2) - 1) ** 2;
    if (directed && dy < ROW / 2) sum += 0.7;
    if (dx < (from.width + to.width) / 2 + 28 && Math.abs(dy) < from.height + 24) sum += 4;
    for (const other of boxes) if (passesThrough(from, to, other)) sum += 4;
    for (const { ends } of links) if (crosses(from, to, ends[0], ends[1])) sum += 1.5;
  }
  return sum;
}

// Tries random moves of each box in turn, and returns the flaws that are left.
function untangle(boxes, links, unit, passes, random) {
  const own = new Map(boxes.map((box) => [box, []]));
  links.forEach((link) => link.ends.forEach((box) => own.get(box).push(link)));
  let total = 0;
  for (let pass = 0; pass < passes; pass++) {
    total = 0;
    for (const box of boxes) {
      let least = flaws(box, own.get(box), boxes, links, unit);
      for (let attempt = 0; attempt < 4; attempt++) {
        const { x, y } = box, reach = 3 * random() ** 2;
        box.x += reach * unit.x * (random() - 0.5);
        box.y += reach * unit.y * (random() - 0.5);
        const found = flaws(box, own.get(box), boxes, links, unit);
        if (found < least) least = found;
        else Object.assign(box, { x, y });
      }
      total += least;
    }
  }
  return total;
}

// Moves each box that still overlaps an earlier one to the nearest free place.
function separate(boxes) {
  boxes.forEach((box, index) => {
    const { x, y } = box, isTaken = () => boxes.some((other, at) => at < index && overlaps(box, other));
    for (let turn = 1; isTaken(); turn++) {
      box.x = x + 14 * Math.sqrt(turn) * Math.cos(2.4 * turn);
      box.y = y + 8 * Math.sqrt(turn) * Math.sin(2.4 * turn);
    }
  });
}

function placeComponent(boxes, links, around) {
  const meanWidth = boxes.reduce((sum, box) => sum + box.width, 0) / boxes.length;
  const stretch = Math.max(1, (boxes.length / 60) ** 0.3);
  const unit = { x: stretch * Math.max(1.25 * ROW, meanWidth + 24), y: stretch * ROW };
  const passes = UNTANGLING_WORK / (5 * (boxes.length + 2 * links.length) * (boxes.length + links.length));
  const tries = Math.max(1, Math.min(8, boxes.length - 2, Math.floor(passes / 25)));
  let best = { flaws: Infinity };
  for (let attempt = 1; attempt <= tries; attempt++) {
    const random = seededRandom(7919 * attempt);
    spread(boxes, links, around, random);
    boxes.forEach((box) => Object.assign(box, { x: box.x * unit.x, y: box.y * unit.y }));
    separate(boxes);
    const left = untangle(boxes, links, unit, Math.min(30, Math.floor(passes / tries)), random);
    if (left < best.flaws) best = { flaws: left, places: boxes.map(({ x, y }) => ({ x, y })) };
  }
  boxes.forEach((box, index) => Object.assign(box, best.places[index]));
  separate(boxes);
}

// Sets groups of boxes side by side in rows, from `top` down, and returns the corner that they reach.
function shelve(groups, top, width, gap) {
  let [x, y, right, bottom] = [0, top, 0, top];
  for (const boxes of groups) {
    const left = smallest(boxes.map((box) => box.x - box.width / 2)), upper = smallest(boxes.map((box) => box.y - box.height / 2));
    const own = largest(boxes.map((box) => box.x + box.width / 2)) - left;
    if (x > 0 && x + own > width) [x, y] = [0, bottom + gap];
    boxes.forEach((box) => Object.assign(box, { x: box.x - left + x, y: box.y - upper + y }));
    [right, bottom] = [Math.max(right, x + own), Math.max(bottom, largest(boxes.map((box) => box.y + box.height / 2)))];
    x += own + gap;
  }
  return { right, bottom };
}

// Returns the drawing's size, and where the unlinked boxes start if there are any.
function layOut(boxes, links) {
  const around = new Map(boxes.map((box) => [box, []]));
  for (const { ends: [a, b] } of links) {
    around.get(a).push(b);
    around.get(b).push(a);
  }
  const [components, placed] = [[], new Set()];
  for (const box of boxes) {
    if (placed.has(box) || around.get(box).length === 0) continue;
    const members = distancesFrom(box, around);
    members.forEach((_, member) => placed.add(member));
    components.push([...members.keys()]);
    placeComponent(components.at(-1), links.filter((link) => members.has(link.ends[0])), around);
  }
  components.sort((a, b) => b.length - a.length);
  const alone = boxes.filter((box) => !placed.has(box)).map((box) => [Object.assign(box, { x: 0, y: 0 })]);
  const linked = shelve(components, 0, Math.max(1040, 130 * Math.sqrt(boxes.length)), 40);
  const unlinkedTop = components.length > 0 ? linked.bottom + 52 : 24;
  const rest = shelve(alone, unlinkedTop, Math.max(linked.right, 600, 70 * Math.sqrt(alone.length)), 8);
  if (alone.length === 0) return { width: linked.right, height: linked.bottom };
  return { width: Math.max(linked.right, rest.right, 200), height: rest.bottom, unlinkedTop };
}
