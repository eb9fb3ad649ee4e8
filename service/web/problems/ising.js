// The fields are explained in ../problems.js.

import { valueTable } from "../job/tables.js";
import { formatAmount } from "../numbers.js";
import { seededRandint } from "../random.js";
import { csv, grid } from "../samples.js";

function magnet() {
  const randint = seededRandint(19);
  return csv(
    "i,j,weight",
    grid(8, 7).map((pair) => [...pair, 2 * randint(2) - 1]),
  );
}

export default {
  name: "Ising model",
  phrase: "an Ising model",
  question: "Which spins have the least energy?",
  needs: "It needs couplings as rows of i, j and J. A row with i = j is a field.",
  family: "edges",
  takesAnyMatrix: true,
  roles: ["source", "target", "label", "weight", "node_weight"],
  labels: {
    include: "Must be +1",
    exclude: "Must be −1",
    source: "Spin i",
    target: "Spin j",
    weight: "Coupling",
    node_weight: "Field",
  },
  parts: ["spin", "coupling"],
  headline: (_, { objective }) => `An energy of ${formatAmount(objective)}`,
  tables: (job, answer) => [valueTable(job, answer, ["Spin", "Value"], 1, -1)],
  edges: "cut",
  legend: "The squares are the spins at +1. Dashed edges join equal spins.",
  examples: [{ name: "A spin glass", text: magnet }],
};
