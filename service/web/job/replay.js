// Replays the policy beside the classic greedy heuristics, one move at a time.
// A story is the API's record of one solver's moves. Each frame shows the state, and the move that comes next.

import { byId, element, setText } from "../dom.js";
import { Drawing } from "../drawing/drawing.js";
import { describe, swatchOf } from "../form/solvers.js";
import { count, formatAmount } from "../numbers.js";
import { PROBLEMS } from "../problems.js";

const MOVE_MS = 1200;
const MAX_NODES = 200; // the server's limit

let panels = [],
  timer;

// Why a request with these options cannot have a replay, or undefined if it can. `nodes` is undefined if not known.
export function obstacle(problem, nodes, options) {
  if (!problem.replay) return "This question has no policy of its own, so there are no moves to show.";
  if (Object.keys(options).some((name) => problem.fixing.includes(name)))
    return "The moves cannot be shown while some choices are fixed. Empty those fields, and press Solve.";
  if (!(nodes <= MAX_NODES))
    return `The moves can be shown for up to ${count(MAX_NODES, problem.parts[0])}, and this job has more.`;
  return undefined;
}

function whyNot(job, options) {
  const reason = obstacle(PROBLEMS[job.problem], job.instance.nodes, options);
  if (reason) return reason;
  if (options.explain || job.explanation) return "This job is too large to draw, so its moves cannot be shown.";
  return "This job did not record the moves. Tick “Show what was learned”, and press Solve.";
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
  caption.textContent = `${problem.replay.state(done)} ${next ? describeMove(next, problem) : "It has finished."}`;
}

function describeMove(step, problem) {
  const score = step.q_value === undefined ? "" : ` That move's score is ${formatAmount(step.q_value)}.`;
  return `Next it ${problem.replay.move(step)}.${score}`;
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

// `options` are those of the job's request.
export function showReplay(job, options) {
  pause();
  for (const { drawing } of panels) drawing.destroy();
  panels = [];
  byId("stories").replaceChildren();
  byId("replay").hidden = !canReplay(job);
  byId("no-replay").hidden = canReplay(job);
  if (!canReplay(job)) return setText("no-replay", whyNot(job, options));
  const { nodes, solvers } = job.explanation,
    problem = PROBLEMS[job.problem];
  setText(
    "lesson",
    problem.replay.lesson + (solvers.length > 1 ? " Classic rules, with no learning, are shown for comparison." : ""),
  );
  byId("replay-legend").replaceChildren(
    ...Object.entries({ next: "Next move", ...problem.replay.legend }).map(([kind, meaning]) =>
      element("li", {}, element("span", { className: `symbol ${kind}` }), meaning),
    ),
  );
  panels = solvers.map((story) => {
    const frame = element("div", {
      className: "graph",
      tabIndex: 0,
      role: "img",
      ariaLabel: `The moves of ${story.solver}`,
    });
    const caption = element("p");
    const title = element(
      "figcaption",
      {},
      element("b", {}, swatchOf(job.problem, story.solver), story.solver),
      ` ends at ${formatAmount(story.objective)}. ${job.sense === "min" ? "Less" : "More"} is better.`,
      element(
        "span",
        { className: "quiet" },
        story.solver === "learned" ? "The policy." : describe(job.problem, story.solver),
      ),
    );
    byId("stories").append(element("figure", {}, title, caption, frame));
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
