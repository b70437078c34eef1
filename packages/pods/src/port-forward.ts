import { once } from "node:events";
import { type AddressInfo, type Socket, createServer } from "node:net";
import { PassThrough, Writable } from "node:stream";
import type { KubeObject } from "@keelson/cluster";
import { KeelsonError, errorMessage, getPath } from "@keelson/core";
import { type PodOwner, choosePod, containersOf, titleOf } from "./selection";
import { asKubeConfig, socketFailure } from "./sockets";

interface Ports {
  local?: number | undefined;
  /** The pod's or the Service's port, by number or by name. */
  remote?: string | undefined;
}

/** How long a connection waits for a pod, as during a rollout. */
const POD_WAIT = 60_000;
/** How long a client that has finished sending may wait for its answer. The protocol can't pass the end of input on. */
const AFTER_LAST_BYTE = 10_000;

/** Parses `LOCAL[:REMOTE]`. */
export function parsePorts(text = ""): Ports {
  const [matched, local, remote] = /^(\d*)(?::([a-z0-9-]+))?$/.exec(text) ?? [];
  if (matched === undefined || Number(local) > 65_535 || Number(remote) > 65_535 || Number(remote) === 0)
    throw new KeelsonError(`"${text}" is not LOCAL[:REMOTE], such as 8080 or 8080:80.`);
  return { local: local ? Number(local) : text ? 0 : undefined, remote };
}

interface Offered {
  name?: string | undefined;
  port: number;
  targetPort?: number | string;
  protocol?: string | undefined;
}

function offeredPorts(object: KubeObject, pod: KubeObject): Offered[] {
  const own = containersOf(pod).flatMap(({ ports = [] }) =>
    ports.map(({ containerPort: port, ...rest }) => ({ ...rest, port })),
  );
  const all = object.kind === "Service" ? ((getPath(object, ["spec", "ports"]) ?? []) as Offered[]) : own;
  return all.filter(({ protocol = "TCP" }) => protocol === "TCP");
}

function choosePort(object: KubeObject, pod: KubeObject, { local, remote }: Ports): Offered {
  const offered = offeredPorts(object, pod);
  const wanted = remote ?? (local ? String(local) : undefined);
  const found =
    offered.find(({ name, port }) => [name ?? "", String(port)].includes(wanted!)) ??
    (!remote && offered.length === 1 ? offered[0] : undefined);
  if (found) return found;
  // A container may listen on a port that it doesn't declare.
  if (Number(wanted) && (remote || offered.length === 0)) return { port: Number(wanted) };
  const choice = offered.map(({ name, port }) => (name ? `${port} (${name})` : port)).join(", ") || "none";
  throw new KeelsonError(`Say which port of ${titleOf(object)}, as LOCAL:REMOTE. It declares: ${choice}.`);
}

function podPort({ port, targetPort = port }: Offered, pod: KubeObject): number {
  const number =
    typeof targetPort === "number" ? targetPort : offeredPorts(pod, pod).find(({ name }) => name === targetPort)?.port;
  if (number === undefined) throw new KeelsonError(`${titleOf(pod)} has no port named ${targetPort}.`);
  return number;
}

async function relay(
  client: Socket,
  owner: PodOwner,
  pod: KubeObject,
  port: number,
  say: (text: string) => void,
): Promise<void> {
  const { PortForward } = await import("@kubernetes/client-node/dist/portforward.js");
  const { name, namespace = "" } = pod.metadata;
  const [input, output] = [new PassThrough(), new PassThrough()];
  const errors = new Writable({
    write(text: Buffer, _, done) {
      if (text.length > 0) client.end(() => say(`${name}: ${text.toString()}`));
      done();
    },
  });
  const opened = await new PortForward(asKubeConfig(owner.cluster))
    .portForward(namespace, name, [port], output, errors, input)
    .catch((event: unknown) => Promise.reject(socketFailure(event, name, "portforward")));
  const socket = opened as Exclude<typeof opened, () => unknown>;
  // The library writes on, however slowly the client reads.
  socket.on("message", () => output.writableNeedDrain && socket.pause());
  output.on("drain", () => socket.resume()).pipe(client);
  socket.on("close", () => output.end());
  client.on("end", () => client.setTimeout(AFTER_LAST_BYTE, () => client.destroy())).pipe(input, { end: false });
  if (!client.closed) await new Promise((resolve) => client.on("close", resolve));
  socket.terminate();
}

/** Listens on loopback until the signal aborts. Each connection goes to the pod that is best at that moment. */
export async function portForward(
  owner: PodOwner,
  ports: Ports,
  signal: AbortSignal,
  tell: { listening(text: string): void; note(text: string): void },
): Promise<void> {
  let current = await choosePod(owner, 5_000, signal);
  const offered = choosePort(owner.object, current, ports);
  const forward = async (client: Socket): Promise<void> => {
    const pod = await choosePod(owner, POD_WAIT, signal);
    if (pod.metadata.uid !== current.metadata.uid)
      tell.note(`Now forwarding to the pod ${(current = pod).metadata.name}`);
    await relay(client, owner, pod, podPort(offered, pod), tell.note);
  };
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    client.on("error", () => {});
    forward(client).catch((error: unknown) => {
      client.destroy();
      if (!signal.aborted) tell.note(errorMessage(error));
    });
  });
  const listen = (port: number): Promise<unknown> => once(server.listen(port, "127.0.0.1"), "listening");
  await listen(ports.local ?? offered.port).catch((error: NodeJS.ErrnoException) => {
    if (ports.local === undefined) return listen(0);
    throw new KeelsonError(`Can't listen on 127.0.0.1:${ports.local} (${error.code}). Give another local port.`);
  });
  tell.listening(
    `Forwarding 127.0.0.1:${(server.address() as AddressInfo).port} to port ${offered.port} of ${titleOf(owner.object)}`,
  );
  if (!signal.aborted) await once(signal, "abort");
  server.close();
}
