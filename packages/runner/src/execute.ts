import { KeelsonError } from "@keelson/core";
import * as engine from "@keelson/engine";
import { COMMANDS, type CommandName } from "./commands";
import type { LoadedStack } from "./load";
import type { RunListener, RunRequest } from "./request";

/** Carries out one command with the engine. */
export type Operation = (
  invocation: engine.Invocation,
  request: RunRequest,
  listener: RunListener,
) => Promise<engine.Result>;

function revisionNumber(given: string | number | undefined): number | undefined {
  if (typeof given !== "string") return given;
  if (/^[1-9]\d*$/.test(given)) return Number(given);
  throw new KeelsonError(`"${given}" is not a revision's number. The command revisions lists them.`);
}

const transfer: Operation = async (invocation, { move }) => (await engine.loadMove()).move(invocation, move!);

/** The commands that need no terminal, and so can run in any process. */
const OPERATIONS: Partial<Record<CommandName, Operation>> = {
  preview: (invocation) => engine.preview(invocation),
  async up(invocation, { options }, listener) {
    const onWait = options.logs ? (await import("./wait-logs")).followLogs(invocation, listener) : undefined;
    return engine.up({ ...invocation, onWait });
  },
  destroy: (invocation) => engine.destroy(invocation),
  status: (invocation, { among }) => engine.status(invocation, { byRevision: among?.byRevision }),
  output: (invocation) => engine.outputs(invocation),
  revisions: (invocation) => engine.revisions(invocation),
  diff: (invocation, { operands = [] }) =>
    engine.diff(invocation, revisionNumber(operands[0]), revisionNumber(operands[1])),
  rollback: (invocation, { operands = [] }) => engine.rollback(invocation, revisionNumber(operands[0])),
  forget: (invocation, { operands, options: { toHelm } }) =>
    engine.forget(invocation, operands as string[], { toHelm }),
  suspend: (invocation) => engine.suspend(invocation),
  resume: (invocation) => engine.resume(invocation),
  hold: (invocation, { operands, options }) => engine.hold(invocation, operands as string[], options.for),
  unhold: (invocation, { operands = [] }) => engine.unhold(invocation, operands as string[]),
  move: transfer,
  rename: transfer,
};

const review: Operation = async (invocation, { among }) =>
  (await engine.loadReview()).review(invocation, among!.review!);

/**
 * Runs the engine on a loaded stack. Any number of stacks can be executed side by side.
 * @param operation replaces the command's usual one
 */
export function execute(
  { request, name, stack, cluster, pins, ...loaded }: LoadedStack,
  listener: RunListener,
  operation = request.among?.review ? review : OPERATIONS[request.command]!,
): Promise<engine.Result> {
  const { options } = request;
  const { signal, onEvent, confirm, onLocations } = listener;
  const command = COMMANDS[request.command];
  const load = command.program === "name" ? undefined : loaded.load;
  const placesObjects = load !== undefined && (command.program === "whole" || command.comparesWithProgram);
  const invocation: engine.Invocation = {
    ...loaded,
    settings: {
      ...{ name, stack, ...cluster, onEvent, signal },
      namespace: (placesObjects ? options.namespace : undefined) ?? pins.namespace,
      stateNamespace: options.stateNamespace ?? pins.stateNamespace,
      keepRevisions: options.keepRevisions ?? pins.keepRevisions,
      reconcile: options.reconcile ?? (pins.reconcile === "none" ? undefined : pins.reconcile),
    },
    options: { ...options, targets: options.target, failOn: options.failOn as engine.RunOptions["failOn"], confirm },
    // Deleting everything is what `destroy` is for, so only the flag limits it.
    usualMaxDeletes: request.command === "destroy" ? undefined : pins.maxDeletes,
    mayAsk: request.mayAsk,
    upstream: request.among?.upstream,
    isOneOfMany: request.among !== undefined,
    expectedNamespace: placesObjects ? undefined : options.namespace,
    nameOption: engine.flagName,
    load,
    onLocations,
  };
  return operation(invocation, request, listener);
}
