// A pad types into the focused window, and that may be this page. Such an Enter or Space looks just like
// the person's, so timing tells them apart: near any pad activity, the keyboard activates nothing.

/** How long after the pad goes quiet a keystroke may still be its echo. */
const ECHO_MS = 300;
/** How far a real pad's keystroke may run ahead of the event that announces it. */
const EVENT_LAG_MS = 120;

let lastActivity = -Infinity;
let pendingCalls = 0;
/** @type {State | undefined} */
let seen;

const noteActivity = () => void (lastActivity = performance.now());

export function mayBeEcho() {
  const anyHeld = Object.values(seen?.pads ?? {}).some(({ held }) => held.length > 0);
  return pendingCalls > 0 || anyHeld || performance.now() - lastActivity < ECHO_MS;
}

// Typed text can go on long after its key is up. While it keeps coming, it is still the same echo.
addEventListener("keydown", () => mayBeEcho() && noteActivity(), { capture: true });

/** @type {Render} */
export function watchPads(state) {
  if (seen && state.padEventCount !== seen.padEventCount) noteActivity();
  seen = state;
}

/** Call before driving the pad. Returns the function to call once the daemon has answered. */
export function expectEcho() {
  pendingCalls += 1;
  return () => {
    pendingCalls -= 1;
    noteActivity();
  };
}

/**
 * A click listener that a pad's own keystrokes cannot set off.
 * @param {HTMLElement} button @param {() => unknown} action
 */
export function onActivate(button, action) {
  button.addEventListener("click", (event) => {
    const byPointer = event.detail > 0;
    if (byPointer) action();
    else if (!mayBeEcho()) setTimeout(() => mayBeEcho() || action(), EVENT_LAG_MS);
  });
}
