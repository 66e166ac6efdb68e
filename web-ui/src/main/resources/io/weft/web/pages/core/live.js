import { useEffect, useState } from "preact/hooks";
import { clock } from "./format.js";
import { call, Refusal, tryAnotherManager } from "./session.js";

/** The ResourceManager sends a line at least once a second. */
const IDLE_TIMEOUT_MILLIS = 3500;
/** A standby holds a request during a takeover, and a large view takes a moment. */
const FIRST_LINE_MILLIS = 8000;
const BACKOFF_MILLIS = [50, 100, 250, 500, 1000, 2000];

/**
 * @typedef {object} Live
 * @property {string} path of the stream that `shown` or `refusal` came from
 * @property {Props<unknown>} [shown]
 * @property {string} [refusal] why there is no such view
 * @property {{sinceMillis: number, reason: string}} [stale]
 */

/**
 * Follows a view for as long as the tab can be seen: a browser has only six connections to a host, for all its tabs.
 * @param {string} path
 */
export function useLive(path) {
  const [live, setLive] = useState(/** @type {Live} */ ({ path: "" }));
  useEffect(() => {
    let wanted = new AbortController();
    const restart = () => {
      wanted.abort();
      wanted = new AbortController();
      if (!document.hidden) {
        follow(path, wanted.signal, setLive);
      }
    };
    restart();
    document.addEventListener("visibilitychange", restart);
    return () => {
      wanted.abort();
      document.removeEventListener("visibilitychange", restart);
    };
  }, [path]);
  return live;
}

/**
 * @param {string} path
 * @param {AbortSignal} unwanted
 * @param {(change: (before: Live) => Live) => void} update
 */
async function follow(path, unwanted, update) {
  for (let failures = 0; !unwanted.aborted; failures++) {
    let reason = "the connection has dropped";
    try {
      /** @type {any} */
      let shown;
      for await (const { nowMillis, steps } of lines(path, unwanted)) {
        failures = 0;
        clock.skewMillis = nowMillis - Date.now();
        shown = steps.reduce(applied, shown);
        update(() => ({ path, shown }));
      }
    } catch (failure) {
      if (failure instanceof Refusal && !failure.retriable) {
        update(({ shown }) => ({ path, shown, refusal: failure.message }));
        return;
      }
      reason = failure instanceof Refusal ? failure.message : reason;
      if (!unwanted.aborted) {
        tryAnotherManager();
      }
    }
    if (!unwanted.aborted) {
      update((before) => ({ ...before, stale: { sinceMillis: before.stale?.sinceMillis ?? clock.now(), reason } }));
      await new Promise((resume) => setTimeout(resume, BACKOFF_MILLIS[failures] ?? BACKOFF_MILLIS.at(-1)));
    }
  }
}

/**
 * @param {string} path
 * @param {AbortSignal} unwanted
 * @returns {AsyncGenerator<{nowMillis: number, steps: Step[]}>}
 */
async function* lines(path, unwanted) {
  const silent = new AbortController();
  let watchdog = setTimeout(() => silent.abort(), FIRST_LINE_MILLIS);
  try {
    const response = await call(path, { signal: AbortSignal.any([unwanted, silent.signal]) });
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
      clearTimeout(watchdog);
      watchdog = setTimeout(() => silent.abort(), IDLE_TIMEOUT_MILLIS);
      const whole = (rest + chunk.value).split("\n");
      rest = whole.pop() ?? "";
      yield* whole.map((line) => JSON.parse(line));
    }
  } finally {
    clearTimeout(watchdog);
  }
}

/**
 * Applies a step. Only the objects on its path are copied, so unchanged parts keep their identity.
 * @param {any} tree
 * @param {Step} step
 * @returns {unknown}
 */
function applied(tree, [path, value]) {
  if (path.length === 0) {
    return value;
  }
  const [key, ...below] = path;
  const copy = Array.isArray(tree) ? [...tree] : { ...tree };
  copy[key] = applied(tree[key], [below, value]);
  if (copy[key] === undefined) {
    delete copy[key];
  }
  return copy;
}
