// An answer as tables, which the page both shows and saves. A table is {title, columns, rows, note}, and
// any `colour` for its tab.
// A column is {name, kind}. An "amount" is rounded on screen, a "coordinate" is only saved, and "own" is the user's.
// A "phrase" is text that stays on one line.

import { formatAmount } from "../numbers.js";
import { unitOf } from "./units.js";

const COORDINATES = ["latitude", "longitude", "x", "y", "z", "geometry"];

export const text = (name) => ({ name, kind: "text" });
export const amount = (name) => ({ name, kind: "amount" });

export const listTable = (title, noun, { solution }) => ({
  title,
  columns: [text(noun)],
  rows: solution.map((label) => [label]),
});

// Every node with its value, which is `inside` for those of the solution. Only a drawing names the others.
export function valueTable(job, { solution }, [noun, property], inside, outside) {
  if (!job.drawing) {
    const note = `These have the ${property.toLowerCase()} ${inside}, and all others ${outside}.`;
    return { ...listTable(`${property} ${inside}`, noun, { solution }), note };
  }
  const chosen = new Set(solution),
    others = job.drawing.nodes.filter((label) => !chosen.has(label));
  const rows = [...solution.map((label) => [label, inside]), ...others.map((label) => [label, outside])];
  return { title: `${property}s`, columns: [text(noun), text(property)], rows };
}

// A row for each label of a nested solution, with the number of its group or route.
export const nestedTable = (title, [noun, part], { solution }) => ({
  title,
  columns: [text(noun), amount(part)],
  rows: solution.flatMap((labels, position) => labels.map((label) => [label, position + 1])),
});

export function costTable(title, noun, answer) {
  if (!answer.costs) return listTable(title, noun, answer);
  const rows = answer.solution.map((label, at) => [label, answer.costs[at]]);
  return { title, columns: [text(noun), amount("Cost")], rows };
}

// The chosen in their order, with what each adds and any cost.
export function gainTable(title, noun, answer, gain) {
  const { solution, gains, costs } = answer;
  if (!gains) return listTable(title, noun, answer);
  const columns = [amount("No."), text(noun), amount(gain), amount("Total")];
  let total = 0;
  const rows = solution.map((label, at) => [at + 1, label, gains[at], (total += gains[at])]);
  if (!costs) return { title, columns, rows };
  const note = `Together they cost ${formatAmount(costs.reduce((sum, cost) => sum + cost, 0))}.`;
  return { title, columns: [...columns, amount("Cost")], rows: rows.map((row, at) => [...row, costs[at]]), note };
}

export const coverTables = ({ covered_by }) =>
  covered_by ? [{ title: "Who covers what", columns: [text("Element"), text("Covered by")], rows: covered_by }] : [];

// Splits a walk into the nodes between each stop and the next. A shortest path ends where it first meets its stop.
function passedThrough(walk, solution) {
  let at = 0;
  return solution.map((_, stop) => {
    const from = at + 1;
    at = walk.indexOf(solution[(stop + 1) % solution.length], from);
    return at < 0 ? [] : walk.slice(from, at);
  });
}

// The user's own columns, and a function from a stop to its cells. A drawing has them as the file spells them.
export function ownColumns({ best, input, drawing }) {
  const names = drawing?.cells?.columns ?? Object.keys(best?.stops?.[0] ?? {});
  const unserved = best?.unserved?.map(({ stop }) => stop) ?? [];
  const labels = drawing?.cells ? drawing.nodes : best?.solution.flat().concat(unserved);
  const rows = drawing?.cells?.rows ?? best?.stops?.map((stop) => names.map((name) => stop[name])) ?? [];
  const cells = new Map(rows.map((row, at) => [labels[at], row]));
  const coordinates = COORDINATES.map((role) => input.columns[role]);
  const columns = names.map((name) => ({ name, kind: coordinates.includes(name) ? "coordinate" : "own" }));
  return { columns, of: (label) => cells.get(label) ?? [] };
}

export function tourTables(job, { solution, legs, walk, objective }) {
  const unit = unitOf(job) && ` (${unitOf(job)})`,
    { input } = job;
  const own = ownColumns(job);
  const via = walk && passedThrough(walk, solution),
    isRound = legs?.length === solution.length;
  const parts = [
    [amount("No."), (at) => at + 1],
    [text(input.columns.label ?? "Stop"), (at) => solution[at]],
    legs && [amount(`To next${unit}`), (at) => legs[at]?.cost ?? ""],
    legs && [amount(`Total${unit}`), (at) => legs[at]?.total ?? objective],
    via?.some((nodes) => nodes.length) && [text("Via"), (at) => via[at].join(" → ")],
    ...own.columns.map((column, position) => [column, (at) => own.of(solution[at])[position]]),
  ].filter(Boolean);
  const stops = {
    title: "Stops",
    columns: parts.map(([column]) => column),
    rows: solution.map((_, at) => parts.map(([, cell]) => cell(at))),
    note: [
      isRound && "The last leg returns to the start.",
      input.costs === "haversine" && "Distances are as the crow flies.",
      own.columns.length && "The download has all your columns.",
    ]
      .filter(Boolean)
      .join(" "),
  };
  if (!walk) return [stops];
  return [
    stops,
    { title: "Whole walk", columns: [amount("No."), text("Node")], rows: walk.map((label, at) => [at + 1, label]) },
  ];
}
