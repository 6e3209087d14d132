// An annotation is any JSON. By convention it is {text, fields, style}; other values are shown as JSON.

import { isObject } from "./selectors.js";

const FIELD_LIMIT = 50;

/**
 * @param {unknown} payload
 * @returns {{text: string, fields: [string, string][], tone: Tone} | null}
 */
export function readAnnotation(payload) {
  if (payload === null || payload === undefined) return null;
  if (!isObject(payload)) return { text: asText(payload), fields: [], tone: "info" };

  const { text = "", style, ...rest } = payload;
  const { fields, ...others } = rest;
  const entries = isObject(fields) ? [...Object.entries(fields), ...Object.entries(others)] : Object.entries(rest);
  /** @type {[string, string][]} */
  const shown = entries.slice(0, FIELD_LIMIT).map(([name, value]) => [name, asText(value)]);
  if (entries.length > FIELD_LIMIT) shown.push(["…", `${entries.length - FIELD_LIMIT} more`]);
  return { text: asText(text), fields: shown, tone: style === "warn" || style === "error" ? style : "info" };
}

/** @param {unknown} value */
function asText(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}
