// Making, renaming, moving and deleting layers and app profiles.

import { el } from "../ui/dom.js";
import { field, labelled, select, submitRow } from "./fields.js";
import { placesOf } from "./places.js";

const APP_NAMES = { label: "App", type: "lines", hint: "A part of its name or program, such as krita. One to a line." };

const invitation = () => el("div", "invitation", "Click a key or the wheel to choose what it does.");

/** @param {Desk} desk @returns {Panel} */
export function placePanel(desk) {
  const { place } = desk;
  if (place.at.app) return appPanel(desk, place.table);
  if (place.at.layer) return layerPanel(desk, Number(place.at.layer));
  return { title: place.name, note: "What is set here holds on every layer that does not bind the key itself.", body: [invitation()] };
}

/** @param {Desk} desk @param {number} [layer] Without it, a new one. @returns {Panel} */
export function layerPanel({ change, keymap, place, done }, layer) {
  const count = keymap.layers.length + (layer ? 0 : 1);
  const settings = layer ? { name: place.table.name } : {};
  let position = layer ?? count;
  const positions = Array.from({ length: count }, (_, index) => [String(index + 1), `${index + 1} of ${count}`]);

  async function save() {
    await change(layer ? "update_layer" : "create_layer", { layer, position, settings });
    done("The layer is saved.", "place", `layer:${position}`);
  }
  const remove = () => change("delete_layer", { layer }).then(() => done(`“${place.name}” is deleted.`, "place", "all"));

  return {
    title: layer ? place.name : "New layer",
    note: layer ? "" : "A layer is another set of bindings for the same keys.",
    body: [
      layer !== undefined && invitation(),
      el("div", "chord", field(settings, "name", { label: "Name" }), labelled("Position", select(positions, String(position), (chosen) => (position = Number(chosen))))),
      submitRow([layer ? "Save" : "Add the layer", save], layer !== undefined && ["Delete the layer", remove]),
    ],
  };
}

/** @param {Desk} desk @param {Table} [profile] Without it, a new one. @returns {Panel} */
export function appPanel({ change, keymap, place, done }, profile) {
  const draft = { match: [profile?.match ?? []].flat() };
  let layer = "";
  const layers = placesOf(keymap).filter(({ id }) => id.startsWith("layer")).map(({ name, at }) => [String(at.layer), name]);

  async function save() {
    const { match } = draft;
    const at = profile ? place.at : { app: match[0] ?? "", layer: Number(layer) || undefined };
    await change(profile ? "set_app_profile" : "create_app_profile", { ...at, settings: { match: match.length > 1 ? match : match[0] } });
    done("The profile is saved.", "place", profile ? place.id : `app:${keymap.apps.length}`);
  }

  async function remove() {
    await change("delete_app_profile", { ...place.at, whole: true });
    done(`“${place.name}” is deleted.`, "place", "all");
  }

  return {
    title: profile ? place.name : "New app profile",
    note: "While the app is in front, its bindings outrank the layer's.",
    body: [
      profile && invitation(),
      field(draft, "match", APP_NAMES),
      !profile && labelled("On", select([["", "Every layer"], ...layers], "", (chosen) => (layer = chosen))),
      submitRow([profile ? "Save" : "Add the profile", save], profile !== undefined && ["Delete the profile", remove]),
    ],
  };
}
