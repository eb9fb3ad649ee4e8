// The fields are explained in ../problems.js.

import { chosenHeadline } from "../job/headlines.js";
import { listTable } from "../job/tables.js";
import { csv, hubs } from "../samples.js";

export default {
  name: "Vertex cover",
  phrase: "vertex cover",
  question: "Which nodes watch every link?",
  needs: "It needs the links, as pairs of nodes.",
  family: "edges",
  roles: ["source", "target", "label", "node_weight"],
  parts: ["node", "edge"],
  headline: chosenHeadline("node", "to touch every edge"),
  tables: (_, answer) => [listTable("Cover", "Node", answer)],
  legend: "The squares are the cover: every edge touches one.",
  replay: {
    lesson:
      "A move takes a node, or leaves it out and takes its neighbours. A node's colour is the Q-value of taking it.",
    left: ["edge", "component"],
  },
  examples: [{ name: "Monitors on a network", text: () => csv("from,to", hubs(7, 45)), options: { explain: true } }],
};
