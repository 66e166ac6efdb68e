import { useEffect, useRef } from "preact/hooks";
import { number } from "../core/format.js";
import { html } from "../core/html.js";
import { parameter, refine } from "../core/router.js";

const TYPING_MILLIS = 120;

/** @param {{label: string}} props */
export function Search({ label }) {
  const field = useRef(/** @type {HTMLInputElement | null} */ (null));
  const timer = useRef(0);
  const text = parameter("q");
  useEffect(() => {
    if (field.current && field.current !== document.activeElement) {
      field.current.value = text;
    }
  }, [text]);
  useEffect(() => () => clearTimeout(timer.current), []);
  const typed = () => {
    clearTimeout(timer.current);
    timer.current = setTimeout(() => refine({ q: field.current?.value ?? "" }), TYPING_MILLIS);
  };
  return html`<input type="search" ref=${field} aria-label=${label} placeholder=${`${label}  /`} onInput=${typed} />`;
}

/** @param {{name: string, options: Record<string, Markup>}} props labels by their values; the first is the default */
export function Choice({ name, options }) {
  return html`
    <div class="choice" role="group" aria-label=${name}>
      ${Object.entries(options).map(([value, label]) => html`<button aria-pressed=${parameter(name) === value} onClick=${() => refine({ [name]: value })}>${label}</button>`)}
    </div>
  `;
}

/** @param {{states: string[], counts: Counts}} props */
export function States({ states, counts }) {
  const labels = states.map((state) => [
    state.toLowerCase(),
    html`${state.replace("_", " ")} <small>${number(counts[state.toUpperCase()] ?? 0)}</small>`,
  ]);
  return html`<${Choice} name="state" options=${{ "": "All", ...Object.fromEntries(labels) }} />`;
}

/** @param {{name: string}} props a filter that a link has set */
export function Chip({ name }) {
  return (
    parameter(name) &&
    html`<button class="chip" title="Remove this filter" onClick=${() => refine({ [name]: "" })}>
      ${name}: ${parameter(name)} ×
    </button>`
  );
}

export function ResourceChoice() {
  return html`<${Choice} name="resource" options=${{ "": "Memory", cpus: "Cpus" }} />`;
}

export function SpanChoice() {
  return html`<${Choice} name="span" options=${{ "": "5 min", hour: "Hour", day: "Day" }} />`;
}

/** @returns {Resource} */
export function chosenResource() {
  return parameter("resource") === "cpus" ? "cpus" : "memory";
}

/** @param {string[]} names */
export function isFiltered(...names) {
  return names.some((name) => parameter(name));
}
