import { number, size } from "../core/format.js";
import { html } from "../core/html.js";
import { Table } from "../parts/table.js";
import { Card } from "../parts/widgets.js";

const UNKNOWN = "–";

/** @type {import("../parts/table.js").Column<ServiceFigures>[]} */
const COLUMNS = [
  { title: "Service", cell: (each) => each.service },
  { title: "Version", style: "number", cell: (each) => each.version ?? "none" },
  figure("Ready", (each) => each.version && each.ready, number),
  figure("Requests/s", (each) => each.http?.perSecond, number),
  figure("Errors", (each) => each.http?.errorShare, share),
  figure("p50", (each) => each.http?.p50Millis, latency),
  figure("p99", (each) => each.http?.p99Millis, latency),
  figure("Messages/s", (each) => each.bus?.perSecond, number),
  figure("Bus errors", (each) => each.bus?.errorShare, share),
  figure("Bus p99", (each) => each.bus?.p99Millis, latency),
  figure("In flight", (each) => each.inFlight, number),
  figure("Cpus", (each) => each.used && each.used.milliCpus / 1000, number),
  figure("Memory", (each) => each.used?.memoryBytes, size),
];

/** @param {{figures: ServiceFigures[]}} props */
export function Figures({ figures }) {
  return (
    figures.length > 0 &&
    html`<${Card} title="Figures" aside=${html`<small>rates of about the last minute</small>`}>
      <${Table} columns=${COLUMNS} items=${figures} />
    <//>`
  );
}

/**
 * @param {string} title
 * @param {(figures: ServiceFigures) => number | undefined} read
 * @param {(value: number) => string} format
 * @returns {import("../parts/table.js").Column<ServiceFigures>}
 */
function figure(title, read, format) {
  return {
    title,
    style: "number",
    cell: (each) => {
      const value = read(each);
      return value === undefined ? UNKNOWN : format(value);
    },
  };
}

/** @param {number} fraction */
function share(fraction) {
  return `${number(100 * fraction)}%`;
}

/** @param {number} millis */
function latency(millis) {
  return millis < 1000 ? `${number(millis)} ms` : `${number(millis / 1000)} s`;
}
