// The list of config changes, with undo.

import { onActivate } from "../input/echo-guard.js";
import { capitalize, whoChanged } from "../state/selectors.js";
import { el, find, keyedList, setText, watch } from "../ui/dom.js";
import { button, dateTime, diffBlock } from "../ui/widgets.js";

/** @type {Mount} */
export function mountHistory({ commands }) {
  /** @param {number} [change] */
  async function undo(change) {
    if (await commands.run("undo", "undo_config_change", { change })) setText(find("#editor-status"), "Change undone.");
  }
  onActivate(find("#undo"), () => undo());

  const draw = keyedList(
    find("#history"),
    (/** @type {Change} */ change) => change.id,
    (change) => el("details", {},
      el("summary", {}, el("bdi", "grow", capitalize(change.summary)), el("bdi", "hint", `${dateTime(change.at)} ${whoChanged(change)}`)),
      el("div", "stack", diffBlock(change.diff), button("Undo this and later changes", () => undo(change.id)))),
    (row, { undone }) => row.classList.toggle("undone", undone),
  );

  return watch((state) => [state.changes], ({ changes }) => {
    draw(changes);
    find("#undo").toggleAttribute("disabled", changes.length === 0);
  });
}
