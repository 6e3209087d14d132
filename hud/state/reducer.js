// How each message changes the state. Pure: no DOM, clock or network.

/** @import { DaemonEvent, Failure, Message, State } from "../types.js" */

import { describe } from "./describe.js";
import { appendLine, appendHistory } from "./log.js";
import { controlName, otherPad } from "./selectors.js";

const FAILURE_LIMIT = 3;

/**
 * What is known only while connected. The next snapshot restates it.
 * @satisfies {Partial<State>}
 */
const UNKNOWN = {
  held: [],
  heldElsewhere: {},
  wheelValue: null,
  battery: null,
  device: null,
  input: null,
  helm: null,
  board: null,
  voice: null,
  heard: null,
  config: null,
  annotation: null,
  approval: null,
  approvalsWaiting: 0,
  question: null,
};

/** @type {State} */
export const INITIAL_STATE = {
  ...UNKNOWN,
  connection: "connecting",
  farewell: null,
  service: false,
  firstPad: null,
  pad: null,
  layer: null,
  presses: {},
  wheelTicks: 0,
  focusRequests: 0,
  failures: [],
  log: [],
};

/**
 * @param {State} state
 * @param {Message} message
 * @returns {State}
 */
export function reduce(state, message) {
  switch (message.type) {
    case "connection": {
      const { connection } = message;
      if (connection === "locked") return { ...INITIAL_STATE, connection };
      return { ...state, ...UNKNOWN, connection, farewell: connection === "online" ? null : state.farewell };
    }
    case "event": {
      const { event } = message;
      const next = apply(state, event);
      const line = event.source === "snapshot" ? null : describe(event, state, next);
      return line ? { ...next, log: appendLine(next.log, line, event.ts) } : next;
    }
    case "history":
      return { ...state, log: appendHistory(state.log, message.events, message.firstPad) };
    case "pad":
      return { ...state, pad: message.pad };
    case "service":
      return { ...state, service: message.service };
    case "farewell":
      return { ...state, farewell: message.farewell };
    case "failure":
      // Offline, every call fails, and the page already says why.
      if (state.connection !== "online") return state;
      return { ...state, failures: addFailure(state.failures, message.title, message.message) };
    case "dismiss":
      return { ...state, failures: state.failures.filter(({ id }) => id !== message.id) };
  }
}

/**
 * @param {State} state
 * @param {DaemonEvent} event
 * @returns {State}
 */
function apply(state, event) {
  const other = otherPad(event, state.firstPad);
  if (other !== null) {
    return "held" in event ? { ...state, heldElsewhere: { ...state.heldElsewhere, [other]: event.held } } : state;
  }
  switch (event.kind) {
    case "button_press":
      return press(state, event);
    case "wheel":
      return { ...press(state, event), wheelTicks: state.wheelTicks + (event.wheel_direction === "cw" ? 1 : -1) };
    case "button_release":
    case "keys_held":
      return { ...state, held: event.held };
    case "battery":
      return { ...state, battery: event };
    case "layer_change":
      return { ...state, layer: event.layer };
    case "wheel_state":
      return { ...state, wheelValue: event.value };
    case "annotation":
      return { ...state, annotation: event.payload ?? null };
    case "hud_focus":
      return { ...state, focusRequests: state.focusRequests + 1 };
    case "device_state": {
      const present = event.state === "connected" || event.state === "asleep";
      const next = { ...state, device: event, battery: present ? state.battery : null };
      if (event.pad === state.firstPad) return next;
      if (state.firstPad === null) return { ...next, firstPad: event.pad };
      return { ...next, firstPad: event.pad, held: [], heldElsewhere: {}, battery: null };
    }
    case "input_state":
      return { ...state, input: event };
    case "helm_state":
      return { ...state, helm: event };
    case "board_state":
      return { ...state, board: event };
    case "voice_state":
      return { ...state, voice: event };
    case "voice_command_received":
      return { ...state, heard: event };
    case "voice_command_done":
      return state.heard?.id === event.id ? { ...state, heard: null } : state;
    case "config_state":
      return { ...state, config: event };
    case "approval_state":
      return { ...state, approval: event.pending, approvalsWaiting: event.waiting };
    case "question_state":
      return { ...state, question: event.pending };
    case "action_failed": {
      const title = `${controlName(event.control)} failed: ${event.label}`;
      return { ...state, failures: addFailure(state.failures, title, event.message) };
    }
    default:
      return state;
  }
}

/**
 * @param {State} state
 * @param {{keys: string[], held: string[]}} event
 * @returns {State}
 */
function press(state, { keys, held }) {
  const counted = Object.fromEntries(keys.map((key) => [key, (state.presses[key] ?? 0) + 1]));
  return { ...state, held, presses: keys.length > 0 ? { ...state.presses, ...counted } : state.presses };
}

/**
 * A repeat is counted, so that one failing wheel cannot crowd out the rest.
 * @param {Failure[]} failures
 * @param {string} title
 * @param {string} message
 */
function addFailure(failures, title, message) {
  const id = `failure:${title}`;
  const count = (failures.find((failure) => failure.id === id)?.count ?? 0) + 1;
  const others = failures.filter((failure) => failure.id !== id);
  return [{ id, title, message, count }, ...others].slice(0, FAILURE_LIMIT);
}
