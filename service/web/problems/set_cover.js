// The fields are explained in ../problems.js.

import { chosenHeadline } from "../job/headlines.js";
import { costTable, coverTables } from "../job/tables.js";
import { count, listed } from "../numbers.js";
import { csv, sites } from "../samples.js";

export default {
  name: "Set cover",
  phrase: "set cover",
  question: "How do I cover all at least cost?",
  needs: "It needs each set, such as a site, with the elements that it covers.",
  family: "sets",
  roles: ["set", "element", "weight"],
  labels: { weight: "Cost" },
  parts: ["set", "membership"],
  headline: chosenHeadline("set", "to cover everything", "cost"),
  tables: (_, answer) => [costTable("Chosen sets", "Set", answer), ...coverTables(answer)],
  edges: "touched",
  legend: "The squares are the chosen sets. Small dots are elements, each linked to its sets.",
  replay: {
    lesson: "Here a move takes a set. The policy scores only the most promising sets, and the others stay blank.",
    legend: { score: "Score for taking a set, low to high", in: "Taken", element: "Element, which fades once covered" },
    move: ({ added }) => `takes ${listed(added)}`,
    state: (steps) =>
      `${count(steps.flatMap(({ added }) => added).length, "set")} taken, ` +
      `${count(steps.at(-1).edges_left, "element")} to cover.`,
  },
  examples: [
    { name: "Stations for a town", text: () => csv("set,cost,elements", sites(11, 26)), options: { explain: true } },
  ],
};
