import { html } from "../core/html.js";
import { isFiltered, Search, States } from "../parts/filters.js";
import { Pager, Table } from "../parts/table.js";
import { Badge, Empty, Gauge, Heading, nodeLink } from "../parts/widgets.js";

/** @type {import("../parts/table.js").Column<NodeReport>[]} */
const COLUMNS = [
  { title: "Node", sort: "name", cell: (node) => nodeLink(node.id) },
  {
    title: "State",
    sort: "state",
    cell: (node) =>
      html`<${Badge} state=${node.state} />${node.reason && html`<small class="reason">${node.reason}</small>`}`,
  },
  { title: "Rack", sort: "rack", style: "minor", cell: (node) => node.rack },
  { title: "Labels", style: "minor", cell: labelsOf },
  { title: "Memory", sort: "-memory", style: "wide", cell: (node) => gaugeOf(node, "memory") },
  { title: "Cpus", sort: "-cpus", style: "wide minor", cell: (node) => gaugeOf(node, "cpus") },
  { title: "Containers", sort: "-containers", style: "number minor", cell: (node) => node.containers },
];

/** @param {Props<NodesView>} props */
export function Nodes({ view: { nodes, states } }) {
  const nothing = isFiltered("q", "state")
    ? html`<${Empty} title="No node matches"><a href="/nodes">Show all</a><//>`
    : html`<${Empty} title="No node has joined yet">Start one with <code>weft start nm</code>.<//>`;
  return html`
    <${Heading} title="Nodes">
      <${Search} label="Find nodes" />
      <${States}
        states=${["Healthy", "Reconnecting", "Unhealthy", "Set_aside", "Draining", "Drained", "Lost"]}
        counts=${states}
      />
    <//>
    <section class="card">
      ${nodes.total > 0 ? html`<${Table} columns=${COLUMNS} items=${nodes.items} keyOf=${(/** @type {NodeReport} */ node) => node.id} />` : nothing}
      <${Pager} listing=${nodes} />
    </section>
  `;
}

/**
 * @param {NodeReport} node
 * @param {Resource} resource
 */
export function gaugeOf({ capacity, allocated, used }, resource) {
  return html`<${Gauge} resource=${resource} capacity=${capacity} allocated=${allocated} used=${used} />`;
}

/** @param {NodeReport} node */
export function labelsOf({ labels }) {
  return labels.length > 0 && labels.map((label) => html`<span class="badge idle">${label}</span> `);
}
