// The fields are explained in ../problems.js.

import { seededRandint } from "../random.js";

function stations() {
  const randint = seededRandint(11), sets = {}, costs = {};
  for (let site = 1; site <= 26; site++) {
    const x = randint(9), y = randint(6), reach = 1 + randint(2), name = `S${site}`;
    const near = (block) => ((block % 9) - x) ** 2 + (Math.floor(block / 9) - y) ** 2 <= reach ** 2;
    sets[name] = Array.from({ length: 54 }, (_, block) => block).filter(near);
    costs[name] = 3 * reach + randint(3);
  }
  return JSON.stringify({ sets, costs }).replaceAll("],", "],\n");
}

export default {
  name: "Set cover",
  objective: "Cost",
  parts: ["set", "membership"],
  left: ["element", "component"],
  counted: true,
  legend: "Dots are elements, each linked to its sets. Filled squares are the chosen sets.",
  lesson: "Colour is the Q-value of taking a set next, for the sets that the policy considers. Covered elements fade.",
  examples: [
    { name: "Stations for a town", text: stations, explain: true },
  ],
};
