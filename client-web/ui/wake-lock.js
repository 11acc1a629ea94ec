/** Keeps the display on. Browsers allow this only on a secure origin, and while the page is visible. */
export function requestWakeLock() {
  const requestLock = () => navigator.wakeLock?.request().catch(() => {});
  document.addEventListener("visibilitychange", requestLock);
  requestLock();
}
