import { colourOf, keepColoursOf } from "../core/colours.js";
import { amount, amountOf, number, percent } from "../core/format.js";
import { html } from "../core/html.js";
import { parameter } from "../core/router.js";
import { Chart } from "../parts/chart.js";
import { chosenResource, ResourceChoice, Search, SpanChoice } from "../parts/filters.js";
import { Pager, Table } from "../parts/table.js";
import { appsIn, Card, Empty, Heading } from "../parts/widgets.js";

const CHARTED = 10;

/** @param {Props<QueuesView>} props */
export function Queues({ view: { now, history, queues }, cluster }) {
  const resource = chosenResource();
  const held = charted(history);
  keepColoursOf([...held, ...queues.items.map(({ name }) => name)]);
  const series = [
    { label: "capacity", colour: "--muted", of: (/** @type {Moment} */ moment) => moment.capacity, limit: true },
    ...held.map((name) => ({
      label: name,
      colour: colourOf(name),
      of: (/** @type {Moment} */ moment) => moment.queues[name],
    })),
    ...(Object.values(history).some((moment) => beyond(held, moment).memoryBytes > 0)
      ? [{ label: "others", colour: "--line", of: (/** @type {Moment} */ moment) => beyond(held, moment) }]
      : []),
  ];
  return html`
    <${Heading} title="Queues"><${Search} label="Find queues" /><${ResourceChoice} /><//>
    <${Card} title="Shares over time" aside=${html`<${SpanChoice} />`}>
      ${
        held.length > 0
          ? html`<${Chart} history=${history} resource=${resource} series=${series} stacked />`
          : html`<${Empty} title="No queue has held anything in this time"
              >Shares and preemptions show here once apps run.<//
            >`
      }
    <//>
    <${Card} title=${`The ${cluster.scheduler} scheduler's tree`} aside=${html`<${Key} />`}>
      ${
        queues.total > 0
          ? html`<${Table}
              columns=${columns(resource, amountOf(now.capacity, resource))}
              items=${queues.items}
              keyOf=${(/** @type {QueueReport} */ queue) => queue.name}
            />`
          : html`<${Empty} title="No queue matches" />`
      }
      <${Pager} listing=${queues} />
    <//>
  `;
}

/**
 * What all the other queues hold.
 * @param {string[]} names
 * @param {Moment} moment
 */
function beyond(names, { allocated, queues }) {
  const rest = (/** @type {keyof Load} */ key) =>
    names.reduce((left, name) => left - (queues[name]?.[key] ?? 0), allocated[key]);
  return { memoryBytes: rest("memoryBytes"), milliCpus: rest("milliCpus") };
}

/**
 * The queues that have held the most, by name.
 * @param {Moments} history
 */
function charted(history) {
  /** @type {Map<string, number>} */
  const sums = new Map();
  for (const [name, load] of Object.values(history).flatMap((moment) => Object.entries(moment.queues))) {
    sums.set(name, (sums.get(name) ?? 0) + load.memoryBytes);
  }
  return [...sums]
    .sort((one, other) => other[1] - one[1])
    .slice(0, CHARTED)
    .map(([name]) => name)
    .sort();
}

/**
 * @param {Resource} resource
 * @param {number} capacity
 * @returns {import("../parts/table.js").Column<QueueReport>[]}
 */
function columns(resource, capacity) {
  const shown = (/** @type {Load | null} */ load) => {
    const value = load ? amountOf(load, resource) : 0;
    // A maximum that names only the other resource is beyond any cluster in this one.
    return value > 0 && value < 2 ** 48 ? amount(value, resource) : html`<span class="muted">–</span>`;
  };
  return [
    { title: "Queue", cell: (queue) => html`<${Name} queue=${queue} />` },
    {
      title: "Share of the cluster",
      style: "wide",
      cell: (queue) => html`<${Share} queue=${queue} resource=${resource} capacity=${capacity} />`,
    },
    { title: "Allocated", style: "number", cell: (queue) => shown(queue.allocated) },
    { title: "Waiting", style: "number", cell: (queue) => shown(queue.waiting) },
    { title: "Guarantee", style: "number minor", cell: (queue) => shown(queue.guarantee) },
    { title: "Fair share", style: "number minor", cell: (queue) => shown(queue.fairShare) },
    { title: "Maximum", style: "number minor", cell: (queue) => shown(queue.maximum) },
    { title: "Weight", style: "number minor", cell: (queue) => number(queue.weight) },
    {
      title: "Apps",
      style: "number",
      cell: (queue) => (queue.runningApps < queue.apps ? `${queue.runningApps} of ${queue.apps}` : queue.apps),
    },
  ];
}

/** @param {{queue: QueueReport}} props */
function Name({ queue: { name, note } }) {
  const path = parameter("q") ? [name] : name.split(".");
  return html`
    <div class="queue" style=${{ "--depth": path.length - 1 }}>
      <a href=${appsIn(name)} title=${name}>${path.at(-1)}</a>${note && html`<small>${note}</small>`}
    </div>
  `;
}

/** @param {{queue: QueueReport, resource: Resource, capacity: number}} props */
function Share({ queue, resource, capacity }) {
  const of = (/** @type {Load | null} */ load) => (load ? amountOf(load, resource) : capacity);
  const mark = (/** @type {string} */ kind, /** @type {number} */ at) =>
    at > 0 && html`<i class=${kind} style=${{ left: percent(at, capacity) }}></i>`;
  return html`
    <div class="share" style=${{ "--colour": queue.name === "root" ? "var(--muted)" : colourOf(queue.name) }}>
      <i class="track" style=${{ width: percent(of(queue.maximum), capacity) }}></i>
      <i class="wants" style=${{ width: percent(of(queue.allocated) + of(queue.waiting), capacity) }}></i>
      <i class="holds" style=${{ width: percent(of(queue.allocated), capacity) }}></i>
      ${mark("guarantee", of(queue.guarantee))}${mark("fair", of(queue.fairShare))}
    </div>
  `;
}

function Key() {
  const kinds = { holds: "holds", wants: "wants", track: "limit", guarantee: "guarantee", fair: "fair share" };
  return html`<div class="legend key">
    ${Object.entries(kinds).map(([kind, label]) => html`<span><i class=${kind}></i>${label}</span>`)}
  </div>`;
}
