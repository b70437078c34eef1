import { BlockList, isIPv6 } from "node:net";
import type { KubeObject } from "@keelson/cluster";
import { unless } from "../../../refusals/answers";
import { DiagnosticError } from "../../../model/errors";
import { formatId } from "../../../model/identity";
import { type ClusterConnection, KNOWN } from "../../../session/connection";

// A dry run doesn't consult the allocators of addresses and ports. So the probe for a replacement passes a Service
// that could never be created, and fails one that merely asks for its own port again.

interface ServiceSpec {
  clusterIP?: string;
  clusterIPs?: string[];
  healthCheckNodePort?: number;
  ports?: { nodePort?: number }[];
}

const USUAL_PORTS = { first: 30000, last: 32767 };

const serviceSpec = (service: KubeObject): ServiceSpec => (service.spec ?? {}) as ServiceSpec;

function nodePorts(service: KubeObject): number[] {
  const { ports = [], healthCheckNodePort } = serviceSpec(service);
  return [...ports.map(({ nodePort }) => nodePort), healthCheckNodePort].filter((port): port is number =>
    Boolean(port),
  );
}

function clusterAddresses(service: KubeObject): string[] {
  const { clusterIP, clusterIPs = [] } = serviceSpec(service);
  return [clusterIP, ...clusterIPs].filter((address): address is string => Boolean(address) && address !== "None");
}

export function withoutHeldPorts(manifest: KubeObject, live: KubeObject): KubeObject {
  const free = (port: number | undefined): number | undefined =>
    port && nodePorts(live).includes(port) ? undefined : port;
  const spec = serviceSpec(manifest);
  const ports = spec.ports?.map((port) => ({ ...port, nodePort: free(port.nodePort) }));
  return { ...manifest, spec: { ...spec, ports, healthCheckNodePort: free(spec.healthCheckNodePort) } };
}

async function serviceRanges(connection: ClusterConnection, signal: AbortSignal): Promise<string[]> {
  const resource = await connection.cluster.discovery.findAnyVersion("networking.k8s.io", "ServiceCIDR");
  const ranges = resource && (await connection.cluster.list({ resource }, { signal }).catch(unless(403)));
  return (ranges ?? []).flatMap(({ spec }) => (spec as { cidrs?: string[] }).cidrs ?? []);
}

function within(ranges: readonly string[], address: string): boolean {
  const family = (text: string): "ipv6" | "ipv4" => (isIPv6(text) ? "ipv6" : "ipv4");
  const list = new BlockList();
  for (const [network = "", prefix] of ranges.map((range) => range.split("/")))
    list.addSubnet(network, Number(prefix), family(network));
  return list.check(address, family(address));
}

/** Refuses a replacement whose new Service asks for an address or a port that it can't get. */
export async function checkServiceAddresses(
  connection: ClusterConnection,
  manifest: KubeObject,
  live: KubeObject,
  signal: AbortSignal,
): Promise<void> {
  const ports = nodePorts(manifest).filter((port) => !nodePorts(live).includes(port));
  const addresses = clusterAddresses(manifest).filter((address) => !clusterAddresses(live).includes(address));
  if (ports.length + addresses.length === 0) return;
  const refuse = (cause: string): never => {
    throw new DiagnosticError(
      "replacement-refused",
      `It would have to be replaced, but the new Service couldn't be created: ${cause}.`,
      `Choose another, or leave it to the server.`,
    );
  };

  const list = (namespace?: string): Promise<KubeObject[]> =>
    connection.cluster.list({ resource: KNOWN.services, namespace }, { signal });
  const services = (await list().catch(unless(403))) ?? (await list(live.metadata.namespace));
  for (const other of services) {
    const taken =
      addresses.find((address) => clusterAddresses(other).includes(address)) ??
      ports.find((port) => nodePorts(other).includes(port));
    if (taken)
      refuse(
        `${typeof taken === "string" ? "clusterIP" : "nodePort"} ${taken} belongs to Service ${formatId(other.metadata)}`,
      );
  }
  // The server doesn't publish its range of ports. Those in use show how far it goes beyond the usual one.
  const used = services.flatMap(nodePorts);
  const [first, last] = [Math.min(USUAL_PORTS.first, ...used), Math.max(USUAL_PORTS.last, ...used)];
  const stray = ports.find((port) => port < first || port > last);
  if (stray) refuse(`nodePort ${stray} is outside the range ${first}-${last}`);
  const ranges = addresses.length > 0 ? await serviceRanges(connection, signal) : [];
  const outside = ranges.length > 0 && addresses.find((address) => !within(ranges, address));
  if (outside) refuse(`clusterIP ${outside} is outside the range ${ranges.join(", ")}`);
}
