// The page's entry point. It submits the form, and shows the job that the address names.

import "./theme.js";
import { call, cancel, events, isOutage, json, upload, whenBack } from "./api.js";
import { curl } from "./curl.js";
import { byId, save, saveCsv } from "./dom.js";
import { isTyped } from "./form/data.js";
import { offerExamples } from "./form/examples.js";
import * as form from "./form/form.js";
import * as recent from "./job/recent.js";
import * as view from "./job/view.js";
import { apiKey, showKeyForm } from "./key.js";
import { clearError, guarded, showError } from "./messages.js";
import { PROBLEMS } from "./problems.js";

// This visit's requests by job id, including files that are too large for the server to keep.
const submitted = new Map();
let shownId,
  following = new AbortController();

// The form as the user left it, by the id of each entry of the browser's history, so that Back brings it back.
const snapshots = new Map();
let entry = entryId();
let isOpening = false; // whether the address names a job that is not shown yet, so that the form is not its own
let usedKey = apiKey(); // the key whose jobs are on screen
let isConnected = false; // whether the server has accepted it

function entryId() {
  if (!history.state?.entry) history.replaceState({ entry: Math.random() }, "");
  return history.state.entry;
}

function goTo(address) {
  history.pushState(null, "", address);
  entry = entryId();
  isOpening = false;
}

const linkedId = () => location.hash.match(/^#job=([0-9a-f]+)$/)?.[1];

function hideJob() {
  following.abort();
  following = new AbortController();
  recent.markShown((shownId = undefined));
  view.hide();
}

// Puts the shown job away. It goes on running, and Back returns to it.
function leaveJob() {
  if (location.hash) goTo(location.pathname + location.search);
  hideJob();
}

async function follow(job, request, isOutdated = false) {
  const { signal } = following;
  recent.markShown((shownId = job.id));
  byId("link").href = `#job=${job.id}`;
  byId("curl").textContent = await curl(job.id, request);
  if (signal.aborted) return;
  byId("examples").hidden = true;
  byId("reading").open = false;
  view.begin(job, request?.options, form.wantsExplanation());
  byId("outdated").hidden = !isOutdated;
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
    if (noteKey()) isConnected = false;
    request = await form.request();
    job = await upload("v1/jobs?remember=true", request.file, { ...request.options, draw: true });
  } catch (error) {
    leaveJob();
    throw error;
  } finally {
    Object.assign(byId("solve"), { ariaDisabled: "false", textContent: "Solve" });
  }
  isConnected = true;
  showKeyForm(false);
  submitted.set(job.id, request);
  recent.markOwn(job.id);
  form.markSolved();
  snapshots.delete(entry);
  goTo(`#job=${job.id}`);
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

async function openJob(id, draft, signal) {
  const [job, request] = await Promise.all([json(`v1/jobs/${id}`, { signal }), requestOf(id, signal)]);
  if (!Object.hasOwn(PROBLEMS, job.problem)) throw new Error("This page cannot show that kind of job.");
  const text = await typedText(request);
  if (signal.aborted) return;
  isOpening = false;
  if (!draft) form.restore(job, request, text);
  await follow(job, request, Boolean(draft));
}

const typedText = async (request) => (request?.file && isTyped(request.file) ? request.file.text() : "");

// `draft` is a snapshot of the form to show in place of the job's own request.
async function openAddress(draft) {
  const id = linkedId();
  clearError();
  hideJob();
  isOpening = Boolean(id);
  if (draft) form.resume(draft);
  if (!id) return form.reveal();
  const { signal } = following;
  try {
    await openJob(id, draft, signal);
  } catch (error) {
    if (!isOutage(error)) throw error;
    showError(error);
    await whenBack();
    if (!signal.aborted) await openAddress(draft);
  }
}

async function addressChanged() {
  if (!isOpening) snapshots.set(entry, form.snapshot());
  entry = entryId();
  const saved = snapshots.get(entry);
  await openAddress(saved?.isUnsolved || !linkedId() ? saved : undefined);
}

// If the key has changed, drops the earlier key's jobs, and returns their requests.
function noteKey() {
  if (apiKey() === usedKey) return undefined;
  const requests = [...submitted.values()];
  usedKey = apiKey();
  submitted.clear();
  for (const [id, { isUnsolved }] of snapshots) if (!isUnsolved) snapshots.delete(id);
  recent.forget();
  return requests;
}

async function connect() {
  await form.listSolvers();
  await json("v1/jobs?limit=1"); // which checks the key
  isConnected = true;
  clearError();
  showKeyForm(false);
  recent.refresh();
  if (linkedId() && !shownId) await openAddress();
  else form.read();
}

async function useKey(event) {
  event.preventDefault();
  const requests = noteKey();
  if (requests && isConnected) {
    isConnected = false;
    leaveJob();
    form.forgetSolved(await Promise.all(requests.map(typedText)));
    form.reveal();
  }
  await connect();
}

form.start({
  onNewData: () => (clearError(), leaveJob()),
  onEdit: () => (clearError(), (byId("outdated").hidden = false)),
});
offerExamples(form.useExample);
byId("form").onsubmit = guarded(solve);
byId("key-form").onsubmit = guarded(useKey);
byId("skip").onclick = () => Object.assign(byId(shownId ? "outcome" : "examples"), { hidden: false }).focus();
byId("cancel").onclick = guarded(() => cancel(shownId));
byId("save-csv").onclick = guarded(async () =>
  saveCsv("comparison.csv", await (await call(`v1/jobs/${shownId}/results.csv`)).text()),
);
byId("save-json").onclick = guarded(async () => save("job.json", await (await call(`v1/jobs/${shownId}`)).text()));
window.onhashchange = guarded(addressChanged);
guarded(connect)();
