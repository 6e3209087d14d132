// The voice panel: a text box for commands, and the progress of typed and spoken commands.

import { currentLayer } from "../state/selectors.js";
import { commandRows, voiceActivity, voiceKeyOf } from "../state/voice.js";
import { el, setTexts, find, keyedList, setProse, setText, watch } from "../ui/dom.js";
import { setIndicator } from "../ui/widgets.js";

/** @type {Mount} */
export function mountVoice({ call }) {
  const hint = find("#voice-hint");
  enableTyping(call);

  const drawCommands = keyedList(
    find("#voice-commands"),
    (/** @type {import("../state/voice.js").CommandRow} */ row) => row.id,
    () => el("li", {}, el("span", "command-stage"), el("bdi", "command-text"), el("p", { className: "command-response prose", tabIndex: 0 })),
    (element, { stage, tone, text, response }) => {
      element.dataset.tone = tone;
      setTexts(element, { ".command-stage": stage, ".command-text": text, ".command-response": response });
    },
  );

  return watch((state) => [state.voice, state.heard, currentLayer(state)], (state) => {
    const { voice, heard } = state;
    const activity = voice && voiceActivity(voice);
    find("#voice").dataset.tone = activity?.tone ?? "plain";
    setIndicator(find("#voice-status"), activity);
    drawCommands(voice ? commandRows(voice, heard) : []);

    // If voice is not set up, the notice repeats the setup hint. Highlight the hint instead of showing both.
    const hintWanted = Boolean(voice?.notice) && voice?.notice === voice?.setup;
    hint.dataset.highlighted = String(hintWanted);
    setProse(hint, voice ? (voice.setup ?? keyHint(voice, voiceKeyOf(currentLayer(state)))) : "");
    setProse(find("#voice-notice"), hintWanted ? "" : (voice?.notice ?? ""));
  });
}

/** @param {Call} call */
function enableTyping(call) {
  const box = /** @type {HTMLInputElement} */ (find("#voice-text"));
  const failure = find("#voice-error");

  box.oninput = () => setText(failure);
  // Skips the echo guard, because Enter from the pad should submit a text box.
  find("#voice-form").onsubmit = (event) => {
    event.preventDefault();
    const text = box.value;
    if (!text.trim()) return;
    // Emptied at once, so that a second Enter cannot send it twice.
    box.value = "";
    setText(failure);
    call("submit_voice_command", { text, source: "hud" }).catch(({ message }) => {
      box.value ||= text;
      setProse(failure, `Could not send: ${message}`);
    });
  };
}

/** @param {VoiceState} voice @param {string} [key] */
function keyHint({ listening }, key) {
  if (!key) return "";
  return listening === "recording" ? `Speak, then press ${key} again.` : `Or press ${key}, speak, and press it again.`;
}
