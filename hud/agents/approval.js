// The approval card: an agent's request and the exact content being approved.

import { el, setTexts, find, setChildren } from "../ui/dom.js";
import { button } from "../ui/widgets.js";
import { promptSlot } from "./prompt.js";

/** Invisible or text-reordering characters, which could disguise a command. */
const INVISIBLE = /([\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}])/u;

/** @type {Mount} */
export function mountApproval({ call, commands }) {
  const slot = find("#approval");

  /** Events omit private content, so it is fetched with `get_status`. @param {Approval} approval */
  function contentList({ id, content, private: isPrivate }) {
    const list = el("ol", { className: "approval-content", ariaLabel: "Exact content" }, ...content.map(exactLine));
    if (isPrivate) {
      call("get_status", {}).then(({ approval }) => approval?.pending, () => null).then((pending) => {
        if (pending?.id === id) setChildren(list, ...pending.content.map(exactLine));
        else setChildren(list, el("li", {}, "The content could not be loaded. Deny this request."));
      });
    }
    return list;
  }

  const show = promptSlot(slot, "Approval needed", (/** @type {Approval} */ approval) => [
    el("p", "approval-summary", approval.summary),
    contentList(approval),
    el("div", "buttons",
      button("Deny", () => commands.run("deny", "deny_request", { id: approval.id })),
      button("Approve", () => commands.run("approve", "approve_request", { id: approval.id }), "button primary approve delayed")),
    el("p", "hint", "Or hold ", el("kbd", {}, approval.approve_key), " to approve, press ", el("kbd", {}, approval.deny_key), " to deny."),
  ]);

  return ({ approval, approvalsWaiting }) => {
    show(approval);
    if (approval) setTexts(slot, { ".queue": approvalsWaiting > 0 ? `${approvalsWaiting} more waiting` : "" });
  };
}

/** The text stays verbatim; the stylesheet draws each invisible character's code point beside it. @param {string} text */
function exactLine(text) {
  const parts = text.split(INVISIBLE).map((part, index) => {
    const span = el("span", {}, part);
    if (index % 2 === 1) span.dataset.code = `U+${part.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
    return span;
  });
  return el("li", {}, ...parts);
}
