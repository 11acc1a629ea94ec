import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runAndGetStdout } from "./subprocess.js";
import { createTempDirectory } from "./server.js";

// Two ways to run a server out of space. Each has `options` for `startServer`, `fill` and `free`.

/** A real file system of 2 MB, in a mount namespace of its own. Resolves to nothing where that is not allowed. */
export async function mountSmallTmpfs(t) {
  const folder = createTempDirectory();
  const script = 'mount -t tmpfs -o size=2m small "$0" && echo mounted && exec cat';
  const holder = spawn("unshare", ["--map-root-user", "--mount", "sh", "-c", script, folder]);
  t.after(() => holder.kill());
  const isMounted = await Promise.race([
    once(holder.stdout, "data").then(() => true),
    once(holder, "close").then(() => false),
  ]);
  if (!isMounted) return undefined;

  const root = `/proc/${holder.pid}/root${folder}`;
  return {
    options: { data: join(root, "data") },
    fill() {
      try {
        writeFileSync(join(root, "filler"), Buffer.alloc(2 << 20), { flag: "a" });
      } catch (error) {
        if (error.code !== "ENOSPC") throw error;
      }
    },
    free: () => rmSync(join(root, "filler")),
  };
}

/** The kernel's limit on the size of a process's files, which works everywhere. A write stops part-way there too. */
export function createFileSizeLimit() {
  const limit = (server, bytes) => runAndGetStdout("prlimit", [`--pid=${server.pid}`, `--fsize=${bytes}:`]);
  return {
    options: { data: createTempDirectory() },
    fill: (server, largestLogBytes) => limit(server, largestLogBytes + 1000),
    free: (server) => limit(server, "unlimited"),
  };
}
