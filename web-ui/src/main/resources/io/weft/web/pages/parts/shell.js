import { useEffect } from "preact/hooks";
import { time } from "../core/format.js";
import { html } from "../core/html.js";
import { useLive } from "../core/live.js";
import { go, route } from "../core/router.js";
import { manager, signOut } from "../core/session.js";
import { useStore } from "../core/store.js";
import { switchTheme, theme } from "../core/theme.js";
import { App } from "../app/page.js";
import { Apps } from "../views/apps.js";
import { Events } from "../views/events.js";
import { ClusterMap } from "../views/map.js";
import { Node } from "../views/node.js";
import { Nodes } from "../views/nodes.js";
import { Overview } from "../views/overview.js";
import { Queues } from "../views/queues.js";
import { Submit } from "../views/submit.js";
import { Empty } from "./widgets.js";

/** Each icon is the path of a 24 by 24 outline. */
const SECTIONS = [
  { name: "overview", href: "/", title: "Overview", icon: "M4 19V5M4 19h16M8 15l4-5 3 3 5-6" },
  { name: "map", href: "/map", title: "Map", icon: "M4 4h7v7H4zM15 4h5v7h-5zM4 15h4v5H4zM12 15h8v5h-8z" },
  { name: "queues", href: "/queues", title: "Queues", icon: "M4 5h12M7 5v14h13M7 12h10" },
  { name: "apps", href: "/apps", title: "Apps", icon: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9" },
  { name: "nodes", href: "/nodes", title: "Nodes", icon: "M4 5h16v6H4zM4 14h16v6H4zM8 8h.01M8 17h.01" },
  { name: "events", href: "/events", title: "Events", icon: "M12 3a9 9 0 100 18 9 9 0 000-18zM12 7v5l3 2" },
  { name: "submit", href: "/submit", title: "Submit", icon: "M12 5v14M5 12h14" },
];

/** @type {Record<string, (props: Props<any>) => Markup>} */
const VIEWS = {
  overview: Overview,
  map: ClusterMap,
  queues: Queues,
  apps: Apps,
  app: App,
  nodes: Nodes,
  node: Node,
  events: Events,
  submit: Submit,
};

export function Shell() {
  const url = useStore(route);
  const [, first, id] = url.pathname.split("/");
  const section = SECTIONS.find(({ name }) => name === first) ?? SECTIONS[0];
  const view = id ? section.name.slice(0, -1) : section.name;
  const stream = `/internal/v1/views/${view}?id=${id ?? ""}&`;
  const { path, shown, refusal, stale } = useLive(stream + url.searchParams);
  const arrived = path.startsWith(stream);
  useEffect(() => {
    document.title = `${id ?? section.title} · Weft`;
  }, [id, section]);
  useEffect(() => {
    addEventListener("keydown", shortcut);
    return () => removeEventListener("keydown", shortcut);
  }, []);
  return html`
    <button class="skip" onClick=${() => document.querySelector("main")?.focus()}>Skip to the content</button>
    <${Sidebar} section=${section} shown=${shown} stale=${stale} />
    <main tabindex="-1" class=${stale ? "stale" : ""}>
      ${stale && html`<p class="banner bad" role="alert"><strong>This view is stale.</strong> Since ${time(stale.sinceMillis)}, ${stale.reason}. Looking for the active ResourceManager…</p>`}
      ${!stale && manager() !== location.origin && html`<p class="banner">This page now talks to another ResourceManager. To reload it, <a href=${manager() + url.pathname + url.search}>open it there</a>.</p>`}
      ${arrived && refusal && html`<${Empty} title="Nothing to show">${refusal}<//>`}
      ${arrived && !refusal && html`<${VIEWS[view]} key=${url.pathname} ...${shown} />`}
    </main>
  `;
}

/** @param {{section: object, shown?: Props<unknown>, stale?: object}} props */
function Sidebar({ section, shown, stale }) {
  const dark = useStore(theme) === "dark";
  return html`
    <aside>
      <a class="brand" href="/"
        ><img src="/ui/icon.svg" alt="" /><span><b>Weft</b><small>${shown?.cluster.name}</small></span></a
      >
      <nav aria-label="Sections">
        ${SECTIONS.map(
          (each, index) =>
            html` <a
              href=${each.href}
              aria-current=${each === section ? "page" : undefined}
              aria-keyshortcuts=${index + 1}
            >
              <svg viewBox="0 0 24 24" aria-hidden="true"><path d=${each.icon} /></svg>${each.title}<kbd
                aria-hidden="true"
                >${index + 1}</kbd
              >
            </a>`,
        )}
      </nav>
      <footer>
        <p class=${`pulse ${stale || !shown ? "bad" : "good"}`}>${stale || !shown ? "Connecting" : "Live"}</p>
        ${shown && html`<p>${shown.caller.user} <small>${shown.caller.role}</small></p>`}
        <button class="plain" onClick=${switchTheme}>${dark ? "Light" : "Dark"} theme</button>
        <button class="plain" onClick=${() => signOut()}>Sign out</button>
      </footer>
    </aside>
  `;
}

/** @param {KeyboardEvent} event */
function shortcut(event) {
  const typing = event.target instanceof Element && event.target.closest("input, textarea, select, dialog");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) {
    return;
  }
  const search = document.querySelector("input[type=search]");
  const section = SECTIONS[Number(event.key) - 1];
  if (event.key === "/" && search instanceof HTMLElement) {
    event.preventDefault();
    search.focus();
  } else if (section) {
    go(section.href);
  }
}
