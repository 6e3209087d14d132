// Whatever waits, or is remembered, in the daemon.
import assert from "node:assert/strict";
import { until } from "../clients/wait.mjs";
import { CROWDED, INVALID, KIB, MIB } from "./capped.mjs";
import { annotation, cappedTest, fillRing, inWaves, times } from "./capped.mjs";

const LONGEST_WAIT = { timeout_ms: 600_000 };
/** A program that runs until the daemon is gone. */
const LINGER = JSON.stringify(["sh", "-c", "exec tail -f /dev/null --pid=$PPID"]);

const mint = async (daemon, name = "agent") => (await daemon.did("create_token", { name })).token;

cappedTest("the ring keeps 1,000 events or 4 MiB", async (daemon) => {
  await daemon.did("post_annotation", annotation(20, "first"));
  await inWaves(999, () => daemon.did("post_annotation", annotation(20)));
  assert.match((await daemon.recent("annotation"))[0].payload.text, /^first/);
  await daemon.did("post_annotation", annotation(20));
  const kept = await daemon.recent("annotation");
  assert.deepEqual([kept.length, kept[0].payload], [1000, annotation(20).payload]);

  await fillRing(daemon);
  const bytes = (await daemon.recent("annotation")).map((it) => JSON.stringify(it)).join("").length;
  assert.ok(bytes <= 4 * MIB && bytes > 4 * MIB - 33 * KIB, `${bytes} bytes`);
});

cappedTest("1,024 calls may wait for a key, and one press wakes them all", async (daemon) => {
  const operations = ["wait_for_button_press", "wait_for_agent_key"];
  const waits = [];
  while (waits.length < 1024) {
    waits.push(...times(64, (n) => daemon.did(operations[n % 2], LONGEST_WAIT)));
    const waiting = async () => (await daemon.did("is_device_open")).pending_press_waiters;
    await until("the waiters", async () => (await waiting()) === waits.length);
  }
  for (const operation of operations) await daemon.refused(CROWDED, operation, LONGEST_WAIT);
  daemon.tap(3);
  assert.ok((await Promise.all(waits)).every((wait) => wait.event && !wait.timed_out));
  await daemon.refused(INVALID, "wait_for_agent_key", { timeout_ms: 600_001 });
}, { config: 'keys.K3 = { agent = "Go" }' });

cappedTest("32 commands may run at once", async (daemon) => {
  times(33, () => daemon.tap(3));
  daemon.tap(4);
  await until("the last key", async () => (await daemon.recent("agent_key")).length);
  const failed = await until("a refusal", async () => {
    const all = await daemon.recent("action_failed");
    return all.length && all;
  });
  assert.equal(failed.length, 1);
  assert.match(failed[0].message, /32 commands are running/);
}, { config: `keys.K3 = { run = ${LINGER}, timeout_ms = 3600000 }\nkeys.K4 = { agent = "Last" }`, runsPrograms: true });

cappedTest("64 actions may run or wait, and one release too many ends them", async (daemon) => {
  const token = await mint(daemon);
  const hold = { operation: "hold_key", chord: "a", duration_ms: 10_000 };
  const first = daemon.call("run_sequence", { steps: Array(30).fill(hold) }, token);
  await until("the first action", async () => (await daemon.status()).helm.holder);
  const actions = times(64, () => daemon.call("press_key", { chord: "b" }, token));
  assert.equal((await Promise.race(actions)).error.code, CROWDED);

  const releases = times(65, () => daemon.call("key_up", { chord: "c" }, token));
  const crowded = async (calls) => (await Promise.all(calls)).filter((it) => it.error?.code === CROWDED);
  assert.equal((await crowded(releases)).length, 1);
  assert.equal((await crowded(actions)).length, 1);
  assert.ok((await Promise.all([first, ...actions])).every(({ success }) => !success));
  await daemon.did("press_key", { chord: "b" }, token);
});

