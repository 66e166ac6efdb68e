import { clock, duration, number, resources, size, time } from "../core/format.js";
import { html } from "../core/html.js";
import { EventList } from "../parts/event-list.js";
import { Table } from "../parts/table.js";
import { appsIn, Badge, Bar, Card, Empty, Facts, Heading, toneOf } from "../parts/widgets.js";
import { AppActions } from "./actions.js";
import { Changes } from "./changes.js";
import { Attempts, Containers } from "./containers.js";
import { Figures } from "./figures.js";
import { Graph } from "./graph.js";
import { Log } from "./log.js";
import { Progress } from "./progress.js";

/** @type {import("../parts/table.js").Column<FailureReport>[]} */
const FAILURES = [
  { title: "Task", cell: (each) => each.task },
  { title: "Cause", cell: (each) => html`<${Badge} state=${each.cause === "exited" ? "failed" : each.cause} />` },
  { title: "Times", style: "number", cell: (each) => number(each.count) },
  {
    title: "Peak memory",
    style: "number",
    cell: (each) => `${size(each.peakMemoryBytes)} of ${size(each.memoryBytes)}`,
  },
  { title: "The first", style: "text", cell: (each) => each.message },
];

/** @type {import("../parts/table.js").Column<Service>[]} */
const SERVICES = [
  { title: "Service", cell: (each) => each.name },
  { title: "Version", style: "number", cell: (each) => each.version },
  {
    title: "Rollout",
    style: "wide",
    cell: (each) =>
      html`<${Bar} whole=${each.instances} parts=${{ good: each.updated, warn: each.ready - each.updated }} />`,
  },
  { title: "Ready", style: "number", cell: (each) => `${each.ready} of ${each.instances}` },
  { title: "On this version", style: "number", cell: (each) => each.updated },
];

/** @param {Props<AppView>} props */
export function App({ view: { app, events, details } }) {
  const facts = {
    Id: app.id,
    User: app.user,
    Group: app.group ?? undefined,
    Queue: app.queue && html`<a href=${appsIn(app.queue)}>${app.queue}</a>`,
    Priority: String(app.priority),
    Master: app.master,
    Submitted: time(app.submittedAtMillis),
    Time: duration((app.finishedAtMillis ?? clock.now()) - app.submittedAtMillis),
    Allocated: app.allocated.memoryBytes > 0 && resources(app.allocated),
    "Exit code": app.exitCode?.toString(),
    More:
      app.progress?.link && html`<a href=${app.progress.link} target="_blank" rel="noreferrer">the app's own page</a>`,
  };
  return html`
    <${Heading} title=${html`${app.name} <${Badge} state=${app.state} />`}
      >${details && html`<${AppActions} app=${app} />`}<//
    >
    ${app.message && !details?.reasons.length && html`<p class=${`banner ${app.finishedAtMillis ? toneOf(app.state) : "warn"}`}>${app.message}</p>`}
    <section class="card"><${Facts} facts=${facts} /><${Progress} app=${app} /></section>
    ${app.rollout && !app.finishedAtMillis && html`<${Services} rollout=${app.rollout} />`}
    ${details && html`<${Figures} figures=${details.figures} />`}
    <${Changes} app=${app} />
    ${details ? html`<${Details} app=${app} details=${details} />` : html`<section class="card"><${Empty} title="The rest is private">Its containers and logs are for ${app.user}${app.group && `, the group ${app.group}`} and the administrators.<//></section>`}
    <div class="halves">
      ${details && html`<${Attempts} masters=${details.masters} />`}
      <${Card} title="Events"><${EventList} events=${events} /><//>
    </div>
  `;
}

/** @param {{app: AppReport, details: AppDetails}} props */
function Details({ app, details: { reasons, groups, failures, containers, logged } }) {
  return html`
    ${
      reasons.length > 0 &&
      html`<${Card} title="Why it waits"
        ><ul class="reasons">
          ${reasons.map(({ message }) => html`<li class="pulse warn">${message}</li>`)}
        </ul><//
      >`
    }
    ${!app.rollout && groups.length > 1 && html`<${Card} title="Tasks"><${Graph} groups=${groups} /><//>`}
    ${failures.length > 0 && html`<${Card} title="Failures"><${Table} columns=${FAILURES} items=${failures} /><//>`}
    <${Log} app=${app.id} container=${logged} />
    <${Containers} app=${app} listing=${containers} logged=${logged?.id} />
  `;
}

/** @param {{rollout: Rollout}} props */
function Services({ rollout: { revision, reachedRevision, version, rejection, services, canary } }) {
  return html`
    <${Card}
      title="Services"
      aside=${html`<small>${canary ? "trying" : reachedRevision < revision ? "rolling out" : "at"} version ${version}</small>`}
    >
      ${rejection && rejection.version > version && html`<p class="banner warn">Version ${rejection.version} failed, and was reverted: ${rejection.reason}</p>`}
      ${canary && html`<p class="banner warn">Version ${version} waits for promotion. Its canaries ${canary.ready ? "serve" : "are starting"} beside version ${canary.stableVersion}.</p>`}
      <${Table} columns=${SERVICES} items=${services} />
    <//>
  `;
}
