import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { counted, size, taskOf } from "../core/format.js";
import { html } from "../core/html.js";
import { parameter, refine } from "../core/router.js";
import { call, Refusal } from "../core/session.js";
import { Choice } from "../parts/filters.js";
import { Card, Empty } from "../parts/widgets.js";

/** The page keeps only the end of a log. */
const TAIL_BYTES = 256 * 1024;
const MAX_MARKS = 1000;
const RETRY_MILLIS = 1000;
// eslint-disable-next-line no-control-regex -- These are a terminal's colours.
const COLOURS = /\x1b\[[\d;]*m/g;

/** @param {{app: string, container: ContainerReport | null}} props */
export function Log({ app, container }) {
  const [search, setSearch] = useState("");
  // Put the container into the URL, so that its log stays when the view's default container changes.
  useEffect(() => {
    if (container?.task && !parameter("log")) {
      refine({ log: container.id, offset: parameter("offset") });
    }
  }, [container?.id]);
  if (!container) {
    return html`<${Card} title="Log"><${Empty} title="Nothing has started yet" /><//>`;
  }
  const { stdoutBytes, stderrBytes } = container.usage;
  const stream = parameter("stream") === "stderr" ? "stderr" : "stdout";
  const path = `/api/v1/apps/${app}/containers/${container.id}/logs/${stream}`;
  const tools = html`
    <input
      type="search"
      aria-label="Find in the log"
      placeholder="Find in the log  /"
      onInput=${(/** @type {{currentTarget: HTMLInputElement}} */ event) => setSearch(event.currentTarget.value)}
    />
    <${Choice}
      name="stream"
      options=${{ "": html`stdout <small>${size(stdoutBytes)}</small>`, stderr: html`stderr <small>${size(stderrBytes)}</small>` }}
    />
  `;
  return html`
    <${Card} title=${`Log of ${taskOf(container)}`} aside=${tools}>
      <${Tail} key=${path} path=${path} length=${stream === "stderr" ? stderrBytes : stdoutBytes} search=${search} />
    <//>
  `;
}

/** @param {{path: string, length: number, search: string}} props */
function Tail({ path, length, search }) {
  const { text, cut, problem } = useTail(path, length);
  const pane = useRef(/** @type {HTMLElement | null} */ (null));
  const following = useRef(true);
  const { shown, matches } = useMemo(() => found(text.replace(COLOURS, ""), search), [text, search]);
  useLayoutEffect(() => {
    if (following.current) {
      pane.current?.scrollTo(0, pane.current.scrollHeight);
    }
  }, [shown]);
  const scrolled = (
    /** @type {{currentTarget: HTMLElement}} */ { currentTarget: { scrollHeight, scrollTop, clientHeight } },
  ) => {
    following.current = scrollHeight - scrollTop - clientHeight < 20;
  };
  const notes = [
    problem,
    search && `Found in ${counted(matches, "line")}.`,
    cut && `Only the last ${size(TAIL_BYTES)} are here; 'weft logs' has more.`,
  ];
  return html`
    <pre class="log" ref=${pane} tabindex="0" role="log" aria-live="off" onScroll=${scrolled}>
${text ? shown : html`<span class="muted">It is empty.</span>`}</pre>
    <small>${notes.filter(Boolean).join(" ")}</small>
  `;
}

/**
 * Reads more of the log whenever it has grown. The log's length comes with the view.
 * @param {string} path
 * @param {number} length
 */
function useTail(path, length) {
  const [tail, setTail] = useState({ text: "", offset: 0, cut: false, problem: "", final: false });
  const reader = useMemo(() => ({ busy: false, decoder: new TextDecoder() }), []);
  useEffect(() => {
    if (reader.busy || tail.final || tail.offset >= length) {
      return;
    }
    reader.busy = true;
    const from = Math.max(tail.offset, length - TAIL_BYTES);
    const pause = () => new Promise((resume) => setTimeout(resume, RETRY_MILLIS));
    call(`${path}?offset=${from}&limit=${length - from}`)
      .then((response) => response.arrayBuffer())
      .then(async (bytes) => {
        const text = (from === tail.offset ? tail.text : "") + reader.decoder.decode(bytes, { stream: true });
        await (bytes.byteLength === 0 && pause());
        return {
          ...tail,
          text: text.slice(-TAIL_BYTES),
          offset: from + bytes.byteLength,
          cut: length > TAIL_BYTES,
          problem: "",
        };
      })
      .catch(async (failure) => {
        const final = failure instanceof Refusal && !failure.retriable;
        await (!final && pause());
        return {
          ...tail,
          final,
          problem: `The log cannot be read${failure instanceof Refusal ? `: ${failure.message}` : " just now"}.`,
        };
      })
      .then((next) => {
        reader.busy = false;
        setTail(next);
      });
  }, [tail, length]);
  return tail;
}

/**
 * Returns the lines that contain the search text, with each match marked.
 * @param {string} text
 * @param {string} search
 */
function found(text, search) {
  if (!search) {
    return { shown: text, matches: 0 };
  }
  const pattern = new RegExp(`(${search.replace(/[^\w\s]/g, (sign) => (sign < "\x80" ? `\\${sign}` : sign))})`, "i");
  const lines = text.split("\n").filter((line) => pattern.test(line));
  const parts = lines.join("\n").split(pattern);
  const marked = parts.slice(0, 2 * MAX_MARKS).map((part, index) => (index % 2 ? html`<mark>${part}</mark>` : part));
  return { shown: [...marked, parts.slice(2 * MAX_MARKS).join("")], matches: lines.length };
}
