// Ties a form's edits to the keymap that it was opened on, so that they overwrite nothing unseen.

import { lookUp, placesOf } from "./places.js";

/** Their `layer` and `profile` name the form's place, which may have moved since. */
const AT_PLACE = ["set_key_binding", "update_layer", "delete_layer", "set_app_profile", "delete_app_profile"];

/**
 * All that a form of this subject shows, and would replace.
 * @param {string} subject @param {Keymap} keymap @param {Place} place
 */
function shown(subject, keymap, place) {
  const [sort, name] = subject.split(/:(.*)/);
  if (sort === "key" || sort === "wheel") return JSON.stringify([place.name, lookUp(keymap, place, sort, name).value]);
  if (sort === "mode") return JSON.stringify(keymap.wheels[name.replace(/^.*?:/, "")]);
  return JSON.stringify(sort === "place" ? [place.at, place.table] : keymap.layer_ids);
}

/**
 * A change elsewhere is merged with. One to the form's own subject refuses the edit once.
 * @param {Desk["change"]} send @param {() => Keymap} latest
 * @param {string} subject @param {Keymap} keymap @param {Place} place @returns {Desk["change"]}
 */
export function onRevision(send, latest, subject, keymap, place) {
  let seen = shown(subject, keymap, place);
  const find = () => placesOf(latest()).find(({ identity }) => identity === place.identity);

  return async (operation, params = {}) => {
    const { revision } = latest();
    const now = find();
    if (!now) throw new Error(`“${place.name}” has been deleted or renamed since this form was opened.`);
    const before = seen;
    seen = shown(subject, latest(), now);
    if (seen !== before) throw new Error("This was changed elsewhere since you opened it. What you typed is kept: save again to replace that change.");
    const { layer, profile } = now.at;
    const answer = await send(operation, { revision, ...params, ...(AT_PLACE.includes(operation) && { layer, profile }) });
    if (answer.revision === latest().revision) seen = shown(subject, latest(), find() ?? now);
    return answer;
  };
}
