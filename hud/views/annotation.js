// The note that an agent or the daemon has left for the person.

/** @import { Context, Render } from "../types.js" */

import { readAnnotation } from "../state/annotation.js";
import { fill, find, fromTemplate, whenChanged } from "./dom.js";

/**
 * @param {Context} context
 * @returns {Render}
 */
export function mountAnnotation({ commands, guard }) {
  const card = find("#annotation");
  guard.onActivate(find(".dismiss", card), commands.dismissAnnotation);

  const draw = whenChanged((/** @type {unknown} */ payload) => {
    const note = readAnnotation(payload);
    card.hidden = !note;
    if (!note) return;
    card.dataset.tone = note.tone;
    fill(card, { ".note-text": note.text });
    find(".note-fields", card).replaceChildren(...note.fields.map(fieldRow));
  });

  return ({ annotation }) => draw(annotation);
}

/** @param {[string, string]} field */
function fieldRow([name, value]) {
  const row = fromTemplate("field-template");
  fill(row, { dt: name, dd: value });
  return row;
}
