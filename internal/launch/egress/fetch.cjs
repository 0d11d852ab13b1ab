// Node's fetch ignores HTTPS_PROXY, and NODE_USE_ENV_PROXY is too new to rely on. This is loaded
// into each Node process in the sandbox, and does nothing until fetch is first called.
"use strict";

/**
 * Opens a connection for fetch, through the proxy unless it is to loopback.
 * @param {{hostname: string, port: string, protocol: string}} to
 * @param {(error: Error | null, socket?: import("node:net").Socket) => void} done
 * @returns {void}
 */
function connect(to, done) {
  const net = require("node:net");
  const host = to.hostname.replace(/^\[|\]$/g, "");
  const port = Number(to.port) || (to.protocol === "https:" ? 443 : 80);
  /** @type {(socket: import("node:net").Socket) => void} */
  const opened = (socket) => {
    socket.off("error", done);
    if (to.protocol !== "https:") return done(null, socket);
    const secure = require("node:tls").connect({ socket, host, servername: net.isIP(host) ? undefined : host });
    secure.once("error", done).once("secureConnect", () => done(null, secure.off("error", done)));
  };
  if (["localhost", "127.0.0.1", "::1"].includes(host)) {
    const socket = net.connect(port, host, () => opened(socket)).once("error", done);
    return;
  }
  const path = `${net.isIPv6(host) ? `[${host}]` : host}:${port}`;
  require("node:http")
    .request(proxy, { method: "CONNECT", path, agent: false })
    .once("connect", (response, socket) => {
      if (response.statusCode === 200) return opened(socket);
      socket.destroy();
      done(new Error(response.statusMessage));
    })
    .once("error", done)
    .end();
}

const proxy = process.env.HTTPS_PROXY;
const builtIn = globalThis.fetch;
let prepared = false;
if (builtIn && proxy) {
  /** @type {typeof fetch} */
  globalThis.fetch = function fetch(input, options) {
    if (!prepared) {
      prepared = true;
      new Headers(); // loads the library behind fetch, which sets its dispatcher
      const key = Symbol.for("undici.globalDispatcher.1");
      const Agent = globalThis[key]?.constructor;
      if (Agent?.name === "Agent") globalThis[key] = new Agent({ connect }); // any other is the program's choice
    }
    return builtIn(input, options);
  };
}
