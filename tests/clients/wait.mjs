import { setTimeout as sleep } from "node:timers/promises";

/** Far longer than anything should take, so that a busy machine does not fail a test. */
export const PATIENCE_MS = 30_000;

/**
 * Polls until `probe` returns something truthy, and returns that. A throw counts as "not yet".
 * @template T
 * @param {string} what names the awaited thing in the time-out's message
 * @param {() => T | Promise<T>} probe
 * @returns {Promise<NonNullable<T>>}
 */
export async function until(what, probe) {
  const deadline = performance.now() + PATIENCE_MS;
  let cause;
  while (performance.now() < deadline) {
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    await sleep(25);
  }
  throw new Error(`timed out waiting for ${what}`, { cause });
}
