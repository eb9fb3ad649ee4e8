// The fields are explained in ../problems.js.

import { chosenHeadline } from "../job/headlines.js";
import { listTable } from "../job/tables.js";
import { circles, csv, PEOPLE } from "../samples.js";

export default {
  name: "Independent set",
  phrase: "an independent set",
  question: "How many fit without a conflict?",
  needs: "It needs the pairs that conflict.",
  family: "edges",
  roles: ["source", "target", "label", "node_weight"],
  parts: ["node", "edge"],
  headline: chosenHeadline("node", "without a conflict"),
  tables: (_, answer) => [listTable("Chosen", "Node", answer)],
  legend: "The squares are chosen. No edge joins two of them.",
  examples: [{ name: "Guests who get along", text: () => csv("from,to", circles(4, PEOPLE)) }],
};
