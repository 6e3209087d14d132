// Turns an event into a line of the activity log.

import { readAnnotation } from "./annotation.js";
import { boardSummary, capitalize, currentLayer, deviceSummary, haltKeyRole, otherPad, whoChanged } from "./selectors.js";
import { outcomeSummary } from "./voice.js";

const MAX_LINE_LENGTH = 240;

/** @type {Record<EventOf<"approval_result">["verdict"], [string, Tone]>} */
const VERDICTS = { approved: ["Approved", "good"], denied: ["Denied", "warn"], expired: ["Expired", "plain"] };

/** @typedef {Pick<State, "helm" | "voice" | "question" | "firstPad">} Before */

/**
 * @param {DaemonEvent} event
 * @param {Before} before The state before the event, where known.
 * @param {State} [state] The state after the event, if known.
 * @returns {LogLine | null} Null if the event is not logged.
 */
export function describe(event, before, state) {
  const other = otherPad(event, before.firstPad);
  if (other === null) return describeEvent(event, before, state);
  // No state is passed, because its key labels belong to the first pad.
  const words = describeEvent(event, before);
  return words && line(words.tag, `${other}: ${words.text}`, words.tone);
}

/** @param {DaemonEvent} event @param {Before} before @param {State} [state] @returns {LogLine | null} */
function describeEvent(event, before, state) {
  switch (event.kind) {
    case "button_press":
      return line(event.keys.join(" "), event.keys.map((key) => keyLabelFor(key, state)).join(", "));
    case "wheel": {
      const turned = event.wheel_direction === "cw" ? "Turned clockwise" : "Turned anticlockwise";
      return line("Wheel", event.keys.length > 0 ? `${turned}, ${event.keys.join(" and ")} pressed` : turned);
    }
    case "wheel_state":
      // Wheel ticks are already logged by the `wheel` event.
      return event.source === "device" || event.source === "hud" ? null : line("Wheel", `Value set to ${event.value}`);
    case "wheel_binding_change":
      return line("Wheel", event.binding ? "Binding set for every layer" : "Binding cleared", "info");
    case "layer_change":
      return line("Layer", `Switched to ${(state && currentLayer(state)?.name) || `layer ${event.layer}`}`, "info");
    case "annotation": {
      const note = readAnnotation(event.payload);
      return note ? line("Note", note.text || "Posted", note.tone) : line("Note", "Cleared");
    }
    case "command_request":
      return line("Voice", "Voice key pressed");
    case "voice_state":
      return voiceChange(before.voice, event);
    case "voice_command_received":
      return line("Voice", `Heard: ${event.text}`, "info");
    case "voice_command_done": {
      const { text, tone } = outcomeSummary(event);
      return line("Voice", `${text}: ${event.response || event.text}`, tone);
    }
    case "device_state": {
      const { text, tone } = deviceSummary(event);
      return line("Pad", text, tone);
    }
    case "input_state":
      return line("Input", event.message, event.ready ? "good" : "error");
    case "helm_state":
      return helmChange(before.helm, event);
    case "board_state":
      return boardChange(event);
    case "config_state": {
      const problem = event.problems.at(0);
      return problem ? line("Config", `Not loaded: ${problem.message}`, "error") : line("Config", "Loaded", "good");
    }
    case "config_change":
      return line("Config", `Changed: ${event.summary} (${whoChanged(event)})`, "info");
    case "agent_action":
      return line("Agent", `${capitalize(event.summary)} (${event.agent})`, event.ok ? "info" : "error");
    case "agent_key":
      return line(event.key, `For agents: ${event.label}`, "info");
    case "question_state": {
      const { pending } = event;
      if (!pending || pending.id === before.question?.id) return null;
      return line("Agent", `${pending.caller} asks: ${pending.question}`, "warn");
    }
    case "approval_state":
      return event.pending && line("Agent", `${event.pending.caller} asks: ${event.pending.summary}`, "warn");
    case "approval_result": {
      const [verdict, tone] = VERDICTS[event.verdict];
      return line("Agent", `${verdict}: ${event.summary}`, tone);
    }
    case "action_failed":
      return line(capitalize(event.control), `${event.label} failed: ${event.message}`, "error");
    case "binding_suspended":
      return line(capitalize(event.control), `${event.label} suspended: ${event.message}`, "warn");
    case "simulated_input":
      return line("Dry run", `Would ${event.input}`);
    case "error":
      // A failed read from an unplugged pad. The `device_state` event that follows is logged instead.
      return null;
    // Listed so that a new kind of event fails the type check until it is handled here.
    case "button_release": case "keys_held": case "battery": case "hud_focus": case "keymap_state": case "agents_state":
      return null;
  }
}

/**
 * The agent's name goes last, so a long or right-to-left name cannot truncate or reorder the rest.
 * @param {HelmState | null} before
 * @param {HelmState} after
 */
function helmChange(before, { holder, halted }) {
  const lastHolder = before?.holder ?? null;
  if (halted && !before?.halted) return line("Helm", "Agents halted", "error");
  if (!halted && before?.halted) return line("Helm", "Agents resumed", "good");
  if (holder === lastHolder) return null;
  return holder === null ? line("Helm", `Released by ${lastHolder}`) : line("Helm", `Taken by ${holder}`, "info");
}

/**
 * @param {VoiceState | null} before
 * @param {VoiceState} after
 */
function voiceChange(before, { listening, notice, setup }) {
  if (notice && notice !== before?.notice) {
    return notice === setup ? line("Voice", "The voice key is not set up") : line("Voice", notice, "warn");
  }
  if (listening === "idle" || listening === before?.listening) return null;
  return line("Voice", listening === "recording" ? "Listening" : "Transcribing");
}

/** @param {BoardState} board */
function boardChange(board) {
  const { text, tone } = boardSummary(board);
  return line("Board", [text, board.port, board.firmware && `firmware ${board.firmware}`].filter(Boolean).join(", "), tone);
}

/**
 * @param {string} key
 * @param {State} [state]
 */
function keyLabelFor(key, state) {
  const answersApproval = key === state?.approval?.approve_key || key === state?.approval?.deny_key;
  const answersQuestion = key === state?.question?.dismiss_key || state?.question?.keys.includes(key);
  if (!state || answersApproval || answersQuestion || haltKeyRole(key, state.helm)) return "Pressed";
  return currentLayer(state)?.keys[key]?.label ?? "Pressed";
}

/**
 * @param {string} tag
 * @param {string} text
 * @param {Tone} tone
 * @returns {LogLine}
 */
function line(tag, text, tone = "plain") {
  return { tag, text: text.length > MAX_LINE_LENGTH ? `${text.slice(0, MAX_LINE_LENGTH)}…` : text, tone };
}
