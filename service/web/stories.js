// "What did it learn?": the policy's construction beside the textbook rules', one step at a time.

import { byId, count, element, figure } from "./dom.js";
import { PROBLEMS } from "./problems.js";
import { Picture } from "./graph.js";

// Light to dark, so that it reads without colour too.
const SCALE = [[241, 244, 214], [127, 205, 187], [44, 127, 184], [23, 42, 116]];

let panels = [], timer;

function colour(share) {
  const place = share * (SCALE.length - 1), low = Math.min(Math.floor(place), SCALE.length - 2);
  return `rgb(${SCALE[low].map((part, at) => Math.round(part + (place - low) * (SCALE[low + 1][at] - part)))})`;
}

function render({ story, picture, caption, nodes, problem }, wanted) {
  const at = Math.min(wanted, story.steps.length - 1), done = story.steps.slice(0, at + 1), step = done[at];
  const all = (field) => done.flatMap((one) => one[field]);
  const values = story.steps[at + 1]?.q_values ?? [], known = values.filter((value) => value !== null);
  const least = Math.min(...known), span = Math.max(...known) - least;
  picture.cy.batch(() => {
    picture.cy.nodes().classes("").removeStyle();
    for (const label of all("added")) picture.node(label).addClass("in");
    for (const label of all("opposite")) picture.node(label).addClass("out");
    for (const label of at === wanted ? step.chosen : []) picture.node(label).addClass("new");
    values.forEach((value, place) => {
      const node = picture.node(nodes[place]);
      if (value !== null && !node.is(".in, .out")) node.style("background-color", colour(span ? (value - least) / span : 1));
    });
    for (const edge of picture.cy.edges()) edge.toggleClass("gone", edge.connectedNodes(".in, .out").nonempty());
    picture.cy.nodes(".in").neighborhood("node[?element]").addClass("gone").connectedEdges().addClass("gone");
    picture.setLegs(all("joined"));
  });
  const { left: [edge, component], counted } = PROBLEMS[problem];
  const taken = counted ? `${figure(all("added").length)} taken, ` : "";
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
  for (const { picture } of panels) picture.destroy();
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
      const title = [element("b", {}, story.solver), ` ends at ${figure(story.objective)}`];
      byId("stories").append(element("figure", {}, element("figcaption", {}, ...title, caption), frame));
      return { story, frame, caption, nodes, problem: job.problem };
    })
    .map((panel) => ({ ...panel, picture: new Picture(panel.frame, job.drawing, false) }));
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
