// The config's JSON Schema, as a validator that is not ours reads it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync } from "node:fs";
import { test } from "node:test";

const ROOT = new URL("../../", import.meta.url);
const VALIDATE = `
import json, sys, tomllib, jsonschema
schema, texts = json.load(sys.stdin)
jsonschema.Draft7Validator.check_schema(schema)
errors = jsonschema.Draft7Validator(schema).iter_errors
print(json.dumps([[error.message for error in errors(tomllib.loads(text))] for text in texts]))`;

/** @param {string[]} texts */
function errorsOf(texts) {
  const schema = JSON.parse(execFileSync(process.env.PADHELM_BIN, ["schema"], { encoding: "utf8" }));
  return JSON.parse(execFileSync("python3", ["-c", VALIDATE], { input: JSON.stringify([schema, texts]), encoding: "utf8" }));
}

test("the default config and every example in the manual fit it", () => {
  const read = (name) => readFileSync(new URL(name, ROOT), "utf8");
  const pages = readdirSync(new URL("docs", ROOT)).filter((name) => name.endsWith(".md"));
  const blocks = pages.flatMap((name) => [...read(`docs/${name}`).matchAll(/```toml\n(.*?)```/gs)].map((match) => match[1]));
  const configs = blocks.filter((text) => !text.includes("[[reports]]"));
  assert.ok(configs.length > 5);
  assert.deepEqual(errorsOf([read("src/config/default.toml"), ...configs]).flat(), []);
});

test("mistakes do not", () => {
  const wrong = ["keys.K1 = { txet = 'a', label = 1 }", "[[layers]]\nnmae = 'a'", "wheels.w.divisor = 0", "keys.K1.do = 'x'"];
  assert.deepEqual(
    errorsOf(wrong).map((errors) => errors.length > 0),
    wrong.map(() => true),
  );
});
