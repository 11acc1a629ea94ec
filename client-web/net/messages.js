// Types of the JSON messages in proto/wire.md.

/** The value that `hello.protocol` must have. */
export const PROTOCOL_VERSION = 1;

/**
 * @typedef {object} PondSettings
 * @property {string} look
 * @property {number} damping
 * @property {boolean} paused
 * @property {{on: boolean, rate: number, power: number}} rain
 */

/**
 * @typedef {{type: "hello", protocol: number, width: number, height: number, tick: number} & PondSettings} HelloMessage
 */

/** @typedef {"view" | "play" | "own"} Role */
/** @typedef {{visibility: "public" | "unlisted" | "private", guests: "view" | "play", locked: boolean}} AccessPolicy */
/** @typedef {{type: "you", person: number, role: Role} & AccessPolicy} YouMessage */
/** @typedef {{person: number, name: string, colour: string}} Person */

/**
 * Position and size as seen from the front, in any consistent unit.
 * @typedef {{name: string, x: number, y: number, width: number, height: number, rotation: number,
 *   trim_ms: number}} WallScreen
 */
/** @typedef {Record<"columns" | "rows" | "screen_width" | "screen_height" | "gap_x" | "gap_y", number>} WallGrid */

/**
 * @typedef {object} WallLayout
 * @property {WallScreen[]} screens
 * @property {WallGrid} [grid]
 * @property {number} delay_ms
 * @property {number} idle_rain_seconds
 * @property {string} [qr_screen]
 * @property {string} show "water", "names" or "pattern"
 */

/** @typedef {{type: "timeline", last_tick: number, ticks_per_stretch: number, activity: number[]}} Timeline */
/** @typedef {{tick: number, playing: boolean, speed: number, loop: boolean, skip_idle: boolean}} PlaybackState */

/**
 * @typedef {HelloMessage
 *   | {type: "settings", tick: number} & PondSettings
 *   | {type: "ack", id: number | string, tick: number}
 *   | {type: "error", id?: number | string, code: string, message: string}
 *   | {type: "loading", progress: number}
 *   | {type: "incoming", bytes: number}
 *   | {type: "pong", id?: number | string, time: number}
 *   | {type: "clock", tick: number, time: number}
 *   | {type: "wall", build: string, layout: WallLayout | null}
 *   | YouMessage
 *   | {type: "people", count: number, listed: Person[]}
 *   | {type: "pointers", moved: ([person: number] | [person: number, x: number, y: number])[]}
 *   | Timeline
 *   | {type: "playback", locked: boolean} & PlaybackState} ServerMessage
 */

/** @typedef {{x: number, y: number, from?: [number, number], radius: number}} Brush */
/** @typedef {{type: "island", erase?: boolean} & Brush} IslandCommand */
/** @typedef {{type: "mask", x: number, y: number, width: number, height: number, runs: number[]}} MaskCommand */

/**
 * @typedef {{type: "splash", power: number} & Brush
 *   | IslandCommand
 *   | MaskCommand
 *   | {type: "rain", on?: boolean, rate?: number, power?: number}
 *   | {type: "damping", value: number}
 *   | {type: "pause", on: boolean}
 *   | {type: "look", name: string}
 *   | {type: "reset"}
 *   | {type: "clear"}} Command
 */

/**
 * @typedef {{id?: number | string} & (Command
 *   | {type: "seen", count: number}
 *   | {type: "watch", on: boolean}
 *   | {type: "ping"}
 *   | {type: "report", fps: number, lag_ms: number}
 *   | {type: "introduce", name: string, colour: string}
 *   | {type: "pointer", x?: number, y?: number}
 *   | {type: "playback"} & Partial<PlaybackState>)} ClientMessage
 */
