import * as k8s from "keelson";
import * as pulumi from "keelson";
import type * as inputs from "keelson/types/input";

export interface TierArgs {
  image: pulumi.Input<string>;
  ports?: number[];
  replicas?: pulumi.Input<number>;
  resources?: pulumi.Input<k8s.types.input.core.v1.ResourceRequirements>;
  env?: pulumi.Input<pulumi.Input<inputs.core.v1.EnvVar>[]>;
  labels?: pulumi.Input<{ [key: string]: pulumi.Input<string> }>;
  exposed?: boolean;
}

class Tier extends pulumi.ComponentResource {
  public readonly deployment: k8s.apps.v1.Deployment;
  public readonly service: k8s.core.v1.Service;
  public readonly address?: pulumi.Output<string>;

  constructor(name: string, args: TierArgs, opts?: pulumi.ComponentResourceOptions) {
    super("acme:guestbook:Tier", name, args, opts);
    const labels = { app: name };
    const container: k8s.types.input.core.v1.Container = {
      name,
      image: args.image,
      resources: args.resources || { requests: { cpu: "100m", memory: "100Mi" } },
      env: pulumi.output(args.env).apply((env) => [...(env ?? []), { name: "TIER", value: name }]),
      ports: args.ports && args.ports.map((containerPort) => ({ containerPort })),
    };
    this.deployment = new k8s.apps.v1.Deployment(
      name,
      {
        metadata: { labels: pulumi.output(args.labels).apply((more) => ({ ...more, ...labels })) },
        spec: {
          selector: { matchLabels: labels },
          replicas: args.replicas ?? 1,
          template: { metadata: { labels }, spec: { containers: [container] } },
        },
      },
      { ...opts, parent: this },
    );
    this.service = new k8s.core.v1.Service(
      name,
      {
        metadata: { name, labels: this.deployment.metadata.labels },
        spec: {
          ports: args.ports?.map((port) => ({ port, targetPort: port })),
          selector: this.deployment.spec.template.metadata.labels,
          type: args.exposed ? k8s.types.enums.core.v1.ServiceSpecType.LoadBalancer : undefined,
        },
      },
      pulumi.mergeOptions(opts, { parent: this, customTimeouts: { create: "2m" } }),
    );
    this.address = args.exposed
      ? this.service.status.loadBalancer.ingress[0].apply((ingress) => ingress.ip || ingress.hostname)
      : this.service.spec.clusterIP;
    this.registerOutputs({ address: this.address });
  }
}

const config = new pulumi.Config();
const redis = new Tier("redis", { image: "redis", ports: [6379] });
const frontend = new Tier(
  "frontend",
  {
    image: config.get("image") ?? "frontend",
    replicas: config.getNumber("replicas") || 3,
    ports: [80],
    exposed: config.getBoolean("exposed") ?? true,
    env: [
      { name: "REDIS", value: pulumi.interpolate`${redis.service.metadata.name}:${redis.service.spec.ports[0].port}` },
    ],
  },
  { dependsOn: redis },
);

export { config };
export const address = frontend.address;
export const name = frontend.deployment.metadata.apply((metadata) => metadata.name);
export const containers = frontend.deployment.spec.template.spec.containers.length;
