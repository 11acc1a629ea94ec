import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { findProgram } from "./browser.js";
import { projectPath } from "./project.js";
import { createTempDirectory } from "./server.js";
import { waitUntil } from "./wait-until.js";

export async function findFreePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/**
 * Starts nginx on loopback with docker/nginx.conf, serving `targetPort` as https://pond.test:PORT/a/b/ with a self-signed
 * certificate. Lines that match `omittedLines` are removed. `upstreamName` is the Host that nginx sends unless a line sets one.
 */
export async function startNginx(targetPort, { idleSeconds = 60, prefix = "/a/b/", omittedLines = /^$/, upstreamName = "pond" } = {}) {
  const [directory, port] = [createTempDirectory(), await findFreePort()];
  const opensslArgs =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=pond.test -keyout key.pem -out cert.pem";
  execFileSync("openssl", opensslArgs.split(" "), { cwd: directory, stdio: "pipe" });

  const example = readFileSync(projectPath("docker/nginx.conf"), "utf8")
    .replace("server pond:8080", `server 127.0.0.1:${targetPort}`)
    .replace("upstream pond", `upstream ${upstreamName}`)
    .replace("http://pond/", `http://${upstreamName}/`)
    .replace(/ *listen \[::\].*\n/, "")
    .replace("listen 443", `listen 127.0.0.1:${port}`)
    .replaceAll("/etc/nginx/tls/", "")
    .replace("location / {", `location ${prefix} {`)
    .replace("proxy_read_timeout 10m", `proxy_read_timeout ${idleSeconds}s`)
    .split("\n")
    .filter((line) => !omittedLines.test(line));
  const temporaryPaths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((purpose) => `${purpose}_temp_path ${purpose};`);
  const configuration = `
    daemon off;
    master_process off;
    pid pid;
    events {}
    http {
      access_log off;
      ${temporaryPaths.join(" ")}
      ${example.join("\n")}
    }`;
  writeFileSync(join(directory, "nginx.conf"), configuration);

  const flags = ["-p", directory, "-c", "nginx.conf", "-e", "stderr"];
  const child = spawn(findProgram("NGINX", "nginx"), flags, { stdio: ["ignore", "ignore", "inherit"] });
  const closed = once(child, "close");
  await waitUntil(() => existsSync(join(directory, "pid"))); // written once it listens
  return {
    url: `https://pond.test:${port}${prefix}`,
    port,
    stop() {
      child.kill();
      return closed;
    },
  };
}
