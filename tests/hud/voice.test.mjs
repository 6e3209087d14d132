import assert from "node:assert/strict";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { until } from "../clients/wait.mjs";
import { button, CONFIG, connection, hudTest, injected, key, keyBoxes, report, resize, shows } from "./fixture.mjs";

/** Does what the first word says. `hold FILE` works for as long as the file is there. */
const AGENT = `read -r verb rest
case $verb in
  hold) while [ -e "$rest" ]; do sleep 0.05; done; echo "Let go" ;;
  fail) echo "$rest" >&2; exit 3 ;;
  *) printf 'You said: %s' "$rest" ;;
esac`;

const shell = (script) => JSON.stringify(["sh", "-c", script]);

/** Never the real agent, nor a SuperWhisper that happens to be installed. */
const configWith = (more = "") => `${CONFIG.replace("[keys]", '[keys]\nK11 = { do = "voice" }')}
[voice]
agent = ${shell(AGENT)}
superwhisper.enabled = false
${more}`;

const voiceTest = (name, body, more) => hudTest(name, body, { config: configWith(more) });

const box = (page) => page.getByRole("textbox", { name: "Command" });

async function type(page, text) {
  await box(page).fill(text);
  await box(page).press("Enter");
}

/** Waits for a command's row to be at this stage and to contain this text. */
const row = (page, stage, text) => shows(page, `#voice-commands li:has(.command-stage:text-is("${stage}"))`, text);

function gate(daemon) {
  const path = join(daemon.home, "gate");
  writeFileSync(path, "");
  return { path, open: () => rmSync(path) };
}

/**
 * Gives the voice key a microphone that plays a second of `device`, and a transcriber.
 * Returns a way to wait until that second has been played.
 */
async function setUpKey({ daemon, page }, device, transcriber) {
  const played = join(daemon.home, "played");
  const program = join(daemon.home, "transcribe");
  writeFileSync(program, `#!/bin/sh\n${transcriber}\n`, { mode: 0o755 });
  daemon.writeConfig(
    configWith(`recorder = ${shell(`head -c 32000 ${device}; touch '${played}'; exec sleep 60`)}
whisper = { model = "/bin/sh", command = [${JSON.stringify(program)}] }`),
  );
  await shows(page, "#voice-hint", "press K11");
  return () => until("the recorder's sound", () => existsSync(played));
}

voiceTest("a typed phrase is carried out at once, and a page opened later still shows it", async ({ page }) => {
  await type(page, "layer two");
  await page.waitForSelector('body[data-layer="2"]');
  await row(page, "Done", "layer two");
  assert.equal(await box(page).inputValue(), "");

  await page.reload();
  await row(page, "Done", "layer two");
  await shows(page, "#log li", "Heard: layer two");
  await shows(page, "#log li", "Done: ");
});

voiceTest("the agent's run shows, with what waits behind it and then each result", async ({ daemon, page }) => {
  const before = await keyBoxes(page);
  const { path, open } = gate(daemon);
  await type(page, `hold ${path}`);
  await row(page, "Working", "hold");

  await box(page).fill("echo second");
  await button(page, "Send").click();
  await row(page, "Heard", "echo second");
  await shows(page, "#voice-status", "Working, 1 waiting");

  await type(page, "layer two");
  await row(page, "Done", "layer two");
  await row(page, "Working", "hold");
  assert.deepEqual(await keyBoxes(page), before);

  open();
  await row(page, "Done", "You said: second");
  await shows(page, "#log li", "Done: Let go");
  await page.locator("#voice-status").waitFor({ state: "hidden" });
  assert.equal(await page.locator("#voice-commands li").count(), 1);
});

voiceTest(
  "a failure and a time-out each say why",
  async ({ daemon, page }) => {
    await type(page, "fail not logged in");
    await shows(page, '#voice-commands [data-tone="error"] .command-response', "not logged in");
    await shows(page, '#log li[data-tone="error"]', "Failed: ");

    await type(page, `hold ${gate(daemon).path}`);
    await row(page, "Timed out", "timeout_s");
  },
  "timeout_s = 3",
);

