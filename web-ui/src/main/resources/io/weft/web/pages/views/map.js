import { useMemo } from "preact/hooks";
import { colourOf, keepColoursOf } from "../core/colours.js";
import { amount, counted, percent } from "../core/format.js";
import { html } from "../core/html.js";
import { parameter, refine } from "../core/router.js";
import { Chip, Choice, chosenResource, isFiltered, ResourceChoice, Search } from "../parts/filters.js";
import { Pager } from "../parts/table.js";
import { appsIn, Badge, Empty, Heading, nodeLink, toneOf } from "../parts/widgets.js";

/** Blocks are measured in thousandths of their node. */
const WHOLE = 1000;
const LEGEND = 12;
const DENSE_ABOVE_NODES = 60;
const byName = new Intl.Collator("en", { numeric: true }).compare;

/** @param {Props<MapView>} props */
export function ClusterMap({ view }) {
  const inOrder = view.nodes.items.toSorted((one, other) => byName(one.rack, other.rack) || byName(one.id, other.id));
  const racks = Map.groupBy(inOrder, (tile) => tile.rack);
  const dense = view.nodes.items.length > DENSE_ABOVE_NODES;
  keepColoursOf(view.nodes.items.flatMap((tile) => tile.blocks.map(({ key }) => key)));
  return html`
    <${Heading} title="Cluster map">
      <${Chip} name="rack" /><${Search} label="Find nodes" />
      <${Choice} name="by" options=${{ "": "By app", queue: "By queue" }} /><${ResourceChoice} />
    <//>
    ${racks.size > 0 && html`<${Legend} view=${view} />`}
    <div class=${dense ? "racks dense" : "racks"}>
      ${[...racks].map(
        ([rack, tiles]) =>
          html` <section class="card rack" key=${rack} aria-label=${rack}>
            <header>
              <h2>
                <button class="plain" title="Show only this rack" onClick=${() => refine({ rack })}>${rack}</button>
              </h2>
              <small>${rackSummary(tiles)}</small>
            </header>
            <div class="tiles">
              ${tiles.map((tile) => html`<${NodeTile} key=${tile.id} tile=${tile} names=${view.names} dense=${dense} />`)}
            </div>
          </section>`,
      )}
    </div>
    ${racks.size === 0 && (isFiltered("q", "rack") ? html`<${Empty} title="No node matches" />` : html`<${Empty} title="No node has joined yet">Start one with <code>weft start nm</code>.<//>`)}
    <${Pager} listing=${view.nodes} />
  `;
}

/** @param {Tile[]} tiles */
function rackSummary(tiles) {
  const containers = tiles.reduce((sum, tile) => sum + tile.containers, 0);
  return `${counted(tiles.length, "node")} · ${counted(containers, "container")}`;
}

/** @param {{view: MapView}} props */
function Legend({ view: { nodes, names, merged } }) {
  /** @type {Map<string, number>} */
  const sizes = new Map();
  nodes.items.forEach((tile) =>
    tile.blocks.forEach(({ key, size }) => key && sizes.set(key, (sizes.get(key) ?? 0) + size)),
  );
  const largest = [...sizes]
    .sort((one, other) => other[1] - one[1])
    .slice(0, LEGEND)
    .map(([key]) => key);
  return html`
    <div class="legend">
      ${largest.sort().map((key) => html`<a class="quiet" href=${names[key] ? `/apps/${key}` : appsIn(key)}><i style=${{ background: colourOf(key) }}></i>${names[key] ?? key}</a>`)}
      ${sizes.size > LEGEND && html`<span>and others</span>`}
      <small
        >${sizes.size ? "A block is what a container was allocated, and its solid part is in use." : "Nothing runs. Containers appear here as blocks."}${merged && " Blocks are merged; pick a rack to see each."}</small
      >
    </div>
  `;
}

/** @param {{tile: Tile, names: MapView["names"], dense: boolean}} props */
function NodeTile({ tile, names, dense }) {
  const resource = chosenResource();
  const byQueue = parameter("by") === "queue";
  // Redraw a tile only if it has changed. Most nodes have not, and an app's name never changes.
  return useMemo(() => {
    const held = `${amount(tile.allocated, resource)} of ${amount(tile.capacity, resource)}`;
    return html`
      <div class=${`tile ${toneOf(tile.state)}`} title=${`${tile.id}: ${tile.state.toLowerCase()}, ${held}`}>
        <header>
          ${nodeLink(tile.id)}${!dense && tile.state !== "HEALTHY" && html`<${Badge} state=${tile.state} />`}${!dense && html`<small>${held}</small>`}
        </header>
        <div class="blocks">${tile.blocks.map((block) => blockOf(block, tile, names, byQueue))}</div>
      </div>
    `;
  }, [tile, resource, dense]);
}

/**
 * @param {Block} block
 * @param {Tile} tile
 * @param {MapView["names"]} names
 * @param {boolean} byQueue
 */
function blockOf({ key, app, count, size, used }, tile, names, byQueue) {
  const name = app ? names[app] : key || "others";
  const share = size > 0 ? `, using ${Math.round((100 * used) / size)}%` : "";
  const href = app ? `/apps/${app}` : key ? appsIn(key) : `/nodes/${encodeURIComponent(tile.id)}`;
  return html`
    <a
      tabindex="-1"
      href=${href}
      data-name=${name}
      title=${`${name}${app && byQueue ? ` in ${key}` : ""}: ${counted(count, "container")}${share}`}
      style=${{ width: percent(size, WHOLE), "--colour": key ? colourOf(key) : "var(--muted)", "--used": percent(used, size) }}
    ></a>
  `;
}
