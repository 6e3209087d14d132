// Reads the keymap, its history and the pads' views into the store.

const READ_FAILED = "Could not read the keymap";
const HISTORY_LIMIT = 200;

/**
 * One reading at a time, so an old answer never overwrites a newer one and a burst costs two.
 * @param {Api} api @param {Dispatch} dispatch @returns {Context["refresh"]}
 */
export function createRefresher({ call }, dispatch) {
  /** @type {Promise<Keymap | void>} */
  let latest = Promise.resolve();
  let isQueued = false;

  async function read() {
    isQueued = false;
    const [keymap, { changes }] = await Promise.all([call("get_keymap"), call("get_config_history", { limit: HISTORY_LIMIT })]);
    const padViews = await Promise.all(keymap.pads.map((/** @type {Table} */ { pad }) => call("get_pad_view", { pad })));
    dispatch({ type: "set", values: { keymap, changes, padViews } });
    // A daemon that stops fails a reading a moment before the page knows that it is offline.
    dispatch({ type: "dismiss", title: READ_FAILED });
    return keymap;
  }

  /** @param {Error} error */
  function report({ message }) {
    if (!isQueued) dispatch({ type: "failure", title: READ_FAILED, message });
  }

  return () => {
    if (!isQueued) latest = latest.then(read).catch(report);
    isQueued = true;
    return latest;
  };
}
