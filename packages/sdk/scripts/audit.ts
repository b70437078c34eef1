// Usage: npm run audit, after a build. Exits with 1 for an advisory, and with 2 if the registry gives no audit.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import * as v from "valibot";

const ADVISORY = v.object({ severity: v.string(), title: v.string(), url: v.string() });

/** In `via`, a name is a vulnerable dependency, which has an entry of its own. `nodes` are the affected folders. */
const AUDIT = v.object({
  vulnerabilities: v.record(
    v.string(),
    v.object({ via: v.array(v.union([v.string(), ADVISORY])), nodes: v.array(v.string()) }),
  ),
});
const REFUSAL = v.object({ message: v.string() });

const { stdout, stderr } = spawnSync("npm", ["audit", "--json", "--include=dev"], { encoding: "utf8" });
const answer = v.safeParse(v.pipe(v.string(), v.parseJson(), v.union([AUDIT, REFUSAL])), stdout);
if (!answer.success) throw new Error(`npm audit gave no report.\n${stdout}${stderr}`);
if ("message" in answer.output) {
  console.log(`The audit was skipped, since the registry gave none: ${answer.output.message}`);
  process.exit(2);
}

const readJson = <T>(file: string): T => JSON.parse(readFileSync(file, "utf8")) as T;
const { components } = readJson<{ components: { name: string; version: string }[] }>("dist/sbom.cdx.json");
const { packages } = readJson<{ packages: Record<string, { version: string; dev?: true }> }>("package-lock.json");

/** Whether users get the package in a folder, in the bundle or as a dependency. */
function isShipped(name: string, folder: string): boolean {
  const { version, dev } = packages[folder]!;
  return !dev || components.some((one) => one.name === name && one.version === version);
}

const advisories = Object.entries(answer.output.vulnerabilities)
  .filter(([name, { nodes }]) => nodes.some((folder) => isShipped(name, folder)))
  .flatMap(([name, { via }]) =>
    via.flatMap((one) => (typeof one === "string" ? [] : [`${name} (${one.severity}): ${one.title} ${one.url}`])),
  );
console.log(advisories.join("\n") || `No advisory for the dependencies or the ${components.length} bundled packages.`);
process.exitCode = advisories.length > 0 ? 1 : 0;
