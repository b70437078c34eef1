import { KeelsonError, type Policies } from "@keelson/core";
import { type ModuleRegistry, type StackFile, policiesFromEnvironment, readExemptions } from "@keelson/program";
import { COMMANDS } from "./commands";
import type { RunRequest } from "./request";

/** Loads the policies of the options, the stack's settings and the environment, which add up. Returns undefined if there are none. */
export async function loadPolicies(
  { command, options, base = process.cwd() }: RunRequest,
  { sections }: StackFile,
  modules?: ModuleRegistry,
): Promise<Policies | undefined> {
  // A comparison needs the policies only to see what a remediation has deployed.
  const { flags, comparesWithProgram } = COMMANDS[command];
  if (!flags?.includes("policy") && !comparesWithProgram) return undefined;
  const settings = sections
    .filter(({ undecrypted }) => !undecrypted || !comparesWithProgram)
    .map((section) => section.readPolicies());
  const listings = [
    ...policiesFromEnvironment(),
    ...settings.flatMap((one) => one.listings),
    ...(options.policy ?? []).map((name) => ({ name, base })),
  ];
  const exemptions = [
    ...settings.flatMap((one) => one.exemptions),
    ...readExemptions(options.exemptions, (cause) => {
      throw new KeelsonError(`The ${cause}`);
    }),
  ];
  return listings.length > 0
    ? (await import("@keelson/policy")).openPolicies(listings, exemptions, modules)
    : undefined;
}
