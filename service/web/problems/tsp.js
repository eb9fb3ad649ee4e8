// The fields are explained in ../problems.js.

import { seededRandint } from "../random.js";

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

export default {
  name: "TSP",
  objective: "Length",
  parts: ["place"],
  left: ["join", "path"],
  legend: "The filled square is the first city.",
  lesson: "The policy joins two path ends at each step. Colour is the Q-value of a city's best join.",
  examples: [
    { name: "24 European capitals", text: () => CAPITALS, explain: true },
    { name: "600 holes to drill", text: holes, explain: false },
  ],
};
