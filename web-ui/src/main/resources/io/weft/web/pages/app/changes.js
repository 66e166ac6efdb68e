import { html } from "../core/html.js";
import { Store, useStore } from "../core/store.js";
import { Card } from "../parts/widgets.js";

/** @typedef {{id: string, revision: number, changes: string[], notes: string[]}} Change */

/** The answer to the last update or rollback that was made in this tab. */
export const lastChange = new Store(/** @type {Change | null} */ (null));

/**
 * Lists what the last update or rollback changed, until something else changes the app.
 * @param {{app: AppReport}} props
 */
export function Changes({ app }) {
  const change = useStore(lastChange);
  return (
    change?.id === app.id &&
    change.revision === app.rollout?.revision &&
    change.changes.length + change.notes.length > 0 &&
    html`<${Card} title="What changed"
      ><ul class="reasons">
        ${[...change.changes, ...change.notes].map((line) => html`<li>${line}</li>`)}
      </ul><//
    >`
  );
}
