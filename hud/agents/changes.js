// Cards for keymap changes made by agents. Each stays until the user chooses Undo or Keep.

import { capitalize, isObject, whoChanged } from "../state/selectors.js";
import { readStored, writeStored } from "../state/storage.js";
import { el, find, keyedList, setText, watch } from "../ui/dom.js";
import { button, card, diffBlock } from "../ui/widgets.js";

const MAX_CARDS = 3;
const MAX_STORED_KEYS = 400;
const UNDO_GOAL = "undo the change";

/** A key's change counts as the user's own, as it does in the daemon. @type {Record<Change["origin"], boolean>} */
const IS_BY_AGENT = { agent: true, voice: true, file: false, hud: false, cli: false, key: false };

/** @typedef {{key: string, title: string, who: string, diff: string, undo: (commands: Commands) => unknown}} ChangeCard */

/** @param {Change} change @returns {ChangeCard} */
const configCard = (change) => ({
  key: `${change.id}@${change.at}`, title: capitalize(change.summary), who: whoChanged(change), diff: change.diff,
  undo: ({ run }) => run(UNDO_GOAL, "undo_config_change", { change: change.id, alone: true }),
});

/** @param {EventOf<"wheel_binding_change">} event @returns {ChangeCard} */
const wheelCard = ({ ts, agent, binding, previous = null }) => ({
  key: `wheel@${ts}`, title: "Bind the wheel", who: `by ${agent}`, diff: `- ${JSON.stringify(previous)}\n+ ${JSON.stringify(binding)}`,
  undo: ({ run }) => run(UNDO_GOAL, "set_wheel_binding", { binding: isObject(previous) ? previous : null, source: "hud" }),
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
      el("div", "buttons", button("Undo", () => undo(commands)), button("Keep", () => keep(key)))));

  return watch((state) => [state.changes, state.setWheel, kept], ({ changes, setWheel }) => {
    const byAgents = changes.filter(({ origin, undone }) => IS_BY_AGENT[origin] && !undone);
    const all = [...(setWheel?.agent ? [wheelCard(setWheel)] : []), ...byAgents.map(configCard)].filter(({ key }) => !kept.includes(key));
    draw(all.slice(0, MAX_CARDS));
    setText(find("#more-changes"), all.length > MAX_CARDS ? `Agents made ${all.length - MAX_CARDS} more changes before these.` : "");
  });
}
