// Keeps the data, the question and the options in step, and turns them into a request.

import { isOutage, upload, whenBack } from "../api.js";
import { byId, element, setText } from "../dom.js";
import { plain, showError } from "../messages.js";
import { FAMILIES, PROBLEMS } from "../problems.js";
import { obstacle } from "../job/replay.js";
import * as data from "./data.js";
import { FIELDS } from "./fields.js";
import * as options from "./options.js";
import * as reading from "./reading.js";
import * as solvers from "./solvers.js";

const TYPING_PAUSE_MS = 500;
const MAX_PREVIEW_BYTES = 10e6; // a larger file is not uploaded twice unless the user asks
const UNCLEAR_TABLE =
  "The names of the columns do not say what this table holds. Choose your question, and then the columns' roles.";

const menu = byId("problem"),
  problem = () => PROBLEMS[menu.value];
// Who chose the question: the "user", an "example" or a link, or nobody, in which case the data decides.
let chooser = null;
let isNew = true; // whether the data has not yet been read since it was replaced
let isUnsolved = true; // whether the form holds work of the user's that no job has
let setAside; // a snapshot with an unsolved file, which a job or an example replaced
let preview,
  pending,
  typingTimer,
  reader = new AbortController(),
  listeners,
  previewsLargeFile = false;

export const listSolvers = solvers.load;

function setProblem(name, solverNames) {
  menu.value = name;
  setText("needs", `${problem().name}. ${problem().needs}`);
  solvers.show(name, solverNames);
  options.arrange(problem(), preview);
}

// Shows the examples if there is no data, and otherwise how it is read.
export function reveal() {
  byId("examples").hidden = Boolean(data.current());
  Object.assign(byId("reading"), { hidden: !data.current(), open: true });
}

export function read() {
  typingTimer = clearTimeout(typingTimer);
  reader.abort();
  const { signal } = (reader = new AbortController()),
    file = data.current();
  byId("reading").hidden = !file;
  if (!file || (file.size > MAX_PREVIEW_BYTES && !previewsLargeFile)) {
    showPreview(undefined);
    if (file)
      reading.say("This file is large, so it is not read until you press Solve. Check the question first.", "info", [
        "Read it now",
        () => ((previewsLargeFile = true), read()),
      ]);
    return (pending = undefined);
  }
  reading.setWaiting(true);
  pending = previewOf(file, signal)
    .then(adopt)
    .catch((error) => {
      if (signal.aborted) return;
      showPreview(undefined);
      if (error.status === 401) reading.say(error.message, "error", ["Enter a key", () => showError(error)]);
      else reading.say(plain(error.message), "error", ["Try again", read]);
      if (isOutage(error)) whenBack().then(() => signal.aborted || read());
    });
}

const isMatrix = ({ contents }) => contents?.kind === "matrix";

// Reads the file for the question that fits it, unless the chosen question should stay. The user's own always does.
async function previewOf(file, signal) {
  const given = options.values(problem(), ({ reads }) => reads);
  const readAs = (name) => upload("v1/preview", file, name ? { ...given, problem: name } : given, signal);
  if (chooser === "user") return readAs(menu.value);
  if (!chooser || isNew) {
    const found = await readAs(),
      fitting = PROBLEMS[found.suggested];
    const suitsChosen = fitting?.family === problem().family || (problem().takesAnyMatrix && isMatrix(found));
    if (fitting && !(chooser && suitsChosen)) return found;
  }
  const found = await readAs(menu.value);
  return isNew && found.reason && found.suggested && found.suggested !== found.problem
    ? readAs(found.suggested)
    : found;
}

function adopt(found) {
  const switched = found.problem !== menu.value,
    other = found.suggested !== found.problem && PROBLEMS[found.suggested];
  if (switched) {
    chooser = null;
    setProblem(found.problem);
  }
  options.offer(found, isNew);
  isNew = false;
  showPreview(found);
  if (found.reason) {
    const isUnclear = !chooser && !found.suggested && found.reason.includes("source=");
    reading.say(
      isUnclear ? UNCLEAR_TABLE : plain(found.reason),
      "error",
      other && [`Ask: ${other.question}`, () => choose(found.suggested)],
    );
    byId("reading").open = true;
    byId("file-options").open ||=
      /\b(format|header|decimal|sheet|sets_in)=/.test(found.reason) || (!found.table && /\w=/.test(found.reason));
  } else
    reading.say(chooser ? "" : `This data fits the question “${problem().question}” You can choose another.`, "info");
}

function showPreview(found) {
  reading.show((preview = found), problem(), () => edited({ reads: true }));
  options.arrange(problem(), preview);
}

function noteEdit() {
  isUnsolved = true;
  listeners.onEdit();
}

function choose(name) {
  chooser = "user";
  isNew = false;
  setProblem(name);
  noteEdit();
  read();
}

function edited(field) {
  noteEdit();
  keepExplain();
  options.arrange(problem(), preview);
  if (field?.reads || field?.place === "own") chooser ??= "example";
  if (field?.reads) read();
}