voiceTest("Halt ends a run, during which K8 is marked", async ({ daemon, page }) => {
  await type(page, `hold ${gate(daemon).path}`);
  await row(page, "Working", "hold");
  await shows(page, '[data-key="K8"]', "Halt");

  await page.locator("#halt").click();
  await row(page, "Halted", "hold");
});

voiceTest("a refused command stays in the box, with the reason beside it", async ({ daemon, page }) => {
  const long = "word ".repeat(1000);
  await type(page, long);
  await shows(page, "#voice-error", "4096");
  assert.equal(await box(page).inputValue(), long);

  await type(page, `hold ${gate(daemon).path}`);
  await row(page, "Working", "hold");
  assert.equal(await page.locator("#voice-error").isVisible(), false);
  for (const waiting of [1, 2, 3, 4]) {
    await type(page, `echo ${waiting}`);
    await shows(page, "#voice-status", `${waiting} waiting`);
  }
  await type(page, "echo one too many");
  await shows(page, "#voice-error", "too many commands");
  assert.equal(await box(page).inputValue(), "echo one too many");
});

voiceTest("a command and its response stay text, and fit at 360 px", async ({ page }) => {
  await resize(page, { width: 360, height: 640 });
  const words = `<img src=x><b>bold</b>${"W".repeat(600)}`;
  await type(page, `echo ${words}`);
  await row(page, "Done", `You said: ${words}`);
  await shows(page, "#log li", "You said: <img src=x>");
  assert.equal(await injected(page), 0);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
});

voiceTest("with nothing set up, the panel says how, once and with no alarm", async ({ daemon, page }) => {
  await shows(page, '#voice[data-tone="plain"] #voice-hint[data-highlighted="false"]', "[voice.whisper]");
  assert.equal(await page.locator("#notices .card, #failures .card").count(), 0);

  daemon.play(report(11), report());
  await page.waitForSelector('#voice-hint[data-highlighted="true"]');
  await shows(page, "#log li", "not set up");
  assert.equal(await page.locator("#voice-notice").isVisible(), false);
});

voiceTest("K11 records, and what was said is transcribed and carried out", async ({ daemon, page }) => {
  const { path, open } = gate(daemon);
  const transcriber = `while [ -e '${path}' ]; do sleep 0.05; done; echo Layer two.`;
  const spoken = await setUpKey({ daemon, page }, "/dev/urandom", transcriber);
  const before = await keyBoxes(page);

  daemon.play(report(11), report());
  await shows(page, "#voice-status", "Listening");
  await shows(page, "#log li", "Listening");
  await page.reload();
  await shows(page, '[data-key="K11"]', "Listening");
  assert.deepEqual(await keyBoxes(page), before);

  await spoken();
  await key(page, "K11").click();
  await shows(page, "#voice-status", "Transcribing");
  await shows(page, '[data-key="K11"]', "transcribing");

  open();
  await row(page, "Done", "Layer two.");
  await page.waitForSelector('body[data-layer="2"] [data-key="K11"][data-role="bound"]');
});

voiceTest("silence is noted, until the next command", async ({ daemon, page }) => {
  const played = await setUpKey({ daemon, page }, "/dev/zero", "echo layer two");
  daemon.play(report(11), report());
  await shows(page, '[data-key="K11"]', "Listening");
  await played();
  daemon.play(report(11), report());
  await shows(page, "#voice-notice", "Nothing was heard");
  await shows(page, "#log li", "Nothing was heard");

  await type(page, "layer two");
  await page.locator("#voice-notice").waitFor({ state: "hidden" });
});

voiceTest("offline, no run is shown, and a half-typed command is kept", async ({ daemon, page }) => {
  await type(page, `hold ${gate(daemon).path}`);
  await row(page, "Working", "hold");
  await box(page).fill("layer two");

  await daemon.stop();
  await connection(page, "offline");
  assert.equal(await page.locator("main[inert] #voice-status[hidden]").count(), 1);
  assert.equal(await page.locator("#voice-commands li").count(), 0);

  await daemon.start();
  await connection(page, "online");
  await button(page, "Send").click();
  await row(page, "Done", "layer two");
});
