// The setup checklist. Completed steps are detected from the state and saved in localStorage.

import { onActivate } from "../input/echo-guard.js";
import { allowNotifications, notifications } from "../shell/focus-request.js";
import { readStored, writeStored } from "../state/storage.js";
import { el, setTexts, find, setAttr, setChildren } from "../ui/dom.js";
import { button, icon } from "../ui/widgets.js";
import { startAtLogin } from "./power.js";

/** @param {Change} change */
const bindsOwnKey = ({ agent, diff }) => !agent && /^\+.*\bK\d/im.test(diff);

/** @type {Mount} */
export function mountChecklist(context) {
  /** @type {[id: string, title: string, isDone: (state: State) => unknown, help?: HTMLElement][]} */
  const steps = [
    ["plug", "Plug in a keypad", ({ pads }) => Object.values(pads).some(({ device }) => device?.state === "connected")],
    ["press", "Press a key, or turn the wheel", ({ padEventCount }) => padEventCount],
    ["bind", "Bind a key", ({ changes }) => changes.some(bindsOwnKey), el("a", { className: "button", href: "#editor" }, "Edit")],
    ["agent", "Connect an agent", ({ agents, findings }) => agents.length || findings.some(({ part, status }) => part === "clients" && status === "ok"),
      button("Choose", () => find("#clients button").focus())],
    ["login", "Start at login", ({ service }) => service, button("Turn on", () => startAtLogin(context))],
    ["notify", "Allow notifications, so the HUD key can show this tab", () => notifications() !== "default", button("Allow", () => allowNotifications(context))],
  ];
  const done = new Set(readStored("steps")?.split(" "));
  const rows = steps.map(([, title, , help]) => el("li", {}, icon("tick"), el("span", "grow", title), el("span", "sr-only"), help));
  setChildren(find("#steps"), ...rows);
  let drawn = -1;

  function draw() {
    drawn = done.size;
    writeStored("steps", [...done].join(" "));
    steps.forEach(([id], index) => setTexts(setAttr(rows[index], "data-done", done.has(id)), { ".sr-only": done.has(id) ? "done" : "" }));
    const count = steps.filter(([id]) => done.has(id)).length;
    for (const part of [find("#checklist"), find("#welcome")]) {
      part.hidden = count === steps.length || done.has("hidden");
      part.style.setProperty("--progress", String(count / steps.length));
      setTexts(part, { ".hint": `${count} of ${steps.length} done` });
    }
  }
  onActivate(find("#hide-steps"), () => done.add("hidden") && draw());

  return (state) => {
    for (const [id, , isDone] of steps) if (!done.has(id) && isDone(state)) done.add(id);
    if (done.size !== drawn) draw();
  };
}
