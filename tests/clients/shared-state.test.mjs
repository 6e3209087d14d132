// All the official clients and a browser are connected at once, and stay so across a restart.
// The tests run in order, each on the state that the last one left.
import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import { allAgents } from "./agents.mjs";
import { launchBrowser } from "./browser.mjs";
import { startDaemon } from "./daemon.mjs";

const LAYERS = 4;
const agents = allAgents();
let daemon, browser, page;

before(async () => {
  daemon = await startDaemon();
  browser = await launchBrowser();
  page = await browser.newPage();
  await page.goto(daemon.firstLink);
});

afterEach((t) => {
  if (!t.passed) t.diagnostic(`the daemon's log:\n${daemon?.log}`);
});

after(async () => {
  await Promise.allSettled(agents.map((agent) => agent.connection?.close()));
  await browser?.close();
  await daemon?.dispose();
});

async function everyoneSees(layer) {
  await Promise.all(
    agents.map(async (agent) => {
      const seen = await agent.call("mcpaql_read", "get_current_layer");
      assert.equal(seen.layer, layer, `${agent.name} sees layer ${seen.layer}, not ${layer}`);
    }),
  );
  await page.waitForSelector(`body[data-connection="online"][data-layer="${layer}"]`);
}

async function nextLayer() {
  return ((await daemon.status()).current_layer % LAYERS) + 1;
}

async function eachSetsTheLayer() {
  for (const agent of agents) {
    const layer = await nextLayer();
    await agent.call("mcpaql_update", "set_current_layer", { layer });
    await everyoneSees(layer);
  }
}

const sessionIds = () => agents.map((agent) => agent.connection.sessionId());

for (const agent of agents) {
  test(`${agent.name} negotiates ${agent.revision}`, async () => {
    await agent.connect(daemon);
    assert.equal(agent.connection.version, agent.revision);
    await agent.call("mcpaql_read", "introspect", { query: "operations" });
    assert.equal(Boolean(agent.connection.sessionId()), agent.hasSession, "has a session id");
  });
}

test("no two clients share a session", () => {
  const distinct = new Set(sessionIds().filter(Boolean));
  assert.equal(distinct.size, agents.filter((agent) => agent.hasSession).length);
});

test("a layer set by any client is seen by the others and the HUD", eachSetsTheLayer);

test("a layer chosen on the keypad is seen by all", async () => {
  const layer = await nextLayer();
  const k2Down = [2, 240, 2, 0, 0, 0, 0, 0];
  const allUp = [2, 240, 0, 0, 0, 0, 0, 0];
  daemon.play(k2Down, allUp);
  await page.waitForSelector(`body[data-layer="${layer}"]`);
  await everyoneSees(layer);
});

// Twice, since a revived session must itself be saved for the next restart.
for (const nth of ["a", "a second"]) {
  test(`all carry on after ${nth} restart, in the sessions they had`, async () => {
    const sessions = sessionIds();
    // Not the first layer, which a daemon that forgot everything would show too.
    await daemon.call("set_current_layer", { layer: 3 });
    await daemon.restart();
    await everyoneSees(3);
    await eachSetsTheLayer();
    assert.deepEqual(sessionIds(), sessions);
  });
}
