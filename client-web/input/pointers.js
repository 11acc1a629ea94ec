/** @import { PondLayout } from "../render/pond-layout.js" */
/** @import { StrokeSampler } from "./stroke-sampler.js" */

/**
 * Forwards the mouse, pen and touch events of `surface` to `sampler`.
 * @param {HTMLElement} surface needs `touch-action: none`, or the browser handles drags as scrolling
 * @param {Pick<PondLayout, "pointerToCell">} layout
 * @param {StrokeSampler} sampler
 */
export function bindPointerEvents(surface, layout, sampler) {
  surface.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    // Pointer capture continues the stroke over the controls and outside the window.
    surface.setPointerCapture(event.pointerId);
    sampler.press(event.pointerId, layout.pointerToCell(event));
  });
  surface.addEventListener("pointermove", (event) => sampler.move(event.pointerId, layout.pointerToCell(event)));
  surface.addEventListener("pointerup", (event) => sampler.release(event.pointerId));
  surface.addEventListener("pointercancel", (event) => sampler.release(event.pointerId));

  // A long press would open the context menu, or the magnifier on iOS.
  surface.addEventListener("contextmenu", (event) => {
    if (/** @type {PointerEvent} */ (event).pointerType === "touch") event.preventDefault();
  });
  /** @param {TouchEvent} event */
  const preventDefault = (event) => event.cancelable && event.preventDefault();
  surface.addEventListener("touchstart", preventDefault, { passive: false });
}
