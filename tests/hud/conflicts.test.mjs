// Agents' edits are shown to the user, and concurrent edits do not overwrite each other.
import assert from "node:assert/strict";
import { field, openForm, openKey, panel, saved, submit } from "./editing.mjs";
import { button, hudTest, shows, visit } from "./fixture.mjs";

hudTest("an agent's change shows what is behind its label, and Undo keeps later ones", async ({ daemon, page, connectAgent }) => {
  const update = await connectAgent("helper");
  await update("set_key_binding", { key: "K10", action: { chord: "alt+f4", label: "Save" } });
  await daemon.call("set_key_binding", { key: "K7", action: "f7" });
  await shows(page, "#agent-changes .card", "alt+f4");
  await shows(page, "#agent-changes .card", "by helper");
  await button(page.locator("#agent-changes"), "Undo").click();
  await page.locator("#agent-changes .card").waitFor({ state: "detached" });
  const { keys } = (await daemon.call("get_keymap")).data;
  assert.deepEqual([keys.K10, keys.K7], [undefined, "f7"]);

  await update("set_wheel_binding", { binding: { cw: "alt+f4" } });
  await shows(page, "#agent-changes .card", "Bind the wheel");
  await button(page.locator("#agent-changes"), "Keep").click();
  await page.locator("#agent-changes .card").waitFor({ state: "detached" });
});

hudTest("a form follows its layer, and asks before it replaces a change made elsewhere", async (context) => {
  const { daemon, page } = context;
  await visit(page, "Editor");
  await openKey(page, "K3");
  const label = field(panel(page), "Label");
  await label.fill("Mine");
  await daemon.call("create_layer", { position: 1, settings: { name: "Inserted" } });
  await shows(page, "#layer-sections", "Inserted");
  await submit(page);
  await saved(context, ({ layers }) => [layers[0].keys, layers[1].keys.K3.label], [undefined, "Mine"]);

  await label.fill("Mine again");
  await daemon.call("set_key_binding", { key: "K3", layer: 2, action: "f3" });
  await shows(page, "#history", "Bind K3");
  await page.locator("#history details").nth(2).waitFor();
  await submit(page);
  await shows(page, "#panel .submit .error", "changed elsewhere");
  assert.equal(await label.inputValue(), "Mine again");
  await submit(page);
  await saved(context, ({ layers }) => layers[1].keys.K3.label, "Mine again");
});

hudTest("a new profile leaves one for the same app alone", async ({ daemon, page }) => {
  const settings = { match: ["krita", "gimp"] };
  await daemon.call("set_app_profile", { app: "krita", settings });
  await visit(page, "Editor");
  await shows(page, "#app-sections", "gimp");
  await openForm(page.locator("#new-app"), "New app profile");
  await panel(page).locator("textarea").fill("krita");
  await submit(page);
  await shows(page, "#panel .submit .error", "already");
  assert.deepEqual((await daemon.call("get_keymap")).data.apps, [settings]);
});

hudTest("an undo of the person's change shows its content, which no event carries", async ({ daemon, page, connectAgent }) => {
  for (const action of [{ text: "hunter2" }, null]) await daemon.call("set_key_binding", { key: "K10", action });
  const update = await connectAgent("helper");
  await update("undo_config_change", {});
  await shows(page, ".approval-content", "hunter2");
});

hudTest("a revoked agent is let back in, and its traced turn deleted", async ({ page, connectAgent }) => {
  const act = await connectAgent("helper", "mcpaql_execute");
  const press = async () => (await act("press_key", { chord: "f5", trace: true })).success;
  await press();
  await visit(page, "Agents");
  await page.locator("#turns summary").first().click();
  for (const name of ["Delete", "Delete this turn"]) await button(page, name).click();
  await page.locator("#turns details").first().waitFor({ state: "detached" });

  for (const name of ["Revoke", "Revoke access"]) await button(page, name).click();
  await button(page, "Let back in").waitFor();
  assert.equal(await press(), false);
  await button(page, "Let back in").click();
  await button(page, "Let back in").waitFor({ state: "detached" });
  assert.equal(await press(), true);
});
