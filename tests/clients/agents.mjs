// Every official MCP client that we test, on each transport and in each era of the protocol.
import assert from "node:assert/strict";
import { connectPython } from "./python.mjs";
import { connectV1, connectV2 } from "./typescript.mjs";

/**
 * @typedef {{url: string, headers: object} | {stdio: object}} Endpoint
 *
 * @typedef {object} Connection
 * @property {string} version the negotiated protocol revision
 * @property {() => string | undefined} sessionId
 * @property {(call: {name: string, arguments: object}) => Promise<any>} callTool
 * @property {() => Promise<void>} close
 */

const LEGACY = "2025-11-25";
const STATELESS = "2026-07-28";

const CLIENTS = [
  { name: "TypeScript 1.x", connect: connectV1, mode: "legacy", revision: LEGACY },
  { name: "TypeScript 2.x", connect: connectV2, mode: "auto", revision: STATELESS },
  { name: "Python legacy", connect: connectPython, mode: "legacy", revision: LEGACY },
  { name: "Python auto", connect: connectPython, mode: "auto", revision: STATELESS },
];

const ENDPOINTS = {
  HTTP: ({ url, token }) => ({ url: `${url}/mcp`, headers: { Authorization: `Bearer ${token}` } }),
  stdio: ({ binary, env }) => ({ stdio: { command: binary, args: ["mcp"], env } }),
};

class Agent {
  /** @type {Connection | undefined} */
  connection;
  #client;
  #transport;

  constructor(client, transport) {
    this.#client = client;
    this.#transport = transport;
    this.name = `${client.name} over ${transport}`;
    /** The protocol revision that it should negotiate. */
    this.revision = client.revision;
    this.hasSession = transport === "HTTP" && client.revision === LEGACY;
  }

  async connect(daemon) {
    const endpoint = ENDPOINTS[this.#transport](daemon);
    this.connection = await this.#client.connect(endpoint, this.#client.mode);
  }

  /** Runs an operation that must succeed, and returns its data. */
  async call(tool, operation, params = {}) {
    const { content } = await this.connection
      .callTool({ name: tool, arguments: { operation, params } })
      .catch((cause) => {
        throw new Error(`${this.name} could not call ${operation}`, { cause });
      });
    assert.equal(content.length, 1, `${this.name} expects one block`);
    const envelope = JSON.parse(content[0].text);
    assert.equal(envelope.success, true, `${this.name} got ${content[0].text}`);
    return envelope.data;
  }
}

/** One of each kind, not yet connected. */
export function allAgents() {
  return Object.keys(ENDPOINTS).flatMap((transport) =>
    CLIENTS.map((client) => new Agent(client, transport)),
  );
}
