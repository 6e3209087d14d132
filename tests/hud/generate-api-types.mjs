// Generates hud/api.d.ts from the JSON Schemas that `padhelm schema --api` prints.
// Usage: npm run hud-types. It builds padhelm first, unless PADHELM_BIN names a binary.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { compile } from "json-schema-to-typescript";

/**
 * @typedef {import("json-schema-to-typescript").JSONSchema} Schema
 * @typedef {object} ApiSchema
 * @property {Record<string, {params: Schema, result: Schema}>} operations
 * @property {Schema} event
 * @property {Schema} control_status
 * @property {Record<string, Schema>} $defs
 */

export const API_TYPES_FILE = fileURLToPath(new URL("../../hud/api.d.ts", import.meta.url));
export const REGENERATE = "npm run hud-types";

/** @param {Record<string, Schema>} properties @returns {Schema} */
const objectOf = (properties) => ({ type: "object", properties, required: Object.keys(properties) });

/** @returns {ApiSchema} */
function readSchema() {
  const binary = process.env.PADHELM_BIN;
  const [program, ...args] = binary ? [binary] : ["cargo", "run", "--locked", "--quiet", "--bin", "padhelm", "--"];
  return JSON.parse(execFileSync(program, [...args, "schema", "--api"], { encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] }));
}

export function generateApiTypes() {
  const { operations, event, control_status, $defs } = readSchema();
  const byName = Object.fromEntries(Object.entries(operations).map(([name, { params, result }]) => [name, objectOf({ params, result })]));
  return compile({ ...objectOf({ operations: objectOf(byName), event, control_status }), $defs }, "ApiSchema", {
    bannerComment: `// Generated from the Rust types in src/api by \`${REGENERATE}\`. Do not edit.`,
    // An index signature on every object would let a misspelt field pass.
    additionalProperties: false,
    ignoreMinAndMaxItems: true,
    style: { printWidth: 120 },
  });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(API_TYPES_FILE, await generateApiTypes());
