import { amount, amountOf, percent } from "../core/format.js";
import { html } from "../core/html.js";

/** @type {Record<string, string>} */
const TONES = Object.fromEntries(
  Object.entries({
    good: "healthy succeeded active ready joined resumed",
    busy: "running submitted updated canary-ready promoted scaled standby",
    warn: "pending granted pulling reconnecting draining preempted drained reverted rolled-back alert-delayed",
    bad: "failed lost down out-of-memory out-of-disk timed-out node-lost launch-failed output-refused input-lost unhealthy set_aside set-aside stuck alert-dropped",
  }).flatMap(([tone, states]) => states.split(" ").map((state) => [state, tone])),
);

/** @param {string} state */
export function toneOf(state) {
  return TONES[state.toLowerCase()] ?? "idle";
}

/** @param {{state: string}} props */
export function Badge({ state }) {
  return html`<span class=${`badge ${toneOf(state)}`}>${state.toLowerCase().replace("_", " ")}</span>`;
}

/** @param {{title: Markup, children?: Markup}} props */
export function Heading({ title, children }) {
  return html`<header class="heading">
    <h1>${title}</h1>
    <div class="row">${children}</div>
  </header>`;
}

/** @param {{title: string, aside?: Markup, children: Markup}} props */
export function Card({ title, aside, children }) {
  return html`<section class="card" aria-label=${title}>
    <header>
      <h2>${title}</h2>
      <div class="row">${aside}</div>
    </header>
    ${children}
  </section>`;
}

/** @param {{title: string, children?: Markup}} props */
export function Empty({ title, children }) {
  return html`<div class="empty">
    <strong>${title}</strong>
    <p>${children}</p>
  </div>`;
}

/** @param {{facts: Record<string, Markup>}} props those without a value are left out */
export function Facts({ facts }) {
  return html`<dl class="facts">
    ${Object.entries(facts).map(
      ([name, value]) =>
        value &&
        html`<div>
          <dt>${name}</dt>
          <dd>${value}</dd>
        </div>`,
    )}
  </dl>`;
}

/** @param {{whole: number, parts: Record<string, number>}} props parts by their tones, side by side */
export function Bar({ whole, parts }) {
  return html`<span class="bar"
    >${Object.entries(parts).map(([tone, part]) => html`<i class=${tone} style=${{ width: percent(part, whole) }}></i>`)}</span
  >`;
}

/** @param {{resource: Resource, capacity: Load, allocated: Load, used: Load}} props */
export function Gauge({ resource, capacity, allocated, used }) {
  const [whole, held, taken] = [capacity, allocated, used].map((load) => amountOf(load, resource));
  return html`
    <div class="gauge">
      <${Bar} whole=${whole} parts=${{ used: taken, allocated: Math.max(0, held - taken) }} />
      <small>${amount(taken, resource)} used · ${amount(held, resource)} of ${amount(whole, resource)} allocated</small>
    </div>
  `;
}

/** @param {string} id */
export function nodeLink(id) {
  return html`<a href=${`/nodes/${encodeURIComponent(id)}`}>${id}</a>`;
}

/** @param {string} queue */
export function appsIn(queue) {
  return `/apps?queue=${encodeURIComponent(queue)}`;
}
