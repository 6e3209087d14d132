// The kinds of action, their form fields, and conversion between config values and form drafts.

import { capitalize, detailText } from "../state/selectors.js";

/**
 * @typedef {{label: string, type?: string, options?: string[] | "layers" | "wheels", hint?: string}} Field
 * @typedef {Field & {title: string, more?: Record<string, Field>}} Kind
 */

/** @type {(title: string) => Kind} */
const toLayer = (title) => ({ title, label: "Layer", options: "layers" });

/** @type {Record<string, Kind>} */
export const KINDS = {
  chord: { title: "Shortcut", label: "Keys", type: "chord" },
  text: { title: "Type text", label: "Text", type: "text" },
  steps: { title: "Macro", label: "Steps" },
  run: {
    title: "Run a program", label: "Program and arguments", type: "lines", hint: "One per line. They are passed as written, without a shell.",
    more: { detach: { label: "Do not wait for it to exit", type: "checkbox" } },
  },
  mouse: { title: "Mouse button", label: "Button", options: ["left", "right", "middle"], more: { clicks: { label: "Clicks", type: "number" } } },
  scroll: { title: "Scroll", label: "Direction", options: ["down", "up", "left", "right"], more: { lines: { label: "Lines", type: "number" } } },
  layer: toLayer("Go to a layer"),
  hold_layer: toLayer("FormOptions a layer while held"),
  toggle_layer: toLayer("Toggle a layer"),
  hold_wheel: { title: "FormOptions a wheel mode while held", label: "Mode", options: "wheels" },
  do: { title: "Control padhelm", label: "Command", options: ["next_layer", "previous_layer", "next_wheel", "reset_wheel", "open_hud", "voice", "nothing"] },
  agent: { title: "Signal agents", label: "Signal" },
  call: {
    title: "Call an operation", label: "Operation", hint: "Such as halt_agents. docs/operations.md lists them all.",
    more: { params: { label: "Parameters", type: "json", hint: 'A JSON object, such as {"layer": 2}. Leave it empty if there are none.' } },
  },
  applescript: { title: "AppleScript", label: "Script", type: "text" },
  wait_ms: { title: "Wait", label: "Milliseconds", type: "number" },
};

export const STEP_KINDS = ["chord", "text", "wait_ms", "mouse", "scroll", "run", "call"];
export const KEY_KINDS = Object.keys(KINDS).filter((kind) => kind !== "wait_ms");
export const WHEEL_KINDS = KEY_KINDS.filter((kind) => !kind.startsWith("hold_"));
export const GESTURES = { tap: "Tap", hold: "Hold", double: "Double tap" };

/** @param {Table} action */
export const kindOf = (action) => Object.keys(KINDS).find((kind) => kind in action);

/** A copy that a form may change. @param {string | Table} action @returns {Table} */
export const toDraft = (action = "") => (typeof action === "string" ? { chord: action } : structuredClone(action));

/** The draft's shortest config form, or undefined if it is empty. @param {string | Table} [draft] @returns {any} */
export function fromDraft(draft) {
  const action = toDraft(draft);
  const kind = kindOf(action);
  if (kind === "steps") action.steps = action.steps.map(fromDraft).filter(Boolean);
  if (kind && String(action[kind]) === "") return undefined;
  return kind === "chord" && Object.keys(action).length === 1 ? action.chord : action;
}

/** @param {string | Table} binding */
export const hasGestures = (binding) => Object.keys(GESTURES).some((gesture) => gesture in toDraft(binding));

/** @param {string} name */
export const humanize = (name) => capitalize(name.replaceAll("_", " ")).replace("hud", "HUD");

/** @param {string | Table} binding @returns {{label: string, detail: string}} */
export function summarise(binding) {
  const action = toDraft(binding);
  if (hasGestures(action)) {
    const used = Object.keys(GESTURES).filter((gesture) => action[gesture]);
    return { label: action.label ?? used.map((gesture) => summarise(action[gesture]).label).join(" / "), detail: used.join(", ") };
  }
  const kind = kindOf(action) ?? Object.keys(action)[0];
  const value = kind === "steps" ? "Macro" : kind === "do" || kind === "call" ? humanize(action[kind]) : String([action[kind]].flat()[0]);
  const detail = kind === "chord" || kind === "do" ? value : humanize(kind).toLowerCase();
  const label = action.label ?? value;
  return { label, detail: detailText({ label, detail }) };
}
