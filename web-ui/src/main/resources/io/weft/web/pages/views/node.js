import { amount, clock, duration, resources, size, time } from "../core/format.js";
import { html } from "../core/html.js";
import { post } from "../core/session.js";
import { Action, Field } from "../parts/action.js";
import { EventList } from "../parts/event-list.js";
import { Pager, Table } from "../parts/table.js";
import { Badge, Card, Empty, Facts, Heading, toneOf } from "../parts/widgets.js";
import { gaugeOf, labelsOf } from "./nodes.js";

/** @type {import("../parts/table.js").Column<NodeContainer>[]} */
const COLUMNS = [
  { title: "Container", cell: (each) => html`<a href=${`/apps/${each.app}?log=${each.id}`}>${each.id}</a>` },
  {
    title: "App",
    cell: (each) =>
      html`<a class="quiet" href=${`/apps/${each.app}`}>${each.name}</a> <small>${each.master && "master"}</small>`,
  },
  { title: "User", style: "minor", cell: (each) => each.user },
  {
    title: "Memory",
    style: "number",
    cell: (each) =>
      each.resources.memoryBytes > 0 && `${size(each.used.memoryBytes)} of ${size(each.resources.memoryBytes)}`,
  },
  {
    title: "Cpus",
    style: "number minor",
    cell: (each) =>
      each.resources.milliCpus > 0 &&
      `${amount(each.used.milliCpus, "cpus")} of ${amount(each.resources.milliCpus, "cpus")}`,
  },
  { title: "Age", style: "number minor", cell: (each) => duration(clock.now() - each.grantedAtMillis) },
];

/** @param {Props<NodeView>} props */
export function Node({ view: { node, containers, events }, caller }) {
  const facts = {
    Rack: html`<a href=${`/map?rack=${encodeURIComponent(node.rack)}`}>${node.rack}</a>`,
    Labels: labelsOf(node),
    Capacity: resources(node.capacity),
    Isolation: node.isolation,
    "No sandbox": node.noSandbox,
    "No images": node.noImages,
    "Only for": node.onlyUser,
    "Drains by": node.state === "DRAINING" && node.drainDeadlineMillis && time(node.drainDeadlineMillis),
    Version: `${node.version}, feature level ${node.featureLevel}`,
    Process: node.pid,
    Settings: node.config,
  };
  return html`
    <${Heading} title=${html`${node.id} <${Badge} state=${node.state} />`}
      >${caller.role === "admin" && html`<${Steering} node=${node} />`}<//
    >
    ${node.reason && html`<p class=${`banner ${toneOf(node.state)}`}>This node gets no work: ${node.reason}.</p>`}
    <section class="card"><${Facts} facts=${facts} /></section>
    <div class="halves">
      <${Card} title="Memory">${gaugeOf(node, "memory")}<//>
      <${Card} title="Cpus">${gaugeOf(node, "cpus")}<//>
    </div>
    <${Card} title="Containers">
      ${containers.total > 0 ? html`<${Table} columns=${COLUMNS} items=${containers.items} keyOf=${(/** @type {NodeContainer} */ each) => each.id} />` : html`<${Empty} title="Nothing runs here" />`}
      <${Pager} listing=${containers} />
    <//>
    <${Card} title="Events"><${EventList} events=${events} /><//>
  `;
}

/** @param {{node: NodeReport}} props */
function Steering({ node }) {
  const path = `/nodes/${encodeURIComponent(node.id)}`;
  const drain = (/** @type {FormData} */ fields) =>
    post(`${path}/drain?deadline=${encodeURIComponent(String(fields.get("deadline")))}`);
  return node.drainDeadlineMillis === null && node.state !== "SET_ASIDE"
    ? html` <${Action} key="drain" label="Drain" danger question=${`Drain ${node.id}?`} work=${drain}>
        <p>
          It gets no new work, and its services move away. What still runs at the deadline is stopped, and runs again
          elsewhere.
        </p>
        <${Field} label="Deadline" name="deadline" defaultValue="5m" required />
      <//>`
    : html`<${Action}
        key="resume"
        label="Resume"
        question=${`Let ${node.id} take work again?`}
        work=${() => post(`${path}/resume`)}
      />`;
}
