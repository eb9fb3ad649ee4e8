// The choice of solvers.

import { json } from "../api.js";
import { byId, element, swatch } from "../dom.js";

const SHARED = ["learned_search", "greedy_search", "learned", "greedy", "ortools"];
const COLOURS = ["var(--accent)", "var(--chosen)", "#009e73", "#cc79a7", "#c99400"];
COLOURS.push("#3fa7d6", "#8f7cc4", "#7c9a2d", "#a9714b", "#7f8c99", "#d6455d");
const DASHES = [[], [7, 3], [], [2, 3], [9, 3, 2, 3]];

let all = [],
  shownProblem,
  wanted;

export async function load() {
  if (all.length) return;
  ({ solvers: all } = await json("v1/solvers"));
  show(shownProblem, wanted);
}

// Lists a problem's solvers, with `names` ticked, or else the default ones.
export function show(problem, names) {
  [shownProblem, wanted] = [problem, names];
  const row = (solver) =>
    element(
      "label",
      { className: "solver" },
      element("input", {
        type: "checkbox",
        value: solver.name,
        checked: names?.includes(solver.name) ?? solver.default,
      }),
      element("b", {}, swatchOf(problem, solver.name), solver.name),
      element("span", { className: "quiet" }, describe(problem, solver.name)),
    );
  byId("solvers").replaceChildren(...all.filter((solver) => solver.problem === problem).map(row));
}

export const ticked = () => [...byId("solvers").querySelectorAll(":checked")].map(({ value }) => value);

const find = (problem, name) => all.find((solver) => solver.problem === problem && solver.name === name);

export const describe = (problem, name) => find(problem, name)?.description.replaceAll("`", "") ?? "";

// A solver has one colour and one dash pattern, whichever others run. The shared solvers keep theirs in every problem.
export function styleOf(problem, name) {
  const own = all.filter((solver) => solver.problem === problem && !SHARED.includes(solver.name));
  const place = [...SHARED, ...own.map((solver) => solver.name)].indexOf(name);
  return { colour: COLOURS.at(place % COLOURS.length), dash: DASHES.at(place % DASHES.length) };
}

export const swatchOf = (problem, name) => swatch(styleOf(problem, name).colour);

export const hasWeights = (problem, name) => Boolean(find(problem, name)?.learned);
