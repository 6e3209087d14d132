// How many may be connected, and what becomes of one more.
import assert from "node:assert/strict";
import { once } from "node:events";
import { until } from "../clients/wait.mjs";
import { cappedTest, inWaves, times } from "./capped.mjs";
import { INITIALIZE, mcpRead, openSocket, rpc, startBridge, toolCall } from "./peers.mjs";

const TRY_AGAIN_LATER = 1013;

async function openSession(daemon) {
  const { status, headers } = await daemon.post("/mcp", INITIALIZE);
  assert.equal(status, 200);
  return { "mcp-session-id": headers["mcp-session-id"] };
}

cappedTest("1,024 event clients are served, under the usual limit of 1,024 files", async (daemon) => {
  const clients = [];
  // Not awaited, since a daemon that is out of files leaves a client waiting for good.
  inWaves(1024, async () => clients.push(await openSocket(daemon, "/events"))).catch(() => {});
  await until("1,024 clients to be taken", () => clients.length === 1024);
  const extra = await openSocket(daemon, "/events");
  assert.equal(await until("its close", () => extra.closeCode), TRY_AGAIN_LATER);
  daemon.tap(3);
  await until("the press", () => clients.every((it) => it.events("button_press").length === 1));

  clients[0].socket.destroy();
  await until("a free place", async () => (await daemon.did("get_hud_url")).connected_clients === 1023);
  const next = await openSocket(daemon, "/events");
  await until("its snapshot", () => next.events("layer_change").length);
}, { openFiles: 1024 });

cappedTest("a bridge gives up on a stopped daemon, and finds it again", async (daemon) => {
  const bridge = await startBridge(daemon);
  await daemon.stop();
  const call = (id) => ({ ...rpc(id, "tools/call"), params: { name: "mcpaql_read", arguments: { operation: "get_status" } } });
  bridge.send(call(1));
  assert.match((await bridge.next()).error.message, /not running|went away/);
  await daemon.start();
  bridge.send(call(2));
  assert.match((await bridge.next()).result.content[0].text, /"success":true/);
});

cappedTest("1,024 sessions and 1,024 bridges may be open, and 2,048 are remembered", async (daemon) => {
  const [oldest, second] = [await openSession(daemon), await openSession(daemon)];
  await inWaves(1022, () => openSession(daemon));
  const bridges = await inWaves(1024, () => openSocket(daemon, "/mcp/bridge"));
  assert.ok(bridges.every(({ status }) => status === 101));
  assert.equal((await daemon.post("/mcp", INITIALIZE)).status, 429);
  assert.equal((await openSocket(daemon, "/mcp/bridge")).status, 429);
  assert.equal((await daemon.status()).open_sessions, 2048);

  await daemon.restart();
  await inWaves(1024, () => openSession(daemon));
  await daemon.restart();
  await openSession(daemon);
  assert.equal((await daemon.post("/mcp", rpc(1, "ping"), oldest)).status, 404);
  assert.equal((await daemon.post("/mcp", rpc(1, "ping"), second)).status, 200);
});

cappedTest("sessions that open at the same moment do not pass 1,024", async (daemon) => {
  await inWaves(1020, () => openSession(daemon));
  const opening = times(16, () => daemon.begin("/mcp", { expect: "100-continue" }));
  await Promise.all(opening.map(({ sending, answer }) => Promise.race([once(sending, "continue"), answer])));
  for (const { sending } of opening) sending.end(JSON.stringify(INITIALIZE));
  await Promise.allSettled(opening.map(({ answer }) => answer));
  assert.equal((await daemon.status()).open_sessions, 1024);
});

cappedTest("a bridge may have 1,024 calls in flight", async (daemon) => {
  const bridge = await startBridge(daemon);
  const wait = { operation: "wait_for_button_press", timeout_ms: 600_000 };
  times(1025, (id) => bridge.send(toolCall(id, wait)));
  const { id, error } = await bridge.next();
  assert.deepEqual([id, error.code], [1024, -32000]);
  await until("the waiters", async () => (await daemon.did("is_device_open")).pending_press_waiters === 1024);
  daemon.tap(3);
  for (let n = 0; n < 1024; n++) assert.match((await bridge.next()).result.content[0].text, /K3/);
});

cappedTest("of 4,097 agents, the longest silent is forgotten and the newest 100 are listed", async (daemon) => {
  const speak = (name) => mcpRead(daemon, { operation: "get_wheel_value" }, name);
  for (const name of ["talkative", "silent"]) await speak(name);
  await inWaves(4094, (n) => speak(`a${n}`));
  for (const name of ["talkative", "last"]) await speak(name);
  // Only one that was forgotten comes back as new.
  for (const name of ["talkative", "silent"]) await speak(name);
  const client = await openSocket(daemon, "/events");
  const { agents, omitted } = await until("the silent agent", () => {
    const state = client.events("agents_state").at(-1);
    return state?.agents.some(({ id }) => id.includes("silent")) && state;
  });
  assert.deepEqual([agents.length, omitted], [100, 3996]);
  assert.ok(!agents.some(({ id }) => id.includes("talkative")));
});
