// An X server of the test's own, with one window that reports the input it receives.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { until } from "../clients/wait.mjs";

/** @param {import("node:test").TestContext} t Its end closes the desktop. */
export async function startDesktop(t, title = "witness") {
  const server = spawn("Xvfb", ["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "800x500x24"], { stdio: ["ignore", "pipe", "ignore"] });
  t.after(() => server.kill());
  const [number] = await once(server.stdout, "data");
  const DISPLAY = `:${String(number).trim()}`;
  const env = { PATH: process.env.PATH, DISPLAY };

  const window = spawn("stdbuf", ["-oL", "xev", "-name", title, "-geometry", "800x500+0+0"], { env, stdio: ["ignore", "pipe", "ignore"] });
  t.after(() => window.kill());
  let heard = "";
  window.stdout.setEncoding("utf8").on("data", (text) => (heard += text));
  await until("the window to show", () => heard.includes("MapNotify"));
  // With no window manager, nobody else gives it the focus.
  execFileSync("xdotool", ["windowfocus", "--sync", String(Number(/Outer window is (\w+)/.exec(heard)[1]))], { env });

  return {
    DISPLAY,
    /** The names of the keys that went down in the window, in order. */
    keys: () => [...heard.matchAll(/KeyPress event.*?keysym \w+, (\w+)\)/gs)].map((match) => match[1]),
  };
}
