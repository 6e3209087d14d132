// A fresh daemon and a fresh browser profile for each test, so that none depends on another.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { launchBrowser } from "../clients/browser.mjs";
import { startDaemon } from "../clients/daemon.mjs";
import { PATIENCE_MS } from "../clients/wait.mjs";

export const CONFIG = `version = 1

[keys]
K2 = { do = "next_layer" }

[[layers]]
name = "Edit"
keys.K3 = { chord = "ctrl+z", label = "Undo" }
keys.K9 = "enter"

[[layers]]
name = "Browse"
keys.K3 = { chord = "ctrl+t", label = "New tab" }
`;

let browser;
before(async () => {
  browser = await launchBrowser();
});
after(() => browser?.close());

/**
 * A test that starts with the HUD open and live. It also fails if a page throws, breaks the
 * content security policy or asks for anything outside the daemon's origin.
 */
export function hudTest(name, body, { config = CONFIG, args = [] } = {}) {
  test(name, async (t) => {
    const daemon = await startDaemon({ config, args });
    const opened = [];
    const faults = [];

    async function openProfile(link) {
      const context = await browser.newContext();
      opened.push(context);
      context.setDefaultTimeout(PATIENCE_MS);
      context.on("weberror", (fault) => faults.push(fault.error().stack));
      context.on("console", (line) => /Content Security Policy/.test(line.text()) && faults.push(line.text()));
      context.on("request", (request) => request.url().startsWith(`${daemon.url}/`) || faults.push(request.url()));
      const page = await context.newPage();
      await page.goto(link);
      return page;
    }

    async function connectAgent(clientName, tool = "mcpaql_update") {
      const client = new Client({ name: clientName, version: "1.0.0" });
      opened.push(client);
      const requestInit = { headers: { Authorization: `Bearer ${daemon.token}` } };
      await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", daemon.url), { requestInit }));
      return async (operation, params) => {
        const { content } = await client.callTool({ name: tool, arguments: { operation, params } });
        return JSON.parse(content[0].text);
      };
    }

    try {
      const page = await openProfile(daemon.firstLink);
      await connection(page, "online");
      await key(page, "K1").waitFor();
      await body({ daemon, page, openProfile, connectAgent });
      assert.deepEqual(faults, []);
    } catch (error) {
      t.diagnostic(`page faults: ${faults.join("\n")}\nthe daemon's log:\n${daemon.log}`);
      throw error;
    } finally {
      await Promise.allSettled(opened.map((part) => part.close()));
      await daemon.dispose();
    }
  });
}

export const key = (page, name) => page.locator(`[data-key="${name}"]`);

export const button = (page, name) => page.getByRole("button", { name, exact: true });

export const connection = (page, state) => page.waitForSelector(`body[data-connection="${state}"]`);

export const held = (page, name, isHeld) => page.waitForSelector(`[data-key="${name}"][data-held="${isHeld}"]`);

export const keyBoxes = (page) =>
  page.locator("[data-key]").evaluateAll((keys) => keys.map((each) => each.getBoundingClientRect().toJSON()));

/** Waits until something visible that matches `selector` contains `text`. */
export const shows = (page, selector, text) =>
  page.locator(selector).filter({ hasText: text, visible: true }).first().waitFor();

/** The keypad's report for these keys held: `report(3)` is K3 alone, `report()` is all keys up. */
export function report(...keys) {
  const mask = keys.reduce((bits, number) => bits | (1 << (number - 1)), 0);
  return [2, 240, mask & 0xff, mask >> 8, 0, 0, 0, 0];
}

export const CLOCKWISE = [2, 240, 0, 0, 0, 0, 0, 1];
export const ANTICLOCKWISE = [2, 240, 0, 0, 0, 0, 0, 2];
