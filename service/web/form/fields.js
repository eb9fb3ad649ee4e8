// Every option of the form, by its name in the API.
//   kind      the control, from controls.js
//   place     the part of the form that holds it. A field in "own" or "role" needs a problem that lists it.
//   specific  whether it needs such a problem in any other place too
//   reads     whether it changes how the file is read
//   when      a function of the preview, for a field that only some files need
//   empty     what leaving it empty means
//   needs     a flag; the field is shown only while that is set

import { OWN_FIELDS } from "../problems.js";

const number = (label, place, limits, empty = "") => ({
  label,
  kind: "number",
  place,
  limits: { step: "any", ...limits },
  empty,
});
const whole = (label, place, limits, empty) => number(label, place, { min: 1, step: 1, ...limits }, empty);
const choice = (label, choices, when) => ({
  label,
  kind: "choice",
  place: "file",
  reads: true,
  choices,
  empty: "Detect",
  when,
});
const role = (label, family) => ({
  label,
  kind: "text",
  place: "role",
  reads: true,
  empty: "Detect",
  family,
  when: () => !family,
});
const holds =
  (...kinds) =>
  (preview) =>
    !preview?.contents || kinds.includes(preview.contents.kind);
const isTable = (preview) => !preview?.contents || preview.table;

const FORMATS = {
  points: "Table of places",
  edge_list: "Table of edges",
  matrix: "Matrix",
  sets: "Table of sets",
  adjlist: "Adjacency list",
  csv: "CSV",
  tsv: "TSV",
  xlsx: "Excel",
  json: "JSON",
  node_link: "Node-link JSON",
  geojson: "GeoJSON",
  gpx: "GPX",
  kml: "KML",
  graphml: "GraphML",
  gml: "GML",
  gexf: "GEXF",
  pajek: "Pajek",
  graph6: "graph6",
  tsplib: "TSPLIB",
  vrplib: "VRPLIB",
  solomon: "Solomon",
  dimacs: "DIMACS",
  pace: "PACE",
  hitting_set: "PACE hitting set",
  metis: "METIS",
  matrix_market: "Matrix Market",
  gset: "Gset",
  or_library: "OR-Library",
  or_library_rail: "OR-Library railway",
};

export const FIELDS = {
  ...Object.fromEntries(Object.entries(OWN_FIELDS).map(([name, field]) => [name, { ...field, place: "own" }])),
  directed: {
    ...choice(
      "Direction",
      { true: "One way, as listed", false: "Both ways" },
      (preview) => preview && holds("edges", "matrix")(preview),
    ),
    place: "own",
    empty: "As the data says",
  },

  time_limit: number("Seconds per solver", "time", { min: 0.001 }, "1 or more"),
  deadline: number("Seconds in all", "time", { min: 0.001 }, "No limit"),
  stop_at: number("Stop at objective", "steering", {}, "Never"),
  stop_gap: { ...number("Stop at gap, in %", "steering", { min: 0, max: 99.99 }, "Never"), scale: 100, specific: true },
  keep: whole("Answers to keep", "steering", { max: 100 }, "1"),
  threads: whole("Cores per search", "steering", { max: 1024 }, "1"),
  seed: whole("Random seed", "solver", { min: 0 }, "0"),
  work_limit: whole("Work limit", "solver", {}, "None"),
  model: { label: "Model", kind: "text", place: "solver", empty: "Shipped", specific: true },
  initial_solution: { label: "Improve on this answer", kind: "list", place: "solver", empty: "None" },
  explain: { label: "Show what was learned", kind: "flag", place: "learning", usual: false },

  sheet: choice("Sheet", {}, (preview) => preview?.sheets.length > 1),
  format: choice("Format", FORMATS),
  header: choice("First row", { true: "Names the columns", false: "Is data" }, isTable),
  decimal: choice("Decimal mark", { point: "Point", comma: "Comma" }, isTable),
  metric: choice(
    "Distance",
    { euclidean: "Straight line", manhattan: "Along a grid", haversine: "On the globe" },
    holds("points"),
  ),
  sets_in: choice("Sets are in", { rows: "Rows", columns: "Columns" }, holds("sets")),

  // A table can use only one family of roles at a time.
  label: role("Name"),
  latitude: role("Latitude", "globe"),
  longitude: role("Longitude", "globe"),
  x: role("X", "plane"),
  y: role("Y", "plane"),
  z: role("Z", "plane"),
  demand: role("Demand"),
  earliest: role("Earliest"),
  latest: role("Latest"),
  service_time: role("Service time"),
  source: role("From", "edges"),
  target: role("To", "edges"),
  set: role("Set", "sets"),
  element: role("Element", "sets"),
  value: role("Value", "sets"),
  weight: role("Weight or cost"),
  node_weight: role("Node weight"),
};
