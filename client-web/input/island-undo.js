/** @import { Picture } from "../codec/picture.js" */
/** @import { Clock } from "../net/clock.js" */
/** @import { ClientMessage, IslandCommand } from "../net/messages.js" */
import { createMaskCommand, getBrushCells, splitIntoTiles } from "./island-cells.js";

/** Cells that became island (1) or water (0). @typedef {{cells: number[], value: number}} Change */

const MAX_UNDO_STEPS = 100;

/** Limits undo to 1000 commands per second, half of the server's rate limit per client. */
const BATCH = { commands: 100, intervalMs: 100 };

/** Sends this page's island commands, and undoes them without reverting other players' changes. Fires "change". */
export class IslandUndoStack extends EventTarget {
  #send;
  #clock;
  /** @type {Picture | undefined} */
  #picture;
  /** The mask that `#steps` was last pruned against. @type {{mask?: Uint8Array, maskVersion?: number}} */
  #lastCheckedMask = {};
  /** Oldest first. @type {(Change & {gestureId?: number})[]} */
  #steps = [];
  /**
   * Changes that were sent but are not yet in the picture. `tick` is set by the ack.
   * @type {(Change & {id: number, tick: number})[]}
   */
  #pendingChanges = [];
  /** Tiles of undone steps that have not been sent yet. @type {Change[]} */
  #queuedChanges = [];
  #isThrottled = false;
  #lastId = 0;

  /**
   * @param {(message: ClientMessage) => boolean} send returns whether the message was sent
   * @param {Clock} clock
   */
  constructor(send, clock) {
    super();
    this.#send = send;
    this.#clock = clock;
  }

  get canUndo() {
    return this.#steps.length > 0;
  }

  /**
   * @param {IslandCommand} command
   * @param {number} gestureId commands with the same ID form one undo step
   */
  draw(command, gestureId) {
    if (!this.#picture) return;
    const [mask, value] = [this.#computeExpectedMask(), command.erase ? 0 : 1];
    const cells = getBrushCells(this.#picture.view, command).filter((cell) => mask[cell] !== value);
    if (this.#submitCommand(command, { cells, value })) this.#recordStep({ cells, value }, gestureId);
  }

  clear() {
    const cells = /** @type {number[]} */ ([]);
    this.#computeExpectedMask().forEach((island, cell) => island && cells.push(cell));
    if (this.#submitCommand({ type: "clear" }, { cells, value: 0 })) this.#recordStep({ cells, value: 0 });
  }

  undo() {
    const step = this.#steps.pop();
    if (!step || !this.#picture) return;
    const tiles = splitIntoTiles(this.#picture.view, step.cells);
    this.#queuedChanges.push(...tiles.map((cells) => ({ cells, value: 1 - step.value })));
    if (!this.#isThrottled) this.#sendBatch();
    this.dispatchEvent(new Event("change"));
  }

  /** @param {Picture} picture must cover the whole pond */
  onPicture(picture) {
    this.#picture = picture;
    this.#pendingChanges = this.#pendingChanges.filter(({ tick }) => tick > picture.tick);
    if (picture.mask !== this.#lastCheckedMask.mask || picture.maskVersion !== this.#lastCheckedMask.maskVersion)
      this.#pruneSteps();
  }

  /**
   * @param {number | string | undefined} id
   * @param {number} [tick] the ack's tick; omitted if the command was rejected
   */
  onResponse(id, tick = -1) {
    const change = this.#pendingChanges.find((item) => item.id === id);
    if (!change || !this.#picture) return;
    change.tick = tick;
    if (tick < 0) this.#lastCheckedMask = {};
    this.onPicture(this.#picture);
  }

  /** Call after a reconnection: pending commands get no response, and the next picture shows which were applied. */
  clearPendingChanges() {
    this.#pendingChanges = [];
  }

  /** Returns the island mask with all pending changes applied. */
  #computeExpectedMask() {
    const mask = this.#picture?.mask.slice() ?? new Uint8Array();
    for (const change of this.#pendingChanges) applyChange(change, mask);
    return mask;
  }

  /**
   * @param {ClientMessage} command
   * @param {Change} change the effect of `command`
   */
  #submitCommand(command, change) {
    const id = ++this.#lastId;
    return this.#send({ ...command, id }) && this.#pendingChanges.push({ ...change, id, tick: Infinity }) > 0;
  }

  /**
   * @param {Change} change
   * @param {number} [gestureId]
   */
  #recordStep({ cells, value }, gestureId) {
    if (cells.length === 0) return;
    const last = this.#steps.at(-1);
    if (last && gestureId !== undefined && last.gestureId === gestureId && last.value === value) {
      last.cells = last.cells.concat(cells);
    } else {
      this.#steps = [...this.#steps, { cells, value, gestureId }].slice(-MAX_UNDO_STEPS);
    }
    this.dispatchEvent(new Event("change"));
  }

  #sendBatch() {
    const batch = this.#queuedChanges.splice(0, BATCH.commands);
    this.#isThrottled = batch.length > 0;
    if (!this.#isThrottled || !this.#picture) return;
    const mask = this.#computeExpectedMask();
    for (const change of batch) {
      applyChange(change, mask);
      this.#submitCommand(createMaskCommand(this.#picture.view, change.cells, mask), change);
    }
    this.#clock.startTimer(BATCH.intervalMs, () => this.#sendBatch());
  }

  /** Removes from each step the cells that another player has changed since. */
  #pruneSteps() {
    if (!this.canUndo) return;
    this.#lastCheckedMask = { mask: this.#picture?.mask, maskVersion: this.#picture?.maskVersion };
    const mask = this.#computeExpectedMask();
    for (const change of this.#queuedChanges) applyChange(change, mask);
    for (const step of [...this.#steps].reverse()) {
      step.cells = step.cells.filter((cell) => mask[cell] === step.value);
      applyChange({ cells: step.cells, value: 1 - step.value }, mask);
    }
    this.#steps = this.#steps.filter(({ cells }) => cells.length > 0);
    this.dispatchEvent(new Event("change"));
  }
}

/**
 * @param {Change} change
 * @param {Uint8Array} mask
 */
function applyChange({ cells, value }, mask) {
  for (const cell of cells) mask[cell] = value;
}
