// The fields are explained in ../problems.js.

import { valueTable } from "../job/tables.js";
import { formatAmount } from "../numbers.js";
import { seededRandint } from "../random.js";
import { circles, csv } from "../samples.js";

// Each project has a return, and some pairs overlap.
function projects() {
  const randint = seededRandint(13),
    names = Array.from({ length: 20 }, (_, at) => `P${at + 1}`);
  const returns = names.map((name) => [name, name, -3 - randint(8)]);
  return csv("i,j,weight", [...returns, ...circles(3, names).map((pair) => [...pair, 1 + randint(6)])]);
}

export default {
  name: "QUBO",
  phrase: "a QUBO",
  question: "Which yes-or-no choices cost least?",
  needs: "It needs a matrix Q, or terms as rows of i, j and a coefficient.",
  family: "edges",
  takesAnyMatrix: true,
  roles: ["source", "target", "label", "weight", "node_weight"],
  labels: {
    include: "Must be 1",
    exclude: "Must be 0",
    source: "Variable i",
    target: "Variable j",
    weight: "Coefficient",
    node_weight: "Linear term",
  },
  parts: ["variable", "product"],
  headline: (_, { objective }) => `A cost of ${formatAmount(objective)}`,
  tables: (job, answer) => [valueTable(job, answer, ["Variable", "Value"], 1, 0)],
  edges: "inside",
  legend: "The squares are the variables at 1. The products that count are stressed.",
  examples: [{ name: "Projects that overlap", text: projects }],
};
