// Several limits reached at once.
import assert from "node:assert/strict";
import { until } from "../clients/wait.mjs";
import { KIB, MIB, TOO_LARGE, annotation, cappedTest, fillRing, inWaves, times } from "./capped.mjs";
import { INITIALIZE, envelopeText, mcpRead, openSocket, postRead, stall, startBridge, toolCall } from "./peers.mjs";

const BAD_TOKEN = 4401;
const WHOLE_RING = { operation: "get_recent_events", limit: 1000 };

const clientCount = async (daemon) => (await daemon.did("get_hud_url")).connected_clients;

cappedTest("1,023 stalled clients, a silent page and half a request end; a reader goes on", async (daemon) => {
  const unfinished = daemon.begin("/ops/get_status", { "content-length": MIB });
  unfinished.sending.write("{");
  const reader = await openSocket(daemon, "/events");
  const page = await openSocket(daemon, "/events", { origin: daemon.url });
  await stall(daemon, 1023);
  assert.equal(await clientCount(daemon), 1024);
  for (let n = 0; n < 4; n++) {
    const seen = reader.texts.length;
    await inWaves(32, () => daemon.did("post_annotation", annotation(32 * KIB)));
    await until("the reader", () => reader.texts.length >= seen + 32);
  }
  await until("the stalled to be dropped", async () => (await clientCount(daemon)) === 1);
  assert.deepEqual([reader.events("annotation").length, reader.closeCode], [128, undefined]);
  assert.deepEqual([await until("the close", () => page.closeCode), page.texts], [BAD_TOKEN, []]);
  assert.equal((await unfinished.answer).status, 400);
});

cappedTest("each of 16 of the densest batches at once is run, or told to come again", async (daemon) => {
  const operations = times(100, () => ({ operation: "get_wheel_value", _any: Array(5200).fill(0) }));
  const answers = await Promise.allSettled(times(16, () => postRead(daemon, { operations })));
  // One that is refused before it is read may be reset instead.
  const taken = answers.map(({ value }) => value).filter((answer) => answer && answer.status !== 429);
  for (const answer of taken) assert.equal(JSON.parse(envelopeText(answer)).summary.succeeded, 100);
  assert.ok(taken.length > 0, "none was answered");
});

cappedTest("large calls share their room by every way in, for as long as they run", async (daemon) => {
  const bridge = await startBridge(daemon);
  const large = "{}".padEnd(65 * KIB);
  const ask = (id, request, bytes) => bridge.send(toolCall(id, { ...request, _any: "x".repeat(bytes) }));
  times(4, (id) => ask(id, { operation: "wait_for_button_press", timeout_ms: 600_000 }, MIB - KIB));
  ask("large", { operation: "get_current_layer" }, large.length);
  const { id, error } = await bridge.next();
  assert.equal(id, "large");
  assert.match(error.message, /too many large requests/);
  ask("small", { operation: "get_current_layer" }, 0);
  assert.ok((await bridge.next()).result);

  const statusOf = async (body, headers) => (await daemon.post("/ops/get_status", body, headers)).status;
  const chunked = { "transfer-encoding": "chunked" };
  assert.deepEqual([await statusOf(large, chunked), await statusOf("{}", chunked)], [429, 200]);
  bridge.send({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 0 } });
  await until("room", async () => (await statusOf(large, chunked)) === 200);
});

cappedTest("4 batches at once each stay under 10 MiB of answer, and the rest is not run", async (daemon) => {
  await fillRing(daemon);
  const operations = times(100, () => WHOLE_RING);
  for (const answer of await Promise.all(times(4, () => mcpRead(daemon, { operations })))) {
    assert.ok(answer.length > 5 * MIB && answer.length <= 10 * MIB, `${answer.length} bytes`);
    assert.equal(JSON.parse(answer).results[99].result.error.code, TOO_LARGE);
  }
});

cappedTest("answers do not pile up without end for a bridge that reads none", async (daemon) => {
  await fillRing(daemon);
  const bridge = await openSocket(daemon, "/mcp/bridge");
  bridge.send(INITIALIZE);
  await until("the handshake", () => bridge.texts.length);
  bridge.send({ jsonrpc: "2.0", method: "notifications/initialized" });
  bridge.socket.pause();
  times(12, (id) => bridge.send(toolCall(id, WHOLE_RING)));
  await until("it to be dropped", async () => (await daemon.status()).open_sessions === 0);
});

function largestConfig() {
  const pads = times(15, (n) => `pads.p${n}.profile = "deck"`);
  const layers = times(16, (n) => `[[layers]]\nname = "L${n}"`);
  const macro = `{ steps = ${JSON.stringify(Array(256).fill("ctrl+a"))} }`;
  const action = (n) => (n < 32 ? macro : `{ text = "${"x".repeat(1900)}" }`);
  const apps = times(512, (n) => `[[apps]]\nmatch = "app${n}"\nkeys.K4 = ${action(n)}`);
  const text = `${[...pads, ...layers, ...apps].join("\n")}\n#`;
  assert.ok(text.length < MIB - KIB);
  return `${text.padEnd(MIB - KIB, "x")}\n`;
}

cappedTest("the largest config is edited, and its history outlives a restart", async (daemon) => {
  assert.equal((await daemon.status()).pads.length, 16);
  for (const action of ["a", "b", "c"]) await daemon.did("set_key_binding", { key: "K3", action });
  const { error } = await daemon.call("set_key_binding", { key: "K3", action: { text: "x".repeat(KIB) } });
  assert.match(error.message, /larger/);
  await daemon.restart();
  const { changes } = await daemon.did("get_config_history");
  assert.deepEqual(changes.map(({ id }) => id), [3, 2, 1]);
  assert.match((await daemon.did("undo_config_change")).diff, /\+ K3 = "b"/);
}, { config: largestConfig() });
