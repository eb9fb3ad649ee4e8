// The fields are explained in ../problems.js.

import { valueTable } from "../job/tables.js";
import { count, formatAmount, listed } from "../numbers.js";
import { seededRandint } from "../random.js";
import { circles, csv, PEOPLE } from "../samples.js";

function conflicts() {
  const randint = seededRandint(5);
  return csv(
    "from,to,weight",
    circles(5, PEOPLE).map((pair) => [...pair, 1 + randint(9)]),
  );
}

// About the largest graph that can be drawn, so that the searches need some time.
function randomGraph() {
  const randint = seededRandint(2);
  const neighbours = (node) => new Set(Array.from({ length: Math.min(node, 4) }, () => randint(node)));
  return csv(
    "from,to,weight",
    [...Array(480).keys()].flatMap((node) => [...neighbours(node)].map((other) => [node, other, 1 + randint(9)])),
  );
}

export default {
  name: "Max cut",
  phrase: "max cut",
  question: "How do I split a group in two?",
  needs: "It needs the pairs to keep apart, perhaps with weights.",
  family: "edges",
  roles: ["source", "target", "label", "weight"],
  labels: { include: "Must be on side A", exclude: "Must be on side B", weight: "Weight" },
  parts: ["node", "edge"],
  headline: (_, { objective }) => `A split that cuts a weight of ${formatAmount(objective)}`,
  tables: (job, answer) => [valueTable(job, answer, ["Node", "Side"], "A", "B")],
  edges: "cut",
  legend: "The squares are side A, and the circles side B. Dashed edges are not cut.",
  replay: {
    lesson: "Here a move puts one node on a side.",
    legend: { score: "Score of a node's better side, low to high", in: "On side A", out: "On side B" },
    move: ({ chosen, opposite }) => `puts ${listed(chosen)} on side ${opposite.includes(chosen[0]) ? "B" : "A"}`,
    state: (steps) =>
      `${count(steps.flatMap(({ added }) => added).length, "node")} on side A, ` +
      `and ${steps.flatMap(({ opposite }) => opposite).length} on side B.`,
  },
  examples: [
    { name: "Two shifts", text: conflicts, options: { explain: true } },
    {
      name: "A race of searches",
      text: randomGraph,
      options: { explain: true, solvers: "learned_search,greedy_search" },
    },
  ],
};
