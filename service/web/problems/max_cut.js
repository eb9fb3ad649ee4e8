// The fields are explained in ../problems.js.

import { valueTable } from "../job/tables.js";
import { formatAmount } from "../numbers.js";
import { seededRandint } from "../random.js";
import { circles, csv, PEOPLE } from "../samples.js";

function conflicts() {
  const randint = seededRandint(5);
  return csv(
    "from,to,weight",
    circles(5, PEOPLE).map((pair) => [...pair, 1 + randint(9)]),
  );
}

// Too large to draw, and large enough that the searches are still improving when their time ends.
function randomGraph() {
  const randint = seededRandint(2);
  const neighbours = (node) => new Set(Array.from({ length: Math.min(node, 5) }, () => randint(node)));
  return csv(
    "from,to",
    [...Array(2000).keys()].flatMap((node) => [...neighbours(node)].map((other) => [node, other])),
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
    lesson: "A move gives one node a side. A node's colour is the Q-value of its better side.",
    left: ["edge", "component"],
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
