import { counted, number } from "../core/format.js";
import { html } from "../core/html.js";
import { parameter, refine } from "../core/router.js";
import { Bar } from "../parts/widgets.js";

const [WIDTH, HEIGHT, ACROSS, DOWN] = [190, 72, 250, 86];

/**
 * Draws the groups of tasks, each to the right of the groups that it waits for.
 * @param {{groups: Group[]}} props
 */
export function Graph({ groups }) {
  const places = placesOf(groups);
  const width = Math.max(...[...places.values()].map(({ x }) => x)) + WIDTH;
  const height = Math.max(...[...places.values()].map(({ y }) => y)) + HEIGHT;
  const edges = groups.flatMap(({ name, after }) =>
    after.map((earlier) => curve(places.get(earlier), places.get(name))),
  );
  return html`
    <div class="scroll">
      <div class="graph" style=${{ width: `${width}px`, height: `${height}px` }}>
        <svg width=${width} height=${height} aria-hidden="true">${edges.map((path) => html`<path d=${path} />`)}</svg>
        ${groups.map(
          ({ name, after, count, live, succeeded, failed }) =>
            html` <button
              title=${after.length ? `after ${after.join(", ")}` : undefined}
              aria-pressed=${parameter("task") === name}
              onClick=${() => refine({ task: parameter("task") === name ? "" : name })}
              style=${{ left: `${places.get(name)?.x}px`, top: `${places.get(name)?.y}px`, width: `${WIDTH}px`, height: `${HEIGHT}px` }}
            >
              <b>${name}</b>
              <${Bar} whole=${count} parts=${{ good: succeeded, busy: live }} />
              <small
                >${number(succeeded)} of ${number(count)} done${failed > 0 && ` · ${counted(failed, "failure")}`}</small
              >
            </button>`,
        )}
      </div>
    </div>
  `;
}

/** @typedef {{x: number, y: number}} Place */

/** @param {Group[]} groups */
function placesOf(groups) {
  /** @type {Map<string, Place>} */
  const places = new Map();
  const ordered = groups.some(({ after }) => after.length > 0);
  /** @type {(group: Group) => Place} */
  const place = (group) => {
    const known = places.get(group.name);
    if (known) {
      return known;
    }
    // A user's master names no order, so its groups are drawn in the order in which they began.
    const earlier = ordered ? groups.filter(({ name }) => group.after.includes(name)).map(place) : [...places.values()];
    const x = Math.max(0, ...earlier.map((each) => each.x + ACROSS));
    const found = { x, y: DOWN * [...places.values()].filter((each) => each.x === x).length };
    places.set(group.name, found);
    return found;
  };
  groups.forEach(place);
  return places;
}

/**
 * @param {Place} [from]
 * @param {Place} [to]
 */
function curve(from, to) {
  if (!from || !to) {
    return "";
  }
  const [x, y, endY] = [from.x + WIDTH, from.y + HEIGHT / 2, to.y + HEIGHT / 2];
  return `M${x} ${y}C${x + 30} ${y} ${to.x - 30} ${endY} ${to.x - 2} ${endY}m-5 -4l5 4l-5 4`;
}
