// A fleet's plan as tables: the stops that are not served, the routes' totals, every stop, and each driver's list.

import { colourOf } from "../drawing/marks.js";
import { formatAmount } from "../numbers.js";
import { amount, nestedTable, ownColumns, text } from "./tables.js";

const MAX_DRIVERS_LISTS = 30;

export function fleetTables(job, answer) {
  const { routes, unserved = [] } = answer;
  const stop = text(job.input.columns.label ?? "Stop");
  const own = ownColumns(job);
  const rows = unserved.map((left) => [left.stop, left.reason, ...(own.of(left.stop) ?? [])]);
  const first = rows.length ? [{ title: "Not served", columns: [stop, { name: "Reason", kind: "phrase" }, ...own.columns], rows }] : [];
  if (!routes) return [...first, nestedTable("All stops", [stop.name, "Route"], answer)];

  const columns = [amount("No."), stop, ...["Arrival", "Wait", "Departure"].map(amount), ...own.columns];
  const listOf = ({ stops }) =>
    stops.map((visit, at) => [at + 1, visit.stop, visit.arrival, visit.wait, visit.departure, ...own.of(visit.stop)]);
  const all = {
    title: "All stops",
    columns: [text("Vehicle"), ...columns],
    rows: routes.flatMap((route) => listOf(route).map((row) => [route.vehicle, ...row])),
    note: job.input.costs === "haversine" ? "Distances and travel times are as the crow flies." : "",
  };
  const lists = routes.slice(0, MAX_DRIVERS_LISTS).map((route, position) => ({
    title: route.vehicle,
    colour: colourOf(position),
    columns,
    rows: listOf(route),
    note: `It leaves ${route.start} at ${time(route.departure)}, and ends at ${time(route.arrival)}.`,
  }));
  return [...first, totalsTable(routes), all, ...lists];
}

const time = (value) => (typeof value === "number" ? formatAmount(value) : value);

const totalsTable = (routes) => ({
  title: "Routes",
  columns: [text("Vehicle"), ...["Stops", "Load", "Cost", "Leaves", "Ends"].map(amount)],
  rows: routes.map(({ vehicle, stops, load, cost, departure, arrival }) => [
    vehicle,
    stops.length,
    Array.isArray(load) ? load.map(formatAmount).join(" / ") : load,
    cost,
    departure,
    arrival,
  ]),
});
