/** @import { Point } from "../../render/fit.js" */
/** @import { PondView } from "../../view/pond-view.js" */
/** @import { RoomPermissions } from "./permissions.js" */
import { clampCell } from "../../input/stroke-sampler.js";
import { getElement } from "../../ui/dom.js";

/** The server broadcasts pointer positions at 10 Hz, so a higher rate has no effect. */
const INTERVAL_MS = 100;
/** How long a touch pointer stays visible after release, so that other people can see who tapped. */
const LINGER_MS = 1200;

/**
 * Sends this player's pointer position while the room has other members.
 * @param {PondView} pondView
 * @param {RoomPermissions} permissions
 */
export function initLocalPointer(pondView, permissions) {
  const { layout } = pondView;
  /** @type {Point | undefined} */
  let currentCell;
  /** @type {Point | undefined} */
  let lastSentCell;
  let hasOtherMembers = false;
  let isThrottled = false;
  let lingerTimer = 0;

  function sendPosition() {
    if (
      isThrottled ||
      !hasOtherMembers ||
      !permissions.canPlay ||
      (currentCell?.x === lastSentCell?.x && currentCell?.y === lastSentCell?.y)
    )
      return;
    pondView.send({ type: "pointer", ...(lastSentCell = currentCell) });
    isThrottled = true;
    setTimeout(() => {
      isThrottled = false;
      sendPosition();
    }, INTERVAL_MS);
  }

  /** @param {Point} [cell] */
  function setPosition(cell) {
    clearTimeout(lingerTimer);
    currentCell = cell;
    sendPosition();
  }

  pondView.on("people", ({ count }) => {
    hasOtherMembers = count > 1;
    sendPosition();
  });

  const surface = getElement("stage", HTMLElement);
  /** @param {PointerEvent} event */
  const onPointerEvent = (event) => event.isPrimary && setPosition(clampCell(layout.pond, layout.pointerToCell(event)));
  surface.addEventListener("pointerdown", onPointerEvent);
  surface.addEventListener("pointermove", onPointerEvent);
  surface.addEventListener("pointerleave", ({ isPrimary, pointerType }) => {
    if (isPrimary) lingerTimer = setTimeout(() => setPosition(), pointerType === "mouse" ? 0 : LINGER_MS);
  });
}
