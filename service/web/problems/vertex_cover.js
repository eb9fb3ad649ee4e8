// The fields are explained in ../problems.js.

import { chosenHeadline } from "../job/headlines.js";
import { listTable } from "../job/tables.js";
import { count, listed } from "../numbers.js";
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
    lesson: "Here a move takes a node, or leaves one out and takes its neighbours instead.",
    legend: { score: "Score for taking a node, low to high", in: "Taken", open: "Edge to cover", gone: "Covered edge" },
    move: ({ chosen, added }) =>
      chosen.some((label) => added.includes(label))
        ? `takes ${listed(added)}`
        : `leaves out ${listed(chosen)}, and so takes ${listed(added)}`,
    state: (steps) =>
      `${count(steps.flatMap(({ added }) => added).length, "node")} taken, ` +
      `${count(steps.at(-1).edges_left, "edge")} to cover.`,
  },
  examples: [{ name: "Monitors on a network", text: () => csv("from,to", hubs(7, 45)), options: { explain: true } }],
};
