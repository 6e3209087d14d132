// Keeps the event socket open, and turns everything the daemon says into messages for the store.

/** @import { DaemonEvent, Message } from "../types.js" */
/** @import { Api } from "./api.js" */
/** @import { Session } from "./session.js" */

import { LOG_LIMIT } from "../state/log.js";

const BAD_TOKEN = 4401;
const FIRST_RETRY_MS = 100;
const SLOWEST_RETRY_MS = 1500;
const CHANGES_THE_PAD = new Set(["config_state", "keymap_state", "wheel_binding_change", "binding_suspended"]);

/**
 * @param {Session} session
 * @param {Api} api
 * @param {(message: Message) => void} dispatch
 * @returns {Promise<never>}
 */
export async function stayConnected(session, api, dispatch) {
  const refreshPad = createPadRefresher(api, dispatch);
  let retryMs = FIRST_RETRY_MS;

  for (;;) {
    const token = session.token();
    if (!token) {
      dispatch({ type: "connection", connection: "locked" });
      await new Promise((resume) => session.changes.addEventListener("change", resume, { once: true }));
      continue;
    }

    // Asked before the socket opens, so that no event is logged twice.
    const [history, view] = await Promise.all([
      api.call("get_recent_events", { limit: LOG_LIMIT }).catch(() => null),
      api.call("get_pad_view").catch(() => null),
    ]);
    if (history) dispatch({ type: "history", events: history.events, firstPad: view?.pad ?? null });
    if (session.token() !== token) continue;

    let online = false;
    const closeCode = await listen(session, token, (event) => {
      if (!online) dispatch({ type: "connection", connection: "online" });
      dispatch({ type: "event", event });
      if (!online || changesThePad(event)) refreshPad();
      if (!online) learnService(api, dispatch);
      online = true;
    });
    if (closeCode === BAD_TOKEN) session.discard(token);
    if (session.token() !== token) continue;

    dispatch({ type: "connection", connection: "offline" });
    retryMs = online ? FIRST_RETRY_MS : Math.min(retryMs * 2, SLOWEST_RETRY_MS);
    await new Promise((resume) => setTimeout(resume, retryMs));
  }
}

/** @param {DaemonEvent} event */
function changesThePad(event) {
  // Which model of a family it is, and so its shape, is known only once it connects.
  if (event.kind === "device_state") return event.first && event.state === "connected";
  return CHANGES_THE_PAD.has(event.kind);
}

/**
 * One socket's life. Resolves with its close code.
 * @param {Session} session
 * @param {string} token
 * @param {(event: DaemonEvent) => void} onEvent
 * @returns {Promise<number>}
 */
function listen(session, token, onEvent) {
  const socket = new WebSocket(`ws://${location.host}/events`);
  const closeIfLocked = () => {
    if (!session.token()) socket.close();
  };
  session.changes.addEventListener("change", closeIfLocked);
  socket.onopen = () => socket.send(JSON.stringify({ token }));
  socket.onmessage = ({ data }) => onEvent(JSON.parse(data));
  return new Promise((resolve) => {
    socket.onclose = ({ code }) => {
      session.changes.removeEventListener("change", closeIfLocked);
      resolve(code);
    };
  });
}

/**
 * @param {Api} api
 * @param {(message: Message) => void} dispatch
 */
async function learnService(api, dispatch) {
  const status = await api.status().catch(() => null);
  dispatch({ type: "service", service: status?.service === true });
}

/**
 * One request at a time, so an old answer never overwrites a newer one and a burst costs two requests.
 * @param {Api} api
 * @param {(message: Message) => void} dispatch
 */
function createPadRefresher(api, dispatch) {
  let stale = false;
  let fetching = false;
  return async () => {
    stale = true;
    if (fetching) return;
    fetching = true;
    while (stale) {
      stale = false;
      try {
        dispatch({ type: "pad", pad: await api.call("get_pad_view") });
      } catch (error) {
        dispatch({ type: "failure", title: "Could not read the keymap", message: /** @type {Error} */ (error).message });
      }
    }
    fetching = false;
  };
}
