import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createTempDirectory } from "./server.js";

// Raw system calls only, so that it does not depend on the order of a sanitizer's interceptors.
const SOURCE = `
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static int sync_or_fail(long number, int descriptor) {
  if (syscall(SYS_faccessat, AT_FDCWD, getenv("FSYNC_FAILURE_PATH"), F_OK) != 0) return syscall(number, descriptor);
  errno = EIO;
  return -1;
}
int fsync(int descriptor) { return sync_or_fail(SYS_fsync, descriptor); }
int fdatasync(int descriptor) { return sync_or_fail(SYS_fdatasync, descriptor); }
`;

/** Compiles a preload library. In a server started with `env`, fsync fails with EIO between `enable` and `disable`. */
export function buildFsyncFault() {
  const directory = createTempDirectory();
  const [libraryPath, flagPath] = [join(directory, "failing-fsync.so"), join(directory, "enabled")];
  execFileSync("c++", ["-shared", "-fPIC", "-o", libraryPath, "-x", "c", "-"], { input: SOURCE });
  return {
    env: {
      // LD_PRELOAD cannot hold a path with a space, but LD_LIBRARY_PATH can.
      LD_PRELOAD: "failing-fsync.so",
      LD_LIBRARY_PATH: [directory, process.env.LD_LIBRARY_PATH].filter(Boolean).join(":"),
      ASAN_OPTIONS: `${process.env.ASAN_OPTIONS ?? ""}:verify_asan_link_order=0`,
      FSYNC_FAILURE_PATH: flagPath,
    },
    enable: () => writeFileSync(flagPath, ""),
    disable: () => rmSync(flagPath),
  };
}
