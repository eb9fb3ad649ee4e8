// The fields are explained in ../problems.js.

import { chosenHeadline } from "../job/headlines.js";
import { listTable } from "../job/tables.js";
import { circles, csv, PEOPLE } from "../samples.js";

export default {
  name: "Clique",
  phrase: "clique",
  question: "How large a group is fully linked?",
  needs: "It needs the pairs that are connected.",
  family: "edges",
  roles: ["source", "target", "label", "node_weight"],
  parts: ["node", "edge"],
  headline: chosenHeadline("node", "all linked to each other"),
  tables: (_, answer) => [listTable("Clique", "Node", answer)],
  edges: "inside",
  legend: "The squares are the group. An edge joins every two of them.",
  examples: [{ name: "A circle of friends", text: () => csv("from,to", circles(8, PEOPLE)) }],
};
