// The learned search beside the same search with nothing learned, as quality against time.

import { byId, setText } from "../dom.js";
import { describe } from "../form/solvers.js";
import { formatMoment, formatNumber } from "../numbers.js";
import { Plot } from "./plot.js";

const NAMES = ["learned_search", "greedy_search"];
const STOPPED_EARLY = "They stopped early, so this says little. Try the example “A race of searches”.";
const UNEQUAL_TIME = "They had unequal shares of the deadline, so this says little. Set seconds per solver instead.";
const FAIR_TIME_SHARE = 0.8; // of the longer time limit
const SHOWN_SHARE = 0.02; // the plot shows objectives this near the final ones, where the two differ

const plot = new Plot(byId("race-plot"));

// Each search's result, or undefined for one that has no answer.
const searches = (job) => NAMES.map((name) => job.results.find(({ solver, trace }) => solver === name && trace.length));

export const ranBothSearches = (job) => searches(job).every(Boolean);

function caveat(both) {
  if (both.some(({ settings, status }) => settings.stopped || status === "optimal")) return STOPPED_EARLY;
  const limits = both.map(({ settings }) => settings.time_limit);
  return Math.min(...limits) < FAIR_TIME_SHARE * Math.max(...limits)
    ? UNEQUAL_TIME
    : "This is one run, and times vary.";
}

byId("show-race").onclick = () => byId("race").focus();

// There is a race only if trained weights took part in the search. Otherwise the two ran the same code.
export function showRace(job) {
  const both = searches(job),
    [search] = both,
    isRace = ranBothSearches(job) && search.learned;
  byId("no-race").hidden = !search || search.learned || Boolean(search.model);
  byId("race").hidden = byId("show-race").hidden = !isRace;
  if (!isRace) return;
  const sign = job.sense === "min" ? 1 : -1,
    [best, target] = both.map(({ objective }) => objective).sort((one, other) => sign * (one - other));
  const reached = ({ trace }) => trace.find(([, objective]) => sign * objective <= sign * target)?.[0];
  const sentence = (result) =>
    `${result.solver} reached ${formatNumber(target)} after ${formatMoment(reached(result) ?? result.seconds)}` +
    (result.objective === target ? "." : `, and went on to ${formatNumber(result.objective)}.`);
  setText("race-result", [...both.map(sentence), caveat(both)].join(" "));
  setText("race-solvers", NAMES.map((name) => `${name}: ${describe(job.problem, name)}`).join(" "));

  const seen = both.flatMap(({ trace }) => trace.map(([, objective]) => sign * objective));
  const worst = sign * Math.min(Math.max(...seen), sign * target + SHOWN_SHARE * Math.abs(target));
  const margin = Math.abs(worst - best) / 12 || 1;
  plot.draw(job.problem, both, null, [Math.min(best, worst) - margin, Math.max(best, worst) + margin]);
}
