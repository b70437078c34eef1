import { BlockList, isIP, isIPv6 } from "node:net";
import { ApiError, type KubeObject } from "@keelson/cluster";
import { groupKind as toGroupKind } from "@keelson/core";
import { formatId } from "../../../model/identity";
import { answered, unless } from "../../../refusals/answers";
import { type PortRange, nodePortRangeIn } from "../../../refusals/details";
import { type ClusterConnection, KNOWN } from "../../../session/connection";
import type { ManagedObject } from "../requests/managed-object";

// A dry run consults the allocators of addresses and ports only in part. So it passes a Service that could never be
// written, and fails a replacement that merely asks for its own port again.

interface ServiceSpec {
  clusterIP?: string;
  clusterIPs?: string[];
  healthCheckNodePort?: number;
  ports?: { nodePort?: number }[];
}

const USUAL_PORTS: PortRange = { first: 30000, last: 32767 };

const serviceSpec = (service: KubeObject): ServiceSpec => (service.spec ?? {}) as ServiceSpec;

function nodePorts(service: KubeObject): number[] {
  const { ports, healthCheckNodePort } = serviceSpec(service);
  const all = [...(ports ?? []).map(({ nodePort }) => nodePort), healthCheckNodePort];
  return all.filter((port): port is number => typeof port === "number" && port > 0);
}

function clusterAddresses(service: KubeObject): string[] {
  const { clusterIP, clusterIPs } = serviceSpec(service);
  return [clusterIP, ...(clusterIPs ?? [])].filter(
    (address): address is string => typeof address === "string" && isIP(address) > 0,
  );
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

/** The refusal that the server would give to the real write. It is explained, and may be cured, like any other. */
function refusal(field: string, message: string): ApiError {
  return new ApiError(422, "Invalid", `${field}: ${message}`, [{ field, message }]);
}

/**
 * The cluster's range of node ports. The server tells it only in refusing a real request, so this asks for a port that
 * no cluster has. A headless Service is given no address meanwhile.
 */
async function askPortRange({ connection, session }: ManagedObject, namespace: string): Promise<PortRange | undefined> {
  const spec = { type: "NodePort", clusterIP: "None", ports: [{ port: 1, nodePort: 65_536 }] };
  const service = { apiVersion: "v1", kind: "Service", metadata: { name: "keelson-port-range" }, spec };
  return connection.cluster.create({ resource: KNOWN.services, namespace }, service, { signal: session.signal }).then(
    () => undefined,
    (error: unknown) => (answered(error, 422) ? nodePortRangeIn(error) : unless(400, 403, 404, 500)(error)),
  );
}

/** How a Service is about to be written. */
export interface ServiceWrite {
  /** The Service as it is now. */
  live?: KubeObject;
  /** Set if the live Service is deleted first, so that a wrong guess would leave none. */
  isReplacement?: boolean;
  /** Set if only dry runs may be sent. */
  isPreview: boolean;
  /** A namespace that exists, if the Service's own doesn't yet. */
  namespace?: string | undefined;
}

async function checkPortRange(managed: ManagedObject, ports: number[], write: ServiceWrite): Promise<void> {
  const outside = ({ first, last }: PortRange): number | undefined => ports.find((port) => port < first || port > last);
  if (ports.length === 0 || !(write.isReplacement || outside(USUAL_PORTS))) return;
  const known = write.isPreview
    ? undefined
    : await askPortRange(managed, write.namespace ?? managed.identity.namespace!);
  const range = known ?? USUAL_PORTS;
  const stray = outside(range);
  if (!stray) return;
  const cause = `nodePort ${stray} is outside the ${known ? "" : "usual "}range ${range.first}-${range.last}`;
  if (known || (write.isReplacement && !write.isPreview))
    throw refusal("spec.ports", `${cause}. Choose another, or leave it to the server.`);
  managed.session.report.warn("unverified", managed.node, `Its ${cause}. A dry run can't tell if this cluster has it.`);
}

/** Throws if a Service asks for an address or a port that it can't get. Any other kind passes. */
export async function checkServiceAddresses(managed: ManagedObject, write: ServiceWrite): Promise<void> {
  const { connection, manifest, session } = managed;
  if (toGroupKind(manifest) !== "/Service" || managed.digest === undefined) return;
  const asked = <T>(read: (service: KubeObject) => T[]): T[] =>
    read(manifest).filter((one) => !write.live || !read(write.live).includes(one));
  const [ports, addresses] = [asked(nodePorts), asked(clusterAddresses)];
  await checkPortRange(managed, ports, write);
  // Only in a replacement does the dry run miss a port that is taken.
  if (addresses.length === 0 && !(write.isReplacement && ports.length > 0)) return;

  const list = (namespace?: string): Promise<KubeObject[] | undefined> =>
    connection.cluster.list({ resource: KNOWN.services, namespace }, { signal: session.signal }).catch(unless(403));
  for (const other of (await list()) ?? (await list(manifest.metadata.namespace)) ?? []) {
    const address = addresses.find((one) => clusterAddresses(other).includes(one));
    const port = ports.find((one) => nodePorts(other).includes(one));
    if (address ?? port)
      throw refusal(
        address ? "spec.clusterIP" : "spec.ports",
        `${address ?? `nodePort ${port}`} is already allocated: it belongs to Service ${formatId(other.metadata)}. Choose another, or leave it to the server.`,
      );
  }
  const ranges = addresses.length > 0 ? await serviceRanges(connection, session.signal) : [];
  const outside = ranges.length > 0 && addresses.find((address) => !within(ranges, address));
  if (outside) throw refusal("spec.clusterIP", `${outside} is outside the range ${ranges.join(", ")}.`);
}
