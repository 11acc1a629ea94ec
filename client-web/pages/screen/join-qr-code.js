import { api, buildUrl } from "../../app-context.js";
import { getElement } from "../../ui/dom.js";

let lastRequestId = 0;

/**
 * Shows or hides the QR code of the room's URL. The URL has the play key only if guests cannot play.
 * @param {string} room
 * @param {boolean} isVisible
 */
export async function updateJoinQrCode(room, isVisible) {
  const requestId = ++lastRequestId;
  // On an error the code is hidden, and the next connection retries.
  const svg = isVisible ? await fetchJoinQrCode(room).catch(() => undefined) : undefined;
  if (requestId !== lastRequestId) return;
  const image = getElement("code", HTMLImageElement);
  URL.revokeObjectURL(image.src);
  if (svg) image.src = URL.createObjectURL(svg);
  getElement("join-qr", HTMLElement).hidden = !svg;
}

/** @param {string} room */
async function fetchJoinQrCode(room) {
  const { visibility, guests, keys } = await api.getRoom(room);
  const needsKey = visibility === "private" || guests !== "play";
  if (needsKey && !keys?.play) return undefined;
  return api.createQrCode(buildUrl(`rooms/${room}`, { key: needsKey ? keys?.play : undefined }));
}
