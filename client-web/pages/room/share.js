/** @import { Room } from "../../net/api.js" */
/** @import { Link } from "../../ui/share-dialog.js" */
import { api, buildUrl } from "../../app-context.js";
import { hasUnconfirmedKeys } from "../../net/api.js";
import { createCopyField } from "../../ui/copy-field.js";
import { runWithErrorDialog, showMessage } from "../../ui/dialogs.js";
import { addClickHandler, createElement } from "../../ui/dom.js";
import { showShareDialog } from "../../ui/share-dialog.js";

const FRAME_WIDTH_PX = 640;
const STREAM_PIXELS_PER_CELL = 2;

/**
 * Sets up the Share button of a room. It never offers the owner key.
 * @param {string} name the room name
 * @param {() => void} confirmReplacement the handler of the Replace links button
 */
export function initShareButton(name, confirmReplacement) {
  async function openShareDialog() {
    const room = await api.getRoom(name);
    if (hasUnconfirmedKeys(room)) {
      const text = "The last replacement did not finish, so this pond has no player or viewer link to share.";
      const replace = { label: "Replace links", style: "primary", action: confirmReplacement };
      showMessage("The links need replacing again", text, [{ label: "Close" }, replace]);
    } else {
      showShareDialog("Share this pond", createLinks(room), createEmbedSection(room));
    }
  }
  addClickHandler("share", () => runWithErrorDialog("This pond cannot be shared", openShareDialog));
}

/**
 * @param {Room} room
 * @returns {Link[]}
 */
function createLinks({ name, visibility, guests, keys = {}, has_owner: hasOwner }) {
  /** @type {(label: string, key: string | undefined, note: string) => Link} */
  const createLink = (label, key, note) => ({ label, note, url: buildUrl(`rooms/${name}`, { key }) });
  const guestNote = `Anyone with this link can ${guests === "play" ? "play in the same water" : "watch"}`;
  const viewerNote =
    visibility !== "private" && guests === "play"
      ? "Guests can play in this pond without any key, so this link restricts nobody. The owner can change that."
      : "This link is for watching, even when the pond is private.";

  const links = [];
  if (visibility !== "private")
    links.push(createLink("Guest", undefined, guestNote + (hasOwner ? ", as a guest." : ".")));
  if (keys.play) links.push(createLink("Player", keys.play, "This link can play, even when guests cannot."));
  if (keys.view) links.push(createLink("Viewer", keys.view, viewerNote));
  return links;
}

/**
 * Returns the iframe tags and the stream URL. They are published, so each has the weakest sufficient key.
 * @param {Room} room
 */
function createEmbedSection({ name, width, height, visibility, guests, keys = {} }) {
  const viewKey = visibility === "private" ? keys.view : undefined;
  const guestsPlay = visibility !== "private" && guests === "play";

  /** @type {(embed: string, key?: string) => string} */
  const createIframeTag = (embed, key) =>
    `<iframe src="${buildUrl(`rooms/${name}`, { embed, key })}" title="A pond" width="${FRAME_WIDTH_PX}" ` +
    `height="${Math.round((FRAME_WIDTH_PX * height) / width)}" frameborder="0"></iframe>`;
  const streamWidth = Math.min(STREAM_PIXELS_PER_CELL * width, 4096);
  // Video players cannot send a header, so only this URL has the key in its query.
  const stream = buildUrl(`rooms/${name}/stream.mjpg`, { width: streamWidth }) + (viewKey ? `&key=${viewKey}` : "");

  const rows = [
    ["Interactive tag", (guestsPlay || keys.play) && createIframeTag("play", guestsPlay ? undefined : keys.play)],
    ["View-only tag", createIframeTag("view", viewKey)],
    ["Video stream for OBS or VLC", stream],
  ].flatMap(([label = "", text]) => {
    return text
      ? [
          createElement(
            "div",
            { class: "field" },
            createElement("span", {}, label),
            createCopyField(label, text).element,
          ),
        ]
      : [];
  });
  const flag = createElement("code", {}, "--embed-origin");
  const note = createElement(
    "p",
    { class: "note small" },
    "A tag works on the sites that this server allows with ",
    flag,
    ".",
  );
  return createElement(
    "details",
    {},
    createElement("summary", {}, "Embed or stream"),
    createElement("div", { class: "stack" }, ...rows, note),
  );
}
