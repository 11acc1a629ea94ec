import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { findLook } from "./project.js";
import { waitUntil } from "./wait-until.js";

/** An init script that records the page's WebSocket messages in `window.traffic`. */
export function recordSocketTraffic() {
  const traffic = (window.traffic = { sockets: 0, sent: [], received: [], frames: [] });
  window.WebSocket = class extends WebSocket {
    constructor(url, protocols) {
      super(url, protocols);
      traffic.sockets++;
      window.latestSocket = this;
      this.addEventListener("message", ({ data }) => {
        if (typeof data === "string") traffic.received.push(JSON.parse(data));
        else traffic.frames.push(["delta", "key", "whole"][new Uint8Array(data)[0] & 3]);
      });
    }

    send(text) {
      traffic.sent.push(JSON.parse(text));
      super.send(text);
    }
  };
}

/** A page object: drives a page's UI, and reads its canvas and its socket traffic. */
export class PondPage {
  /** Uncaught exceptions, and the console's errors and warnings. */
  errors = [];

  /** `tab` is the Playwright page. `frame` is the iframe that contains the pond, if it is embedded. */
  constructor(tab, { hasTouch = false, frame = tab } = {}) {
    Object.assign(this, { tab, frame, hasTouch });
    this.canvas = frame.locator("#pond canvas");
    this.status = frame.locator("#status");
    this.dialog = frame.locator("dialog[open]").last();
    tab.on("pageerror", (error) => this.errors.push(error.message));
    tab.on("console", (entry) => {
      const isRelevant = !/GL Driver Message|^WebSocket connection to .* failed/.test(entry.text());
      if (isRelevant && ["error", "warning"].includes(entry.type())) this.errors.push(entry.text());
    });
  }

  /** Waits for the console error of an HTTP response with `status`, and removes it from `errors`. */
  expectHttpError(status) {
    return this.#expectError(`status of ${status}`);
  }

  /** Like `expectHttpError`, for a request that got no response. */
  expectNetworkError() {
    return this.#expectError("net::ERR_FAILED");
  }

