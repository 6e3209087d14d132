// Answers padhelm's requests. GNOME switches extensions off while the screen is locked.

import { Extension } from "resource:///org/gnome/shell/extensions/extension.js";
import * as Main from "resource:///org/gnome/shell/ui/main.js";

import { captureArea, captureWindow } from "./capture.js";
import { readClipboard, writeClipboard } from "./clipboard.js";
import { Input } from "./input.js";
import { Overlay } from "./overlay.js";
import { Server } from "./server.js";
import { Shortcuts } from "./shortcuts.js";
import { activate, change, listWindows } from "./windows.js";

/** Raised whenever the daemon could not work with an older extension. */
const PROTOCOL = 1;
const WINDOW_SIGNALS = ["notify::focus-window", "window-created", "restacked"];

export default class Padhelm extends Extension {
  /** @type {(() => void) | undefined} */
  stop;

  enable() {
    const parts = [new Input(), new Overlay(), new Shortcuts()];
    /** @type {Record<string, Handler>} */
    const handlers = {
      protocol: () => PROTOCOL,
      windows: listWindows,
      pointer: () => ({ x: global.get_pointer()[0], y: global.get_pointer()[1] }),
      activate,
      change,
      capture_area: captureArea,
      capture_window: captureWindow,
      read_clipboard: readClipboard,
      write_clipboard: writeClipboard,
      ...Object.assign({}, ...parts.map((part) => part.handlers())),
    };
    const server = new Server(
      (request, client) => {
        if (Main.sessionMode.isLocked || Main.screenShield?.active) throw new Error("the screen is locked");
        if (!Object.hasOwn(handlers, request.command)) throw new Error("the extension lacks that command");
        return handlers[request.command](request, client);
      },
      (client) => parts.forEach((part) => part.forget(client)),
    );
    const signals = WINDOW_SIGNALS.map((name) => global.display.connect(name, () => server.announceChange()));
    this.stop = () => {
      for (const id of signals) global.display.disconnect(id);
      server.close();
      for (const part of parts) part.destroy();
    };
  }

  disable() {
    this.stop?.();
    this.stop = undefined;
  }
}
