// Cards for keymap changes made by agents. Each stays until the user chooses Undo or Keep.

import { capitalize, whoChanged } from "../state/selectors.js";
import { readStored, writeStored } from "../state/storage.js";
import { el, find, keyedList, setText, watch } from "../ui/dom.js";
import { button, card, diffBlock } from "../ui/widgets.js";

const MAX_CARDS = 3;
const MAX_STORED_KEYS = 400;

/** @typedef {{key: string, title: string, who: string, diff: string, undo: [string, object]}} ChangeCard */

/** @param {Change} change @returns {ChangeCard} */
const configCard = (change) => ({
  key: `${change.id}@${change.at}`, title: capitalize(change.summary), who: whoChanged(change), diff: change.diff,
  undo: ["undo_config_change", { change: change.id, alone: true }],
});

/** @param {SetWheel} event @returns {ChangeCard} */
const wheelCard = ({ ts, agent, binding, previous = null }) => ({
  key: `wheel@${ts}`, title: "Bind the wheel", who: `by ${agent}`, diff: `- ${JSON.stringify(previous)}\n+ ${JSON.stringify(binding)}`,
  undo: ["set_wheel_binding", { binding: previous, source: "hud" }],
});

/** @type {Mount} */
export function mountAgentChanges({ commands, set }) {
  let kept = readStored("kept")?.split(" ") ?? [];

  /** @param {string} key */
  function keep(key) {
    kept = [key, ...kept].slice(0, MAX_STORED_KEYS);
    writeStored("kept", kept.join(" "));
    set({});
  }

  const draw = keyedList(find("#agent-changes"), (/** @type {ChangeCard} */ item) => item.key, ({ key, title, who, diff, undo }) =>
    card("info", [el("bdi", {}, title), el("bdi", "hint", who)], diffBlock(diff),
      el("div", "buttons", button("Undo", () => commands.run("undo the change", ...undo)), button("Keep", () => keep(key)))));

  return watch((state) => [state.changes, state.setWheel, kept], ({ changes, setWheel }) => {
    const byAgents = changes.filter(({ origin, undone }) => ["agent", "voice"].includes(origin) && !undone);
    const all = [...(setWheel?.agent ? [wheelCard(setWheel)] : []), ...byAgents.map(configCard)].filter(({ key }) => !kept.includes(key));
    draw(all.slice(0, MAX_CARDS));
    setText(find("#more-changes"), all.length > MAX_CARDS ? `Agents made ${all.length - MAX_CARDS} more changes before these.` : "");
  });
}
