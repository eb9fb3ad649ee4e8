// The choice of solvers.

import { json } from "../api.js";
import { byId, element } from "../dom.js";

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
      element("b", {}, solver.name),
      element("span", { className: "quiet" }, describe(problem, solver.name)),
    );
  byId("solvers").replaceChildren(...all.filter((solver) => solver.problem === problem).map(row));
}

export const ticked = () => [...byId("solvers").querySelectorAll(":checked")].map(({ value }) => value);

const find = (problem, name) => all.find((solver) => solver.problem === problem && solver.name === name);

export const describe = (problem, name) => find(problem, name)?.description.replaceAll("`", "") ?? "";

export const hasWeights = (problem, name) => Boolean(find(problem, name)?.learned);
