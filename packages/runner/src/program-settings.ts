import type { Settings } from "@keelson/core";
import { type StackFile, programSettings } from "@keelson/program";
import { type CommandDescription, goesByState } from "./commands";
import type { Flags } from "./flags";

function standInMode(
  command: CommandDescription | undefined,
  { omitSecrets }: Pick<Flags, "omitSecrets">,
): Settings["standIns"] {
  if (!command) return undefined;
  if (goesByState(command)) return "all";
  if (command.needsNoSecrets) return "secrets";
  return omitSecrets && command.flags?.includes("omitSecrets") ? "unknown" : undefined;
}

/** What a program may ask while this command runs it. */
export function settingsFor(
  command: CommandDescription | undefined,
  programFile: string | undefined,
  flags: Pick<Flags, "config" | "omitSecrets"> & { stack: string },
  stackFile: () => StackFile,
): Settings {
  const { stack, config = [] } = flags;
  const dryRun = command?.changes !== "objects";
  return programSettings({ stack, config, programFile, dryRun, standIns: standInMode(command, flags) }, stackFile);
}
