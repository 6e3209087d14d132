// What agents have changed in the keymap, each with the way back, until the person has looked.

import { capital, whoChanged } from "../state/selectors.js";
import { recall, remember } from "../state/storage.js";
import { el, find, keyedList, setText, watch } from "../ui/dom.js";
import { button, card, diffBlock } from "../ui/widgets.js";

const MOST_CARDS = 3;
const MOST_REMEMBERED = 400;

/** @typedef {{key: string, title: string, who: string, diff: string, undo: [string, object]}} News */

/** @param {Change} change @returns {News} */
const ofConfig = (change) => ({
  key: `${change.id}@${change.at}`, title: capital(change.summary), who: whoChanged(change), diff: change.diff,
  undo: ["undo_config_change", { change: change.id, alone: true }],
});

/** @param {SetWheel} event @returns {News} */
const ofWheel = ({ ts, agent, binding, previous = null }) => ({
  key: `wheel@${ts}`, title: "Bind the wheel", who: `by ${agent}`, diff: `- ${JSON.stringify(previous)}\n+ ${JSON.stringify(binding)}`,
  undo: ["set_wheel_binding", { binding: previous, source: "hud" }],
});

/** @type {Mount} */
export function mountAgentChanges({ commands, set }) {
  let kept = recall("kept")?.split(" ") ?? [];

  /** @param {string} key */
  function keep(key) {
    kept = [key, ...kept].slice(0, MOST_REMEMBERED);
    remember("kept", kept.join(" "));
    set({});
  }

  const draw = keyedList(find("#agent-changes"), (/** @type {News} */ news) => news.key, ({ key, title, who, diff, undo }) =>
    card("info", [el("bdi", {}, title), el("bdi", "hint", who)], diffBlock(diff),
      el("div", "buttons", button("Undo", () => commands.run("undo the change", ...undo)), button("Keep", () => keep(key)))));

  return watch((state) => [state.changes, state.setWheel, kept], ({ changes, setWheel }) => {
    const byAgents = changes.filter(({ origin, undone }) => ["agent", "voice"].includes(origin) && !undone);
    const all = [...(setWheel?.agent ? [ofWheel(setWheel)] : []), ...byAgents.map(ofConfig)].filter(({ key }) => !kept.includes(key));
    draw(all.slice(0, MOST_CARDS));
    setText(find("#more-changes"), all.length > MOST_CARDS ? `Agents made ${all.length - MOST_CARDS} more changes before these.` : "");
  });
}
