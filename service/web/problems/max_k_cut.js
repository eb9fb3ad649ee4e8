// The fields are explained in ../problems.js.

import { CUT_FIELDS } from "../groups.js";
import { seededRandint } from "../random.js";
import { circles, csv } from "../samples.js";

function interference() {
  const randint = seededRandint(3),
    masts = Array.from({ length: 24 }, (_, at) => `Mast ${at + 1}`);
  return csv(
    "from,to,weight",
    circles(3, masts).map((pair) => [...pair, 1 + randint(9)]),
  );
}

export default {
  name: "Max k-cut",
  phrase: "max k-cut",
  question: "How do I keep rivals apart with few groups?",
  needs: "It needs the pairs to keep apart, perhaps with weights, and the number of groups.",
  ...CUT_FIELDS,
  edges: "cut",
  legend: "Each colour is a group. Dashed edges are not cut.",
  examples: [{ name: "Three radio channels", text: interference, options: { groups: 3 } }],
};
