// The clipboard, which Mutter gives to no program that lacks the focus.

import Gio from "gi://Gio";
import Meta from "gi://Meta";
import St from "gi://St";

const TEXT_TYPES = ["text/plain;charset=utf-8", "UTF8_STRING", "text/plain"];

Gio._promisify(Meta.Selection.prototype, "transfer_async");

/**
 * The text is left out if there is none, or if `secret_type` is on offer.
 * @param {{secret_type: string, max_bytes: number}} request
 */
export async function readClipboard({ secret_type, max_bytes }) {
  const [selection, kind] = [global.display.get_selection(), Meta.SelectionType.SELECTION_CLIPBOARD];
  /** @type {string[]} */
  const types = selection.get_mimetypes(kind);
  const type = TEXT_TYPES.find((it) => types.includes(it));
  if (!type || types.includes(secret_type)) return { types };
  const stream = Gio.MemoryOutputStream.new_resizable();
  await selection.transfer_async(kind, type, max_bytes, stream, null);
  stream.close(null);
  return { types, text: new TextDecoder().decode(stream.steal_as_bytes().toArray()) };
}

/** @param {{text: string}} request */
export function writeClipboard({ text }) {
  St.Clipboard.get_default().set_text(St.ClipboardType.CLIPBOARD, text);
}