function dataChanged(replaced) {
  isUnsolved = true;
  if (replaced) {
    [isNew, previewsLargeFile] = [true, false];
    options.fill({}, ({ reads }) => reads);
    showPreview(undefined);
    reading.say("", "");
    listeners.onNewData();
    reveal();
  } else listeners.onEdit();
  reader.abort();
  clearTimeout(typingTimer);
  typingTimer = setTimeout(read, byId("text").matches(":focus") ? TYPING_PAUSE_MS : 0);
}

function fill(name, given, by = "example") {
  chooser = by;
  isNew = previewsLargeFile = false;
  isUnsolved = false;
  options.fill(given);
  keepExplain();
  setProblem(name, given.solvers?.split(","));
  showPreview(undefined);
  reading.say("", "");
  read();
}

// "Show what was learned" is a choice of view, which a job's request does not always record.
const keepExplain = () => sessionStorage.setItem("explain", options.get("explain"));

export const wantsExplanation = () => Boolean(options.get("explain"));

// Everything that the form holds, for `resume`.
export function snapshot() {
  const given = { ...options.values(problem()), solvers: solvers.ticked().join() || undefined };
  return { data: data.snapshot(), name: menu.value, given, chooser, isUnsolved };
}

export function resume(saved) {
  if (saved.data.file && saved.data.file === setAside?.data.file) offerBack(undefined);
  data.restore(saved.data);
  fill(saved.name, saved.given, saved.chooser);
  isUnsolved = saved.isUnsolved;
}

function offerBack(saved) {
  setAside = saved;
  byId("restore-file").hidden = !saved;
  setText("restore-file", saved ? `Bring back ${saved.data.file.name}` : "");
}

function setUnsolvedFileAside() {
  if (isUnsolved && data.snapshot().file) offerBack(snapshot());
}

export const markSolved = () => (isUnsolved = false);

// Removes what the server has seen: the form's content unless it is unsolved, and the `texts` that were solved.
export function forgetSolved(texts) {
  if (!isUnsolved) {
    texts = [...texts, data.snapshot().text];
    data.useText("");
    fill(menu.value, {}, null);
  }
  data.forget(texts);
}

export function useExample(name, example) {
  setUnsolvedFileAside();
  data.useText(example.text());
  fill(name, example.options ?? {});
  listeners.onNewData();
  reveal();
  byId("solve").focus({ preventScroll: true });
  scrollTo(0, 0);
}

// Fills in the form from a job's request, which is undefined if the server did not keep it. Its `file` is null if that
// was too large to keep. `text` is the file's content if the user typed it.
export function restore(job, request, text = "") {
  const { options: given, file, fileName } = request ?? { options: {} };
  setUnsolvedFileAside();
  data.restore({ text, file: file && !data.isTyped(file) ? file : null });
  fill(job.problem, { explain: options.get("explain"), ...given });
  if (file) return;
  byId("reading").hidden = false;
  const lack = request
    ? `${fileName || "The file"} was too large to keep.`
    : "A program sent this job, without keeping its data.";
  setText("contents", `${lack} Add the data to change this job.`);
}

// The form as {file, options}, once the data has been read.
export async function request() {
  await solvers.load();
  if (!data.current()) throw new Error("Add your data first: drop a file, paste rows, or pick an example.");
  if (typingTimer || !preview) read();
  for (let awaited; awaited !== pending;) await (awaited = pending);
  const { explain, ...given } = options.values(problem()),
    names = new Set(solvers.ticked());
  if (!names.size) throw new Error("Tick at least one solver.");
  if (explain && names.has("learned_search") && solvers.hasWeights(menu.value, "learned_search"))
    names.add("greedy_search");
  if (explain && !obstacle(problem(), preview?.contents?.nodes, given)) given.explain = explain;
  return { file: data.current(), options: { problem: menu.value, solvers: [...names].join(), ...given } };
}

// `onNewData` is called when the data is replaced, and `onEdit` on any other change.
export function start(callbacks) {
  listeners = callbacks;
  menu.append(
    ...FAMILIES.map(([label, problems]) =>
      element("optgroup", { label }, ...problems.map(([name, { question }]) => new Option(question, name))),
    ),
  );
  menu.onchange = () => choose(menu.value);
  for (const part of [byId("form"), byId("file-options")]) {
    // A choice or a typed name is read once it is complete. The other fields only mark the answer as outdated.
    for (const kind of ["input", "change"]) {
      part.addEventListener(kind, ({ target }) => {
        const field = FIELDS[target.closest("[data-name]")?.dataset.name];
        if (target !== menu && (kind === "change" ? field?.reads || target.matches("select") : !field?.reads))
          edited(field);
      });
    }
  }
  // The browser can point at an invalid field only if it is visible.
  byId("form").addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);
  byId("restore-file").onclick = () => {
    resume(setAside);
    listeners.onNewData();
    reveal();
    byId("remove-file").focus();
  };
  options.set("explain", sessionStorage.getItem("explain") ?? "");
  data.start(dataChanged);
  setProblem(menu.value);
  reveal();
}
