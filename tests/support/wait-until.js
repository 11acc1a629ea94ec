import { setTimeout as sleep } from "node:timers/promises";

/** Only a failing test waits this long. */
const TIMEOUT_MS = 30_000;
const POLL_INTERVAL_MS = 20;

/** Polls until `condition` gives something truthy, and returns that. */
export async function waitUntil(condition) {
  const deadline = Date.now() + TIMEOUT_MS;
  for (;;) {
    const result = await condition();
    if (result) return result;
    if (Date.now() > deadline) throw new Error(`this never came true: ${condition}`);
    await sleep(POLL_INTERVAL_MS);
  }
}

/** Resolves or rejects like `promise`, but rejects if it is still pending after the timeout of `until`. */
export async function withTimeout(promise, description) {
  let timer;
  const timeout = new Promise((_, reject) => {
    timer = setTimeout(() => reject(new Error(`timed out after ${TIMEOUT_MS} ms waiting for ${description}`)), TIMEOUT_MS);
  });
  return Promise.race([promise, timeout]).finally(() => clearTimeout(timer));
}
