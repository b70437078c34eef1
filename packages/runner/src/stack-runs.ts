import { statSync } from "node:fs";
import path from "node:path";
import { KeelsonError, errorMessage, stringifyJson } from "@keelson/core";
import { checkNothingOutside, runProgram } from "@keelson/program";
import { policiesFor } from "../../engine/src/policy-options";
import type { Result } from "../../engine/src/public";
import { COMMANDS } from "./commands";
import { INTERRUPTED, failedResult } from "./launch-failure";
import type { RunListener, RunRequest } from "./request";
import { Runner } from "./runner";
import { type DirectoryRunOptions, type DirectoryStackOptions, type StackOptions, checkOptions } from "./stack-options";

/** One call of a method of `Stack`. */
export interface MethodCall extends Pick<RunRequest, "command" | "operands"> {
  options: DirectoryRunOptions;
  /** The options that only one method has. */
  own?: Pick<RunRequest["options"], "toHelm" | "for">;
}

function translate(
  settings: StackOptions | DirectoryStackOptions,
  { command, operands, own, options: { signal = settings.signal, confirm, targets, ...options } }: MethodCall,
): { request: RunRequest; listener: RunListener } {
  const { name, stack, context, namespace, stateNamespace, keepRevisions, reconcile, onEvent } = settings;
  const kubeconfig = typeof settings.kubeconfig === "object" ? settings.kubeconfig.exportConfig() : settings.kubeconfig;
  const where = { name, stack, kubeconfig, context, namespace, stateNamespace, keepRevisions, reconcile };
  return {
    request: { command, operands, options: { ...options, ...where, ...own, target: targets } },
    listener: { signal, confirm, onEvent },
  };
}

/** A function can't be stopped, so the run only stops waiting for it. */
function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(new KeelsonError(INTERRUPTED));
    signal?.addEventListener("abort", abort);
    if (signal?.aborted) abort();
    work.then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort));
  });
}

/** Runs a command on a program that is a function, which can only run in this process. */
export async function runFunction(settings: StackOptions, call: MethodCall): Promise<Result> {
  const { name, stack, program, namespace } = settings;
  const { request, listener } = translate(settings, call);
  const { changes, program: uses, comparesWithProgram } = COMMANDS[call.command];
  const { kubeconfig, context } = request.options;
  return (await import("./execute")).execute(
    {
      ...{ request, name, stack, cluster: { kubeconfig, context }, pins: { namespace } },
      // The engine asks for the policies before all else, and reports a failure there in its result.
      async policies() {
        checkOptions(call.command, settings, call.options, false);
        return uses === "whole" || comparesWithProgram ? policiesFor(settings) : undefined;
      },
      load:
        program &&
        ((redactor) => {
          checkNothingOutside(settings);
          return unlessAborted(runProgram({ ...settings, program }, !changes, redactor), listener.signal);
        }),
    },
    listener,
  );
}

/** Runs a command on a project's folder, in a process of its own. */
export async function runDirectory(settings: DirectoryStackOptions, call: MethodCall): Promise<Result> {
  try {
    const { file = ".", env, config = {}, policies, exemptions, onEvent } = settings;
    checkOptions(call.command, settings, call.options, true);
    if (typeof settings.directory !== "string") throw new KeelsonError("The Stack's directory must be a path.");
    const directory = path.resolve(settings.directory);
    if (!statSync(directory, { throwIfNoEntry: false })?.isDirectory())
      throw new KeelsonError(`The Stack's directory ${directory} is not a folder.`);
    if (policies?.some((one) => typeof one !== "string"))
      throw new KeelsonError("A Stack with a directory runs in another process, so name each policy pack's file.");
    const pairs = Object.entries(config)
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => `${key}=${typeof value === "string" ? value : stringifyJson(value)}`);
    const { request, listener } = translate(settings, call);
    const options = { ...request.options, config: pairs, policy: policies, exemptions };
    return await new Runner({ directory, env: { ...process.env, ...env }, output: "stderr" }).run(
      { ...request, file, base: process.cwd(), options },
      { ...listener, onNotice: (message) => onEvent?.({ type: "message", severity: "info", message }) },
    );
  } catch (error) {
    return failedResult(errorMessage(error), settings);
  }
}
