// Builds the form's fields, shows those that the problem and the file need, and gets and sets their values.

import { byId, element } from "../dom.js";
import { CONTROLS, parseList } from "./controls.js";
import { FIELDS } from "./fields.js";

const fields = Object.entries(FIELDS).map(([name, field]) => {
  const id = `option-${name}`,
    control = CONTROLS[field.kind](field, id),
    label = element("label", { htmlFor: id });
  const parts = field.kind === "flag" ? [...control.nodes, label] : [label, ...control.nodes];
  const box = element("div", { className: `field ${field.kind}` }, ...parts);
  box.dataset.name = name;
  byId(`${field.place}-fields`).append(box);
  return { ...field, ...control, name, box, labelElement: label };
});
const byName = Object.fromEntries(fields.map((field) => [field.name, field]));
const pickers = fields.filter(({ kind }) => kind === "node" || kind === "list");

const applies = (field, problem) =>
  !(field.specific || ["own", "role"].includes(field.place)) || problem.options.includes(field.name);

export const get = (name) => byName[name].get();
export const set = (name, value) => byName[name].set(value);

// The options that are set and that the problem has, so that nothing hidden is sent.
export function values(problem, wanted = () => true) {
  const pairs = fields
    .filter((field) => applies(field, problem) && wanted(field))
    .map((field) => [field.name, field.get()]);
  return Object.fromEntries(pairs.filter(([, value]) => value));
}

// Sets each field that `wanted` accepts, and empties it if `options` lacks it.
export function fill(options, wanted = () => true) {
  for (const field of fields.filter(wanted)) field.set(String(options[field.name] ?? ""));
  for (const { name, needs } of fields) if (needs && get(name)) set(needs, String(!byName[needs].usual));
}

export function arrange(problem, preview) {
  for (const field of fields) {
    if (field.needs && !get(field.needs)) field.set("");
    const needed = field.needs ? get(field.needs) : field.get() || (field.when?.(preview) ?? !field.when);
    field.box.hidden = !(applies(field, problem) && needed);
    field.labelElement.textContent = problem.labels?.[field.name] ?? field.label;
    if (field.kind === "number") {
      field.nodes[0].required = problem.required.includes(field.name);
      field.nodes[0].disabled = field.box.hidden; // or it could block the form unseen
    }
  }
  byId("role-fields").hidden = Boolean(preview?.table); // a table has menus for them
  byId("option-time_limit").placeholder = get("deadline") ? "Shared" : FIELDS.time_limit.empty;
  for (const [id, place] of [
    ["steering", "steering"],
    ["choice-of-solvers", "solver"],
    ["file-options", "file"],
  ]) {
    const given = Object.keys(values(problem, (field) => field.place === place)).length;
    byId(id).querySelector(".count").textContent = given ? ` (${given} set)` : "";
  }
}

// Offers a file's nodes and sheets. With `prune`, a field that names a node of some earlier file is emptied.
export function offer({ contents, sheets }, prune) {
  byName.sheet.offer(sheets);
  if (!contents) return;
  const known = new Set(contents.labels),
    complete = contents.labels.length === contents.nodes;
  const labels = contents.labels.toSorted(new Intl.Collator("en", { numeric: true }).compare);
  for (const field of pickers) {
    const picked = field.kind === "list" ? parseList(field.get()).flat() : [field.get()];
    if (prune && complete && !picked.every((label) => known.has(label))) field.set("");
    field.offer(labels, complete);
  }
}
