import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { until } from "../clients/wait.mjs";
import { button, CONFIG, hudTest, report, shows, visit } from "./fixture.mjs";

const ticked = (page, step) => shows(page, '#steps [data-done="true"]', step);

hudTest("every finding of the doctor shows, and a fault comes first with its remedy", async ({ daemon, page }) => {
  await visit(page, "Health");
  await shows(page, "#findings li", /^Config.*OK/);
  const { findings } = (await daemon.call("check_parts", { all: true })).data;
  assert.equal(await page.locator("#findings li").count(), findings.length);
  await shows(page, "#findings code", "padhelm service install");

  daemon.writeConfig(CONFIG.replace("ctrl+z", "ctlr+z"));
  await shows(page, "#findings li:first-child", /^Config.*Needs attention.*did you mean/s);
  await shows(page, "#fault-count", "1");
});

hudTest("the checklist ticks itself off, and then goes", async ({ daemon, page }) => {
  // The browser answers this itself, so that no test installs a real service.
  await page.route("**/ops/install_service", (route) => route.fulfill({ json: { success: true, data: { note: "" } } }));
  await page.locator("#welcome", { hasText: "1 of 6" }).click();
  await ticked(page, "Plug in");
  await daemon.call("set_tracing", { enabled: true });
  await page.locator("#history details").waitFor({ state: "attached" });
  daemon.play(report(4), report());
  await ticked(page, "Press a key");
  await shows(page, "#checklist", "2 of 6");
  await daemon.call("set_key_binding", { key: "K4", action: "f5" });
  await ticked(page, "Bind a key");

  const settings = join(daemon.home, ".cursor/mcp.json");
  await button(page, "Cursor").click();
  await shows(page, "#client-preview", settings);
  assert.equal(existsSync(settings), false);
  await button(page, "Connect Cursor").click();
  await ticked(page, "Connect an agent");
  assert.ok(JSON.parse(readFileSync(settings, "utf8")).mcpServers.padhelm);
  await button(page, "Cursor").click();
  await button(page, "Disconnect Cursor").click();
  await until("the entry to go", () => !existsSync(settings) || !readFileSync(settings, "utf8").includes("padhelm"));

  await button(page, "Turn on").click();
  await shows(page, "#checklist", "5 of 6");
  await page.reload();
  await shows(page, "#checklist", "5 of 6");
  await page.context().grantPermissions(["notifications"], { origin: daemon.url });
  await daemon.call("reset_wheel_value");
  await page.locator("#checklist").waitFor({ state: "hidden" });
});

hudTest("the HUD key calls the open tab, which in the background offers a notification and then uses it", async ({ daemon, page }) => {
  // A headless tab is always in front, and has no desktop to notify.
  await page.evaluate(() => {
    Object.defineProperty(document, "hidden", { value: true });
    window.notified = [];
    window.Notification = class {
      static permission = "default";
      static requestPermission = async () => (this.permission = "granted");
      constructor(title) {
        window.notified.push(title);
      }
      close() {}
    };
  });
  daemon.play(report(1), report());
  await page.waitForFunction(() => document.title.includes("Here"));
  await button(page, "Allow notifications").click();
  await page.locator("#notification-offer .card").waitFor({ state: "detached" });

  daemon.play(report(1), report());
  await page.waitForFunction(() => window.notified.length === 1);
  assert.equal(page.context().pages().filter((tab) => tab.url().startsWith(daemon.url)).length, 1);
}, { config: null });
