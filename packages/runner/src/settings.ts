import path from "node:path";
import { KeelsonError, type Settings } from "@keelson/core";
import { flagName } from "@keelson/engine";
import { type StackFile, describeUnlisted, isDeployedTo, readPulumiFiles, readStackFile } from "@keelson/program";
import type { PulumiStack } from "@keelson/pulumi";
import { COMMANDS, goesByState } from "./commands";
import { resolvePaths } from "./paths";
import { findProgramFile } from "./program-file";
import { settingsFor } from "./program-settings";
import { findPulumiProject, pulumi } from "./pulumi";
import type { RunRequest } from "./request";

/** What a run knows before its program starts. */
export interface RunSettings {
  /** The request, with its paths as seen from the folder that the program runs in. */
  request: RunRequest;
  stack: string;
  stackFile: StackFile;
  /** What the program may ask. */
  settings: Settings;
  /** The stack's config, with the settings of Pulumi's files that must not be passed over. */
  config: Settings["config"];
  warnings: string[];
  /** Refuses a program that has asked for a key which only an unread file of Pulumi's sets. */
  checkAsked?: (keys: ReadonlySet<string>) => void;
  /** Set if the program gets Pulumi's meaning. */
  project?: PulumiStack;
}

/** A command may do without the secrets of a file that this user can't decrypt, but never without its pins. */
function checkDecrypted({ undecrypted }: StackFile, { command, options }: RunRequest, { standIns }: Settings): void {
  if (!undecrypted || standIns === "secrets") return;
  if (!standIns) throw undecrypted.error;
  const needed =
    standIns === "unknown" ? ["namespace"] : ["context", "stateNamespace", command === "rollback" && "maxDeletes"];
  const given = { ...options, context: options.context ?? options.sandbox };
  const lacking = undecrypted.pins.filter((key) => needed.includes(key) && given[key] === undefined);
  if (lacking.length > 0)
    throw new KeelsonError(
      `${undecrypted.error.message}\nTo do without it, pass what it pins: ${lacking.map(flagName).join(", ")}.`,
    );
}

/** A misspelt or forgotten `--stack` would go to whichever context is current, without its config and its policies. */
function checkListed({ unlisted, context }: StackFile, stack: string, { command: name, options }: RunRequest): void {
  const command = COMMANDS[name];
  if (!unlisted?.some((one) => one !== "default") || !command.needsListedStack || options.sandbox) return;
  if (goesByState(command) && options.context) return;
  if (stack === "default" && (command.offline || (context ?? options.context ?? options.kubeconfig))) return;
  throw new KeelsonError(describeUnlisted(stack, unlisted));
}

function readFiles(request: RunRequest, project: PulumiStack | undefined): RunSettings {
  const { command, file, options } = request;
  const stack = project?.stack ?? options.stack ?? "default";
  const stackFile = readStackFile(stack, file);
  const own = settingsFor(COMMANDS[command], file, { ...options, stack }, () => stackFile);
  if (!project?.isKnownToPulumi) checkListed(stackFile, stack, request);
  if (COMMANDS[command].program === "whole" && COMMANDS[command].needsListedStack && !isDeployedTo(stack, stackFile))
    throw new KeelsonError(
      `This program is deployed only to ${stackFile.relations.onlyStacks!.join(", ") || "no stack"}, and not to ${stack}. Check --stack, or onlyStacks in its settings.`,
    );
  checkDecrypted(stackFile, request, own);
  if (!project) {
    const unread = readPulumiFiles(stack, file, options, stackFile);
    return {
      request,
      stack,
      stackFile,
      settings: own,
      config: (key) => own.config(key) ?? unread.config(key),
      warnings: [...stackFile.warnings, ...unread.warnings],
      checkAsked: (keys) => unread.checkAsked(keys, own.config),
    };
  }
  const settings = project.settings(own);
  const setting = (name: string): string | undefined =>
    settings.config(`kubernetes:${name}`)?.value as string | undefined;
  const kubeconfig = options.kubeconfig ?? (options.sandbox ? undefined : setting("kubeconfig"));
  return {
    request: { ...request, options: { ...options, kubeconfig } },
    stack,
    stackFile: {
      ...stackFile,
      name: stackFile.context ? stackFile.name : settings.configFile,
      context: stackFile.context ?? setting("context"),
      namespace: stackFile.namespace ?? setting("namespace"),
    },
    settings,
    // The engine would refuse these keys, which have been applied here.
    config: (key) => (/^kubernetes:(context|namespace|kubeconfig)$/.test(key) ? undefined : settings.config(key)),
    warnings: stackFile.warnings,
    project,
  };
}

/** Finds a program and its settings, without running it. For a Pulumi project, the process moves to the project's folder. */
export function readSettings(request: RunRequest, { isMainScript = false, sharesProcess = false } = {}): RunSettings {
  const { base = process.cwd() } = request;
  let file = request.file === undefined || isMainScript ? request.file : findProgramFile(request.file);
  const found = file && !isMainScript ? findPulumiProject(path.resolve(file)) : undefined;
  if (file && found) {
    if (sharesProcess) throw new KeelsonError(`${file} is written for Pulumi, and needs a process of its own.`);
    file = path.relative(found.folder, file);
    process.chdir(found.folder);
  }
  const options = process.cwd() === base ? request.options : resolvePaths(request.options, base);
  return readFiles(
    { ...request, file, base, options },
    found && pulumi().openPulumiStack(found.project, options.stack),
  );
}
