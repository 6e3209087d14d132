// The overlay shown while the page is offline or locked, with instructions to reconnect.

import { setTexts, find, setProse, watch } from "../ui/dom.js";

/** Matches the command after "run: " at the end of a note. */
const CLOSING_COMMAND = /(?<=run: )[^`]+$/;

/** @type {Record<string, string[] | undefined>} */
const REASONS = {
  offline: ["Offline", "padhelm is not responding. If it is not running, run `padhelm`. This page reconnects by itself."],
  restart: ["Restarting", "This page reconnects by itself. If it takes more than a moment, run `padhelm`."],
  stop: ["Stopped", "To start again, run `padhelm`. This page reconnects by itself."],
  disable: ["Disabled"],
  locked: ["Locked", "Each link to this page works once. For a new one, run `padhelm hud` or press K1 on the keypad."],
};

/** @type {Mount} */
export const mountConnection = () =>
  watch((state) => [state.connection, state.powerRequest], ({ connection, powerRequest }) => {
    document.body.dataset.connection = connection === "connecting" ? "offline" : connection;
    find("main").inert = connection !== "online";
    const [title, text] = REASONS[connection === "offline" ? (powerRequest?.action ?? connection) : connection] ?? [];
    find("#overlay section").hidden = !title;
    setTexts(document.body, { "#overlay h2": title });
    setProse(find("#overlay p"), text ?? powerRequest?.note?.replace(CLOSING_COMMAND, "`$&`") ?? "");
  });
