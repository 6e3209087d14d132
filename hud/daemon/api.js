// The daemon's HTTP routes. Every failure is thrown, with a message fit to show.

const TIMEOUT_MS = 5000;

/** @typedef {ReturnType<typeof createApi>} Api */

/** @param {import("./session.js").Session} session */
export function createApi(session) {
  /**
   * @param {string} path
   * @param {object} body
   */
  async function post(path, body) {
    const token = session.token();
    if (!token) throw new Error("This page is locked.");
    const response = await fetch(path, {
      method: "POST",
      headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
      body: JSON.stringify(body),
      // A key's release must get out even while the page closes.
      keepalive: true,
      signal: AbortSignal.timeout(TIMEOUT_MS),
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
    call: async (operation, params = {}) => (await post(`/ops/${operation}`, params)).data,

    /** @param {"restart" | "stop"} action */
    control: (action) => post(`/control/${action}`, {}),
  };
}
