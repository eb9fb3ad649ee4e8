// The fields are explained in ../problems.js.

import { chosenHeadline } from "../job/headlines.js";
import { listTable } from "../job/tables.js";
import { csv, grid } from "../samples.js";

export default {
  name: "Dominating set",
  phrase: "a dominating set",
  question: "Which nodes are next to all others?",
  needs: "It needs the pairs that are neighbours.",
  family: "edges",
  roles: ["source", "target", "label", "node_weight"],
  parts: ["node", "edge"],
  headline: chosenHeadline("node", "to reach all others"),
  tables: (_, answer) => [listTable("Chosen", "Node", answer)],
  edges: "touched",
  legend: "The squares are chosen. Every other node is next to one.",
  examples: [{ name: "Hydrants at street corners", text: () => csv("from,to", grid(8, 6)) }],
};
