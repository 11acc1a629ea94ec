const IDLE_TIMEOUT_MS = 4000;
/** The first timeout is longer, so that a new user can see the controls before they fade. */
const INITIAL_IDLE_TIMEOUT_MS = 15_000;

/**
 * Sets the body attributes that CSS uses to hide the controls: `data-idle` after IDLE_TIMEOUT_MS without input,
 * `data-dragging` during a stroke, `data-keyboard` from a key press until the next pointer press, and `data-touched`
 * after the first press on `surface`.
 * @param {HTMLElement} surface
 */
export function trackUserActivity(surface) {
  /**
   * @param {string} name
   * @param {boolean} on
   */
  const setBodyFlag = (name, on) => document.body.toggleAttribute(`data-${name}`, on);

  let idleTimer = setTimeout(() => setBodyFlag("idle", true), INITIAL_IDLE_TIMEOUT_MS);
  function resetIdleTimer() {
    setBodyFlag("idle", false);
    clearTimeout(idleTimer);
    idleTimer = setTimeout(() => setBodyFlag("idle", true), IDLE_TIMEOUT_MS);
  }
  for (const type of ["pointerdown", "pointermove", "keydown", "focusin"])
    document.addEventListener(type, resetIdleTimer);

  document.addEventListener("keydown", () => setBodyFlag("keyboard", true));
  document.addEventListener("pointerdown", () => setBodyFlag("keyboard", false));
  surface.addEventListener("pointerdown", () => setBodyFlag("touched", true));
  surface.addEventListener("pointermove", ({ pointerId }) =>
    setBodyFlag("dragging", surface.hasPointerCapture(pointerId)),
  );
  surface.addEventListener("lostpointercapture", () => setBodyFlag("dragging", false));
}
