import { ago, time } from "../core/format.js";
import { html } from "../core/html.js";
import { Empty, toneOf } from "./widgets.js";

/** @param {{events: EventReport[]}} props */
export function EventList({ events }) {
  if (events.length === 0) {
    return html`<${Empty} title="No recent events" />`;
  }
  return html`
    <ol class="events">
      ${events.map(
        (event) =>
          html` <li key=${event.number} class=${`pulse ${toneOf(event.kind)}`}>
            <span>${subject(event)}${event.user && html` <small>by ${event.user}</small>`}</span>
            <time title=${time(event.atMillis)}>${ago(event.atMillis)}</time>
          </li>`,
      )}
    </ol>
  `;
}

/** @param {EventReport} event */
export function subject({ app, node, message }) {
  const href = app ? `/apps/${app}` : node && `/nodes/${encodeURIComponent(node)}`;
  return href ? html`<a class="quiet" href=${href}>${message}</a>` : message;
}
