// An agent's request, with the exact content that a yes would allow.

/** @import { Approval, Context, Render } from "../types.js" */

import { fill, find, fromTemplate } from "./dom.js";
import { promptSlot } from "./prompt.js";

/** Characters that show as nothing, or reorder their neighbours, and so could disguise a command. */
const INVISIBLE = /([\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}])/u;

/**
 * @param {Context} context
 * @returns {Render}
 */
export function mountApproval(context) {
  const slot = find("#approval");
  const show = promptSlot(slot, (/** @type {Approval} */ approval) => createCard(approval, context));

  return ({ approval, approvalsWaiting }) => {
    show(approval);
    if (approval) fill(slot, { ".approval-queue": approvalsWaiting > 0 ? `${approvalsWaiting} more waiting` : "" });
  };
}

/**
 * @param {Approval} approval
 * @param {Context} context
 */
function createCard({ id, caller, summary, content, approve_key, deny_key }, { commands, guard }) {
  const card = fromTemplate("approval-template");
  fill(card, {
    ".prompt-caller": caller,
    ".approval-summary": summary,
    ".approve-key": approve_key,
    ".deny-key": deny_key,
  });
  find(".approval-content", card).append(...content.map(exactLine));

  guard.onActivate(find(".approve", card), () => commands.approve(id));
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
