// One button per layer.

/** @import { Context, Layer, PadView, Render } from "../types.js" */

import { fill, find, fromTemplate, keyedList, setAttribute, whenChanged } from "./dom.js";

/**
 * @param {Context} context
 * @returns {Render}
 */
export function mountLayers({ commands, guard }) {
  const drawButtons = keyedList(find("#layers"), {
    key: (/** @type {Layer & {current: boolean}} */ { layer }) => layer,
    create({ layer }) {
      const button = fromTemplate("layer-template");
      guard.onActivate(button, () => commands.setLayer(layer));
      return button;
    },
    update(button, { layer_label, name, current }) {
      fill(button, { ".layer-label": layer_label, ".layer-name": name });
      button.title = name;
      setAttribute(button, "aria-pressed", current);
    },
  });

  const draw = whenChanged((/** @type {PadView | null} */ pad, /** @type {number | null} */ current) => {
    drawButtons(pad?.layers.map((layer) => ({ ...layer, current: layer.layer === current })) ?? []);
    if (current === null) delete document.body.dataset.layer;
    else document.body.dataset.layer = String(current);
  });

  return ({ pad, layer }) => draw(pad, layer);
}