cappedTest("a question's words, choices and time are bounded", async (daemon) => {
  const usual = { question: "Go on?", timeout_ms: 100 };
  for (const [limit, make] of [
    [400, (count) => ({ question: "é".repeat(count) })],
    [4, (count) => ({ choices: times(count, String) })],
    [80, (count) => ({ choices: ["é".repeat(count)] })],
  ]) {
    const answer = await daemon.edge(INVALID, "ask_user", limit, (n) => ({ ...usual, ...make(n) }));
    assert.equal(answer.outcome, "timed_out");
  }
  await daemon.refused(INVALID, "ask_user", { ...usual, timeout_ms: 600_001 });
});

const bindProgram = (word) => ({ binding: { cw: { run: ["true", word] } } });

cappedTest("8 prompts may wait, questions among them", async (daemon) => {
  const token = await mint(daemon);
  const question = { question: "Go on?", ...LONGEST_WAIT };
  await daemon.refused("CONFIRMATION_REQUIRED", "set_wheel_binding", bindProgram("one"), token);
  const asked = times(7, () => daemon.did("ask_user", question, token));
  await until("the questions", async () => (await daemon.status()).approval.waiting === 7);
  await daemon.refused(CROWDED, "ask_user", question, token);
  await daemon.refused(CROWDED, "set_wheel_binding", bindProgram("two"), token);
  await daemon.did("deny_request");
  for (let n = 0; n < 7; n++) await daemon.did("answer_question", { index: 0 });
  assert.ok((await Promise.all(asked)).every(({ choice }) => choice === "Yes"));
});

cappedTest("the outcomes of 64 requests are remembered", async (daemon) => {
  const token = await mint(daemon);
  const asked = [];
  for (let n = 0; n < 65; n++) {
    const { details } = await daemon.refused("CONFIRMATION_REQUIRED", "set_wheel_binding", bindProgram(`${n}`), token);
    asked.push({ confirmation_token: details.confirmation_token });
    await daemon.did("approve_request");
  }
  await daemon.did("set_wheel_binding", asked[1], token);
  await daemon.refused("TOKEN_INVALID", "set_wheel_binding", asked[0], token);
});

cappedTest("a voice command may have 4,096 characters, and 4 may wait", async (daemon) => {
  await daemon.edge(INVALID, "submit_voice_command", 4096, (n) => ({ text: "é".repeat(n) }));
  await until("the agent", async () => (await daemon.status()).voice.working);
  for (let waiting = 1; waiting <= 4; waiting++) {
    await daemon.did("submit_voice_command", { text: "think it over" });
    await until("its place", async () => (await daemon.status()).voice.waiting === waiting);
  }
  await daemon.refused(CROWDED, "submit_voice_command", { text: "think it over" });
}, { config: `voice.agent = ${LINGER}` });

cappedTest("256 tokens may be minted", async (daemon) => {
  await inWaves(256, (n) => mint(daemon, `t${n}`));
  await daemon.refused(CROWDED, "create_token", { name: "more" });
  await daemon.did("revoke_token", { name: "t0" });
  await daemon.did("get_status", {}, await mint(daemon, "more"));
});

cappedTest("of 65 HUD codes or tokens, the oldest goes", async (daemon) => {
  const newCode = async () => (await daemon.did("create_hud_link")).url.split("=")[1];
  const redeem = async (code) => JSON.parse((await daemon.post("/auth/hud", { code })).body).token;
  const [codes, tokens] = [[], []];
  while (codes.length < 65) codes.push(await newCode());
  assert.equal(await redeem(codes.shift()), undefined);
  for (const code of codes) tokens.push(await redeem(code));
  await daemon.did("get_status", {}, tokens[0]);
  assert.ok(await redeem(await newCode()));
  await daemon.refused("TOKEN_INVALID", "get_status", {}, tokens[0]);
  await daemon.did("get_status", {}, tokens[1]);
});
