// The voice panel: a box to type a command in, and what became of each command, typed or spoken.

/** @import { Context, Layer, Render, Voice, VoiceCommand } from "../types.js" */
/** @import { CommandRow } from "../state/voice.js" */

import { currentLayer } from "../state/selectors.js";
import { commandRows, voiceActivity, voiceKeyOf } from "../state/voice.js";
import { fill, find, fromTemplate, keyedList, setProse, setText, whenChanged } from "./dom.js";
import { light } from "./lamp.js";

/**
 * @param {Context} context
 * @returns {Render}
 */
export function mountVoice({ commands }) {
  const panel = find("#voice");
  const hint = find("#voice-hint");
  enableTyping(commands);

  const drawCommands = keyedList(find("#voice-commands"), {
    key: (/** @type {CommandRow} */ row) => row.id,
    create: () => fromTemplate("command-template"),
    update(element, { stage, tone, text, response }) {
      element.dataset.tone = tone;
      find(".command-text", element).title = text;
      fill(element, { ".command-stage": stage, ".command-text": text, ".command-response": response });
    },
  });

  const draw = whenChanged(
    /** @type {(voice: Voice | null, heard: VoiceCommand | null, layer: Layer | undefined) => void} */
    (voice, heard, layer) => {
      const activity = voice && voiceActivity(voice);
      panel.dataset.tone = activity?.tone ?? "plain";
      light(find("#voice-status"), activity && { ...activity, hint: "" });
      drawCommands(voice ? commandRows(voice, heard) : []);

      // A press with nothing set up gives the hint as its notice, so the hint stands out instead.
      const hintWanted = Boolean(voice?.notice) && voice?.notice === voice?.setup;
      hint.dataset.wanted = String(hintWanted);
      setProse(hint, voice ? (voice.setup ?? keyHint(voice, voiceKeyOf(layer))) : "");
      setProse(find("#voice-notice"), hintWanted ? "" : (voice?.notice ?? ""));
    },
  );

  return (state) => draw(state.voice, state.heard, currentLayer(state));
}

/** @param {Context["commands"]} commands */
function enableTyping(commands) {
  const box = /** @type {HTMLInputElement} */ (find("#voice-text"));
  const refusal = find("#voice-refusal");

  box.addEventListener("input", () => setText(refusal, ""));
  // Not behind the echo guard: in a text box, the pad's Enter is meant as Enter.
  find("#voice-form").addEventListener("submit", async (event) => {
    event.preventDefault();
    const text = box.value;
    if (!text.trim()) return;
    // Emptied at once, so that a second Enter cannot send it twice.
    box.value = "";
    setText(refusal, "");
    try {
      await commands.say(text);
    } catch (error) {
      box.value ||= text;
      setProse(refusal, `Could not send: ${/** @type {Error} */ (error).message}`);
    }
  });
}

/**
 * @param {Voice} voice
 * @param {string | undefined} key
 */
function keyHint({ listening }, key) {
  if (!key) return "";
  return listening === "recording" ? `Speak, then press ${key} again.` : `Or press ${key}, speak, and press it again.`;
}
