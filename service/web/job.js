// Shows one job, from its submission to its end.

import { byId, count, element, figure } from "./dom.js";
import { PROBLEMS } from "./problems.js";
import { MOST_DRAWN, Picture } from "./graph.js";
import { plot } from "./plot.js";
import { showStories } from "./stories.js";

const MOST_LISTED = 500;
const STATUS = { ok: "finished", optimal: "proved", time_limit: "cut short" };

let picture, closed, drawnAt = 0;

export function begin(job) {
  byId("welcome").hidden = true;
  byId("job").hidden = false;
  picture?.destroy();
  const drawn = job.drawing && job.drawing.points.length <= MOST_DRAWN;
  byId("graph").hidden = byId("zoom").hidden = !drawn;
  picture = drawn ? new Picture(byId("graph"), job.drawing) : undefined;
  closed = job.drawing?.closed;
  byId("legend").textContent = drawn ? PROBLEMS[job.problem].legend
    : "This instance is not drawn here. The solution is listed below, and can be downloaded.";
  showStories(job);
  update(job);
}

export function update(job, progress = job.progress) {
  const sign = job.sense === "min" ? 1 : -1, running = job.status === "queued" || job.status === "running";
  const leader = running && progress && (!job.best || sign * (progress.objective - job.best.objective) < 0) ? progress : job.best;
  const title = leader && `${PROBLEMS[job.problem].objective} ${figure(leader.objective)}`;
  byId("headline").textContent = title ? `${title}${proof(job, leader)}` : running ? "Solving…" : "No answer";
  byId("status").textContent = job.status;
  byId("summary").textContent = job.reason ? `The job failed: ${job.reason}.` : running ? "" : job.summary ?? "";
  byId("reading").textContent = reading(job);
  byId("warnings").hidden = !job.warnings.length;
  byId("warnings").replaceChildren(...job.warnings.map((warning) => element("li", {}, warning)));

  const live = running && progress && !job.results.some((result) => result.solver === progress.solver);
  const results = live ? [...job.results, { ...progress, status: "running", gap: null }] : job.results;
  byId("results").replaceChildren(...results.map(row));
  plot(byId("plot"), results, job.bound);

  const solution = leader?.solution ?? [], more = solution.length - MOST_LISTED;
  byId("listed").textContent = solution.slice(0, MOST_LISTED).join(", ") + (more > 0 ? `, and ${figure(more)} more` : "");
  byId("graph").ariaLabel = `${title ?? "The instance"}. Arrow keys pan, and plus and minus zoom.`;
  if (picture && leader && (!running || performance.now() - drawnAt > 600)) {
    picture.show(solution, PROBLEMS[job.problem].sides, closed);
    drawnAt = performance.now();
  }
  byId("save-solution").disabled = !job.best;
  byId("save-csv").disabled = running;
}

function proof(job, leader) {
  if (leader.optimal) return ", proven optimal";
  if (!(job.bound > 0 && leader.objective > 0)) return "";
  const room = Math.ceil(1e4 * Math.abs(leader.objective / job.bound - 1)) / 100;
  return `, at most ${figure(room)}% from the best possible`;
}

function reading({ problem, instance, input, bound, bound_by }) {
  const [node, edge] = PROBLEMS[problem].parts;
  const size = count(instance.nodes, node) + (edge ? ` and ${count(instance.edges, edge)}` : `, ${input.costs} costs`);
  const columns = Object.entries(input.columns).map(([role, name]) => `${role}: ${name}`).join(", ");
  const proven = bound === null ? "" : ` Bound ${figure(bound)}, by ${bound_by}.`;
  return `${size}, read as ${input.format}${columns && ` (${columns})`}.${proven}`;
}

function row(result) {
  const cell = (text, properties) => element("td", properties, text);
  const status = result.gap && result.settings?.stopped ? "stopped early" : STATUS[result.status] ?? result.status;
  const gap = result.gap === null ? "" : result.gap === 0 ? "best"
    : result.gap < 1e-4 ? "<0.01%" : `${(100 * result.gap).toFixed(2)}%`;
  const figures = result.objective === null ? [cell(result.reason, { colSpan: 3, className: "quiet" })]
    : [figure(result.objective), gap, result.seconds.toFixed(3)].map((text) => cell(text));
  const name = element("th", { scope: "row" }, result.solver);
  return element("tr", { className: result.gap === 0 ? "best" : "" }, name, cell(status), ...figures);
}

byId("zoom").onclick = ({ target }) => target.dataset.zoom && picture.zoom(Number(target.dataset.zoom));
