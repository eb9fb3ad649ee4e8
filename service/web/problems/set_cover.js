// The fields are explained in ../problems.js.

import { chosenHeadline } from "../job/headlines.js";
import { coverTables, listTable } from "../job/tables.js";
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
  tables: (_, answer) => [listTable("Chosen sets", "Set", answer), ...coverTables(answer)],
  edges: "touched",
  legend: "The squares are the chosen sets. Small dots are elements, each linked to its sets.",
  replay: {
    lesson: "A move takes a set. Only the sets that the policy considers have a colour.",
    left: ["element", "component"],
  },
  examples: [
    { name: "Stations for a town", text: () => csv("set,cost,elements", sites(11, 26)), options: { explain: true } },
  ],
};
