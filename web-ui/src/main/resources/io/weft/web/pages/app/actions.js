import { html } from "../core/html.js";
import { go } from "../core/router.js";
import { post } from "../core/session.js";
import { Action, Field } from "../parts/action.js";
import { lastChange } from "./changes.js";

/**
 * The buttons that change an app.
 * @param {{app: AppReport}} props
 */
export function AppActions({ app }) {
  const send = (/** @type {string} */ action) => (/** @type {FormData} */ fields, /** @type {string} */ key) =>
    post(`/apps/${app.id}/${action}`, Object.fromEntries(fields), key);
  if (app.finishedAtMillis) {
    const rerun = async (/** @type {FormData} */ fields, /** @type {string} */ key) =>
      go(`/apps/${(await post(`/apps/${app.id}/rerun`, { failed: fields.has("failed") }, key)).id}`);
    return (
      ["batch", "custom"].includes(app.master) &&
      html` <${Action} key="rerun" label="Run again" question=${`Run ${app.name} again?`} work=${rerun}>
        ${app.master === "batch" && app.state !== "SUCCEEDED" && html`<${Field} label="Only the tasks that did not succeed" name="failed" type="checkbox" defaultChecked />`}
      <//>`
    );
  }
  /** @type {import("../parts/action.js").Work} */
  const rollBack = async (fields, key) => lastChange.set(await send("rollback")(fields, key));
  /** @type {import("../parts/action.js").Work} */
  const promote = async (fields, key) => lastChange.set(await send("promote")(fields, key));
  const { services, canary, version } = app.rollout ?? {};
  return html`
    ${
      services &&
      html` <${Action} label="Scale" question=${`Scale ${app.name}?`} work=${send("scale")}>
          <label
            >Service<select name="service">
              ${services.map(({ name, instances }) => html`<option value=${name}>${name}, now ${instances}</option>`)}
            </select></label
          >
          <${Field} label="Instances" name="instances" type="number" min="0" required autofocus />
        <//>
        ${
          canary?.ready &&
          html`<${Action}
            key=${version}
            label="Promote"
            question=${`Promote version ${version} of ${app.name}?`}
            work=${promote}
          >
            <input type="hidden" name="version" value=${version} />
            <p>It replaces the instances of version ${canary.stableVersion}, one at a time.</p>
          <//>`
        }
        <${Action} label="Roll back" question=${`Roll ${app.name} back?`} work=${rollBack}>
          <p>
            ${canary ? "Its canaries are stopped, and its other instances stay." : "Its instances are replaced, a few at a time, by the last other version that worked."}
          </p>
        <//>`
    }
    <${Action} label="Move" question=${`Move ${app.name} out of ${app.queue}?`} work=${send("move")}>
      <${Field} label="To the queue" name="queue" required hint="Its containers keep running." />
    <//>
    <${Action} label="Priority" question=${`Change the priority of ${app.name}?`} work=${send("priority")}>
      <${Field}
        label="Priority"
        name="priority"
        type="number"
        required
        hint=${`It is ${app.priority}. A higher one goes first in its queue.`}
      />
    <//>
    <${Action} label="Kill" danger question=${`Kill ${app.name}?`} work=${send("kill")}>
      <p>All its containers are stopped. This cannot be undone.</p>
    <//>
  `;
}
