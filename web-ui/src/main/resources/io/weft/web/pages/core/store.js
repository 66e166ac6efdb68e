import { useLayoutEffect, useState } from "preact/hooks";

/**
 * A value that components follow.
 * @template T
 */
export class Store {
  /** @type {Set<(value: T) => void>} */
  listeners = new Set();

  /** @param {T} value */
  constructor(value) {
    this.value = value;
  }

  /** @param {T} value */
  set(value) {
    this.value = value;
    this.listeners.forEach((listener) => listener(value));
  }
}

/**
 * @template T
 * @param {Store<T>} store
 */
export function useStore(store) {
  const [, show] = useState(store.value);
  useLayoutEffect(() => {
    store.listeners.add(show);
    return () => store.listeners.delete(show);
  }, [store]);
  return store.value;
}
