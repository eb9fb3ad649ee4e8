// The fields are explained in ../problems.js.

import { seededRandint } from "../random.js";

function conflicts() {
  const randint = seededRandint(5), lines = ["from,to,weight"];
  for (let node = 0; node < 48; node++) {
    for (const step of [1, 7, 8]) {
      if (node + step < 48 && (step === 7 || node % 7 < 6)) lines.push(`${node},${node + step},${1 + randint(9)}`);
    }
  }
  return lines.join("\n");
}

export default {
  name: "Max cut",
  objective: "Cut",
  parts: ["node", "edge"],
  left: ["edge", "component"],
  sides: true,
  legend: "Filled squares are one side and circles the other. Dashed edges are not cut.",
  lesson: "The policy gives one node a side at each step. Colour is the Q-value of placing that node next.",
  examples: [
    { name: "Conflicts in two shifts", text: conflicts, explain: true },
  ],
};
