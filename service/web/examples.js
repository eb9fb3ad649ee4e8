// The problems in words, and an example of each.
// `parts` are an instance's nodes and edges, and `left` what a step leaves. `counted` shows how many nodes a story has
// taken, and `sides` whether each edge is cut.

export const PROBLEMS = {
  vertex_cover: {
    name: "Vertex cover",
    objective: "Cover",
    parts: ["node", "edge"],
    left: ["edge", "component"],
    counted: true,
    legend: "Filled squares are in the cover: every edge touches one.",
    lesson: "Colour is the Q-value of taking a node next, and a halo marks the last choice. The policy can also leave " +
      "a node out and take its neighbours. Covered edges fade, which shows how each method breaks up the graph.",
  },
  max_cut: {
    name: "Max cut",
    objective: "Cut",
    parts: ["node", "edge"],
    left: ["edge", "component"],
    sides: true,
    legend: "Filled squares are one side and circles the other. Dashed edges are not cut.",
    lesson: "The policy gives one node a side at each step. Colour is the Q-value of placing that node next.",
  },
  tsp: {
    name: "TSP",
    objective: "Length",
    parts: ["place"],
    left: ["join", "path"],
    legend: "The filled square is the first city.",
    lesson: "The policy joins two path ends at each step. Colour is the Q-value of a city's best join.",
  },
  set_cover: {
    name: "Set cover",
    objective: "Cost",
    parts: ["set", "membership"],
    left: ["element", "component"],
    counted: true,
    legend: "Dots are elements, each linked to its sets. Filled squares are the chosen sets.",
    lesson: "Colour is the Q-value of taking a set next, for the sets that the policy considers. Covered elements fade.",
  },
};

function dice(seed) {
  return (sides) => (seed = (seed * 48271) % 2147483647) % sides;
}

function network() {
  const roll = dice(7), ends = [1, 2], lines = ["from,to", "1,2"];
  for (let node = 3; node <= 45; node++) {
    for (const other of new Set(Array.from({ length: 2 + (node % 2) }, () => ends[roll(ends.length)]))) {
      lines.push(`${node},${other}`);
      ends.push(node, other);
    }
  }
  return lines.join("\n");
}

function conflicts() {
  const roll = dice(5), lines = ["from,to,weight"];
  for (let node = 0; node < 48; node++) {
    for (const step of [1, 7, 8]) {
      if (node + step < 48 && (step === 7 || node % 7 < 6)) lines.push(`${node},${node + step},${1 + roll(9)}`);
    }
  }
  return lines.join("\n");
}

function holes() {
  const roll = dice(3);
  return ["x,y", ...Array.from({ length: 600 }, () => `${roll(3000)},${roll(2400)}`)].join("\n");
}

function stations() {
  const roll = dice(11), sets = {}, costs = {};
  for (let site = 1; site <= 26; site++) {
    const x = roll(9), y = roll(6), reach = 1 + roll(2), name = `S${site}`;
    const near = (block) => ((block % 9) - x) ** 2 + (Math.floor(block / 9) - y) ** 2 <= reach ** 2;
    sets[name] = Array.from({ length: 54 }, (_, block) => block).filter(near);
    costs[name] = 3 * reach + roll(3);
  }
  return JSON.stringify({ sets, costs }).replaceAll("],", "],\n");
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

export const EXAMPLES = [
  { name: "Monitors on a network", problem: "vertex_cover", text: network, explain: true },
  { name: "Conflicts in two shifts", problem: "max_cut", text: conflicts, explain: true },
  { name: "24 European capitals", problem: "tsp", text: () => CAPITALS, explain: true },
  { name: "600 holes to drill", problem: "tsp", text: holes, explain: false },
  { name: "Stations for a town", problem: "set_cover", text: stations, explain: true },
];
