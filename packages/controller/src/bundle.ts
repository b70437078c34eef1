import { readFileSync, readdirSync } from "node:fs";
import path from "node:path";

/** The files that a pod runs, by name: `main.js`, and the parts of the code that it unpacks. The built package has them. */
export const readBundle = (folder = path.join(__dirname, "controller")): Map<string, Buffer> =>
  new Map(
    readdirSync(folder)
      .sort()
      .map((name) => [name, readFileSync(path.join(folder, name))]),
  );
