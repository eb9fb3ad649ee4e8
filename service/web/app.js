// The page's entry point: it handles the form, submits the job and follows its events.

import { call, events, json, key } from "./api.js";
import { byId, element, save } from "./dom.js";
import { EXAMPLES, PROBLEMS } from "./problems.js";
import * as view from "./job.js";

const MAX_INLINE_CHARS = 20_000; // the curl command refers to a file in place of longer pasted text
const form = byId("form");

let solvers = [], currentJob, submittedId, streamController;

// Wraps an async event handler so that its errors are shown on the page.
const withErrorDisplay = (action) => async (...args) => {
  try {
    await action(...args);
  } catch (error) {
    if (error.name === "AbortError") return;
    const denied = error.status === 401;
    byId("error").textContent = denied ? "This server needs a valid API key. Enter one under “More options”."
      : error.message[0].toUpperCase() + error.message.slice(1);
    byId("error").hidden = false;
    byId("more").open ||= denied;
    byId(denied ? "key" : "error").focus();
  }
};

function listSolvers() {
  const choice = ({ name, description, default: checked }) =>
    element("label", { className: "choice", title: description },
      element("input", { type: "checkbox", name: "solver", value: name, checked }), ` ${name}`);
  byId("solvers").replaceChildren(...solvers.filter(({ problem }) => problem === form.problem.value).map(choice));
}

async function connect() {
  byId("error").hidden = true;
  if (!solvers.length) {
    ({ solvers } = await json("v1/solvers"));
    listSolvers();
  }
}

async function openLink() {
  await connect();
  const id = location.hash.match(/^#job=([0-9a-f]+)$/)?.[1];
  if (id && id !== currentJob?.id) await follow(await json(`v1/jobs/${id}`), curl(`v1/jobs/${id}`));
}

function curl(path, ...parts) {
  const auth = key.get() ? ['-H "Authorization: Bearer $GREEDYQ_API_KEY"'] : [];
  return ["curl", ...auth, quote(new URL(path, location.href).href), ...parts].join(" ");
}

const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;

// The options of the form's number fields, without those that are empty.
function numberOptions() {
  const fields = { time_limit: "seconds", deadline: "deadline", stop_at: "stop-at", stop_gap: "stop-gap", keep: "keep", threads: "threads" };
  const options = Object.fromEntries(Object.entries(fields).map(([name, id]) => [name, byId(id).value]).filter(([, value]) => value));
  if (options.stop_gap) options.stop_gap = Number((options.stop_gap / 100).toPrecision(12)); // the field is a percentage
  return options;
}

async function solve(event) {
  event.preventDefault();
  await connect();
  const [file] = byId("file").files, text = byId("text").value, names = new FormData(form).getAll("solver");
  if (!file && !text.trim()) throw new Error("Pick an example, paste a graph or choose a file first.");
  if (!names.length) throw new Error("Choose at least one solver.");
  const query = new URLSearchParams({ problem: form.problem.value, solvers: names, ...numberOptions() });
  for (const [name, value] of new URLSearchParams(byId("options").value.trim())) query.set(name, value);
  const data = file ? `--data-binary ${quote(`@${file.name}`)}`
    : text.length > MAX_INLINE_CHARS ? "--data-binary @graph.txt" : `--data-raw ${quote(text)}`;
  const command = curl(`v1/solve?${query}`.replaceAll("%2C", ","), data);
  query.set("draw", true);
  query.set("explain", byId("explain").checked);
  Object.assign(byId("solve"), { disabled: true, textContent: "Reading…" });
  const job = await json(`v1/jobs?${query}`, { method: "POST", body: file ?? text })
    .finally(() => Object.assign(byId("solve"), { disabled: false, textContent: "Solve" }));
  // Cancel the previous job, which would keep a worker busy after the Cancel button moves on to the new one.
  if (submittedId && submittedId === currentJob?.id && !byId("cancel").disabled) await cancel();
  submittedId = job.id;
  await follow(job, command);
}

async function follow(job, command) {
  streamController?.abort();
  const { signal } = (streamController = new AbortController());
  currentJob = job;
  history.replaceState(null, "", (byId("link").href = `#job=${job.id}`));
  byId("curl").textContent = command;
  view.begin(job);
  byId("output").scrollIntoView({ block: matchMedia("(max-width: 54rem)").matches ? "start" : "nearest" });
  byId("cancel").disabled = false;
  try {
    for await (const [kind, data] of events(job.id, signal)) {
      if (kind === "progress") view.update(currentJob, data);
      else view.update((currentJob = data));
    }
  } finally {
    byId("cancel").disabled = !signal.aborted;
  }
}

const cancel = () => call(`v1/jobs/${currentJob.id}/cancel`, { method: "POST" });

function useText(text) {
  byId("file").value = "";
  Object.assign(byId("text"), { value: text, scrollTop: 0 });
}

function useFile() {
  byId("text").value = byId("example").value = "";
  byId("explain").checked = false;
}

// Quotes a label for CSV. One that a spreadsheet would run as a formula gets a leading apostrophe.
function csvCell(label) {
  const text = typeof label === "string" && /^ *[=+\-@\t\r\n]/.test(label) ? `'${label}` : String(label);
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

// Without a byte-order mark, Excel reads UTF-8 as a legacy encoding and garbles the accents.
const saveCsv = (name, text) => save(name, `\ufeff${text}`);

byId("problems").append(...Object.entries(PROBLEMS).map(([value, { name }], at) =>
  element("label", {}, element("input", { type: "radio", name: "problem", value, checked: at === 0 }), name)));
byId("problems").onchange = listSolvers;
byId("example").append(...EXAMPLES.map(({ name }, value) => element("option", { value }, name)));
byId("example").onchange = ({ target }) => {
  const example = EXAMPLES[target.value];
  if (!example) return;
  form.problem.value = example.problem;
  byId("explain").checked = example.explain;
  useText(example.text());
  listSolvers();
};
byId("text").oninput = () => (byId("file").value = "");
byId("file").onchange = useFile;
document.ondragover = (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dropping");
};
document.ondragleave = () => document.body.classList.remove("dropping");
document.ondrop = (event) => {
  document.body.classList.remove("dropping");
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  byId("file").files = event.dataTransfer.files;
  useFile();
};

// With a deadline, the solvers share it unless the user also limits each one.
byId("deadline").oninput = ({ target }) => (byId("seconds").placeholder = target.value ? "auto" : "1");
// The browser can point at an invalid field only if it is visible.
form.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);
form.onsubmit = withErrorDisplay(solve);
byId("key").value = key.get();
byId("key").oninput = ({ target }) => key.set(target.value);
byId("key").onchange = window.onhashchange = withErrorDisplay(openLink);
byId("cancel").onclick = withErrorDisplay(cancel);
byId("save-solution").onclick = () => saveCsv("solution.csv", view.shownTable().map((row) => `${row.map(csvCell)}\r\n`).join(""));
byId("save-csv").onclick = withErrorDisplay(async () => saveCsv("comparison.csv", await (await call(`v1/jobs/${currentJob.id}/results.csv`)).text()));
byId("save-json").onclick = withErrorDisplay(async () => save("job.json", await (await call(`v1/jobs/${currentJob.id}`)).text()));
withErrorDisplay(openLink)();
