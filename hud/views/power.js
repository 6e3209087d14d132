// Restart, Stop and Disable. The last two ask first, since this page cannot undo them.

/** @import { Context, Render } from "../types.js" */

import { find } from "./dom.js";

/**
 * @param {Context} context
 * @returns {Render}
 */
export function mountPower(context) {
  const disable = find("#disable");
  const dialogs = [askFirst("stop", context), askFirst("disable", context)];
  context.guard.onActivate(find("#restart"), () => context.commands.control("restart"));

  return ({ connection, service }) => {
    disable.toggleAttribute("hidden", !service);
    if (connection !== "online") for (const dialog of dialogs) dialog.close();
  };
}

/**
 * @param {"stop" | "disable"} action
 * @param {Context} context
 */
function askFirst(action, { commands, guard }) {
  const dialog = /** @type {HTMLDialogElement} */ (find(`#${action}-dialog`));

  guard.onActivate(find(`#${action}`), () => dialog.showModal());
  guard.onActivate(find(`#${action}-cancel`), () => dialog.close());
  // The dialog puts the bar's Halt out of reach, so it has its own.
  guard.onActivate(find(`#${action}-halt`), () => {
    dialog.close();
    return commands.halt();
  });
  guard.onActivate(find(`#${action}-confirm`), () => {
    dialog.close();
    return commands.control(action);
  });
  return dialog;
}
