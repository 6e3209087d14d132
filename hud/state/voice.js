// Values derived from the voice state.

/** @typedef {{id: number, stage: string, tone: Tone, text: string, response?: string}} CommandRow */

/** @type {Record<VoiceDone["outcome"], StatusText>} */
const OUTCOMES = {
  done: { text: "Done", tone: "good" },
  failed: { text: "Failed", tone: "error" },
  timed_out: { text: "Timed out", tone: "error" },
  halted: { text: "Halted", tone: "warn" },
  refused: { text: "Refused", tone: "warn" },
};

/**
 * @param {VoiceDone} result
 * @returns {StatusText}
 */
export function outcomeSummary({ outcome }) {
  return OUTCOMES[outcome];
}

/** @param {BindingView | undefined} binding */
export function isVoiceKey(binding) {
  return binding?.detail === "voice";
}

/** @param {LayerView | undefined} layer */
export function voiceKeyOf(layer) {
  return Object.entries(layer?.keys ?? {}).find(([, binding]) => isVoiceKey(binding))?.[0];
}

/**
 * The current voice activity, if any. Recording takes priority, so an open microphone is always visible.
 * @param {VoiceState} voice
 * @returns {StatusText | null}
 */
export function voiceActivity({ listening, working, waiting }) {
  const queue = waiting > 0 ? `, ${waiting} waiting` : "";
  if (listening === "recording") return { text: `Listening${queue}`, tone: "error" };
  if (listening === "transcribing") return { text: `Transcribing${queue}`, tone: "info" };
  return working || waiting > 0 ? { text: `Working${queue}`, tone: "info" } : null;
}

/**
 * Rows for the newest, running and last finished commands. Each command appears once, at its latest stage.
 * @param {VoiceState} voice
 * @param {VoiceCommand | null} heard
 */
export function commandRows({ working, last }, heard) {
  /** @type {CommandRow[]} */
  const rows = [];
  if (heard) rows.push({ id: heard.id, stage: "Heard", tone: "plain", text: heard.text });
  if (working) rows.push({ id: working.id, stage: "Working", tone: "info", text: working.text });
  if (last) {
    const { text: stage, tone } = outcomeSummary(last);
    rows.push({ id: last.id, stage, tone, text: last.text, response: last.response });
  }
  return rows.filter((row) => row === rows.findLast(({ id }) => id === row.id));
}
