// Calls for the person's eye. Browsers often ignore focus(), so the title and a pulse carry the message too.

/** @import { Render, State } from "../types.js" */

import { find } from "./dom.js";

const CALL_MS = 4000;
const PULSE_MS = 1200;

/** @returns {Render} */
export function mountAttention() {
  const halo = find("#halo");
  let answeredRequests = 0;
  let calling = false;
  let callTimer = 0;
  let title = document.title;

  function drawTitle() {
    const next = calling ? `● Here · ${title}` : title;
    if (document.title !== next) document.title = next;
  }

  function call() {
    window.focus();
    halo.animate({ opacity: [0, 1, 0.3, 1, 0] }, PULSE_MS);
    calling = true;
    clearTimeout(callTimer);
    callTimer = window.setTimeout(() => {
      calling = false;
      drawTitle();
    }, CALL_MS);
  }

  return (state) => {
    if (state.focusRequests > answeredRequests) call();
    answeredRequests = state.focusRequests;
    title = titleFor(state);
    drawTitle();
  };
}

/** @param {State} state */
function titleFor({ connection, approval, question, helm }) {
  if (connection === "offline") return "Offline · padhelm";
  if (connection === "locked") return "Locked · padhelm";
  if (approval) return "Approval needed · padhelm";
  if (question) return "Question waiting · padhelm";
  return helm?.halted ? "Agents halted · padhelm" : "padhelm";
}
