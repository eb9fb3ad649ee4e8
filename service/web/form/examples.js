// The gallery of questions and their examples.

import { byId, element } from "../dom.js";
import { FAMILIES } from "../problems.js";

// Calls `use` with the problem's name and the example that the user picks.
export function offerExamples(use) {
  const card = ([name, problem]) =>
    element(
      "div",
      { className: "question" },
      element("h4", {}, problem.question),
      element("p", { className: "quiet" }, `${problem.name}. ${problem.needs}`),
      element(
        "div",
        { className: "tools" },
        ...problem.examples.map((example) =>
          element("button", { type: "button", value: example.name, onclick: () => use(name, example) }, example.name),
        ),
      ),
    );
  for (const [title, problems] of FAMILIES) {
    byId("gallery").append(element("h3", {}, title), element("div", { className: "questions" }, ...problems.map(card)));
  }
  byId("show-examples").onclick = () => Object.assign(byId("examples"), { hidden: false }).focus();
}
