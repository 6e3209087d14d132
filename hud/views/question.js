// An agent's question, with a button for each choice.

/** @import { Context, Question, Render } from "../types.js" */

import { fill, find, fromTemplate, setText, whenChanged } from "./dom.js";
import { promptSlot } from "./prompt.js";

/**
 * @param {Context} context
 * @returns {Render}
 */
export function mountQuestion(context) {
  const slot = find("#question");
  const show = promptSlot(slot, (/** @type {Question} */ question) => createCard(question, context));

  const draw = whenChanged((/** @type {Question | null} */ question) => {
    show(question);
    if (!question) return;
    // A change of the config can move the keys while the question waits.
    slot.querySelectorAll(".choice").forEach((choice, index) => setText(find("kbd", choice), question.keys[index] ?? ""));
    fill(slot, { ".question-dismiss kbd": question.dismiss_key });
  });

  return ({ question }) => draw(question);
}

/**
 * @param {Question} question
 * @param {Context} context
 */
function createCard({ id, caller, question, choices }, { commands, guard }) {
  const card = fromTemplate("question-template");
  fill(card, { ".prompt-caller": caller, ".question-text": question });
  choices.forEach((choice, index) => {
    const button = find(".choices", card).appendChild(fromTemplate("choice-template"));
    fill(button, { ".choice-text": choice });
    guard.onActivate(button, () => commands.answer(id, index));
  });
  guard.onActivate(find(".question-dismiss", card), () => commands.dismissQuestion(id));
  return card;
}
