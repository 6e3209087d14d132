// The wheel, which turns with the real one and can be dragged.

/** @import { Box, Context, Render } from "../types.js" */

import { DEGREES_PER_TICK, enableWheelDrag } from "../input/wheel-drag.js";
import { find, place, whenChanged } from "./dom.js";

const GLOW_MS = 500;

/**
 * @param {Context} context
 * @returns {Render}
 */
export function mountWheel({ commands }) {
  const wheel = find("#wheel");
  const ring = find(".wheel-ring", wheel);
  const glow = new Animation(new KeyframeEffect(find(".wheel-glow", wheel), { opacity: [1, 0] }, GLOW_MS));
  let drawnTicks = 0;

  enableWheelDrag(wheel, commands.turn);

  const drawBox = whenChanged((/** @type {Box | null | undefined} */ box) => {
    wheel.hidden = !box;
    if (box) place(wheel, box);
  });

  return ({ pad, wheelTicks }) => {
    drawBox(pad?.wheel);
    if (wheelTicks === drawnTicks) return;
    drawnTicks = wheelTicks;
    ring.style.rotate = `${wheelTicks * DEGREES_PER_TICK}deg`;
    glow.currentTime = 0;
    glow.play();
  };
}
