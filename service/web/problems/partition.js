// The fields are explained in ../problems.js.

import { groupTables } from "../groups.js";
import { count, formatAmount } from "../numbers.js";
import { csv, grid } from "../samples.js";

export default {
  name: "Partition",
  phrase: "partition",
  question: "How do I divide a network into equal parts?",
  needs: "It needs the pairs to keep together, perhaps with weights, and the number of groups.",
  family: "edges",
  roles: ["source", "target", "label", "weight", "node_weight"],
  labels: { weight: "Weight" },
  parts: ["node", "edge"],
  headline: (_, { objective, solution }) =>
    `${count(solution.length, "group")}, with a weight of ${formatAmount(objective)} between them`,
  tables: groupTables("Node", "Group"),
  edges: "inside",
  legend: "Each colour is a group. The edges inside one are bold, and the others are cut.",
  examples: [{ name: "A mesh on five servers", text: () => csv("from,to", grid(10, 8)), options: { groups: 5 } }],
};
