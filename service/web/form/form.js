// Keeps the data, the question and the options in step, and turns them into a request.

import { upload } from "../api.js";
import { byId, element, setText } from "../dom.js";
import { plain, showError } from "../messages.js";
import { FAMILIES, PROBLEMS } from "../problems.js";
import * as data from "./data.js";
import { FIELDS } from "./fields.js";
import * as options from "./options.js";
import * as reading from "./reading.js";
import * as solvers from "./solvers.js";

const TYPING_PAUSE_MS = 500;
const MAX_PREVIEW_BYTES = 10e6; // a larger file is not uploaded twice unless the user asks
const MAX_EXPLAINED_NODES = 200; // the server's limit

const menu = byId("problem"),
  problem = () => PROBLEMS[menu.value];
// Who chose the question: the "user", an "example" or a link, or nobody, in which case the data decides.
let chooser = null;
let isNew = true; // whether the data has not yet been read since it was replaced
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
    });
}

// Reads the file for the question that fits it, unless the chosen question should stay.
async function previewOf(file, signal) {
  const given = options.values(problem(), ({ reads }) => reads);
  const readAs = (name) => upload("v1/preview", file, name ? { ...given, problem: name } : given, signal);
  if (!chooser || (isNew && chooser === "example")) {
    const found = await readAs(),
      fitting = PROBLEMS[found.suggested];
    if (fitting && !(chooser && fitting.family === problem().family)) return found;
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
    reading.say(plain(found.reason), "error", other && [`Ask: ${other.question}`, () => choose(found.suggested)]);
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

function choose(name) {
  chooser = "user";
  isNew = false;
  setProblem(name);
  listeners.onEdit();
  read();
}

function edited(field) {
  listeners.onEdit();
  options.arrange(problem(), preview);
  if (field?.reads || field?.place === "own") chooser ??= "example";
  if (field?.reads) read();
}

function dataChanged(replaced) {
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

function fill(name, given) {
  [chooser, isNew, previewsLargeFile] = ["example", false, false];
  options.fill(given);
  setProblem(name, given.solvers?.split(","));
  showPreview(undefined);
  reading.say("", "");
  read();
}

export function useExample(name, example) {
  data.useText(example.text());
  fill(name, example.options ?? {});
  listeners.onNewData();
  reveal();
  byId("solve").focus({ preventScroll: true });
  scrollTo(0, 0);
}

// Fills in the form from a job's request. Its `file` is null if it was too large for the server to keep.
export async function restore({ options: given, file, fileName }) {
  if (file && !data.isTyped(file)) data.useFile(file);
  else data.useText(file ? await file.text() : "");
  fill(given.problem, given);
  if (file) return;
  byId("reading").hidden = false;
  setText("contents", `${fileName || "The file"} was too large to keep. Add it again to change this job.`);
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
  const explainable = problem().options.includes("explain") && preview?.contents?.nodes <= MAX_EXPLAINED_NODES;
  const fixesNodes = Object.keys(given).some((name) => problem().fixing.includes(name));
  if (explain && explainable && !fixesNodes) given.explain = explain;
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
  data.start(dataChanged);
  setProblem(menu.value);
  reveal();
}
