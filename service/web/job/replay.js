// Replays the policy beside the classic greedy heuristics, one move at a time.
// A story is the API's record of one solver's moves. Each frame shows the state, and the move that comes next.

import { byId, element, setText } from "../dom.js";
import { Drawing } from "../drawing/drawing.js";
import { count, formatNumber } from "../numbers.js";
import { PROBLEMS } from "../problems.js";

const MOVE_MS = 700,
  MAX_NAMED = 4;

let panels = [],
  timer;

const listed = (labels) =>
  labels.slice(0, MAX_NAMED).join(", ") + (labels.length > MAX_NAMED ? ` and ${labels.length - MAX_NAMED} more` : "");

function describeMove({ chosen, added, opposite, joined }, problem) {
  if (joined.length) return `joins ${joined[0].join(" and ")}`;
  if (problem.edges === "cut") return `puts ${listed(chosen)} on side ${opposite.includes(chosen[0]) ? "B" : "A"}`;
  return chosen.some((label) => added.includes(label))
    ? `takes ${listed(added)}`
    : `leaves out ${listed(chosen)}${added.length ? `, and so takes ${listed(added)}` : ""}`;
}

// The API gives Q-values for taking a node, and none for leaving one out.
function describeValue({ chosen, added, joined }, values, problem) {
  const scores = chosen.map((label) => values.get(label)).filter((value) => value !== undefined);
  if (!scores.length) return "";
  const score = Math.min(...scores),
    higher = [...values.values()].filter((value) => value > score).length;
  const leavesOut = problem.edges !== "cut" && !joined.length && !chosen.some((label) => added.includes(label));
  const subject = leavesOut ? `Taking ${listed(chosen)}` : "That move";
  const rank = higher ? `number ${higher + 1}` : "the highest";
  return ` ${subject} has the Q-value ${formatNumber(score)}, ${rank} of ${values.size}.`;
}

function render({ story: { steps }, drawing, caption, nodes, problem }, wanted) {
  const done = steps.slice(0, wanted + 1),
    next = steps[wanted + 1],
    { nodeAt, labels, layout } = drawing;
  const indices = (list) => list.map((label) => nodeAt.get(label)),
    all = (field) => done.flatMap((step) => step[field]);
  const [inside, outside] = [all("added"), all("opposite")].map((list) => new Set(indices(list)));
  const isDecided = (at) => inside.has(at) || outside.has(at);
  const covered = new Set(
    layout.edges
      .filter((edge) => edge.some(isDecided))
      .flat()
      .filter((at) => at >= layout.nodes.length),
  );
  const values = new Map(
    (next?.q_values ?? [])
      .map((value, at) => [nodes[at], value])
      .filter(([label, value]) => value !== null && !isDecided(nodeAt.get(label))),
  );
  const low = Math.min(...values.values()),
    span = Math.max(...values.values()) - low,
    rings = indices(next?.chosen ?? []);
  const share = (at) => (span ? (100 * (values.get(labels[at]) - low)) / span : 100);
  drawing.mark({
    kindOf: (at) => (inside.has(at) ? "in" : outside.has(at) ? "out" : covered.has(at) ? "gone" : ""),
    kindOfEdge: (...edge) => (edge.some((at) => isDecided(at) || covered.has(at)) ? "gone" : ""),
    fillOf: (at) =>
      at < layout.nodes.length &&
      values.has(labels[at]) &&
      `color-mix(in oklab, var(--high-q) ${share(at).toFixed(1)}%, var(--low-q))`,
    textsOf: (at) => (rings.includes(at) ? [String(labels[at])] : []),
    rings,
    routes: [{ legs: all("joined").map(indices) }],
  });
  const [edge, component] = problem.replay.left,
    { edges_left, components_left } = done.at(-1);
  caption.textContent = next
    ? `${count(edges_left, edge)} in ${count(components_left, component)} left. ` +
      `Next it ${describeMove(next, problem)}.${describeValue(next, values, problem)}`
    : `Finished after ${count(steps.length - 1, "move")}.`;
}

function goTo(step) {
  byId("step").value = step;
  byId("step-name").value = `${step} of ${byId("step").max} moves`;
  for (const panel of panels) render(panel, step);
}

export function pause() {
  timer = clearInterval(timer);
  byId("play").textContent = "Play";
}

export const canReplay = (job) => Boolean(job.explanation && job.drawing && PROBLEMS[job.problem].replay);

export function showReplay(job) {
  pause();
  for (const { drawing } of panels) drawing.destroy();
  panels = [];
  byId("stories").replaceChildren();
  byId("replay").hidden = !canReplay(job);
  if (!canReplay(job)) return;
  const { nodes, solvers } = job.explanation,
    problem = PROBLEMS[job.problem];
  setText("lesson", problem.replay.lesson);
  panels = solvers.map((story) => {
    const frame = element("div", {
      className: "graph",
      tabIndex: 0,
      role: "img",
      ariaLabel: `The moves of ${story.solver}`,
    });
    const caption = element("p", { className: "quiet" });
    const title = element(
      "figcaption",
      {},
      element("b", {}, story.solver),
      ` ends at ${formatNumber(story.objective)}`,
    );
    byId("stories").append(element("figure", {}, title, frame, caption));
    return { story, caption, nodes, problem, drawing: new Drawing(frame, job.drawing) };
  });
  byId("step").max = Math.max(...solvers.map((story) => story.steps.length - 1));
  goTo(0);
}

byId("step").oninput = (event) => {
  pause();
  goTo(event.target.valueAsNumber);
};

byId("play").onclick = () => {
  if (timer) return pause();
  const slider = byId("step");
  if (slider.value === slider.max) goTo(0);
  byId("play").textContent = "Pause";
  timer = setInterval(() => (slider.value === slider.max ? pause() : goTo(slider.valueAsNumber + 1)), MOVE_MS);
};
