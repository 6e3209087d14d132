// Lets a client that cannot send a bearer token reach the daemon.
import { once } from "node:events";
import { createServer, request } from "node:http";
import { pipeline } from "node:stream";

/**
 * Listens on a free loopback port, and forwards every request to the daemon with its token.
 * @param {{port: number, token: string}} daemon
 */
export async function startTokenProxy(daemon) {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();

  // Only our own address becomes the daemon's. A foreign one must reach its guard as it came.
  const ours = new RegExp(`^((?:http://)?(?:127\\.0\\.0\\.1|localhost)):${port}$`);

  server.on("request", (incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${daemon.token}` };
    for (const name of ["host", "origin"]) {
      if (name in headers) headers[name] = headers[name].replace(ours, `$1:${daemon.port}`);
    }
    const { method, url: path } = incoming;
    const onward = request({ host: "127.0.0.1", port: daemon.port, method, path, headers });
    onward.on("response", (response) => {
      // At once, since an event stream may send no body for a long time.
      outgoing.writeHead(response.statusCode, response.headers).flushHeaders();
      pipeline(response, outgoing, () => {});
    });
    onward.on("error", () => outgoing.destroy());
    incoming.pipe(onward);
  });

  return {
    url: `http://127.0.0.1:${port}`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
