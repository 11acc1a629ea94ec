// The wall page: /walls/ creates a wall, and /walls/NAME manages the wall of a room.
import { api, buildUrl, importKeyFromUrl } from "../../app-context.js";
import { RequestError } from "../../net/api.js";
import { getLastPathSegment } from "../../net/urls.js";
import { getTitle } from "../../room-names.js";
import { getElement } from "../../ui/dom.js";
import { showRequestError } from "../../ui/error-dialog.js";
import { createLoopbackWarning } from "../../ui/loopback-warning.js";
import { createDefaultLayout } from "./layouts.js";
import { initNewWall } from "./new-wall.js";
import { WallDashboard } from "./wall-dashboard.js";

const name = getLastPathSegment(location.href);
if (name === "") initNewWall();
else await initDashboard().catch((error) => showRequestError("This wall cannot be opened", error));

async function initDashboard() {
  document.title = `Wall of ${getTitle(name)} · pond`;
  getElement("name", HTMLElement).textContent = getTitle(name);
  getElement("back", HTMLAnchorElement).href = buildUrl(`rooms/${name}`);

  await importKeyFromUrl(name);
  const room = await api.getRoom(name);
  if (room.role !== "own") {
    const advice = room.has_owner
      ? "open the owner link first"
      : "this one has none, so start a new wall from the lobby";
    throw new Error(`only a pond's owner can set up its wall; ${advice}`);
  }
  const layout = await api.getWall(name).catch((error) => {
    if (!(error instanceof RequestError && error.code === "not_found")) throw error;
  });
  getElement("screen-list", HTMLElement).append(...createLoopbackWarning());
  new WallDashboard(room, layout ?? createDefaultLayout(), Boolean(layout));
}
