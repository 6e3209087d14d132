// Small readings of the state that several parts share.

/** @import { Board, BoardState, DaemonEvent, DeviceState, Helm, State, Tone } from "../types.js" */

/** @type {Record<DeviceState, {text: string, tone: Tone}>} */
const DEVICE_STATES = {
  connected: { text: "Keypad connected", tone: "good" },
  asleep: { text: "Keypad asleep", tone: "plain" },
  absent: { text: "No keypad", tone: "plain" },
  released: { text: "Keypad released", tone: "plain" },
  denied: { text: "Keypad access denied", tone: "error" },
  busy: { text: "Keypad in use elsewhere", tone: "warn" },
  failed: { text: "Keypad failed", tone: "error" },
};

/** @type {Record<BoardState, {text: string, tone: Tone}>} */
const BOARD_STATES = {
  connected: { text: "Board connected", tone: "good" },
  absent: { text: "No board", tone: "plain" },
  released: { text: "Board released", tone: "plain" },
  denied: { text: "Board access denied", tone: "error" },
  busy: { text: "Board busy", tone: "warn" },
  failed: { text: "Board failed", tone: "error" },
};

/**
 * @param {import("../types.js").Device} device
 * @returns {{text: string, tone: Tone}}
 */
export function deviceSummary({ state, replay }) {
  if (replay && state === "connected") return { text: "Keypad replay", tone: "info" };
  return DEVICE_STATES[state] ?? { text: `Keypad ${state}`, tone: "plain" };
}

/**
 * @param {Board} board
 * @returns {{text: string, tone: Tone}}
 */
export function boardSummary({ state }) {
  return BOARD_STATES[state] ?? { text: `Board ${state}`, tone: "plain" };
}

/**
 * What a key does to the agents right now, whatever it is bound to.
 * @param {string} key
 * @param {Helm | null} helm
 */
export function haltKeyRole(key, helm) {
  if (key !== helm?.halt_key) return null;
  if (helm.halted) return "resume";
  return helm.armed ? "halt" : null;
}

/**
 * The name of the pad that an event is about, unless that is the first pad.
 * @param {DaemonEvent} event
 * @param {string | null} firstPad
 */
export function otherPad(event, firstPad) {
  if (event.kind === "device_state") return event.first ? null : event.pad;
  return "pad" in event && event.pad !== firstPad ? event.pad : null;
}

/** @param {State} state */
export function currentLayer({ pad, layer }) {
  return pad?.layers.find((candidate) => candidate.layer === layer);
}

/**
 * The small print under a label, left out where it would only say the label again.
 * @param {import("../types.js").Binding} binding
 */
export function smallPrint({ label, detail, suspended }) {
  if (suspended) return "suspended";
  const words = (/** @type {string} */ text) => text.replaceAll("_", " ").toLowerCase();
  return words(detail) === words(label) ? "" : detail;
}

/** @param {string} control A key's name, "wheel" or "config". */
export function controlName(control) {
  if (control === "config") return "Config";
  return control === "wheel" ? "Wheel" : control;
}
