// Turns an answer into the marks of a drawing.

const pairs = (list) => list.slice(1).map((item, at) => [list[at], item]);

// How each of a problem's `edges` styles classes an edge, by how many of its ends are chosen.
const EDGE_KINDS = { cut: ["weak", "strong", "weak"], inside: ["", "", "strong"], touched: ["", "strong", "strong"] };

export function answerMarks(drawing, problem, { solution, walk }) {
  const { layout, nodeAt, otherAt, labels } = drawing,
    chosen = solution.map((label) => nodeAt.get(label));
  if (layout.closed === null) {
    const inside = new Set(chosen),
      kinds = EDGE_KINDS[problem.edges];
    const reached = new Set(layout.edges.filter((edge) => edge.some((at) => inside.has(at))).flat());
    return {
      kindOf: (at) => (inside.has(at) ? "in" : at >= layout.nodes.length && !reached.has(at) ? "missed" : ""),
      kindOfEdge: (one, other) => kinds?.[inside.has(one) + inside.has(other)],
    };
  }
  const order = new Map(chosen.map((at, position) => [at, position + 1]));
  const path =
    walk && layout.edges.length
      ? walk.map((label) => nodeAt.get(label) ?? otherAt.get(label))
      : [...chosen, ...(layout.closed ? chosen.slice(0, 1) : [])];
  return {
    kindOf: (at) => (at === chosen[0] ? "in" : ""),
    // A place that has only a number would have two.
    textsOf: (at) =>
      typeof labels[at] === "string" ? [`${order.get(at)}. ${labels[at]}`, `${order.get(at)}.`] : [String(labels[at])],
    route: pairs(path).filter(([one, other]) => one !== other),
    arrows: true,
  };
}
