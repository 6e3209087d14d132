// Records a shortcut as it is typed.

import { setAttr, setText } from "../ui/dom.js";
import { button } from "../ui/widgets.js";

const MODIFIERS = ["Control", "Alt", "AltGraph", "Shift", "Meta"];

/** Browser key names that differ from padhelm's. @type {Record<string, string>} */
const NAMES = {
  " ": "space", "+": "plus", "-": "minus", PageUp: "page_up", PageDown: "page_down", ContextMenu: "menu",
  NumpadAdd: "kp_plus", NumpadSubtract: "kp_minus", AudioVolumeUp: "volume_up", AudioVolumeDown: "volume_down",
  AudioVolumeMute: "mute", MediaPlayPause: "play_pause", MediaTrackNext: "next_track",
  MediaTrackPrevious: "previous_track", MediaStop: "stop_media",
};

/** @param {KeyboardEvent} event */
function keyName({ key, code, shiftKey, ctrlKey, altKey, metaKey }) {
  if (code.startsWith("Numpad") && (key.length === 1 || key === "Enter")) return NAMES[code] ?? code.replace("Numpad", "kp_");
  // Shift and Option change `key` (1 becomes !), so the physical `code` is used instead.
  const isAlteredByModifier = code.startsWith("Digit") ? shiftKey || altKey : (ctrlKey || altKey || metaKey) && !/^[ -~]$/.test(key);
  return (isAlteredByModifier && /^(?:Key|Digit)(.)$/.exec(code)?.[1]) || (NAMES[key] ?? key.replace("Arrow", ""));
}

/** @param {(chord: string) => void} onRecorded */
export function recordButton(onRecorded) {
  /** @type {AbortController | null} */
  let recording = null;
  let modifiers = /** @type {string[]} */ ([]);
  const element = button("Record", () => setRecording(!recording), "button record");

  /** @param {boolean} on */
  function setRecording(on) {
    recording?.abort();
    recording = on ? new AbortController() : null;
    setText(setAttr(element, "data-recording", on), on ? "Press keys…" : "Record");
    if (!recording) return;
    modifiers = [];
    element.focus();
    const { signal } = recording;
    element.addEventListener("keydown", onKeyDown, { signal });
    // A shortcut of only modifiers can be detected only on keyup.
    element.addEventListener("keyup", () => modifiers.length > 0 && finish(), { signal });
    element.addEventListener("blur", () => setRecording(false), { signal });
  }

  /** @param {KeyboardEvent} event */
  function onKeyDown(event) {
    event.preventDefault();
    const down = { ctrl: event.ctrlKey, alt: event.altKey, shift: event.shiftKey, super: event.metaKey };
    modifiers = Object.entries(down).flatMap(([name, isDown]) => (isDown ? [name] : []));
    if (!MODIFIERS.includes(event.key)) finish(keyName(event).toLowerCase());
  }

  /** @param {string[]} key */
  function finish(...key) {
    setRecording(false);
    onRecorded([...modifiers, ...key].join("+"));
  }
  return element;
}
