// Other people's files, which are kept beside the repository and not in it.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const FOLDER = fileURLToPath(new URL("../../../../shared/data", import.meta.url));

/** Options for a test that reads them. CI must have them, so there it runs and fails. */
export const NEEDS_SAMPLES = {
  skip: !existsSync(FOLDER) && process.env.CI !== "true" && "../shared/data is absent",
};

export function sample(path) {
  if (!existsSync(FOLDER)) throw new Error("../shared/data is absent, and CI needs it");
  return join(FOLDER, path);
}
