// Shows one job, from its submission to its end.

import { byId, setList, setText } from "../dom.js";
import { plain } from "../messages.js";
import { count, formatNumber } from "../numbers.js";
import { PROBLEMS } from "../problems.js";
import { showActivity } from "./activity.js";
import * as answerView from "./answer.js";
import { showComparison } from "./comparison.js";
import { ranBothSearches, showRace } from "./race.js";
import { canReplay, pause, showReplay } from "./replay.js";

const REDRAW_MS = 500; // while a job runs, the headline, the drawing and the table change together, this often at most

let job, progress, interruption, timer, wantsExplanation;

export const hasEnded = ({ status }) => status !== "queued" && status !== "running";

export function hide() {
  timer = clearTimeout(timer);
  byId("job").hidden = true;
  setText("skip", "Skip to the examples");
  showActivity(undefined);
  pause();
  document.title = "greedyq";
}

// `options` are those of the job's request, if it is known. `explain` says that the user wants to see what was learned.
export function begin(first, options, explain) {
  wantsExplanation = explain;
  [job, progress, interruption] = [first, first.progress, undefined];
  byId("job").hidden = false;
  setText("skip", "Skip to the answer");
  answerView.begin(job);
  showReplay(job, options ?? {});
  showActivity(job.activity);
  render();
  byId("outcome").focus({ preventScroll: true });
  if (matchMedia("(max-width: 56rem)").matches) byId("outcome").scrollIntoView();
  else scrollTo(0, 0);
}

// Events leave out the drawing and the explanation until the job ends.
export function update(latest) {
  [job, progress, interruption] = [
    { drawing: job.drawing, explanation: job.explanation, ...latest },
    latest.progress,
    undefined,
  ];
  showActivity(job.activity);
  if (hasEnded(job)) render();
  else timer ??= setTimeout(render, REDRAW_MS);
}

export function improve(latest) {
  progress = latest;
  timer ??= setTimeout(render, REDRAW_MS);
}

// Says that the job can no longer be followed, and keeps its last answer on screen.
export function interrupt(status, message) {
  if (interruption?.status === status) return;
  interruption = { status, message };
  showActivity(undefined);
  render();
}

function beats(one, other) {
  const sign = job.sense === "min" ? 1 : -1;
  return ((one.shortfall ?? 0) - (other.shortfall ?? 0) || sign * (one.objective - other.objective)) < 0;
}

// The API calls a job running from its first step on, even while it waits for a worker to take the next.
const isWaiting = () => job.activity?.step === "queue";

function render() {
  timer = clearTimeout(timer);
  const ended = hasEnded(job),
    alternatives = job.alternatives ?? [];
  setText("status", (byId("status").dataset.status = interruption?.status ?? (isWaiting() ? "queued" : job.status)));
  const trouble = interruption?.message ?? (job.reason ? plain(`the job failed: ${job.reason}`) : "");
  setText("trouble", trouble);
  byId("trouble").hidden = !trouble;
  setText("size", describeSize());
  setText("job-example", job.input.example ? `Read as: ${job.input.example}.` : "");
  setList("warnings", job.warnings.map(plain));
  byId("alternative").hidden = alternatives.length < 2;
  byId("alternative").replaceChildren(
    ...alternatives.map(
      (answer, at) => new Option(`Answer ${at + 1} of ${alternatives.length}: ${formatNumber(answer.objective)}`, at),
    ),
  );
  showAnswer(!ended && progress && (!job.best || beats(progress, job.best)) ? progress : job.best);
  showComparison(job, progress, interruption);
  byId("learned").hidden = !wantsExplanation && !canReplay(job) && !ranBothSearches(job);
  showRace(job);
  byId("save-csv").disabled = !ended;
  byId("save-json").disabled = Boolean(interruption);
}

function showAnswer(answer) {
  const running = !hasEnded(job) && !interruption;
  const pending = isWaiting() ? "Waiting for its turn…" : "Solving…";
  setText("headline", answer ? PROBLEMS[job.problem].headline(job, answer) : running ? pending : "No answer");
  setText("proof", answer ? describeProof(answer, running) : "");
  byId("proof").classList.toggle("proven", Boolean(answer && isOptimal(answer)));
  document.title = `${byId("headline").textContent} · greedyq`;
  answerView.show(job, answer);
}

const isOptimal = ({ objective }) => job.best?.optimal && objective === job.best.objective;

function describeProof(answer, running) {
  if (isOptimal(answer)) return "Proven optimal: no better answer exists.";
  const standing = running ? "The best so far." : answer.objective === job.best?.objective ? "The best found." : "";
  if (job.bound === null || answer.shortfall > (job.best?.shortfall ?? 0))
    return `${standing} It is not proven optimal.`;
  if (!(job.bound > 0 && answer.objective > 0))
    return `${standing} No answer can be better than ${formatNumber(job.bound)}.`;
  const gapPercent = Math.ceil(1e4 * Math.abs(answer.objective / job.bound - 1)) / 100;
  return `${standing} It is at most ${formatNumber(gapPercent)}% from the best possible.`;
}

function describeSize() {
  const {
      name,
      parts: [node, edge],
    } = PROBLEMS[job.problem],
    { nodes, edges } = job.instance;
  const bound = job.bound === null ? "" : ` Proven bound: ${formatNumber(job.bound)}, by ${job.bound_by}.`;
  return `${name}, on ${count(nodes, node)}${edge ? ` and ${count(edges, edge)}` : ""}.${bound}`;
}

byId("alternative").onchange = ({ target }) =>
  showAnswer(target.selectedIndex ? job.alternatives[target.value] : job.best);
