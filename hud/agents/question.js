// An agent's question, with a button for each choice.

import { el, find, setText, watch } from "../ui/dom.js";
import { button } from "../ui/widgets.js";
import { promptSlot } from "./prompt.js";

/** @type {Mount} */
export function mountQuestion({ commands }) {
  const slot = find("#question");
  const show = promptSlot(slot, "Question", (/** @type {Question} */ { id, question, choices }) => {
    /** @param {string} text @param {string} kind @param {number} [index] */
    const answer = (text, kind, index) =>
      button([el("bdi", {}, text), " ", el("kbd")], () => commands.run("answer", "answer_question", { id, index }), `button ${kind}`);
    return [
      el("p", { className: "question-text", dir: "auto" }, question),
      ...choices.map((choice, index) => answer(choice, "choice delayed", index)),
      answer("Dismiss", "soft"),
    ];
  });

  return watch((state) => [state.question], ({ question }) => {
    show(question);
    // A config change can reassign the answer keys while the question is open.
    slot.querySelectorAll("kbd").forEach((key, index) => {
      setText(key, index === question?.choices.length ? question.dismiss_key : question?.keys[index]);
    });
  });
}
