/** @import { AccessPolicy, WallLayout } from "../../net/messages.js" */
import { api, buildUrl, generateToken, keyStore, localStore, ownership, sessionStore } from "../../app-context.js";
import { isInvalidRequest, retryUnconfirmed } from "../../net/api.js";
import { computeDefaultDamping } from "../../net/urls.js";
import { formatError } from "../../ui/dialogs.js";
import { getElement } from "../../ui/dom.js";
import { drawDiagram } from "./diagram.js";
import { LayoutEditor } from "./editor.js";
import { computePondSize } from "./geometry.js";
import { initImportExport } from "./import-export.js";
import { createDefaultLayout, parseLayout } from "./layouts.js";

/**
 * What "Make a pond that fits" passes to this page. `inherited` holds the source room's settings.
 * @typedef {{layout: WallLayout, inherited?: AccessPolicy & {look?: string}}} WallPlan
 */

/** Sets up the page for a wall without a room. The layout is entered first, because a room's size is immutable. */
export function initNewWall() {
  /** @type {WallPlan} */
  const plan = sessionStore.readAndRemove("wall-plan") ?? { layout: createDefaultLayout() };
  let { layout } = plan;
  /** The owner keys of rooms that this page created, by setup, so that a repeated submission resumes. */
  const ownerKeys = new Map();
  const name = getElement("new-name", HTMLInputElement);
  const resolution = getElement("resolution", HTMLSelectElement);
  const editor = new LayoutEditor(layout, showLayout);
  const getPondSize = () => computePondSize(layout.screens, Number(resolution.value));

  /** @param {WallLayout} newLayout */
  function showLayout(newLayout) {
    editor.show((layout = newLayout));
    drawDiagram(
      getPondSize(),
      layout.screens.map((screen) => ({ screen })),
    );
    getElement("pond-size", HTMLElement).textContent =
      `The pond will be ${getPondSize().width} × ${getPondSize().height} cells.`;
  }

  async function createWall() {
    const { width, height } = getPondSize();
    const damping = computeDefaultDamping(Math.max(width, height));
    const setup = { ...plan.inherited, name: name.value.trim().replace(/\s+/g, "-"), width, height, damping };
    const room = await ownership.createRoom(setup, { ownerKey: ownerKeys.get(JSON.stringify(setup)) });
    ownerKeys.set(JSON.stringify(setup), room.keys?.own);
    try {
      await retryUnconfirmed(() => api.setWall(room.name, layout));
    } catch (error) {
      // After any other error the layout may have been stored, so the room and its key stay.
      if (isInvalidRequest(error)) await deleteUnusedRoom(room.name);
      throw error;
    }
    location.assign(buildUrl(`walls/${room.name}`, { key: localStore.isPersistent ? undefined : room.keys?.own }));
  }

  name.value = `wall-${generateToken().slice(0, 4)}`;
  resolution.addEventListener("change", () => showLayout(layout));
  getElement("creation", HTMLFormElement).addEventListener("submit", (event) => {
    event.preventDefault();
    createWall().catch((error) => (getElement("layout-error", HTMLElement).textContent = formatError(error)));
  });
  initImportExport(
    () => ({ name: name.value, layout }),
    async (file) => showLayout(parseLayout(await file.text())),
  );
  showLayout(layout);
  if (plan.inherited) {
    Object.assign(getElement("inherited", HTMLElement), {
      textContent: describeSettings(plan.inherited),
      hidden: false,
    });
  }
  document.body.dataset.phase = "new";
}

/**
 * Frees the name of a room whose layout was rejected. The key stays unless the deletion is confirmed.
 * @param {string} room
 */
function deleteUnusedRoom(room) {
  return api.deleteRoom(room).then(
    () => keyStore.removeKey(room),
    () => {},
  );
}

/** @param {AccessPolicy} policy */
function describeSettings({ visibility, guests, locked }) {
  const guestRule = visibility === "private" ? [] : [`guests can ${guests === "play" ? "play" : "only watch"}`];
  const policy = [visibility, ...guestRule, ...(locked ? ["settings locked"] : [])];
  return `It keeps the present pond's look and rules: ${policy.join(", ")}.`;
}
