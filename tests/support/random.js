/** Returns a deterministic `Math.random`: a 32-bit linear congruential generator. */
export function seededRandom(seed) {
  let state = Math.imul(seed, 0x9e3779b9);
  return () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}
