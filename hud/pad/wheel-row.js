// The row under a pad that shows one wheel's bindings and counter.

import { takePointerWithoutFocus } from "../input/key-holds.js";
import { capitalize, detailText } from "../state/selectors.js";
import { el, setTexts, setText } from "../ui/dom.js";
import { button, icon } from "../ui/widgets.js";

const SIDES = /** @type {const} */ ([
  { side: "ccw", ticks: -1, title: "Turn anticlockwise" },
  { side: "cw", ticks: 1, title: "Turn clockwise" },
]);

/** @param {string} name @param {(ticks: number) => void} turn @param {Context} context */
export function createWheelRow(name, turn, { commands }) {
  const source = "hud";
  const clear = button("Clear", () => commands.run("clear the wheel", "set_wheel_binding", { binding: null, source }), "link");
  const reset = button("Reset", () => commands.run("reset the wheel", "reset_wheel_value", { source }), "link");
  const [origin, binding, value] = [el("span"), el("strong", "wheel-binding"), el("strong", "wheel-value")];
  const counter = el("div", "cell", el("small", {}, "Count", reset), value);
  const steps = SIDES.map(({ side, ticks, title }) => {
    const words = el("span", "cell", el("span", "sr-only", title), el("strong"), el("small"));
    const step = button([icon(side), words], () => turn(ticks), "step");
    takePointerWithoutFocus(step);
    return step;
  });

  return {
    element: el("div", "wheel-row", el("div", "cell", el("small", {}, origin, clear), binding), ...steps, counter),

    /** @param {LayerView | undefined} layer @param {boolean} counts Only the first pad's first wheel has a counter. */
    label(layer, counts) {
      counter.hidden = !counts;
      const wheel = layer?.wheels[name];
      clear.hidden = wheel?.origin !== "set";
      setText(origin, clear.hidden ? capitalize(name) : "Override");
      setText(binding, wheel?.label ?? (counts ? "Counter only" : "Not set"));
      SIDES.forEach(({ side, ticks }, index) => {
        const action = wheel?.[side];
        const unbound = counts ? `Count ${ticks > 0 ? "up" : "down"}` : "–";
        setTexts(steps[index], { strong: action?.label ?? unbound, small: action ? detailText(action) : "" });
      });
    },

    /** @param {number | null} count */
    count: (count) => setText(value, String(count ?? "–")),
  };
}
