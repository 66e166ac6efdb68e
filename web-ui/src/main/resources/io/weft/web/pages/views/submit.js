import { useState } from "preact/hooks";
import { lastChange } from "../app/changes.js";
import { size } from "../core/format.js";
import { html } from "../core/html.js";
import { go, parameter } from "../core/router.js";
import { call, post } from "../core/session.js";
import { Confirmation, Field, Problem, useWork } from "../parts/action.js";
import { Choice } from "../parts/filters.js";
import { Heading } from "../parts/widgets.js";

/** A browser can hash a file only in one piece. */
const MAX_FILE_BYTES = 2 ** 29;
const SAMPLE = `name: hello
tasks:
  greet:
    command: [sh, -c, "echo hello from $WEFT_INDEX; sleep 10"]
    count: 4
`;

/** @param {Props<unknown>} props */
export function Submit({ caller }) {
  const jar = parameter("what") === "jar";
  const [asked, setAsked] = useState(/** @type {FormData | null} */ (null));
  const [scheduled, setScheduled] = useState(/** @type {{name: string, nextAtMillis: number | null} | null} */ (null));
  const { submit } = useWork(async (fields) => setAsked(fields));
  const label = jar ? "Deploy" : "Submit";
  /** @type {import("../parts/action.js").Work} */
  const send = async (_, key) => {
    const change = await (jar ? deploy : submitSpec)(asked ?? new FormData(), key, caller);
    if (change.schedule) {
      setAsked(null);
      return setScheduled(change.schedule);
    }
    lastChange.set(change);
    return go(`/apps/${change.id}`);
  };
  return html`
    <${Heading} title="Submit"><${Choice} name="what" options=${{ "": "A spec", jar: "A jar" }} /><//>
    <form class="card form" key=${label} onSubmit=${submit}>
      ${jar ? html`<${JarFields} />` : html`<${SpecFields} />`}
      ${scheduled && html`<p role="status">${outlook(scheduled)}</p>`}
      <div class="row end"><button class="primary">${label}</button></div>
    </form>
    ${
      asked &&
      html` <${Confirmation}
        label=${label}
        question=${jar ? `Deploy ${asked.get("name")}?` : "Submit this spec?"}
        work=${send}
        onClose=${() => setAsked(null)}
      >
        <p>
          It runs as your app. Services under the name of a live app of yours replace that app's, in a rolling update.
        </p>
      <//>`
    }
  `;
}

/** @param {{name: string, nextAtMillis: number | null}} schedule */
function outlook({ name, nextAtMillis }) {
  const next =
    nextAtMillis === null ? "It is paused" : `Its next run is due at ${new Date(nextAtMillis).toLocaleString()}`;
  return `The schedule ${name} is set. ${next}.`;
}

function SpecFields() {
  const [spec, setSpec] = useState(SAMPLE);
  const [problem, setProblem] = useState("");
  /** @param {{currentTarget: HTMLInputElement}} event */
  const open = async ({ currentTarget: { files } }) => {
    try {
      setSpec(files?.[0] ? await textOf(files[0]) : spec);
      setProblem("");
    } catch {
      setProblem(`${files?.[0].name} is not text of up to 1 MiB in UTF-8 or UTF-16`);
    }
  };
  return html`
    <label
      >The spec, in YAML or JSON
      <textarea
        name="spec"
        rows="16"
        required
        spellcheck=${false}
        value=${spec}
        onInput=${(/** @type {{currentTarget: HTMLTextAreaElement}} */ event) => setSpec(event.currentTarget.value)}
      ></textarea>
    </label>
    <${Problem} text=${problem} />
    <div class="halves">
      <${Field} label="Or open one" type="file" accept=".yaml,.yml,.json" onChange=${open} />
      <${Field} label="The files and jars that it names" name="files" type="file" multiple />
    </div>
  `;
}

function JarFields() {
  return html`
    <div class="halves">
      <${Field} label="Jar" name="files" type="file" accept=".jar" required />
      <${Field} label="Verticle" name="verticle" placeholder="com.example.Api" required />
      <${Field} label="Name" name="name" required hint="The same name again is a rolling update." />
      <${Field} label="Instances" name="instances" type="number" min="0" placeholder="as many as it has, or 1" />
      <${Field} label="Memory" name="memory" defaultValue="256MiB" required />
      <${Field} label="Cpus" name="cpus" defaultValue="0.5" required />
      <${Field} label="Queue" name="queue" placeholder="as the scheduler chooses" />
      <${Field} label="Ports" name="ports" placeholder="http, admin" />
    </div>
    <label>Its config, in JSON<textarea name="config" rows="4" spellcheck=${false} placeholder="{}"></textarea></label>
  `;
}

/**
 * @param {FormData} fields
 * @param {string} key
 */
async function submitSpec(fields, key) {
  const files = fields.getAll("files").flatMap((file) => (file instanceof File && file.name ? [file] : []));
  const attached = await Promise.all(files.map(async (file) => ["file", `${await upload(file)}:${file.name}`]));
  return post(`/apps?${new URLSearchParams(attached)}`, String(fields.get("spec")), key);
}

/**
 * @param {FormData} fields
 * @param {string} key
 * @param {Caller} caller
 */
async function deploy(fields, key, caller) {
  const text = (/** @type {string} */ name) => String(fields.get(name)).trim();
  const jar = /** @type {File} */ (fields.get("files"));
  const service = {
    verticle: text("verticle"),
    instances: text("instances") ? Number(text("instances")) : undefined,
    memory: text("memory"),
    cpus: text("cpus"),
    ports: text("ports")
      .split(/[\s,]+/)
      .filter(Boolean),
    config: configOf(text("config") || "{}"),
    jar: { name: jar.name, sha256: await upload(jar) },
  };
  const services = { [await serviceName(text("name"), service.verticle, caller)]: service };
  return post("/apps", { name: text("name"), queue: text("queue") || undefined, services }, key);
}

/**
 * An update keeps the name that the service has.
 * @param {string} name
 * @param {string} verticle
 * @param {Caller} caller
 */
async function serviceName(name, verticle, caller) {
  /** @type {AppReport[]} */
  const apps = await (await call("/api/v1/apps")).json();
  const named = apps.filter((app) => app.name === name && app.rollout && app.finishedAtMillis === null);
  const live =
    named.find((app) => app.user === caller.user) ??
    named.find((app) => app.group !== null && caller.groups.includes(app.group));
  const services = live?.rollout?.services ?? [];
  if (services.length > 1) {
    throw new Error(`${name} has several services; update it with a spec`);
  }
  return services[0]?.name ?? /(?:^|[.$])(\w{1,60})$/.exec(verticle)?.[1].toLowerCase() ?? "verticle";
}

/** @param {string} json */
function configOf(json) {
  try {
    return JSON.parse(json);
  } catch (failure) {
    throw new Error(`the config is not JSON: ${failure instanceof Error && failure.message}`, { cause: failure });
  }
}

/**
 * Uploads a file, and returns its SHA-256.
 * @param {File} file
 */
async function upload(file) {
  if (file.size > MAX_FILE_BYTES) {
    throw new Error(`${file.name} is over this page's limit of ${size(MAX_FILE_BYTES)}; use the weft command`);
  }
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", await file.arrayBuffer()));
  const sha256 = [...digest].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  await call(`/api/v1/uploads/${sha256}`, { method: "PUT", body: file, signal: null });
  return sha256;
}

/** @param {File} file */
async function textOf(file) {
  if (file.size > 2 ** 20) {
    throw new RangeError();
  }
  const bytes = new Uint8Array(await file.arrayBuffer());
  return new TextDecoder({ 0xff: "utf-16le", 0xfe: "utf-16be" }[bytes[0]] ?? "utf-8", { fatal: true }).decode(bytes);
}
