// Shows how the data is read: its first rows, with a menu for each column's role.

import { byId, element, setList, setText } from "../dom.js";
import { plain } from "../messages.js";
import { count, formatNumber } from "../numbers.js";
import { FIELDS } from "./fields.js";
import * as options from "./options.js";

// Roles that the server gives by a column's name alone.
const FIXED_ROLES = { oneway: "One way", reverse_cost: "Cost of the way back", geometry: "Point" };

// A table of edges has no column for its nodes' names or weights. Only a graph's attributes have those.
const isColumnRole = (name, problem) =>
  FIELDS[name]?.place === "role" && name !== "node_weight" && (name !== "label" || problem.family === "places");
const rolesOf = (problem) => problem.options.filter((name) => isColumnRole(name, problem));

// Shows a sentence above the rows, perhaps with a button: `action` is [its label, its handler].
export function say(text, kind, action) {
  Object.assign(byId("verdict"), { hidden: !text, className: `notice spread ${kind}` });
  setText("verdict-text", text);
  Object.assign(byId("verdict-action"), { hidden: !action, textContent: action?.[0] ?? "", onclick: action?.[1] });
}

export function setWaiting(waiting) {
  byId("reading").classList.toggle("waiting", waiting);
  if (waiting) setText("contents", "Reading…");
}

// `preview` may be undefined. `onRoles` is called once the user has changed a role.
export function show(preview, problem, onRoles) {
  const { contents, table } = preview ?? {},
    focused = document.activeElement.id;
  setWaiting(false);
  setText("contents", contents ? describe(contents, problem) : "");
  setText("reading-example", contents?.example ? `Read as: ${contents.example}.` : "");
  byId("parsed-sets").hidden = !contents?.sets;
  byId("parsed-sets").replaceChildren(...(contents?.sets ? [parsedSets(contents.sets)] : []));
  setList("reading-warnings", contents?.warnings.map(plain) ?? []);
  byId("rows").hidden = !table;
  byId("rows").replaceChildren(...(table ? [rows(table, contents, problem, onRoles)] : []));
  setText("rows-note", table ? describeRows(table) : contents ? describeNodes(contents) : "");
  if (focused.startsWith("role-")) byId(focused)?.focus();
}

function describe({ kind, nodes, edges, elements, format, directed }, problem) {
  const size = {
    points: () => count(nodes, "place"),
    matrix: () => `A matrix of ${count(nodes, problem.parts[0])}`,
    sets: () => `${count(nodes, "set")} and ${count(elements, "element")}`,
    edges: () => `${count(nodes, "node")} and ${count(edges, directed ? "one-way edge" : "edge")}`,
  }[kind]();
  const title = FIELDS.format.choices[format] ?? format;
  return `${size}, from ${title.replace(/^(Table|Matrix$|Adjacency)/, (noun) => `the ${noun.toLowerCase()}`)}`;
}

function describeRows({ rows, columns, row_count, column_count }) {
  const width = columns.length < column_count ? `, and ${columns.length} of ${count(column_count, "column")}` : "";
  return rows.length < row_count || width ? `The first ${rows.length} of ${count(row_count, "row")}${width}.` : "";
}

function describeNodes({ labels, nodes, columns }) {
  const roles = Object.entries(columns)
    .map(([role, name]) => ` ${FIELDS[role]?.label ?? role}: ${name}.`)
    .join("");
  return `Names: ${labels.slice(0, 8).join(", ")}${nodes > 8 ? ` and ${formatNumber(nodes - 8)} more` : ""}.${roles}`;
}

// Each element is an item of its own, so that a name that was split, or a list that was not, shows.
function parsedSets(sets) {
  const hasCosts = sets[0]?.cost != null;
  const headings = ["Set", ...(hasCosts ? ["Cost"] : []), "Elements"];
  const row = ({ name, cost, elements, element_count }) => {
    const items = elements.map((label) => element("li", {}, label));
    const more = element_count - elements.length;
    if (more) items.push(element("li", { className: "more" }, `and ${formatNumber(more)} more`));
    return element(
      "tr",
      {},
      element("th", { scope: "row" }, name),
      ...(hasCosts ? [element("td", {}, formatNumber(cost))] : []),
      element("td", {}, element("ul", { className: "elements" }, ...items)),
    );
  };
  return element(
    "table",
    {},
    element("thead", {}, element("tr", {}, ...headings.map((heading) => element("th", { scope: "col" }, heading)))),
    element("tbody", {}, ...sets.map(row)),
  );
}

function rows(table, contents, problem, onRoles) {
  const names = table.columns.map(({ name }) => name),
    offered = rolesOf(problem);
  // The API takes a column's name, or its number from 1.
  const keys = names.map((name, at) => (names.indexOf(name) === names.lastIndexOf(name) ? name : String(at + 1)));
  const roles = table.columns.map(({ role }, at) => offered.find((one) => options.get(one) === keys[at]) ?? role ?? "");
  const hasMenus = !contents || roles.some(Boolean); // a matrix has no roles

  function menu(at) {
    const choices = [
      ["", contents ? "Not used" : "Detect"],
      ...offered.map((role) => [role, problem.labels?.[role] ?? FIELDS[role].label]),
    ];
    if (roles[at] && !offered.includes(roles[at])) choices.push([roles[at], FIXED_ROLES[roles[at]] ?? roles[at]]);
    const select = element(
      "select",
      { id: `role-${at}`, ariaLabel: `Role of ${names[at]}` },
      ...choices.map(([role, label]) => new Option(label, role)),
    );
    return Object.assign(select, {
      value: roles[at],
      onchange: () => (assign(roles, keys, offered, at, select.value), onRoles()),
    });
  }
  const style = (at) => (roles[at] ? "used" : "");
  return element(
    "table",
    {},
    element(
      "thead",
      {},
      element(
        "tr",
        {},
        ...names.map((name, at) =>
          element("th", { scope: "col", className: style(at) }, name, ...(hasMenus ? [menu(at)] : [])),
        ),
      ),
    ),
    element(
      "tbody",
      {},
      ...table.rows.map((row) =>
        element("tr", {}, ...row.map((cell, at) => element("td", { className: style(at) }, cell))),
      ),
    ),
  );
}

// Gives a column a role, and writes every role into the form. The column that had the role gets this one's old role.
function assign(roles, keys, offered, at, role) {
  const old = roles[at],
    family = FIELDS[role]?.family;
  if (role && roles.includes(role)) roles[roles.indexOf(role)] = old;
  roles[at] = role;
  for (const one of offered) {
    const rival = family && (FIELDS[one].family ?? family) !== family;
    if (rival && roles.includes(one)) roles[roles.indexOf(one)] = "";
    const unweighted = one === "weight" && (old === one || options.get(one) === "none") && !roles.includes("set");
    options.set(one, keys[roles.indexOf(one)] ?? (unweighted ? "none" : ""));
  }
}
