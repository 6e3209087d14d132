// Turns the on-screen wheel by dragging. The mouse wheel is not used: if the pad's wheel
// is bound to scrolling, each tick would cause a scroll event and so another tick.

import { takePointerWithoutFocus } from "./key-holds.js";

export const DEGREES_PER_TICK = 15;

/**
 * @param {HTMLElement} wheel
 * @param {(ticks: number) => void} turn
 */
export function enableWheelDrag(wheel, turn) {
  let lastDetent = 0;

  /** @param {PointerEvent} event */
  function angleOf({ clientX, clientY }) {
    const { x, y, width, height } = wheel.getBoundingClientRect();
    return (Math.atan2(clientY - y - height / 2, clientX - x - width / 2) * 180) / Math.PI;
  }

  takePointerWithoutFocus(wheel, (event) => {
    lastDetent = angleOf(event);
  });
  wheel.addEventListener("pointermove", (event) => {
    if (!wheel.hasPointerCapture(event.pointerId)) return;
    const swept = angleOf(event) - lastDetent;
    const shortWayRound = swept - 360 * Math.round(swept / 360);
    const ticks = Math.trunc(shortWayRound / DEGREES_PER_TICK);
    if (ticks === 0) return;
    lastDetent += ticks * DEGREES_PER_TICK;
    turn(ticks);
  });
}
