// Players come and go, and the server does not grow.

import { test } from "node:test";

import { footprint } from "../support/footprint.js";
import { assertExit } from "../support/program.js";
import { Realm } from "../support/realm.js";
import { scratchFile } from "../support/scratch.js";
import { DEADLINE_MS, until } from "../support/wait.js";

const SCENARIO = `
viewers = 6
decode = 0
size = "320x180"
quality = "low"
stay = "700ms"
`;

/** Less than a hundred joins would leak if each left one thread, descriptor or encoder behind. */
const SLACK = { threads: 4, descriptors: 8, megabytes: 40 };

/** Has at least `wanted` viewers join and leave, however long that takes this machine. */
async function churn(realm, wanted) {
  const command = ["loadtest", "--scenario", scratchFile("visits.toml", SCENARIO), "--duration", "7s"];
  for (let joins = 0; joins < wanted; ) {
    const { viewers } = assertExit(await realm.tool(command).ended(), 0).json;
    joins += viewers.joins;
  }
  await until("the node to empty", async () => (await realm.resultOf(["admin", "nodes"]))[0].sessions === 0);
}

test("threads, descriptors and memory level off over a hundred joins", { timeout: 5 * DEADLINE_MS }, async (t) => {
  const realm = await Realm.during(t, { flags: ["--max-views", 12, "--risk", "100%"] });
  await churn(realm, 30);
  const early = footprint(realm.server.pid);

  await churn(realm, 100);

  let late;
  const hasLevelled = () => {
    late = footprint(realm.server.pid);
    return Object.keys(SLACK).every((name) => late[name] <= early[name] + SLACK[name]);
  };
  await until("the server to be no larger than it was early on", hasLevelled).finally(() =>
    t.diagnostic(`early ${JSON.stringify(early)}, late ${JSON.stringify(late)}`),
  );
});
