import { clock, duration, percent, size, taskOf, time } from "../core/format.js";
import { html } from "../core/html.js";
import { parameter, refine } from "../core/router.js";
import { Chip, Choice, isFiltered } from "../parts/filters.js";
import { Pager, Table } from "../parts/table.js";
import { Badge, Card, Empty, nodeLink, toneOf } from "../parts/widgets.js";

/** @typedef {import("../parts/table.js").Column<ContainerReport>} Column */

/** @param {{app: AppReport, listing: Listing<ContainerReport>, logged?: string}} props */
export function Containers({ app, listing, logged }) {
  const begin = Math.min(...listing.items.map((each) => each.grantedAtMillis));
  const end = Math.max(...listing.items.map(endOf));
  /** @type {Column[]} */
  const columns = [
    {
      title: app.rollout ? "Instance" : "Task",
      cell: (each) => html`${logButton(each, taskOf(each), logged)} <small>${detailOf(each, app)}</small>`,
    },
    {
      title: "State",
      cell: (each) =>
        html`<span title=${each.message}
          ><${Badge} state=${stateOf(each)} />
          <small>${each.cause === "exited" && each.exitCode !== 0 && `code ${each.exitCode}`}</small></span
        >`,
    },
    { title: "Node", style: "minor", cell: (each) => nodeLink(each.node) },
    {
      title: listing.total > 0 && html`<span class="axis"><span>${time(begin)}</span><span>${time(end)}</span></span>`,
      style: "wide",
      cell: (each) =>
        html`<span class="span"
          ><i
            class=${toneOf(stateOf(each))}
            style=${{ left: percent(each.grantedAtMillis - begin, end - begin), width: percent(endOf(each) - each.grantedAtMillis, end - begin) }}
          ></i
        ></span>`,
    },
    { title: "Time", style: "number minor", cell: (each) => duration(endOf(each) - each.grantedAtMillis) },
    {
      title: "Peak memory",
      style: "number minor",
      cell: (each) => `${size(each.usage.peakMemoryBytes)} of ${size(each.resources.memoryBytes)}`,
    },
  ];
  const filters = html`<${Chip} name="task" /><${Choice}
      name="state"
      options=${{ "": "All", live: "Live", failed: "Failed" }}
    />`;
  return html`
    <${Card} title="Timeline" aside=${filters}>
      ${
        listing.total > 0
          ? html`<${Table}
              columns=${columns}
              items=${listing.items}
              keyOf=${(/** @type {ContainerReport} */ each) => each.id}
            />`
          : html`<${Empty} title=${isFiltered("task", "state") ? "No container matches" : "It has had no container"} />`
      }
      <${Pager} listing=${listing} />
    <//>
  `;
}

/** @param {{masters: ContainerReport[]}} props */
export function Attempts({ masters }) {
  /** @type {Column[]} */
  const columns = [
    { title: "Container", cell: (each) => (each.resources.memoryBytes > 0 ? logButton(each, each.id) : each.id) },
    { title: "Node", cell: (each) => nodeLink(each.node) },
    { title: "Began", cell: (each) => time(each.grantedAtMillis) },
    {
      title: "State",
      style: "text",
      cell: (each) =>
        html`<${Badge} state=${stateOf(each)} /> <small>${each.stuck ?? (each.exitCode !== 0 && each.message)}</small>`,
    },
  ];
  return html`
    <${Card} title="Its master's attempts">
      ${masters.length > 0 ? html`<${Table} columns=${columns} items=${masters} />` : html`<${Empty} title="None has run in the cluster" />`}
    <//>
  `;
}

/**
 * @param {ContainerReport} container
 * @param {string} label
 * @param {string} [logged]
 */
function logButton({ id }, label, logged) {
  const show = () => {
    refine({ log: id, offset: parameter("offset") });
    document.querySelector(".log")?.scrollIntoView({ block: "center" });
  };
  return html`<button class="plain link" title=${`Show the log of ${id}`} aria-pressed=${id === logged} onClick=${show}>
    ${label}
  </button>`;
}

/** @param {ContainerReport} container */
function stateOf({ state, ready, cause, exitCode, stuck, pull }) {
  if (cause === "exited") {
    return exitCode === 0 ? "succeeded" : "failed";
  }
  return cause ?? (stuck ? "stuck" : ready ? "ready" : pull ? "pulling" : state);
}

/**
 * @param {ContainerReport} container
 * @param {AppReport} app
 */
function detailOf({ task, host, ports, cause }, app) {
  const served = cause ? [] : Object.entries(ports).map(([name, port]) => `${name} ${host}:${port}`);
  return [app.rollout && `v${task?.version}`, task && task.attempt > 1 && `attempt ${task.attempt}`, ...served]
    .filter(Boolean)
    .join(" · ");
}

/** @param {ContainerReport} container */
function endOf({ endedAtMillis }) {
  return endedAtMillis ?? clock.now();
}
