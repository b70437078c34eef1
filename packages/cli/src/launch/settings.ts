import { KeelsonError, type Settings } from "@keelson/core";
import { flagName, storedOutputs } from "@keelson/engine";
import {
  FROM_STATE,
  type StackFile,
  describeUnlisted,
  programSettings,
  readPulumiFiles,
  readStackFile,
} from "@keelson/program";
import type { PulumiStack } from "@keelson/pulumi";
import { chooseCluster } from "../connection";
import type { Context } from "../context";
import type { ClusterFlags, ProgramFlags } from "../flags";

/** What a run knows before its program starts. */
export interface RunSettings {
  stack: string;
  stackFile: StackFile;
  /** The kubeconfig that the config of a Pulumi project chooses. */
  kubeconfig?: string | undefined;
  /** What the program may ask. */
  settings: Settings;
  /** The stack's config, with the settings of Pulumi's files that must not be passed over. */
  config: Settings["config"];
  warnings: string[];
  /** Refuses a program that has asked for a key which only an unread file of Pulumi's sets. */
  checkAsked?: (keys: ReadonlySet<string>) => void;
  /** Whether the program gets Pulumi's meaning. */
  isPulumi: boolean;
}

/** A command may do without the secrets of a file that this user can't decrypt, but never without its pins. */
function checkDecrypted(
  { undecrypted }: StackFile,
  command: string,
  standIns: Settings["standIns"],
  flags: ProgramFlags & ClusterFlags & { maxDeletes?: number },
): void {
  if (!undecrypted || standIns === "secrets") return;
  if (!standIns) throw undecrypted.error;
  const needed =
    standIns === "unknown" ? ["namespace"] : ["context", "stateNamespace", command === "rollback" && "maxDeletes"];
  const given = { ...flags, context: flags.context ?? flags.sandbox, keepRevisions: undefined };
  const lacking = undecrypted.pins.filter((key) => needed.includes(key) && given[key] === undefined);
  if (lacking.length > 0)
    throw new KeelsonError(
      `${undecrypted.error.message}\nTo do without it, pass what it pins: ${lacking.map(flagName).join(", ")}.`,
    );
}

/** The commands whose result depends on a stack's settings, and goes into a cluster. */
const DECISIVE = ["preview", "up", "render", "destroy", "rollback", "forget"];

/** A misspelt or forgotten `--stack` would go to whichever context is current, without its config and its policies. */
function checkListed({ unlisted, context }: StackFile, stack: string, command: string, flags: ClusterFlags): void {
  if (!unlisted?.some((one) => one !== "default") || !DECISIVE.includes(command) || flags.sandbox) return;
  if (FROM_STATE.includes(command) && flags.context) return;
  if (stack === "default" && (command === "render" || (context ?? flags.context ?? flags.kubeconfig))) return;
  throw new KeelsonError(describeUnlisted(stack, unlisted));
}

function readFiles(
  command: string,
  file: string | undefined,
  flags: ProgramFlags & ClusterFlags,
  project: PulumiStack | undefined,
): RunSettings {
  const stack = project?.stack ?? flags.stack ?? "default";
  const stackFile = readStackFile(stack, file);
  const { config: pairs = [], omitSecrets } = flags;
  const own = programSettings({ command, stack, config: pairs, programFile: file, omitSecrets }, () => stackFile);
  if (!project?.isKnownToPulumi) checkListed(stackFile, stack, command, flags);
  checkDecrypted(stackFile, command, own.standIns, flags);
  if (!project) {
    const pulumi = readPulumiFiles(stack, file, flags, stackFile);
    const config: Settings["config"] = (key) => own.config(key) ?? pulumi.config(key);
    return {
      stack,
      stackFile,
      settings: own,
      config,
      warnings: [...stackFile.warnings, ...pulumi.warnings],
      checkAsked: (keys) => pulumi.checkAsked(keys, own.config),
      isPulumi: false,
    };
  }
  const settings = project.settings(own);
  const setting = (name: string): string | undefined =>
    settings.config(`kubernetes:${name}`)?.value as string | undefined;
  const context = stackFile.context ?? setting("context");
  const isElsewhere = flags.sandbox ?? flags.kubeconfig;
  return {
    stack,
    stackFile: {
      ...stackFile,
      name: stackFile.context ? stackFile.name : settings.configFile,
      context,
      namespace: stackFile.namespace ?? setting("namespace"),
    },
    kubeconfig: isElsewhere ? undefined : setting("kubeconfig"),
    settings,
    // These have had their say.
    config: (key) => (/^kubernetes:(context|namespace|kubeconfig)$/.test(key) ? undefined : settings.config(key)),
    warnings: stackFile.warnings,
    isPulumi: true,
  };
}

/** The commands that have no cluster. */
const OFFLINE = ["render", "check", "graph", "lock"];

/** Lets a program await another stack's outputs. */
function stackReader(
  { terminal }: Context,
  flags: ClusterFlags,
  { stack, stackFile, kubeconfig }: RunSettings,
): Settings["readStackOutputs"] {
  return async (reference, stateNamespace = flags.stateNamespace ?? stackFile.stateNamespace) => {
    const [name = "", other = stack] = reference.split("/").slice(-2);
    const context = flags.sandbox ? undefined : (flags.context ?? stackFile.context);
    const cluster = await chooseCluster({ ...flags, context, kubeconfig: flags.kubeconfig ?? kubeconfig }, terminal);
    return storedOutputs({ name, stack: other, stateNamespace, ...cluster });
  };
}

export function readSettings(
  context: Context,
  command: string,
  file: string | undefined,
  flags: ProgramFlags & ClusterFlags,
  project: PulumiStack | undefined,
): RunSettings {
  const found = readFiles(command, file, flags, project);
  if (!OFFLINE.includes(command)) found.settings.readStackOutputs = stackReader(context, flags, found);
  return found;
}
