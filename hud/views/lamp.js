// A coloured dot and a few words.

/** @import { Tone } from "../types.js" */

import { fill, setAttribute } from "./dom.js";

/** @typedef {{text: string, tone: Tone, hint: string}} Reading */

/**
 * @param {HTMLElement} lamp
 * @param {Reading | null} reading Null hides the lamp.
 */
export function light(lamp, reading) {
  lamp.toggleAttribute("hidden", !reading);
  if (!reading) return;
  setAttribute(lamp, "data-tone", reading.tone);
  setAttribute(lamp, "title", reading.hint);
  fill(lamp, { ".lamp-text": reading.text });
}
