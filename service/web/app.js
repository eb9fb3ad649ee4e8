// The page's entry point. It submits the form, and shows the job that the address names.

import "./theme.js";
import { call, cancel, events, json, upload } from "./api.js";
import { curl } from "./curl.js";
import { byId, save, saveCsv } from "./dom.js";
import { offerExamples } from "./form/examples.js";
import * as form from "./form/form.js";
import * as recent from "./job/recent.js";
import * as view from "./job/view.js";
import { showKeyForm } from "./key.js";
import { clearError, guarded } from "./messages.js";
import { PROBLEMS } from "./problems.js";

// This visit's requests by job id, including files that are too large for the server to keep.
const submitted = new Map();
let shownId,
  following = new AbortController();

const linkedId = () => location.hash.match(/^#job=([0-9a-f]+)$/)?.[1];

function hideJob() {
  following.abort();
  following = new AbortController();
  recent.markShown((shownId = undefined));
  view.hide();
}

// Puts the shown job away. It goes on running, and Back returns to it.
function leaveJob() {
  if (location.hash) history.pushState(null, "", location.pathname + location.search);
  hideJob();
}

async function follow(job, request) {
  const { signal } = following;
  recent.markShown((shownId = job.id));
  byId("link").href = `#job=${job.id}`;
  byId("curl").textContent = await curl(job.id, request);
  if (signal.aborted) return;
  byId("examples").hidden = true;
  byId("reading").open = false;
  view.begin(job);
  recent.refresh();
  if (view.hasEnded(job)) return;
  try {
    for await (const [kind, data] of events(job.id, signal)) {
      if (signal.aborted) return;
      if (kind === "offline")
        view.interrupt("offline", "The server cannot be reached. The page keeps trying, and goes on when it is back.");
      else if (kind === "progress") view.improve(data);
      else view.update(data);
    }
  } catch (error) {
    if (signal.aborted) return;
    if (error.status === 404)
      view.interrupt(
        "gone",
        "The server no longer has this job: it was deleted, or lost in a restart. This is its last answer.",
      );
    else {
      view.interrupt("offline", "The page can no longer follow this job.");
      throw error;
    }
  } finally {
    recent.refresh();
  }
}

async function solve(event) {
  event.preventDefault();
  if (byId("solve").ariaDisabled === "true") return;
  Object.assign(byId("solve"), { ariaDisabled: "true", textContent: "Reading…" });
  let request, job;
  try {
    clearError();
    request = await form.request();
    job = await upload("v1/jobs?remember=true", request.file, { ...request.options, draw: true });
  } catch (error) {
    leaveJob();
    throw error;
  } finally {
    Object.assign(byId("solve"), { ariaDisabled: "false", textContent: "Solve" });
  }
  showKeyForm(false);
  submitted.set(job.id, request);
  recent.markOwn(job.id);
  history.pushState(null, "", `#job=${job.id}`);
  hideJob();
  await follow(job, request);
}

// The request behind a job, or undefined if the server did not keep it.
async function requestOf(id, signal) {
  if (submitted.has(id)) return submitted.get(id);
  const sent = await json(`v1/jobs/${id}/request`, { signal }).catch((error) => {
    if (error.status !== 404) throw error;
  });
  if (!sent) return undefined;
  const bytes = sent.file === null ? null : Uint8Array.from(atob(sent.file), (letter) => letter.charCodeAt(0));
  return {
    options: sent.options,
    file: bytes && new File([bytes], sent.file_name || "input"),
    fileName: sent.file_name,
  };
}

async function openAddress() {
  const id = linkedId();
  clearError();
  hideJob();
  if (!id) return form.reveal();
  const { signal } = following;
  const [job, request] = await Promise.all([json(`v1/jobs/${id}`, { signal }), requestOf(id, signal)]);
  if (!Object.hasOwn(PROBLEMS, job.problem)) throw new Error("This page cannot show that kind of job.");
  if (request) await form.restore(request);
  if (!signal.aborted) await follow(job, request);
}

async function connect() {
  await form.listSolvers();
  showKeyForm(false);
  recent.refresh();
  if (linkedId()) await openAddress();
  else form.read();
}

form.start({
  onNewData: () => (clearError(), leaveJob()),
  onEdit: () => (byId("outdated").hidden = false),
});
offerExamples(form.useExample);
byId("form").onsubmit = guarded(solve);
byId("key-form").onsubmit = guarded((event) => (event.preventDefault(), connect()));
byId("cancel").onclick = guarded(() => cancel(shownId));
byId("save-csv").onclick = guarded(async () =>
  saveCsv("comparison.csv", await (await call(`v1/jobs/${shownId}/results.csv`)).text()),
);
byId("save-json").onclick = guarded(async () => save("job.json", await (await call(`v1/jobs/${shownId}`)).text()));
window.onhashchange = guarded(openAddress);
guarded(connect)();
