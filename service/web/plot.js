// Plots each solver's objective against time. Dash patterns tell the solvers apart without relying on colour.

import { formatNumber } from "./dom.js";

const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b5b95"];
const DASHES = [[], [], [7, 3], [2, 3], [9, 3, 2, 3]];

let chart, latest;

export function plot(container, results, bound) {
  latest = [results, bound];
  chart?.destroy();
  chart = undefined;
  const traced = results.filter((result) => result.trace.length);
  if (!traced.length) return;
  const clampTime = (seconds) => Math.max(seconds, 1e-4); // the logarithmic time axis cannot show 0
  const times = [...new Set(traced.flatMap((one) => [...one.trace.map(([at]) => at), one.seconds]).map(clampTime))];
  times.push(Math.min(...times) / 1.5, Math.max(...times) * 1.5);
  times.sort((one, other) => one - other);
  const objectiveSteps = (result) => times.map((at) => result.trace.findLast(([found]) => clampTime(found) <= at)?.[1] ?? null);
  const series = traced.map((result, at) => ({
    label: result.solver,
    stroke: COLOURS[at % COLOURS.length],
    dash: DASHES[at % DASHES.length],
    width: result.solver.startsWith("learned") ? 2.5 : 1.5,
    paths: uPlot.paths.stepped({ align: 1 }),
    points: { show: true, size: 6, filter: () => result.trace.map(([found]) => times.indexOf(clampTime(found))) },
  }));
  const data = [times, ...traced.map(objectiveSteps)];
  if (bound !== null) {
    series.push({ label: "proven bound", stroke: "#1b2430", dash: [3, 3], points: { show: false } });
    data.push(times.map(() => bound));
  }
  const ticks = (_, values) => values.map((value) => (value === null ? "" : formatNumber(value)));
  const decades = () => [1e-4, 1e-3, 0.01, 0.1, 1, 10, 100, 1000].filter((at) => at >= times[0] && at <= times.at(-1));
  const axis = { stroke: "#566171", grid: { stroke: "#eef1f5" }, ticks: { show: false }, values: ticks };
  const options = {
    width: container.clientWidth,
    height: 215,
    scales: { x: { time: false, distr: 3, range: (_, min, max) => [min, max] } },
    axes: [{ ...axis, label: "seconds", labelFont: "12px system-ui", labelSize: 16, size: 28, splits: decades }, { ...axis, size: 66 }],
    series: [{}, ...series],
    legend: { live: false, markers: { dash: (_, at) => (series[at - 1].dash.length ? "dashed" : "solid") } },
    cursor: { show: false },
  };
  chart = new uPlot(options, data, container);
  window.onresize = () => plot(container, ...latest);
}
