// The footer's status indicators and the failed-request cards. An indicator is hidden while its state is unknown.

import { boardSummary } from "../state/selectors.js";
import { voiceActivity } from "../state/voice.js";
import { el, setTexts, find, keyedList } from "../ui/dom.js";
import { card, iconButton, setIndicator } from "../ui/widgets.js";

/** @type {Mount} */
export function mountStatus({ dispatch }) {
  const drawFailures = keyedList(
    find("#failures"),
    (/** @type {Failure} */ failure) => failure.title,
    ({ title }) => card("error", [title, el("span", "count"), iconButton("close", "Dismiss", () => dispatch({ type: "dismiss", title }))], el("p", "prose")),
    (element, { message, count }) => setTexts(element, { ".count": count > 1 ? `×${count}` : "", p: message }),
  );

  return ({ input, board, helm, voice, config, failures }) => {
    drawFailures(failures);
    setIndicator(find("#input"), input && inputStatus(input));
    setIndicator(find("#board"), helm && (board ? boardSummary(board) : { text: "Board not in use", tone: "plain" }));
    setIndicator(find("#config"), Boolean(config?.problems.length) && { text: "Config error", tone: "error" });
    setIndicator(find("#microphone"), voice && voiceActivity(voice));
  };
}

/** @type {(input: InputState) => StatusText} */
function inputStatus({ backend, ready, message: hint }) {
  if (!ready) return { text: "Cannot send input", tone: "error", hint };
  return backend === "dry-run" ? { text: "Dry run", tone: "warn", hint } : { text: "Input ready", tone: "good", hint };
}
