import { once } from "node:events";
import { PassThrough } from "node:stream";
import { KeelsonError } from "@keelson/core";
import type { V1Status } from "@kubernetes/client-node";
import { type PodOwner, choosePod, containersOf, titleOf } from "./selection";
import { asKubeConfig, socketFailure } from "./sockets";

function exitCodeOf(status: V1Status | undefined): number {
  if (status?.status === "Success") return 0;
  const code = Number(status?.details?.causes?.find(({ reason }) => reason === "ExitCode")?.message);
  if (code > 0) return code;
  throw new KeelsonError(status?.message ?? "The connection ended before the command had.");
}

/** Runs a command in one of an object's pods, on this process's standard streams. Resolves to its exit code. */
export async function exec(
  owner: PodOwner,
  command: string[],
  wanted: string | undefined,
  signal: AbortSignal,
): Promise<number> {
  const { Exec } = await import("@kubernetes/client-node/dist/exec.js");
  const pod = await choosePod(owner, 5_000, signal);
  const { name, namespace = "", annotations } = pod.metadata;
  const names = containersOf(pod).map((one) => one.name);
  const container = wanted ?? annotations?.["kubectl.kubernetes.io/default-container"] ?? names[0]!;
  if (![...names, ...containersOf(pod, "initContainers").map((one) => one.name)].includes(container))
    throw new KeelsonError(`${titleOf(pod)} has no container ${container}. It has ${names.join(", ")}.`);

  const { stdin, stdout, stderr } = process;
  const tty = Boolean(stdin.isTTY && stdout.isTTY);
  const input = new PassThrough();
  let status: V1Status | undefined;
  const socket = await new Exec(asKubeConfig(owner.cluster))
    .exec(namespace, name, container, command, stdout, tty ? null : stderr, input, tty, (last) => (status = last))
    .catch((event: unknown) => Promise.reject(socketFailure(event, name, "exec")));
  if (tty) stdin.setRawMode(true);
  // Only version 5 of the protocol can say that the input has ended. In older ones, that would close the output too.
  stdin.pipe(input, { end: socket.protocol.startsWith("v5.") });
  try {
    await once(socket as NodeJS.EventEmitter, "close", { signal });
    return exitCodeOf(status);
  } finally {
    if (tty) stdin.setRawMode(false);
    stdin.unpipe(input);
    socket.close();
  }
}
