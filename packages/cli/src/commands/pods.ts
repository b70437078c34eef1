import { KeelsonError } from "@keelson/core";
import { type Inspectable, type Invocation, type Result, attach, listSome, parseDurationMs } from "@keelson/engine";
import * as pods from "@keelson/pods";
import type { Context } from "../context";
import type { Flags } from "@keelson/runner";

import { podLogLine } from "../render/messages";

const WORKLOADS = [
  "Deployment",
  "StatefulSet",
  "DaemonSet",
  "ReplicaSet",
  "ReplicationController",
  "Job",
  "CronJob",
  "Pod",
];
const LASTING = WORKLOADS.filter((kind) => !kind.endsWith("Job"));

function onlyOne(objects: readonly Inspectable[], target: string): Inspectable {
  if (objects.length === 1) return objects[0]!;
  const names = objects.map(({ object: { kind, metadata } }) => `${kind}/${metadata.namespace}/${metadata.name}`);
  throw new KeelsonError(`${target} could mean several objects. Name one:${listSome(names)}`);
}

function logs(
  invocation: Invocation,
  [target]: string[],
  { follow, since, container }: Flags,
  { terminal }: Context,
): Promise<Result> {
  const sinceSeconds =
    since === undefined ? undefined : Math.max(1, Math.ceil(parseDurationMs(since, "--since") / 1000));
  const kinds = target ? [WORKLOADS, ["Service"], ["*"]] : [[...WORKLOADS, "*"]];
  return attach(invocation, { command: "logs", target, kinds }, async (objects, signal) => {
    // Once a reader such as `head` has gone, nobody is left to follow for.
    const ended = new AbortController();
    process.stdout.once("error", () => ended.abort());
    signal.addEventListener("abort", () => ended.abort());
    let failed = false;
    const count = await pods.readLogs(
      objects.filter(({ object }) => object.metadata.namespace),
      {
        ...{ signal: ended.signal, followUntil: follow ? ended.signal : undefined, sinceSeconds, container },
        onLine: (line) => terminal.out(podLogLine(line, terminal.colors)),
        onFailure: (message) => ((failed = true), terminal.err(terminal.clean(message))),
      },
    );
    if (follow) return;
    if (failed) throw new KeelsonError("Some logs could not be read.");
    if (count === 0)
      throw new KeelsonError(
        `No ${container ? `container ${container}` : "pod"} of ${target ?? "the stack"} has started. Pass --follow to wait for one.`,
      );
  });
}

function portForward(
  invocation: Invocation,
  [target = "", given]: string[],
  _: Flags,
  { terminal }: Context,
): Promise<Result> {
  const ports = pods.parsePorts(given);
  return attach(
    invocation,
    { command: "port-forward", target, kinds: [["Service"], LASTING, ["Job", "*"]] },
    (objects, signal) =>
      pods.portForward(onlyOne(objects, target), ports, signal, {
        listening: terminal.out,
        note: (text) => terminal.err(terminal.clean(text)),
      }),
  );
}

function exec(
  invocation: Invocation,
  [target = ""]: string[],
  { container }: Flags,
  context: Context,
): Promise<Result> {
  const { remoteCommand } = context;
  return attach(
    invocation,
    { command: "exec", target, kinds: [LASTING, WORKLOADS, ["Service"], ["*"]] },
    async (objects, signal) => {
      // An interrupted command has failed.
      context.exitCode = 1;
      context.exitCode = await pods.exec(onlyOne(objects, target), remoteCommand, container, signal);
    },
  );
}

export const POD_COMMANDS = { logs, exec, "port-forward": portForward };
