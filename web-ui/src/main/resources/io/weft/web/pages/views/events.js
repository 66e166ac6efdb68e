import { time } from "../core/format.js";
import { html } from "../core/html.js";
import { refine } from "../core/router.js";
import { subject } from "../parts/event-list.js";
import { Chip, Search } from "../parts/filters.js";
import { Pager, Table } from "../parts/table.js";
import { Badge, Empty, Heading } from "../parts/widgets.js";

/** @type {import("../parts/table.js").Column<EventReport>[]} */
const COLUMNS = [
  { title: "When", cell: (event) => html`<time>${time(event.atMillis)}</time>` },
  {
    title: "Kind",
    style: "minor",
    cell: ({ kind }) =>
      html`<button class="plain" title="Show only these" onClick=${() => refine({ kind })}>
        <${Badge} state=${kind} />
      </button>`,
  },
  { title: "What", style: "text", cell: subject },
  { title: "App", style: "minor", cell: (event) => event.app },
  { title: "Who", cell: (event) => event.user ?? html`<span class="muted">the cluster</span>` },
];

/** @param {Props<EventsView>} props */
export function Events({ view: { events } }) {
  return html`
    <${Heading} title="Events"><${Chip} name="kind" /><${Search} label="Find events" /><//>
    <section class="card">
      ${
        events.total > 0
          ? html`<${Table}
              columns=${COLUMNS}
              items=${events.items}
              keyOf=${(/** @type {EventReport} */ event) => event.number}
            />`
          : html`<${Empty} title="No event matches"><a href="/events">Show all</a><//>`
      }
      <${Pager} listing=${events} />
    </section>
  `;
}
