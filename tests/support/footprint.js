import { readFileSync, readdirSync } from "node:fs";

/** What a process holds. Its memory is that which no file backs. */
export function footprint(pid) {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  const field = (name) => Number(new RegExp(`^${name}:\\s*(\\d+)`, "m").exec(status)[1]);
  const descriptors = readdirSync(`/proc/${pid}/fd`).length;
  return { threads: field("Threads"), descriptors, megabytes: Math.round(field("RssAnon") / 1024) };
}
