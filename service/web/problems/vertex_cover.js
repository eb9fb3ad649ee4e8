// The fields are explained in ../problems.js.

import { seededRandint } from "../random.js";

function network() {
  const randint = seededRandint(7), ends = [1, 2], lines = ["from,to", "1,2"];
  for (let node = 3; node <= 45; node++) {
    for (const other of new Set(Array.from({ length: 2 + (node % 2) }, () => ends[randint(ends.length)]))) {
      lines.push(`${node},${other}`);
      ends.push(node, other);
    }
  }
  return lines.join("\n");
}

export default {
  name: "Vertex cover",
  objective: "Cover",
  parts: ["node", "edge"],
  left: ["edge", "component"],
  counted: true,
  legend: "Filled squares are in the cover: every edge touches one.",
  lesson: "Colour is the Q-value of taking a node next, and a halo marks the last choice. The policy can also leave " +
    "a node out and take its neighbours. Covered edges fade, which shows how each method breaks up the graph.",
  examples: [
    { name: "Monitors on a network", text: network, explain: true },
  ],
};
