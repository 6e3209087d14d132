import { button, CONFIG, hudTest, report, shows } from "./fixture.mjs";

const FAILING = `${CONFIG}keys.K6 = { run = ["sh", "-c", "echo out of paper >&2; exit 3"], label = "Print" }\n`;

hudTest("a broken config is shown with its place, while the last good one runs", async ({ daemon, page }) => {
  daemon.writeConfig(CONFIG.replace("ctrl+z", "ctlr+z"));
  await shows(page, "#notices .card-source", "config.toml");
  await shows(page, "#notices .finding-location", "line 8");
  await shows(page, "#notices .finding-text", "ctlr");
  await shows(page, "#notices .finding-hint", /\w/);
  await shows(page, '[data-key="K3"]', "ctrl+z");

  daemon.writeConfig(CONFIG.replace("Undo", "Take back"));
  await shows(page, '[data-key="K3"]', "Take back");
  await page.locator("#notices .card").waitFor({ state: "detached" });
});

hudTest(
  "a failing command is shown, and then its suspension",
  async ({ daemon, page, goLive }) => {
    await goLive(page, ["--input", "software"]);
    await daemon.call("set_current_layer", { layer: 2 });
    for (const shown of ["out of paper", "×2", "×3"]) {
      daemon.play(report(6), report());
      await shows(page, "#failures .card", shown);
    }
    await shows(page, "#failures .card", "K6 failed: Print");
    await shows(page, '[data-key="K6"]', "suspended");
    await shows(page, "#notices .card", "K6 · Print");

    await button(page, "Dismiss").click();
    await page.locator("#failures .card").waitFor({ state: "detached" });
  },
  { config: FAILING },
);
