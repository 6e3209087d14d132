// The pad types into the focused window, and that may be this page. Such an Enter or Space looks just like
// the person's, so timing tells them apart: near any pad activity, the keyboard activates nothing.

/** @import { State } from "../types.js" */

/** How long after the pad goes quiet a keystroke may still be its echo. */
const ECHO_MS = 300;
/** How far a real pad's keystroke may run ahead of the event that announces it. */
const HEAD_START_MS = 120;

/** @typedef {ReturnType<typeof createEchoGuard>} EchoGuard */

export function createEchoGuard() {
  let lastActivity = -Infinity;
  let callsOut = 0;
  /** @type {State | undefined} */
  let seen;

  const noteActivity = () => {
    lastActivity = performance.now();
  };
  // The pads that the page does not draw type into it too.
  const anyHeld = () => seen && [seen.held, ...Object.values(seen.heldElsewhere)].some((keys) => keys.length > 0);
  const mayBeEcho = () => callsOut > 0 || anyHeld() || performance.now() - lastActivity < ECHO_MS;

  // Typed text can go on long after its key is up. While it keeps coming, it is still the same echo.
  addEventListener("keydown", () => mayBeEcho() && noteActivity(), { capture: true });

  return {
    mayBeEcho,

    /** @param {State} state */
    observe(state) {
      const before = seen ?? state;
      const moved = state.presses !== before.presses || state.wheelTicks !== before.wheelTicks;
      const movedElsewhere = state.heldElsewhere !== before.heldElsewhere;
      if (moved || movedElsewhere || state.held.length !== before.held.length) noteActivity();
      seen = state;
    },

    /** Call before driving the pad. Returns the function to call once the daemon has answered. */
    expectEcho() {
      callsOut += 1;
      return () => {
        callsOut -= 1;
        noteActivity();
      };
    },

    /**
     * A click listener that the pad's own keystrokes cannot set off.
     * @param {HTMLElement} button
     * @param {() => unknown} action
     */
    onActivate(button, action) {
      button.addEventListener("click", (event) => {
        const byPointer = event.detail > 0;
        if (byPointer) action();
        else if (!mayBeEcho()) setTimeout(() => mayBeEcho() || action(), HEAD_START_MS);
      });
    },
  };
}
