import { type ComponentResourceOptions, NetworkPolicy, type Output, Service, interpolate, type types } from "../index";
import type { ServerArgs } from "./args";
import { Workload } from "./workload";

/** A workload behind a Service. */
export abstract class Server extends Workload {
  readonly service: Service;
  /** The Service's name in the cluster's DNS. */
  readonly host: Output<string>;
  readonly port: number;
  /** The Service's address, as `host:port`. */
  readonly address: Output<string>;
  /** @internal */
  protected readonly listening: Pick<types.input.core.v1.Container, "ports" | "readinessProbe">;

  /** @param exposure `public` leaves its port open to all, for an ingress controller that may be anywhere */
  protected constructor(
    type: string,
    name: string,
    args: ServerArgs,
    opts: ComponentResourceOptions | undefined,
    exposure: "headless" | "public" | "private",
  ) {
    super(type, name, args, opts);
    const { port, health: path, networkPolicy } = args;
    const { parts, selector } = this;
    this.port = port;
    this.listening = {
      ports: [{ containerPort: port }],
      readinessProbe: { ...(path ? { httpGet: { path, port } } : { tcpSocket: { port } }), periodSeconds: 5 },
    };
    this.service = parts.make("service", Service, {
      spec: { selector, ports: [{ port }], clusterIP: exposure === "headless" ? "None" : undefined },
    });
    this.host = interpolate`${this.service.metadata.name}.${this.service.metadata.namespace}.svc`;
    this.address = interpolate`${this.host}:${port}`;
    if (!networkPolicy) return;
    const podSelector = { matchLabels: selector };
    const ingress = [{ from: [{ podSelector }] }, ...(exposure === "public" ? [{ ports: [{ port }] }] : [])];
    this.networkPolicies.push(
      parts.make("networkPolicy", NetworkPolicy, { spec: { podSelector, policyTypes: ["Ingress"], ingress } }),
    );
    this.guardedPort = exposure === "public" ? undefined : port;
  }
}
