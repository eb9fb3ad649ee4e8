// Made-up data that the examples of several problems share.

import { seededRandint } from "./random.js";

export const PEOPLE =
  "Ada Ben Cho Dev Eli Fay Gus Hana Ivo Jun Kim Lev Mia Noor Oto Pia Raj Sam Tia Uma Vic Wen Yara Zoe".split(" ");

export const csv = (header, rows) => [header, ...rows].join("\n");

// The edges of a graph on the nodes 1 to `size` that has hubs, as the Barabási-Albert model grows it.
export function hubs(seed, size) {
  const randint = seededRandint(seed),
    edges = [[1, 2]];
  for (let node = 3; node <= size; node++) {
    const ends = edges.flat(),
      picks = Array.from({ length: 2 + (node % 2) }, () => ends[randint(ends.length)]);
    edges.push(...[...new Set(picks)].map((other) => [node, other]));
  }
  return edges;
}

// The edges of a grid whose nodes are numbered from 0, row by row.
export function grid(width, height) {
  const nodes = [...Array(width * height).keys()];
  const across = nodes.filter((node) => node % width < width - 1).map((node) => [node, node + 1]);
  return [...across, ...nodes.slice(width).map((node) => [node - width, node])];
}

// Pairs of `names` in a ring, where neighbours are likelier to be paired.
export function circles(seed, names) {
  const randint = seededRandint(seed);
  return names.flatMap((name, at) =>
    [1, 2, 3, 4]
      .filter((step) => step === 1 || randint(10) < 10 - 2 * step)
      .map((step) => [name, names[(at + step) % names.length]]),
  );
}

// Sites in a town of 9 by 6 blocks, as [site, cost, the blocks in its reach].
export function sites(seed, number) {
  const randint = seededRandint(seed);
  return Array.from({ length: number }, (_, site) => {
    const x = randint(9),
      y = randint(6),
      reach = 1 + randint(2);
    const near = [...Array(54).keys()].filter(
      (block) => ((block % 9) - x) ** 2 + (Math.floor(block / 9) - y) ** 2 <= reach ** 2,
    );
    return [
      `Site ${site + 1}`,
      3 * reach + randint(3),
      near.map((block) => `${"ABCDEFGHI"[block % 9]}${1 + Math.floor(block / 9)}`).join(";"),
    ];
  });
}
