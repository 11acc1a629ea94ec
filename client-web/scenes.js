/**
 * A starting scene. Its log is scenes/NAME.jsonl, and its picture the symbol NAME in scenes/pictures.svg.
 * @typedef {{name: string, title: string, caption: string, hasWave: boolean}} Scene
 */

/** The scenes that the lobby offers. @type {Scene[]} */
export const SCENES = [
  {
    name: "harbour",
    title: "Harbour",
    caption: "A swell breaks on the wall, and fans out gently through the gap.",
    hasWave: true,
  },
  {
    name: "double-slit",
    title: "Double slit",
    caption: "Two gaps make two waves, which add up and cancel out in rays.",
    hasWave: true,
  },
  {
    name: "parabolic-mirror",
    title: "Parabolic mirror",
    caption: "A curved shore gathers a straight wave into a single point.",
    hasWave: true,
  },
  { name: "rainy-day", title: "Rainy day", caption: "Soft rain among a few green islands.", hasWave: false },
];
