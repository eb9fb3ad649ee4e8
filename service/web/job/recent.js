// The list of recent jobs, and the notice that one of this tab's earlier jobs has not ended.

import { cancel, json } from "../api.js";
import { byId, element } from "../dom.js";
import { guarded } from "../messages.js";
import { count, formatAmount } from "../numbers.js";
import { PROBLEMS } from "../problems.js";
import { hasEnded } from "./view.js";

const FETCHED = 30,
  SHOWN = 6,
  POLL_MS = 3000;

const own = JSON.parse(sessionStorage.getItem("jobs") ?? "[]");
let jobs = [],
  shownId,
  timer,
  rendered,
  requests = 0;

export function markOwn(id) {
  own.push(id);
  sessionStorage.setItem("jobs", JSON.stringify(own.slice(-FETCHED)));
}

// Empties the list, for another API key.
export function forget() {
  own.length = 0;
  sessionStorage.removeItem("jobs");
  requests++;
  jobs = [];
  render();
}

export function markShown(id) {
  shownId = id;
  render();
}

// A failure is not reported here: the user's next action meets it too.
export async function refresh() {
  const request = ++requests,
    page = await json(`v1/jobs?limit=${FETCHED}`).catch(({ status }) => ({ jobs: status === 401 ? [] : jobs }));
  if (request !== requests) return;
  jobs = page.jobs.filter(({ problem }) => Object.hasOwn(PROBLEMS, problem));
  render();
  clearTimeout(timer);
  if (!jobs.every(hasEnded)) timer = setTimeout(refresh, POLL_MS);
}

function render() {
  const earlier = jobs.findLast((job) => !hasEnded(job) && job.id !== shownId && own.includes(job.id));
  byId("earlier").hidden = !earlier;
  byId("open-earlier").href = `#job=${earlier?.id}`;
  byId("stop-earlier").onclick = guarded(() => cancel(earlier.id).then(refresh));

  const shown = jobs.filter((job, at) => at < SHOWN || (!hasEnded(job) && own.includes(job.id)));
  if (rendered === (rendered = JSON.stringify([shown, shownId]))) return;
  const focused = document.activeElement.closest("#recent a")?.hash;
  byId("recent").hidden = !shown.length;
  byId("recent-jobs").replaceChildren(...shown.map(item));
  if (focused) byId("recent").querySelector(`[href="${focused}"]`)?.focus({ preventScroll: true });
}

function item({ id, status: known, waiting, created, problem, instance, objective }) {
  const status = waiting ? "queued" : known;
  const {
      name,
      parts: [node],
    } = PROBLEMS[problem],
    badge = element("span", { className: "badge" }, status);
  const time = new Date(created).toLocaleString("en", {
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    hour12: false,
  });
  badge.dataset.status = status;
  return element(
    "li",
    {},
    element(
      "a",
      { href: `#job=${id}`, ariaCurrent: id === shownId },
      element("span", {}, name, objective === null ? "" : `: ${formatAmount(objective)}`),
      element("span", { className: "quiet" }, `${count(instance.nodes, node)}, ${time}`),
      badge,
    ),
  );
}
