// The fields are explained in ../problems.js.

import { groupTables } from "../groups.js";
import { count, formatAmount } from "../numbers.js";
import { seededRandint } from "../random.js";
import { circles, csv } from "../samples.js";

function interference() {
  const randint = seededRandint(3),
    masts = Array.from({ length: 24 }, (_, at) => `Mast ${at + 1}`);
  return csv(
    "from,to,weight",
    circles(3, masts).map((pair) => [...pair, 1 + randint(9)]),
  );
}

export default {
  name: "Max k-cut",
  phrase: "max k-cut",
  question: "How do I keep rivals apart with few groups?",
  needs: "It needs the pairs to keep apart, perhaps with weights, and the number of groups.",
  family: "edges",
  roles: ["source", "target", "label", "weight", "node_weight"],
  labels: { weight: "Weight" },
  parts: ["node", "edge"],
  headline: (_, { objective, solution }) =>
    `${count(solution.length, "group")}, with a weight of ${formatAmount(objective)} between them`,
  tables: groupTables("Node", "Group"),
  edges: "cut",
  legend: "Each colour is a group. Dashed edges are not cut.",
  examples: [{ name: "Three radio channels", text: interference, options: { groups: 3 } }],
};
