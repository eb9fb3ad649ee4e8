// Plots solvers' objectives against time. Dash patterns tell the solvers apart without relying on colour.

import { styleOf } from "../form/solvers.js";
import { formatMoment, formatNumber } from "../numbers.js";
import { resolved } from "../theme.js";

const HEIGHT = 215,
  TICK_PIXELS = 60,
  AXIS_PIXELS = 66;
const DECADES = [1e-4, 1e-3, 0.01, 0.1, 1, 10, 100, 1000];

export class Plot {
  constructor(container) {
    this.container = container;
    document.addEventListener("theme", () => this.chart && this.draw(...this.latest));
    const resize = () => container.clientWidth && this.chart?.setSize({ width: container.clientWidth, height: HEIGHT });
    new ResizeObserver(() => requestAnimationFrame(resize)).observe(container);
  }

  // `range` limits the axis of objectives.
  draw(problem, results, bound = null, range = undefined) {
    this.latest = [problem, results, bound, range];
    this.chart?.destroy();
    this.chart = undefined;
    const traced = results.filter((result) => result.trace?.length);
    if (!traced.length) return;
    const clampTime = (seconds) => Math.max(seconds, DECADES[0]); // the logarithmic time axis cannot show 0
    const times = [...new Set(traced.flatMap((one) => [...one.trace.map(([at]) => at), one.seconds]).map(clampTime))];
    times.push(Math.min(...times) / 1.5, Math.max(...times) * 1.5);
    times.sort((one, other) => one - other);
    const objectiveSteps = (result) =>
      times.map((at) => result.trace.findLast(([found]) => clampTime(found) <= at)?.[1] ?? null);
    const series = traced.map((result) => ({
      label: result.solver,
      stroke: resolved(styleOf(problem, result.solver).colour),
      dash: styleOf(problem, result.solver).dash,
      width: result.learned ? 2.5 : 1.5,
      paths: uPlot.paths.stepped({ align: 1 }),
      points: {
        show: true,
        size: 6,
        fill: resolved("var(--card)"),
        filter: () => result.trace.map(([found]) => times.indexOf(clampTime(found))),
      },
    }));
    const data = [times, ...traced.map(objectiveSteps)];
    if (bound !== null) {
      series.push({ label: "proven bound", stroke: resolved("var(--ink)"), dash: [3, 3], points: { show: false } });
      data.push(times.map(() => bound));
    }
    const axis = (format) => ({
      stroke: resolved("var(--quiet)"),
      grid: { stroke: resolved("var(--line)"), width: 1 },
      ticks: { show: false },
      values: (_, values) => values.map((value) => (value === null ? "" : format(value))),
    });
    const decades = DECADES.filter((at) => at >= times[0] && at <= times.at(-1));
    const isCrowded = (chart) => decades.length * TICK_PIXELS > chart.width - AXIS_PIXELS;
    const splits = (chart) =>
      decades.length ? decades.filter((_, at) => at % 2 === 0 || !isCrowded(chart)) : [times[1]];
    const options = {
      width: this.container.clientWidth,
      height: HEIGHT,
      scales: { x: { time: false, distr: 3, range: (_, min, max) => [min, max] }, ...(range && { y: { range } }) },
      axes: [
        { ...axis(formatMoment), size: 28, splits, filter: (_, all) => all },
        { ...axis(formatNumber), size: AXIS_PIXELS },
      ],
      series: [{}, ...series],
      legend: { live: false, markers: { dash: (_, at) => (series[at - 1].dash.length ? "dashed" : "solid") } },
      cursor: { show: false },
    };
    this.chart = new uPlot(options, data, this.container);
  }
}
