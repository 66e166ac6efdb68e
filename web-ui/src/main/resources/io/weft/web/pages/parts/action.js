import { useEffect, useRef, useState } from "preact/hooks";
import { html } from "../core/html.js";
import { describe } from "../core/session.js";

/** @typedef {(fields: FormData, key: string) => Promise<unknown>} Work `key` is the same in each try of one form */

/**
 * A form's submit handler, with whether it is under way and why it last failed.
 * @param {Work} work
 */
export function useWork(work) {
  const [state, setState] = useState({ busy: false, problem: "" });
  const [key] = useState(() => crypto.getRandomValues(new Uint32Array(4)).join("-"));
  /** @param {SubmitEvent} event */
  const submit = async (event) => {
    event.preventDefault();
    setState({ busy: true, problem: "" });
    try {
      await work(new FormData(/** @type {HTMLFormElement} */ (event.currentTarget)), key);
      setState({ busy: false, problem: "" });
    } catch (failure) {
      setState({ busy: false, problem: describe(failure) });
    }
  };
  return { ...state, submit };
}

/** @typedef {{label: string, question: string, work: Work, danger?: boolean, children?: Markup}} Question */

/**
 * A button that asks before it acts.
 * @param {Question} props
 */
export function Action(props) {
  const [open, setOpen] = useState(false);
  return html`
    <button class=${props.danger ? "danger" : ""} onClick=${() => setOpen(true)}>${props.label}</button>
    ${open && html`<${Confirmation} ...${props} onClose=${() => setOpen(false)} />`}
  `;
}

/** @param {Question & {onClose: () => void}} props */
export function Confirmation({ label, question, work, danger, children, onClose }) {
  const dialog = useRef(/** @type {HTMLDialogElement | null} */ (null));
  const { busy, problem, submit } = useWork((fields, key) => work(fields, key).then(() => dialog.current?.close()));
  useEffect(() => dialog.current?.showModal(), []);
  return html`
    <dialog ref=${dialog} onClose=${onClose} aria-label=${question}>
      <form onSubmit=${submit}>
        <h2>${question}</h2>
        ${children}
        <${Problem} text=${problem} />
        <div class="row end">
          <button type="button" onClick=${() => dialog.current?.close()}>Cancel</button>
          <button class=${danger ? "primary danger" : "primary"} disabled=${busy}>${label}</button>
        </div>
      </form>
    </dialog>
  `;
}

/** @param {{text: string}} props */
export function Problem({ text }) {
  return text && html`<p class="banner bad" role="alert">${text}</p>`;
}

/** @param {{label: string, hint?: string} & Record<string, unknown>} props the rest go to the input */
export function Field({ label, hint, ...input }) {
  return html`<label
    >${label}<input autocomplete="off" spellcheck=${false} ...${input} />${hint && html`<small>${hint}</small>`}</label
  >`;
}
