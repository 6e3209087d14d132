// The clipboard, which Mutter gives to no program that lacks the focus.

import Gio from "gi://Gio";
import GLib from "gi://GLib";
import Meta from "gi://Meta";
import St from "gi://St";

const TEXT_TYPES = ["text/plain;charset=utf-8", "UTF8_STRING", "text/plain"];

Gio._promisify(Meta.Selection.prototype, "transfer_async");

/**
 * The text is left out if there is none, if `secret_type` is on offer, or if its owner is late.
 * @param {{secret_type: string, max_bytes: number, timeout_ms: number}} request
 */
export async function readClipboard({ secret_type, max_bytes, timeout_ms }) {
  const [selection, kind] = [global.display.get_selection(), Meta.SelectionType.SELECTION_CLIPBOARD];
  /** @type {string[]} */
  const types = selection.get_mimetypes(kind);
  const type = TEXT_TYPES.find((it) => types.includes(it));
  if (!type || types.includes(secret_type)) return { types };
  const stream = Gio.MemoryOutputStream.new_resizable();
  const timeout = new Gio.Cancellable();
  let timer = 0;
  // Cancelling does not end a transfer from an X11 app.
  const lateness = new Promise((resolve) => {
    timer = GLib.timeout_add(GLib.PRIORITY_DEFAULT, timeout_ms, () => {
      timer = 0;
      resolve(true);
    });
  });
  const transfer = selection.transfer_async(kind, type, max_bytes, stream, timeout).then(() => false);
  if (await Promise.race([transfer, lateness]).finally(() => timer && GLib.source_remove(timer))) {
    timeout.cancel();
    return { types, is_late: true };
  }
  stream.close(null);
  return { types, text: new TextDecoder().decode(stream.steal_as_bytes().toArray()) };
}

/** @param {{text: string}} request */
export function writeClipboard({ text }) {
  St.Clipboard.get_default().set_text(St.ClipboardType.CLIPBOARD, text);
}
