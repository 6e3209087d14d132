import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

/** Launches the Chromium on PATH, headless. The caller must `close` it. */
export function launchBrowser() {
  const executablePath = (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);
  if (!executablePath) throw new Error("no chromium on PATH; `tools/rig hud` installs it");
  // Playwright's own flags already turn off Chromium's background traffic.
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}
