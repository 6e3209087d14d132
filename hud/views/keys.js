// The pad's keys, where they really are. A key's box comes from the geometry alone, never from its label.

/** @import { Approval, Context, Helm, KeyShape, Layer, PadView, Question, Render, Voice } from "../types.js" */

import { createKeyHolds } from "../input/key-holds.js";
import { currentLayer, haltKeyRole, smallPrint } from "../state/selectors.js";
import { isVoiceKey } from "../state/voice.js";
import { fill, find, fromTemplate, keyedList, place, setAttribute, whenChanged } from "./dom.js";

const FLASH_MS = 380;

/** @typedef {{shape: KeyShape, label: string, detail: string, role: string}} Card */
/** @typedef {[Layer | undefined, Approval | null, Question | null, Helm | null, Voice["listening"] | undefined]} Facts */

/**
 * @param {Context} context
 * @returns {Render}
 */
export function mountKeys(context) {
  const board = find("#pad");
  const keys = find("#keys");
  const makePlayable = createKeyHolds(context);
  /** @type {Record<string, number>} */
  let flashed = {};

  const drawCards = keyedList(keys, {
    key: (/** @type {Card} */ card) => card.shape.name,
    create({ shape }) {
      const button = fromTemplate("key-template");
      button.dataset.key = shape.name;
      makePlayable(button, shape.name);
      return button;
    },
    update(button, { shape, label, detail, role }) {
      place(button, shape);
      button.classList.toggle("round", shape.round);
      button.dataset.role = role;
      button.title = detail ? `${label}: ${detail}` : label;
      fill(button, { ".key-name": shape.name, ".key-label": label, ".key-detail": detail });
    },
  });

  const drawPad = whenChanged(
    /** @type {(pad: PadView | null, ...facts: Facts) => void} */
    (pad, ...facts) => {
      if (pad) {
        board.style.setProperty("--columns", String(pad.width));
        board.style.setProperty("--rows", String(pad.height));
        board.setAttribute("aria-label", pad.title);
      }
      fill(document.body, { "#pad-title": pad?.title });
      drawCards(pad?.keys.map((shape) => cardFor(shape, ...facts)) ?? []);
    },
  );

  return (state) => {
    drawPad(state.pad, currentLayer(state), state.approval, state.question, state.helm, state.voice?.listening);
    for (const button of keys.querySelectorAll("button")) {
      const name = button.dataset.key ?? "";
      setAttribute(button, "data-held", state.held.includes(name));
      if (state.presses[name] !== flashed[name]) find(".key-light", button).animate({ opacity: [1, 1, 0] }, FLASH_MS);
    }
    flashed = state.presses;
  };
}

/**
 * @param {KeyShape} shape
 * @param {Facts} facts
 * @returns {Card}
 */
function cardFor(shape, ...facts) {
  const [layer, approval, question, helm, listening] = facts;
  const role = haltKeyRole(shape.name, helm);
  if (role === "halt") return { shape, label: "Halt", detail: "press", role };
  // While a request waits, the daemon takes the keys that answer it before the keymap sees them.
  if (shape.name === approval?.approve_key) return { shape, label: "Approve", detail: "hold", role: "approve" };
  if (shape.name === approval?.deny_key) return { shape, label: "Deny", detail: "press", role: "deny" };
  const choice = question?.choices[question.keys.indexOf(shape.name)];
  if (choice) return { shape, label: choice, detail: "answer", role: "choice" };
  if (shape.name === question?.dismiss_key) return { shape, label: "Dismiss", detail: "press", role: "deny" };
  if (role === "resume") return { shape, label: "Resume", detail: "hold", role };

  const binding = layer?.keys[shape.name];
  if (!binding) return { shape, label: "Not set", detail: "", role: "unbound" };
  if (isVoiceKey(binding)) {
    if (listening === "recording") return { shape, label: "Recording", detail: "press to end", role: listening };
    if (listening === "transcribing") return { shape, label: binding.label, detail: "transcribing", role: listening };
  }
  return { shape, label: binding.label, detail: smallPrint(binding), role: binding.suspended ? "suspended" : "bound" };
}
