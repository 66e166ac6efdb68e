import { Progress } from "../app/progress.js";
import { ago, amount, clock, duration, size, time } from "../core/format.js";
import { html } from "../core/html.js";
import { refine } from "../core/router.js";
import { Chip, isFiltered, Search, States } from "../parts/filters.js";
import { Pager, Table } from "../parts/table.js";
import { Badge, Empty, Heading } from "../parts/widgets.js";

/** @type {import("../parts/table.js").Column<AppReport>[]} */
const COLUMNS = [
  {
    title: "App",
    sort: "name",
    cell: (app) => html`<a class="name" href=${`/apps/${app.id}`}>${app.name}</a> <small>${app.id}</small>`,
  },
  { title: "State", sort: "state", cell: (app) => html`<${Badge} state=${app.state} />` },
  { title: "Progress", style: "wide", cell: (app) => html`<${Progress} app=${app} />` },
  {
    title: "User",
    sort: "user",
    style: "minor",
    cell: ({ user }) => html`<button class="plain" onClick=${() => refine({ user })}>${user}</button>`,
  },
  {
    title: "Queue",
    sort: "queue",
    style: "minor",
    cell: ({ queue }) => html`<button class="plain" onClick=${() => refine({ queue })}>${queue}</button>`,
  },
  {
    title: "Memory",
    sort: "-memory",
    style: "number minor",
    cell: ({ allocated }) => allocated.memoryBytes > 0 && size(allocated.memoryBytes),
  },
  {
    title: "Cpus",
    sort: "-cpus",
    style: "number minor",
    cell: ({ allocated }) => allocated.milliCpus > 0 && amount(allocated.milliCpus, "cpus"),
  },
  {
    title: "Submitted",
    sort: "submitted",
    style: "number minor",
    cell: (app) => html`<time title=${time(app.submittedAtMillis)}>${ago(app.submittedAtMillis)}</time>`,
  },
  {
    title: "Time",
    style: "number minor",
    cell: (app) => duration((app.finishedAtMillis ?? clock.now()) - app.submittedAtMillis),
  },
];

/** @param {Props<AppsView>} props */
export function Apps({ view: { apps, states } }) {
  const nothing = isFiltered("q", "state", "user", "queue")
    ? html`<${Empty} title="No app matches"><a href="/apps">Show all</a><//>`
    : html`<${Empty} title="No apps yet"
        ><a href="/submit">Submit a spec</a>, or try <code>weft run -n 4 -- sleep 60</code>.<//
      >`;
  return html`
    <${Heading} title="Apps">
      <${Chip} name="user" /><${Chip} name="queue" /><${Search} label="Find apps" />
      <${States} states=${["Pending", "Running", "Succeeded", "Failed", "Killed"]} counts=${states} />
    <//>
    <section class="card">
      ${apps.total > 0 ? html`<${Table} columns=${COLUMNS} items=${apps.items} keyOf=${(/** @type {AppReport} */ app) => app.id} />` : nothing}
      <${Pager} listing=${apps} />
    </section>
  `;
}
