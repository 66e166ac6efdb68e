import { Store } from "./store.js";

const TOKEN = "weft.token";
const TIMEOUT_MILLIS = 30_000;

export const session = new Store({ signedIn: false, problem: "" });

/** The ResourceManagers, with the one in use first. */
let managers = [location.origin];

/** An error that the cluster answered with, as opposed to a request that got no answer. */
export class Refusal extends Error {
  /** @param {{kind: string, message: string}} problem */
  constructor({ kind, message }) {
    super(message);
    this.kind = kind;
    this.retriable = kind === "UNAVAILABLE" || kind === "THROTTLED";
  }
}

/**
 * @param {string} path
 * @param {RequestInit & {headers?: Record<string, string>}} [options]
 */
export async function call(path, options = {}) {
  const response = await fetch(manager() + path, {
    signal: AbortSignal.timeout(TIMEOUT_MILLIS),
    ...options,
    headers: { Authorization: `Bearer ${localStorage.getItem(TOKEN)}`, ...options.headers },
  });
  const others = response.headers.get("Weft-Managers")?.split(",") ?? [];
  managers = [...new Set([...managers, ...others])];
  if (!response.ok) {
    const refusal = new Refusal(await response.json());
    if (refusal.kind === "UNAUTHENTICATED") {
      signOut(refusal.message);
    }
    throw refusal;
  }
  return response;
}

/**
 * @param {string} path below /api/v1
 * @param {object | string | Blob} [body]
 * @param {string} [key] an idempotency key, which makes the request safe to repeat
 */
export async function post(path, body = {}, key) {
  const raw = typeof body === "string" || body instanceof Blob;
  /** @type {Record<string, string>} */
  const headers = key ? { "Idempotency-Key": key } : {};
  return (await call(`/api/v1${path}`, { method: "POST", headers, body: raw ? body : JSON.stringify(body) })).json();
}

export function manager() {
  return managers[0];
}

export function tryAnotherManager() {
  managers = [...managers.slice(1), manager()];
}

/** Signs in by the link in the URL, or else with the stored token. */
export async function resume() {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  let problem = "";
  if (code) {
    history.replaceState(null, "", location.pathname + location.search);
    const reply = await (await fetch("/internal/v1/links/redeem", { method: "POST", body: code })).json();
    problem = reply.message ?? "";
    if (reply.token) {
      localStorage.setItem(TOKEN, reply.token);
    }
  }
  session.set({ signedIn: localStorage.getItem(TOKEN) !== null, problem });
}

/** @param {string} token */
export async function signIn(token) {
  if (!/^[\w.-]+$/.test(token)) {
    throw new Error("that is not a token; paste all that 'weft token create' printed, and nothing else");
  }
  await call("/api/v1/ping", { headers: { Authorization: `Bearer ${token}` } });
  localStorage.setItem(TOKEN, token);
  session.set({ signedIn: true, problem: "" });
}

export function signOut(problem = "") {
  localStorage.removeItem(TOKEN);
  session.set({ signedIn: false, problem });
}

/** @param {unknown} failure */
export function describe(failure) {
  if (failure instanceof TypeError || failure instanceof DOMException) {
    return "the cluster did not answer, so this may or may not have taken effect";
  }
  return failure instanceof Error ? failure.message : String(failure);
}

addEventListener("storage", (change) => {
  if (change.key === TOKEN) {
    location.reload();
  }
});
