// Turns an answer into the marks of a drawing.

const pairs = (list) => list.slice(1).map((item, at) => [list[at], item]);

// How each of a problem's `edges` styles classes an edge, by how many of its ends are chosen.
const EDGE_KINDS = { cut: ["weak", "strong", "weak"], inside: ["", "", "strong"], touched: ["", "strong", "strong"] };

const GOLDEN_ANGLE = 137.5; // between successive hues, so that any number of them stay apart

// The colour of a group or a route, by its position in the solution.
export const colourOf = (position) => `oklch(${position % 2 ? 0.74 : 0.6} 0.15 ${250 + GOLDEN_ANGLE * position})`;

export function answerMarks(drawing, problem, answer) {
  const parts = (problem.nested ? answer.solution : [answer.solution]).map((part) =>
    part.map((label) => drawing.nodeAt.get(label)),
  );
  const partOf = new Map(parts.flatMap((part, position) => part.map((at) => [at, position])));
  const fills = problem.nested ? { fillOf: (at) => partOf.has(at) && colourOf(partOf.get(at)) } : {};
  if (problem.ordered) return { ...fills, ...pathMarks(drawing, problem, answer, parts) };
  const kinds = EDGE_KINDS[problem.edges];
  if (problem.nested)
    return { ...fills, kindOfEdge: (one, other) => kinds?.[partOf.get(one) === partOf.get(other) ? 2 : 1] };
  const { nodes, edges, directed } = drawing.layout;
  const reached = new Set(edges.filter((edge) => edge.some((at) => partOf.has(at))).flat());
  return {
    kindOf: (at) => (partOf.has(at) ? "in" : at >= nodes.length && !reached.has(at) ? "missed" : ""),
    kindOfEdge: (one, other) => kinds?.[partOf.has(one) + (!directed && partOf.has(other))],
  };
}

// The problem's own paths are drawn if the drawing has all their points.
function pathMarks({ layout, nodeAt, otherAt, labels }, problem, answer, parts) {
  const own = problem.paths?.(answer)?.map((path) => path.map((label) => nodeAt.get(label) ?? otherAt.get(label)));
  const isDrawable = own?.every((path) => !path.includes(undefined));
  const paths = isDrawable ? own : parts.map((part) => (layout.closed ? [...part, part[0]] : part));
  const starts = new Set(paths.map(([first]) => first));
  const order = new Map(parts.flatMap((part) => part.map((at, position) => [at, position + 1])));
  const legsOf = (path) => pairs(path).filter(([one, other]) => one !== other);
  return {
    kindOf: (at) => (starts.has(at) ? "in" : ""),
    // A place that has only a number would have two.
    textsOf: (at) =>
      typeof labels[at] === "string" && order.has(at)
        ? [`${order.get(at)}. ${labels[at]}`, `${order.get(at)}.`]
        : [String(labels[at])],
    routes: paths.map((path, position) => ({ legs: legsOf(path), colour: problem.nested && colourOf(position) })),
    arrows: true,
  };
}
