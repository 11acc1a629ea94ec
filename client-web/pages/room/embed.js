/** @import { PondView } from "../../view/pond-view.js" */
import { api, buildUrl, keyStore } from "../../app-context.js";
import { getElement, reducedMotion } from "../../ui/dom.js";

/**
 * Configures the page for an iframe.
 * @param {PondView} pondView
 * @param {string} room
 * @param {"play" | "view"} role the maximum role that the iframe grants
 */
export function initEmbed(pondView, room, role) {
  pondView.layout.setFitOptions({ fill: true, allowRotation: false });

  // An iframe's storage is partitioned, so the link needs a key. It must not be the stored one, which may be the
  // owner's.
  const link = getElement("open-in-tab", HTMLAnchorElement);
  link.href = buildUrl(`rooms/${room}`);
  pondView.on("hello", async () => {
    const { keys } = (keyStore.getKey(room) && (await api.getRoom(room).catch(() => undefined))) || {};
    if (keys) link.href = buildUrl(`rooms/${room}`, { key: keys[role] ?? keys.view });
  });

  // With reduced motion, the first picture stays frozen until the user clicks.
  let isWaitingForClick = reducedMotion.matches;
  const startButton = getElement("start-motion", HTMLButtonElement);
  startButton.hidden = !isWaitingForClick;
  pondView.on("picture", () => isWaitingForClick && pondView.setFrozen(true));
  function startMotion() {
    isWaitingForClick = false;
    startButton.hidden = true;
    pondView.setFrozen(false);
  }
  startButton.addEventListener("click", startMotion);
  getElement("stage", HTMLElement).addEventListener("pointerdown", startMotion);
}
