import { localStore } from "../../app-context.js";
import { parseRgb } from "../../looks.js";

/** @typedef {{name: string, colour: string}} Identity */

/** Light enough for dark text, and distinct from every look's water. */
export const COLORS = {
  Coral: "#ff9a86",
  Amber: "#ffc15e",
  Lemon: "#f2ea7a",
  Lime: "#b2e876",
  Sky: "#9fd4ff",
  Violet: "#c7adff",
  Rose: "#ffa6d4",
};

const ADJECTIVES = "Brisk Calm Curious Dapper Drowsy Gentle Jolly Lucky Merry Nimble Quiet Shy Sleek Sunny Swift Wily";
const NOUNS = "Beaver Carp Coot Crane Duck Egret Frog Heron Koi Minnow Newt Otter Snail Swan Toad Turtle";

/** @param {string[]} choices */
const pickRandom = (choices) => choices[Math.floor(Math.random() * choices.length)];

/**
 * Returns the name and color that this browser uses in every room. The first call generates and stores them.
 * @returns {Identity}
 */
export function loadIdentity() {
  const name = `${pickRandom(ADJECTIVES.split(" "))} ${pickRandom(NOUNS.split(" "))}`;
  const identity = localStore.read("identity") ?? { name, colour: pickRandom(Object.values(COLORS)) };
  saveIdentity(identity);
  return identity;
}

/**
 * Stores `identity` for all rooms.
 * @param {Identity} identity
 */
export const saveIdentity = (identity) => localStore.write("identity", identity);

/**
 * Sets `--color` on `element`, and a `--label-color` that contrasts with it. Returns `element`.
 * @param {HTMLElement} element
 * @param {string} color "#rrggbb"
 */
export function applyColor(element, color) {
  const [red, green, blue] = parseRgb(color);
  element.style.setProperty("--color", color);
  element.style.setProperty("--label-color", 0.3 * red + 0.59 * green + 0.11 * blue > 128 ? "#04202e" : "#fff");
  return element;
}
