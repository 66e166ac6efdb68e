import { counted, number } from "../core/format.js";
import { html } from "../core/html.js";
import { Bar } from "../parts/widgets.js";

/** @param {{app: AppReport}} props */
export function Progress({ app }) {
  const { whole, parts, text } = progressOf(app);
  return html`<div class="gauge"><${Bar} whole=${whole} parts=${parts} /><small>${text}</small></div>`;
}

/** @param {AppReport} app */
function progressOf({ master, tasks, rollout, progress, state, finishedAtMillis }) {
  // Other masters may stop their workers when they succeed, and those tasks would count as not done.
  if (master !== "batch" && state === "SUCCEEDED") {
    return { whole: 1, parts: { good: 1 }, text: "done" };
  }
  if (progress) {
    return { whole: 1, parts: { busy: progress.fraction }, text: progress.status };
  }
  if (rollout) {
    const ready = rollout.services.reduce((sum, service) => sum + service.ready, 0);
    return {
      whole: tasks.total,
      parts: { good: ready },
      text: finishedAtMillis ? "stopped" : `${ready} of ${tasks.total} ready`,
    };
  }
  const notes = [`${number(tasks.succeeded)} of ${number(tasks.total)} done`];
  for (const [label, count] of Object.entries({ running: tasks.live, waiting: tasks.waiting })) {
    if (count > 0) {
      notes.push(`${number(count)} ${label}`);
    }
  }
  if (tasks.failed > 0) {
    notes.push(counted(tasks.failed, "failed attempt"));
  }
  return {
    whole: tasks.total,
    parts: { good: tasks.succeeded, busy: tasks.live, bad: state === "FAILED" ? tasks.failed : 0 },
    text: notes.join(" · "),
  };
}
