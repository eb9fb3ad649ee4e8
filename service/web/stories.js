// The "What did it learn?" view. It replays the policy beside the classic greedy heuristics, one step at a time.
// A story is the API's record of the steps that one solver took.

import { byId, count, element, formatNumber } from "./dom.js";
import { PROBLEMS } from "./problems.js";
import { GraphView } from "./graph.js";

// RGB stops for low to high Q-values. They run from light to dark, so the scale also works in greyscale.
const SCALE = [[241, 244, 214], [127, 205, 187], [44, 127, 184], [23, 42, 116]];

let panels = [], timer;

function colour(share) {
  const place = share * (SCALE.length - 1), low = Math.min(Math.floor(place), SCALE.length - 2);
  return `rgb(${SCALE[low].map((part, at) => Math.round(part + (place - low) * (SCALE[low + 1][at] - part)))})`;
}

function render({ story, graphView, caption, nodes, problem }, wanted) {
  const at = Math.min(wanted, story.steps.length - 1), done = story.steps.slice(0, at + 1), step = done[at];
  const all = (field) => done.flatMap((one) => one[field]);
  const values = story.steps[at + 1]?.q_values ?? [], known = values.filter((value) => value !== null);
  const min = Math.min(...known), span = Math.max(...known) - min;
  graphView.cy.batch(() => {
    graphView.cy.nodes().classes("").removeStyle();
    for (const label of all("added")) graphView.node(label).addClass("in");
    for (const label of all("opposite")) graphView.node(label).addClass("out");
    for (const label of at === wanted ? step.chosen : []) graphView.node(label).addClass("new");
    values.forEach((value, place) => {
      const node = graphView.node(nodes[place]);
      if (value !== null && !node.is(".in, .out")) node.style("background-color", colour(span ? (value - min) / span : 1));
    });
    for (const edge of graphView.cy.edges()) edge.toggleClass("gone", edge.connectedNodes(".in, .out").nonempty());
    graphView.cy.nodes(".in").neighborhood("node[?element]").addClass("gone").connectedEdges().addClass("gone");
    graphView.setTourEdges(all("joined"));
  });
  const { left: [edge, component], counted } = PROBLEMS[problem];
  const taken = counted ? `${formatNumber(all("added").length)} taken, ` : "";
  caption.textContent = `${taken}${count(step.edges_left, edge)} in ${count(step.components_left, component)} left`;
}

function goTo(step) {
  byId("step").value = step;
  byId("step-name").value = `Step ${step} of ${byId("step").max}`;
  for (const panel of panels) render(panel, step);
}

function pause() {
  timer = clearInterval(timer);
  byId("play").textContent = "Play";
}

export function showStories(job) {
  pause();
  for (const { graphView } of panels) graphView.destroy();
  panels = [];
  byId("stories").replaceChildren();
  byId("learned").hidden = !(job.explanation && job.drawing);
  if (byId("learned").hidden) return;
  byId("lesson").textContent = PROBLEMS[job.problem].lesson;
  const { nodes, solvers } = job.explanation;
  panels = solvers
    .map((story) => {
      const frame = element("div", { className: "graph", tabIndex: 0, role: "img", ariaLabel: `${story.solver}'s graph` });
      const caption = element("p", { className: "quiet" });
      const title = [element("b", {}, story.solver), ` ends at ${formatNumber(story.objective)}`];
      byId("stories").append(element("figure", {}, element("figcaption", {}, ...title, caption), frame));
      return { story, frame, caption, nodes, problem: job.problem };
    })
    .map((panel) => ({ ...panel, graphView: new GraphView(panel.frame, job.drawing, false) }));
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
  timer = setInterval(() => (slider.value === slider.max ? pause() : goTo(slider.valueAsNumber + 1)), 500);
};
