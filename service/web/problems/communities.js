// The fields are explained in ../problems.js.

import { groupTables } from "../groups.js";
import { formatAmount } from "../numbers.js";
import { seededRandint } from "../random.js";
import { csv, PEOPLE } from "../samples.js";

// Four circles of six, in which most pairs write to each other. Few write to anyone else.
function messages() {
  const randint = seededRandint(7);
  const writes = (one, other) => randint(100) < (one % 4 === other % 4 ? 75 : 4);
  return csv(
    "from,to,weight",
    PEOPLE.flatMap((name, one) =>
      PEOPLE.slice(0, one)
        .filter((_, other) => writes(one, other))
        .map((other) => [name, other, 1 + randint(9)]),
    ),
  );
}

export default {
  name: "Communities",
  phrase: "communities",
  question: "Which communities does a network have?",
  needs: "It needs the pairs that are connected, perhaps with weights.",
  family: "edges",
  roles: ["source", "target", "label", "weight"],
  labels: { groups: "Number of communities, if it is known", weight: "Weight" },
  parts: ["node", "edge"],
  headline: (_, { objective, solution: { length } }) =>
    `${formatAmount(length)} ${length === 1 ? "community" : "communities"}, with a modularity of ${objective.toFixed(4)}`,
  tables: groupTables("Node", "Community"),
  edges: "inside",
  legend: "Each colour is a community. The edges inside one are bold.",
  examples: [{ name: "Who writes to whom", text: messages }],
};
