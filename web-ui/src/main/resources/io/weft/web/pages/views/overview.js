import { amount, amountOf, clock, counted, duration, number } from "../core/format.js";
import { html } from "../core/html.js";
import { Chart } from "../parts/chart.js";
import { EventList } from "../parts/event-list.js";
import { SpanChoice } from "../parts/filters.js";
import { Badge, Card, Empty, Heading } from "../parts/widgets.js";

/** @type {import("../parts/chart.js").Series[]} */
const SERIES = [
  { label: "capacity", colour: "--muted", of: (moment) => moment.capacity, limit: true },
  { label: "allocated", colour: "--allocated", of: (moment) => moment.allocated },
  { label: "used", colour: "--used", of: (moment) => moment.used },
];

/** @param {Props<Overview>} props */
export function Overview({ view, cluster }) {
  const nodes = Object.values(view.nodes).reduce((sum, count) => sum + count, 0);
  const { RUNNING = 0, PENDING = 0, SUCCEEDED = 0, FAILED = 0, KILLED = 0 } = view.apps;
  return html`
    <${Heading} title="Overview"><${SpanChoice} /><//>
    ${alerts(view, cluster).map(([tone, text]) => html`<p class=${`banner ${tone}`} role="status">${text}</p>`)}
    <div class="figures">
      <${Figure} href="/nodes" title="Healthy nodes" value=${view.nodes.HEALTHY ?? 0} note=${`of ${number(nodes)}`} />
      <${Figure}
        href="/apps?state=running"
        title="Running apps"
        value=${RUNNING}
        note=${`${number(PENDING)} pending`}
      />
      <${Figure}
        href="/map"
        title="Containers"
        value=${view.containers}
        note=${`${number(view.waitingContainers)} waiting`}
      />
      <${Figure}
        href="/apps"
        title="Finished apps"
        value=${SUCCEEDED + FAILED + KILLED}
        note=${`${number(FAILED)} failed`}
      />
    </div>
    <div class="halves">
      <${Usage} view=${view} title="Memory" resource="memory" />
      <${Usage} view=${view} title="Cpus" resource="cpus" />
      <div class="stack"><${Managers} cluster=${cluster} /><${LongestWaiting} waiting=${view.longestWaiting} /></div>
      <${Card} title="Recent events" aside=${html`<a href="/events">All</a>`}><${EventList} events=${view.events} /><//>
    </div>
  `;
}

/**
 * @param {Overview} view
 * @param {ClusterReport} cluster
 */
function alerts({ nodes, nodesWithoutCgroups }, cluster) {
  const inState = (/** @type {string} */ state) =>
    html`<a href=${`/nodes?state=${state.toLowerCase()}`}>${counted(nodes[state], "node")}</a>`;
  return [
    ...cluster.alerts.map((alert) => ["bad", alert]),
    cluster.resourceManagers.length > 1 &&
      !cluster.canTakeOver && ["bad", `No takeover is possible now: ${cluster.obstacle}`],
    nodes.LOST && ["bad", html`Lost: ${inState("LOST")}`],
    nodes.UNHEALTHY && ["bad", html`Unhealthy: ${inState("UNHEALTHY")}`],
    nodes.SET_ASIDE && ["bad", html`Set aside, since launches fail: ${inState("SET_ASIDE")}`],
    nodes.RECONNECTING && ["warn", html`Not in touch: ${inState("RECONNECTING")}`],
    Object.keys(nodes).length === 0 && [
      "warn",
      html`No node has joined yet. Start one with <code>weft start nm</code>.`,
    ],
    nodesWithoutCgroups && [
      "warn",
      `Without cgroups, so only memory is limited: ${counted(nodesWithoutCgroups, "node")}`,
    ],
  ].filter(Array.isArray);
}

/** @param {{href: string, title: string, value: number, note: string}} props */
function Figure({ href, title, value, note }) {
  return html`<a class="card figure" href=${href}
    ><span>${title}</span><b>${number(value)}</b><small>${note}</small></a
  >`;
}

/** @param {{view: Overview, title: string, resource: Resource}} props */
function Usage({ view: { now, history }, title, resource }) {
  const [allocated, capacity] = [now.allocated, now.capacity].map((load) => amount(amountOf(load, resource), resource));
  return html`
    <${Card} title=${title} aside=${html`<small>${allocated} of ${capacity} allocated</small>`}>
      <${Chart} history=${history} resource=${resource} series=${SERIES} />
    <//>
  `;
}

/** @param {{cluster: ClusterReport}} props */
function Managers({ cluster }) {
  return html`
    <${Card}
      title="ResourceManagers"
      aside=${html`<small>epoch ${cluster.epoch} · ${cluster.scheduler} scheduler</small>`}
    >
      <ul class="managers">
        ${cluster.resourceManagers.map(
          ({ id, role, url, lag }) =>
            html` <li>
              <b>${id}</b><${Badge} state=${role} /><small>${url}${lag ? ` · ${number(lag)} behind` : ""}</small>
            </li>`,
        )}
      </ul>
      <p class=${`pulse ${cluster.canTakeOver ? "good" : "warn"}`}>
        ${cluster.canTakeOver ? "A standby is ready to take over." : `No takeover is possible: ${cluster.obstacle}.`}
      </p>
    <//>
  `;
}

/** @param {{waiting: Overview["longestWaiting"]}} props */
function LongestWaiting({ waiting }) {
  return html`
    <${Card} title="Waiting longest" aside=${waiting && html`<b>${duration(clock.now() - waiting.sinceMillis)}</b>`}>
      ${
        waiting
          ? html`<p>
                <a href=${`/apps/${waiting.app.id}`}>${waiting.app.name}</a> <small>in ${waiting.app.queue}</small>
              </p>
              <p class="muted">${waiting.app.message || "waiting for its master's container"}</p>`
          : html`<${Empty} title="Nothing waits">Every app has what it has asked for.<//>`
      }
    <//>
  `;
}
