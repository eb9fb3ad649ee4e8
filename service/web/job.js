// Shows one job, from its submission to its end.

import { byId, count, element, formatNumber } from "./dom.js";
import { PROBLEMS } from "./problems.js";
import { MAX_DRAWN_NODES, GraphView } from "./graph.js";
import { plot } from "./plot.js";
import { showStories } from "./stories.js";

const MAX_LISTED_NODES = 500;
const STATUS = { ok: "finished", optimal: "proved", time_limit: "cut short" };

let graphView, closed, drawnAt = 0, shownJob, solution = [];

// The shown answer as rows under a header. A tour has each stop's own columns and, if it is the best tour, the leg that
// leaves the stop and the total after that leg.
export function shownTable() {
  const { best } = shownJob, ours = ["node", "leg", "total"];
  const stops = new Map(best.stops?.map((columns, at) => [best.solution[at], columns]));
  const names = Object.keys(best.stops?.[0] ?? {});
  const legs = solution.every((node, at) => node === best.solution[at]) ? best.legs : undefined;
  const rows = solution.map((node, at) => [
    node, ...names.map((name) => stops.get(node)[name]), ...(legs ? [legs[at]?.cost ?? "", legs[at]?.total ?? best.objective] : []),
  ]);
  return [["node", ...names.map((name) => (ours.includes(name) ? `${name} (input)` : name)), ...(legs ? ours.slice(1) : [])], ...rows];
}

export function begin(job) {
  byId("welcome").hidden = true;
  byId("job").hidden = false;
  graphView?.destroy();
  const drawn = job.drawing && job.drawing.points.length <= MAX_DRAWN_NODES;
  byId("graph").hidden = byId("zoom").hidden = !drawn;
  graphView = drawn ? new GraphView(byId("graph"), job.drawing) : undefined;
  closed = job.drawing?.closed;
  byId("legend").textContent = drawn ? PROBLEMS[job.problem].legend
    : "This instance is not drawn here. The solution is listed below, and can be downloaded.";
  showStories(job);
  update(job);
}

export function update(job, progress = job.progress) {
  const sign = job.sense === "min" ? 1 : -1, running = job.status === "queued" || job.status === "running";
  const incumbent = running && progress && (!job.best || sign * (progress.objective - job.best.objective) < 0) ? progress : job.best;
  const title = incumbent && titleOf(job, incumbent);
  byId("headline").textContent = title ? `${title}${optimalityText(job, incumbent)}` : running ? "Solving…" : "No answer";
  byId("status").textContent = job.status;
  byId("summary").textContent = job.reason ? `The job failed: ${job.reason}.` : running ? "" : job.summary ?? "";
  byId("reading").textContent = describeInput(job);
  byId("warnings").hidden = !job.warnings.length;
  byId("warnings").replaceChildren(...job.warnings.map((warning) => element("li", {}, warning)));

  const live = running && progress && !job.results.some((result) => result.solver === progress.solver);
  const results = live ? [...job.results, { ...progress, status: "running", gap: null }] : job.results;
  byId("results").replaceChildren(...results.map(row));
  plot(byId("plot"), results, job.bound);

  shownJob = job;
  const alternatives = job.alternatives ?? [];
  byId("alternative").hidden = alternatives.length < 2;
  byId("alternative").replaceChildren(...alternatives.map((answer, value) =>
    element("option", { value }, `${value + 1} of ${alternatives.length}: ${titleOf(job, answer)}`)));
  show(incumbent, !running || performance.now() - drawnAt > 600);
  byId("save-solution").disabled = !job.best;
  byId("save-csv").disabled = running;
}

const titleOf = (job, answer) => `${PROBLEMS[job.problem].objective} ${formatNumber(answer.objective)}`;

// Lists an answer, and draws it if `redraw` is set.
function show(answer, redraw) {
  solution = answer?.solution ?? [];
  const more = solution.length - MAX_LISTED_NODES;
  byId("listed").textContent = solution.slice(0, MAX_LISTED_NODES).join(", ") + (more > 0 ? `, and ${formatNumber(more)} more` : "");
  byId("graph").ariaLabel = `${answer ? titleOf(shownJob, answer) : "The instance"}. Arrow keys pan, and plus and minus zoom.`;
  if (graphView && answer && redraw) {
    graphView.show(solution, PROBLEMS[shownJob.problem].sides, closed);
    drawnAt = performance.now();
  }
}

function optimalityText(job, incumbent) {
  if (incumbent.optimal) return ", proven optimal";
  if (!(job.bound > 0 && incumbent.objective > 0)) return "";
  const gapPercent = Math.ceil(1e4 * Math.abs(incumbent.objective / job.bound - 1)) / 100;
  return `, at most ${formatNumber(gapPercent)}% from the best possible`;
}

function describeInput({ problem, instance, input, bound, bound_by }) {
  const [node, edge] = PROBLEMS[problem].parts;
  const size = count(instance.nodes, node) + (edge ? ` and ${count(instance.edges, edge)}` : `, ${input.costs} costs`);
  const columns = Object.entries(input.columns).map(([role, name]) => `${role}: ${name}`).join(", ");
  const proven = bound === null ? "" : ` Bound ${formatNumber(bound)}, by ${bound_by}.`;
  return `${size}, read as ${input.format}${columns && ` (${columns})`}.${proven}`;
}

function row(result) {
  const cell = (text, properties) => element("td", properties, text);
  const status = result.gap && result.settings?.stopped ? "stopped early" : STATUS[result.status] ?? result.status;
  const gap = result.gap === null ? "" : result.gap === 0 ? "best"
    : result.gap < 1e-4 ? "<0.01%" : `${(100 * result.gap).toFixed(2)}%`;
  const numberCells = result.objective === null ? [cell(result.reason, { colSpan: 3, className: "quiet" })]
    : [formatNumber(result.objective), gap, result.seconds.toFixed(3)].map((text) => cell(text));
  const name = element("th", { scope: "row" }, result.solver);
  return element("tr", { className: result.gap === 0 ? "best" : "" }, name, cell(status), ...numberCells);
}

byId("alternative").onchange = ({ target }) => show(shownJob.alternatives[target.value], true);
byId("zoom").onclick = ({ target }) => target.dataset.zoom && graphView.zoom(Number(target.dataset.zoom));
