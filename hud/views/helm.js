// The bar that never leaves the screen: who has the helm, the board's state, and Halt and Resume.

/** @import { Board, Context, Helm, Render } from "../types.js" */
/** @import { Reading } from "./lamp.js" */

import { takePointerWithoutFocus } from "../input/key-holds.js";
import { boardSummary } from "../state/selectors.js";
import { fill, find, whenChanged } from "./dom.js";
import { light } from "./lamp.js";

/** @type {Reading} */
const NO_BOARD_IN_USE = { text: "Board not in use", tone: "plain", hint: "padhelm was started without the board." };

/**
 * @param {Context} context
 * @returns {Render}
 */
export function mountHelm({ commands, guard }) {
  const bar = find("#helm");
  const boardLamp = find("#board");
  const halt = find("#halt");
  const resume = find("#resume");

  // On the way down, before an agent can move the pointer off it.
  takePointerWithoutFocus(halt, commands.halt);
  // Not behind the echo guard: a halt by mistake costs less than one that was ignored.
  halt.addEventListener("click", (event) => event.detail === 0 && commands.halt());
  guard.onActivate(resume, commands.resume);

  const draw = whenChanged((/** @type {Helm | null} */ helm, /** @type {Board | null} */ board) => {
    const { mode, holder = "", status, hint } = helmReading(helm);
    bar.dataset.mode = mode;
    fill(bar, { "#helm-holder": holder, "#helm-status": status, "#helm-hint": hint });
    find("#helm-holder").title = holder;
    resume.hidden = mode !== "halted";
    light(boardLamp, helm && (board ? { ...boardSummary(board), hint: board.message } : NO_BOARD_IN_USE));
  });

  return ({ helm, board }) => draw(helm, board);
}

/**
 * @param {Helm | null} helm
 * @returns {{mode: "unknown" | "free" | "held" | "halted", holder?: string, status: string, hint: string}}
 */
function helmReading(helm) {
  if (!helm) return { mode: "unknown", status: "Helm unknown", hint: "This page is not connected to padhelm." };
  const { holder, halted, armed, halt_key: key } = helm;
  if (halted) return { mode: "halted", status: "Agents halted", hint: `Resume, or a long press of ${key}, lifts the halt.` };
  const hint = `${armed ? `Halt, or a press of ${key},` : "Halt"} ends all agent input.`;
  if (holder === null) return { mode: "free", status: "No agent has the helm", hint };
  return { mode: "held", holder, status: " has the helm", hint };
}
