// The daemon's HTTP routes. Every failure is thrown, with a message fit to show.

const TIMEOUT_MS = 5000;
/** Disable waits for the service manager, and its answer cannot be asked for again. */
const CONTROL_TIMEOUT_MS = 30_000;

/** @typedef {ReturnType<typeof createApi>} Api */

/** @param {import("./session.js").Session} session */
export function createApi(session) {
  /**
   * @param {string} path
   * @param {object} [body] Makes it a POST.
   */
  async function request(path, body, timeoutMs = TIMEOUT_MS) {
    const token = session.token();
    if (!token) throw new Error("This page is locked.");
    const response = await fetch(path, {
      method: body ? "POST" : "GET",
      headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
      body: JSON.stringify(body),
      // A key's release must get out even while the page closes.
      keepalive: true,
      signal: AbortSignal.timeout(timeoutMs),
    }).catch((cause) => {
      throw new Error("padhelm did not answer.", { cause });
    });
    if (response.status === 401) session.discard(token);
    const answer = await response.json().catch(() => null);
    if (response.ok && answer && answer.success !== false) return answer;
    throw new Error(answer?.error?.message ?? `padhelm answered with status ${response.status}.`);
  }

  return {
    /**
     * @param {string} operation
     * @param {object} params
     */
    call: async (operation, params = {}) => (await request(`/ops/${operation}`, params)).data,

    /** @returns {Promise<{service?: boolean}>} */
    status: () => request("/control/status"),

    /**
     * @param {import("../types.js").Control} action
     * @returns {Promise<{note: string}>}
     */
    control: (action) => request(`/control/${action}`, {}, CONTROL_TIMEOUT_MS),
  };
}
