// The lamps in the header: keypad, input back end, a broken config and the battery. What is not known is not shown.

/** @import { Battery, InputBackend, Render } from "../types.js" */
/** @import { Reading } from "./lamp.js" */

import { deviceSummary } from "../state/selectors.js";
import { find } from "./dom.js";
import { light } from "./lamp.js";

const LOW_BATTERY_PERCENT = 15;

/** @type {Record<string, string | undefined>} */
const BACKENDS = { x11: "X11 input", uinput: "uinput" };

/** @returns {Render} */
export function mountStatus() {
  const deviceLamp = find("#device");
  const inputLamp = find("#input");
  const configLamp = find("#config");
  const batteryLamp = find("#battery");

  return ({ device, input, config, battery }) => {
    light(deviceLamp, device && { ...deviceSummary(device), hint: device.message });
    light(inputLamp, input && inputReading(input));
    light(configLamp, config?.problems.length ? { text: "Config error", tone: "error", hint: config.path } : null);
    light(batteryLamp, battery && batteryReading(battery));
    if (battery) batteryLamp.style.setProperty("--charge", `${battery.battery_percent}%`);
  };
}

/**
 * @param {InputBackend} input
 * @returns {Reading}
 */
function inputReading({ backend = "Input", ready, message: hint }) {
  if (!ready) return { text: "No input", tone: "error", hint };
  if (backend === "dry-run") return { text: "Dry run", tone: "warn", hint };
  return { text: BACKENDS[backend] ?? backend, tone: "good", hint };
}

/**
 * @param {Battery} battery
 * @returns {Reading}
 */
function batteryReading({ battery_percent: percent, charging }) {
  const hint = "Keypad battery";
  if (charging) return { text: `${percent}%, charging`, tone: "good", hint };
  return { text: `${percent}%`, tone: percent <= LOW_BATTERY_PERCENT ? "error" : "plain", hint };
}
