// The fields are explained in ../problems.js.

import { tourTables } from "../job/tables.js";
import { unitOf } from "../job/units.js";
import { count, formatAmount, listed } from "../numbers.js";
import { seededRandint } from "../random.js";

const SHOPS = ["Bakery", "Cafe", "Clinic", "Florist", "Garage", "Hotel", "Library", "Market", "Pharmacy", "School"];

function deliveries() {
  const randint = seededRandint(21),
    lines = ["Stop Name,Lat,Lon", "Depot,52.36,-1.53"];
  const names = ["Mill", "Park", "Abbey"].flatMap((district) => SHOPS.map((shop) => `${district} ${shop}`)).slice(1);
  for (const name of names)
    lines.push(`${name},${(52.35 + randint(1000) / 1e4).toFixed(4)},${(-1.62 + randint(1900) / 1e4).toFixed(4)}`);
  return lines.join("\n");
}

function streets() {
  const randint = seededRandint(9),
    lines = ["from,to,minutes,oneway"],
    name = (x, y) => `${"ABCDEFGH"[x]}${y + 1}`;
  for (let y = 0; y < 6; y++) {
    for (let x = 0; x < 8; x++) {
      if (x < 7) lines.push(`${name(x, y)},${name(x + 1, y)},${1 + randint(4)},${y === 2 ? "yes" : "no"}`);
      if (y < 5) lines.push(`${name(x, y)},${name(x, y + 1)},${1 + randint(4)},${x === 4 ? "yes" : "no"}`);
    }
  }
  return lines.join("\n");
}

function holes() {
  const randint = seededRandint(3);
  return ["x,y", ...Array.from({ length: 600 }, () => `${randint(3000)},${randint(2400)}`)].join("\n");
}

const CAPITALS = `city,latitude,longitude
Lisbon,38.72,-9.14
Madrid,40.42,-3.70
Paris,48.86,2.35
London,51.51,-0.13
Dublin,53.35,-6.26
Amsterdam,52.37,4.90
Bern,46.95,7.45
Rome,41.90,12.50
Berlin,52.52,13.40
Copenhagen,55.68,12.57
Oslo,59.91,10.75
Stockholm,59.33,18.07
Helsinki,60.17,24.94
Riga,56.95,24.11
Vilnius,54.69,25.28
Warsaw,52.23,21.01
Prague,50.08,14.44
Vienna,48.21,16.37
Zagreb,45.81,15.98
Belgrade,44.79,20.45
Bucharest,44.43,26.10
Sofia,42.70,23.32
Athens,37.98,23.73
Kyiv,50.45,30.52`;

function headline(job, { objective, solution, legs }) {
  const closed = job.drawing?.closed ?? (legs && legs.length === solution.length);
  const length = unitOf(job) ? `${formatAmount(objective)} ${unitOf(job)}` : `length ${formatAmount(objective)}`;
  return `${closed ? "Round trip" : "Route"} of ${length}`;
}

export default {
  name: "Travelling salesman",
  phrase: "a tour",
  question: "In what order do I visit my stops?",
  needs: "It needs places with coordinates, a table of distances, or roads.",
  family: "places",
  roles: ["label", "latitude", "longitude", "x", "y", "z", "source", "target", "weight", "directed"],
  labels: { weight: "Distance or time" },
  parts: ["stop"],
  headline,
  tables: tourTables,
  paths: ({ walk }) => walk && [walk],
  legend: "The square is the start. Zoom in to see more names.",
  replay: {
    lesson: "Here a move draws one leg between two stops, until the pieces form one route.",
    legend: { score: "Score of a stop's best leg, low to high", route: "Leg that is drawn" },
    move: ({ chosen, joined }) =>
      joined.length
        ? `joins ${joined.map((leg) => leg.join(" to ")).join(", and ")}`
        : `makes ${listed(chosen)} an end of the route`,
    state: (steps) => `${count(steps.flatMap(({ joined }) => joined).length, "leg")} drawn.`,
  },
  examples: [
    { name: "A delivery round", text: deliveries, options: { start: "Depot" } },
    { name: "Calls on one-way streets", text: streets, options: { start: "A1", visit: "B5,D3,E6,G2,H5,F1" } },
    { name: "24 European capitals", text: () => CAPITALS, options: { explain: true } },
    { name: "600 holes to drill", text: holes },
  ],
};
