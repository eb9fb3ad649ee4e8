// What the problems that divide a graph into groups share.

import { nestedTable } from "./job/tables.js";
import { count, formatAmount } from "./numbers.js";

// A table of each node and its group, and one of the groups. A figure that tells nothing is left out.
export const groupTables = (noun, part) => (_, answer) => {
  const members = nestedTable(`${noun}s`, [noun, part], answer),
    { groups } = answer;
  if (!groups) return [members];
  const named = groups.some(({ name }) => name != null);
  if (named) {
    members.columns.push({ name: "Name", kind: "text" });
    for (const row of members.rows) row.push(groups[row[1] - 1].name ?? "");
  }
  const parts = [
    [part, "amount", (_, at) => at + 1],
    named && ["Name", "text", ({ name }) => name ?? ""],
    ["Size", "amount", ({ size }) => size],
    groups.some((one) => one.node_weight !== one.size) && ["Node weight", "amount", (one) => one.node_weight],
    groups.some((one) => one.weight_inside) && ["Weight inside", "amount", (one) => one.weight_inside],
  ].filter(Boolean);
  const summary = {
    title: "Sizes",
    columns: parts.map(([name, kind]) => ({ name, kind })),
    rows: groups.map((group, at) => parts.map(([, , cell]) => cell(group, at))),
  };
  return [members, summary];
};

// For a problem whose objective is the weight between groups.
export const CUT_FIELDS = {
  family: "edges",
  roles: ["source", "target", "label", "weight", "node_weight"],
  labels: { weight: "Weight" },
  parts: ["node", "edge"],
  headline: (_, { objective, solution }) =>
    `${count(solution.length, "group")}, with a weight of ${formatAmount(objective)} between them`,
  tables: groupTables("Node", "Group"),
};
