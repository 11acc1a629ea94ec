/** @import { Room, ScreenStatus } from "../../net/api.js" */
/** @import { WallLayout } from "../../net/messages.js" */
import { api, buildUrl, sessionStore } from "../../app-context.js";
import { RequestError, hasUnconfirmedKeys, isRoomDeleted } from "../../net/api.js";
import { formatError, runWithErrorDialog, showConfirmDialog } from "../../ui/dialogs.js";
import { addClickHandler, getElement, getRadioGroup, setText } from "../../ui/dom.js";
import { showRoomDeleted } from "../../ui/error-dialog.js";
import { statusBar } from "../../ui/status-bar.js";
import { ThumbnailLoader } from "../../ui/thumbnail-loader.js";
import { drawDiagram } from "./diagram.js";
import { LayoutEditor } from "./editor.js";
import { computeBounds } from "./geometry.js";
import { initImportExport } from "./import-export.js";
import { buildScreenUrl, createScreenTable } from "./screen-table.js";

const POLL_MS = 1000;
/** If the wall covers a smaller fraction of the pond, the page offers to create a pond that fits. */
const MIN_COVERAGE = 0.95;

const UNCONFIRMED_KEYS_MESSAGE =
  "The links need replacing again: the last replacement did not finish. Open the pond, then Manage.";

const REMOVE_CONFIRMATION = {
  title: "Remove this wall?",
  text: "Its screens stop showing water. The pond stays. Export the layout first if you may want it again.",
  label: "Remove",
};

/** Manages the wall of an existing room: saves each edit immediately, and polls the screens' status. */
export class WallDashboard {
  #room;
  /** The layout in the form. The screens use the last one that the server accepted. */
  #layout;
  /** @type {ScreenStatus[]} */
  #statuses = [];
  #editor;
  #table;
  #showForm = getElement("show", HTMLFormElement);
  #thumbnailLoader = new ThumbnailLoader({ refreshMs: POLL_MS });
  /** Serializes requests, because the server accepts one change at a time. */
  #saveQueue = Promise.resolve();

  /**
   * @param {Room} room
   * @param {WallLayout} layout
   * @param {boolean} isSaved false if the room has no wall yet
   */
  constructor(room, layout, isSaved) {
    this.#room = room;
    this.#layout = layout;
    this.#editor = new LayoutEditor(layout, (newLayout) => this.#applyLayout(newLayout));
    this.#table = createScreenTable(this.#editor);
    document.body.dataset.phase = isSaved ? "running" : "proposed";

    this.#showForm.addEventListener("change", () => {
      this.#applyLayout({ ...this.#layout, show: getRadioGroup(this.#showForm, "show").value });
    });
    addClickHandler("start", () => {
      document.body.dataset.phase = "running";
      this.#applyLayout(this.#layout);
    });
    addClickHandler("new-pond", () =>
      runWithErrorDialog("The pond's rules could not be read", () => this.#openNewWallPage()),
    );
    const removeWall = () => api.removeWall(room.name).then(() => location.assign(buildUrl(`rooms/${room.name}`)));
    addClickHandler("remove-wall", () =>
      showConfirmDialog(REMOVE_CONFIRMATION, () => runWithErrorDialog("The wall was not removed", removeWall)),
    );
    initImportExport(
      () => ({ name: room.name, layout: this.#layout }),
      (file) => this.#importLayout(file),
    );

    this.#showLayout();
    this.#pollStatus();
  }

  async #openNewWallPage() {
    const { visibility, guests, locked, water: settings } = await api.getRoom(this.#room.name, { water: true });
    const inherited = { visibility, guests, locked, look: settings?.look };
    sessionStore.write("wall-plan", { layout: { ...this.#layout, show: "water" }, inherited });
    location.assign(buildUrl("walls/"));
  }

  /** @param {WallLayout} layout */
  #applyLayout(layout) {
    this.#layout = layout;
    this.#showLayout();
    if (document.body.dataset.phase !== "running") return;
    this.#saveQueue = this.#saveQueue.then(async () => {
      if (layout !== this.#layout) return; // superseded by a queued layout
      const errorText = await api.setWall(this.#room.name, layout).then(
        () => "",
        (error) => `${formatError(error)} The wall runs on as it was.`,
      );
      setText(getElement("layout-error", HTMLElement), errorText);
    });
  }

  /** @param {File} file */
  async #importLayout(file) {
    await this.#saveQueue;
    this.#layout = await api.setWall(this.#room.name, file);
    document.body.dataset.phase = "running";
    setText(getElement("layout-error", HTMLElement), "");
    this.#showLayout();
  }

  async #pollStatus() {
    try {
      if (!document.hidden) {
        const { name } = this.#room;
        [this.#room, { screens: this.#statuses }] = await Promise.all([api.getRoom(name), api.getScreens(name)]);
        this.#thumbnailLoader.add(getElement("water", HTMLCanvasElement), this.#room);
        statusBar.setPersistentMessage("");
      }
    } catch (error) {
      if (error instanceof RequestError && isRoomDeleted(error)) return showRoomDeleted(error.message);
      this.#statuses = [];
      statusBar.setPersistentMessage(`${formatError(error)} Trying again…`);
    }
    this.#showScreens();
    setTimeout(() => this.#pollStatus(), POLL_MS);
  }

  #showLayout() {
    this.#editor.show(this.#layout);
    getRadioGroup(this.#showForm, "show").value = this.#layout.show;

    const [wall, { width, height }] = [computeBounds(this.#layout.screens), this.#room];
    const aspectMismatch = wall.width / wall.height / (width / height);
    const coverage = Math.min(aspectMismatch, 1 / aspectMismatch);
    const coverageWarning =
      coverage < MIN_COVERAGE ? ` This wall shows only ${Math.round(100 * coverage)}% of it.` : "";
    setText(getElement("pond-size", HTMLElement), `The pond is ${width} × ${height} cells.${coverageWarning}`);
    getElement("new-pond", HTMLElement).hidden = !coverageWarning;
    this.#showScreens();
  }

  #showScreens() {
    const entries = this.#layout.screens.map((screen) => {
      const status = this.#statuses.find(({ name }) => name === screen.name);
      const isLate = status?.state === "online" && (status.lag_ms ?? 0) > this.#layout.delay_ms + screen.trim_ms;
      const state = isLate ? /** @type {const} */ ("late") : status?.state;
      return { screen, state, status, url: buildScreenUrl(this.#room, screen.name) };
    });
    this.#table.show(entries);
    setText(getElement("key-error", HTMLElement), hasUnconfirmedKeys(this.#room) ? UNCONFIRMED_KEYS_MESSAGE : "");
    drawDiagram(this.#room, entries);

    /** @param {string[]} states */
    const getNamesInStates = (...states) =>
      entries.filter(({ state = "" }) => states.includes(state)).map(({ screen }) => screen.name);
    const [offline, online] = [getNamesInStates("offline", "silent"), getNamesInStates("online", "late")];
    setText(getElement("offline-warning", HTMLElement), offline.length > 0 ? `Lost: ${offline.join(", ")}` : "");
    setText(getElement("online-count", HTMLElement), `${online.length} of ${entries.length} online`);
  }
}
