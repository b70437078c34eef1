import { once } from "node:events";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import type { Identity } from "../certificate";
import type { SimulatedPod } from "./pod";

/** Serves the kubelet endpoint to which the API server forwards requests for logs. Resolves to its port. */
export async function serveLogs(identity: Identity, pods: ReadonlyMap<string, SimulatedPod>): Promise<number> {
  const server = createServer(identity, (request, response) => {
    const [status, text] = answer(request.url ?? "", pods);
    response.writeHead(status, { "content-type": "text/plain" }).end(text);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}

function answer(url: string, pods: ReadonlyMap<string, SimulatedPod>): [number, string | Buffer] {
  const [path = "", search] = url.split("?");
  const query = new URLSearchParams(search);
  const [, endpoint, namespace, pod, name] = path.split("/");
  if (endpoint !== "containerLogs") return [501, "The sandbox's node is simulated: it serves logs and nothing else."];
  const container = pods.get(`${namespace}/${pod}`)?.containers.find((each) => each.name === name);
  if (!container) return [404, `pod "${pod}" does not exist`];

  const { state, lastState } = container.status;
  const previous = query.get("previous") === "true";
  if (previous && !lastState.terminated)
    return [400, `previous terminated container "${name}" in pod "${pod}" not found`];
  if (state.waiting && !lastState.terminated) {
    return [400, `container "${name}" in pod "${pod}" is waiting to start: ${state.waiting.reason}`];
  }
  // While a container waits to be restarted, its last run is also the previous one.
  const text = previous && !state.waiting ? container.logs.previous : container.logs.current;
  const started = (state.running ?? state.terminated ?? lastState.terminated)?.startedAt;
  const stamp = query.get("timestamps") === "true" ? `${started} ` : "";
  const lines = text ? text.replace(/\n$/, "").split("\n") : [];
  const tail = lines.slice(Math.max(0, lines.length - Number(query.get("tailLines") ?? Infinity)));
  const bytes = Buffer.from(tail.map((line) => `${stamp}${line}\n`).join(""));
  return [200, bytes.subarray(0, Number(query.get("limitBytes") ?? bytes.length))];
}
