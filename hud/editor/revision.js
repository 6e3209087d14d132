// Conflict detection: stops a form from silently overwriting a change made after it was opened.

import { resolveBinding, sectionsOf } from "./sections.js";

/** Operations whose `layer` and `profile` must be updated if the form's section has moved. @type {EditOperation[]} */
const SECTION_OPERATIONS = ["set_key_binding", "update_layer", "delete_layer", "set_app_profile", "delete_app_profile"];

/**
 * Serialises the part of the keymap that this panel shows and would overwrite.
 * @param {string} panelId @param {Keymap} keymap @param {KeymapSection} section
 */
function shown(panelId, keymap, section) {
  const [type, name] = panelId.split(/:(.*)/);
  if (type === "key" || type === "wheel") return JSON.stringify([section.name, resolveBinding(keymap, section, type, name).value]);
  if (type === "mode") return JSON.stringify(keymap.wheels[name.replace(/^.*?:/, "")]);
  return JSON.stringify(type === "section" ? [section.target, section.table] : keymap.layer_ids);
}

/**
 * Unrelated changes are kept. If the edited item itself changed, the first save fails and the second overwrites it.
 * @param {PanelContext["change"]} send @param {() => Keymap} latest
 * @param {string} panelId @param {Keymap} keymap @param {KeymapSection} section @returns {PanelContext["change"]}
 */
export function withConflictCheck(send, latest, panelId, keymap, section) {
  let seen = shown(panelId, keymap, section);
  const find = () => sectionsOf(latest()).find(({ identity }) => identity === section.identity);

  return async (operation, params) => {
    /** @type {Pick<Params<EditOperation>, "revision">} */
    const { revision } = latest();
    const now = find();
    if (!now) throw new Error(`“${section.name}” has been deleted or renamed since this form was opened.`);
    const before = seen;
    seen = shown(panelId, latest(), now);
    if (seen !== before) throw new Error("This was changed elsewhere since you opened it. Your edits are still here. Save again to overwrite that change.");
    const { layer, profile } = now.target;
    const answer = await send(operation, { revision, ...params, ...(SECTION_OPERATIONS.includes(operation) && { layer, profile }) });
    if (answer.revision === latest().revision) seen = shown(panelId, latest(), find() ?? now);
    return answer;
  };
}
