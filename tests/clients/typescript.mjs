// Both generations of the official TypeScript MCP client.
import * as v2 from "@modelcontextprotocol/client";
import * as v2Stdio from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const INFO = { name: "padhelm-tests", version: "1.0.0" };

/** @param {import("./agents.mjs").Endpoint} endpoint */
export async function connectV1(endpoint) {
  const transport = open(endpoint, StreamableHTTPClientTransport, StdioClientTransport);
  // This generation tells the negotiated version only to its transport.
  let version;
  const tellTransport = transport.setProtocolVersion?.bind(transport);
  transport.setProtocolVersion = (negotiated) => {
    version = negotiated;
    tellTransport?.(negotiated);
  };
  const client = new Client(INFO);
  await client.connect(transport);
  return connection(client, transport, version);
}

/**
 * @param {import("./agents.mjs").Endpoint} endpoint
 * @param {"legacy" | "auto"} mode
 */
export async function connectV2(endpoint, mode) {
  const transport = open(endpoint, v2.StreamableHTTPClientTransport, v2Stdio.StdioClientTransport);
  const client = new v2.Client(INFO, { versionNegotiation: { mode } });
  await client.connect(transport);
  return connection(client, transport, client.getNegotiatedProtocolVersion());
}

function open({ url, headers, stdio }, Http, Stdio) {
  return url ? new Http(new URL(url), { requestInit: { headers } }) : new Stdio(stdio);
}

/** @returns {import("./agents.mjs").Connection} */
function connection(client, transport, version) {
  return {
    version,
    sessionId: () => transport.sessionId,
    callTool: (call) => client.callTool(call),
    close: () => client.close(),
  };
}
