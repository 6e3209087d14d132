// Covers the pad whenever it is not live, and says how to get it back.

/** @import { Render, State } from "../types.js" */

import { find, setProse, whenChanged } from "./dom.js";

/** What follows "run: " at the end of a note. */
const CLOSING_COMMAND = /(?<=run: )[^`]+$/;

/** @returns {Render} */
export function mountConnection() {
  const curtain = find("#curtain");
  const liveParts = [find("#controls"), find("#power"), find("#voice")];

  const draw = whenChanged((/** @type {State["connection"]} */ connection, /** @type {State["farewell"]} */ farewell) => {
    document.body.dataset.connection = connection === "connecting" ? "offline" : connection;
    for (const part of liveParts) part.inert = connection !== "online";
    const reason = connection === "offline" ? (farewell?.action ?? connection) : connection;
    setProse(find("#disable-note"), farewell?.note?.replace(CLOSING_COMMAND, "`$&`") ?? "");
    for (const message of curtain.querySelectorAll("section")) message.hidden = message.dataset.reason !== reason;
  });

  return ({ connection, farewell }) => draw(connection, farewell);
}
