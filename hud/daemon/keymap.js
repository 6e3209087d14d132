// Reads the keymap, its history and the pads' views into the store.

const UNREAD = "Could not read the keymap";
const ALL_CHANGES = 200;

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
    const [keymap, { changes }] = await Promise.all([call("get_keymap"), call("get_config_history", { limit: ALL_CHANGES })]);
    const padViews = await Promise.all(keymap.pads.map((/** @type {Table} */ { pad }) => call("get_pad_view", { pad })));
    dispatch({ type: "set", values: { keymap, changes, padViews } });
    // A daemon that stops fails a reading a moment before the page knows that it is offline.
    dispatch({ type: "dismiss", title: UNREAD });
    return keymap;
  }

  /** @param {Error} error */
  function report({ message }) {
    if (!isQueued) dispatch({ type: "failure", title: UNREAD, message });
  }

  return () => {
    if (!isQueued) latest = latest.then(read).catch(report);
    isQueued = true;
    return latest;
  };
}
