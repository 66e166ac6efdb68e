import { Store } from "./store.js";

/** The URL holds all that a view shows, so every view can be bookmarked and shared. */
export const route = new Store(new URL(location.href));

/** @param {string} href */
export function go(href) {
  history.pushState(null, "", href);
  route.set(new URL(location.href));
  scrollTo(0, 0);
}

/**
 * @param {string} name
 * @param {string} [fallback]
 */
export function parameter(name, fallback = "") {
  return route.value.searchParams.get(name) ?? fallback;
}

/**
 * Changes what the view shows. Any change but paging goes back to the first page.
 * @param {Record<string, string | number>} changes
 */
export function refine(changes) {
  const url = new URL(route.value);
  for (const [name, value] of Object.entries({ offset: 0, ...changes })) {
    if (value) {
      url.searchParams.set(name, String(value));
    } else {
      url.searchParams.delete(name);
    }
  }
  history.replaceState(null, "", url.pathname + url.search);
  route.set(url);
}

addEventListener("popstate", () => route.set(new URL(location.href)));
addEventListener("click", (event) => {
  const href = event.target instanceof Element && event.target.closest("a")?.getAttribute("href");
  if (href && href.startsWith("/") && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey)) {
    event.preventDefault();
    go(href);
  }
});
