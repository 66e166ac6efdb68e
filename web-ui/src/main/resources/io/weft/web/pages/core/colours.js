const HUES = [255, 60, 165, 345, 305, 100, 215, 30, 135, 190];

/** @type {Map<string, number>} */
const turns = new Map();

/**
 * Each takes the first colour that is free, so that those on one screen differ, which a hash would not promise.
 * @param {string} key an app's id or a queue's path
 */
export function colourOf(key) {
  let turn = turns.get(key);
  if (turn === undefined) {
    const taken = new Set(turns.values());
    for (turn = 0; taken.has(turn);) {
      turn++;
    }
    turns.set(key, turn);
  }
  return `oklch(${Math.floor(turn / HUES.length) % 2 ? 0.74 : 0.64} 0.14 ${HUES[turn % HUES.length]})`;
}

/**
 * Frees all others.
 * @param {string[]} keys
 */
export function keepColoursOf(keys) {
  const kept = new Set(keys);
  turns.forEach((_, key) => kept.has(key) || turns.delete(key));
}
