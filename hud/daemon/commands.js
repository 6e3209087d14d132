// Everything the person can ask of the daemon. Nothing is assumed to have worked: success comes back
// as an event, and a failure becomes a notice.

const MOST_TICKS_PER_CALL = 100;

/** @typedef {ReturnType<typeof createCommands>} Commands */

/**
 * @param {import("./api.js").Api} api
 * @param {import("../input/echo-guard.js").EchoGuard} guard
 * @param {(message: import("../types.js").Message) => void} dispatch
 */
export function createCommands(api, guard, dispatch) {
  const source = "hud";
  let padQueue = Promise.resolve();
  let unsentTicks = 0;

  /**
   * @param {string} goal Completes "Could not ...".
   * @param {Promise<unknown>} request
   */
  async function attempt(goal, request) {
    try {
      await request;
      return true;
    } catch (error) {
      dispatch({ type: "failure", title: `Could not ${goal}`, message: /** @type {Error} */ (error).message });
      return false;
    }
  }

  /**
   * Requests can overtake each other, and a release that arrived before its press would leave the key down.
   * @param {string} goal
   * @param {() => Promise<unknown>} send
   */
  function inOrder(goal, send) {
    const finished = guard.expectEcho();
    padQueue = padQueue.then(() => attempt(goal, send())).then(finished);
  }

  /** Ticks gather while a call is out, so a fast spin leaves no tail of requests. */
  async function sendTicks() {
    const ticks = Math.max(-MOST_TICKS_PER_CALL, Math.min(MOST_TICKS_PER_CALL, unsentTicks));
    unsentTicks = 0;
    if (ticks !== 0) await api.call("turn_pad_wheel", { ticks });
  }

  return {
    /** @param {string} key */
    press: (key) => inOrder(`press ${key}`, () => api.call("press_pad_key", { key })),

    /** @param {string} key */
    release: (key) => inOrder(`release ${key}`, () => api.call("release_pad_key", { key })),

    /** @param {number} ticks Positive is clockwise. */
    turn(ticks) {
      if (unsentTicks === 0) inOrder("turn the wheel", sendTicks);
      unsentTicks += ticks;
    },

    /** @param {number} layer */
    setLayer: (layer) => attempt("switch layer", api.call("set_current_layer", { layer, source })),

    resetWheel: () => attempt("reset the wheel", api.call("reset_wheel_value", { source })),

    clearWheelBinding: () => attempt("clear the wheel", api.call("set_wheel_binding", { binding: null, source })),

    dismissAnnotation: () => attempt("dismiss the note", api.call("post_annotation", { payload: null, source })),

    /** @param {string} id */
    approve: (id) => attempt("approve", api.call("approve_request", { id })),

    /** @param {string} id */
    deny: (id) => attempt("deny", api.call("deny_request", { id })),

    /**
     * @param {string} id
     * @param {number} index
     */
    answer: (id, index) => attempt("answer", api.call("answer_question", { id, index })),

    /** @param {string} id */
    dismissQuestion: (id) => attempt("dismiss the question", api.call("answer_question", { id })),

    halt: () => attempt("halt the agents", api.call("halt_agents")),

    resume: () => attempt("resume", api.call("resume_agents")),

    /**
     * Throws a refusal, which belongs beside the text that was refused.
     * @param {string} text
     */
    say: (text) => api.call("submit_voice_command", { text, source }),

    /** @param {import("../types.js").Control} action */
    async control(action) {
      // Noted first: the socket may close before the answer arrives.
      dispatch({ type: "farewell", farewell: { action } });
      const answered = api.control(action).then(({ note }) => {
        // Only this note is shown. Restart's could arrive once the page is online again.
        if (action === "disable") dispatch({ type: "farewell", farewell: { action, note } });
      });
      if (!(await attempt(action, answered))) dispatch({ type: "farewell", farewell: null });
    },
  };
}
