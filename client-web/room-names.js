// Generated room names, and the titles that pages show for them.
import { generateToken } from "./app-context.js";
import { SCENES } from "./scenes.js";

const GENERATED_NAME_PATTERN = /^(.+)-([0-9a-f]{20})$/;

/**
 * Returns `prefix` with an unguessable suffix of 80 random bits.
 * @param {string} prefix a scene's name, or "pond"
 */
export const generateRoomName = (prefix) => `${prefix}-${generateToken().slice(0, 20)}`;

/**
 * Returns the scene whose name is the prefix of the generated name `room`, if there is one.
 * @param {string} room
 */
export const findScene = (room) => SCENES.find(({ name }) => name === GENERATED_NAME_PATTERN.exec(room)?.[1]);

/**
 * Returns the display title of `room`: a short form of a generated name, or else the name itself.
 * @param {string} room
 */
export function getTitle(room) {
  const [, prefix, suffix] = GENERATED_NAME_PATTERN.exec(room) ?? [];
  return findScene(room)?.title ?? (prefix === "pond" ? `Pond ${suffix.slice(0, 4)}` : room);
}
