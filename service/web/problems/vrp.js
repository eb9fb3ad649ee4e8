// The fields are explained in ../problems.js.

import { fleetTables } from "../job/fleet.js";
import { unitOf } from "../job/units.js";
import { count, formatAmount } from "../numbers.js";
import { seededRandint } from "../random.js";

const SHOPS = ["Bakery", "Cafe", "Clinic", "Florist", "Garage", "Hotel", "Library", "Market", "Pharmacy", "School"];
const WINDOWS = ["08:00,12:00", "10:00,13:00", "13:00,16:30", ","];
const VANS = `name,count,capacity,earliest,latest,fixed_cost
Van,3,30,08:00,17:00,20
Cargo bike,2,8,09:00,14:00,2`;

function orders() {
  const randint = seededRandint(5);
  const lines = ["Name,Lat,Lon,Parcels,From,To,Service", "Depot,52.39,-1.53,0,08:00,17:00,0"];
  for (const district of ["Mill", "Park", "Abbey", "Castle"]) {
    for (const shop of SHOPS) {
      const place = [52.35 + randint(1000) / 1e4, -1.62 + randint(1900) / 1e4].map((degrees) => degrees.toFixed(4));
      lines.push([`${district} ${shop}`, ...place, 1 + randint(4), WINDOWS[randint(WINDOWS.length)], 10].join());
    }
  }
  return lines.join("\n");
}

function pallets() {
  const randint = seededRandint(8);
  const stops = Array.from({ length: 300 }, () => `${randint(1000)},${randint(800)},${1 + randint(9)}`);
  return ["x,y,demand", "500,400,0", ...stops].join("\n");
}

function headline(job, { objective, solution, shortfall }) {
  const hasFixedCosts = job.best?.routes?.some(({ fixed_cost }) => fixed_cost) ?? true;
  const unit = hasFixedCosts ? "" : unitOf(job);
  const cost = unit ? `${formatAmount(objective)} ${unit} in all` : `at a cost of ${formatAmount(objective)}`;
  return `${shortfall ? `${count(shortfall, "stop")} not served. ` : ""}${count(solution.length, "route")}, ${cost}`;
}

const pathOf = ({ walk, start, stops, end }) =>
  walk ?? [start, ...stops.map(({ stop }) => stop), ...(end === null ? [] : [end])];

export default {
  name: "Vehicle routing",
  phrase: "a fleet's routes",
  question: "Which vehicle serves which stops?",
  needs: "It needs a depot and stops with coordinates, and any demands, time windows and service times.",
  family: "places",
  roles: [
    ...["label", "latitude", "longitude", "x", "y", "z", "demand", "earliest", "latest", "service_time"],
    ...["source", "target", "weight", "directed"],
  ],
  labels: { weight: "Distance or time" },
  parts: ["place"],
  headline,
  tables: fleetTables,
  paths: ({ routes }) => routes?.map(pathOf),
  legend: "Each route has a colour, and starts at a square. A stop without a colour is not served.",
  examples: [
    { name: "One day of orders for vans and bikes", text: orders, options: { vehicles: VANS, speed: 25 } },
    { name: "300 pallet deliveries", text: pallets, options: { capacity: 120 } },
  ],
};
