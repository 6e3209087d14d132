import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { until } from "../clients/wait.mjs";
import { CLOCKWISE, held, hudTest, report, shows } from "./fixture.mjs";

test("the files that a browser loads are under 200 KB in all", () => {
  const folder = fileURLToPath(new URL("../../hud", import.meta.url));
  const names = readdirSync(folder, { recursive: true }).filter((name) => !name.endsWith(".d.ts"));
  const files = names.map((name) => statSync(join(folder, name))).filter((entry) => entry.isFile());
  const bytes = files.reduce((sum, { size }) => sum + size, 0);
  assert.ok(bytes > 0 && bytes < 200_000, `${bytes} bytes`);
});

hudTest("a flood of events loses nothing, is drawn once a frame, and leaves the page bounded", async ({ daemon, page }) => {
  await page.evaluate(() => {
    window.counts = { frames: 0, draws: 0 };
    const countFrame = () => (window.counts.frames += 1) && requestAnimationFrame(countFrame);
    countFrame();
    const countDraws = (changes) => (window.counts.draws += changes.length);
    new MutationObserver(countDraws).observe(document.querySelector(".wheel-value"), { childList: true });
  });
  const elementsBesideLog = () => page.locator("body *:not(#log *)").count();
  const before = await elementsBesideLog();

  for (let round = 1; round <= 10; round++) {
    for (let tick = 0; tick < 100; tick++) daemon.play(CLOCKWISE, report(4), report());
    if (round === 5) await page.getByRole("button", { name: "Browse" }).click();
  }
  await shows(page, ".wheel-value", /^1000$/);
  await page.waitForSelector('body[data-layer="2"]');
  await held(page, "K4", false);

  await until("the log to fill, and no further", async () => (await page.locator("#log li").count()) === 200);
  assert.equal(await elementsBesideLog(), before);
  const { frames, draws } = await page.evaluate(() => window.counts);
  assert.ok(draws > 0 && draws <= frames, `${draws} draws in ${frames} frames`);
});
