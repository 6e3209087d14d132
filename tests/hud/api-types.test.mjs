import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { API_TYPES_FILE, generateApiTypes, REGENERATE } from "./generate-api-types.mjs";

test("hud/api.d.ts matches the daemon's API", async () => {
  const generated = await generateApiTypes();
  if (process.env.PADHELM_UPDATE_DOCS) writeFileSync(API_TYPES_FILE, generated);
  const isCurrent = readFileSync(API_TYPES_FILE, "utf8") === generated;
  assert.ok(isCurrent, `hud/api.d.ts is out of date: run \`${REGENERATE}\`, then \`tools/lint js\``);
});
