// The form's controls. Each takes a field and an id, and returns:
//   nodes        its elements
//   get, set     its value as the API spells it, where "" means that it is not set
//   offer        for some, takes the values to pick from, and whether those are all that there are

import { element } from "../dom.js";

const MAX_CHIPS = 200;

function text({ empty }, id) {
  const input = element("input", { id, type: "text", placeholder: empty, spellcheck: false });
  return { nodes: [input], get: () => input.value, set: (value) => (input.value = value) };
}

// Text that may have several lines, such as JSON or a pasted table.
function lines({ empty }, id) {
  const input = element("textarea", { id, rows: 1, placeholder: empty, spellcheck: false });
  return { nodes: [input], get: () => input.value, set: (value) => (input.value = value) };
}

function number({ empty, limits, scale = 1 }, id) {
  const input = element("input", { id, type: "number", placeholder: empty, ...limits });
  const scaled = (value, factor) =>
    value === "" || factor === 1 ? value : String(Number((value * factor).toPrecision(12)));
  return {
    nodes: [input],
    get: () => scaled(input.value, 1 / scale),
    set: (value) => (input.value = scaled(value, scale)),
  };
}

function flag({ usual }, id) {
  const input = element("input", { id, type: "checkbox", checked: usual });
  return {
    nodes: [input],
    get: () => (input.checked === usual ? "" : String(input.checked)),
    set: (value) => (input.checked = value ? value === "true" : usual),
  };
}

// A menu. It keeps a value that is not on offer, such as one that a link restores before the file has been read.
function choice({ empty, choices = {} }, id) {
  const select = element("select", { id });
  let offered = Object.entries(choices);
  function set(value) {
    const extra = value && !offered.some(([known]) => known === value) ? [[value, value]] : [];
    select.replaceChildren(...[["", empty], ...extra, ...offered].map(([known, label]) => new Option(label, known)));
    select.value = value;
  }
  set("");
  function offer(values) {
    offered = values.map((value) => [value, value]);
    set(select.value);
  }
  return { nodes: [select], get: () => select.value, set, offer };
}

function suggesting(field, id) {
  const control = text(field, id),
    list = element("datalist", { id: `${id}-offers` }),
    [input] = control.nodes;
  input.setAttribute("list", list.id);
  input.autocomplete = "off";
  return {
    ...control,
    nodes: [input, list],
    offer: (values) => list.replaceChildren(...values.map((value) => new Option("", value))),
  };
}

// One node: from a menu, or typed if there are too many to list.
function node(field, id) {
  const menu = choice(field, id),
    typed = suggesting(field, id),
    holder = element("div", { className: "field" }, ...menu.nodes);
  let active = menu;
  function offer(values, complete) {
    const wanted = complete ? menu : typed;
    wanted.offer(values);
    if (wanted === active) return;
    wanted.set(active.get());
    holder.replaceChildren(...(active = wanted).nodes);
  }
  return { nodes: [holder], get: () => active.get(), set: (value) => active.set(value), offer };
}

// Parses a list as the API does: JSON, one item on each line, or items between commas. In JSON, an item may be a list.
export function parseList(value) {
  if (/^\s*\[/.test(value)) {
    try {
      return JSON.parse(value).map((item) => (Array.isArray(item) ? item.map(String) : String(item)));
    } catch {
      return [value];
    }
  }
  return value
    .split(/[\n\t]/.test(value) ? /[\n\t]/ : ",")
    .map((item) => item.trim())
    .filter(Boolean);
}

// Several nodes or lists of nodes, which are picked, typed or pasted, and shown as buttons that remove them.
function list(field, id) {
  const entry = suggesting(field, id),
    [input] = entry.nodes,
    chips = element("div", { className: "chips" });
  let picked = [],
    known = new Set();
  const pending = (typed) => (known.has(typed) ? [typed] : parseList(typed));
  const all = (typed = input.value) => [...new Set([...picked, ...pending(typed)])];

  function show(values) {
    picked = values;
    input.value = "";
    input.placeholder = picked.length ? "Add another…" : `${field.empty}. Pick or paste…`;
    const chip = (label, ariaLabel, rest) =>
      element("button", { type: "button", ariaLabel, onclick: () => (edit(rest()), input.focus()) }, label);
    const shown = picked
      .slice(0, MAX_CHIPS)
      .map((value) => chip(`${value} ×`, `Remove ${value}`, () => picked.filter((other) => other !== value)));
    chips.replaceChildren(
      ...(picked.length > 3 ? [chip(`Remove all ${picked.length}`, null, () => [])] : []),
      ...shown,
    );
  }
  function edit(values) {
    show(values);
    chips.dispatchEvent(new Event("input", { bubbles: true }));
  }

  // Picking a suggestion replaces the text. Typing must not add "1" on the way to "12".
  input.oninput = ({ inputType }) =>
    (inputType ?? "insertReplacementText") === "insertReplacementText" && known.has(input.value) && show(all());
  input.onkeydown = (event) => {
    if (event.key !== "Enter" || !input.value) return;
    event.preventDefault();
    edit(all());
  };
  input.onpaste = (event) => {
    const pasted = event.clipboardData.getData("text").trim();
    if (input.value && !/[\n\t]/.test(pasted)) return;
    event.preventDefault(); // the field would join the lines of a spreadsheet's column
    edit(all(pasted));
  };
  show([]);
  return {
    nodes: [...entry.nodes, chips],
    get: () => (all().length ? JSON.stringify(all()) : ""),
    set: (value) => show(parseList(value)),
    offer: (values) => ((known = new Set(values)), entry.offer(values)),
  };
}

export const CONTROLS = { text, lines, number, flag, choice, node, list };
