import { KeelsonError } from "@keelson/core";
import type { StackProgram } from "@keelson/program";
import type { RunOptions, StackSettings } from "../../engine/src/model/settings";
import type { PolicyOptions } from "../../engine/src/policy-options";
import { COMMANDS, type CommandName, TUNING } from "./commands";
import { FILE_FLAGS, type FlagName, RUN_FLAGS } from "./flags";

/** What a Stack is made from, if its program is a function. */
export interface StackOptions extends StackSettings, PolicyOptions {
  /** Declares the resources, and returns the outputs. It may be async, and runs anew for each command. */
  program?: StackProgram;
  /** What `Config` reads. No file and no environment variable is consulted. */
  config?: Record<string, unknown>;
  /** The path of a `keelson.lock`, which remote charts and files must then match. @default none */
  lockFile?: string;
}

/** What a Stack is made from, if its program is in a project's folder. An option overrides the settings, as its flag does. */
export interface DirectoryStackOptions extends Omit<StackSettings, "name">, Pick<PolicyOptions, "exemptions"> {
  /** The project's folder. The program runs there, in a new process for each command, as `keelson` would run it. */
  directory: string;
  /** The program's file, relative to `directory`. @default stack.ts, index.ts, or the program of a Pulumi project */
  file?: string;
  /** The stack's name, for a program that doesn't call `run`. @default as the command names it */
  name?: string;
  /** Overrides config values, as `--config` does. */
  config?: Record<string, unknown>;
  /** Environment variables for the program, on top of this process's. `undefined` removes one. */
  env?: Record<string, string | undefined>;
  /** Policy packs, named as `--policy` takes them. Those of the project's settings are enforced too. */
  policies?: string[];
}

/** The options of one run of a Stack that has a `directory`. */
export interface DirectoryRunOptions extends RunOptions {
  /** How long to wait for a program that stays busy. @default "10s" */
  programTimeout?: string;
  /** In a preview or an `up`: takes over what this file of `pulumi stack export` lists. `none` says that there is nothing. */
  fromPulumi?: string;
  /** Overrides the stack's promotion gate. The reason goes into its history. */
  skipGate?: string;
}

const COMMON = [
  "name",
  "stack",
  "kubeconfig",
  "context",
  "namespace",
  "stateNamespace",
  "keepRevisions",
  "reconcile",
  "onEvent",
].concat("signal", "config", "policies", "exemptions");

const given = (fields: object): [string, unknown][] =>
  Object.entries(fields).filter(([, value]) => value !== undefined);

function checkSettings(settings: object, hasDirectory: boolean): void {
  const known = [...COMMON, ...(hasDirectory ? ["directory", "file", "env"] : ["program", "lockFile"])];
  for (const [name, value] of given(settings)) {
    if (!known.includes(name))
      throw new KeelsonError(
        `A Stack ${hasDirectory ? "with a directory " : ""}has no option ${name}. It takes ${known.join(", ")}${hasDirectory ? "" : ", or a directory"}.`,
      );
    // An unset variable must not mean the current context, or the default namespace.
    if (value === "") throw new KeelsonError(`The Stack's ${name} is empty. Give it a value, or leave it out.`);
  }
}

/** @internal Refuses what a method would otherwise pass over, and so act on more than was meant, or on something else. */
export function checkOptions(command: CommandName, settings: object, options: object, hasDirectory: boolean): void {
  checkSettings(settings, hasDirectory);
  const { flags = [], methodOnly = [] } = COMMANDS[command];
  const method = command === "output" ? "outputs" : command;
  for (const [name, value] of given(options)) {
    if (name === "signal" || name === "confirm") continue;
    const flag = (name === "targets" ? "target" : name) as FlagName;
    const isOption =
      name !== "target" && (Object.hasOwn(RUN_FLAGS, flag) || (hasDirectory && Object.hasOwn(FILE_FLAGS, flag)));
    // A method can't print the note that it has passed over `atomic`, which promises a way back.
    if (isOption && TUNING.includes(flag) && flag !== "atomic") continue;
    if (!isOption || (value !== false && ![...flags, ...methodOnly].includes(flag)))
      throw new KeelsonError(`${method}() has no option ${name}. Leave it out.`);
    if (value === "" || (name === "targets" && (value as unknown[] | null)?.length === 0))
      throw new KeelsonError(`The option ${name} is empty. Give it a value, or leave it out.`);
  }
}
