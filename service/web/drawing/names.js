// Places the names of a drawing's nodes so that none overlaps another name or a node.

export const FONT = "12px system-ui, sans-serif";
const HEIGHT = 16,
  PADDING = 2,
  MAX_CHARACTERS = 24;
const DIRECTIONS = [
  [1, 0],
  [-1, 0],
  [0, -1],
  [0, 1],
  [1, -1],
  [1, 1],
  [-1, -1],
  [-1, 1],
];
const GAPS = [0, 12, 26, 44, 64]; // a name further from its node than the first gets a leader line

const ROUTE_STEP = 6,
  MAX_AVOIDED_LEGS = 300;

const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: FONT });

const overlap = (one, other) =>
  one.x < other.x + other.width &&
  other.x < one.x + one.width &&
  one.y < other.y + other.height &&
  other.y < one.y + one.height;

const shortened = (text) =>
  [...text].length > MAX_CHARACTERS ? `${[...text].slice(0, MAX_CHARACTERS - 1).join("")}…` : text;

// Points along the legs, as boxes without a size.
const pointsAlong = (legs) =>
  legs.flatMap(([[x1, y1], [x2, y2]]) => {
    const length = Math.min(200, Math.ceil(Math.hypot(x2 - x1, y2 - y1) / ROUTE_STEP));
    return Array.from({ length }, (_, at) => ({
      x: x1 + ((x2 - x1) * at) / length,
      y: y1 + ((y2 - y1) * at) / length,
      width: 0,
      height: 0,
    }));
  });

// `dots` are the nodes as {x, y, radius, texts}, the most important first. `texts` has a node's name and then any
// shorter forms. Returns {text, x, y, leader} for each name that found room, with (x, y) at the left of its baseline.
// A name keeps off the lines `legs` if it can.
export function placeNames(dots, legs, width, height) {
  const route = legs.length > MAX_AVOIDED_LEGS ? [] : pointsAlong(legs);
  const taken = dots.map(({ x, y, radius }) => ({
    x: x - radius,
    y: y - radius,
    width: 2 * radius,
    height: 2 * radius,
  }));
  const isFree = (box) =>
    box.x >= 0 &&
    box.y >= 0 &&
    box.x + box.width <= width &&
    box.y + box.height <= height &&
    !taken.some((other) => overlap(box, other));

  function place(dot, text, gap) {
    const size = { width: ruler.measureText(text).width + 2 * PADDING, height: HEIGHT };
    const free = DIRECTIONS.map(([dx, dy]) => {
      const reach = dot.radius + 0.5 + gap / Math.hypot(dx, dy),
        [x, y] = [dot.x + dx * reach, dot.y + dy * reach];
      return { ...size, x: x + ((dx - 1) * size.width) / 2, y: y + ((dy - 1) * size.height) / 2, anchor: [x, y] };
    }).filter(isFree);
    const crossings = free.map((box) => route.filter((point) => overlap(box, point)).length);
    const box = free[crossings.indexOf(Math.min(...crossings))];
    if (!box) return null;
    taken.push(box);
    return { text, x: box.x + PADDING, y: box.y + 12, leader: gap ? [[dot.x, dot.y], box.anchor] : null };
  }

  // Every node gets a chance at a place nearby before any takes one further off.
  const placed = new Map();
  for (const form of [0, 1]) {
    for (const gap of GAPS) {
      for (const dot of dots.filter((one) => one.texts[form] && !placed.get(one)))
        placed.set(dot, place(dot, shortened(dot.texts[form]), gap));
    }
  }
  return [...placed.values()].filter(Boolean);
}
