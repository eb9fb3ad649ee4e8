// The fields are explained in ../problems.js.

import { coverTables, gainTable } from "../job/tables.js";
import { formatAmount } from "../numbers.js";
import { csv, sites } from "../samples.js";

export default {
  name: "Maximum coverage",
  phrase: "maximum coverage",
  question: "How much can a budget cover?",
  needs: "It needs sets with their elements, or links for nodes to cover.",
  family: "sets",
  roles: ["set", "element", "value", "weight", "source", "target"],
  labels: { budget: "Budget: how many, or the most to spend", weight: "Cost" },
  parts: ["set", "membership"],
  headline: (_, { objective, solution }) =>
    `${formatAmount(objective)} covered, with ${formatAmount(solution.length)} chosen`,
  tables: (_, answer) => [gainTable("Chosen", "Name", answer, "Newly covered"), ...coverTables(answer)],
  edges: "touched",
  legend: "The squares are chosen. Small dots are elements, which are hollow if they are not covered.",
  examples: [
    { name: "Clinics on a budget", text: () => csv("set,cost,elements", sites(17, 22)), options: { budget: 20 } },
  ],
};
