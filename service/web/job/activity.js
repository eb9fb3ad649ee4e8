// Says what an unfinished job is doing, and counts its seconds between the server's reports.

import { byId, setText } from "../dom.js";
import { formatSeconds } from "../numbers.js";

const TICK_MS = 500;
const STEPS = {
  queue: () => "Waiting for a worker.",
  solver: (solver) => `Running ${solver}.`,
  start: (solver) => `Starting ${solver}.`,
  probe: (solver) => `Trying for a quick proof with ${solver}.`,
  bound: () => "Proving a bound.",
  alternatives: () => "Choosing the other answers.",
};

let timer;

// Without an activity, it hides.
export function showActivity(activity) {
  clearInterval(timer);
  byId("activity").hidden = !activity;
  if (!activity) return;
  setText("step-now", STEPS[activity.step](activity.solver));
  const received = performance.now();
  function tick() {
    const since = activity.step === "queue" ? 0 : (performance.now() - received) / 1000;
    const used = activity.seconds_used + since,
      left = Math.max(0, activity.seconds_left - since);
    const waiting = activity.waiting.length ? ` ${activity.waiting.length} more to run.` : "";
    setText(
      "times",
      `${formatSeconds(used)} used${left >= 0.5 ? `, about ${formatSeconds(left)} left` : ""}.${waiting}`,
    );
    if (left) byId("elapsed").value = used / (used + left);
    else byId("elapsed").removeAttribute("value");
  }
  tick();
  timer = setInterval(tick, TICK_MS);
}