  async #expectError(text) {
    const isExpected = (error) => error.includes(text);
    await waitUntil(() => this.errors.some(isExpected));
    this.errors = this.errors.filter((error) => !isExpected(error));
  }

  /** Resolves to the key of `room` in the page's key store. */
  async getStoredKey(room) {
    const text = await this.frame.evaluate(() => localStorage.getItem("pond:/:keys"));
    return new Map(JSON.parse(text)).get(room);
  }

  waitForRole(role) {
    return this.frame.locator(`body[data-role=${role}][data-connection=open]`).waitFor();
  }

  /** Does a ping round trip, so that both sides have handled all earlier messages. */
  async flushSocket() {
    const id = `flush-${(await this.getSentMessages("ping")).length}`;
    await this.frame.evaluate((text) => window.latestSocket.send(text), JSON.stringify({ type: "ping", id }));
    await waitUntil(async () => (await this.getTraffic()).received.some((message) => message.id === id));
  }

  /**
   * Resolves to the `sockets` count, the JSON messages `sent` and `received`, and each binary message's kind in
   * `frames`.
   */
  getTraffic() {
    return this.frame.evaluate(() => window.traffic);
  }

  async getSentMessages(type) {
    return (await this.getTraffic()).sent.filter((message) => message.type === type);
  }

  /** Resolves to the latest received message that has one of `types`. */
  async getLastMessage(...types) {
    return (await this.getTraffic()).received.findLast(({ type }) => types.includes(type));
  }

  /** Resolves to the latest `hello` or `settings` message. */
  getSettings() {
    return this.getLastMessage("hello", "settings");
  }

  /** Waits for the first picture, and for the page's role or playback state. */
  async waitUntilReady() {
    await this.canvas.waitFor();
    await this.frame.locator("body:is([data-role], [data-controllable], [data-kiosk])").waitFor();
    return this;
  }

  /** Taps or clicks `control`, according to the device. A string is the name of a button. */
  press(control) {
    const target = typeof control === "string" ? this.getButton(control) : control;
    return this.hasTouch ? target.tap() : target.click();
  }

  /** Opens the menu and presses `entry`. */
  async selectMenuItem(entry) {
    await this.press("More");
    await this.press(this.frame.locator("#menu").getByText(entry));
  }

  /** Resolves to the name and bytes of the file that `action` saves. */
  async download(action) {
    const [download] = await Promise.all([this.tab.waitForEvent("download"), action()]);
    return { name: download.suggestedFilename(), bytes: await readFile(await download.path()) };
  }

  /** Presses the Copy button of `field`, and resolves to the clipboard's text. */
  async copyField(field) {
    await this.press(`Copy ${field}`);
    await this.getButton(`Copy ${field}`).getByText("Copied").waitFor();
    const pastePage = await this.tab.context().newPage();
    await pastePage.setContent("<textarea></textarea>");
    await pastePage.locator("textarea").press("ControlOrMeta+V");
    const text = await pastePage.locator("textarea").inputValue();
    await pastePage.close();
    assert.notEqual(text, "");
    return text;
  }

  /** Waits until the topmost dialog contains `text`. */
  waitForDialogText(text) {
    return this.dialog.getByText(text).first().waitFor();
  }

  getButton(name) {
    return this.frame.getByRole("button", { name, exact: true });
  }

  getRadio(name) {
    return this.frame.getByRole("radio", { name, exact: true });
  }

  getSlider(name) {
    return this.frame.getByRole("slider", { name, exact: true });
  }

  /** Resolves to the center of a cell in window coordinates, computed from the canvas's box and orientation. */
  async getCellCenter(x, y) {
    const [box, pond] = [await this.canvas.boundingBox(), await this.getLastMessage("hello")];
    const [u, v] = [(x + 0.5) / pond.width, (y + 0.5) / pond.height];
    const [fractionX, fractionY] = box.width > box.height === pond.width > pond.height ? [u, v] : [1 - v, u];
    return { x: box.x + box.width * fractionX, y: box.y + box.height * fractionY };
  }

  /** Presses at the first of `cells`, moves through the others, and releases. */
  async drag(...cells) {
    return this.dragThroughPoints(await Promise.all(cells.map((cell) => this.getCellCenter(...cell))));
  }

  async dragThroughPoints(points) {
    if (this.hasTouch) {
      for (const [i, point] of points.entries()) await this.touch(i === 0 ? "touchStart" : "touchMove", [point]);
      return this.touch("touchEnd", []);
    }
    for (const [i, { x, y }] of points.entries()) {
      await this.tab.mouse.move(x, y);
      if (i === 0) await this.tab.mouse.down();
    }
    return this.tab.mouse.up();
  }

  /** Sends a touch event through DevTools, because Playwright supports only taps. */
  async touch(type, points) {
    this.devTools ??= await this.tab.context().newCDPSession(this.tab);
    await this.devTools.send("Input.dispatchTouchEvent", {
      type,
      touchPoints: points.map((point, id) => ({ id, ...point })),
    });
  }

  /** Resolves to each cell's "#rrggbb" in row-major order. Requires a 2D canvas. */
  async readColors() {
    const text = await this.frame.evaluate(() => {
      const canvas = document.querySelector("#pond canvas");
      const copy = new window.OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
      copy.drawImage(canvas, 0, 0);
      const pixels = new DataView(copy.getImageData(0, 0, canvas.width, canvas.height).data.buffer);
      const hex = (_, i) => (pixels.getUint32(4 * i) >>> 8).toString(16).padStart(6, "0");
      return Array.from({ length: canvas.width * canvas.height }, hex).join();
    });
    return text.split(",").map((hex) => `#${hex}`);
  }

  /** Resolves to the RGB at `point` in a screenshot, because a WebGL canvas cannot be read after it is presented. */
  async getColorAt(point) {
    const png = await this.tab.screenshot({ clip: { ...point, width: 1, height: 1 } });
    return this.readPixel(png, 0, 0);
  }

  /** Resolves to the RGB of one pixel of the encoded `image`. */
  readPixel(image, x, y) {
    const read = async ([base64, left, top]) => {
      const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
      const context = new OffscreenCanvas(1, 1).getContext("2d");
      context.drawImage(await createImageBitmap(new Blob([bytes])), -left, -top);
      return [...context.getImageData(0, 0, 1, 1).data.slice(0, 3)];
    };
    return this.tab.evaluate(read, [image.toString("base64"), x, y]);
  }

  /** Reads a canvas in the paper look back into shades. `shades` has -1 for an island cell. */
  async readPicture() {
    const { palette, island, rest } = findLook("paper");
    const [colors, { width }] = [await this.readColors(), await this.getLastMessage("hello")];
    const shadesByColor = new Map([...palette.map((color, shade) => [color, shade]), [island, -1]]);
    const shades = colors.map((color) => shadesByColor.get(color));
    return {
      shades,
      isIsland: (x, y) => shades[y * width + x] === -1,
      hasIslands: shades.includes(-1),
      isFlat: shades.every((shade) => shade === rest || shade === -1),
    };
  }

  /** Waits until `readPicture` satisfies `condition`. */
  waitForPicture(condition) {
    const check = async () => condition(await this.readPicture());
    return waitUntil(Object.assign(check, { toString: () => String(condition) }));
  }

  /** Overrides `document.hidden`, because a headless page is always visible. */
  setHidden(hidden) {
    return this.frame.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, hidden);
  }
}
