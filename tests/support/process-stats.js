import { readdirSync, readFileSync } from "node:fs";

// What Linux says of a process.

export const countOpenFiles = (pid) => readdirSync(`/proc/${pid}/fd`).length;

export const getRssBytes = (pid) => 1024 * /VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1];

/** Of all its threads. */
export function getCpuSeconds(pid) {
  const nanosecondsOf = (thread) => parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8"));
  return readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + nanosecondsOf(thread), 0) / 1e9;
}
