// Draws an instance as SVG. What to mark comes from the caller, and the colours from style/drawing.css.

import { FONT, placeNames } from "./names.js";
import { Viewport } from "./viewport.js";

const MAX_DOTS = 1500; // with more nodes in view, only the marked ones get a dot
const PIXELS_PER_NAME = 1700; // with less of the frame for each node in view, only the marked ones are named
const MIN_ARROWED_PIXELS = 18,
  MAX_ARROWED_LEGS = 150,
  RING_PIXELS = 5;

function shape(tag, attributes, ...children) {
  const created = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) created.setAttribute(name, value);
  created.append(...children);
  return created;
}

const point = ([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`;
const segment = ([one, other]) => `M${point(one)}${one === other ? "a8 8 0 1 1 .1 0" : `L${point(other)}`}`;
const lines = (kind, segments) => shape("path", { class: kind, d: segments.map(segment).join("") });

// The two strokes of an arrowhead, or none on a short leg. It is off centre, since a road may be used both ways.
function arrow([[x1, y1], [x2, y2]]) {
  const length = Math.hypot(x2 - x1, y2 - y1),
    [dx, dy] = [(x2 - x1) / length, (y2 - y1) / length];
  const tip = [x1 + 0.68 * (x2 - x1), y1 + 0.68 * (y2 - y1)];
  return length < MIN_ARROWED_PIXELS
    ? []
    : [-4, 4].map((side) => [tip, [tip[0] - 6 * dx - side * dy, tip[1] - 6 * dy + side * dx]]);
}

export class Drawing {
  marks = {};

  // `layout` is a job's `drawing`. Its points are the nodes, and then the elements of sets or the junctions of roads.
  constructor(frame, layout) {
    const labels = [...layout.nodes, ...layout.elements],
      positions = (list, first) => new Map(list.map((label, at) => [label, first + at]));
    Object.assign(this, {
      frame,
      layout,
      labels,
      nodeAt: positions(layout.nodes, 0),
      otherAt: positions(layout.elements, layout.nodes.length),
    });
    const extent = [0, 1].map((axis) => layout.points.reduce((most, one) => Math.max(most, one[axis]), 0));
    this.viewport = new Viewport(frame, extent, () => this.render());
    this.observer = new ResizeObserver(() => this.render());
    this.observer.observe(frame);
  }

  // Each of `marks` is optional, and refers to points by their index:
  //   kindOf(at), kindOfEdge(one, other)    a class: "in", "out", "gone" or "missed"; "strong", "weak" or "gone"
  //   fillOf(at)                            a CSS colour
  //   textsOf(at)                           the name and any shorter form; by default the label
  //   rings                                 the points to circle
  //   routes, arrows                        each route's `legs` as pairs and any `colour`, and whether to show directions
  mark(marks) {
    this.marks = marks;
    this.render();
  }

  render() {
    const {
      frame,
      layout,
      marks: { kindOfEdge, routes = [], arrows, rings = [] },
    } = this;
    const { clientWidth: width, clientHeight: height } = frame;
    if (!width) return;
    const pixels = this.viewport.project(layout.points),
      ends = (pair) => pair.map((at) => pixels[at]);
    const inView = [...pixels.keys()].filter(
      (at) =>
        (at < layout.nodes.length || layout.closed === null) &&
        pixels[at][0] > 0 &&
        pixels[at][0] < width &&
        pixels[at][1] > 0 &&
        pixels[at][1] < height,
    );
    const room = (width * height) / (inView.length || 1),
      radius = Math.max(1.5, Math.min(6, Math.sqrt(room) / 11));
    const dots = inView
      .map((at) => this.dot(at, pixels[at], radius))
      .filter(({ marked }) => marked || inView.length <= MAX_DOTS);
    const legs = routes.flatMap((route) => route.legs).map(ends),
      names = placeNames(
        this.named(dots, room, width * height),
        legs.length ? legs : layout.edges.map(ends),
        width,
        height,
      );
    const edges = Map.groupBy(layout.edges, (edge) => kindOfEdge?.(...edge) ?? "");
    frame.replaceChildren(
      shape(
        "svg",
        { style: `font: ${FONT}; --radius: ${radius}px`, "aria-hidden": true },
        ...[...edges]
          .sort(([one], [other]) => one.localeCompare(other))
          .flatMap(([kind, pairs]) => [
            lines(`edges ${kind}`, pairs.map(ends)),
            ...(layout.directed ? [lines(`edges heads ${kind}`, pairs.map(ends).flatMap(arrow))] : []),
          ]),
        ...routes.map((route) =>
          shape(
            "g",
            route.colour ? { style: `--accent: ${route.colour}` } : {},
            lines("route", route.legs.map(ends)),
            lines("arrows", arrows && legs.length <= MAX_ARROWED_LEGS ? route.legs.map(ends).flatMap(arrow) : []),
          ),
        ),
        lines("leaders", names.map(({ leader }) => leader).filter(Boolean)),
        ...dots.map((dot) => this.dotShape(dot)),
        ...rings.map((at) =>
          shape(
            "circle",
            { class: "ring", cx: pixels[at][0], cy: pixels[at][1], r: radius + RING_PIXELS },
            shape("title", {}, this.labels[at]),
          ),
        ),
        ...names.map(({ text, x, y }) => shape("text", { x, y }, text)),
      ),
    );
  }

  dot(at, [x, y], radius) {
    const kind = this.marks.kindOf?.(at) ?? "",
      isElement = at >= this.layout.nodes.length;
    const size = isElement ? radius * 0.7 : kind === "in" ? Math.max(4, radius + 1) : radius;
    return { at, x, y, kind, isElement, radius: size, marked: kind === "in" || this.marks.rings?.includes(at) };
  }

  dotShape({ at, x, y, radius, kind, isElement }) {
    const fill = this.marks.fillOf?.(at),
      title = shape("title", {}, this.labels[at]);
    const common = { class: `node ${kind} ${isElement ? "element" : ""}`, ...(fill && { style: `fill: ${fill}` }) };
    return kind === "in"
      ? shape(
          "rect",
          { ...common, x: x - radius, y: y - radius, width: 2 * radius, height: 2 * radius, rx: 1.5 },
          title,
        )
      : shape("circle", { ...common, cx: x, cy: y, r: radius }, title);
  }

  // The dots, marked ones first, each with the texts that may name it. `room` is the area for each, in pixels.
  named(dots, room, area) {
    const textsOf = this.marks.textsOf ?? ((at) => [String(this.labels[at])]),
      marked = dots.filter((dot) => dot.marked);
    const roomy = room >= PIXELS_PER_NAME,
      namesMarked = marked.length * PIXELS_PER_NAME <= area;
    const isNamed = (dot) => (dot.marked ? namesMarked : roomy && (!dot.isElement || room >= 4 * PIXELS_PER_NAME));
    const ordered = [...marked, ...dots.filter((dot) => !dot.marked)];
    const reach = (dot) => dot.radius + (this.marks.rings?.includes(dot.at) ? RING_PIXELS : 0);
    return ordered.map((dot) => ({ ...dot, radius: reach(dot), texts: isNamed(dot) ? textsOf(dot.at) : [] }));
  }

  destroy() {
    this.observer.disconnect();
  }
}
