import { number } from "../core/format.js";
import { html } from "../core/html.js";
import { parameter, refine } from "../core/router.js";

/**
 * @template T
 * @typedef {object} Column
 * @property {Markup} title
 * @property {(item: T) => Markup} cell
 * @property {string} [sort] its first order, with a minus for the largest first
 * @property {string} [style] "number", "wide", or "minor" for one that a narrow screen drops
 */

/**
 * @template T
 * @param {{columns: Column<T>[], items: T[], keyOf?: (item: T) => unknown}} props
 */
export function Table({ columns, items, keyOf }) {
  return html`
    <div class="scroll">
      <table>
        <thead>
          <tr>
            ${columns.map((column) => html`<${Header} ...${column} />`)}
          </tr>
        </thead>
        <tbody>
          ${items.map(
            (item) =>
              html`<tr key=${keyOf?.(item)}>
                ${columns.map(({ cell, style }) => html`<td class=${style}>${cell(item)}</td>`)}
              </tr>`,
          )}
        </tbody>
      </table>
    </div>
  `;
}

/** @param {Column<unknown>} props */
function Header({ title, sort, style }) {
  if (!sort) {
    return html`<th class=${style}>${title}</th>`;
  }
  const reverse = sort.startsWith("-") ? sort.slice(1) : `-${sort}`;
  const now = parameter("sort");
  const direction = now.startsWith("-") ? "descending" : "ascending";
  return html`
    <th class=${style} aria-sort=${now === sort || now === reverse ? direction : undefined}>
      <button class="plain" onClick=${() => refine({ sort: now === sort ? reverse : sort })}>${title}</button>
    </th>
  `;
}

/** @param {{listing: Listing<unknown>}} props */
export function Pager({ listing: { total, offset, pageSize, items } }) {
  return (
    total > pageSize &&
    html`
      <div class="pager">
        ${number(offset + 1)}–${number(offset + items.length)} of ${number(total)}
        <button disabled=${offset === 0} onClick=${() => refine({ offset: Math.max(0, offset - pageSize) })}>
          Previous
        </button>
        <button disabled=${offset + pageSize >= total} onClick=${() => refine({ offset: offset + pageSize })}>
          Next
        </button>
      </div>
    `
  );
}
