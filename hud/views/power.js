// Restart and Stop. Stop asks first, since this page cannot undo it.

/** @import { Context, Render } from "../types.js" */

import { find } from "./dom.js";

/**
 * @param {Context} context
 * @returns {Render}
 */
export function mountPower({ commands, guard }) {
  const dialog = /** @type {HTMLDialogElement} */ (find("#stop-dialog"));

  guard.onActivate(find("#restart"), () => commands.control("restart"));
  guard.onActivate(find("#stop"), () => dialog.showModal());
  guard.onActivate(find("#stop-cancel"), () => dialog.close());
  // The dialog puts the bar's Halt out of reach, so it has its own.
  guard.onActivate(find("#stop-halt"), () => {
    dialog.close();
    return commands.halt();
  });
  guard.onActivate(find("#stop-confirm"), () => {
    dialog.close();
    return commands.control("stop");
  });

  return ({ connection }) => {
    if (connection !== "online") dialog.close();
  };
}
