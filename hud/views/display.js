// The readout above the pad: the wheel's value, and what turning it does.

/** @import { Context, Layer, Render } from "../types.js" */

import { takePointerWithoutFocus } from "../input/key-holds.js";
import { currentLayer, smallPrint } from "../state/selectors.js";
import { fill, find, setText, whenChanged } from "./dom.js";

/**
 * @param {Context} context
 * @returns {Render}
 */
export function mountDisplay({ commands, guard }) {
  const display = find(".display");
  const value = find("#wheel-value");
  const clear = find("#wheel-clear");
  const steps = /** @type {const} */ ([
    { direction: "ccw", ticks: -1, counts: "Count down", button: find("#wheel-ccw") },
    { direction: "cw", ticks: 1, counts: "Count up", button: find("#wheel-cw") },
  ]);

  guard.onActivate(find("#wheel-reset"), commands.resetWheel);
  guard.onActivate(clear, commands.clearWheelBinding);
  for (const { button, ticks } of steps) {
    takePointerWithoutFocus(button);
    guard.onActivate(button, () => commands.turn(ticks));
  }

  const drawBinding = whenChanged((/** @type {Layer | undefined} */ layer) => {
    const wheel = layer?.wheel;
    const overridden = wheel?.origin === "set";
    clear.hidden = !overridden;
    setText(find("#wheel-origin"), overridden ? "Override" : "Wheel");
    setText(find("#wheel-binding"), layer ? (wheel?.label ?? "Only counts") : "–");
    for (const { direction, counts, button } of steps) {
      const binding = wheel?.[direction];
      button.dataset.suspended = String(Boolean(binding?.suspended));
      button.title = binding?.suspended ?? binding?.detail ?? "";
      fill(button, {
        ".step-label": layer ? (binding?.label ?? counts) : "",
        ".step-detail": binding && smallPrint(binding),
      });
    }
  });

  return (state) => {
    display.toggleAttribute("hidden", state.pad !== null && !state.pad.wheel);
    setText(value, String(state.wheelValue ?? "–"));
    drawBinding(currentLayer(state));
  };
}
