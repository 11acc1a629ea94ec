// Reverse proxies with the minimal configurations that their own manuals give for WebSockets.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { findProgram } from "./browser.js";
import { findFreePort } from "./nginx.js";
import { createTempDirectory } from "./server.js";
import { waitUntil } from "./wait-until.js";

export const PROXY_CREDENTIALS = { username: "guest", password: "water" };
const { username, password } = PROXY_CREDENTIALS;
const BCRYPT_HASH = "$2b$04$pondpondpondpondpondpeFS.3lb2H/8TPfsm8clDe/8RuXp9ADx2"; // of the password, at the lowest cost

const PROXIES = {
  nginx: ({ port, targetPort, hasPassword, hostVariable = "$http_host" }) => ({
    args: ["-p", ".", "-c", "config", "-e", "stderr"],
    config: `daemon off; master_process off; pid pid; events {}
      http {
        access_log off;
        ${["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((purpose) => `${purpose}_temp_path ${purpose};`).join(" ")}
        server {
          listen 127.0.0.1:${port};
          ${hasPassword ? "auth_basic pond; auth_basic_user_file users;" : ""}
          location / {
            proxy_pass http://127.0.0.1:${targetPort};
            proxy_http_version 1.1;
            proxy_set_header Upgrade $http_upgrade;
            proxy_set_header Connection upgrade;
            proxy_set_header Host ${hostVariable};
            proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
          }
        }
      }`,
  }),
  caddy: ({ port, targetPort, hasPassword }) => ({
    args: ["run", "--adapter", "caddyfile", "--config", "config"],
    config: `{
        admin off
      }
      :${port} {
        bind 127.0.0.1
        ${hasPassword ? `basicauth {\n${username} ${BCRYPT_HASH}\n}` : ""}
        reverse_proxy 127.0.0.1:${targetPort}
      }`,
  }),
  haproxy: ({ port, targetPort, hasPassword }) => ({
    args: ["-db", "-f", "config"],
    config: `global
        maxconn 200
      userlist users
        user ${username} insecure-password ${password}
      listen pond
        mode http
        bind 127.0.0.1:${port}
        timeout connect 30s
        timeout client 60s
        timeout server 60s
        option forwardfor
        ${hasPassword ? "http-request auth unless { http_auth(users) }" : ""}
        server pond 127.0.0.1:${targetPort}`,
  }),
};
export const PROXY_NAMES = Object.keys(PROXIES);

const isListening = (port) =>
  new Promise((resolve) => {
    const socket = connect(port, "127.0.0.1", () => resolve(Boolean(socket.destroy()))).on("error", () => resolve(false));
  });

/** Starts the proxy `name` in front of `server` until test `t` ends. */
export async function startProxy(t, name, server, options = {}) {
  const [directory, port] = [createTempDirectory(), await findFreePort()];
  const { args, config } = PROXIES[name]({ port, targetPort: server.port, ...options });
  writeFileSync(join(directory, "config"), `${config}\n`);
  writeFileSync(join(directory, "users"), `${username}:{PLAIN}${password}\n`);
  const env = { ...process.env, XDG_CONFIG_HOME: directory, XDG_DATA_HOME: directory };
  const child = spawn(findProgram(name.toUpperCase(), name), args, { cwd: directory, env, stdio: ["ignore", "ignore", "pipe"] });
  let stderr = "";
  child.stderr.on("data", (text) => (stderr += text));
  const closed = once(child, "close");
  t.after(() => child.kill("SIGKILL") && closed);
  await waitUntil(() => {
    if (child.exitCode !== null) throw new Error(`${name} exited with status ${child.exitCode}:\n${stderr}`);
    return isListening(port);
  });
  return { url: `http://127.0.0.1:${port}/`, port };
}
