// The daemon under a memory cap, with a short way to call it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { Daemon } from "../clients/daemon.mjs";

export const KIB = 1 << 10;
export const MIB = 1 << 20;
/** It counts the heap and each thread's whole stack. Past it, the process aborts. */
const CAP = 512 * MIB;

export const TOO_LARGE = "VALIDATION_PAYLOAD_TOO_LARGE";
export const INVALID = "VALIDATION_INVALID_VALUE";
export const CROWDED = "RATE_LIMIT_EXCEEDED";

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** As `times`, for work that should overlap but not all begin at once. */
export async function inWaves(count, make) {
  const all = [];
  while (all.length < count) {
    const done = all.length;
    all.push(...(await Promise.all(times(Math.min(32, count - done), (n) => make(done + n)))));
  }
  return all;
}

/**
 * A test with a daemon of its own, which must have lived through it and still answer.
 * @param {string} name
 * @param {(daemon: Capped) => Promise<void>} body
 * @param {{config?: string, openFiles?: number, runsPrograms?: boolean}} [options] `openFiles` is the soft limit
 */
export function cappedTest(name, body, { config, openFiles = 4096, runsPrograms = false } = {}) {
  test(name, async (t) => {
    const daemon = new Capped(openFiles);
    try {
      if (config !== undefined) daemon.writeConfig(config);
      daemon.isDryRun = !runsPrograms;
      await daemon.start();
      await body(daemon);
      const { pid, device_open } = await daemon.status();
      assert.equal(device_open, true);
      assert.doesNotMatch(daemon.log, /panicked|memory allocation/);
      const peak = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1];
      t.diagnostic(`at most ${Math.round(peak / KIB)} MiB resident`);
    } catch (error) {
      t.diagnostic(`the end of the daemon's log:\n${daemon.log.slice(-1000)}`);
      throw error;
    } finally {
      await daemon.dispose();
    }
  });
}

class Capped extends Daemon {
  /** Sockets and processes that end with the test. */
  cleanups = [];
  #pool = new Agent({ keepAlive: true });

  constructor(openFiles) {
    const binary = process.env.PADHELM_BIN;
    if (!binary) throw new Error("set PADHELM_BIN to the padhelm binary, or use tools/rig");
    const home = mkdtempSync(join(tmpdir(), "padhelm-"));
    super(join(home, "bin/padhelm"), home, []);
    const limits = `--data=${CAP} --nofile=${openFiles}: --core=0`;
    this.write("bin/padhelm", `#!/bin/sh\nexec prlimit ${limits} "$UNCAPPED" "$@"\n`, 0o755);
    // A dry run still raises notifications.
    this.write("bin/notify-send", "#!/bin/sh\n", 0o755);
    const PATH = `${home}/bin:${process.env.PATH}`;
    Object.assign(this.env, { PATH, UNCAPPED: resolve(binary), XDG_RUNTIME_DIR: home });
    execFileSync("mkfifo", [this.fifo]);
    this.plug();
  }

  /** On a new port, since the old one may have been taken meanwhile. */
  start() {
    this.port = 0;
    return super.start();
  }

  async restart() {
    this.#pool.destroy();
    await super.restart();
  }

  async dispose() {
    for (const cleanup of this.cleanups) cleanup();
    await super.dispose();
    this.#pool.destroy();
  }

  /** Writes a file in the home, and returns its path. */
  write(name, content, mode) {
    const path = join(this.home, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content, { mode });
    return path;
  }

  /** A request whose body is yet to be sent. */
  begin(path, headers = {}, method = "POST") {
    const usual = {
      authorization: `Bearer ${this.token}`,
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
    };
    const options = { method, agent: this.#pool, headers: { ...usual, ...headers } };
    const sending = request(this.url + path, options);
    const answer = new Promise((resolve, reject) => {
      sending.on("error", reject).on("response", (response) => {
        const { statusCode: status, headers } = response;
        text(response).then((body) => resolve({ status, headers, body }), reject);
      });
    });
    return { sending, answer };
  }

  post(path, body, headers) {
    const { sending, answer } = this.begin(path, headers);
    sending.end(typeof body === "string" ? body : JSON.stringify(body));
    return answer;
  }

  /** Over kept connections, and with no time limit but the test's. */
  async call(operation, params = {}, token = this.token) {
    const headers = { authorization: `Bearer ${token}` };
    return JSON.parse((await this.post(`/ops/${operation}`, params, headers)).body);
  }

  /** The data of a call that must succeed. */
  async did(operation, params, token) {
    const { success, data, error } = await this.call(operation, params, token);
    assert.ok(success, `${operation}: ${JSON.stringify(error)}`);
    return data;
  }

  /** The error of a call that must fail with `code`. */
  async refused(code, operation, params, token) {
    const { error } = await this.call(operation, params, token);
    assert.equal(error?.code, code, `${operation}: ${JSON.stringify(error)}`);
    return error;
  }

  /** `make(limit)` gives parameters that are taken, and `make(limit + 1)` ones that are not. */
  async edge(code, operation, limit, make) {
    await this.refused(code, operation, make(limit + 1));
    return this.did(operation, make(limit));
  }

  async recent(kind) {
    const { events } = await this.did("get_recent_events", { limit: 1000 });
    return events.filter((event) => event.kind === kind);
  }

  /** Presses and releases one of K1 to K8. */
  tap(key) {
    this.play(report(key), report());
  }
}

/** The pad's report with one of K1 to K8 down, or none. */
export const report = (key) => [2, 240, key ? 1 << (key - 1) : 0, 0, 0, 0, 0, 0];

/** An annotation whose JSON is `bytes` long, and begins with `mark`. */
export const annotation = (bytes, mark = "") => ({
  payload: { text: String(mark).padEnd(bytes - '{"text":""}'.length, "x") },
});

/** Fills the event ring to its 4 MiB. */
export const fillRing = (daemon) =>
  inWaves(130, () => daemon.did("post_annotation", annotation(32 * KIB)));
