// The official conformance tool's scenarios that suit any server. The others call tools that
// only its own sample server has.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtemp, readdir, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { fileURLToPath } from "node:url";
import { startDaemon } from "./daemon.mjs";
import { startTokenProxy } from "./proxy.mjs";
import { PATIENCE_MS } from "./wait.mjs";

const SUITES = [
  {
    tool: "@modelcontextprotocol/conformance",
    revision: "2025-11-25",
    scenarios: ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"],
  },
  {
    tool: "conformance-alpha",
    revision: "2025-11-25",
    scenarios: ["server-session-lifecycle"],
  },
  {
    tool: "conformance-alpha",
    revision: "2026-07-28",
    scenarios: [
      "server-stateless",
      "tools-list",
      "caching",
      "http-header-validation",
      "dns-rebinding-protection",
    ],
  },
];

const NOT_FOR_US = new Set([
  // These call the sample server's tools all the same.
  "sep-2575-server-rejects-undeclared-capability",
  "sep-2575-missing-capability-http-400",
  "sep-2575-http-server-no-independent-requests-on-stream",
  "sep-2575-server-no-log-without-loglevel",
  // These list prompts and resources, though the daemon declares only tools.
  "sep-2549-prompts-list-caching-hints",
  "sep-2549-resources-list-caching-hints",
  "sep-2549-resources-templates-list-caching-hints",
]);

let daemon, proxy;

before(async () => {
  daemon = await startDaemon();
  proxy = await startTokenProxy(daemon);
});

after(async () => {
  proxy?.close();
  await daemon?.dispose();
});

/** Returns the scenario's checks, since the exit code cannot tell which of them failed. */
async function runScenario(tool, revision, scenario) {
  const script = fileURLToPath(import.meta.resolve(`${tool}/dist/index.js`));
  const results = await mkdtemp(join(tmpdir(), "padhelm-conformance-"));
  const args = [script, "server", "--url", `${proxy.url}/mcp`, "--scenario", scenario];
  args.push("--spec-version", revision, "--output-dir", results);
  try {
    const printed = await new Promise((resolve) => {
      const done = (_error, stdout, stderr) => resolve(stdout + stderr);
      execFile(process.execPath, args, { timeout: 2 * PATIENCE_MS }, done);
    });
    const files = await readdir(results, { recursive: true });
    const report = files.find((file) => file.endsWith("checks.json"));
    assert.ok(report, `the tool wrote no results:\n${printed}`);
    return JSON.parse(await readFile(join(results, report), "utf8"));
  } finally {
    await rm(results, { recursive: true });
  }
}

for (const { tool, revision, scenarios } of SUITES) {
  for (const scenario of scenarios) {
    test(`conformance, ${revision}: ${scenario}`, async (t) => {
      const all = await runScenario(tool, revision, scenario);
      const checks = all.filter(({ id }) => !NOT_FOR_US.has(id));
      const having = (wanted) =>
        checks
          .filter(({ status }) => status === wanted)
          .map(({ id, errorMessage }) => `${id}: ${errorMessage}`);

      for (const warning of having("WARNING")) t.diagnostic(warning);
      assert.deepEqual(having("FAILURE"), []);
      assert.notEqual(having("SUCCESS").length, 0, "no check ran");
    });
  }
}
