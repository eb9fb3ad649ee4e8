// The fields are explained in ../problems.js.

import { CUT_FIELDS } from "../groups.js";
import { csv, grid } from "../samples.js";

export default {
  name: "Partition",
  phrase: "partition",
  question: "How do I divide a network into equal parts?",
  needs: "It needs the pairs to keep together, perhaps with weights, and the number of groups.",
  ...CUT_FIELDS,
  edges: "inside",
  legend: "Each colour is a group. The edges inside one are bold, and the others are cut.",
  examples: [{ name: "A mesh on five servers", text: () => csv("from,to", grid(10, 8)), options: { groups: 5 } }],
};
