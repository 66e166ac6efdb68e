import { useEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import { amount, amountOf, clock, time } from "../core/format.js";
import { html } from "../core/html.js";
import { parameter } from "../core/router.js";
import { useStore } from "../core/store.js";
import { theme } from "../core/theme.js";

const HEIGHT = 190;
/** @type {Record<string, number>} */
const SPAN_SECONDS = { "": 300, hour: 3600, day: 86400 };

/**
 * @typedef {object} Series
 * @property {string} label
 * @property {string} colour a colour, or the name of a variable that holds one
 * @property {(moment: Moment) => Load | undefined} of
 * @property {boolean} [limit] whether it is a dashed line and not an area
 */

/** @param {{history: Moments, resource: Resource, series: Series[], stacked?: boolean}} props */
export function Chart({ history, resource, series, stacked }) {
  const frame = useRef(/** @type {HTMLDivElement | null} */ (null));
  const plot = useRef(/** @type {uPlot | null} */ (null));
  const shape = [useStore(theme), resource, ...series.map(({ label }) => label)].join();
  useEffect(() => {
    const element = /** @type {HTMLDivElement} */ (frame.current);
    const made = new uPlot(options(element, resource, series, stacked), [[]], element);
    const resizer = new ResizeObserver(() =>
      requestAnimationFrame(() => made.setSize({ width: element.clientWidth, height: HEIGHT })),
    );
    plot.current = made;
    resizer.observe(element);
    return () => {
      resizer.disconnect();
      made.destroy();
    };
  }, [shape]);
  useEffect(() => {
    const moments = Object.values(history);
    const rows = series.map(({ of }) =>
      moments.map((moment) => amountOf(of(moment) ?? { memoryBytes: 0, milliCpus: 0 }, resource)),
    );
    // Each area is drawn over the previous area, so the first must be the highest.
    for (let index = rows.length - 2; stacked && index >= 0 && !series[index].limit; index--) {
      rows[index] = rows[index].map((value, at) => value + rows[index + 1][at]);
    }
    plot.current?.setData([Object.keys(history).map(Number), ...rows]);
  }, [shape, history]);
  return html`<div class="chart" ref=${frame} role="img" aria-label=${`${resource} over time`}></div>`;
}

/**
 * @param {HTMLElement} element
 * @param {Resource} resource
 * @param {Series[]} series
 * @param {boolean} [stacked]
 * @returns {uPlot.Options}
 */
function options(element, resource, series, stacked) {
  const style = getComputedStyle(element);
  const paint = (/** @type {string} */ colour) => (colour.startsWith("--") ? style.getPropertyValue(colour) : colour);
  const axis = {
    stroke: paint("--muted"),
    font: `11px ${style.fontFamily}`,
    ticks: { show: false },
    grid: { stroke: paint("--line"), width: 1 },
  };
  const steps = resource === "memory" ? Array.from({ length: 40 }, (_, power) => 2 ** (20 + power)) : undefined;
  return {
    width: element.clientWidth,
    height: HEIGHT,
    padding: [8, 8, 0, 0],
    cursor: { y: false, drag: { x: false }, points: { show: false } },
    scales: {
      x: { range: timeRange },
      y: { range: (_, least, most) => [0, most > 0 ? most * 1.05 : resource === "cpus" ? 1000 : 2 ** 30] },
    },
    axes: [
      {
        ...axis,
        size: 26,
        space: 90,
        grid: { show: false },
        values: (_, ticks) => ticks.map((second) => time(second * 1000).replace(/.*(\d\d:\d\d)(:00|(:\d\d))$/, "$1$3")),
      },
      { ...axis, size: 64, incrs: steps, values: (_, ticks) => ticks.map((value) => amount(value, resource)) },
    ],
    series: [
      { label: "at", value: (_, second) => (second ? time(second * 1000) : "now") },
      ...series.map(({ label, colour, limit }, index) => ({
        label,
        stroke: paint(colour),
        fill: limit ? undefined : paint(colour),
        dash: limit ? [5, 4] : undefined,
        points: { show: false },
        paths: uPlot.paths.stepped?.({ align: 1 }),
        value: (
          /** @type {uPlot} */ chart,
          /** @type {unknown} */ _,
          /** @type {number} */ row,
          /** @type {number | null} */ hovered,
        ) => {
          const at = hovered ?? chart.data[0].length - 1;
          const below = stacked && !limit ? chart.data[index + 2]?.[at] : 0;
          return amount((chart.data[row]?.[at] ?? 0) - (below ?? 0), resource);
        },
      })),
    ],
  };
}

/**
 * A short history is spread out, and not squeezed into a corner.
 * @param {uPlot} chart
 * @returns {[number, number]}
 */
function timeRange(chart) {
  const span = SPAN_SECONDS[parameter("span")] ?? SPAN_SECONDS[""];
  const last = chart.data[0].at(-1) ?? clock.now() / 1000;
  return [Math.min(chart.data[0][0] ?? last, last - span / 5), last];
}
