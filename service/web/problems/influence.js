// The fields are explained in ../problems.js.

import { gainTable } from "../job/tables.js";
import { count, formatAmount, formatNumber } from "../numbers.js";
import { seededRandint } from "../random.js";
import { csv, hubs } from "../samples.js";

function followers() {
  const randint = seededRandint(6);
  return csv(
    "from,to,probability",
    hubs(12, 50).map(([follower, followed]) => [followed, follower, (1 + randint(4)) / 10]),
  );
}

function headline(_, { objective, solution, standard_error }) {
  const error = standard_error ? ` ± ${formatNumber(Number(standard_error.toPrecision(1)))}` : "";
  return `${formatAmount(objective)}${error} reached on average, from ${count(solution.length, "seed")}`;
}

export default {
  name: "Influence",
  phrase: "influence",
  question: "Whom do I tell to spread the word?",
  needs: "It needs who passes news to whom, perhaps with probabilities.",
  family: "edges",
  roles: ["source", "target", "label", "weight", "node_weight", "directed"],
  labels: {
    budget: "Budget: how many, or the most to spend",
    source: "Who tells",
    target: "Who hears",
    weight: "Probability",
    node_weight: "Node cost",
  },
  parts: ["node", "edge"],
  headline,
  tables: (_, answer) => [gainTable("Seeds", "Seed", answer, "Newly reached")],
  edges: "touched",
  legend:
    "The squares are the seeds, who are told first. An arrow shows news that passes only one way. " +
    "The reach is a mean of simulations, with its standard error.",
  examples: [{ name: "Word of mouth", text: followers, options: { budget: 4, directed: true } }],
};
