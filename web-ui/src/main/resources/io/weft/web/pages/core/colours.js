const HUES = [255, 60, 165, 345, 305, 100, 215, 30, 135, 190];

/** @type {Map<string, number>} */
const indexes = new Map();

/**
 * Gives each key the first free colour, so that the colours on one screen differ. A hash would not ensure that.
 * @param {string} key an app's id or a queue's path
 */
export function colourOf(key) {
  let index = indexes.get(key);
  if (index === undefined) {
    const taken = new Set(indexes.values());
    for (index = 0; taken.has(index);) {
      index++;
    }
    indexes.set(key, index);
  }
  return `oklch(${Math.floor(index / HUES.length) % 2 ? 0.74 : 0.64} 0.14 ${HUES[index % HUES.length]})`;
}

/**
 * Frees the colours of all other keys.
 * @param {string[]} keys
 */
export function keepColoursOf(keys) {
  const kept = new Set(keys);
  indexes.forEach((_, key) => kept.has(key) || indexes.delete(key));
}
