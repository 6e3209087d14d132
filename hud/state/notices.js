// What is wrong right now, and what to do about it.

/** @import { Board, Config, Device, Failure, InputBackend, PadView, Tone } from "../types.js" */

import { boardSummary, deviceSummary } from "./selectors.js";

const PROBLEM_LIMIT = 10;
const SUSPENDED_LIMIT = 10;

/**
 * @typedef {{place?: string, text: string, hint?: string}} Finding
 * @typedef {{id: string, tone: Tone, title: string, source?: string, findings: Finding[],
 *   footer?: string, count?: number, dismissible?: boolean}} Notice
 */

/**
 * Something that went wrong once. It stays until it is dismissed.
 * @param {Failure} failure
 * @returns {Notice}
 */
export function failureNotice({ id, title, message, count }) {
  return { id, tone: "error", title, findings: [{ text: message }], count, dismissible: true };
}

/**
 * Conditions. Each stays for as long as it is true.
 * @param {Config | null} config
 * @param {InputBackend | null} input
 * @param {Device | null} device
 * @param {Board | null} board
 * @param {PadView | null} pad
 */
export function standingNotices(config, input, device, board, pad) {
  /** @type {Notice[]} */
  const notices = [];
  if (config?.problems.length) notices.push(configNotice(config));
  if (input && !input.ready) {
    notices.push({ id: "input", tone: "error", title: "Keystrokes cannot be sent", findings: [{ text: input.message }] });
  }
  const suspended = pad ? suspendedBindings(pad) : [];
  if (suspended.length > 0) {
    const title = suspended.length === 1 ? "A binding is suspended" : `${suspended.length} bindings are suspended`;
    notices.push({ id: "suspended", tone: "warn", title, findings: suspended.slice(0, SUSPENDED_LIMIT) });
  }
  if (device && device.state !== "connected") {
    const { text, tone } = deviceSummary(device);
    const footer = "The keys on this page work without it.";
    notices.push({ id: "device", tone, title: text, findings: [{ text: device.message }], footer });
  }
  // Most people have no board, so only one that is there and cannot be used gets a card.
  if (board && ["denied", "busy", "failed"].includes(board.state)) {
    const { text, tone } = boardSummary(board);
    notices.push({ id: "board", tone, title: text, source: board.port, findings: [{ text: board.message }] });
  }
  return notices;
}

/**
 * @param {Config} config
 * @returns {Notice}
 */
function configNotice({ path, problems }) {
  return {
    id: "config",
    tone: "error",
    title: problems.length === 1 ? "The config has a mistake" : `The config has ${problems.length} mistakes`,
    source: path,
    findings: problems.slice(0, PROBLEM_LIMIT).map(({ line, column, message, hint }) => ({
      place: [line && `line ${line}`, column && `column ${column}`].filter(Boolean).join(", "),
      text: message,
      hint,
    })),
    footer: "The last good config is still running.",
  };
}

/** @param {PadView} pad */
function suspendedBindings(pad) {
  // Keyed, because a binding shared by all layers is listed under each of them.
  /** @type {Map<string, Finding>} */
  const found = new Map();
  for (const { keys, wheel } of pad.layers) {
    const controls = { ...keys, "Wheel clockwise": wheel?.cw, "Wheel anticlockwise": wheel?.ccw };
    for (const [control, binding] of Object.entries(controls)) {
      if (!binding?.suspended) continue;
      const place = `${control} · ${binding.label}`;
      found.set(place, { place, text: binding.suspended });
    }
  }
  return [...found.values()];
}
