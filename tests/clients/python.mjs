// The official Python MCP client, in a child process. Needs `mcp` in the python3 on PATH.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { PATIENCE_MS } from "./wait.mjs";

const SCRIPT = fileURLToPath(new URL("python_client.py", import.meta.url));

/**
 * @param {import("./agents.mjs").Endpoint} endpoint
 * @param {"legacy" | "auto"} mode
 * @returns {Promise<import("./agents.mjs").Connection>}
 */
export async function connectPython(endpoint, mode) {
  const child = spawn("python3", [SCRIPT], { stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  // A dead child is reported by `ask`, which finds its output closed.
  child.stdin.on("error", () => {});

  async function orKill(promise) {
    const timer = setTimeout(() => child.kill("SIGKILL"), PATIENCE_MS);
    return promise.finally(() => clearTimeout(timer));
  }

  async function ask(message) {
    child.stdin.write(`${JSON.stringify(message)}\n`);
    const { value, done } = await orKill(lines.next());
    if (done) throw new Error("the Python client failed, or got no answer in time");
    return JSON.parse(value);
  }

  const { version } = await ask({ ...endpoint, mode });
  let sessionId;
  return {
    version,
    sessionId: () => sessionId ?? undefined,
    async callTool(call) {
      const reply = await ask(call);
      sessionId = reply.sessionId;
      return reply.result;
    },
    async close() {
      child.stdin.end();
      await orKill(exited);
    },
  };
}
