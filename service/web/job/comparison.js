// The solvers side by side: those that have ended, the one that runs, and those that wait.

import { byId, element, setText } from "../dom.js";
import { describe, swatchOf } from "../form/solvers.js";
import { plain } from "../messages.js";
import { formatNumber } from "../numbers.js";
import { Plot } from "./plot.js";

const STATUS = { ok: "finished", optimal: "proved", time_limit: "cut short" };

const plot = new Plot(byId("plot"));

// `interrupted` says that the job's state is no longer known.
export function showComparison(job, progress, interrupted) {
  const { solver: running, waiting = [] } = job.activity ?? {};
  const unfinished = [...(running ? [running] : []), ...waiting].map((solver) => ({
    ...(progress?.solver === solver && progress),
    solver,
    status: interrupted ? "unknown" : solver === running ? "running" : "waiting",
    gap: null,
  }));
  const results = [...job.results, ...unfinished];
  setText("summary", job.activity || !job.summary ? "" : plain(job.summary));
  byId("results").replaceChildren(...results.map((result) => row(job, result)));
  plot.draw(job.problem, results, job.bound);
}

function row(job, result) {
  const cell = (text, properties) => element("td", properties, text);
  const status = result.gap && result.settings?.stopped ? "stopped early" : (STATUS[result.status] ?? result.status);
  const shortfall = result.shortfall ? `leaves out ${formatNumber(result.shortfall)}` : "";
  const gap =
    result.gap === null || job.activity
      ? shortfall
      : result.gap === 0
        ? "best"
        : result.gap < 1e-4
          ? "<0.01%"
          : `${(100 * result.gap).toFixed(2)}%`;
  const hasAnswer = (result.objective ?? null) !== null;
  const numberCells = hasAnswer
    ? [formatNumber(result.objective), gap, result.status === "running" ? "" : result.seconds.toFixed(3)].map((text) =>
        cell(text),
      )
    : [cell(result.reason ? plain(result.reason) : "", { colSpan: 3, className: "quiet" })];
  const name = element("th", { scope: "row", title: describe(job.problem, result.solver) }, result.solver);
  name.prepend(swatchOf(job.problem, result.solver));
  name.dataset.status = status; // a phone shows it under the name
  const statusCell = cell(status, { title: result.reason ? plain(result.reason) : "" }),
    learnedCell = cell(hasAnswer ? (result.learned ? "yes" : "no") : ""),
    className = gap === "best" ? "best" : result.status;
  return element("tr", { className }, name, statusCell, ...numberCells, learnedCell);
}
