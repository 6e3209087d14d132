// An agent's request, with the exact content that a yes would allow.

/** @import { Approval, Context, Render } from "../types.js" */

import { fill, find, fromTemplate, setText } from "./dom.js";

/** A click meant for what was here a moment ago must not approve what replaced it. */
const ARMING_MS = 700;
const COUNTDOWN_STEP_MS = 250;
/** Characters that show as nothing, or reorder their neighbours, and so could disguise a command. */
const INVISIBLE = /([\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}])/u;

/**
 * @param {Context} context
 * @returns {Render}
 */
export function mountApproval(context) {
  const slot = find("#approval");
  /** @type {string | undefined} */
  let shownId;
  let stopCountdown = () => {};

  return ({ approval, approvalsWaiting }) => {
    if (approval?.id !== shownId) {
      shownId = approval?.id;
      stopCountdown();
      slot.replaceChildren();
      if (approval) {
        const card = slot.appendChild(createCard(approval, context));
        stopCountdown = startCountdown(card, approval.expires_at);
        card.scrollIntoView({ block: "nearest" });
      }
    }
    if (approval) fill(slot, { ".approval-queue": approvalsWaiting > 0 ? `${approvalsWaiting} more waiting` : "" });
  };
}

/**
 * Each request gets buttons of its own, tied to its id. Neither takes the focus.
 * @param {Approval} approval
 * @param {Context} context
 */
function createCard({ id, caller, summary, content, approve_key, deny_key }, { commands, guard }) {
  const card = fromTemplate("approval-template");
  fill(card, {
    ".approval-caller": caller,
    ".approval-summary": summary,
    ".approve-key": approve_key,
    ".deny-key": deny_key,
  });
  find(".approval-content", card).append(...content.map(exactLine));

  const approve = find(".approve", card);
  setTimeout(() => approve.removeAttribute("disabled"), ARMING_MS);
  guard.onActivate(approve, () => commands.approve(id));
  guard.onActivate(find(".deny", card), () => commands.deny(id));
  return card;
}

/**
 * The text stays verbatim; the stylesheet draws each invisible character's code point beside it.
 * @param {string} text
 */
function exactLine(text) {
  const line = document.createElement("li");
  text.split(INVISIBLE).forEach((part, index) => {
    const isInvisible = index % 2 === 1;
    const span = line.appendChild(document.createElement("span"));
    span.textContent = part;
    if (isInvisible) span.dataset.code = `U+${part.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
  });
  return line;
}

/**
 * @param {HTMLElement} card
 * @param {number} expiresAt
 * @returns {() => void} Stops it.
 */
function startCountdown(card, expiresAt) {
  const leftMs = () => Math.max(0, expiresAt - Date.now());
  const totalMs = Math.max(1, leftMs());
  const tick = () => {
    setText(find(".approval-clock", card), `${Math.ceil(leftMs() / 1000)} s`);
    card.style.setProperty("--time-left", String(leftMs() / totalMs));
  };
  tick();
  const timer = setInterval(tick, COUNTDOWN_STEP_MS);
  return () => clearInterval(timer);
}
